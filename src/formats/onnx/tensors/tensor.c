#include "formats/onnx/tensors/tensor.h"

#include "base/sizes.h"

#include <math.h>
#include <string.h>

bool fpi_type_is_float(int64_t type) {
    return type == FPI_TYPE_FLOAT || type == FPI_TYPE_DOUBLE ||
           type == FPI_ONNX__DATA_TYPE__FLOAT16 || type == FPI_ONNX__DATA_TYPE__BFLOAT16;
}

bool fpi_type_is_integer(int64_t type) {
    return (type >= FPI_ONNX__DATA_TYPE__UINT8 && type <= FPI_TYPE_INT64) ||
           type == FPI_TYPE_BOOL || type == FPI_ONNX__DATA_TYPE__UINT32 ||
           type == FPI_ONNX__DATA_TYPE__UINT64;
}

static fpi_tensor *keep(fpi_reader *reader, fpi_tensor tensor) {
    fpi_tensor *kept = fpi_reader_allocate(reader, 1, sizeof *kept);
    if (kept == NULL || !fpi_shape_check(reader, &tensor.shape)) {
        return NULL;
    }
    *kept = tensor;
    kept->count = fpi_shape_count(&tensor.shape);
    return kept;
}

fpi_tensor *fpi_constant_new(fpi_reader *reader, const fpi_shape *shape, int type,
                             bool may_count_rows) {
    fpi_tensor *constant =
        keep(reader, (fpi_tensor){.shape = *shape, .type = type, .is_constant = true});
    if (constant == NULL) {
        return NULL;
    }
    if (fpi_type_is_integer(type)) {
        constant->integers = fpi_reader_allocate(reader, constant->count, sizeof(int64_t));
    } else {
        /* Some exporters do shape arithmetic in floats; multiples of the batch must stay exact. */
        const fpi_float_type stored =
            type == FPI_TYPE_DOUBLE || may_count_rows ? FPI_FLOAT64 : FPI_FLOAT32;
        constant->floats = (fpi_float_array){
            fpi_reader_allocate(reader, constant->count, fpi_float_size(stored)), stored};
    }
    if (may_count_rows) {
        constant->counts_rows = fpi_reader_allocate(reader, constant->count, sizeof(bool));
    }
    const bool has_elements = constant->integers != NULL || constant->floats.data != NULL;
    return has_elements && reader->status == FWDPROP_OK ? constant : NULL;
}

void fpi_constant_set(fpi_tensor *constant, size_t index, fpi_number number) {
    if (constant->integers != NULL) {
        ((int64_t *)constant->integers)[index] = number.integer;
    } else if (constant->floats.type == FPI_FLOAT64) {
        ((double *)constant->floats.data)[index] = number.real;
    } else {
        ((float *)constant->floats.data)[index] = (float)number.real;
    }
    if (constant->counts_rows != NULL) {
        ((bool *)constant->counts_rows)[index] = number.counts_rows;
    }
}

fpi_number fpi_constant_get(const fpi_tensor *constant, size_t index) {
    fpi_number number = {0};
    const size_t width = constant->transposed_width;
    const size_t at =
        width == 0 ? index : index % width * (constant->count / width) + index / width;
    if (constant->integers != NULL) {
        number = fpi_integer_number(constant->integers[at]);
    } else if (constant->floats.type == FPI_FLOAT64) {
        number.real = ((const double *)constant->floats.data)[at];
    } else {
        float real = 0;
        fpi_floats_read(constant->floats, at, 1, &real);
        number.real = real;
    }
    number.counts_rows = constant->counts_rows != NULL && constant->counts_rows[at];
    return number;
}

const fpi_tensor *fpi_constant_of_floats(fpi_reader *reader, const float *values, size_t count) {
    static const float none[1];
    return keep(reader, (fpi_tensor){.shape = fpi_vector_shape(count),
                                     .type = FPI_TYPE_FLOAT,
                                     .is_constant = true,
                                     .floats = {count > 0 ? values : none, FPI_FLOAT32}});
}

const fpi_tensor *fpi_constant_of_integers(fpi_reader *reader, const int64_t *values,
                                           size_t count) {
    static const int64_t none[1];
    return keep(reader, (fpi_tensor){.shape = fpi_vector_shape(count),
                                     .type = FPI_TYPE_INT64,
                                     .is_constant = true,
                                     .integers = count > 0 ? values : none});
}

const fpi_tensor *fpi_constant_scalar(fpi_reader *reader, float value) {
    fpi_tensor *scalar = fpi_constant_new(reader, &(fpi_shape){0}, FPI_TYPE_FLOAT, false);
    if (scalar != NULL) {
        fpi_constant_set(scalar, 0, (fpi_number){.real = value});
    }
    return scalar;
}

bool fpi_constant_check_fixed(fpi_reader *reader, const fpi_tensor *constant) {
    if (constant->counts_rows != NULL && fpi_reader_charge(reader, constant->count, 1) &&
        memchr(constant->counts_rows, true, constant->count) != NULL) {
        (void)FPI_MIXES_ROWS(reader, "its result depends on how many there are");
    }
    return reader->status == FWDPROP_OK;
}

const float *fpi_constant_floats(fpi_reader *reader, const fpi_tensor *constant) {
    if (constant == NULL || !fpi_constant_check_fixed(reader, constant)) {
        return NULL;
    }
    const bool is_plain = constant->integers == NULL && constant->transposed_width == 0;
    if (is_plain && constant->floats.type == FPI_FLOAT32) {
        return constant->floats.data;
    }
    float *floats = fpi_reader_allocate(reader, constant->count, sizeof *floats);
    if (floats != NULL && is_plain) {
        fpi_floats_read(constant->floats, 0, constant->count, floats);
    }
    for (size_t i = 0; floats != NULL && !is_plain && i < constant->count; i++) {
        floats[i] = (float)fpi_constant_get(constant, i).real;
    }
    return floats;
}

bool fpi_tensor_operand(fpi_reader *reader, const fpi_tensor *tensor, fpi_operand *out) {
    if (tensor == NULL) {
        return false;
    }
    *out = tensor->is_constant
               ? fpi_constant_operand(fpi_constant_floats(reader, tensor), tensor->count)
               : fpi_value_operand(reader->model, tensor->value);
    return fpi_reader_charge(reader, tensor->is_constant ? tensor->count : 0, sizeof(float));
}

const fpi_tensor *fpi_tensor_of_value(fpi_reader *reader, fpi_value value, const fpi_shape *shape,
                                      int type) {
    return keep(reader, (fpi_tensor){.shape = *shape, .type = type, .value = value});
}

const fpi_tensor *fpi_tensor_of_step(fpi_reader *reader, fp_status added, const fpi_shape *shape,
                                     int type) {
    /* A step needs working memory for its width, whether or not it has parameters. */
    if (!fpi_reader_check(reader, added) ||
        !fpi_reader_charge(reader, fpi_model_output_width(reader->model), sizeof(float))) {
        return NULL;
    }
    return fpi_tensor_of_value(reader, reader->model->output, shape, type);
}

const fpi_tensor *fpi_tensor_with_shape(fpi_reader *reader, const fpi_tensor *tensor,
                                        const fpi_shape *shape) {
    if (tensor == NULL) {
        return NULL;
    }
    fpi_tensor reshaped = *tensor;
    reshaped.shape = *shape;
    return keep(reader, reshaped);
}

static int64_t truncated(double real) {
    return isnan(real)       ? 0
           : real >= 0x1p63  ? INT64_MAX
           : real <= -0x1p63 ? INT64_MIN
                             : (int64_t)real;
}

static int64_t wrapped(int64_t integer, int type) {
    switch (type) {
    case FPI_ONNX__DATA_TYPE__UINT8:
        return (uint8_t)integer;
    case FPI_ONNX__DATA_TYPE__INT8:
        return (int8_t)integer;
    case FPI_ONNX__DATA_TYPE__UINT16:
        return (uint16_t)integer;
    case FPI_ONNX__DATA_TYPE__INT16:
        return (int16_t)integer;
    case FPI_ONNX__DATA_TYPE__UINT32:
        return (uint32_t)integer;
    case FPI_ONNX__DATA_TYPE__INT32:
        return (int32_t)integer;
    default:
        return integer;
    }
}

const fpi_tensor *fpi_tensor_with_type(fpi_reader *reader, const fpi_tensor *tensor, int type) {
    if (tensor == NULL || tensor->type == type) {
        return tensor;
    }
    if (!tensor->is_constant || (fpi_type_is_float(tensor->type) && fpi_type_is_float(type))) {
        fpi_tensor relabelled = *tensor;
        relabelled.type = type;
        return keep(reader, relabelled);
    }
    fpi_tensor *result =
        fpi_constant_new(reader, &tensor->shape, type, tensor->counts_rows != NULL);
    for (size_t i = 0; result != NULL && i < result->count; i++) {
        fpi_number number = fpi_constant_get(tensor, i);
        const int64_t whole = tensor->integers != NULL ? number.integer : truncated(number.real);
        /* The stand-in batch size may overflow a type that real ones fit. */
        number.integer = type == FPI_TYPE_BOOL ? number.real != 0
                         : number.counts_rows  ? whole
                                               : wrapped(whole, type);
        fpi_constant_set(result, i, number);
    }
    return result;
}
