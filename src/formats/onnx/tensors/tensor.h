/* What an ONNX value is while the graph is lowered: a constant, or a value of the model. Either
 * way its elements are one row's, in row-major order. Tensors don't change once they are made. */
#ifndef FPI_FORMATS_ONNX_TENSORS_TENSOR_H
#define FPI_FORMATS_ONNX_TENSORS_TENSOR_H

#include "base/float_range.h"
#include "formats/onnx/tensors/shape.h"

enum {
    FPI_TYPE_FLOAT = FPI_ONNX__DATA_TYPE__FLOAT,
    FPI_TYPE_DOUBLE = FPI_ONNX__DATA_TYPE__DOUBLE,
    FPI_TYPE_INT64 = FPI_ONNX__DATA_TYPE__INT64,
    FPI_TYPE_STRING = FPI_ONNX__DATA_TYPE__STRING, /* as codes in the model's vocabulary */
    FPI_TYPE_BOOL = FPI_ONNX__DATA_TYPE__BOOL
};

bool fpi_type_is_float(int64_t type);
/* Booleans count as integers. */
bool fpi_type_is_integer(int64_t type);
bool fpi_type_holds(int integer_type, int64_t integer);

/* The model's weights that were made of a constant, so that further uses share them. */
typedef struct {
    fpi_weights *weights;
    fpi_step_kind kind;
    size_t transposed_width;
} fpi_made_weights;

struct fpi_tensor {
    fpi_shape shape;
    size_t count;
    int type; /* as the file sees it; the model computes in float32 whatever this is */
    bool is_constant;
    fpi_value value;

    /* A constant has one of these two, by its type. */
    fpi_float_array floats;
    const int64_t *integers;
    /* If not 0, `floats` holds the transpose of a matrix this wide. This spares weights a copy. */
    size_t transposed_width;
    /* NULL, or for each element whether it was computed from the number of rows. */
    const bool *counts_rows;
    fpi_made_weights *made; /* two: as it is stored, and transposed */
    fpi_text name;          /* of a constant, if it has one */

    /* Of a value: NULL, or a constant that should have kept it from zero, but is too small. */
    const fpi_tensor *lost_offset;
};

/* An element of a constant. `real` is always set, and `integer` if the type is an integer. */
typedef struct {
    double real;
    int64_t integer;
    bool counts_rows;
} fpi_number;

static inline fpi_number fpi_integer_number(int64_t integer) {
    return (fpi_number){.real = (double)integer, .integer = integer};
}

/* A constant whose elements the caller then sets. */
fpi_tensor *fpi_constant_new(fpi_reader *reader, const fpi_shape *shape, int type,
                             bool may_count_rows);
void fpi_constant_set(fpi_tensor *constant, size_t index, fpi_number number);
fpi_number fpi_constant_get(const fpi_tensor *constant, size_t index);

/* These keep the pointer. */
const fpi_tensor *fpi_constant_of_floats(fpi_reader *reader, const float *values, size_t count);
const fpi_tensor *fpi_constant_of_integers(fpi_reader *reader, const int64_t *values, size_t count);

const fpi_tensor *fpi_constant_of_texts(fpi_reader *reader, const fpi_text *texts, size_t count);
const fpi_tensor *fpi_constant_scalar(fpi_reader *reader, float value);

/* Fails if an element depends on the number of rows, which only a shape may. */
bool fpi_constant_check_fixed(fpi_reader *reader, const fpi_tensor *constant);

/* What float32 would lose of a constant, and the refusal of such a `number`. */
fpi_float_losses fpi_constant_losses(const fpi_reader *reader, const fpi_tensor *constant);
const fpi_tensor *fpi_constant_refuse(fpi_reader *reader, const fpi_tensor *constant,
                                      double number);

/* The elements, for the model to use. It refuses those that are too large. */
const float *fpi_constant_floats(fpi_reader *reader, const fpi_tensor *constant);

/* A copy of the elements, with room for one more. */
double *fpi_constant_doubles(fpi_reader *reader, const fpi_tensor *constant);

/* A dense or look-up step over `x`, with the constant as a stack of (inputs, outputs) matrices. */
const fpi_tensor *fpi_tensor_add_weighted(fpi_reader *reader, fpi_step_kind kind,
                                          const fpi_tensor *x, const fpi_tensor *constant,
                                          size_t inputs, size_t outputs, const float *bias,
                                          const fpi_shape *shape);

/* The tensor as an operand of a step. */
bool fpi_tensor_operand(fpi_reader *reader, const fpi_tensor *tensor, fpi_operand *out);

const fpi_tensor *fpi_tensor_of_value(fpi_reader *reader, fpi_value value, const fpi_shape *shape,
                                      int type);

/* The result of the step whose adding returned `added`. */
const fpi_tensor *fpi_tensor_of_step(fpi_reader *reader, fp_status added, const fpi_shape *shape,
                                     int type);

/* The same elements under another shape with the same count. */
const fpi_tensor *fpi_tensor_with_shape(fpi_reader *reader, const fpi_tensor *tensor,
                                        const fpi_shape *shape);

/* The same under these sizes. No axis is then the batch's: the whole is one row's share. */
#define FPI_RESHAPED(reader, tensor, ...)                                                          \
    fpi_tensor_with_shape(reader, tensor,                                                          \
                          &(fpi_shape){.rank = sizeof((size_t[]){__VA_ARGS__}) / sizeof(size_t),   \
                                       .dims = {__VA_ARGS__}})

/* Converts a constant. A value is only relabelled: the caller knows that its numbers fit. */
const fpi_tensor *fpi_tensor_with_type(fpi_reader *reader, const fpi_tensor *tensor, int type);

#endif
