/* Convolution and pooling. The windows are laid side by side, and a dense step or a reduction takes
 * them all at once. They slide along at most one axis, since images are out of scope. */
#include "base/sizes.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/tensors/arithmetic.h"
#include "formats/onnx/tensors/product.h"
#include "formats/onnx/tensors/views.h"

#include <math.h>

enum { FIRST_SPATIAL = 2 };

typedef struct {
    int64_t size;
    int64_t taps;
    int64_t stride;
    int64_t dilation;
    int64_t before; /* padding */
    int64_t after;
    int64_t positions;
} window_axis;

typedef struct {
    window_axis axes[FPI_MAX_RANK];
    fpi_shape result; /* with the input's channels */
    size_t taps;      /* these three are over all spatial axes */
    size_t positions;
    size_t length;
} windows;

static int64_t item(fpi_integers list, size_t index, int64_t otherwise) {
    return index < list.count ? list.items[index] : otherwise;
}

static bool is_within(int64_t number, int64_t least) {
    return number >= least && number <= (int64_t)FPI_MAX_PARAMETERS;
}

static bool place_windows(window_axis *axis, fpi_text padding, bool rounds_up) {
    if (!is_within(axis->taps, 1) || !is_within(axis->stride, 1) || !is_within(axis->dilation, 1) ||
        !is_within(axis->before, 0) || !is_within(axis->after, 0)) {
        return false;
    }
    const int64_t reach = (axis->taps - 1) * axis->dilation + 1;
    if (fpi_text_is_one_of(padding, "SAME_UPPER SAME_LOWER")) {
        const int64_t lack = (axis->size - 1) / axis->stride * axis->stride + reach - axis->size;
        axis->before = lack > 0 ? (lack + fpi_text_is(padding, "SAME_LOWER")) / 2 : 0;
        axis->after = lack > 0 ? lack - axis->before : 0;
    } else if (!fpi_text_is_one_of(padding, "NOTSET VALID")) {
        return false;
    }
    const int64_t room =
        axis->size + axis->before + axis->after - reach + (rounds_up ? axis->stride - 1 : 0);
    axis->positions = room / axis->stride + 1;
    /* Rounding up adds no window that starts in the padding. */
    axis->positions -=
        rounds_up && (axis->positions - 1) * axis->stride >= axis->size + axis->before;
    return room >= 0 && axis->positions > 0;
}

/* `kernel` is the shape of a convolution's weights, or NULL. */
static bool find_windows(fpi_reader *reader, fpi_node *node, const fpi_tensor *x,
                         const fpi_shape *kernel, windows *out) {
    const fpi_integers taps = fpi_node_integers(reader, node, "kernel_shape", FPI_NO_INPUT);
    const fpi_integers strides = fpi_node_integers(reader, node, "strides", FPI_NO_INPUT);
    const fpi_integers dilations = fpi_node_integers(reader, node, "dilations", FPI_NO_INPUT);
    const fpi_integers pads = fpi_node_integers(reader, node, "pads", FPI_NO_INPUT);
    const fpi_text padding = fpi_node_text(node, "auto_pad", "NOTSET");
    const bool rounds_up = kernel == NULL && fpi_node_int(node, "ceil_mode", 0) != 0;
    const size_t rank = x->shape.rank;
    if ((x->shape.batch & ~fpi_axis(0)) != 0) {
        (void)FPI_MIXES_ROWS(reader, "it slides along an axis of open length");
    }
    *out = (windows){.result = x->shape, .taps = 1, .positions = 1, .length = 1};
    bool fits = rank > FIRST_SPATIAL && x->count > 0 && (kernel == NULL || kernel->rank == rank);
    size_t sliding = 0;
    for (size_t at = FIRST_SPATIAL; at < rank && fits; at++) {
        const size_t i = at - FIRST_SPATIAL;
        const int64_t own_taps = kernel != NULL ? (int64_t)kernel->dims[at] : item(taps, i, 0);
        window_axis *axis = &out->axes[at];
        *axis = (window_axis){(int64_t)x->shape.dims[at],
                              own_taps,
                              item(strides, i, 1),
                              item(dilations, i, 1),
                              item(pads, i, 0),
                              item(pads, rank - FIRST_SPATIAL + i, 0),
                              0};
        fits = item(taps, i, own_taps) == own_taps && place_windows(axis, padding, rounds_up) &&
               fpi_checked_mul(out->taps, (size_t)own_taps, &out->taps);
        out->result.dims[at] = (size_t)axis->positions;
        out->positions *= out->result.dims[at];
        out->length *= x->shape.dims[at];
        sliding += axis->positions > 1;
    }
    if (!fits) {
        (void)FPI_MALFORMED(reader, "its kernel, strides and padding don't fit an input of %s",
                            FPI_SHOW_SHAPE(reader, &x->shape));
    } else if (sliding > 1) {
        (void)FPI_REFUSE(
            reader, "it slides along %zu axes, as over an image; only one is supported", sliding);
    }
    return reader->status == FWDPROP_OK;
}

enum { IN_PADDING = -1, PAST_PADDING = -2 };

/* Where in a channel a window's tap lies. */
static int64_t tap_position(const windows *all, size_t position, size_t tap) {
    int64_t found = 0;
    int64_t outside = 0;
    for (size_t at = all->result.rank, stride = 1; at-- > FIRST_SPATIAL;
         stride *= (size_t)all->axes[at].size) {
        const window_axis *axis = &all->axes[at];
        const int64_t along = (int64_t)position % axis->positions * axis->stride +
                              (int64_t)tap % axis->taps * axis->dilation - axis->before;
        position /= (size_t)axis->positions;
        tap /= (size_t)axis->taps;
        if (along >= 0 && along < axis->size) {
            found += along * (int64_t)stride;
        } else if (outside != PAST_PADDING) {
            outside = along < axis->size + axis->after ? IN_PADDING : PAST_PADDING;
        }
    }
    return outside != 0 ? outside : found;
}

/* As (images, groups, positions, taps, channels of a group). */
static const fpi_tensor *unfolded(fpi_reader *reader, const fpi_tensor *x, const windows *all,
                                  size_t groups, float padding) {
    const size_t channels = x->shape.dims[1] / groups;
    const fpi_shape shape = {
        .rank = 5, .dims = {x->shape.dims[0], groups, all->positions, all->taps, channels}};
    uint32_t *map = fpi_allocate_map(reader, &shape);
    bool is_padded = false;
    for (size_t i = 0; map != NULL && i < fpi_shape_count(&shape); i += channels) {
        const size_t window = i / channels / all->taps;
        const int64_t at = tap_position(all, window % all->positions, i / channels % all->taps);
        is_padded |= at < 0;
        for (size_t c = 0; c < channels; c++) {
            map[i + c] =
                (uint32_t)(at < 0 ? x->count
                                  : (window / all->positions * channels + c) * all->length +
                                        (size_t)at);
        }
    }
    if (is_padded) {
        const fpi_shape both = fpi_vector_shape(x->count + 1);
        x = fpi_tensor_join(reader, (const fpi_tensor *[]){x, fpi_constant_scalar(reader, padding)},
                            2, &both);
    }
    return fpi_tensor_take(reader, x, map, &shape);
}

#define TRANSPOSED(reader, x, ...)                                                                 \
    fpi_tensor_transpose(reader, x, (const size_t[FPI_MAX_RANK]){__VA_ARGS__})

/* As (images, groups, positions, outputs of a group). */
static const fpi_tensor *convolve(fpi_reader *reader, const fpi_tensor *x, const fpi_tensor *kernel,
                                  const windows *all, size_t groups) {
    const size_t images = x->shape.dims[0];
    const size_t channels = kernel->shape.dims[1];
    const size_t outputs = kernel->shape.dims[0] / groups;
    const size_t depth = channels * all->taps;
    x = unfolded(reader, x, all, groups, 0);
    kernel = FPI_RESHAPED(reader, kernel, groups, outputs, channels, all->taps);
    /* One window is read as it lies. Many are read with the channels last, as a convolution leaves
     * them. */
    if (all->positions == 1) {
        x = fpi_tensor_transpose_matrix(reader, x);
    } else {
        kernel = fpi_tensor_transpose_matrix(reader, kernel);
    }
    return fpi_tensor_product(
        reader, FPI_RESHAPED(reader, x, images, groups, all->positions, depth),
        fpi_tensor_transpose_matrix(reader, FPI_RESHAPED(reader, kernel, groups, outputs, depth)),
        NULL);
}

/* As (images, taps, positions, channels). */
static const fpi_tensor *by_taps(fpi_reader *reader, const fpi_tensor *x, const windows *all,
                                 float padding) {
    const fpi_shape *shape = &x->shape;
    return TRANSPOSED(reader,
                      FPI_RESHAPED(reader, unfolded(reader, x, all, 1, padding), shape->dims[0],
                                   all->positions, all->taps, shape->dims[1]),
                      0, 2, 1, 3);
}

static const fpi_tensor *conv(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_tensor *kernel = fpi_node_input(node, 1);
    const fpi_tensor *bias = fpi_node_input(node, 2);
    const size_t groups = (size_t)fpi_node_int(node, "group", 1);
    windows all;
    if (!kernel->is_constant || kernel->shape.batch != 0 ||
        (bias != NULL && bias->shape.batch != 0)) {
        return FPI_REFUSE(reader, "its kernel must be constant");
    }
    if (!find_windows(reader, node, x, &kernel->shape, &all)) {
        return NULL;
    }
    const size_t channels = x->shape.dims[1];
    const size_t outputs = all.result.dims[1] = kernel->shape.dims[0];
    if (kernel->count == 0 || groups == 0 || outputs % groups != 0 ||
        groups * kernel->shape.dims[1] != channels || (bias != NULL && bias->count != outputs)) {
        return FPI_MALFORMED(reader, "its kernel, groups and bias don't fit %zu channels",
                             channels);
    }
    const fpi_tensor *y = NULL;
    if (groups > 1 && groups == channels && groups == outputs) {
        /* A matrix for each channel would have a single neuron. */
        kernel = TRANSPOSED(reader, FPI_RESHAPED(reader, kernel, channels, 1, all.taps), 2, 1, 0);
        y = fpi_tensor_reduce(
            reader, FPI_REDUCE_SUM,
            fpi_tensor_binary(reader, FPI_STEP_MUL, by_taps(reader, x, &all, 0), kernel),
            fpi_axis(1));
    } else {
        y = convolve(reader, x, kernel, &all, groups);
    }
    if (bias != NULL && y != NULL) {
        y = fpi_tensor_binary(reader, FPI_STEP_ADD, y,
                              FPI_RESHAPED(reader, bias, y->shape.dims[1], 1, y->shape.dims[3]));
    }
    return fpi_tensor_with_shape(reader, fpi_tensor_transpose_matrix(reader, y), &all.result);
}

static const fpi_tensor *counts_of_taps(fpi_reader *reader, const windows *all, int64_t least) {
    fpi_tensor *counts = fpi_constant_new(
        reader, &(fpi_shape){.rank = 2, .dims = {all->positions, 1}}, FPI_TYPE_FLOAT, false);
    for (size_t position = 0; counts != NULL && position < all->positions; position++) {
        fpi_number count = {0};
        for (size_t tap = 0; tap < all->taps; tap++) {
            count.real += tap_position(all, position, tap) >= least;
        }
        fpi_constant_set(counts, position, count);
    }
    return counts;
}

static const fpi_tensor *pool(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const bool takes_largest = node->variant == FPI_REDUCE_MAX;
    const bool counts_padding =
        fpi_node_int(node, takes_largest ? "storage_order" : "count_include_pad", 0) != 0;
    windows all;
    if (fpi_node_needs_output(node, 1)) {
        return FPI_REFUSE(reader, "the positions of the largest are not supported");
    }
    if (!find_windows(reader, node, x, NULL, &all)) {
        return NULL;
    }
    const fpi_tensor *taps = by_taps(reader, x, &all, takes_largest ? -INFINITY : 0);
    const fpi_tensor *y =
        fpi_tensor_reduce(reader, (fpi_reduction)node->variant, taps, fpi_axis(1));
    if (!takes_largest && y != NULL) {
        y = fpi_tensor_binary(reader, FPI_STEP_DIV, y,
                              counts_of_taps(reader, &all, counts_padding ? IN_PADDING : 0));
    }
    return fpi_tensor_with_shape(reader, fpi_tensor_transpose_matrix(reader, y), &all.result);
}

static const fpi_tensor *global_pool(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    return fpi_tensor_reduce(reader, (fpi_reduction)node->variant, x,
                             fpi_axes_from(&x->shape, FIRST_SPATIAL));
}

const fpi_operator fpi_window_operators[] = {
    {"Conv", conv, 2, 3, FPI_ON_FLOATS, 0},
    {"MaxPool", pool, 1, 1, FPI_ON_FLOATS, FPI_REDUCE_MAX},
    {"AveragePool", pool, 1, 1, FPI_ON_FLOATS, FPI_REDUCE_SUM},
    {"GlobalMaxPool", global_pool, 1, 1, FPI_ON_FLOATS, FPI_REDUCE_MAX},
    {"GlobalAveragePool", global_pool, 1, 1, FPI_ON_FLOATS, FPI_REDUCE_MEAN},
    {0},
};
