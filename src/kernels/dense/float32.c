/* The float32 dense kernel. */
#include "kernels/elementwise/functions.h"
#include "kernels/units.h"
#include "simd/simd.h"

#include <float.h>
#include <math.h>

enum { HAS_SEGMENTS = 1, FEW_SUMS = 4 };
typedef vfloat vsum;
typedef float factor_word;
typedef char block_ending;

#define load_factors v_load

INLINE vfloat add_product(vfloat scalar, vfloat factor, vfloat sum, bool holds_factors) {
    return holds_factors ? v_madd_in_place(scalar, factor, sum) : v_madd(scalar, factor, sum);
}

#define skip_columns(ending, count)
#define skip_lines(ending, count)

INLINE void finish_line(const block_ending *ending, const float *scalars, const vsum *sums,
                        int vectors, vfloat *results) {
    (void)ending;
    (void)scalars;
    UNROLLED for (int v = 0; v < vectors; v++) { results[v] = sums[v]; }
}

#include "kernels/dense/blocking.h"
#include "kernels/dense/sparse.h"

/* The smallest layers apply the commonest activations before they store. False for any other. */
INLINE bool activate_sums(const fpi_instruction *dense, block_sums sums, int lines, int vectors) {
    const fpi_activation_kind kind = dense->activation.kind;
    if (kind == FPI_RELU) {
        EACH_SUM { sums[i][v] = v_max(v_splat(0), sums[i][v]); }
    } else if (kind == FPI_SIGMOID && !dense->may_be_rough) {
        EACH_SUM { sums[i][v] = v_sigmoid(sums[i][v]); }
    } else if (kind == FPI_SIGMOID) {
        EACH_SUM { sums[i][v] = rough_sigmoid(sums[i][v]); }
    } else if (kind == FPI_TANH && !dense->may_be_rough) {
        EACH_SUM { sums[i][v] = v_tanh(sums[i][v]); }
    } else if (kind == FPI_TANH) {
        EACH_SUM { sums[i][v] = rough_tanh(sums[i][v]); }
    } else {
        return kind == FPI_IDENTITY;
    }
    return true;
}

/* A whole layer that is one block. With the shape known, the set-up vanishes; for a small network
 * it would otherwise cost as much as the arithmetic. */
INLINE void run_single_block(const fpi_instruction *dense, const fpi_tile *tile, int lines,
                             int vectors) {
    const fpi_tile known = {.layout = FPI_BY_ROW,
                            .span = (size_t)lines,
                            .scratch = tile->scratch,
                            .x = tile->x,
                            .reads_x_in_place = tile->reads_x_in_place};
    const fpi_lines target = {fpi_tile_lines(&known, &dense->target).data, vectors * LANES};
    const fpi_layer *layer = &dense->layer;
    block_run p;
    start_by_row(&p, layer->packed[FPI_FUSED].data, layer->depth, layer->bias,
                 fpi_dense_source(&known, dense), target, (size_t)vectors);
    p.segment = layer->segment;
    if (lines * vectors > FEW_SUMS) {
        p.rectifies = ends_in_relu(dense);
        multiply_block(&p, lines, vectors, true);
        finish_activation(dense, tile, target.data);
        return;
    }
    block_sums sums;
    start_sums(&p, sums, lines, vectors);
    accumulate_segments(&p, sums, lines, vectors, true);
    const bool is_activated = activate_sums(dense, sums, lines, vectors);
    EACH_SUM { v_store(target.data + (i * vectors + v) * LANES, sums[i][v]); }
    if (!is_activated) {
        fpi_map(dense, tile, target.data);
    }
}

#define DEFINE_LAYER(lines, vectors)                                                               \
    static inline void layer_##lines##_by_##vectors(const fpi_instruction *dense,                  \
                                                    const fpi_tile *tile) {                        \
        run_single_block(dense, tile, lines, vectors);                                             \
    }
SHAPES(DEFINE_LAYER)

#define LIST_LAYER(lines, vectors) LIST_SHAPE(layer, lines, vectors)
static void (*const SINGLE_BLOCKS[TALL_BLOCK_LINES][MOST_VECTORS])(const fpi_instruction *,
                                                                   const fpi_tile *) = {
    SHAPES(LIST_LAYER)};

/* Spreads the fetching of `bytes` over all segments of `blocks` blocks. */
INLINE size_t prefetch_share(const block_run *p, size_t bytes, size_t blocks) {
    const size_t bursts = blocks * fpi_divide_up(p->depth, p->segment);
    /* More misses than this in a burst would stall the arithmetic. */
    const size_t most = fpi_min(2 * p->segment + 8, 48);
    return fpi_min(fpi_divide_up(bytes, bursts * FPI_CACHE_LINE), most);
}

/* A first pass over the caller's rows fetches those of the next block. */
INLINE void plan_prefetch(block_run *p, fpi_tile *tile, const fpi_product *product, size_t column,
                          size_t vectors) {
    p->burst_lines = p->prefetch_step = 0;
    const bool meets_new_rows = column == product->first && product->source.data == tile->x.data;
    if (!meets_new_rows || product->count <= 4 * BLOCK_LINES ||
        p->scalar_line_stride != (ptrdiff_t)p->depth) {
        prefetch_next_panel(p, product->count);
        return;
    }
    const size_t height = block_lines(vectors);
    p->prefetch = (const char *)(p->scalars + height * p->depth);
    if (p->segment < p->depth) {
        p->bursts = (fpi_upcoming){
            .stretch = {p->prefetch, p->prefetch + product->count * p->depth * sizeof(float)}};
        p->burst_lines = height * p->segment / FPI_LINE_FLOATS;
    } else {
        p->prefetch_step = BLOCK_LINES * terms_in_turn(BLOCK_LINES, PANEL_VECTORS) * sizeof(float);
    }
}

INLINE void multiply_by_row(const fpi_layer *layer, fpi_tile *tile, const fpi_product *product,
                            bool rectifies) {
    const float *panels = fpi_packed_matrix(layer, product);
    if (tries_skipping(layer, product->count) && multiply_sparse(layer, product, rectifies)) {
        return;
    }
    const size_t depth = layer->depth;
    const size_t depth_block =
        product->count > BLOCK_LINES && layer->segment == depth ? FPI_DEPTH_BLOCK : depth;
    block_run whole;
    start_by_row(&whole, panels, depth, product->bias, product->source, product->target, 0);
    for (size_t done = 0; done < depth; done += depth_block) {
        whole.depth = fpi_min(depth_block, depth - done);
        whole.segment = fpi_min(layer->segment, whole.depth);
        whole.start = done == 0 ? FROM_BIAS_BY_ROW : FROM_RESULTS;
        whole.rectifies = rectifies && done + whole.depth == depth;
        multiply_by_panels(&whole, done, tile, product, plan_prefetch);
    }
}

/* The weights are the scalars here, so they are read as the model has them. */
static void multiply_by_column(const fpi_layer *layer, fpi_tile *tile, const fpi_product *product,
                               bool rectifies) {
    const float *source = product->source.data;
    const size_t neurons = layer->neurons;
    const size_t span = product->count;
    const size_t width = block_width(neurons);

    block_run p;
    start_by_row(&p, source, layer->depth, NULL, (fpi_lines){NULL, 1},
                 (fpi_lines){NULL, (ptrdiff_t)span}, 0);
    p.scalar_depth_stride = (ptrdiff_t)neurons;
    p.panel_stride = PANEL_WIDTH;
    p.depth_stride = p.narrow_depth_stride = span;
    p.segment = layer->segment;
    p.start = FROM_BIAS_BY_COLUMN;
    p.rectifies = rectifies;
    p.prefetch = (const char *)source;
    const size_t upcoming_bytes = fpi_upcoming_bytes(&tile->upcoming);
    if (upcoming_bytes > 0) {
        p.bursts = tile->upcoming;
        p.burst_lines = prefetch_share(
            &p, upcoming_bytes, fpi_divide_up(neurons, BLOCK_LINES) * fpi_divide_up(span, width));
    }
    for (size_t row = 0; row < span; row += width) {
        p.scalars = layer->weights + product->matrix * layer->depth * neurons;
        p.vectors = source + row;
        p.bias = product->bias;
        p.results = product->target.data + row;
        multiply_lines(&p, neurons, fpi_min(width, span - row) / LANES);
    }
    if (upcoming_bytes > 0) {
        tile->upcoming = p.bursts;
    }
}

static void multiply(const fpi_instruction *dense, fpi_tile *tile, const fpi_product *product) {
    if (tile->layout == FPI_BY_ROW) {
        multiply_by_row(&dense->layer, tile, product, ends_in_relu(dense));
    } else {
        multiply_by_column(&dense->layer, tile, product, ends_in_relu(dense));
    }
}

FPI_NEVER_INLINE static void run_many_blocks(const fpi_instruction *dense, fpi_tile *tile) {
    fpi_dense_multiply(dense, tile, fpi_dense_source(tile, dense), dense->layer.depth, multiply);
    finish_activation(dense, tile, fpi_tile_lines(tile, &dense->target).data);
}

static void run(const fpi_instruction *dense, fpi_tile *tile) {
    const size_t last_line = tile->rows - 1;
    const size_t last_vector = (dense->target.width - 1) / LANES;
    if (tile->layout == FPI_BY_ROW && last_line < TALL_BLOCK_LINES && last_vector < MOST_VECTORS &&
        SINGLE_BLOCKS[last_line][last_vector] != NULL && dense->layer.groups == 1 &&
        !tries_skipping(&dense->layer, tile->rows)) {
        SINGLE_BLOCKS[last_line][last_vector](dense, tile);
    } else {
        run_many_blocks(dense, tile);
    }
}

static size_t matrix_bytes(size_t depth, size_t neurons) {
    return panels_size(depth, neurons) * sizeof(float);
}

static void pack_matrix(const float *weights, size_t depth, size_t neurons, float *panels) {
    /* A band of rows at a time, so that reads and writes both come in long runs. */
    const size_t band = 16;
    for (size_t top = 0; top < depth; top += band) {
        for (size_t column = 0; column < neurons; column += PANEL_WIDTH) {
            const size_t width = fpi_min(PANEL_WIDTH, neurons - column);
            const size_t padded = fpi_round_up(width, LANES);
            for (size_t row = top; row < fpi_min(top + band, depth); row++) {
                float *line = panels + panel_position(depth, neurons, row, column);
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
    int may_skip = is_worth_skipping(layer, SIZE_MAX);
    for (size_t i = 0, end = may_skip ? layer->matrices * count : 0; i < end; i++) {
        may_skip &= fabsf(layer->weights[i]) <= FLT_MAX;
    }
    packed->may_skip_zeros = may_skip;
}

static fpi_cost cost(size_t depth, size_t neurons, fpi_layout layout) {
    if (layout == FPI_BY_ROW) {
        return (fpi_cost){.per_row = cycles_by_row(depth, neurons)};
    }
    /* Unpacked weights that outgrow the first-level cache are far apart, which costs misses. */
    const size_t cached_weights = 12288;
    const float miss_penalty = depth * neurons > cached_weights ? 1.15F : 1.0F;
    /* However few the rows, a block takes its time. */
    return (fpi_cost){.fixed = (float)depth * (float)fpi_divide_up(neurons, BLOCK_LINES) / 2,
                      .per_row =
                          miss_penalty * (float)depth * (float)fpi_max(neurons, 2) / 2 / LANES};
}

const fpi_dense_kernel UNIT_NAME(fpi_float32) = {.precision = FPI_FLOAT32_PRECISION,
                                                 .block_lines = BLOCK_LINES,
                                                 .neuron_step = PANEL_WIDTH,
                                                 .matrix_bytes = matrix_bytes,
                                                 .pack = pack,
                                                 .cost = cost,
                                                 .run = run,
                                                 .multiply = multiply};
