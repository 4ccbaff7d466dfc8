/* The float32 dense kernel: its panels, its blocks' shapes and order, and what they fetch ahead. */
#include "kernels/dense/block.h"
#include "kernels/dense/sparse.h"
#include "kernels/units.h"

#include <float.h>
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

/* For `vectors` vectors of neurons from `column`, over the whole depth. */
INLINE block_run run_by_row(const fpi_layer *layer, const float *panels, const float *bias,
                            fpi_lines source, fpi_lines target, size_t column, size_t vectors,
                            float floor) {
    const size_t depth = layer->depth;
    return (block_run){.scalars = source.data,
                       .scalar_line_stride = source.stride,
                       .scalar_depth_stride = 1,
                       .vectors = panels + column * depth,
                       .panel_stride = depth * PANEL_WIDTH,
                       .depth_stride = PANEL_WIDTH,
                       .narrow_depth_stride = vectors % PANEL_VECTORS * LANES,
                       .depth = depth,
                       .segment = layer->segment,
                       .start = FROM_BIAS_BY_ROW,
                       .bias = bias + column,
                       .floor = floor,
                       .results = target.data + column,
                       .result_stride = target.stride};
}

/* A whole layer that is one block. With the shape known, the set-up vanishes; for a small network
 * it would otherwise cost as much as the arithmetic. */
INLINE void run_single_block(const fpi_instruction *dense, const fpi_tile *tile, int lines,
                             int vectors) {
    const fpi_lines target = {fpi_tile_lines(tile, &dense->target).data, vectors * LANES};
    block_run p =
        run_by_row(&dense->layer, dense->layer.packed[FPI_FUSED].data, dense->layer.bias,
                   fpi_dense_source(tile, dense), target, 0, (size_t)vectors, floor_of(dense));
    multiply_block(&p, lines, vectors, true);
    finish_activation(dense, tile, target.data);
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
static void (*const KERNELS[TALL_BLOCK_LINES][MOST_VECTORS])(block_run *,
                                                             size_t) = {SHAPES(LIST_BLOCKS)};
static void (*const SINGLE_BLOCKS[TALL_BLOCK_LINES][MOST_VECTORS])(const fpi_instruction *,
                                                                   const fpi_tile *) = {
    SHAPES(LIST_LAYER)};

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
    if (is_narrow(vectors)) {
        multiply_in_blocks_of(TALL_BLOCK_LINES, p, lines, vectors);
    } else {
        multiply_in_blocks_of(BLOCK_LINES, p, lines, vectors);
    }
}

/* Spreads the fetching of `bytes` over all segments of `blocks` blocks. */
INLINE size_t prefetch_share(const block_run *p, size_t bytes, size_t blocks) {
    const size_t bursts = blocks * fpi_divide_up(p->depth, p->segment);
    /* More misses than this in a burst would stall the arithmetic. */
    const size_t most = fpi_min(2 * p->segment + 8, 48);
    return fpi_min(fpi_divide_up(bytes, bursts * FPI_CACHE_LINE), most);
}

/* By row, a first pass over the caller's rows fetches those of the next block. Any other pass
 * fetches the next panel. */
INLINE void plan_prefetch(block_run *p, size_t rows, size_t vectors, bool meets_new_rows) {
    const size_t turn_bytes = terms_in_turn(BLOCK_LINES, PANEL_VECTORS) * sizeof(float);
    if (meets_new_rows && rows > 4 * BLOCK_LINES && p->scalar_line_stride == (ptrdiff_t)p->depth) {
        const size_t height = block_lines(vectors);
        p->prefetch = (const char *)(p->scalars + height * p->depth);
        if (p->segment < p->depth) {
            p->prefetch_lines = height * p->segment / FPI_LINE_FLOATS;
        } else {
            p->prefetch_step = BLOCK_LINES * turn_bytes;
        }
    } else {
        const unsigned blocks = (unsigned)fpi_max(rows / BLOCK_LINES, 4);
        p->prefetch = (const char *)(p->vectors + p->panel_stride);
        p->prefetch_step = (unsigned)(PANEL_WIDTH * turn_bytes) / blocks;
    }
}

INLINE void multiply_by_row(const fpi_layer *layer, const fpi_tile *tile,
                            const fpi_product *product, float floor) {
    const fpi_packed *packed = &layer->packed[FPI_FUSED];
    const float *panels =
        (const float *)((const char *)packed->data + product->matrix * packed->matrix_bytes);
    const float *bias = product->bias;
    const fpi_lines source = product->source;
    const fpi_lines target = product->target;
    const size_t depth = layer->depth;
    const size_t rows = product->count;
    const size_t first = product->first;
    const size_t end = product->end;
    if (rows == 1 && packed->may_skip_zeros &&
        multiply_sparse(panels, bias, depth, source.data, target.data, first, end)) {
        for (size_t i = first; i < end; i += LANES) {
            v_store(target.data + i, v_max(v_splat(floor), v_load(target.data + i)));
        }
        return;
    }
    const size_t width = block_width(rows);
    /* Several panels at once have several starts, so only a single one is cut in depth; and only if
     * no line's padding would overwrite the next one's sums. */
    const bool is_cut = rows > BLOCK_LINES && layer->segment == depth &&
                        (size_t)target.stride >= fpi_round_up(end, LANES);
    const size_t depth_block = is_cut ? DEPTH_BLOCK : depth;
    for (size_t done = 0; done < depth; done += depth_block) {
        for (size_t column = first; column < end; column += width) {
            const size_t vectors = fpi_divide_up(fpi_min(width, end - column), LANES);
            block_run p = run_by_row(layer, panels, bias, source, target, column, vectors, floor);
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

/* The weights are the scalars here, so they are read as the model has them. */
static void multiply_by_column(const fpi_layer *layer, fpi_tile *tile, const fpi_product *product,
                               float floor) {
    const float *source = product->source.data;
    const size_t neurons = layer->neurons;
    const size_t span = product->count;
    const size_t width = block_width(neurons);

    block_run p = {.scalar_line_stride = 1,
                   .scalar_depth_stride = (ptrdiff_t)neurons,
                   .panel_stride = PANEL_WIDTH,
                   .depth_stride = span,
                   .narrow_depth_stride = span,
                   .depth = layer->depth,
                   .segment = layer->segment,
                   .start = FROM_BIAS_BY_COLUMN,
                   .floor = floor,
                   .result_stride = (ptrdiff_t)span,
                   .prefetch = tile->upcoming_bytes > 0 ? tile->upcoming : (const char *)source};
    if (tile->upcoming_bytes > 0) {
        p.prefetch_lines =
            prefetch_share(&p, tile->upcoming_bytes,
                           fpi_divide_up(neurons, BLOCK_LINES) * fpi_divide_up(span, width));
    }
    for (size_t row = 0; row < span; row += width) {
        p.scalars = layer->weights + product->matrix * layer->depth * neurons;
        p.vectors = source + row;
        p.bias = product->bias;
        p.results = product->target.data + row;
        multiply_lines(&p, neurons, fpi_min(width, span - row) / LANES);
    }
    if (tile->upcoming_bytes > 0) {
        tile->upcoming_bytes -=
            fpi_min(tile->upcoming_bytes, (size_t)(p.prefetch - tile->upcoming));
        tile->upcoming = p.prefetch;
    }
}

static void multiply(const fpi_instruction *dense, fpi_tile *tile, const fpi_product *product) {
    if (tile->layout == FPI_BY_ROW) {
        multiply_by_row(&dense->layer, tile, product, floor_of(dense));
    } else {
        multiply_by_column(&dense->layer, tile, product, floor_of(dense));
    }
}

FPI_NEVER_INLINE static void run_many_blocks(const fpi_instruction *dense, fpi_tile *tile) {
    fpi_dense_multiply(dense, tile);
    finish_activation(dense, tile, fpi_tile_lines(tile, &dense->target).data);
}

static void run(const fpi_instruction *dense, fpi_tile *tile) {
    const size_t last_line = tile->rows - 1;
    const size_t last_vector = (dense->target.width - 1) / LANES;
    if (tile->layout == FPI_BY_ROW && last_line < TALL_BLOCK_LINES && last_vector < MOST_VECTORS &&
        SINGLE_BLOCKS[last_line][last_vector] != NULL && dense->layer.groups == 1 &&
        !dense->layer.packed[FPI_FUSED].may_skip_zeros) {
        SINGLE_BLOCKS[last_line][last_vector](dense, tile);
    } else {
        run_many_blocks(dense, tile);
    }
}

/* Panels of PANEL_WIDTH neurons, each row-major. The last is as narrow as whole vectors allow. */
static size_t matrix_bytes(size_t depth, size_t neurons) {
    return depth * fpi_round_up(neurons, LANES) * sizeof(float);
}

static void pack_matrix(const float *weights, size_t depth, size_t neurons, float *panels) {
    /* A band of rows at a time, so that reads and writes both come in long runs. */
    const size_t band = 16;
    for (size_t top = 0; top < depth; top += band) {
        for (size_t column = 0; column < neurons; column += PANEL_WIDTH) {
            const size_t width = fpi_min(PANEL_WIDTH, neurons - column);
            const size_t padded = fpi_round_up(width, LANES);
            for (size_t row = top; row < fpi_min(top + band, depth); row++) {
                float *line = panels + column * depth + row * padded;
                v_store(line + padded - LANES, v_splat(0));
                memcpy(line, weights + row * neurons + column, width * sizeof(float));
            }
        }
    }
}

static void pack(const fpi_layer *layer, void *memory, fpi_packed *packed) {
    const size_t count = layer->depth * layer->neurons;
    for (size_t i = 0; i < layer->matrices; i++) {
        pack_matrix(layer->weights + i * count, layer->depth, layer->neurons,
                    (float *)((char *)memory + i * packed->matrix_bytes));
    }
    /* Zero times infinity is NaN, so such a term can't be skipped. */
    int may_skip = layer->neurons >= SPARSE_LEAST_NEURONS && count >= SPARSE_LEAST_WEIGHTS;
    for (size_t i = 0, end = may_skip ? layer->matrices * count : 0; i < end; i++) {
        may_skip &= fabsf(layer->weights[i]) <= FLT_MAX;
    }
    packed->may_skip_zeros = may_skip;
}

/* One step of depth for one row: a block's FMAs or its loads, whichever are more. */
static float row_cycles(size_t vectors) {
    /* So many lines are more than the address registers hold. */
    const float tall_penalty = 1.25F;
    const size_t lines = block_lines(vectors);
    const float cycles = (float)fpi_max(lines * vectors, lines + vectors) / 2 / (float)lines;
    return vectors == 0 ? 0 : is_narrow(vectors) ? tall_penalty * cycles : cycles;
}

static fpi_cost cost(size_t depth, size_t neurons, fpi_layout layout) {
    if (layout == FPI_BY_ROW) {
        const size_t vectors = fpi_divide_up(neurons, LANES);
        const size_t full_panels = vectors / PANEL_VECTORS;
        return (fpi_cost){.per_row =
                              (float)depth * ((float)full_panels * row_cycles(PANEL_VECTORS) +
                                              row_cycles(vectors % PANEL_VECTORS))};
    }
    /* Unpacked weights that outgrow the first-level cache are far apart, which costs misses. */
    const size_t cached_weights = 16384;
    const float miss_penalty = depth * neurons > cached_weights ? 1.15F : 1.0F;
    /* However few the rows, a block takes its time. */
    return (fpi_cost){.fixed = (float)depth * (float)fpi_divide_up(neurons, BLOCK_LINES) / 2,
                      .per_row =
                          miss_penalty * (float)depth * (float)fpi_max(neurons, 2) / 2 / LANES};
}

const fpi_dense_kernel UNIT_NAME(fpi_float32) = {.name = "float32",
                                                 .block_lines = BLOCK_LINES,
                                                 .neuron_step = PANEL_WIDTH,
                                                 .matrix_bytes = matrix_bytes,
                                                 .pack = pack,
                                                 .cost = cost,
                                                 .run = run,
                                                 .multiply = multiply};
