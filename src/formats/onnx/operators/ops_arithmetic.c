/* Operators that combine tensors element by element, and casts. A Boolean is the number 0 or 1. */
#include "formats/onnx/metadata_keys.h"
#include "formats/onnx/operators/categories.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/tensors/arithmetic.h"
#include "formats/onnx/tensors/integers.h"
#include "formats/onnx/tensors/product.h"

#include <inttypes.h>
#include <math.h>

/* Takes the inputs from left to right, however many there are. */
static const fpi_tensor *arithmetic(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const int type = x->type;
    const fpi_tensor *result = x;
    for (size_t i = 1; i < node->proto->n_input && result != NULL; i++) {
        result = fpi_tensor_binary(reader, (fpi_step_kind)node->variant, result,
                                   fpi_node_input(node, i));
    }
    if (result != NULL && !result->is_constant && !fpi_type_is_float(type)) {
        if (fpi_type_is_float(result->type)) {
            return FPI_REFUSE(reader, "integer arithmetic of this kind is not supported");
        }
        result = node->variant == FPI_STEP_DIV ? fpi_tensor_truncate(reader, result) : result;
    }
    return fpi_tensor_with_type(reader, result, type);
}

static const fpi_tensor *add(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    return fpi_tensor_restore_bias(reader, x, fpi_node_input(node, 1))
               ? x
               : arithmetic(reader, node, x);
}

static const fpi_tensor *mean(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    return fpi_tensor_with_scalar(reader, FPI_STEP_DIV, arithmetic(reader, node, x),
                                  (float)node->proto->n_input);
}

static const fpi_tensor *mod(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_tensor *divisor = fpi_node_input(node, 1);
    const bool truncates = fpi_node_int(node, "fmod", 0) != 0;
    const fpi_tensor *rest = fpi_tensor_binary(reader, FPI_STEP_MOD, x, divisor);
    if (truncates) {
        return rest;
    }
    /* The result is to have the divisor's sign. */
    const fpi_tensor *sign = fpi_tensor_apply(reader, FPI_SIGN, divisor);
    const fpi_tensor *is_opposite = fpi_tensor_with_scalar(
        reader, FPI_STEP_LESS, fpi_tensor_binary(reader, FPI_STEP_MUL, rest, sign), 0);
    return fpi_tensor_where(
        reader, is_opposite,
        fpi_tensor_if_exact(reader, fpi_tensor_binary(reader, FPI_STEP_ADD, rest, divisor)), rest);
}

static const fpi_tensor *require_whole(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_tensor *limit = fpi_node_input(node, 1);
    if (x->is_constant || !limit->is_constant || limit->count != 1 ||
        !(fpi_constant_get(limit, 0).real > 0)) {
        return FPI_MALFORMED(reader, "it needs a computed input and one limit");
    }
    return fpi_tensor_of_step(
        reader,
        fpi_model_add_whole(reader->model, x->value, (float)fpi_constant_get(limit, 0).real),
        &x->shape, x->type);
}

static const fpi_tensor *less(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    return fpi_tensor_binary(reader, (fpi_step_kind)node->variant, x, fpi_node_input(node, 1));
}

static const fpi_tensor *greater(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    return fpi_tensor_binary(reader, (fpi_step_kind)node->variant, fpi_node_input(node, 1), x);
}

static const fpi_tensor *equal(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_tensor *other = fpi_node_input(node, 1);
    /* All unknown text has one code. */
    return x->type == FPI_TYPE_STRING && !x->is_constant && !other->is_constant
               ? FPI_REFUSE(reader, "text can be compared only with a constant")
               : fpi_tensor_equal(reader, x, other);
}

static const fpi_tensor *logical_not(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    (void)node;
    return fpi_tensor_with_scalar(reader, FPI_STEP_LESS_EQUAL, x, 0);
}

static const fpi_tensor *logical_xor(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    return logical_not(reader, node, equal(reader, node, x));
}

static const fpi_tensor *is_nan(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    return logical_not(reader, node, fpi_tensor_equal(reader, x, x));
}

static const fpi_tensor *is_inf(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const bool positive = fpi_node_int(node, "detect_positive", 1) != 0;
    const bool negative = fpi_node_int(node, "detect_negative", 1) != 0;
    if (negative) {
        x = fpi_tensor_apply(reader, positive ? FPI_ABS : FPI_NEG, x);
    }
    const float bound = positive || negative ? INFINITY : NAN;
    return fpi_tensor_binary(reader, FPI_STEP_LESS_EQUAL, fpi_constant_scalar(reader, bound), x);
}

static const fpi_tensor *where(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    return fpi_tensor_where(reader, x, fpi_node_input(node, 1), fpi_node_input(node, 2));
}

static const fpi_tensor *cast(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    /* These matter only for 8-bit floats. */
    (void)fpi_node_int(node, "saturate", 1);
    (void)fpi_node_text(node, "round_mode", "");
    const fpi_tensor *like = fpi_node_input(node, 1);
    const int64_t type = like != NULL ? like->type : fpi_node_int(node, "to", 0);
    if (type == FPI_TYPE_STRING && fpi_type_is_integer(x->type) && x->type != FPI_TYPE_BOOL) {
        return fpi_tensor_as_text(reader, x);
    }
    if (type == FPI_TYPE_STRING || x->type == FPI_TYPE_STRING) {
        return type == x->type ? x : FPI_REFUSE(reader, "it can't turn these from or into text");
    }
    if (!fpi_type_is_float(type) && !fpi_type_is_integer(type)) {
        return FPI_REFUSE(reader, "the ONNX data type %" PRId64 " is not supported", type);
    }
    const bool keeps_numbers = fpi_type_is_float(type) || type == x->type ||
                               x->type == FPI_TYPE_BOOL ||
                               (fpi_type_is_integer(x->type) &&
                                (type == FPI_TYPE_INT64 || type == FPI_ONNX__DATA_TYPE__INT32));
    if (x->is_constant || keeps_numbers) {
        return fpi_tensor_with_type(reader, x, (int)type);
    }
    if (type == FPI_TYPE_BOOL) {
        const fpi_tensor *one = fpi_constant_scalar(reader, 1);
        return fpi_tensor_with_type(
            reader, fpi_tensor_where(reader, x, one, fpi_constant_scalar(reader, 0)),
            FPI_TYPE_BOOL);
    }
    /* What we saved casts only indices, which are whole. */
    if (reader->is_saved) {
        return fpi_tensor_with_type(reader, x, (int)type);
    }
    x = fpi_tensor_with_type(reader, fpi_tensor_truncate(reader, x), (int)type);
    return type == FPI_TYPE_INT64 ? x : fpi_tensor_if_exact(reader, x);
}

enum { FLAGS = FPI_ON_FLOATS | FPI_KEEPS_WIDTH, WHOLE_FLAGS = FPI_ON_WHOLES | FPI_KEEPS_WIDTH };

const fpi_operator fpi_arithmetic_operators[] = {
    {"Add", add, 2, 2, WHOLE_FLAGS, FPI_STEP_ADD},
    {"Sub", arithmetic, 2, 2, WHOLE_FLAGS, FPI_STEP_SUB},
    {"Mul", arithmetic, 2, 2, WHOLE_FLAGS, FPI_STEP_MUL},
    {"Div", arithmetic, 2, 2, WHOLE_FLAGS, FPI_STEP_DIV},
    {"Pow", arithmetic, 2, 2, FLAGS, FPI_STEP_POW},
    {"PRelu", arithmetic, 2, 2, FLAGS, FPI_STEP_PRELU},
    {"Min", arithmetic, 1, FPI_ANY_INPUTS, FPI_KEEPS_WIDTH, FPI_STEP_MIN},
    {"Max", arithmetic, 1, FPI_ANY_INPUTS, FPI_KEEPS_WIDTH, FPI_STEP_MAX},
    {"Sum", arithmetic, 1, FPI_ANY_INPUTS, FLAGS, FPI_STEP_ADD},
    {"Mean", mean, 1, FPI_ANY_INPUTS, FLAGS, FPI_STEP_ADD},
    {"Mod", mod, 2, 2, WHOLE_FLAGS, 0},
    {FPI_WHOLE_FUNCTION, require_whole, 2, 2, FPI_OF_FWDPROP, 0},
    {"Less", less, 2, 2, 0, FPI_STEP_LESS},
    {"LessOrEqual", less, 2, 2, 0, FPI_STEP_LESS_EQUAL},
    {"Greater", greater, 2, 2, 0, FPI_STEP_LESS},
    {"GreaterOrEqual", greater, 2, 2, 0, FPI_STEP_LESS_EQUAL},
    {"Equal", equal, 2, 2, 0, 0},
    {"And", arithmetic, 2, 2, 0, FPI_STEP_MIN},
    {"Or", arithmetic, 2, 2, 0, FPI_STEP_MAX},
    {"Xor", logical_xor, 2, 2, 0, 0},
    {"Not", logical_not, 1, 1, 0, 0},
    {"IsNaN", is_nan, 1, 1, 0, 0},
    {"IsInf", is_inf, 1, 1, FPI_ON_FLOATS, 0},
    {"Where", where, 3, 3, FPI_KEEPS_WIDTH, 0},
    {"Cast", cast, 1, 1, FPI_KEEPS_WIDTH, 0},
    {"CastLike", cast, 2, 2, 0, 0},
    {0},
};
