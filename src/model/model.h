/* A model: a list of row-wise steps over values of shape (rows, width).
 *
 * Value 0 is the input and value i + 1 is step i's result. Steps are checked as they are added,
 * so every model is valid. Adding copies all arrays, and on failure changes nothing. */
#ifndef FPI_MODEL_MODEL_H
#define FPI_MODEL_MODEL_H

#include "base/floats.h"
#include "base/names.h"
#include "model/operations.h"

#include <fwdprop.h>

typedef size_t fpi_value;
#define FPI_INPUT_VALUE ((fpi_value)0)

/* An earlier value, or a constant that every row shares. */
typedef struct {
    const float *constant; /* NULL for a value */
    fpi_value value;
    size_t width;
} fpi_operand;

/* A step owns its arrays, and its operands' constants. */
typedef struct {
    fpi_step_kind kind;
    fpi_activation activation;
    size_t width;
    fpi_operand *operands;
    size_t operand_count;
    float *weights;    /* dense: (operands[0].width, width) */
    float *bias;       /* dense: (width), never NULL */
    uint32_t *columns; /* columns: (width) */
    float epsilon;     /* layer_norm */
} fpi_step;

/* Named ranges of columns, side by side. */
typedef struct {
    fpi_names names;
    size_t *widths;
    size_t capacity;
} fpi_ports;

typedef struct {
    size_t input_width;
    fpi_step *steps;
    size_t step_count;
    size_t step_capacity;
    fpi_value output; /* adding a step sets this to it; a loader may then choose another */
    size_t total_width;
    size_t parameter_count;

    fpi_ports ports[2]; /* by fp_side */
    bool has_decision;  /* else fpi_model_finish infers it */
    fp_decision decision;
    fp_label_kind label_kind;
    fpi_names labels;
} fpi_model;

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

/* Each of these appends one step, whose value is then model->output. */

/* `weights` is (source width, width), or (width, source width) if `transposed`. `bias` may be NULL.
 * The caller may still rescale the new step's weights and bias in place. */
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
/* A copy of a step, with its activation, whose operands name values of `model`. */
fp_status fpi_model_add_step(fpi_model *model, const fpi_step *step);

/* Removes the steps after the first `step_count`; the output is then the last that is left. */
void fpi_model_truncate(fpi_model *model, size_t step_count);

/* Releases what a step owns. */
void fpi_step_clear(fpi_step *step);
size_t fpi_step_parameter_count(const fpi_step *step);
const char *fpi_step_kind_name(fpi_step_kind kind);

#endif
