/* A dense layer, cut into blocks: their shapes, their order, and what they fetch ahead. */
#include "kernels/dense/block.h"

#include <math.h>

/* So much of a panel stays in the second-level cache beside a tile's values. */
enum { DEPTH_BLOCK = 1024 };

INLINE float floor_of(const fpi_instruction *dense) {
    return dense->activation.kind == FPI_RELU ? 0 : -INFINITY;
}

INLINE void finish_activation(const fpi_instruction *dense, const fpi_tile *tile, float *results) {
    if (dense->activation.kind != FPI_RELU && dense->activation.kind != FPI_IDENTITY) {
        fpi_map(dense, tile, results);
    }
}

/* The product for `vectors` vectors of neurons from `column`, over the whole depth. */
INLINE product product_by_row(const fpi_instruction *dense, fpi_lines source, fpi_lines target,
                              size_t column, size_t vectors, float floor) {
    const size_t depth = dense->operands->width;
    return (product){.scalars = source.data,
                     .scalar_line_stride = source.stride,
                     .scalar_depth_stride = 1,
                     .vectors = dense->panels + column * depth,
                     .panel_stride = depth * PANEL_WIDTH,
                     .depth_stride = PANEL_WIDTH,
                     .narrow_depth_stride = vectors % PANEL_VECTORS * LANES,
                     .depth = depth,
                     .segment = dense->segment,
                     .start = FROM_BIAS_BY_ROW,
                     .bias = dense->bias + column,
                     .floor = floor,
                     .results = target.data + column,
                     .result_stride = target.stride};
}

/* A whole layer that is one block. With the shape known, the set-up vanishes; for a small network
 * it would otherwise cost as much as the arithmetic. */
INLINE void run_single_block(const fpi_instruction *dense, const fpi_tile *tile, int lines,
                             int vectors) {
    const fpi_lines target = {fpi_tile_lines(tile, &dense->target).data, vectors * LANES};
    product p = product_by_row(dense, fpi_dense_source(tile, dense), target, 0, (size_t)vectors,
                               floor_of(dense));
    multiply_block(&p, lines, vectors, true);
    finish_activation(dense, tile, target.data);
}

/* A kernel for each block shape that fits the registers; the compiler drops the others. */
#define FITS(lines, vectors)                                                                       \
    ((lines) > FPI_BLOCK_LINES                                                                     \
         ? 2 * (vectors) <= PANEL_VECTORS                                                          \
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
    static inline void blocks_##lines##_by_##vectors(product *p, size_t blocks) {                  \
        multiply_blocks(p, blocks, lines, vectors);                                                \
    }                                                                                              \
    static inline void layer_##lines##_by_##vectors(const fpi_instruction *dense,                  \
                                                    const fpi_tile *tile) {                        \
        run_single_block(dense, tile, lines, vectors);                                             \
    }
SHAPES(DEFINE_KERNELS)

#define LIST(name, lines, vectors)                                                                 \
    [(lines)-1][(vectors)-1] = FITS(lines, vectors) ? name##_##lines##_by_##vectors : NULL,
#define LIST_BLOCKS(lines, vectors) LIST(blocks, lines, vectors)
#define LIST_LAYER(lines, vectors) LIST(layer, lines, vectors)
static void (*const KERNELS[FPI_TALL_BLOCK_LINES][MOST_VECTORS])(product *,
                                                                 size_t) = {SHAPES(LIST_BLOCKS)};
static void (*const SINGLE_BLOCKS[FPI_TALL_BLOCK_LINES][MOST_VECTORS])(const fpi_instruction *,
                                                                       const fpi_tile *) = {
    SHAPES(LIST_LAYER)};

/* How many floats of each line one block covers. */
INLINE size_t block_width(size_t lines) {
    const size_t panels = lines == 1 ? 6 : lines == 2 ? 3 : lines == 3 ? 2 : 1;
    return fpi_min(panels * PANEL_WIDTH, MOST_VECTORS * LANES);
}

INLINE void multiply_in_blocks_of(size_t height, product *p, size_t lines, size_t vectors) {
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

INLINE void multiply_lines(product *p, size_t lines, size_t vectors) {
    if (is_narrow(vectors)) {
        multiply_in_blocks_of(FPI_TALL_BLOCK_LINES, p, lines, vectors);
    } else {
        multiply_in_blocks_of(FPI_BLOCK_LINES, p, lines, vectors);
    }
}

/* Spreads the fetching of `bytes` over all segments of `blocks` blocks. */
INLINE size_t prefetch_share(const product *p, size_t bytes, size_t blocks) {
    const size_t bursts = blocks * fpi_divide_up(p->depth, p->segment);
    /* More misses than this in a burst would stall the arithmetic. */
    const size_t most = fpi_min(2 * p->segment + 8, 48);
    return fpi_min(fpi_divide_up(bytes, bursts * FPI_CACHE_LINE), most);
}

/* By row, a first pass over the caller's rows fetches those of the next block. Any other pass
 * fetches the next panel. */
INLINE void plan_prefetch(product *p, size_t rows, size_t vectors, bool meets_new_rows) {
    const size_t turn_bytes = terms_in_turn(FPI_BLOCK_LINES, PANEL_VECTORS) * sizeof(float);
    if (meets_new_rows && rows > 4 * FPI_BLOCK_LINES &&
        p->scalar_line_stride == (ptrdiff_t)p->depth) {
        const size_t height = fpi_block_lines(vectors, PANEL_VECTORS);
        p->prefetch = (const char *)(p->scalars + height * p->depth);
        if (p->segment < p->depth) {
            p->prefetch_lines = height * p->segment / FPI_LINE_FLOATS;
        } else {
            p->prefetch_step = FPI_BLOCK_LINES * turn_bytes;
        }
    } else {
        const unsigned blocks = (unsigned)fpi_max(rows / FPI_BLOCK_LINES, 4);
        p->prefetch = (const char *)(p->vectors + p->panel_stride);
        p->prefetch_step = (unsigned)(PANEL_WIDTH * turn_bytes) / blocks;
    }
}

INLINE void multiply_by_row(const fpi_instruction *dense, const fpi_tile *tile, size_t first,
                            size_t end, float floor) {
    const fpi_lines source = fpi_dense_source(tile, dense);
    const fpi_lines target = fpi_tile_lines(tile, &dense->target);
    const size_t depth = dense->operands->width;
    const size_t rows = tile->rows;
    if (rows == 1 && dense->may_skip_zeros &&
        fpi_multiply_sparse(dense, source.data, target.data, first, end)) {
        for (size_t i = first; i < end; i += LANES) {
            v_store(target.data + i, v_max(v_splat(floor), v_load(target.data + i)));
        }
        return;
    }
    const size_t width = block_width(rows);
    /* Several panels at once have several starts, so only a single one is cut in depth. */
    const bool is_cut = rows > FPI_BLOCK_LINES && dense->segment == depth;
    const size_t depth_block = is_cut ? DEPTH_BLOCK : depth;
    for (size_t done = 0; done < depth; done += depth_block) {
        for (size_t column = first; column < end; column += width) {
            const size_t vectors = fpi_divide_up(fpi_min(width, end - column), LANES);
            product p = product_by_row(dense, source, target, column, vectors, floor);
            p.depth = fpi_min(depth_block, depth - done);
            p.segment = fpi_min(p.segment, p.depth);
            p.start = done == 0 ? FROM_BIAS_BY_ROW : FROM_RESULTS;
            p.floor = done + p.depth == depth ? floor : -INFINITY;
            p.scalars += done;
            p.vectors += done * vectors * LANES;
            plan_prefetch(&p, rows, vectors, column == first && source.data == tile->x.data);
            multiply_lines(&p, rows, vectors);
        }
    }
}

static void multiply_by_column(const fpi_instruction *dense, fpi_tile *tile, float floor) {
    const float *source = fpi_tile_lines(tile, dense->operands).data;
    float *target = fpi_tile_lines(tile, &dense->target).data;
    const size_t neurons = dense->target.width;
    const size_t span = tile->span;
    const size_t width = block_width(neurons);

    product p = {.scalar_line_stride = 1,
                 .scalar_depth_stride = (ptrdiff_t)neurons,
                 .panel_stride = PANEL_WIDTH,
                 .depth_stride = span,
                 .narrow_depth_stride = span,
                 .depth = dense->operands->width,
                 .segment = dense->segment,
                 .start = FROM_BIAS_BY_COLUMN,
                 .floor = floor,
                 .result_stride = (ptrdiff_t)span,
                 .prefetch = tile->upcoming_bytes > 0 ? tile->upcoming : (const char *)source};
    if (tile->upcoming_bytes > 0) {
        p.prefetch_lines =
            prefetch_share(&p, tile->upcoming_bytes,
                           fpi_divide_up(neurons, FPI_BLOCK_LINES) * fpi_divide_up(span, width));
    }
    for (size_t row = 0; row < span; row += width) {
        p.scalars = dense->weights;
        p.vectors = source + row;
        p.bias = dense->bias;
        p.results = target + row;
        multiply_lines(&p, neurons, fpi_min(width, span - row) / LANES);
    }
    if (tile->upcoming_bytes > 0) {
        tile->upcoming_bytes -=
            fpi_min(tile->upcoming_bytes, (size_t)(p.prefetch - tile->upcoming));
        tile->upcoming = p.prefetch;
    }
}

void fpi_multiply(const fpi_instruction *dense, const fpi_tile *tile, size_t first, size_t count) {
    multiply_by_row(dense, tile, first, first + count, -INFINITY);
}

FPI_NEVER_INLINE static void run_many_blocks(const fpi_instruction *dense, fpi_tile *tile) {
    if (tile->layout == FPI_BY_ROW) {
        multiply_by_row(dense, tile, 0, dense->target.width, floor_of(dense));
    } else {
        multiply_by_column(dense, tile, floor_of(dense));
    }
    finish_activation(dense, tile, fpi_tile_lines(tile, &dense->target).data);
}

void fpi_run_dense(const fpi_instruction *dense, fpi_tile *tile) {
    const size_t last_line = tile->rows - 1;
    const size_t last_vector = (dense->target.width - 1) / LANES;
    if (tile->layout == FPI_BY_ROW && last_line < FPI_TALL_BLOCK_LINES &&
        last_vector < MOST_VECTORS && SINGLE_BLOCKS[last_line][last_vector] != NULL &&
        !dense->may_skip_zeros) {
        SINGLE_BLOCKS[last_line][last_vector](dense, tile);
    } else {
        run_many_blocks(dense, tile);
    }
}
