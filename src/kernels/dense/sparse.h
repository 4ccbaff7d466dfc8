/* A large dense layer for one row of mostly zeros, as ReLU leaves it. Reading the weights is what
 * takes the time, and those of a zero input need not be read. The other terms keep their order, so
 * the bits are those of the blocks. */
#ifndef FPI_KERNELS_DENSE_SPARSE_H
#define FPI_KERNELS_DENSE_SPARSE_H

#include "kernels/dense/block.h"

enum { GROUP_WIDTH = MOST_VECTORS * LANES, CHUNK = 1024 };

/* In smaller layers, listing the terms costs more than it saves. */
enum { SPARSE_LEAST_NEURONS = 96, SPARSE_LEAST_WEIGHTS = 16384 };

INLINE size_t count_zeros(const float *values, size_t count) {
    vfloat zeros = v_splat(0);
    for (size_t i = 0; i + LANES <= count; i += LANES) {
        zeros += v_select(v_equal(v_load(values + i), v_splat(0)), v_splat(1), v_splat(0));
    }
    UNROLLED for (int half = LANES / 2; half > 0; half /= 2) { zeros += v_exchange(zeros, half); }
    return (size_t)(int)zeros[0];
}

/* Without a branch, which would be mispredicted half of the time. */
INLINE size_t list_nonzero(const float *values, size_t first, size_t end, uint32_t *indices) {
    size_t count = 0;
    for (size_t i = first; i < end; i++) {
        uint32_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        indices[count] = (uint32_t)i;
        count += (bits & ~SIGN_BIT) != 0;
    }
    return count;
}

typedef struct {
    const float *values;
    const uint32_t *indices;
    size_t count;
    size_t depth;
} terms;

INLINE void add_terms(const terms *listed, const float *panels, const float *start, float *results,
                      size_t vectors) {
    const size_t full_vectors = vectors / PANEL_VECTORS * PANEL_VECTORS;
    vfloat sums[MOST_VECTORS];
    UNROLLED for (size_t v = 0; v < vectors; v++) { sums[v] = v_load(start + v * LANES); }
    for (size_t i = 0; i < listed->count; i++) {
        const size_t k = listed->indices[i];
        const vfloat value = v_splat(listed->values[k]);
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            const size_t stride = v < full_vectors ? PANEL_WIDTH : vectors % PANEL_VECTORS * LANES;
            const float *panel = panels + v / PANEL_VECTORS * PANEL_WIDTH * listed->depth;
            sums[v] =
                v_madd(value, v_load(panel + k * stride + v % PANEL_VECTORS * LANES), sums[v]);
        }
    }
    UNROLLED for (size_t v = 0; v < vectors; v++) { v_store(results + v * LANES, sums[v]); }
}

static void add_terms_to_group(const terms *listed, const float *panels, const float *start,
                               float *results, size_t vectors) {
    UNROLLED for (size_t known = 1; known <= MOST_VECTORS; known++) {
        if (vectors == known) {
            add_terms(listed, panels, start, results, known);
        }
    }
}

INLINE bool has_negative_zero(const float *values, size_t count) {
    vfloat lowest = v_splat(0);
    for (size_t i = 0; i < count; i += LANES) {
        const vfloat x = v_load(values + i);
        lowest = v_min(v_select(v_equal(x, v_splat(0)), v_flip_sign(v_splat(1), (vbits)x), lowest),
                       lowest);
    }
    return v_any(v_less(lowest, v_splat(0)));
}

/* One row's A·W + bias for the neurons from `first` to `end`. False if it declines. */
FPI_NEVER_INLINE static bool multiply_sparse(const float *panels, const float *bias, size_t depth,
                                             const float *source, float *target, size_t first,
                                             size_t end) {
    if (4 * count_zeros(source, depth) < depth) {
        return false;
    }
    uint32_t indices[CHUNK];
    for (size_t done = 0; done < depth; done += CHUNK) {
        const terms listed = {source, indices,
                              list_nonzero(source, done, fpi_min(done + CHUNK, depth), indices),
                              depth};
        for (size_t column = first; column < end; column += GROUP_WIDTH) {
            add_terms_to_group(&listed, panels + column * depth,
                               (done == 0 ? bias : target) + column, target + column,
                               fpi_divide_up(fpi_min(GROUP_WIDTH, end - column), LANES));
        }
    }
    /* The one thing that a skipped zero term could have changed is -0 into +0. */
    return !has_negative_zero(target + first, end - first);
}

#endif
