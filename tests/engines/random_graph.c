#include "engines/random_graph.h"

#include "api/objects.h"
#include "model/chain.h"

#include <math.h>

enum { WIDEST = 200 };

static size_t random_width(random_source *random) {
    static const size_t bounds[] = {4, 20, 70, WIDEST};
    return 1 + random_below(random, bounds[random_below(random, COUNT_OF(bounds))]);
}

void add_random_dense(random_source *random, fpi_model *model, fpi_value source, size_t width) {
    const size_t depth = fpi_model_width(model, source);
    float *weights = random_floats(random, depth * width, 1.5F / sqrtf((float)depth));
    float *bias = random_floats(random, width, 0.5F);
    ASSERT_OK(fpi_model_add_dense(model, source, width, (fpi_float_array){weights, FPI_FLOAT32},
                                  false, bias));
    free(weights);
    free(bias);
}

static void activate(fpi_model *model, fpi_activation activation) {
    ASSERT_OK(fpi_model_add_activation(model, model->output, activation));
}

/* Into a range where division, powers, roots and logarithms are tame. */
static void make_positive(fpi_model *model) {
    activate(model, (fpi_activation){FPI_CLIP, 0.5F, 1.5F});
}

static void add_activation(random_source *random, fpi_model *model) {
    const fpi_activation_kind kind =
        RANDOM_ACTIVATIONS[random_below(random, COUNT_OF(RANDOM_ACTIVATIONS))];
    if (kind == FPI_LOG || kind == FPI_SQRT || kind == FPI_EXP || kind == FPI_L1_NORMALIZE ||
        kind == FPI_L2_NORMALIZE || kind == FPI_MAX_NORMALIZE) {
        make_positive(model);
    }
    activate(model,
             kind == FPI_CLIP ? (fpi_activation){kind, -0.5F, 0.75F} : fpi_activation_of(kind));
}

/* A constant, or a new value, of width 1 or `width`. */
static fpi_operand random_operand(random_source *random, fpi_model *model, size_t width,
                                  float *constant) {
    width = random_below(random, 3) == 0 ? 1 : width;
    if (random_below(random, 2) == 0) {
        random_fill(random, constant, width, 0.5F);
        for (size_t i = 0; i < width; i++) {
            constant[i] += 1;
        }
        return fpi_constant_operand(constant, width);
    }
    add_random_dense(random, model, random_below(random, model->step_count + 1), width);
    make_positive(model);
    return fpi_value_operand(model, model->output);
}

static void add_elementwise(random_source *random, fpi_model *model) {
    static const fpi_step_kind kinds[] = {FPI_STEP_ADD,        FPI_STEP_SUB,   FPI_STEP_MUL,
                                          FPI_STEP_DIV,        FPI_STEP_POW,   FPI_STEP_MIN,
                                          FPI_STEP_MAX,        FPI_STEP_PRELU, FPI_STEP_LESS,
                                          FPI_STEP_LESS_EQUAL, FPI_STEP_WHERE};
    const fpi_step_kind kind = kinds[random_below(random, COUNT_OF(kinds))];
    float constants[2][WIDEST];
    if (kind == FPI_STEP_DIV || kind == FPI_STEP_POW) {
        make_positive(model);
    }
    /* A comparison jumps, so it looks only at the input, which has no rounding error. */
    const bool compares =
        kind == FPI_STEP_LESS || kind == FPI_STEP_LESS_EQUAL || kind == FPI_STEP_WHERE;
    const size_t side = random_below(random, 2);
    fpi_operand operands[3];
    operands[side] = fpi_value_operand(model, compares ? FPI_INPUT_VALUE : model->output);
    const size_t width = operands[side].width;
    random_fill(random, constants[0], width, 1);
    operands[1 - side] = compares ? fpi_constant_operand(constants[0], width)
                                  : random_operand(random, model, width, constants[0]);
    ASSERT_OK(
        fpi_model_add_operation(model, kind == FPI_STEP_WHERE ? FPI_STEP_LESS : kind, operands, 2));
    if (kind == FPI_STEP_WHERE) {
        operands[0] = fpi_value_operand(model, model->output);
        operands[1] = random_operand(random, model, width, constants[0]);
        operands[2] = random_operand(random, model, width, constants[1]);
        ASSERT_OK(fpi_model_add_operation(model, kind, operands, 3));
    }
}

static void add_columns(random_source *random, fpi_model *model) {
    const size_t available = fpi_model_output_width(model);
    const bool is_slice = random_below(random, 2) == 0;
    const size_t first = random_below(random, available);
    const size_t width =
        is_slice ? 1 + random_below(random, available - first) : random_width(random);
    uint32_t columns[WIDEST];
    for (size_t i = 0; i < width; i++) {
        columns[i] = (uint32_t)(is_slice ? first + i : random_below(random, available));
    }
    ASSERT_OK(fpi_model_add_columns(model, model->output, columns, width));
}

static void add_concat(random_source *random, fpi_model *model) {
    float constant[WIDEST];
    const fpi_operand operands[] = {
        fpi_value_operand(model, model->output),
        fpi_value_operand(model, random_below(random, model->step_count + 1))};
    const fpi_operand all[] = {
        operands[0], random_operand(random, model, random_width(random), constant), operands[1]};
    ASSERT_OK(fpi_model_add_operation(model, FPI_STEP_CONCAT, all, COUNT_OF(all)));
    add_random_dense(random, model, model->output, random_width(random));
}

static void add_reduction(random_source *random, fpi_model *model) {
    static const fpi_step_kind kinds[] = {FPI_STEP_ROW_SUM, FPI_STEP_ROW_MEAN, FPI_STEP_ROW_MAX};
    fpi_operand operands[2] = {fpi_value_operand(model, model->output)};
    ASSERT_OK(
        fpi_model_add_operation(model, kinds[random_below(random, COUNT_OF(kinds))], operands, 1));
    activate(model, fpi_activation_of(FPI_SOFTSIGN));
    operands[1] = fpi_value_operand(model, model->output);
    ASSERT_OK(fpi_model_add_operation(model, FPI_STEP_SUB, operands, 2));
}

static void add_layer_norm(random_source *random, fpi_model *model) {
    float numbers[2 * WIDEST];
    random_fill(random, numbers, COUNT_OF(numbers), 1);
    const bool is_affine = random_below(random, 3) > 0;
    ASSERT_OK(fpi_model_add_layer_norm(model, model->output, is_affine ? numbers : NULL,
                                       is_affine ? numbers + WIDEST : NULL, 0.25F));
}

static void add_dense(random_source *random, fpi_model *model) {
    add_random_dense(random, model, model->output, random_width(random));
    add_activation(random, model);
}

static size_t random_divisor(random_source *random, size_t number) {
    size_t divisor = 1 + random_below(random, number);
    while (number % divisor != 0) {
        divisor--;
    }
    return divisor;
}

/* Twice with the same weights, if the result is as wide as the source. */
static void add_grouped_dense(random_source *random, fpi_model *model) {
    const size_t groups = 1 + random_below(random, 20);
    const size_t inputs = 1 + random_below(random, WIDEST / groups);
    const size_t outputs =
        random_below(random, 3) == 0 ? inputs : 1 + random_below(random, WIDEST / groups);
    const size_t matrices = random_divisor(random, groups);
    add_random_dense(random, model, model->output, groups * inputs);
    float *numbers =
        random_floats(random, matrices * inputs * outputs, 1.5F / sqrtf((float)inputs));
    const fpi_given_weights given = {{numbers, FPI_FLOAT32}, false, matrices, inputs, outputs};
    fpi_weights *weights = NULL;
    for (int use = 0; use < (outputs == inputs ? 2 : 1); use++) {
        float bias[WIDEST];
        random_fill(random, bias, matrices * outputs, 0.5F);
        ASSERT_OK(
            fpi_model_add_weighted(model, FPI_STEP_DENSE, model->output, &given, &weights, bias));
        (random_below(random, 2) == 0 ? add_activation : add_elementwise)(random, model);
        if (fpi_model_output_width(model) != groups * inputs) {
            break;
        }
    }
    free(numbers);
}

/* Whole numbers jump, so they come from the input, which has no rounding error. */
static void add_lookup(random_source *random, fpi_model *model) {
    static const fpi_activation_kind roundings[] = {FPI_SIGN, FPI_FLOOR, FPI_ROUND};
    const fpi_operand input = fpi_value_operand(model, FPI_INPUT_VALUE);
    if (random_below(random, 2) == 0) {
        ASSERT_OK(fpi_model_add_operation(model, FPI_STEP_ROW_ARGMAX, &input, 1));
    } else {
        ASSERT_OK(
            fpi_model_add_activation(model, FPI_INPUT_VALUE, (fpi_activation){FPI_CLIP, -3, 3}));
        activate(model, fpi_activation_of(roundings[random_below(random, COUNT_OF(roundings))]));
    }
    const size_t entries = input.width + 3;
    const size_t outputs = 1 + random_below(random, WIDEST / fpi_model_output_width(model));
    float *table = random_floats(random, entries * outputs, 1);
    const fpi_given_weights given = {{table, FPI_FLOAT32}, false, 1, entries, outputs};
    ASSERT_OK(fpi_model_add_weighted(model, FPI_STEP_LOOKUP, model->output, &given,
                                     &(fpi_weights *){NULL}, NULL));
    free(table);
}

/* The codes of the input's rounded columns and, half the time, a layer on one's one-hot columns. */
static void add_encoding(random_source *random, fpi_model *model) {
    enum { CATEGORIES = 40 };
    double keys[CATEGORIES];
    double codes[CATEGORIES];
    float positions[CATEGORIES];
    const size_t count = 1 + random_below(random, CATEGORIES);
    for (size_t i = 0; i < count; i++) {
        keys[i] = i == 2 ? NAN : (double)i - 1;
        codes[i] = (double)random_below(random, count);
        positions[i] = (float)i;
    }
    ASSERT_OK(fpi_model_add_activation(model, FPI_INPUT_VALUE, fpi_activation_of(FPI_ROUND)));
    ASSERT_OK(
        fpi_chain_add_encoding(model, (fpi_categories){keys, codes, count, &(double){-1}, false}));
    if (random_below(random, 2) == 0) {
        activate(model, fpi_activation_of(FPI_SOFTSIGN));
        return;
    }
    const uint32_t column = (uint32_t)random_below(random, model->input_width);
    ASSERT_OK(fpi_model_add_columns(model, model->output, &column, 1));
    fpi_operand pair[] = {fpi_value_operand(model, model->output),
                          fpi_constant_operand(positions, count)};
    ASSERT_OK(fpi_model_add_operation(model, FPI_STEP_EQUAL, pair, 2));
    (random_below(random, 2) == 0 ? add_concat : add_dense)(random, model);
}

static void add_interpolation(random_source *random, fpi_model *model) {
    enum { KNOTS = 9 };
    static double x[WIDEST * KNOTS];
    static double y[WIDEST * KNOTS];
    const size_t curves = random_below(random, 2) == 0 ? 1 : fpi_model_output_width(model);
    const size_t knots = 2 + random_below(random, KNOTS - 1);
    for (size_t i = 0; i < curves * knots; i++) {
        x[i] = (i % knots == 0 ? -2 : x[i - 1]) + 0.1 * (double)(3 + random_below(random, 6));
        y[i] = 0.01 * (double)random_below(random, 50);
    }
    ASSERT_OK(fpi_chain_add_interpolation(model, curves, knots, x, y));
}

static fpi_operand matrices_of(random_source *random, fpi_model *model, size_t width,
                               float *constant) {
    if (constant != NULL) {
        random_fill(random, constant, width, 0.5F);
        return fpi_constant_operand(constant, width);
    }
    add_random_dense(random, model, model->output, width);
    activate(model, fpi_activation_of(FPI_TANH));
    return fpi_value_operand(model, model->output);
}

static void add_product(random_source *random, fpi_model *model) {
    fpi_product_shape shape = {1 + random_below(random, 3), 1 + random_below(random, 6),
                               1 + random_below(random, 5), 0};
    shape.columns =
        1 + random_below(random, WIDEST / shape.groups /
                                     (shape.rows > shape.depth ? shape.rows : shape.depth));
    float constant[WIDEST];
    const size_t fixed = random_below(random, 4);
    const fpi_operand a = matrices_of(random, model, shape.groups * shape.rows * shape.depth,
                                      fixed == 0 ? constant : NULL);
    const fpi_operand b = matrices_of(random, model, shape.groups * shape.depth * shape.columns,
                                      fixed == 1 ? constant : NULL);
    ASSERT_OK(fpi_model_add_product(model, a, b, shape));
}

static void add_grouped_reduction(random_source *random, fpi_model *model) {
    static const fpi_step_kind kinds[] = {FPI_STEP_ROW_SUM, FPI_STEP_ROW_MEAN, FPI_STEP_ROW_MAX};
    const size_t groups = random_divisor(random, fpi_model_output_width(model));
    ASSERT_OK(fpi_model_add_reduction(model, kinds[random_below(random, COUNT_OF(kinds))],
                                      model->output, groups));
    activate(model, fpi_activation_of(FPI_SOFTSIGN));
}

static void add_trigonometry(random_source *random, fpi_model *model) {
    static const fpi_activation_kind kinds[] = {FPI_TAN,  FPI_ASIN,  FPI_ACOS,  FPI_ATAN, FPI_SINH,
                                                FPI_COSH, FPI_ASINH, FPI_ACOSH, FPI_ATANH};
    const fpi_activation_kind kind = kinds[random_below(random, COUNT_OF(kinds))];
    activate(model, kind == FPI_ACOSH ? (fpi_activation){FPI_CLIP, 1.2F, 3}
                                      : (fpi_activation){FPI_CLIP, -0.8F, 0.8F});
    activate(model, fpi_activation_of(kind));
}

/* Remainders and positions jump, so they too come from the input. */
static void add_jumps(random_source *random, fpi_model *model) {
    const fpi_operand pair[] = {fpi_value_operand(model, FPI_INPUT_VALUE),
                                fpi_constant_operand(FLOATS(0.37F), 1)};
    if (random_below(random, 2) == 0) {
        ASSERT_OK(fpi_model_add_operation(model, FPI_STEP_MOD, pair, 2));
        return;
    }
    ASSERT_OK(fpi_model_add_reduction(model, FPI_STEP_ROW_ARGMAX, FPI_INPUT_VALUE,
                                      random_divisor(random, model->input_width)));
    ASSERT_OK(fpi_model_add_whole(model, model->output, 0x1p31F));
    activate(model, fpi_activation_of(FPI_SOFTSIGN));
}

/* `width` columns that repeat a slice of `source`. */
static fpi_operand random_window(random_source *random, fpi_model *model, fpi_value source,
                                 size_t width) {
    const size_t available = fpi_model_width(model, source);
    size_t period = random_divisor(random, width);
    while (period > available) {
        period = random_divisor(random, width);
    }
    const size_t first = random_below(random, available - period + 1);
    uint32_t columns[WIDEST];
    for (size_t i = 0; i < width; i++) {
        columns[i] = (uint32_t)(first + i % period);
    }
    ASSERT_OK(fpi_model_add_columns(model, source, columns, width));
    return fpi_value_operand(model, model->output);
}

/* The windows are often on the value that the step could overwrite. */
static void add_windows(random_source *random, fpi_model *model) {
    const size_t width = (1 + random_below(random, 4)) * (random_below(random, 2) == 0
                                                              ? 16 * (1 + random_below(random, 3))
                                                              : 1 + random_below(random, 50));
    const fpi_value sources[] = {model->output, model->step_count + 1};
    add_random_dense(random, model, model->output, width);
    float constant[WIDEST];
    random_fill(random, constant, width, 1);
    const size_t side = random_below(random, 2);
    const size_t other = random_below(random, 3);
    fpi_operand pair[2];
    pair[side] = other == 0   ? fpi_value_operand(model, sources[1])
                 : other == 1 ? fpi_constant_operand(constant, width)
                              : random_window(random, model, sources[1], width);
    pair[1 - side] = random_window(random, model, sources[random_below(random, 2)], width);
    ASSERT_OK(fpi_model_add_operation(model, FPI_STEP_SUB, pair, 2));
}

typedef void maker(random_source *random, fpi_model *model);

/* The digests know the first few. */
static maker *const MAKERS[] = {
    add_dense,        add_dense,         add_activation,    add_elementwise,
    add_elementwise,  add_columns,       add_concat,        add_reduction,
    add_layer_norm,   add_grouped_dense, add_grouped_dense, add_lookup,
    add_encoding,     add_interpolation, add_product,       add_grouped_reduction,
    add_trigonometry, add_jumps,         add_windows};
enum { PINNED_MAKERS = 9 };

static void draw_graph(random_source *random, fpi_model *model, size_t makers) {
    ASSERT_OK(fpi_model_init(model, random_width(random)));
    for (size_t left = 1 + random_below(random, 5); left > 0; left--) {
        MAKERS[random_below(random, makers)](random, model);
    }
}

void random_graph(random_source *random, fpi_model *model) {
    draw_graph(random, model, COUNT_OF(MAKERS));
}
void pinned_random_graph(random_source *random, fpi_model *model) {
    draw_graph(random, model, PINNED_MAKERS);
}

static fp_status copy_steps(const void *model, const fpi_load_options *options, fpi_model *copy) {
    (void)options;
    return fpi_model_copy_steps(model, copy);
}

fp_network *network_of(const fpi_model *model, const backend *on) {
    return network_at("float32", model, on);
}

fp_network *network_at(const char *precision, const fpi_model *model, const backend *on) {
    fp_options *options = options_for(on);
    ASSERT_OK(fp_options_set_precision(options, precision));
    fp_network *net = NULL;
    ASSERT_OK(fpi_network_create(copy_steps, model, options, &net));
    fp_options_free(options);
    return net;
}
