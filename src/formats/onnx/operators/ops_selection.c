/* Operators that split, join and pad columns. */
#include "base/sizes.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/tensors/views.h"

static const fpi_tensor *concat(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const size_t axis = fpi_node_axis(reader, node, x, 1);
    const size_t count = node->proto->n_input;
    const fpi_tensor **parts = fpi_reader_allocate(reader, count, sizeof(const fpi_tensor *));
    for (size_t i = 0; parts != NULL && i < count; i++) {
        parts[i] = fpi_node_input(node, i);
    }
    return fpi_tensor_concat(reader, parts, count, axis);
}

static const fpi_tensor *split(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const size_t axis = fpi_node_axis(reader, node, x, 0);
    const fpi_integers sizes = fpi_node_integers(reader, node, "split", 1);
    const size_t count = node->proto->n_output;
    if (fpi_node_int(node, "num_outputs", (int64_t)count) != (int64_t)count ||
        (sizes.count > 0 && sizes.count != count)) {
        return FPI_MALFORMED(reader, "it has %zu outputs, but another number of parts", count);
    }
    if (fpi_axes_has(x->shape.batch, axis) && count > 1) {
        return FPI_MIXES_ROWS(reader, "it splits the batch axis");
    }
    fpi_view view = fpi_view_of(&x->shape);
    const size_t whole = fpi_shape_full_size(reader, &x->shape, axis);
    size_t left = whole;
    const fpi_tensor *first = NULL;
    for (size_t i = 0; i < count && reader->status == FWDPROP_OK; i++) {
        const size_t size =
            sizes.count > 0 ? (size_t)sizes.items[i] : fpi_min(fpi_divide_up(whole, count), left);
        if (size > left || (i + 1 == count && size != left)) {
            return FPI_MALFORMED(reader, "its parts don't add up to %zu", whole);
        }
        view.shape.dims[axis] = size;
        const fpi_tensor *part = size == whole ? x : fpi_tensor_view(reader, x, &view);
        fpi_node_set_output(node, i, part);
        first = i == 0 ? part : first;
        view.offset += size == whole ? 0 : (ptrdiff_t)size * view.strides[axis];
        left -= size;
    }
    return first;
}

static int64_t clamp_index(int64_t index, int64_t size, int64_t lowest, int64_t highest) {
    index = index < 0 ? index + size : index;
    index = index < lowest ? lowest : index;
    return index > highest ? highest : index;
}

static void slice_axis(fpi_reader *reader, fpi_view *view, size_t axis, int64_t start, int64_t end,
                       int64_t step) {
    const int64_t size = (int64_t)fpi_shape_full_size(reader, &view->shape, axis);
    const int64_t highest = step > 0 ? size : size - 1;
    start = clamp_index(start, size, 0, highest);
    end = clamp_index(end, size, step > 0 ? 0 : -1, highest);
    const int64_t distance = end - start;
    const bool is_empty = step > 0 ? distance <= 0 : distance >= 0;
    const int64_t count = is_empty ? 0 : (distance - (step > 0 ? 1 : -1)) / step + 1;
    if (!fpi_axes_has(view->shape.batch, axis)) {
        view->shape.dims[axis] = (size_t)count;
        view->offset += is_empty ? 0 : start * view->strides[axis];
        view->strides[axis] *= count > 1 ? step : 0;
    } else if (count != size || step != 1) {
        (void)FPI_MIXES_ROWS(reader, "it slices the batch axis");
    }
}

static bool counts_rows(fpi_integers list, size_t index) {
    return list.counts_rows != NULL && list.counts_rows[index];
}

static const fpi_tensor *slice(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_integers starts = fpi_node_sizes(reader, node, "starts", 1);
    const fpi_integers ends = fpi_node_sizes(reader, node, "ends", 2);
    const fpi_integers axes = fpi_node_integers(reader, node, "axes", 3);
    const fpi_integers steps = fpi_node_integers(reader, node, "steps", 4);
    if (!starts.is_given || ends.count != starts.count ||
        (axes.is_given && axes.count != starts.count) ||
        (steps.is_given && steps.count != starts.count)) {
        return FPI_MALFORMED(reader, "its starts, ends, axes and steps must be equally many");
    }
    (void)fpi_resolve_axes(reader, axes, x->shape.rank);
    fpi_view view = fpi_view_of(&x->shape);
    for (size_t i = 0; i < starts.count; i++) {
        const size_t axis =
            fpi_resolve_axis(reader, axes.is_given ? axes.items[i] : (int64_t)i, x->shape.rank);
        const int64_t step = steps.is_given ? steps.items[i] : 1;
        if (reader->status != FWDPROP_OK || step == 0) {
            return FPI_MALFORMED(reader, "its step is 0");
        }
        if (counts_rows(starts, i) ||
            (counts_rows(ends, i) && !fpi_axes_has(x->shape.batch, axis))) {
            return FPI_MIXES_ROWS(reader, "its bounds depend on how many there are");
        }
        slice_axis(reader, &view, axis, starts.items[i], ends.items[i], step);
    }
    return fpi_tensor_view(reader, x, &view);
}

static const fpi_tensor *padding(fpi_reader *reader, const fpi_tensor *fill, const fpi_tensor *x,
                                 size_t axis, int64_t size) {
    fpi_shape shape = x->shape;
    shape.dims[axis] = (size_t)size;
    if (size < 0 || fpi_axes_has(shape.batch, axis)) {
        return FPI_REFUSE(reader, "it can only add columns");
    }
    fill =
        fpi_tensor_with_type(reader, fpi_tensor_with_shape(reader, fill, &(fpi_shape){0}), x->type);
    return fpi_shape_check(reader, &shape) ? fpi_tensor_broadcast(reader, fill, &shape) : NULL;
}

/* Padded with its own elements. */
static const fpi_tensor *extended(fpi_reader *reader, const fpi_tensor *x, size_t axis,
                                  fpi_text mode, int64_t before, int64_t after) {
    const int64_t size = (int64_t)x->shape.dims[axis];
    if (before < 0 || after < 0 || before > (int64_t)FPI_MAX_WIDTH ||
        after > (int64_t)FPI_MAX_WIDTH || size == 0) {
        return FPI_REFUSE(reader, "it can only add columns, within the limit on widths");
    }
    const int64_t period = fpi_text_is(mode, "reflect") && size > 1 ? 2 * size - 2 : size;
    const bool repeats_edge = fpi_text_is(mode, "edge");
    const size_t count = (size_t)(before + size + after);
    int64_t *positions = fpi_reader_allocate(reader, count, sizeof *positions);
    for (int64_t i = -before; positions != NULL && i < size + after; i++) {
        const int64_t phase = (i % period + period) % period;
        positions[before + i] = repeats_edge   ? (i < 0      ? 0
                                                  : i < size ? i
                                                             : size - 1)
                                : phase < size ? phase
                                               : period - phase;
    }
    return fpi_tensor_gather(reader, x, axis, positions, count);
}

static const fpi_tensor *pad(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_integers pads = fpi_node_integers(reader, node, "pads", 1);
    const fpi_integers axes = fpi_node_integers(reader, node, "axes", 3);
    const fpi_tensor *fill = fpi_node_input(node, 2);
    fill = fill != NULL ? fill : fpi_constant_scalar(reader, fpi_node_float(node, "value", 0));
    const fpi_text mode = fpi_node_text(node, "mode", "constant");
    if (!fpi_text_is_one_of(mode, "constant reflect edge wrap")) {
        return FPI_MALFORMED(reader, "its mode \"%s\" is unknown", FPI_SHOW(mode));
    }
    const size_t rank = x->shape.rank;
    const size_t count = axes.is_given ? axes.count : rank;
    (void)fpi_resolve_axes(reader, axes, rank);
    if (fill == NULL || fill->count != 1 || fill->shape.batch != 0 || pads.count != 2 * count) {
        return FPI_MALFORMED(reader, "it needs one value, and two pads for each axis");
    }
    for (size_t i = 0; i < count && reader->status == FWDPROP_OK; i++) {
        const size_t axis = axes.is_given ? fpi_resolve_axis(reader, axes.items[i], rank) : i;
        if (pads.items[i] == 0 && pads.items[count + i] == 0) {
            continue;
        }
        if (!fpi_text_is(mode, "constant")) {
            x = extended(reader, x, axis, mode, pads.items[i], pads.items[count + i]);
        } else {
            const fpi_tensor *before = padding(reader, fill, x, axis, pads.items[i]);
            const fpi_tensor *after = padding(reader, fill, x, axis, pads.items[count + i]);
            x = fpi_tensor_concat(reader, (const fpi_tensor *[]){before, x, after}, 3, axis);
        }
    }
    return x;
}

const fpi_operator fpi_selection_operators[] = {
    {"Concat", concat, 1, FPI_ANY_INPUTS, 0, 0},
    {"Split", split, 1, 2, 0, 0},
    {"Slice", slice, 1, 5, 0, 0},
    {"Pad", pad, 1, 4, 0, 0},
    {0},
};
