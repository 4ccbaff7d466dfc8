#include "engines/sgemm.h"

#include "engines/openblas.h"

static void multiply(const fpi_instruction *dense, fpi_tile *tile, const fpi_product *product) {
    const fpi_layer *layer = &dense->layer;
    const size_t neurons = product->end - product->first;
    const fpi_factor values = {product->source.data, (size_t)product->source.stride, false};
    const fpi_factor weights = {layer->weights + product->matrix * layer->depth * layer->neurons +
                                    product->first,
                                layer->neurons, tile->layout == FPI_BY_COLUMN};
    if (tile->layout == FPI_BY_ROW) {
        const fpi_lines target = {product->target.data + product->first, product->target.stride};
        fpi_openblas_multiply(product->count, neurons, layer->depth, values, weights, target);
    } else {
        fpi_openblas_multiply(neurons, tile->rows, layer->depth, weights, values, product->target);
    }
}

static void run(const fpi_instruction *dense, fpi_tile *tile) {
    fpi_dense_multiply(dense, tile, fpi_dense_source(tile, dense), dense->layer.depth, multiply);
    tile->kernels->activate(dense, tile, dense->layer.bias);
}

/* OpenBLAS packs in every call, and keeps its blocks to itself. So this has no cost to offer: the
 * layouts rank as they do for the fused kernel, and engines/policy.c says when sgemm is as fast. */
const fpi_dense_kernel fpi_sgemm = {.precision = FPI_FLOAT32_PRECISION,
                                    .block_lines = 1,
                                    .neuron_step = 1,
                                    .run = run,
                                    .multiply = multiply};
