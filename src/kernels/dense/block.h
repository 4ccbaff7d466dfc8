/* One block of Z = A·W + bias, summed in registers. Its shape is a constant wherever this is
 * inlined.
 *
 * Both layouts are the same product: each result line gains a broadcast scalar times a line of
 * vectors, for every step of the depth. By row, the scalars are A and the vectors W; by column it
 * is the other way round. A sum starts at the bias and takes its terms in order; that of a narrow
 * layer is made of segments (fpi_segment_length), which are added in order.
 *
 * Every precision uses these loops, with floats as mere containers of 32 bits. Beforehand it
 * defines:
 *
 *   vsum, HAS_SEGMENTS
 *   factor_word      what is stored for one lane of a vector, and load_factors(words)
 *   add_product(scalar, factor, sum, holds_factors)
 *   block_ending     what it needs to turn sums into results
 *   skip_columns(ending, count), skip_lines(ending, count)
 *   finish_line(ending, scalars, sums, vectors, results)
 */
#ifndef FPI_KERNELS_DENSE_BLOCK_H
#define FPI_KERNELS_DENSE_BLOCK_H

#include "base/memory.h"
#include "kernels/dense/dense.h"
#include "kernels/unit.h"

enum {
    /* The main block is this many lines by one panel, which leaves registers for the operands. */
    BLOCK_LINES = 6,
    PANEL_VECTORS = REGISTERS / 8,
    PANEL_WIDTH = PANEL_VECTORS * LANES,
    TALL_BLOCK_LINES = 2 * BLOCK_LINES,
    ACCUMULATORS = BLOCK_LINES * PANEL_VECTORS,
    /* A block of few lines spans several panels, to have enough independent sums in flight. */
    FEW_LINES = 3,
    MOST_VECTORS = 8,
};

/* A block of half a panel or less is twice as tall, for the same reason. */
INLINE bool is_narrow(size_t vectors) { return 2 * vectors <= PANEL_VECTORS; }
INLINE size_t block_lines(size_t vectors) {
    return is_narrow(vectors) ? TALL_BLOCK_LINES : BLOCK_LINES;
}

typedef enum { FROM_BIAS_BY_ROW, FROM_BIAS_BY_COLUMN, FROM_RESULTS } sum_start;

/* Blocks of one shape, one below the other. A kernel advances `scalars`, `bias` and `results` past
 * the lines that it has done. */
typedef struct {
    const float *scalars;
    ptrdiff_t scalar_line_stride;
    ptrdiff_t scalar_depth_stride;

    const factor_word *vectors;
    size_t panel_stride;
    size_t depth_stride;
    size_t narrow_depth_stride; /* in a last panel of fewer than PANEL_VECTORS */
    size_t narrow_offset; /* how far that panel's step lies before where a full one would have it */
    size_t depth;
    size_t segment;

    sum_start start;
    const float *bias;
    block_ending ending;
    bool rectifies; /* the results go through ReLU */
    float *results;
    ptrdiff_t result_stride;

    const char *prefetch;
    size_t prefetch_step; /* bytes in each turn of a large block's loop */
    fpi_upcoming bursts;
    size_t burst_lines; /* cache lines of those before each segment of each block */
} block_run;

typedef vsum block_sums[TALL_BLOCK_LINES][MOST_VECTORS];

/* `i` is the line and `v` the vector. */
#define EACH_SUM                                                                                   \
    UNROLLED for (ptrdiff_t i = 0; i < lines; i++) UNROLLED for (ptrdiff_t v = 0; v < vectors; v++)

INLINE void start_sums(block_run *p, block_sums sums, int lines, int vectors) {
    if (p->start == FROM_BIAS_BY_COLUMN) {
        EACH_SUM { sums[i][v] = (vsum)v_splat(p->bias[i]); }
        p->bias += lines;
    } else if (p->start == FROM_BIAS_BY_ROW) {
        EACH_SUM { sums[i][v] = (vsum)v_load(p->bias + v * LANES); }
    } else {
        const float *line = p->results;
        UNROLLED for (ptrdiff_t i = 0; i < lines; i++, line += p->result_stride) {
            FPI_CONCEAL(line); /* or all addresses are computed ahead of the loops, and spilled */
            UNROLLED for (ptrdiff_t v = 0; v < vectors; v++) {
                sums[i][v] = (vsum)v_load(line + v * LANES);
            }
        }
    }
}

/* An address can hold a pointer and one or two strides, so each pointer serves three lines. */
enum { LINES_OF_POINTER = 3 };

typedef struct {
    const float *scalars[TALL_BLOCK_LINES / LINES_OF_POINTER];
    const factor_word *full;
    const factor_word *narrow;
} cursor;

INLINE cursor first_term(const block_run *p, int lines, int vectors) {
    cursor at = {.full = p->vectors,
                 .narrow = p->vectors + (size_t)(vectors / PANEL_VECTORS) * p->panel_stride -
                           p->narrow_offset};
    UNROLLED for (ptrdiff_t i = 0; i < lines; i += LINES_OF_POINTER) {
        at.scalars[i / LINES_OF_POINTER] = p->scalars + i * p->scalar_line_stride;
    }
    return at;
}

/* Unless the strides are constants, the compiler would keep more offsets than it has registers. */
#define ADVANCE(pointer, stride)                                                                   \
    do {                                                                                           \
        (pointer) += (stride);                                                                     \
        if (!is_whole_layer) {                                                                     \
            FPI_CONCEAL(pointer);                                                                  \
        }                                                                                          \
    } while (0)

INLINE vfloat factor_at(const block_run *p, const cursor *at, ptrdiff_t v, int vectors) {
    const bool is_in_full_panel = v < vectors / PANEL_VECTORS * PANEL_VECTORS;
    const factor_word *panel =
        is_in_full_panel ? at->full + (size_t)(v / PANEL_VECTORS) * p->panel_stride : at->narrow;
    return load_factors(panel + v % PANEL_VECTORS * LANES);
}

/* The registers beside the sums hold only the block's shorter side, so the longer one is outermost.
 */
INLINE void add_term(const block_run *p, cursor *at, block_sums sums, int lines, int vectors,
                     bool is_whole_layer) {
    const bool holds_factors = lines > 1; /* for one line, an FMA can read them from memory */
    const bool is_tall = lines >= vectors;
    const ptrdiff_t longer = is_tall ? lines : vectors;
    const ptrdiff_t shorter = is_tall ? vectors : lines;
    UNROLLED for (ptrdiff_t outer = 0; outer < longer; outer++) {
        UNROLLED for (ptrdiff_t inner = 0; inner < shorter; inner++) {
            const ptrdiff_t i = is_tall ? outer : inner;
            const ptrdiff_t v = is_tall ? inner : outer;
            const float scalar =
                at->scalars[i / LINES_OF_POINTER][i % LINES_OF_POINTER * p->scalar_line_stride];
            sums[i][v] = add_product(v_splat(scalar), factor_at(p, at, v, vectors), sums[i][v],
                                     holds_factors);
        }
    }
    UNROLLED for (int i = 0; i < lines; i += LINES_OF_POINTER) {
        ADVANCE(at->scalars[i / LINES_OF_POINTER], p->scalar_depth_stride);
    }
    if (vectors >= PANEL_VECTORS) {
        ADVANCE(at->full, p->depth_stride);
    }
    if (vectors % PANEL_VECTORS != 0) {
        ADVANCE(at->narrow, p->narrow_depth_stride);
    }
}

/* Small blocks would spend more instructions on the loop than on arithmetic. */
INLINE size_t terms_in_turn(int lines, int vectors) { return lines * vectors <= 12 ? 4 : 1; }

INLINE void accumulate(block_run *p, cursor *at, size_t count, block_sums sums, int lines,
                       int vectors, bool is_whole_layer) {
    const bool prefetches = !is_whole_layer && lines > FEW_LINES && !is_narrow((size_t)vectors);
    const char *ahead = p->prefetch;
    const size_t terms = terms_in_turn(lines, vectors);
    FPI_ROLLED for (size_t turns = count / terms; turns > 0; turns--) {
        if (prefetches) {
            FPI_PREFETCH(ahead);
            ahead += p->prefetch_step;
            FPI_CONCEAL(ahead);
        }
        UNROLLED for (size_t term = 0; term < terms; term++) {
            add_term(p, at, sums, lines, vectors, is_whole_layer);
        }
    }
    FPI_ROLLED for (size_t rest = count % terms; rest > 0; rest--) {
        add_term(p, at, sums, lines, vectors, is_whole_layer);
    }
    if (prefetches) {
        p->prefetch = ahead;
    }
}

INLINE void prefetch_burst(block_run *p) {
    if (p->burst_lines == 0) {
        return;
    }
    fpi_stretch *stretch = &p->bursts.stretch;
    if (stretch->start >= stretch->end) {
        if (p->bursts.later_bytes == 0) {
            return;
        }
        *stretch = *p->bursts.later++;
        p->bursts.later_bytes -= (size_t)(stretch->end - stretch->start);
    }
    const char *line = stretch->start;
    FPI_ROLLED for (size_t i = p->burst_lines; i > 0; i--, line += FPI_CACHE_LINE) {
        FPI_PREFETCH(line);
    }
    stretch->start = line;
}

/* Two sets of sums fit the registers only for small blocks; others wait on the stack. */
INLINE void accumulate_segments(block_run *p, block_sums sums, int lines, int vectors,
                                bool is_whole_layer) {
    const bool has_segments =
        HAS_SEGMENTS && (!is_whole_layer || vectors * LANES <= FPI_NARROW_WIDTH);
    cursor at = first_term(p, lines, vectors);
    block_sums in_registers;
    vsum on_stack[ACCUMULATORS];
    const bool fits_twice = 2 * lines * vectors < ACCUMULATORS;
    EACH_SUM { in_registers[i][v] = sums[i][v]; }
    for (size_t left = p->depth;;) {
        const size_t count = has_segments ? fpi_min(left, p->segment) : left;
        if (HAS_SEGMENTS && !is_whole_layer) {
            prefetch_burst(p);
        }
        accumulate(p, &at, count, sums, lines, vectors, is_whole_layer);
        vsum *earlier = on_stack;
        if (has_segments && left < p->depth) {
            if (!fits_twice) {
                FPI_CONCEAL(earlier);
            }
            EACH_SUM { sums[i][v] += fits_twice ? in_registers[i][v] : earlier[i * vectors + v]; }
        }
        left -= count;
        if (left == 0) {
            return;
        }
        if (!fits_twice) {
            FPI_CONCEAL(earlier);
        }
        EACH_SUM {
            *(fits_twice ? &in_registers[i][v] : &earlier[i * vectors + v]) = sums[i][v];
            sums[i][v] = (vsum)v_splat(0);
        }
    }
}

INLINE void multiply_block(block_run *p, int lines, int vectors, bool is_whole_layer) {
    block_sums sums;
    start_sums(p, sums, lines, vectors);
    accumulate_segments(p, sums, lines, vectors, is_whole_layer);

    const ptrdiff_t stride = p->result_stride;
    const float *scalars = p->scalars;
    const ptrdiff_t line_stride = p->scalar_line_stride;
    block_ending ending = p->ending;
    p->scalars += lines * line_stride;
    skip_lines(&p->ending, lines);
    vfloat finished[TALL_BLOCK_LINES][MOST_VECTORS];
    UNROLLED for (ptrdiff_t i = 0; i < lines; i++) {
        finish_line(&ending, scalars + i * line_stride, sums[i], vectors, finished[i]);
        skip_lines(&ending, 1);
    }
    if (p->rectifies) {
        EACH_SUM { finished[i][v] = v_max(v_splat(0), finished[i][v]); }
    }
    float *line = p->results;
    UNROLLED for (ptrdiff_t i = 0; i < lines; i++) {
        FPI_CONCEAL(line);
        UNROLLED for (ptrdiff_t v = 0; v < vectors; v++) {
            v_store(line + v * LANES, finished[i][v]);
        }
        line += stride;
    }
    p->results = line;
}

INLINE void multiply_blocks(block_run *p, size_t blocks, int lines, int vectors) {
    do {
        multiply_block(p, lines, vectors, false);
    } while (--blocks > 0);
}

#endif
