/* A dense step's groups as products, whatever the kernel. Groups lie side by side without padding,
 * so a product may write over the start of the next. They therefore go in order. */
#include "kernels/dense/dense.h"

/* A row's `groups` are the lines, as they share a matrix. The last neurons go first, since they run
 * on into the first neurons of the next line. */
static void multiply_across_groups(const fpi_instruction *dense, fpi_tile *tile,
                                   const fpi_product *rows, size_t groups) {
    const fpi_layer *layer = &dense->layer;
    const fpi_dense_kernel *kernel = layer->packed[tile->engine].kernel;
    const size_t whole = layer->neurons / kernel->neuron_step * kernel->neuron_step;
    for (ptrdiff_t row = 0; row < (ptrdiff_t)rows->count; row++) {
        fpi_product product = *rows;
        product.source =
            (fpi_lines){rows->source.data + row * rows->source.stride, (ptrdiff_t)layer->depth};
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

void fpi_dense_multiply(const fpi_instruction *dense, fpi_tile *tile) {
    const fpi_layer *layer = &dense->layer;
    const bool by_row = tile->layout == FPI_BY_ROW;
    const size_t column_floats = by_row ? 1 : tile->span;
    const size_t at_once =
        by_row && layer->groups_per_matrix > tile->rows ? layer->groups_per_matrix : 1;
    const bool is_shared = tile->hooks != NULL && tile->hooks->share != NULL;
    fpi_product product = {.source = fpi_dense_source(tile, dense),
                           .target = fpi_tile_lines(tile, &dense->target),
                           .count = tile->span,
                           .bias = layer->bias,
                           .end = layer->neurons};
    for (; product.matrix < layer->matrices; product.matrix++) {
        for (size_t group = 0; group < layer->groups_per_matrix; group += at_once) {
            if (at_once > 1) {
                multiply_across_groups(dense, tile, &product, at_once);
            } else {
                (is_shared ? tile->hooks->share
                           : layer->packed[tile->engine].kernel->multiply)(dense, tile, &product);
            }
            product.source.data += at_once * layer->depth * column_floats;
            product.target.data += at_once * layer->neurons * column_floats;
        }
        product.bias += layer->groups_per_matrix * layer->neurons;
    }
}
