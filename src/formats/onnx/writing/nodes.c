#include "formats/onnx/writing/nodes.h"

#include <float.h>

enum { GELU_OPSET = 20, FLOAT = FPI_ONNX__DATA_TYPE__FLOAT };

static const char *row_reduction(fpi_draft *draft, const char *operator_name, const char *x) {
    const char *axes = fpi_draft_integer(draft, 1);
    return FPI_DRAFT_NODE(draft, operator_name, x, axes);
}

static const char *with_scalar(fpi_draft *draft, const char *operator_name, const char *x,
                               float number) {
    const char *scalar = fpi_draft_scalar(draft, number);
    return FPI_DRAFT_NODE(draft, operator_name, x, scalar);
}

/* The activations that are one operator, with the attributes that take their parameters. */
static const struct {
    const char *name;
    const char *alpha;
    const char *beta;
} ACTIVATIONS[FPI_ACTIVATION_KINDS] = {
    [FPI_IDENTITY] = {.name = "Identity"},
    [FPI_SIGMOID] = {.name = "Sigmoid"},
    [FPI_TANH] = {.name = "Tanh"},
    [FPI_RELU] = {.name = "Relu"},
    [FPI_LEAKY_RELU] = {"LeakyRelu", "alpha", NULL},
    [FPI_ELU] = {"Elu", "alpha", NULL},
    [FPI_SELU] = {"Selu", "alpha", "gamma"},
    [FPI_GELU] = {.name = "Gelu"},
    [FPI_GELU_TANH] = {.name = "Gelu"},
    [FPI_MISH] = {.name = "Mish"},
    [FPI_SOFTPLUS] = {.name = "Softplus"},
    [FPI_SOFTSIGN] = {.name = "Softsign"},
    [FPI_HARD_SIGMOID] = {"HardSigmoid", "alpha", "beta"},
    [FPI_HARD_SWISH] = {.name = "HardSwish"},
    [FPI_EXP] = {.name = "Exp"},
    [FPI_LOG] = {.name = "Log"},
    [FPI_SQRT] = {.name = "Sqrt"},
    [FPI_ERF] = {.name = "Erf"},
    [FPI_NEG] = {.name = "Neg"},
    [FPI_ABS] = {.name = "Abs"},
    [FPI_SIN] = {.name = "Sin"},
    [FPI_COS] = {.name = "Cos"},
    [FPI_SOFTMAX] = {.name = "Softmax"},
    [FPI_LOG_SOFTMAX] = {.name = "LogSoftmax"},
    [FPI_L1_NORMALIZE] = {.name = "LpNormalization"},
    [FPI_L2_NORMALIZE] = {.name = "LpNormalization"},
};

static const char *add_activation(fpi_draft *draft, fpi_activation activation, const char *x) {
    const fpi_activation_kind kind = activation.kind;
    if (kind == FPI_SILU) {
        const char *gate = FPI_DRAFT_NODE(draft, "Sigmoid", x);
        return FPI_DRAFT_NODE(draft, "Mul", x, gate);
    }
    if (kind == FPI_CLIP) {
        const char *low = fpi_draft_scalar(draft, activation.alpha);
        const char *high = fpi_draft_scalar(draft, activation.beta);
        return FPI_DRAFT_NODE(draft, "Clip", x, low, high);
    }
    if (kind == FPI_MAX_NORMALIZE) {
        const char *norm = row_reduction(draft, "ReduceMax", FPI_DRAFT_NODE(draft, "Abs", x));
        const char *divisor = with_scalar(draft, "Max", norm, FLT_MIN);
        return FPI_DRAFT_NODE(draft, "Div", x, divisor);
    }
    const char *result = FPI_DRAFT_NODE(draft, ACTIVATIONS[kind].name, x);
    if (ACTIVATIONS[kind].alpha != NULL) {
        fpi_draft_set_float(draft, ACTIVATIONS[kind].alpha, activation.alpha);
    }
    if (ACTIVATIONS[kind].beta != NULL) {
        fpi_draft_set_float(draft, ACTIVATIONS[kind].beta, activation.beta);
    }
    if (kind == FPI_GELU || kind == FPI_GELU_TANH) {
        fpi_draft_set_text(draft, "approximate", kind == FPI_GELU ? "none" : "tanh");
        draft->opset = GELU_OPSET;
    } else if (kind == FPI_L1_NORMALIZE || kind == FPI_L2_NORMALIZE) {
        fpi_draft_set_integer(draft, "p", kind == FPI_L1_NORMALIZE ? 1 : 2);
    }
    return result;
}

/* A comparison's result is a truth value in ONNX, and is cast only if it is read as a number. */
typedef struct {
    const char *number;
    const char *truth;
} value_names;

typedef struct {
    fpi_draft *draft;
    value_names *values;
} writer;

static const char *cast(fpi_draft *draft, const char *x, int64_t type) {
    const char *result = FPI_DRAFT_NODE(draft, "Cast", x);
    fpi_draft_set_integer(draft, "to", type);
    return result;
}

static const char *add_vector(fpi_draft *draft, const float *numbers, size_t width) {
    return fpi_draft_tensor(draft, FLOAT, numbers, 1, (int64_t[]){(int64_t)width});
}

static const char *number_of(const writer *self, fpi_operand operand) {
    if (operand.constant != NULL) {
        return add_vector(self->draft, operand.constant, operand.width);
    }
    value_names *names = &self->values[operand.value];
    if (names->number == NULL) {
        names->number = cast(self->draft, names->truth, FLOAT);
    }
    return names->number;
}

static const char *truth_of(const writer *self, fpi_operand operand) {
    const char *truth = operand.constant == NULL ? self->values[operand.value].truth : NULL;
    return truth != NULL ? truth
                         : cast(self->draft, number_of(self, operand), FPI_ONNX__DATA_TYPE__BOOL);
}

static const char *add_slice(fpi_draft *draft, const char *x, size_t first, size_t width) {
    const char *start = fpi_draft_integer(draft, (int64_t)first);
    const char *end = fpi_draft_integer(draft, (int64_t)(first + width));
    const char *axes = fpi_draft_integer(draft, 1);
    return FPI_DRAFT_NODE(draft, "Slice", x, start, end, axes);
}

static const char *add_columns(fpi_draft *draft, const fpi_step *step, const char *x) {
    int64_t *columns = fpi_draft_allocate(draft, step->width, sizeof *columns);
    bool is_range = true;
    for (size_t i = 0; i < step->width && columns != NULL; i++) {
        columns[i] = step->columns[i];
        is_range = is_range && step->columns[i] == step->columns[0] + i;
    }
    if (is_range) {
        return add_slice(draft, x, step->columns[0], step->width);
    }
    const char *indices = fpi_draft_tensor(draft, FPI_ONNX__DATA_TYPE__INT64, columns, 1,
                                           (int64_t[]){(int64_t)step->width});
    const char *result = FPI_DRAFT_NODE(draft, "Gather", x, indices);
    fpi_draft_set_integer(draft, "axis", 1);
    return result;
}

static const char *concat(fpi_draft *draft, const char *const *parts, size_t count, int64_t axis) {
    const char *result = fpi_draft_node(draft, "Concat", parts, count);
    fpi_draft_set_integer(draft, "axis", axis);
    return result;
}

/* As (batch, width), for operators that don't broadcast. */
static const char *expanded(const writer *self, fpi_operand operand, size_t width) {
    if (operand.constant == NULL && operand.width == width) {
        return number_of(self, operand);
    }
    fpi_draft *draft = self->draft;
    const char *dims[2] = {FPI_DRAFT_NODE(draft, "Shape", self->values[FPI_INPUT_VALUE].number)};
    fpi_draft_set_integer(draft, "end", 1);
    dims[1] = fpi_draft_integer(draft, (int64_t)width);
    const char *shape = concat(draft, dims, 2, 0);
    return FPI_DRAFT_NODE(draft, "Expand", number_of(self, operand), shape);
}

static const char *add_concat(const writer *self, const fpi_step *step) {
    const char **parts = fpi_draft_allocate(self->draft, step->operand_count, sizeof *parts);
    for (size_t i = 0; i < step->operand_count && parts != NULL; i++) {
        parts[i] = expanded(self, step->operands[i], step->operands[i].width);
    }
    return concat(self->draft, parts, step->operand_count, 1);
}

/* Not every runtime broadcasts the scale and the bias. */
static const char *add_layer_norm(fpi_draft *draft, const fpi_step *step, const char *x) {
    const char *inputs[3] = {x};
    for (size_t i = 1; i < 3; i++) {
        const fpi_operand constant = step->operands[i];
        float *numbers = fpi_draft_allocate(draft, step->width, sizeof *numbers);
        for (size_t j = 0; j < step->width && numbers != NULL; j++) {
            numbers[j] = constant.constant[j % constant.width];
        }
        inputs[i] = add_vector(draft, numbers, step->width);
    }
    const char *result = fpi_draft_node(draft, "LayerNormalization", inputs, 3);
    fpi_draft_set_float(draft, "epsilon", step->epsilon);
    return result;
}

static const char *add_dense(fpi_draft *draft, const fpi_step *step, const char *x) {
    const int64_t dims[] = {(int64_t)step->operands[0].width, (int64_t)step->width};
    const char *weights = fpi_draft_tensor(draft, FLOAT, step->weights, 2, dims);
    return FPI_DRAFT_NODE(draft, "Gemm", x, weights, add_vector(draft, step->bias, step->width));
}

static const char *const OPERATORS[FPI_STEP_KINDS] = {
    [FPI_STEP_ROW_SUM] = "ReduceSum",
    [FPI_STEP_ROW_MEAN] = "ReduceMean",
    [FPI_STEP_ROW_MAX] = "ReduceMax",
    [FPI_STEP_ADD] = "Add",
    [FPI_STEP_SUB] = "Sub",
    [FPI_STEP_MUL] = "Mul",
    [FPI_STEP_DIV] = "Div",
    [FPI_STEP_POW] = "Pow",
    [FPI_STEP_MIN] = "Min",
    [FPI_STEP_MAX] = "Max",
    [FPI_STEP_PRELU] = "PRelu",
    [FPI_STEP_LESS] = "Less",
    [FPI_STEP_LESS_EQUAL] = "LessOrEqual",
    [FPI_STEP_WHERE] = "Where",
};

static const char *add_elementwise(const writer *self, const fpi_step *step) {
    const char *in[3] = {"", "", ""};
    const fpi_operand first = step->operands[0];
    in[0] = step->kind == FPI_STEP_WHERE   ? truth_of(self, first)
            : step->kind == FPI_STEP_PRELU ? expanded(self, first, step->width)
                                           : number_of(self, first);
    for (size_t i = 1; i < step->operand_count; i++) {
        in[i] = number_of(self, step->operands[i]);
    }
    return fpi_draft_node(self->draft, OPERATORS[step->kind], in, step->operand_count);
}

/* What the step computes before its activation. */
static const char *add_operation(const writer *self, const fpi_step *step) {
    if (step->kind == FPI_STEP_CONCAT) {
        return add_concat(self, step);
    }
    if (fpi_step_is_elementwise(step->kind)) {
        return add_elementwise(self, step);
    }
    const char *x = number_of(self, step->operands[0]);
    switch (step->kind) {
    case FPI_STEP_DENSE:
        return add_dense(self->draft, step, x);
    case FPI_STEP_ACTIVATION:
        return x;
    case FPI_STEP_LAYER_NORM:
        return add_layer_norm(self->draft, step, x);
    case FPI_STEP_COLUMNS:
        return add_columns(self->draft, step, x);
    default:
        return row_reduction(self->draft, OPERATORS[step->kind], x);
    }
}

static void add_step(const writer *self, const fpi_step *step, fpi_value value) {
    const bool compares = step->kind == FPI_STEP_LESS || step->kind == FPI_STEP_LESS_EQUAL;
    const char *result = add_operation(self, step);
    self->values[value] =
        compares ? (value_names){.truth = result} : (value_names){.number = result};
    if (step->activation.kind != FPI_IDENTITY || step->kind == FPI_STEP_ACTIVATION) {
        const char *z = number_of(self, (fpi_operand){.value = value});
        self->values[value] =
            (value_names){.number = add_activation(self->draft, step->activation, z)};
    }
}

static const char **add_ports(fpi_draft *draft, const fpi_model *model, fp_side side) {
    const fpi_ports *ports = &model->ports[side];
    const char **names = fpi_draft_allocate(draft, ports->names.count, sizeof *names);
    for (size_t i = 0; i < ports->names.count && names != NULL; i++) {
        names[i] = fpi_draft_port(draft, side, ports->names.items[i], ports->widths[i]);
    }
    return names;
}

void fpi_draft_add_model(fpi_draft *draft, const fpi_model *model) {
    const char **inputs = add_ports(draft, model, FWDPROP_INPUT);
    const char **outputs = add_ports(draft, model, FWDPROP_OUTPUT);
    const writer self = {draft,
                         fpi_draft_allocate(draft, model->step_count + 1, sizeof *self.values)};
    if (inputs == NULL || outputs == NULL || self.values == NULL) {
        return;
    }
    const size_t input_count = model->ports[FWDPROP_INPUT].names.count;
    self.values[FPI_INPUT_VALUE].number =
        input_count > 1 ? concat(draft, inputs, input_count, 1) : inputs[0];
    for (size_t i = 0; i < model->step_count; i++) {
        add_step(&self, &model->steps[i], i + 1);
    }
    const char *result = number_of(&self, fpi_value_operand(model, model->output));
    const fpi_ports *ports = &model->ports[FWDPROP_OUTPUT];
    for (size_t i = 0, first = 0; i < ports->names.count; first += ports->widths[i++]) {
        if (ports->names.count > 1) {
            (void)add_slice(draft, result, first, ports->widths[i]);
        }
        fpi_draft_rename_result(draft, outputs[i]);
    }
}
