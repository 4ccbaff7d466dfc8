/* A dense step's groups as products, whatever the kernel. Groups lie side by side without padding,
 * so a product may write over the start of the next. They therefore go in order. */
#include "kernels/dense/dense.h"

/* A row's `groups` are the lines, as they share a matrix. The last neurons go first, since they run
 * on into the first neurons of the next line. */
static void multiply_across_groups(const fpi_instruction *dense, fpi_tile *tile,
                                   const fpi_product *rows, size_t groups, size_t group_columns) {
    const fpi_layer *layer = &dense->layer;
    const fpi_dense_kernel *kernel = layer->packed[tile->engine].kernel;
    const size_t whole = layer->neurons / kernel->neuron_step * kernel->neuron_step;
    for (ptrdiff_t row = 0; row < (ptrdiff_t)rows->count; row++) {
        fpi_product product = *rows;
        product.source =
            (fpi_lines){rows->source.data + row * rows->source.stride, (ptrdiff_t)group_columns};
        product.target =
            (fpi_lines){rows->target.data + row * rows->target.stride, (ptrdiff_t)layer->neurons};
        product.count = groups;
        product.first = whole;
        if (whole < layer->neurons) {
            kernel->multiply(dense, tile, &product);
        }
        product.first = 0;
        product.end = whole;
        if (whole > 0) {
            kernel->multiply(dense, tile, &product);
        }
    }
}

void fpi_multiply_groups(const fpi_instruction *dense, fpi_tile *tile, fpi_product first,
                         size_t group_columns) {
    const fpi_layer *layer = &dense->layer;
    const bool by_row = tile->layout == FPI_BY_ROW;
    const size_t column_floats = by_row ? 1 : tile->span;
    /* Running on would spoil the next line's sums, if those are put together in the results. */
    const bool may_run_on =
        layer->depth <= FPI_DEPTH_BLOCK || layer->neurons % tile->kernels->lanes == 0;
    const size_t at_once = by_row && may_run_on && layer->groups_per_matrix > tile->rows
                               ? layer->groups_per_matrix
                               : 1;
    const bool is_shared = tile->hooks != NULL && tile->hooks->share != NULL;
    for (fpi_product product = first; product.matrix < layer->matrices; product.matrix++) {
        for (size_t group = 0; group < layer->groups_per_matrix; group += at_once) {
            if (at_once > 1) {
                multiply_across_groups(dense, tile, &product, at_once, group_columns);
            } else {
                (is_shared ? tile->hooks->share
                           : layer->packed[tile->engine].kernel->multiply)(dense, tile, &product);
            }
            product.source.data += at_once * group_columns * column_floats;
            product.target.data += at_once * layer->neurons * column_floats;
        }
        product.bias += layer->groups_per_matrix * layer->neurons;
    }
}
