#include "formats/onnx/tensors/stored.h"

#include "base/error.h"

#include <string.h>

enum { DATA_IS_EXTERNAL = 1 };

/* Little-endian elements of `size` bytes, aligned for their type. */
typedef struct {
    const void *data;
    size_t size;
} elements;

static size_t raw_element_size(int type) {
    switch (type) {
    case FPI_ONNX__DATA_TYPE__UINT8:
    case FPI_ONNX__DATA_TYPE__INT8:
    case FPI_ONNX__DATA_TYPE__BOOL:
        return 1;
    case FPI_ONNX__DATA_TYPE__FLOAT:
    case FPI_ONNX__DATA_TYPE__INT32:
    case FPI_ONNX__DATA_TYPE__UINT32:
        return 4;
    case FPI_ONNX__DATA_TYPE__DOUBLE:
    case FPI_ONNX__DATA_TYPE__INT64:
    case FPI_ONNX__DATA_TYPE__UINT64:
        return 8;
    default:
        return 2;
    }
}

static elements typed_field(const FpiOnnx__Tensor *proto, size_t *count) {
    switch (proto->data_type) {
    case FPI_ONNX__DATA_TYPE__FLOAT:
        *count = proto->n_float_data;
        return (elements){proto->float_data, sizeof(float)};
    case FPI_ONNX__DATA_TYPE__DOUBLE:
        *count = proto->n_double_data;
        return (elements){proto->double_data, sizeof(double)};
    case FPI_ONNX__DATA_TYPE__INT64:
        *count = proto->n_int64_data;
        return (elements){proto->int64_data, sizeof(int64_t)};
    case FPI_ONNX__DATA_TYPE__UINT32:
    case FPI_ONNX__DATA_TYPE__UINT64:
        *count = proto->n_uint64_data;
        return (elements){proto->uint64_data, sizeof(uint64_t)};
    default:
        *count = proto->n_int32_data;
        return (elements){proto->int32_data, sizeof(int32_t)};
    }
}

static fp_status find_elements(fpi_reader *reader, const FpiOnnx__Tensor *proto, size_t count,
                               elements *out) {
    const size_t size = raw_element_size(proto->data_type);
    if (proto->data_location == DATA_IS_EXTERNAL) {
        out->size = size;
        return fpi_external_read(&reader->external, &reader->arena, proto, count * size,
                                 &out->data);
    }
    size_t bytes = proto->raw_data.len;
    if (bytes > 0) {
        *out = (elements){proto->raw_data.data, size};
    } else {
        *out = typed_field(proto, &bytes);
        bytes *= out->size;
    }
    if (bytes != count * out->size) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT, "its shape needs %zu bytes of data, but it has %zu",
                        count * out->size, bytes);
    }
    return FWDPROP_OK;
}

static const fpi_tensor *decode_integers(fpi_reader *reader, elements source,
                                         const fpi_shape *shape, int type) {
    /* Quantised weights pass through several wider forms on their way to the model. */
    enum { BYTES_FOR_EACH_BYTE = 64 };
    reader->arena.budget += source.size == 1 ? BYTES_FOR_EACH_BYTE * fpi_shape_count(shape) : 0;
    fpi_tensor *bits = fpi_constant_new(reader, shape, FPI_TYPE_INT64, false);
    for (size_t i = 0; bits != NULL && i < bits->count; i++) {
        int64_t integer = 0;
        memcpy(&integer, (const unsigned char *)source.data + i * source.size, source.size);
        if (integer < 0 && type == FPI_ONNX__DATA_TYPE__UINT64) {
            return FPI_REFUSE(reader, "it holds an integer of 2^63 or more");
        }
        fpi_constant_set(bits, i, fpi_integer_number(integer));
    }
    /* The conversion restores the sign of a narrow type. */
    return fpi_tensor_with_type(reader, bits, type);
}

static const fpi_tensor *decode_floats(fpi_reader *reader, elements source, const fpi_shape *shape,
                                       int type) {
    const fpi_float_type stored = type == FPI_TYPE_FLOAT                 ? FPI_FLOAT32
                                  : type == FPI_TYPE_DOUBLE              ? FPI_FLOAT64
                                  : type == FPI_ONNX__DATA_TYPE__FLOAT16 ? FPI_FLOAT16
                                                                         : FPI_BFLOAT16;
    if (source.size != fpi_float_size(stored)) {
        /* int32_data holds the bits of one half-precision number in each element. */
        const size_t count = fpi_shape_count(shape);
        uint16_t *halves = fpi_reader_allocate(reader, count, sizeof *halves);
        for (size_t i = 0; halves != NULL && i < count; i++) {
            halves[i] = (uint16_t)((const int32_t *)source.data)[i];
        }
        source.data = halves;
    }
    const fpi_tensor tensor = {.type = type, .is_constant = true, .floats = {source.data, stored}};
    return fpi_tensor_with_shape(reader, &tensor, shape);
}

const fpi_tensor *fpi_stored_tensor(fpi_reader *reader, const FpiOnnx__Tensor *proto) {
    const int type = proto->data_type;
    if (!fpi_type_is_float(type) && !fpi_type_is_integer(type) && type != FPI_TYPE_STRING) {
        return FPI_REFUSE(reader, "the ONNX data type %d is not supported%s", type,
                          type > FPI_ONNX__DATA_TYPE__BFLOAT16
                              ? "; quantised models load only with 8-bit integers"
                              : "");
    }
    fpi_shape shape;
    if (reader->status != FWDPROP_OK ||
        !fpi_shape_from_sizes(reader, proto->dims, NULL, proto->n_dims, &shape)) {
        return NULL;
    }
    const size_t count = fpi_shape_count(&shape);
    if (count == 0) {
        return fpi_constant_new(reader, &shape, type, false);
    }
    if (type == FPI_TYPE_STRING) {
        return proto->n_string_data == count
                   ? fpi_tensor_with_shape(
                         reader, fpi_constant_of_texts(reader, proto->string_data, count), &shape)
                   : FPI_MALFORMED(reader, "its shape needs %zu strings", count);
    }
    elements source = {0};
    reader->status = find_elements(reader, proto, count, &source);
    if (reader->status != FWDPROP_OK) {
        return NULL;
    }
    return fpi_type_is_float(type) ? decode_floats(reader, source, &shape, type)
                                   : decode_integers(reader, source, &shape, type);
}

/* The indices are positions in the whole tensor, or a row of coordinates for each value. */
static const fpi_tensor *decode_sparse(fpi_reader *reader, const FpiOnnx__SparseTensor *proto) {
    const fpi_tensor *values = fpi_stored_tensor(reader, proto->values);
    const fpi_tensor *indices = fpi_stored_tensor(reader, proto->indices);
    fpi_shape shape;
    if (values == NULL || indices == NULL ||
        !fpi_shape_from_sizes(reader, proto->dims, NULL, proto->n_dims, &shape)) {
        return NULL;
    }
    const fpi_shape indexed =
        indices->shape.rank == 1 ? fpi_vector_shape(fpi_shape_count(&shape)) : shape;
    if (indices->integers == NULL || indices->count != values->count * indexed.rank) {
        return FPI_MALFORMED(reader, "its indices don't fit its values");
    }
    fpi_tensor *dense = fpi_constant_new(reader, &shape, values->type, false);
    for (size_t i = 0; dense != NULL && i < dense->count; i++) {
        fpi_constant_set(dense, i, (fpi_number){0});
    }
    for (size_t i = 0; dense != NULL && i < values->count; i++) {
        size_t at = 0;
        for (size_t axis = 0; axis < indexed.rank; axis++) {
            const size_t index = (size_t)indices->integers[i * indexed.rank + axis];
            if (index >= indexed.dims[axis]) {
                return FPI_MALFORMED(reader, "an index is outside its shape");
            }
            at = at * indexed.dims[axis] + index;
        }
        fpi_constant_set(dense, at, fpi_constant_get(values, i));
    }
    return dense;
}

const fpi_tensor *fpi_symbol_tensor(fpi_reader *reader, fpi_symbol *symbol) {
    if (symbol->tensor != NULL || reader->status != FWDPROP_OK) {
        return symbol->tensor;
    }
    if (symbol->stored == NULL) {
        return FPI_REFUSE(reader, "\"%s\" is an output of %s that is not supported",
                          FPI_SHOW(symbol->name), FPI_SHOW(symbol->producer->proto->op_type));
    }
    symbol->tensor = symbol->sparse != NULL ? decode_sparse(reader, symbol->sparse)
                                            : fpi_stored_tensor(reader, symbol->stored);
    if (symbol->tensor == NULL) {
        fpi_error_prefix("tensor \"%s\"", FPI_SHOW(symbol->name));
    } else {
        ((fpi_tensor *)symbol->tensor)->name = symbol->name; /* nothing else has seen it yet */
    }
    return symbol->tensor;
}
