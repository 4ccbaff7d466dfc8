#include "formats/onnx/writing/nodes.h"

#include "base/sizes.h"
#include "formats/onnx/metadata_keys.h"
#include "formats/onnx/writing/activations.h"
#include "formats/onnx/writing/mappings.h"
#include "model/bounds.h"

enum {
    FLOAT = FPI_ONNX__DATA_TYPE__FLOAT,
    DOUBLE = FPI_ONNX__DATA_TYPE__DOUBLE,
    STRING = FPI_ONNX__DATA_TYPE__STRING
};

/* A value is made under one of the first three names, and cast to another when that is wanted. A
 * comparison's result is a truth value in ONNX. */
typedef struct {
    const char *numbers[2]; /* as float32, and as float64 */
    const char *truth;
    const char *weights; /* those that its step is the first to use */
} value_names;

typedef struct {
    fpi_draft *draft;
    value_names *values;
    bool in_float64; /* for the step at hand */
} writer;

static writer at_precision(const writer *self, bool in_float64) {
    return (writer){self->draft, self->values, in_float64};
}

static const char *add_vector(fpi_draft *draft, const float *numbers, size_t width) {
    return fpi_draft_tensor(draft, FLOAT, numbers, 1, (int64_t[]){(int64_t)width});
}

static const char *number_of(const writer *self, fpi_operand operand) {
    fpi_draft *draft = self->draft;
    if (self->in_float64 && operand.doubles != NULL) {
        return fpi_draft_tensor(draft, DOUBLE, operand.doubles, 1,
                                (int64_t[]){(int64_t)operand.width});
    }
    if (operand.constant != NULL) {
        const char *floats = add_vector(draft, operand.constant, operand.width);
        return self->in_float64 ? fpi_draft_cast(draft, floats, DOUBLE) : floats;
    }
    value_names *names = &self->values[operand.value];
    const char **name = &names->numbers[self->in_float64];
    if (*name == NULL) {
        *name = fpi_draft_cast(
            draft, names->truth != NULL ? names->truth : names->numbers[!self->in_float64],
            self->in_float64 ? DOUBLE : FLOAT);
    }
    return *name;
}

static const char *truth_of(const writer *self, fpi_operand operand) {
    const char *truth = operand.constant == NULL ? self->values[operand.value].truth : NULL;
    return truth != NULL
               ? truth
               : fpi_draft_cast(self->draft, number_of(self, operand), FPI_ONNX__DATA_TYPE__BOOL);
}

static const char *add_slice(fpi_draft *draft, const char *x, size_t first, size_t width) {
    const char *start = fpi_draft_integer(draft, (int64_t)first);
    const char *end = fpi_draft_integer(draft, (int64_t)(first + width));
    const char *axes = fpi_draft_integer(draft, 1);
    return FPI_DRAFT_NODE(draft, "Slice", x, start, end, axes);
}

static const char *spell_columns(const writer *self, const fpi_step *step) {
    fpi_draft *draft = self->draft;
    const char *x = number_of(self, step->operands[0]);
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
    const char *input = number_of(self, (fpi_operand){.value = FPI_INPUT_VALUE});
    const char *dims[2] = {FPI_DRAFT_NODE(draft, "Shape", input)};
    fpi_draft_set_integer(draft, "end", 1);
    dims[1] = fpi_draft_integer(draft, (int64_t)width);
    const char *shape = concat(draft, dims, 2, 0);
    return FPI_DRAFT_NODE(draft, "Expand", number_of(self, operand), shape);
}

static const char *spell_concat(const writer *self, const fpi_step *step) {
    const char **parts = fpi_draft_allocate(self->draft, step->operand_count, sizeof *parts);
    for (size_t i = 0; i < step->operand_count && parts != NULL; i++) {
        parts[i] = expanded(self, step->operands[i], step->operands[i].width);
    }
    return concat(self->draft, parts, step->operand_count, 1);
}

/* Not every runtime broadcasts the scale and the bias. */
static const char *spell_layer_norm(const writer *self, const fpi_step *step) {
    fpi_draft *draft = self->draft;
    const char *inputs[3] = {number_of(self, step->operands[0])};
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

static const char *weights_of(const writer *self, const fpi_weights *weights) {
    const char **name = &self->values[weights->first_user].weights;
    const int64_t dims[] = {(int64_t)weights->matrices, (int64_t)weights->inputs,
                            (int64_t)weights->outputs};
    const size_t rank = weights->matrices > 1 ? 3 : 2;
    if (*name == NULL) {
        *name = fpi_draft_tensor(self->draft, FLOAT, weights->numbers, rank, dims + 3 - rank);
    }
    return *name;
}

static const char *in_groups(fpi_draft *draft, const char *x, const int64_t *dims, size_t rank) {
    return FPI_DRAFT_NODE(draft, "Reshape", x, fpi_draft_integers(draft, dims, rank));
}

static const char *spell_dense(const writer *self, const fpi_step *step) {
    fpi_draft *draft = self->draft;
    const char *x = number_of(self, step->operands[0]);
    const char *weights = weights_of(self, step->weights);
    if (fpi_step_groups(step) == 1) {
        return FPI_DRAFT_NODE(draft, "Gemm", x, weights,
                              add_vector(draft, step->bias, step->width));
    }
    const int64_t matrices = (int64_t)step->weights->matrices;
    const int64_t groups[] = {0, matrices, (int64_t)fpi_step_groups(step) / matrices,
                              (int64_t)step->weights->inputs};
    x = in_groups(draft, x, groups, FPI_COUNT_OF(groups));
    x = FPI_DRAFT_NODE(draft, "MatMul", x, weights);
    x = FPI_DRAFT_NODE(draft, "Add", x,
                       fpi_draft_tensor(draft, FLOAT, step->bias, 3,
                                        (int64_t[]){matrices, 1, (int64_t)step->weights->outputs}));
    return FPI_DRAFT_NODE(draft, "Flatten", x);
}

static const char *spell_lookup(const writer *self, const fpi_step *step) {
    const char *indices =
        fpi_draft_cast(self->draft, number_of(self, step->operands[0]), FPI_ONNX__DATA_TYPE__INT64);
    const char *entries =
        FPI_DRAFT_NODE(self->draft, "Gather", weights_of(self, step->weights), indices);
    return FPI_DRAFT_NODE(self->draft, "Flatten", entries);
}

static const char *spell_encode(const writer *self, const fpi_step *step) {
    return fpi_draft_encoding(self->draft, step->mapping, number_of(self, step->operands[0]));
}

static const char *spell_interpolate(const writer *self, const fpi_step *step) {
    return fpi_draft_interpolation(self->draft, step->mapping, number_of(self, step->operands[0]));
}

static const char *spell_activation(const writer *self, const fpi_step *step) {
    return number_of(self, step->operands[0]);
}

static const char *reduce(const writer *self, const fpi_step *step, const char *operator_name) {
    fpi_draft *draft = self->draft;
    const char *x = number_of(self, step->operands[0]);
    const int64_t axis = step->width > 1 ? 2 : 1;
    const int64_t dims[] = {0, (int64_t)step->width,
                            (int64_t)(step->operands->width / step->width)};
    x = step->width > 1 ? in_groups(draft, x, dims, FPI_COUNT_OF(dims)) : x;
    if (step->kind == FPI_STEP_ROW_ARGMAX) {
        x = FPI_DRAFT_NODE(draft, operator_name, x);
        fpi_draft_set_integer(draft, "axis", axis);
    } else {
        x = FPI_DRAFT_NODE(draft, operator_name, x, fpi_draft_integer(draft, axis));
    }
    return step->width > 1 ? FPI_DRAFT_NODE(draft, "Flatten", x) : x;
}

static const char *spell_row_argmax(const writer *self, const fpi_step *step) {
    return fpi_draft_cast(self->draft, reduce(self, step, "ArgMax"), FLOAT);
}

static const char *spell_product(const writer *self, const fpi_step *step) {
    const fpi_product_shape shape = step->product;
    const int64_t sizes[] = {(int64_t)shape.rows, (int64_t)shape.depth, (int64_t)shape.columns};
    const char *matrices[2];
    for (size_t i = 0; i < 2; i++) {
        const int64_t dims[] = {0, (int64_t)shape.groups, sizes[i], sizes[i + 1]};
        matrices[i] =
            in_groups(self->draft, expanded(self, step->operands[i], step->operands[i].width), dims,
                      FPI_COUNT_OF(dims));
    }
    return FPI_DRAFT_NODE(self->draft, "Flatten",
                          fpi_draft_node(self->draft, "MatMul", matrices, 2));
}

static const char *spell_mod(const writer *self, const fpi_step *step) {
    const char *dividend = number_of(self, step->operands[0]);
    const char *rest =
        FPI_DRAFT_NODE(self->draft, "Mod", dividend, number_of(self, step->operands[1]));
    fpi_draft_set_integer(self->draft, "fmod", 1);
    return rest;
}

/* Only fwdprop checks the numbers. */
static void write_require_whole(fpi_draft *draft) { (void)FPI_DRAFT_NODE(draft, "Identity", "x"); }

static const char *spell_whole(const writer *self, const fpi_step *step) {
    static const fpi_draft_function whole = {
        FPI_WHOLE_FUNCTION, {"x", "limit"}, 2, write_require_whole};
    const char *x = number_of(self, step->operands[0]);
    return fpi_draft_call(self->draft, &whole,
                          (const char *[]){x, fpi_draft_scalar(self->draft, step->limit)});
}

static const char *spell_prelu(const writer *self, const fpi_step *step) {
    const char *x = expanded(self, step->operands[0], step->width);
    return FPI_DRAFT_NODE(self->draft, "PRelu", x, number_of(self, step->operands[1]));
}

static const char *spell_where(const writer *self, const fpi_step *step) {
    const char *condition = truth_of(self, step->operands[0]);
    const char *chosen = number_of(self, step->operands[1]);
    return FPI_DRAFT_NODE(self->draft, "Where", condition, chosen,
                          number_of(self, step->operands[2]));
}

static const char *as_listed(const writer *self, const fpi_step *step) {
    const char *operator_name = fpi_step_table[step->kind].onnx.words[0];
    if (fpi_step_has(step->kind, FPI_REDUCES)) {
        return reduce(self, step, operator_name);
    }
    const char *first = number_of(self, step->operands[0]);
    return FPI_DRAFT_NODE(self->draft, operator_name, first, number_of(self, step->operands[1]));
}

#define AS_SPELLER(kind, name, arity, flags, onnx) [kind] = FPI_SPELLER_##onnx(name),

/* fpi_draft_activation's constants are float32. */
static const char *activate(const writer *self, fpi_activation activation, const char *x) {
    if (!self->in_float64 || activation.kind != FPI_CLIP) {
        return fpi_draft_activation(self->draft, activation, x);
    }
    const char *low =
        fpi_draft_cast(self->draft, fpi_draft_scalar(self->draft, activation.alpha), DOUBLE);
    const char *high =
        fpi_draft_cast(self->draft, fpi_draft_scalar(self->draft, activation.beta), DOUBLE);
    return FPI_DRAFT_NODE(self->draft, "Clip", x, low, high);
}

/* `all` says whether the float64 steps are written so. */
static void add_step(const writer *all, const fpi_step *step, fpi_value value) {
    static const char *(*const SPELLERS[])(const writer *,
                                           const fpi_step *) = {FPI_STEPS(AS_SPELLER)};
    const bool in_float64 = all->in_float64 && step->in_float64;
    writer self =
        at_precision(all, step->mapping != NULL ? !step->mapping->has_rounded_keys : in_float64);
    value_names *names = &all->values[value];
    const char *result = SPELLERS[step->kind](&self, step);
    self.in_float64 &= step->kind != FPI_STEP_LOOKUP;
    *(fpi_step_has(step->kind, FPI_COMPARES) ? &names->truth : &names->numbers[self.in_float64]) =
        result;
    if (step->activation.kind != FPI_IDENTITY || step->kind == FPI_STEP_ACTIVATION) {
        self.in_float64 = in_float64 && fpi_activation_keeps_digits(step->activation.kind);
        result = activate(&self, step->activation, number_of(&self, (fpi_operand){.value = value}));
        *names = (value_names){.weights = names->weights};
        names->numbers[self.in_float64] = result;
    }
}

/* Whether float32 would lose some of the numbers that the float64 steps hold. */
static bool holds_doubles(const fpi_model *model) {
    bool found = false;
    for (const fpi_step *step = model->steps; step < model->steps + model->step_count; step++) {
        for (size_t i = 0; i < step->operand_count && step->in_float64; i++) {
            found |= step->operands[i].doubles != NULL;
        }
        found |=
            step->in_float64 && (step->kind == FPI_STEP_WHOLE || step->kind == FPI_STEP_LOOKUP);
        const fpi_mapping *mapping = step->in_float64 ? step->mapping : NULL;
        for (size_t i = 0; mapping != NULL && i < mapping->curves * mapping->count; i++) {
            const double key = mapping->keys[i];
            found |= fabs(key) >= FPI_EXACT_WHOLES || (float)key != key;
        }
    }
    return found;
}

static const char **add_ports(const writer *self, const fpi_model *model, fp_side side) {
    const fpi_ports *ports = &model->ports[side];
    const char **names = fpi_draft_allocate(self->draft, ports->names.count, sizeof *names);
    for (size_t i = 0, first = 0; i < ports->names.count && names != NULL;
         first += ports->widths[i++]) {
        const int32_t type = side == FWDPROP_OUTPUT            ? FLOAT
                             : fpi_model_is_text(model, first) ? STRING
                             : self->in_float64                ? DOUBLE
                                                               : FLOAT;
        names[i] = fpi_draft_port(self->draft, side, ports->names.items[i], ports->widths[i], type);
    }
    return names;
}

/* Replaces the inputs that are text by their codes. They share one table. */
static void encode_text(const writer *self, const fpi_model *model, const char **inputs) {
    fpi_draft *draft = self->draft;
    const fpi_ports *ports = &model->ports[FWDPROP_INPUT];
    const char **texts = fpi_draft_allocate(draft, ports->names.count, sizeof *texts);
    size_t count = 0;
    for (size_t i = 0, first = 0; texts != NULL && i < ports->names.count;
         first += ports->widths[i++]) {
        texts[count] = inputs[i];
        count += fpi_model_is_text(model, first);
    }
    const char *codes =
        fpi_draft_vocabulary(draft, &model->vocabulary, concat(draft, texts, count, 1));
    codes = self->in_float64 ? fpi_draft_cast(draft, codes, DOUBLE) : codes;
    for (size_t i = 0, first = 0, at = 0; i < ports->names.count; first += ports->widths[i++]) {
        if (fpi_model_is_text(model, first)) {
            inputs[i] = add_slice(draft, codes, at, ports->widths[i]);
            at += ports->widths[i];
        }
    }
}

void fpi_draft_add_model(fpi_draft *draft, const fpi_model *model) {
    const writer self = {draft,
                         fpi_draft_allocate(draft, model->step_count + 1, sizeof *self.values),
                         holds_doubles(model)};
    const writer in_float32 = at_precision(&self, false);
    const char **inputs = add_ports(&self, model, FWDPROP_INPUT);
    const char **outputs = add_ports(&self, model, FWDPROP_OUTPUT);
    const bool has_classes = model->classes.decision == FWDPROP_DECISION_COMPUTED;
    const fpi_operand classes = fpi_value_operand(model, model->classes.value);
    const char *classes_name =
        has_classes ? fpi_draft_port(draft, FWDPROP_OUTPUT, "class", classes.width, FLOAT) : NULL;
    if (inputs == NULL || outputs == NULL || self.values == NULL) {
        return;
    }
    if (model->is_text != NULL) {
        encode_text(&self, model, inputs);
    }
    const size_t input_count = model->ports[FWDPROP_INPUT].names.count;
    self.values[FPI_INPUT_VALUE].numbers[self.in_float64] =
        input_count > 1 ? concat(draft, inputs, input_count, 1) : inputs[0];
    for (size_t i = 0; i < model->output; i++) {
        add_step(&self, &model->steps[i], i + 1);
    }
    const char *result = number_of(&in_float32, fpi_value_operand(model, model->output));
    const fpi_ports *ports = &model->ports[FWDPROP_OUTPUT];
    for (size_t i = 0, first = 0; i < ports->names.count; first += ports->widths[i++]) {
        if (ports->names.count > 1) {
            (void)add_slice(draft, result, first, ports->widths[i]);
        } else {
            self.values[model->output].numbers[false] = outputs[i];
        }
        fpi_draft_rename_result(draft, outputs[i]);
    }
    if (has_classes) {
        for (size_t i = model->output; i < classes.value; i++) {
            add_step(&self, &model->steps[i], i + 1);
        }
        (void)FPI_DRAFT_NODE(draft, "Identity", number_of(&in_float32, classes));
        fpi_draft_rename_result(draft, classes_name);
    }
}
