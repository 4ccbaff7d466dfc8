#include "formats/onnx/tensors/integers.h"

#include "base/memory.h"
#include "formats/onnx/tensors/arithmetic.h"

fpi_bounds fpi_tensor_bounds(fpi_reader *reader, const fpi_tensor *x) {
    if (x->type == FPI_TYPE_BOOL) {
        return (fpi_bounds){0, 1, true};
    }
    fpi_bounds *bounds =
        fpi_grow(reader->bounds, &reader->bounds_capacity, x->value + 1, sizeof *bounds);
    if (bounds == NULL) {
        (void)fpi_reader_check(reader, FWDPROP_ERROR_MEMORY);
        return FPI_UNBOUNDED;
    }
    reader->bounds = bounds;
    for (; reader->bounds_count <= x->value; reader->bounds_count++) {
        const fpi_value value = reader->bounds_count;
        bounds[value] = value == FPI_INPUT_VALUE
                            ? FPI_UNBOUNDED
                            : fpi_step_bounds(&reader->model->steps[value - 1], bounds);
    }
    return bounds[x->value];
}

const fpi_tensor *fpi_tensor_if_exact(fpi_reader *reader, const fpi_tensor *x) {
    if (x == NULL || x->is_constant || !fpi_type_is_integer(x->type)) {
        return x;
    }
    const fpi_bounds bounds = fpi_tensor_bounds(reader, x);
    return fpi_bounds_are_exact(bounds) && fpi_type_holds(x->type, (int64_t)bounds.low) &&
                   fpi_type_holds(x->type, (int64_t)bounds.high)
               ? x
               : FPI_REFUSE(reader,
                            "integer arithmetic is supported only on numbers that are known to fit "
                            "their type and to stay below 2^24, such as classes");
}

const fpi_tensor *fpi_tensor_truncate(fpi_reader *reader, const fpi_tensor *x) {
    const fpi_bounds bounds =
        x == NULL || x->is_constant ? FPI_UNBOUNDED : fpi_tensor_bounds(reader, x);
    if (bounds.is_whole || bounds.low >= 0) {
        return bounds.is_whole ? x : fpi_tensor_apply(reader, FPI_FLOOR, x);
    }
    const fpi_tensor *size =
        fpi_tensor_apply(reader, FPI_FLOOR, fpi_tensor_apply(reader, FPI_ABS, x));
    return fpi_tensor_binary(reader, FPI_STEP_MUL, size, fpi_tensor_apply(reader, FPI_SIGN, x));
}

bool fpi_tensor_check_indices(fpi_reader *reader, const fpi_tensor *indices, size_t entries) {
    const fpi_bounds bounds = fpi_tensor_bounds(reader, indices);
    if (!fpi_bounds_are_exact(bounds)) {
        (void)FPI_REFUSE(reader, "it looks values up by the input, as an embedding does");
    } else if (bounds.low < -(double)entries || bounds.high >= (double)entries) {
        (void)FPI_REFUSE(reader, "its indices may lie outside its table of %zu", entries);
    }
    return reader->status == FWDPROP_OK;
}

const fpi_tensor *fpi_tensor_look_up(fpi_reader *reader, const fpi_tensor *table,
                                     const fpi_tensor *indices) {
    if (table == NULL || indices == NULL) {
        return NULL;
    }
    if (!table->is_constant || table->shape.batch != 0 || table->shape.rank == 0 ||
        table->count == 0) {
        return FPI_REFUSE(reader, "computed indices can pick only from a constant table");
    }
    const size_t entries = table->shape.dims[0];
    fpi_shape shape = indices->shape;
    if (!fpi_shape_check_rank(reader, shape.rank + table->shape.rank - 1) ||
        (!reader->is_saved && !fpi_tensor_check_indices(reader, indices, entries))) {
        return NULL;
    }
    for (size_t axis = 1; axis < table->shape.rank; axis++) {
        shape.dims[shape.rank++] = table->shape.dims[axis];
    }
    return fpi_tensor_add_weighted(reader, FPI_STEP_LOOKUP, indices, table, entries,
                                   table->count / entries, NULL, &shape);
}
