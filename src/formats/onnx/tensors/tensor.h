/* What an ONNX value is while the graph is lowered: a constant, or a value of the model. Either
 * way its elements are one row's, in row-major order. Tensors don't change once they are made. */
#ifndef FPI_FORMATS_ONNX_TENSORS_TENSOR_H
#define FPI_FORMATS_ONNX_TENSORS_TENSOR_H

#include "formats/onnx/tensors/shape.h"

enum {
    FPI_TYPE_FLOAT = FPI_ONNX__DATA_TYPE__FLOAT,
    FPI_TYPE_DOUBLE = FPI_ONNX__DATA_TYPE__DOUBLE,
    FPI_TYPE_INT64 = FPI_ONNX__DATA_TYPE__INT64,
    FPI_TYPE_BOOL = FPI_ONNX__DATA_TYPE__BOOL
};

bool fpi_type_is_float(int64_t type);
/* Booleans count as integers. */
bool fpi_type_is_integer(int64_t type);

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

const fpi_tensor *fpi_constant_scalar(fpi_reader *reader, float value);

/* Fails if an element depends on the number of rows, which only a shape may. */
bool fpi_constant_check_fixed(fpi_reader *reader, const fpi_tensor *constant);

/* The elements, for the model to use. */
const float *fpi_constant_floats(fpi_reader *reader, const fpi_tensor *constant);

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

/* Converts a constant. A value is only relabelled: the caller knows that its numbers fit. */
const fpi_tensor *fpi_tensor_with_type(fpi_reader *reader, const fpi_tensor *tensor, int type);

#endif
