/* The table of operations: every activation and every kind of step, listed once.
 *
 * Code that needs something for each row either expands the table and pastes the row's name into
 * that of a function, or switches without a default. So a row that lacks a part does not compile.
 * The order of the rows means nothing, but that a zeroed activation is the identity.
 *
 * The last column is how ONNX spells it: as one operator, with the attributes that take alpha and
 * beta, or SPELLED_OUT by a function in formats/onnx/writing/. */
#ifndef FPI_MODEL_OPERATIONS_H
#define FPI_MODEL_OPERATIONS_H

#include <stdbool.h>
#include <stddef.h>

/* What is known of an activation's results. */
typedef enum {
    FPI_RANGE_ANY,
    FPI_RANGE_UNIT,   /* from 0 to 1 */
    FPI_RANGE_SIGNED, /* from -1 to 1 */
    FPI_RANGE_KEPT,   /* exact, and largest and smallest at 0 or at the ends of a range */
    FPI_RANGE_WHOLE   /* the same, and whole numbers */
} fpi_activation_range;

/* X(kind, name, range, number of parameters, default alpha, default beta, spelling)
 *
 *   leaky_relu     x < 0 ? alpha x : x
 *   elu            x < 0 ? alpha (e^x - 1) : x
 *   selu           beta elu(x, alpha)
 *   hard_sigmoid   clip(alpha x + beta, 0, 1)
 *   hard_swish     x clip(x / 6 + 1 / 2, 0, 1)
 *   clip           min(max(x, alpha), beta)
 *   round          to the nearest whole number; halves to the even one */
#define FPI_ELEMENT_ACTIVATIONS(X)                                                                 \
    X(FPI_IDENTITY, identity, KEPT, 0, 0, 0, ONNX("Identity"))                                     \
    X(FPI_SIGMOID, sigmoid, UNIT, 0, 0, 0, ONNX("Sigmoid"))                                        \
    X(FPI_TANH, tanh, SIGNED, 0, 0, 0, ONNX("Tanh"))                                               \
    X(FPI_RELU, relu, KEPT, 0, 0, 0, ONNX("Relu"))                                                 \
    X(FPI_LEAKY_RELU, leaky_relu, ANY, 1, 0.01F, 0, ONNX("LeakyRelu", "alpha"))                    \
    X(FPI_ELU, elu, ANY, 1, 1, 0, ONNX("Elu", "alpha"))                                            \
    X(FPI_SELU, selu, ANY, 2, 1.6732632F, 1.050701F, ONNX("Selu", "alpha", "gamma"))               \
    X(FPI_GELU, gelu, ANY, 0, 0, 0, SPELLED_OUT)                                                   \
    X(FPI_GELU_TANH, gelu_tanh, ANY, 0, 0, 0, SPELLED_OUT)                                         \
    X(FPI_SILU, silu, ANY, 0, 0, 0, SPELLED_OUT)                                                   \
    X(FPI_MISH, mish, ANY, 0, 0, 0, ONNX("Mish"))                                                  \
    X(FPI_SOFTPLUS, softplus, ANY, 0, 0, 0, ONNX("Softplus"))                                      \
    X(FPI_SOFTSIGN, softsign, SIGNED, 0, 0, 0, ONNX("Softsign"))                                   \
    X(FPI_HARD_SIGMOID, hard_sigmoid, UNIT, 2, 1.0F / 6, 0.5F, SPELLED_OUT)                        \
    X(FPI_HARD_SWISH, hard_swish, ANY, 0, 0, 0, ONNX("HardSwish"))                                 \
    X(FPI_CLIP, clip, KEPT, 2, -INFINITY, INFINITY, SPELLED_OUT)                                   \
    X(FPI_EXP, exp, ANY, 0, 0, 0, ONNX("Exp"))                                                     \
    X(FPI_LOG, log, ANY, 0, 0, 0, ONNX("Log"))                                                     \
    X(FPI_SQRT, sqrt, ANY, 0, 0, 0, ONNX("Sqrt"))                                                  \
    X(FPI_ERF, erf, SIGNED, 0, 0, 0, ONNX("Erf"))                                                  \
    X(FPI_NEG, neg, KEPT, 0, 0, 0, ONNX("Neg"))                                                    \
    X(FPI_ABS, abs, KEPT, 0, 0, 0, ONNX("Abs"))                                                    \
    X(FPI_SIN, sin, SIGNED, 0, 0, 0, ONNX("Sin"))                                                  \
    X(FPI_COS, cos, SIGNED, 0, 0, 0, ONNX("Cos"))                                                  \
    X(FPI_TAN, tan, ANY, 0, 0, 0, ONNX("Tan"))                                                     \
    X(FPI_ASIN, asin, ANY, 0, 0, 0, ONNX("Asin"))                                                  \
    X(FPI_ACOS, acos, ANY, 0, 0, 0, ONNX("Acos"))                                                  \
    X(FPI_ATAN, atan, ANY, 0, 0, 0, ONNX("Atan"))                                                  \
    X(FPI_SINH, sinh, ANY, 0, 0, 0, ONNX("Sinh"))                                                  \
    X(FPI_COSH, cosh, ANY, 0, 0, 0, ONNX("Cosh"))                                                  \
    X(FPI_ASINH, asinh, ANY, 0, 0, 0, ONNX("Asinh"))                                               \
    X(FPI_ACOSH, acosh, ANY, 0, 0, 0, ONNX("Acosh"))                                               \
    X(FPI_ATANH, atanh, ANY, 0, 0, 0, ONNX("Atanh"))                                               \
    X(FPI_SIGN, sign, WHOLE, 0, 0, 0, ONNX("Sign"))                                                \
    X(FPI_FLOOR, floor, WHOLE, 0, 0, 0, ONNX("Floor"))                                             \
    X(FPI_ROUND, round, WHOLE, 0, 0, 0, ONNX("Round"))

/* Each result depends on the whole row. The last three divide by the sum of |x|, the root of the
 * sum of squares, or the largest |x|; a row whose norm is zero stays as it is. */
#define FPI_ROW_ACTIVATIONS(X)                                                                     \
    X(FPI_SOFTMAX, softmax, UNIT, 0, 0, 0, SPELLED_OUT)                                            \
    X(FPI_LOG_SOFTMAX, log_softmax, ANY, 0, 0, 0, SPELLED_OUT)                                     \
    X(FPI_L1_NORMALIZE, l1_normalize, SIGNED, 0, 0, 0, SPELLED_OUT)                                \
    X(FPI_L2_NORMALIZE, l2_normalize, SIGNED, 0, 0, 0, SPELLED_OUT)                                \
    X(FPI_MAX_NORMALIZE, max_normalize, SIGNED, 0, 0, 0, SPELLED_OUT)

#define FPI_ACTIVATIONS(X) FPI_ELEMENT_ACTIVATIONS(X) FPI_ROW_ACTIVATIONS(X)

enum { FPI_ANY_ARITY = 0 };

enum {
    FPI_ELEMENTWISE = 1,
    FPI_REDUCES = 2,
    FPI_IN_PLACE = 4,   /* the result may overwrite an operand of its width */
    FPI_ARITHMETIC = 8, /* one of + - * /, which flush subnormals on every CPU */
    FPI_COMMUTES = 16,
    FPI_COMPARES = 32, /* the result is 1 or 0, and 0 for NaN */
    FPI_MOVES = 64,    /* each column is a copy of an operand's */
    /* See model/float64.h. */
    FPI_KEEPS_DIGITS = 128, /* it can run in float64 */
    FPI_NEEDS_DIGITS = 256  /* and has cause to, as it may depend on digits that float32 drops */
};

/* What a step computes from its operands a, b and c, before its activation.
 *
 * X(kind, name, arity, flags, spelling)
 *
 * These are element-wise: an operand of width 1 stands in every column.
 *
 *   min, max   NaN if either is
 *   mod        what is left of a after whole multiples of b, with the sign of a
 *   prelu      a < 0 ? a * b : a
 *   where      a != 0 ? b : c */
#define FPI_ELEMENT_STEPS(X)                                                                       \
    X(FPI_STEP_ADD, add, 2, FPI_ARITHMETIC | FPI_COMMUTES | FPI_NEEDS_DIGITS, ONNX("Add"))         \
    X(FPI_STEP_SUB, sub, 2, FPI_ARITHMETIC | FPI_NEEDS_DIGITS, ONNX("Sub"))                        \
    X(FPI_STEP_MUL, mul, 2, FPI_ARITHMETIC | FPI_COMMUTES | FPI_KEEPS_DIGITS, ONNX("Mul"))         \
    X(FPI_STEP_DIV, div, 2, FPI_ARITHMETIC | FPI_KEEPS_DIGITS, ONNX("Div"))                        \
    X(FPI_STEP_POW, pow, 2, FPI_KEEPS_DIGITS, ONNX("Pow"))                                         \
    X(FPI_STEP_MOD, mod, 2, FPI_NEEDS_DIGITS, SPELLED_OUT)                                         \
    X(FPI_STEP_MIN, min, 2, FPI_KEEPS_DIGITS, ONNX("Min"))                                         \
    X(FPI_STEP_MAX, max, 2, FPI_KEEPS_DIGITS, ONNX("Max"))                                         \
    X(FPI_STEP_PRELU, prelu, 2, 0, SPELLED_OUT)                                                    \
    X(FPI_STEP_LESS, less, 2, FPI_COMPARES | FPI_NEEDS_DIGITS, ONNX("Less"))                       \
    X(FPI_STEP_LESS_EQUAL, less_equal, 2, FPI_COMPARES | FPI_NEEDS_DIGITS, ONNX("LessOrEqual"))    \
    X(FPI_STEP_EQUAL, equal, 2, FPI_COMPARES | FPI_NEEDS_DIGITS, ONNX("Equal"))                    \
    X(FPI_STEP_WHERE, where, 3, FPI_KEEPS_DIGITS, SPELLED_OUT)

/* One column from each equal group of a's columns, which is usually the whole row, and NaN if the
 * group has one. row_argmax is the position of the first of the largest. */
#define FPI_REDUCING_STEPS(X)                                                                      \
    X(FPI_STEP_ROW_SUM, row_sum, 1, 0, ONNX("ReduceSum"))                                          \
    X(FPI_STEP_ROW_MEAN, row_mean, 1, 0, ONNX("ReduceMean"))                                       \
    X(FPI_STEP_ROW_MAX, row_max, 1, 0, ONNX("ReduceMax"))                                          \
    X(FPI_STEP_ROW_ARGMAX, row_argmax, 1, 0, SPELLED_OUT)

/*   dense        a·W + bias, for each group of a's columns
 *   activation   a
 *   layer_norm   (a - mean) / sqrt(variance + epsilon) * b + c, where b and c are constants
 *   columns      chosen columns of a, in any order, with repeats
 *   concat       the operands side by side
 *   encode       for each column of a, the result of that category (model/mapping.h)
 *   interpolate  for each column of a, the height of a curve there
 *   lookup       for each column of a, that row of a table; negative numbers count from its end,
 *                NaN gives NaN, and any other that is no row fails
 *   product      a·b, for each pair of matrices that a and b hold side by side
 *   whole        a, which fails unless it is NaN or a whole number that its precision has exactly
 */
#define FPI_OTHER_STEPS(X)                                                                         \
    X(FPI_STEP_DENSE, dense, 1, 0, SPELLED_OUT)                                                    \
    X(FPI_STEP_ACTIVATION, activation, 1, FPI_IN_PLACE | FPI_KEEPS_DIGITS, SPELLED_OUT)            \
    X(FPI_STEP_LAYER_NORM, layer_norm, 3, FPI_IN_PLACE, SPELLED_OUT)                               \
    X(FPI_STEP_COLUMNS, columns, 1, FPI_MOVES | FPI_KEEPS_DIGITS, SPELLED_OUT)                     \
    X(FPI_STEP_CONCAT, concat, FPI_ANY_ARITY, FPI_MOVES | FPI_KEEPS_DIGITS, SPELLED_OUT)           \
    X(FPI_STEP_ENCODE, encode, 1, FPI_IN_PLACE | FPI_NEEDS_DIGITS, SPELLED_OUT)                    \
    X(FPI_STEP_INTERPOLATE, interpolate, 1, FPI_IN_PLACE | FPI_NEEDS_DIGITS, SPELLED_OUT)          \
    X(FPI_STEP_LOOKUP, lookup, 1, FPI_KEEPS_DIGITS, SPELLED_OUT)                                   \
    X(FPI_STEP_PRODUCT, product, 2, 0, SPELLED_OUT)                                                \
    X(FPI_STEP_WHOLE, whole, 1, FPI_IN_PLACE | FPI_NEEDS_DIGITS, SPELLED_OUT)

#define FPI_STEPS(X) FPI_OTHER_STEPS(X) FPI_REDUCING_STEPS(X) FPI_ELEMENT_STEPS(X)

/* To expand a table with. */
#define FPI_AS_ITEM(kind, ...) kind,
#define FPI_AS_CASE(kind, ...) case kind:
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a term of a sum
#define FPI_AS_ONE(...) +1

typedef enum { FPI_ACTIVATIONS(FPI_AS_ITEM) } fpi_activation_kind;
typedef enum { FPI_STEPS(FPI_AS_ITEM) } fpi_step_kind;
enum { FPI_ACTIVATION_KINDS = FPI_ACTIVATIONS(FPI_AS_ONE), FPI_STEP_KINDS = FPI_STEPS(FPI_AS_ONE) };

/* Parameters that a kind lacks are zero. */
typedef struct {
    fpi_activation_kind kind;
    float alpha;
    float beta;
} fpi_activation;

/* The operator, and the attributes for alpha and beta. NULL where there is none. */
typedef struct {
    const char *words[3];
} fpi_onnx_spelling;

typedef struct {
    const char *name;
    fpi_activation_range range;
    size_t parameter_count;
    fpi_activation defaults;
    fpi_onnx_spelling onnx;
} fpi_activation_entry;

typedef struct {
    const char *name;
    size_t arity;
    unsigned flags;
    fpi_onnx_spelling onnx;
} fpi_step_entry;

extern const fpi_activation_entry fpi_activation_table[FPI_ACTIVATION_KINDS];
extern const fpi_step_entry fpi_step_table[FPI_STEP_KINDS];

/* Whether the kind has any of these flags. */
static inline bool fpi_step_has(fpi_step_kind kind, unsigned flags) {
    return (fpi_step_table[kind].flags & flags) != 0;
}

static inline bool fpi_activation_keeps_digits(fpi_activation_kind kind) {
    const fpi_activation_range range = fpi_activation_table[kind].range;
    return range == FPI_RANGE_KEPT || range == FPI_RANGE_WHOLE || kind == FPI_EXP ||
           kind == FPI_LOG || kind == FPI_SQRT;
}

static inline bool fpi_activation_is_rowwise(fpi_activation_kind kind) {
    switch (kind) {
        FPI_ROW_ACTIVATIONS(FPI_AS_CASE)
        return true;
        FPI_ELEMENT_ACTIVATIONS(FPI_AS_CASE)
        break;
    }
    return false;
}

#endif
