/* Products whose vectors are largely zeros, as ReLU leaves them. Only the other terms are added, in
 * their order, so the bits are those of the blocks.
 *
 * A bit for each term tells which to add. Several lines each go through a band of weights that
 * stays in the first-level cache, with their sums in registers. One line sweeps along whole rows of
 * the model's own weights: in panels, the CPU would fetch the skipped rows with their neighbours.
 */
#ifndef FPI_KERNELS_DENSE_SPARSE_H
#define FPI_KERNELS_DENSE_SPARSE_H

#include "kernels/dense/blocking.h"

enum {
    BAND_WIDTH = MOST_VECTORS * LANES,
    BAND_DEPTH = 64, /* the bits of a mask */
    MOST_MASKS = 256,
    SWEPT_TERMS = 8,
    SAMPLED_LINES = 3
};

/* In small layers, finding the terms costs more than it saves. Many lines gain sooner, unless a
 * narrow band has too few sums to hide the latency of an FMA. */
INLINE bool is_worth_skipping(const fpi_layer *layer, size_t lines) {
    enum { LEAST_NEURONS = 96, LEAST_WEIGHTS = 16384, LEAST_SIDE = 64 };
    _Static_assert((int)LEAST_SIDE > FPI_NARROW_WIDTH, "these sums have no segments");
    const size_t width = fpi_round_up(layer->neurons, LANES);
    return (layer->neurons >= LEAST_NEURONS && layer->depth * layer->neurons >= LEAST_WEIGHTS) ||
           (lines >= 2 * BLOCK_LINES && width % BAND_WIDTH == 0 &&
            fpi_min(width, layer->depth) >= LEAST_SIDE);
}

INLINE bool tries_skipping(const fpi_layer *layer, size_t lines) {
    return layer->packed[FPI_FUSED].may_skip_zeros && is_worth_skipping(layer, lines);
}

/* The share of terms, in sixteenths, below which skipping gains. One line waits on its weights, and
 * a few lines read nearly all of them anyway. `versus --zeros` shows the edges. */
INLINE size_t most_sixteenths(size_t lines) {
    const bool has_few_registers = REGISTERS < 32;
    return lines == 1 ? 12 : lines < 2 * BLOCK_LINES ? 6 : has_few_registers ? 10 : 9;
}

/* Of the first `count` values, at most BAND_DEPTH. It reads LANES values before them if there are
 * fewer. */
INLINE uint64_t mask_of_terms(const float *values, size_t count) {
    uint64_t zeros = 0;
    if (count == BAND_DEPTH) {
        UNROLLED for (size_t i = 0; i < BAND_DEPTH; i += LANES) {
            zeros |= (uint64_t)v_mask_bits(v_equal(v_load(values + i), v_splat(0))) << i;
        }
        return ~zeros;
    }
    for (size_t i = 0; i < count; i += LANES) {
        const size_t back = i + LANES > count ? i + LANES - count : 0;
        zeros |= (uint64_t)(v_mask_bits(v_equal(v_load(values + i - back), v_splat(0))) >> back)
                 << i;
    }
    return ~zeros & (((uint64_t)1 << count) - 1);
}

static bool has_few_terms(const fpi_product *product, size_t depth, size_t line_step) {
    size_t terms = 0;
    size_t all = 0;
    for (size_t line = 0; line < product->count; line += line_step, all += depth) {
        const float *values = product->source.data + (ptrdiff_t)line * product->source.stride;
        for (size_t k = 0; k < depth; k += BAND_DEPTH) {
            terms += fpi_bit_count(mask_of_terms(values + k, fpi_min(BAND_DEPTH, depth - k)));
        }
    }
    return 16 * terms <= most_sixteenths(product->count) * all;
}

/* -0 is the one result that a skipped term could have changed. */
INLINE vfloat finish_sum(vfloat sum, bool rectifies, vbits *negative_zeros) {
    *negative_zeros |= (vbits)((vbits)sum == SIGN_BIT);
    return rectifies ? v_max(v_splat(0), sum) : sum;
}

INLINE bool has_none(vbits lanes) {
    return !v_any(v_less(v_splat(0), (vfloat)(lanes & (vbits)v_splat(1))));
}

/* Some lines through one band. */
typedef struct {
    fpi_lines source;
    fpi_lines target;
    size_t lines;
    const uint64_t *masks; /* one for each line */
    const float *panels;
    size_t panel_stride;
    size_t done; /* the steps of depth before the band */
    const float *bias;
    bool is_last;
    bool rectifies;
    const float *next_band; /* to fetch meanwhile, or NULL */
} band_run;

INLINE void prefetch_share_of_band(const band_run *run, size_t line, size_t share) {
    enum { PANEL_LINES = BAND_DEPTH * PANEL_WIDTH / FPI_LINE_FLOATS };
    for (size_t i = line * share; i < fpi_min((line + 1) * share, PANEL_LINES); i++) {
        UNROLLED for (size_t panel = 0; panel < MOST_VECTORS / PANEL_VECTORS; panel++) {
            FPI_PREFETCH(run->next_band + panel * run->panel_stride + i * FPI_LINE_FLOATS);
        }
    }
}

/* False if a result is -0. */
INLINE bool add_terms(const band_run *shared, size_t vectors) {
    const band_run run = *shared;
    const size_t full_vectors = vectors / PANEL_VECTORS * PANEL_VECTORS;
    const size_t share = fpi_divide_up(BAND_DEPTH * PANEL_WIDTH / FPI_LINE_FLOATS, run.lines);
    const float *rows[MOST_VECTORS / PANEL_VECTORS];
    UNROLLED for (size_t v = 0; v < vectors; v += PANEL_VECTORS) {
        rows[v / PANEL_VECTORS] = run.panels + v / PANEL_VECTORS * run.panel_stride +
                                  run.done * fpi_min(vectors - v, PANEL_VECTORS) * LANES;
    }
    vbits negative_zeros = {0};
    for (size_t line = 0; line < run.lines; line++) {
        float *results = run.target.data + (ptrdiff_t)line * run.target.stride;
        const float *start = run.done == 0 ? run.bias : results;
        vfloat sums[MOST_VECTORS];
        UNROLLED for (size_t v = 0; v < vectors; v++) { sums[v] = v_load(start + v * LANES); }
        if (run.next_band != NULL) {
            prefetch_share_of_band(&run, line, share);
        }
        const float *values = run.source.data + (ptrdiff_t)line * run.source.stride + run.done;
        for (uint64_t mask = run.masks[line]; mask != 0; mask &= mask - 1) {
            const size_t k = fpi_lowest_bit(mask);
            const vfloat value = v_splat(values[k]);
            UNROLLED for (size_t v = 0; v < vectors; v++) {
                const size_t stride =
                    v < full_vectors ? PANEL_WIDTH : vectors % PANEL_VECTORS * LANES;
                sums[v] = v_madd(
                    value, v_load(rows[v / PANEL_VECTORS] + k * stride + v % PANEL_VECTORS * LANES),
                    sums[v]);
            }
        }
        if (run.is_last) {
            UNROLLED for (size_t v = 0; v < vectors; v++) {
                sums[v] = finish_sum(sums[v], run.rectifies, &negative_zeros);
            }
        }
        UNROLLED for (size_t v = 0; v < vectors; v++) { v_store(results + v * LANES, sums[v]); }
    }
    return has_none(negative_zeros);
}

#define DEFINE_ADDER(lines, vectors)                                                               \
    static bool add_terms_##vectors(const band_run *run) { return add_terms(run, vectors); }
#define LIST_ADDER(lines, vectors) add_terms_##vectors,
WIDE(DEFINE_ADDER, 1)
static bool (*const ADDERS[MOST_VECTORS])(const band_run *) = {WIDE(LIST_ADDER, 1)};

static bool multiply_some_lines(const float *panels, size_t depth, const fpi_product *product,
                                size_t first_line, size_t lines, bool rectifies) {
    uint64_t masks[MOST_MASKS];
    band_run run;
    run.source = (fpi_lines){product->source.data + (ptrdiff_t)first_line * product->source.stride,
                             product->source.stride};
    run.target.stride = product->target.stride;
    run.lines = lines;
    run.masks = masks;
    run.panel_stride = depth * PANEL_WIDTH;
    run.rectifies = rectifies;
    bool has_same_bits = true;
    for (run.done = 0; run.done < depth; run.done += BAND_DEPTH) {
        const size_t end = fpi_min(run.done + BAND_DEPTH, depth);
        run.is_last = end == depth;
        for (size_t line = 0; line < lines; line++) {
            masks[line] = mask_of_terms(
                run.source.data + (ptrdiff_t)line * run.source.stride + run.done, end - run.done);
        }
        for (size_t column = product->first; column < product->end; column += BAND_WIDTH) {
            const bool is_at_edge = column + BAND_WIDTH >= product->end;
            run.panels = panels + column * depth;
            run.bias = product->bias + column;
            run.target.data =
                product->target.data + (ptrdiff_t)first_line * product->target.stride + column;
            run.next_band = lines < 2 * BLOCK_LINES ? NULL
                            : is_at_edge ? panels + product->first * depth + end * PANEL_WIDTH
                                         : run.panels + BAND_WIDTH * depth + run.done * PANEL_WIDTH;
            has_same_bits &= ADDERS[(fpi_min(BAND_WIDTH, product->end - column) - 1) / LANES](&run);
        }
    }
    return has_same_bits;
}

/* One line's sums so far, and the terms that wait to be added. */
typedef struct {
    const float *sums;
    float *results;
    size_t width;
    const float *rows[SWEPT_TERMS];
    float values[SWEPT_TERMS];
} line_run;

INLINE void sweep(line_run *run, size_t first, size_t terms) {
    const float *rows[SWEPT_TERMS];
    vfloat values[SWEPT_TERMS];
    UNROLLED for (size_t i = 0; i < terms; i++) {
        rows[i] = run->rows[first + i];
        values[i] = v_splat(run->values[first + i]);
    }
    for (size_t at = 0; at < run->width; at += LANES) {
        vfloat sum = v_load(run->sums + at);
        UNROLLED for (size_t i = 0; i < terms; i++) {
            sum = v_madd(values[i], v_load(rows[i] + at), sum);
        }
        v_store(run->results + at, sum);
    }
    run->sums = run->results;
}

static bool multiply_one_line(const fpi_layer *layer, const fpi_product *product, bool rectifies) {
    const size_t depth = layer->depth;
    const float *values = product->source.data;
    const float *weights =
        layer->weights + product->matrix * depth * layer->neurons + product->first;
    line_run run;
    run.sums = product->bias + product->first;
    run.results = product->target.data + product->first;
    run.width = product->end - product->first;
    size_t waiting = 0;
    for (size_t top = 0; top < depth; top += BAND_DEPTH) {
        uint64_t mask = mask_of_terms(values + top, fpi_min(BAND_DEPTH, depth - top));
        for (; mask != 0; mask &= mask - 1) {
            const size_t k = top + fpi_lowest_bit(mask);
            run.rows[waiting] = weights + k * layer->neurons;
            run.values[waiting] = values[k];
            if (++waiting == SWEPT_TERMS) {
                sweep(&run, 0, SWEPT_TERMS);
                waiting = 0;
            }
        }
    }
    UNROLLED for (size_t terms = SWEPT_TERMS / 2; terms > 0; terms /= 2) {
        if ((waiting & terms) != 0) {
            sweep(&run, waiting / (2 * terms) * (2 * terms), terms);
        }
    }
    vbits negative_zeros = {0};
    for (size_t at = 0; at < run.width; at += LANES) {
        v_store(run.results + at, finish_sum(v_load(run.sums + at), rectifies, &negative_zeros));
    }
    return has_none(negative_zeros);
}

/* False if it declines, and then the results are to be computed in full. A few lines tell that of
 * dense data, so that it pays next to nothing. */
FPI_NEVER_INLINE static bool multiply_sparse(const fpi_layer *layer, const fpi_product *product,
                                             bool rectifies) {
    const size_t depth = layer->depth;
    const size_t count = product->count;
    const bool lines_run_on =
        count > 1 && (size_t)product->target.stride < fpi_round_up(product->end, LANES);
    if (depth < LANES || lines_run_on ||
        !has_few_terms(product, depth,
                       count > SAMPLED_LINES * BLOCK_LINES ? count / SAMPLED_LINES + 1 : count) ||
        (count > 1 && !has_few_terms(product, depth, 1))) {
        return false;
    }
    if (count == 1) {
        return multiply_one_line(layer, product, rectifies);
    }
    const float *panels = fpi_packed_matrix(layer, product);
    bool has_same_bits = true;
    for (size_t line = 0; line < count && has_same_bits; line += MOST_MASKS) {
        has_same_bits = multiply_some_lines(panels, depth, product, line,
                                            fpi_min(MOST_MASKS, count - line), rectifies);
    }
    return has_same_bits;
}

#endif
