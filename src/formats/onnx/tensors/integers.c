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
    if (fpi_bounds_are_exact(bounds) && fpi_type_holds(x->type, (int64_t)bounds.low) &&
        fpi_type_holds(x->type, (int64_t)bounds.high)) {
        return x;
    }
    if (!fpi_type_holds(x->type, INT32_MIN)) {
        return FPI_REFUSE(
            reader,
            "its integers may not fit their type, which is unsigned or has fewer than 32 bits");
    }
    const float limit = x->type == FPI_TYPE_INT64 ? 0x1p53F : 0x1p31F;
    const fpi_step *step = x->value != FPI_INPUT_VALUE ? &reader->model->steps[x->value - 1] : NULL;
    return step != NULL && step->kind == FPI_STEP_WHOLE && step->limit <= limit
               ? x
               : fpi_tensor_of_step(reader, fpi_model_add_whole(reader->model, x->value, limit),
                                    &x->shape, x->type);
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
    if (!fpi_bounds_are_exact(bounds) || bounds.low < -(double)entries ||
        bounds.high >= (double)entries) {
        (void)FPI_REFUSE(reader, "its indices may lie outside its table of %zu", entries);
    }
    return reader->status == FWDPROP_OK;
}
