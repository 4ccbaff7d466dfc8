/* The int16 and int8 dense kernels. This is compiled for each way to multiply words. With weights
 * of bytes it gives int8, and otherwise both, as int8's numbers fit words of 16 bits too. */
#include "kernels/dense/quantise.h"
#include "kernels/units.h"
#include "platform/features.h"

#include <float.h>

enum { HAS_SEGMENTS = 0 };
typedef vint vsum;

#if defined(FPI_WEIGHTS_OF_BYTES)
typedef int8_t weight;
#else
typedef int16_t weight;
#endif

typedef struct {
    weight weights[WORD_VALUES];
} factor_word;

INLINE vfloat load_factors(const factor_word *words) {
#if defined(FPI_WEIGHTS_OF_BYTES) && !defined(FPI_WORDS_OF_BYTES)
    return (vfloat)v_load_widened(words);
#else
    return v_load((const float *)words);
#endif
}

/* Of one block of the depth. */
typedef struct {
    size_t line_numbers; /* from the block's first word */
    const float *scales;
    const float *totals; /* of each neuron's integers */
    bool has_zeros;      /* a line's integers have an offset to take off */
    fpi_lines addends;   /* the bias for every line, or the results of the blocks before */
} block_ending;

INLINE vint add_product(vfloat word, vfloat weights, vint sum, bool holds_factors) {
    (void)holds_factors;
    return v_dot(sum, (vint)word, (vint)weights);
}

INLINE void skip_columns(block_ending *ending, size_t count) {
    ending->scales += count;
    ending->totals += count;
    ending->addends.data += count;
}

INLINE void skip_lines(block_ending *ending, int count) {
    ending->addends.data += count * ending->addends.stride;
}

INLINE void finish_line(const block_ending *ending, const float *words, const vint *sums,
                        int vectors, vfloat *results) {
    const vfloat line_scale = v_splat(words[ending->line_numbers + LINE_SCALE]);
    UNROLLED for (int v = 0; v < vectors; v++) { results[v] = FPI_CONVERT_VECTOR(sums[v], vfloat); }
    if (sizeof(weight) == 1 || ending->has_zeros) {
        const vfloat zero = v_splat(words[ending->line_numbers + LINE_ZERO]);
        UNROLLED for (ptrdiff_t v = 0; v < vectors; v++) {
            results[v] = v_fma(zero, v_load(ending->totals + v * LANES), results[v]);
        }
    }
    UNROLLED for (ptrdiff_t v = 0; v < vectors; v++) {
        results[v] = v_fma(results[v], line_scale * v_load(ending->scales + v * LANES),
                           v_load(ending->addends.data + v * LANES));
    }
}

#include "kernels/dense/blocking.h"

/* A packed matrix has its balance, its panels, and these lists of neurons for each block. */
enum { SCALES, TOTALS, STARTS, NEURON_LISTS };

INLINE size_t panels_at(size_t depth) { return padded_depth(depth); }

INLINE size_t list_at(size_t depth, size_t neurons, size_t block, size_t list) {
    return panels_at(depth) +
           panels_size(word_count(depth), neurons) * sizeof(factor_word) / sizeof(float) +
           panels_size(block * NEURON_LISTS + list, neurons);
}

static size_t matrix_bytes(size_t depth, size_t neurons) {
    return fpi_round_up(list_at(depth, neurons, block_count(depth), 0), FPI_LINE_FLOATS) *
           sizeof(float);
}

/* An odd number of cache lines, so that lines don't compete for a few sets of the cache. */
static size_t staged_floats(size_t depth) {
    return (fpi_divide_up(word_count(depth) + block_count(depth) * LINE_NUMBERS, FPI_LINE_FLOATS) |
            1) *
           FPI_LINE_FLOATS;
}

static fpi_precision precision_of(const fpi_layer *layer) {
    return sizeof(weight) == 1 ? FPI_INT8_PRECISION : layer->packed[FPI_FUSED].kernel->precision;
}

static const float *weights_at(const fpi_layer *layer, const float *weights, size_t position) {
    return weights + (chunk_start(position / CHUNK * CHUNK, layer->depth) + position % CHUNK) *
                         layer->neurons;
}

/* The root mean square of each input's finite weights. */
static void find_balance(const fpi_layer *layer, const float *weights, float *balance) {
    const size_t padded = padded_depth(layer->depth);
    for (size_t position = 0; position < padded; position++) {
        const float *row = weights_at(layer, weights, position);
        double squares[4] = {0};
        for (size_t i = 0; i < layer->neurons; i++) {
            squares[i % 4] += fabsf(row[i]) <= FLT_MAX ? (double)row[i] * row[i] : 0;
        }
        const float size = (float)sqrt((squares[0] + squares[1] + squares[2] + squares[3]) /
                                       (double)layer->neurons);
        const bool is_repeat =
            position >= padded - CHUNK && position < 2 * padded - CHUNK - layer->depth;
        balance[position] = is_repeat ? 0 : layer->has_whole_numbers ? 1 : fmaxf(size, 0x1p-100F);
    }
}

/* One block of the depth, for the neurons of one panel. */
static void pack_part(const fpi_layer *layer, const float *weights, size_t block, size_t column,
                      float *packed) {
    const size_t depth = layer->depth;
    const size_t neurons = layer->neurons;
    const size_t first = block * FPI_DEPTH_BLOCK;
    const size_t end = fpi_min(first + FPI_DEPTH_BLOCK, padded_depth(depth));
    const size_t width = fpi_min(PANEL_WIDTH, neurons - column);
    double squares[PANEL_WIDTH] = {0};
    double largest[PANEL_WIDTH] = {0};
    for (size_t position = first; position < end; position++) {
        const float *row = weights_at(layer, weights, position) + column;
        const double share = packed[position] != 0 ? 1.0 / packed[position] : 0;
        for (size_t i = 0; i < width; i++) {
            const double size = fabs(row[i] * share);
            squares[i] += size * size;
            largest[i] = size > largest[i] ? size : largest[i];
        }
    }
    double factors[PANEL_WIDTH];
    for (size_t i = 0; i < width; i++) {
        const double step = precision_of(layer) == FPI_INT8_PRECISION
                                ? largest[i] / INT8_MAX
                                : fmax(largest[i] / INT16_MAX, sqrt(squares[i]) / WEIGHTS_LENGTH);
        const float scale = !isfinite(squares[i])      ? NAN
                            : layer->has_whole_numbers ? 1
                                                       : (float)step;
        packed[list_at(depth, neurons, block, SCALES) + column + i] = scale;
        factors[i] = scale >= FLT_MIN ? 1.0 / scale : 0;
    }
    int32_t totals[PANEL_WIDTH] = {0};
    for (size_t position = first; position < end; position++) {
        const float *row = weights_at(layer, weights, position) + column;
        const double share = packed[position] != 0 ? 1.0 / packed[position] : 0;
        char *words =
            (char *)((factor_word *)(packed + panels_at(depth)) +
                     panel_position(word_count(depth), neurons, position / WORD_VALUES, column));
        for (size_t i = 0; i < width; i++) {
            const weight integer =
                (weight)(factors[i] != 0 ? (row[i] * share * factors[i] + 0x1.8p52) - 0x1.8p52 : 0);
            const size_t at = i / LANES * LANES * WORD_VALUES +
                              weight_position(i % LANES, position % WORD_VALUES);
            memcpy(words + at * sizeof integer, &integer, sizeof integer);
            totals[i] += integer;
        }
    }
    for (size_t i = 0; i < width; i++) {
        packed[list_at(depth, neurons, block, TOTALS) + column + i] = (float)totals[i];
        memcpy(&packed[list_at(depth, neurons, block, STARTS) + column + i],
               &(int32_t){BYTE_OFFSET * totals[i]}, sizeof(float));
    }
}

static void pack(const fpi_layer *layer, void *memory, fpi_packed *packed) {
    memset(memory, 0, layer->matrices * packed->matrix_bytes);
    for (size_t matrix = 0; matrix < layer->matrices; matrix++) {
        const float *weights = layer->weights + matrix * layer->depth * layer->neurons;
        float *target = (float *)((char *)memory + matrix * packed->matrix_bytes);
        find_balance(layer, weights, target);
        for (size_t block = 0; block < block_count(layer->depth); block++) {
            for (size_t column = 0; column < layer->neurons; column += PANEL_WIDTH) {
                pack_part(layer, weights, block, column, target);
            }
        }
    }
}

/* Staging meets the caller's rows with nothing to hide the wait behind. So where the weights stay
 * in cache, the passes fetch the next tile's rows instead of the next panel. */
INLINE void plan_prefetch(block_run *p, fpi_tile *tile, const fpi_product *product, size_t column,
                          size_t vectors) {
    enum { CACHED_BYTES = 512 * 1024 };
    const size_t turns = fpi_divide_up(product->count, BLOCK_LINES) * p->depth /
                         terms_in_turn(BLOCK_LINES, PANEL_VECTORS);
    const size_t bytes = fpi_upcoming_bytes(&tile->upcoming);
    if (bytes == 0 || is_narrow(vectors) ||
        p->panel_stride / PANEL_WIDTH * product->end * sizeof(factor_word) > CACHED_BYTES ||
        (tile->hooks != NULL && tile->hooks->share != NULL)) {
        prefetch_next_panel(p, product->count);
        return;
    }
    const size_t panels_left = fpi_divide_up(product->end - column, PANEL_WIDTH);
    p->prefetch = tile->upcoming.stretch.start;
    p->prefetch_step = fpi_min(fpi_divide_up(bytes, panels_left * turns), FPI_CACHE_LINE);
    tile->upcoming.stretch.start += turns * p->prefetch_step;
}

static void multiply(const fpi_instruction *dense, fpi_tile *tile, const fpi_product *product) {
    const fpi_layer *layer = &dense->layer;
    const float *packed = fpi_packed_matrix(layer, product);
    const size_t words = word_count(layer->depth);
    block_run whole;
    start_by_row(&whole, (const factor_word *)(packed + panels_at(layer->depth)), words, NULL,
                 product->source, product->target, 0);
    for (size_t block = 0, done = 0; done < words; block++, done += whole.depth) {
        whole.depth = whole.segment = fpi_min(FPI_DEPTH_BLOCK / WORD_VALUES, words - done);
        whole.bias = packed + list_at(layer->depth, layer->neurons, block, STARTS);
        whole.rectifies = ends_in_relu(dense) && done + whole.depth == words;
        whole.ending = (block_ending){
            .line_numbers = words - done + block * LINE_NUMBERS,
            .scales = packed + list_at(layer->depth, layer->neurons, block, SCALES),
            .totals = packed + list_at(layer->depth, layer->neurons, block, TOTALS),
            .has_zeros = precision_of(layer) == FPI_INT8_PRECISION,
            .addends = block == 0 ? (fpi_lines){(float *)product->bias, 0} : product->target};
        multiply_by_panels(&whole, done, tile, product, plan_prefetch);
    }
}

static void stage(staging s, size_t count, fpi_precision precision) {
    if (sizeof(weight) == 1 || precision == FPI_INT8_PRECISION) {
        stage_lines(s, count, FPI_INT8_PRECISION);
    } else {
        stage_lines(s, count, FPI_INT16_PRECISION);
    }
}

static void run(const fpi_instruction *dense, fpi_tile *tile) {
    const fpi_layer *layer = &dense->layer;
    const fpi_lines source = fpi_dense_source(tile, dense);
    const fpi_lines staged = fpi_tile_lines(tile, &layer->staging);
    const size_t group_floats = staged_floats(layer->depth);
    for (size_t group = 0; group < layer->groups; group++) {
        const fpi_product of_group = {.matrix = group == 0 ? 0 : group / layer->groups_per_matrix};
        stage((staging){source.data + group * layer->depth, source.stride,
                        staged.data + group * group_floats, (size_t)staged.stride,
                        fpi_packed_matrix(layer, &of_group), layer->depth,
                        layer->has_whole_numbers},
              tile->rows, precision_of(layer));
    }
    fpi_dense_multiply(dense, tile, staged, group_floats, multiply);
    finish_activation(dense, tile, fpi_tile_lines(tile, &dense->target).data);
}

static fpi_cost cost(size_t depth, size_t neurons, fpi_layout layout) {
    const float staging_cycles = 30 + 2.5F * (float)fpi_divide_up(depth, LANES);
    return (fpi_cost){.per_row = layout == FPI_BY_ROW
                                     ? staging_cycles + cycles_by_row(word_count(depth), neurons)
                                     : INFINITY};
}

#define DESCRIPTOR(kind)                                                                           \
    {                                                                                              \
        .precision = (kind), .features = FPI_KERNEL_FEATURES, .block_lines = BLOCK_LINES,          \
        .neuron_step = PANEL_WIDTH, .matrix_bytes = matrix_bytes, .pack = pack,                    \
        .staged_floats = staged_floats, .cost = cost, .run = run, .multiply = multiply             \
    }

#if !defined(FPI_WEIGHTS_OF_BYTES)
const fpi_dense_kernel FPI_KERNEL_NAME(fpi_int16) = DESCRIPTOR(FPI_INT16_PRECISION);
#endif
const fpi_dense_kernel FPI_KERNEL_NAME(fpi_int8) = DESCRIPTOR(FPI_INT8_PRECISION);
