/* A model: a list of row-wise steps over values of shape (rows, width).
 *
 * Value 0 is the input and value i + 1 is step i's result. Steps are checked as they are added,
 * so every model is valid. Adding copies all arrays, and on failure changes nothing. */
#ifndef FPI_MODEL_MODEL_H
#define FPI_MODEL_MODEL_H

#include "base/floats.h"
#include "base/names.h"
#include "model/mapping.h"
#include "model/operations.h"
#include "model/vocabulary.h"

#include <fwdprop.h>

typedef size_t fpi_value;
#define FPI_INPUT_VALUE ((fpi_value)0)

/* An earlier value, or a constant that every row shares. */
typedef struct {
    const float *constant; /* NULL for a value */
    fpi_value value;
    size_t width;
    /* NULL, or the constant before it was rounded. A step keeps it only if it is early, and then in
     * the allocation of `constant`. */
    const double *doubles;
} fpi_operand;

/* A stack of (inputs, outputs) matrices, which the steps of one model may share. The last of them
 * to be cleared releases it. For a look-up it is the table. */
typedef struct {
    float *numbers; /* and a cache line of padding, as a kernel reads rows in whole vectors */
    size_t matrices;
    size_t inputs;
    size_t outputs;
    size_t users;
    fpi_value first_user;
} fpi_weights;

static inline size_t fpi_weights_count(const fpi_weights *weights) {
    return weights->matrices * weights->inputs * weights->outputs;
}

/* What a dense step of a quantised model multiplies: values of a range of 256 by weights of 8 bits,
 * or those less their zero points. Integer kernels need no scales for them. */
typedef enum { FPI_NOT_WHOLE, FPI_WHOLE_BYTES, FPI_WHOLE_SHORTS } fpi_whole_numbers;

/* `groups` products of a (rows, depth) matrix and a (depth, columns) one. */
typedef struct {
    size_t groups;
    size_t rows;
    size_t depth;
    size_t columns;
} fpi_product_shape;

/* A step owns its arrays, and its operands' constants.
 *
 * A dense step cuts its operand into *groups* of weights->inputs columns, and gives
 * weights->outputs for each. Each matrix serves an equal run of groups: all of them, one, or some.
 */
typedef struct {
    fpi_step_kind kind;
    fpi_activation activation;
    size_t width;
    fpi_operand *operands;
    size_t operand_count;
    fpi_weights *weights;            /* dense and lookup */
    float *bias;                     /* dense: (matrices, outputs), never NULL */
    uint32_t *columns;               /* columns: (width) */
    float epsilon;                   /* layer_norm */
    float limit;                     /* whole: sizes from this on fail at any precision */
    fpi_product_shape product;       /* product */
    fpi_whole_numbers whole_numbers; /* dense: found when the model is simplified */
    fpi_mapping *mapping;            /* encode and interpolate */
    bool is_early;                   /* these two are as model/float64.h has them */
    bool in_float64;
} fpi_step;

static inline size_t fpi_step_groups(const fpi_step *dense) {
    return dense->width / dense->weights->outputs;
}

/* Named ranges of columns, side by side. */
typedef struct {
    fpi_names names;
    size_t *widths;
    size_t capacity;
} fpi_ports;

/* How a row gets its class (model/classes.h). */
typedef struct {
    fp_decision decision;
    bool is_stated;  /* else the decision is only a default */
    fpi_value value; /* of a COMPUTED decision: the classes, or NaN */
    size_t count;    /* of a COMPUTED decision: each class is below this */
    fp_label_kind label_kind;
    fpi_names labels;
    char *refusal; /* NULL, or why the classes of the model's file can't be given */
} fpi_classes;

typedef struct {
    size_t input_width;
    fpi_step *steps;
    size_t step_count;
    size_t step_capacity;
    fpi_value output; /* adding a step sets this to it; a loader may then choose another */
    size_t total_width;
    size_t parameter_count;
    bool may_pass_limits; /* on steps and their widths, which only the simplified model must keep */

    fpi_ports ports[2];      /* by fp_side */
    fpi_names feature_names; /* one for each input column, or none */
    fpi_classes classes;
    fpi_names metadata; /* the file's own: a key, its value, the next key, ... */

    /* Text is its code in the vocabulary, and so the steps see only numbers. */
    bool *is_text; /* for each input column; NULL if none is */
    fpi_vocabulary vocabulary;
} fpi_model;

fp_status fpi_check_width(size_t width);

/* A model is zeroed before this call. fpi_model_clear is safe from then on, and zeroes it. */
fp_status fpi_model_init(fpi_model *model, size_t input_width);
void fpi_model_clear(fpi_model *model);

static inline size_t fpi_model_width(const fpi_model *model, fpi_value value) {
    return value == FPI_INPUT_VALUE ? model->input_width : model->steps[value - 1].width;
}
static inline size_t fpi_model_output_width(const fpi_model *model) {
    return fpi_model_width(model, model->output);
}
static inline fpi_operand fpi_value_operand(const fpi_model *model, fpi_value value) {
    return (fpi_operand){.value = value, .width = fpi_model_width(model, value)};
}
static inline fpi_operand fpi_constant_operand(const float *constant, size_t width) {
    return (fpi_operand){.constant = constant, .width = width};
}

/* A constant's number for `column`. */
static inline float fpi_operand_at(fpi_operand operand, size_t column) {
    return operand.constant[operand.width == 1 ? 0 : column];
}

static inline double fpi_operand_double_at(fpi_operand operand, size_t column) {
    const float rounded = fpi_operand_at(operand, column);
    return operand.doubles != NULL ? operand.doubles[operand.width == 1 ? 0 : column] : rounded;
}

/* Whether `operand` is a constant with `number` in every column. */
bool fpi_operand_equals(fpi_operand operand, float number);

/* Each of these appends one step, whose value is then model->output. */

/* Numbers to make weights of. One matrix may be given `transposed`, as (outputs, inputs). */
typedef struct {
    fpi_float_array floats;
    bool transposed;
    size_t matrices;
    size_t inputs;
    size_t outputs;
} fpi_given_weights;

/* A dense or look-up step. It shares `*weights` or, if that is NULL, sets it to a copy of `given`.
 * `bias` may be NULL. */
fp_status fpi_model_add_weighted(fpi_model *model, fpi_step_kind kind, fpi_value source,
                                 const fpi_given_weights *given, fpi_weights **weights,
                                 const float *bias);

/* A dense step of one group. `weights` is (source width, width), unless `transposed`. */
fp_status fpi_model_add_dense(fpi_model *model, fpi_value source, size_t width,
                              fpi_float_array weights, bool transposed, const float *bias);
fp_status fpi_model_add_activation(fpi_model *model, fpi_value source, fpi_activation activation);
/* `scale` and `bias` have the source's width, or are NULL. */
fp_status fpi_model_add_layer_norm(fpi_model *model, fpi_value source, const float *scale,
                                   const float *bias, float epsilon);
fp_status fpi_model_add_columns(fpi_model *model, fpi_value source, const uint32_t *columns,
                                size_t width);
/* Concat, a row reduction or an element-wise step. At least one operand is a value. */
fp_status fpi_model_add_operation(fpi_model *model, fpi_step_kind kind, const fpi_operand *operands,
                                  size_t count);

/* A reducing step over `groups` equal groups of the source's columns. */
fp_status fpi_model_add_reduction(fpi_model *model, fpi_step_kind kind, fpi_value source,
                                  size_t groups);
/* At least one operand is a value, and their widths fit `shape`. */
fp_status fpi_model_add_product(fpi_model *model, fpi_operand a, fpi_operand b,
                                fpi_product_shape shape);
fp_status fpi_model_add_whole(fpi_model *model, fpi_value source, float limit);

/* A step like one of another model, whose operands are values of this one. It has no weights. */
fp_status fpi_model_add_like(fpi_model *model, const fpi_step *step);

/* An encode or interpolate step. */
fp_status fpi_model_add_mapping(fpi_model *model, fpi_step_kind kind, fpi_value source,
                                const fpi_mapping *mapping);

fp_status fpi_model_mark_text(fpi_model *model, size_t first_column, size_t count);

static inline bool fpi_model_is_text(const fpi_model *model, size_t column) {
    return model->is_text != NULL && model->is_text[column];
}

/* Gives `copy`, which has at least its input columns, the vocabulary and the text columns. */
fp_status fpi_model_copy_text(const fpi_model *model, fpi_model *copy);

/* Starts `copy`, which is zeroed, with all the steps and the text of `model`, and weights of its
 * own. */
fp_status fpi_model_copy_steps(const fpi_model *model, fpi_model *copy);

/* Removes the steps after the first `step_count`; the output is then the last that is left. */
void fpi_model_truncate(fpi_model *model, size_t step_count);

/* Renews the totals and each matrix's first user, after steps were changed or moved. */
void fpi_model_recount(fpi_model *model);

/* Releases what a step owns. */
void fpi_step_clear(fpi_step *step);

#endif
