#include "formats/onnx/tensors/picking.h"

#include "formats/onnx/tensors/arithmetic.h"
#include "formats/onnx/tensors/views.h"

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
    if (!fpi_shape_check_rank(reader, shape.rank + table->shape.rank - 1)) {
        return NULL;
    }
    for (size_t axis = 1; axis < table->shape.rank; axis++) {
        shape.dims[shape.rank++] = table->shape.dims[axis];
    }
    return fpi_tensor_add_weighted(reader, FPI_STEP_LOOKUP, indices, table, entries,
                                   table->count / entries, NULL, &shape);
}

const fpi_tensor *fpi_constant_steps(fpi_reader *reader, size_t count, size_t stride) {
    const fpi_shape shape = fpi_vector_shape(count);
    fpi_tensor *steps = fpi_constant_new(reader, &shape, FPI_TYPE_INT64, false);
    for (size_t i = 0; steps != NULL && i < count; i++) {
        fpi_constant_set(steps, i, fpi_integer_number((int64_t)(i * stride)));
    }
    return steps;
}

const fpi_tensor *fpi_tensor_positions(fpi_reader *reader, const fpi_tensor *indices, size_t count,
                                       size_t stride) {
    if (indices == NULL || (indices->is_constant && !fpi_constant_check_fixed(reader, indices))) {
        return NULL;
    }
    if (!fpi_type_is_integer(indices->type)) {
        return FPI_MALFORMED(reader, "its indices must be integers");
    }
    const fpi_tensor *steps = fpi_constant_steps(reader, count, stride);
    return !indices->is_constant
               ? fpi_tensor_look_up(reader, steps, indices)
               : fpi_tensor_with_shape(
                     reader, fpi_tensor_gather(reader, steps, 0, indices->integers, indices->count),
                     &indices->shape);
}

/* Selecting, rather than multiplying by a one-hot row, keeps an infinity elsewhere out of the sum.
 */
static const fpi_tensor *pick_from_value(fpi_reader *reader, const fpi_tensor *data, size_t groups,
                                         size_t entries, const fpi_tensor *positions) {
    const size_t inner = data->count / (groups * entries);
    const fpi_tensor *numbers =
        FPI_RESHAPED(reader, fpi_constant_steps(reader, entries, 1), entries, 1);
    const fpi_tensor *is_picked = fpi_tensor_equal(reader, positions, numbers);
    /* Zero, but NaN for an index that is. */
    const fpi_tensor *nothing = fpi_tensor_with_scalar(reader, FPI_STEP_MUL, positions, 0);
    const fpi_tensor *terms = fpi_tensor_where(
        reader, is_picked, FPI_RESHAPED(reader, data, groups, 1, entries, inner), nothing);
    return fpi_tensor_with_type(
        reader, fpi_tensor_reduce(reader, FPI_REDUCE_SUM, terms, fpi_axis(2)), data->type);
}

const fpi_tensor *fpi_tensor_pick(fpi_reader *reader, const fpi_tensor *data, size_t groups,
                                  size_t entries, const fpi_tensor *indices,
                                  const fpi_shape *shape) {
    if (data == NULL || indices == NULL) {
        return NULL;
    }
    if (data->count == 0 || indices->count == 0) {
        return FPI_REFUSE(reader, "it picks nothing, or from nothing");
    }
    const size_t inner = data->count / (groups * entries);
    const fpi_tensor *table = FPI_RESHAPED(reader, data, groups * entries, inner);
    const fpi_tensor *picked = FPI_RESHAPED(reader, indices, groups, indices->count / groups, 1, 1);
    if (!data->is_constant && !indices->is_constant) {
        picked = pick_from_value(reader, data, groups, entries,
                                 fpi_tensor_positions(reader, picked, entries, 1));
        return fpi_tensor_with_shape(reader, picked, shape);
    }
    if (groups > 1 || indices->is_constant) {
        const fpi_tensor *starts =
            FPI_RESHAPED(reader, fpi_constant_steps(reader, groups, entries), groups, 1, 1, 1);
        picked = fpi_tensor_binary(reader, FPI_STEP_ADD,
                                   fpi_tensor_positions(reader, picked, entries, 1), starts);
    }
    picked = picked != NULL && picked->is_constant
                 ? fpi_tensor_gather(reader, table, 0, picked->integers, picked->count)
                 : fpi_tensor_look_up(reader, table, picked);
    return fpi_tensor_with_shape(reader, picked, shape);
}
