/* The one loop that cuts a product into blocks: their shapes, their order, and what they fetch
 * ahead.
 *
 * Weights lie in panels of PANEL_WIDTH neurons, each with a row of words for every step of
 * the depth. The last panel is as narrow as whole vectors allow. */
#ifndef FPI_KERNELS_DENSE_BLOCKING_H
#define FPI_KERNELS_DENSE_BLOCKING_H

#include "kernels/dense/block.h"

INLINE bool ends_in_relu(const fpi_instruction *dense) {
    return dense->activation.kind == FPI_RELU;
}

INLINE void finish_activation(const fpi_instruction *dense, const fpi_tile *tile, float *results) {
    if (dense->activation.kind != FPI_RELU && dense->activation.kind != FPI_IDENTITY) {
        fpi_map(dense, tile, results);
    }
}

INLINE size_t panels_size(size_t depth, size_t neurons) {
    return depth * fpi_round_up(neurons, LANES);
}

/* Where the word is for step `k` and a neuron. */
INLINE size_t panel_position(size_t depth, size_t neurons, size_t k, size_t neuron) {
    const size_t first = neuron / PANEL_WIDTH * PANEL_WIDTH;
    return first * depth + k * fpi_min(PANEL_WIDTH, fpi_round_up(neurons - first, LANES)) + neuron -
           first;
}

/* A kernel for each block shape that fits the registers; the compiler drops the others. */
#define FITS(lines, vectors)                                                                       \
    ((lines) > BLOCK_LINES ? 2 * (vectors) <= PANEL_VECTORS                                        \
                           : (vectors) <= ACCUMULATORS / (lines) / PANEL_VECTORS * PANEL_VECTORS)
#define NARROW(X, lines) X(lines, 1) X(lines, 2)
#define MEDIUM(X, lines) NARROW(X, lines) X(lines, 3) X(lines, 4)
#define WIDE(X, lines) MEDIUM(X, lines) X(lines, 5) X(lines, 6) X(lines, 7) X(lines, 8)
#define SHAPES(X)                                                                                  \
    WIDE(X, 1)                                                                                     \
    WIDE(X, 2)                                                                                     \
    WIDE(X, 3)                                                                                     \
    MEDIUM(X, 4)                                                                                   \
    MEDIUM(X, 5)                                                                                   \
    MEDIUM(X, 6) NARROW(X, 7) NARROW(X, 8) NARROW(X, 9) NARROW(X, 10) NARROW(X, 11) NARROW(X, 12)

#define DEFINE_KERNELS(lines, vectors)                                                             \
    static inline void blocks_##lines##_by_##vectors(block_run *p, size_t blocks) {                \
        multiply_blocks(p, blocks, lines, vectors);                                                \
    }
SHAPES(DEFINE_KERNELS)

#define LIST_SHAPE(name, lines, vectors)                                                           \
    [(lines)-1][(vectors)-1] = FITS(lines, vectors) ? name##_##lines##_by_##vectors : NULL,
#define LIST_BLOCKS(lines, vectors) LIST_SHAPE(blocks, lines, vectors)
static void (*const KERNELS[TALL_BLOCK_LINES][MOST_VECTORS])(block_run *,
                                                             size_t) = {SHAPES(LIST_BLOCKS)};

/* How many floats of each line one block covers. */
INLINE size_t block_width(size_t lines) {
    const size_t panels = lines == 1 ? 6 : lines == 2 ? 3 : lines == 3 ? 2 : 1;
    return fpi_min(panels * PANEL_WIDTH, MOST_VECTORS * LANES);
}

INLINE void multiply_in_blocks_of(size_t height, block_run *p, size_t lines, size_t vectors) {
    if (lines > height) {
        /* A short last block would wait on its own sums, so it shares with the one before. */
        const size_t ragged = lines % height;
        const size_t rest = ragged == 0 || ragged > height / 2 ? ragged : ragged + height;
        if (lines > rest) {
            KERNELS[height - 1][vectors - 1](p, (lines - rest) / height);
        }
        lines = rest;
        if (lines > height) {
            KERNELS[lines / 2 - 1][vectors - 1](p, 1);
            lines -= lines / 2;
        }
    }
    if (lines > 0) {
        KERNELS[lines - 1][vectors - 1](p, 1);
    }
}

INLINE void multiply_lines(block_run *p, size_t lines, size_t vectors) {
    /* The caller's rows may be a multiple of 4 KiB apart, and one set of the cache holds only so
     * many. */
    if (is_narrow(vectors) && (p->scalar_line_stride % 1024 != 0 || lines < BLOCK_LINES + 3)) {
        multiply_in_blocks_of(TALL_BLOCK_LINES, p, lines, vectors);
    } else {
        multiply_in_blocks_of(BLOCK_LINES, p, lines, vectors);
    }
}

/* For `vectors` vectors of neurons from the first, over the whole depth. Field by field, as GCC
 * clears a whole structure with a string instruction that takes as long as a small layer. */
INLINE void start_by_row(block_run *p, const factor_word *panels, size_t depth, const float *bias,
                         fpi_lines source, fpi_lines target, size_t vectors) {
    p->scalars = source.data;
    p->scalar_line_stride = source.stride;
    p->scalar_depth_stride = 1;
    p->vectors = panels;
    p->panel_stride = depth * PANEL_WIDTH;
    p->depth_stride = PANEL_WIDTH;
    p->narrow_depth_stride = vectors % PANEL_VECTORS * LANES;
    p->narrow_offset = 0;
    p->depth = p->segment = depth;
    p->start = FROM_BIAS_BY_ROW;
    p->bias = bias;
    p->ending = (block_ending){0};
    p->results = target.data;
    p->result_stride = target.stride;
    p->prefetch = NULL;
    p->burst_lines = p->prefetch_step = 0;
}

/* What a pass over a panel fetches, unless it has better to do: the next panel. */
INLINE void prefetch_next_panel(block_run *p, size_t rows) {
    const unsigned blocks = (unsigned)fpi_max(rows / BLOCK_LINES, 4);
    p->prefetch = (const char *)(p->vectors + p->panel_stride);
    p->prefetch_step =
        (unsigned)(PANEL_WIDTH * terms_in_turn(BLOCK_LINES, PANEL_VECTORS) * sizeof(factor_word)) /
        blocks;
}

/* `column` is that of the run's first vector. */
typedef void prefetch_planner(block_run *p, fpi_tile *tile, const fpi_product *product,
                              size_t column, size_t vectors);

/* With a few more lines than one block has, one pass would wait for the weights, and the next would
 * fetch none. Tall blocks over half a panel each take them in evenly. */
INLINE bool gains_from_halves(size_t lines, size_t vectors) {
    return PANEL_WIDTH >= 2 * FPI_LINE_FLOATS && vectors == PANEL_VECTORS && lines > BLOCK_LINES &&
           lines <= BLOCK_LINES + 4;
}

/* Takes the product's neurons through p->depth steps from `done`, and restores its weights and
 * bias. */
INLINE void multiply_by_panels(block_run *p, size_t done, fpi_tile *tile,
                               const fpi_product *product, prefetch_planner *plan_prefetch) {
    const factor_word *const panels = p->vectors;
    const float *const bias = p->bias;
    const block_ending ending = p->ending;
    const size_t lines = product->count;
    const size_t width = block_width(lines);
    for (size_t column = product->first; column < product->end; column += width) {
        const size_t vectors = fpi_divide_up(fpi_min(width, product->end - column), LANES);
        const bool is_halved = gains_from_halves(lines, vectors);
        const factor_word *const weights = panels + column / PANEL_WIDTH * p->panel_stride +
                                           done * fpi_min(vectors, PANEL_VECTORS) * LANES;
        p->narrow_depth_stride = is_halved ? PANEL_WIDTH : vectors % PANEL_VECTORS * LANES;
        p->narrow_offset =
            vectors > PANEL_VECTORS ? done * (PANEL_WIDTH - p->narrow_depth_stride) : 0;
        /* The right half goes first, as it may run on into the next line. */
        for (size_t half = is_halved ? 2 : 1; half-- > 0;) {
            const size_t first = column + half * (PANEL_WIDTH / 2);
            p->scalars = product->source.data + done;
            p->vectors = weights + (first - column);
            p->bias = bias + first;
            p->results = product->target.data + first;
            p->ending = ending;
            skip_columns(&p->ending, first);
            if (lines > FEW_LINES && !is_halved) {
                plan_prefetch(p, tile, product, column, vectors);
            }
            multiply_lines(p, lines, is_halved ? PANEL_VECTORS / 2 : vectors);
        }
    }
    p->vectors = panels;
    p->bias = bias;
}

/* One step of depth for one row: a block's FMAs or its loads, whichever are more. */
static float row_cycles(size_t vectors) {
    /* So many lines are more than the address registers hold. */
    const float tall_penalty = 1.25F;
    const size_t lines = block_lines(vectors);
    const float cycles = (float)fpi_max(lines * vectors, lines + vectors) / 2 / (float)lines;
    return vectors == 0 ? 0 : is_narrow(vectors) ? tall_penalty * cycles : cycles;
}

INLINE float cycles_by_row(size_t depth, size_t neurons) {
    const size_t vectors = fpi_divide_up(neurons, LANES);
    const size_t full_panels = vectors / PANEL_VECTORS;
    return (float)depth *
           ((float)full_panels * row_cycles(PANEL_VECTORS) + row_cycles(vectors % PANEL_VECTORS));
}

#endif
