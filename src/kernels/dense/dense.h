/* Dense kernels. Each describes itself: what it needs of the CPU, how it packs a matrix, what it
 * costs and how it multiplies. The plan picks one for each layer and engine. */
#ifndef FPI_KERNELS_DENSE_DENSE_H
#define FPI_KERNELS_DENSE_DENSE_H

#include "kernels/kernels.h"
#include "platform/compiler.h"

/* The cycles that a tile takes are fixed + per_row * span. They only have to rank the choices, and
 * suit a core that starts two FMAs and two loads a cycle, and takes four cycles over an FMA. */
typedef struct {
    float fixed;
    float per_row;
} fpi_cost;

typedef enum {
    FPI_FLOAT32_PRECISION,
    FPI_INT16_PRECISION,
    FPI_INT8_PRECISION,
    FPI_PRECISIONS
} fpi_precision;

typedef void fpi_multiplier(const fpi_instruction *dense, fpi_tile *tile,
                            const fpi_product *product);

struct fpi_dense_kernel {
    fpi_precision precision;
    unsigned features; /* FPI_CPU_..., beyond those of its vector unit */
    /* The size of a block: its lines, and the floats across it. Tiles and threads' shares are whole
     * blocks. */
    size_t block_lines;
    size_t neuron_step;

    /* Both are NULL for a kernel that reads the weights as they are. `pack` writes each matrix to
     * `memory`, packed->matrix_bytes apart. */
    size_t (*matrix_bytes)(size_t depth, size_t neurons);
    void (*pack)(const fpi_layer *layer, void *memory, fpi_packed *packed);

    /* NULL, or the floats of layer->staging that it needs for each group of a row. Such a kernel
     * runs only by row. */
    size_t (*staged_floats)(size_t depth);

    /* For one group. Only the fused engine's kernels have it. */
    fpi_cost (*cost)(size_t depth, size_t neurons, fpi_layout layout);

    /* The whole step, activation included. It leaves the groups to fpi_dense_multiply. */
    void (*run)(const fpi_instruction *dense, fpi_tile *tile);
    /* By row this may write on to the end of the vector that holds the last neuron, line by line in
     * order. */
    fpi_multiplier *multiply;
};

/* A sum may be cut in depth after so many terms: that much of a panel stays in the second-level
 * cache beside a tile's values. An integer sum is always cut there, and each part has its own
 * scales. */
enum { FPI_DEPTH_BLOCK = 1024 };

/* Integer kernels take so many inputs at a time, and need at least that depth. */
enum { FPI_INTEGER_CHUNK = 16 };

static inline const void *fpi_packed_matrix(const fpi_layer *layer, const fpi_product *product) {
    const fpi_packed *packed = &layer->packed[FPI_FUSED];
    return (const char *)packed->data + product->matrix * packed->matrix_bytes;
}

void fpi_multiply_groups(const fpi_instruction *dense, fpi_tile *tile, fpi_product first,
                         size_t group_columns);

/* Cuts the step into products for its kernel's `multiply`. A group takes `group_columns` of
 * `source`. */
FPI_ALWAYS_INLINE void fpi_dense_multiply(const fpi_instruction *dense, fpi_tile *tile,
                                          fpi_lines source, size_t group_columns,
                                          fpi_multiplier *multiply) {
    const fpi_product first = {source,
                               fpi_tile_lines(tile, &dense->target),
                               tile->span,
                               0,
                               dense->layer.bias,
                               0,
                               dense->layer.neurons};
    if (dense->layer.groups == 1 && (tile->hooks == NULL || tile->hooks->share == NULL)) {
        multiply(dense, tile, &first);
    } else {
        fpi_multiply_groups(dense, tile, first, group_columns);
    }
}

enum { FPI_NARROW_WIDTH = 32 };

/* A narrow layer has too few sums to hide the latency of an FMA, so each is split into segments
 * that the CPU can overlap. This depends on nothing but the shape, as it sets the order of sums. */
static inline size_t fpi_segment_length(size_t depth, size_t neurons) {
    enum { SEGMENT = 16 };
    return neurons <= FPI_NARROW_WIDTH && depth >= 2 * SEGMENT ? SEGMENT : depth;
}

#endif
