/* Whatever reads a whole row: softmax, the normalisations, and row sums.
 *
 * The work goes by *strips*. By row, a strip is one row; by column, it is a vector of rows. Either
 * way it is a series of vectors, and a reduction gives each lane the result for its row.
 *
 * Column c goes into partial result c mod 16, and those are joined in halves. That is the same
 * order in both layouts for any vector width. */
#include "kernels/elementwise/functions.h"
#include "kernels/unit.h"

enum { PARTIALS = 16 };

typedef struct {
    bool by_column;
    size_t width;
    size_t count; /* vectors in a strip */
    size_t step;  /* floats from one to the next */
    vmask last_lanes;
} strip_shape;

INLINE strip_shape shape_of(const fpi_tile *tile, size_t width, bool by_column) {
    return (strip_shape){.by_column = by_column,
                         .width = width,
                         .count = by_column ? width : fpi_divide_up(width, LANES),
                         .step = by_column ? tile->span : LANES,
                         .last_lanes = v_first_lanes((width - 1) % LANES + 1)};
}

typedef enum { SUM, SUM_OF_SIZES, SUM_OF_SQUARES, SUM_OF_EXPS, LARGEST, LARGEST_SIZE } reduction;

INLINE bool is_sum(reduction kind) { return kind != LARGEST && kind != LARGEST_SIZE; }

INLINE vfloat term_of(reduction kind, vfloat x) {
    switch (kind) {
    case SUM_OF_SIZES:
    case LARGEST_SIZE:
        return v_abs(x);
    case SUM_OF_SQUARES:
        return x * x;
    case SUM_OF_EXPS:
        return v_exp_bounded(x);
    case SUM:
    case LARGEST:
        break;
    }
    return x;
}

INLINE vfloat join(reduction kind, vfloat a, vfloat b) {
    if (!is_sum(kind)) {
        return v_max_or_nan(a, b);
    }
    return a + b;
}

INLINE vfloat partial_result(reduction kind, strip_shape shape, const float *strip, size_t first,
                             size_t interval) {
    const vfloat neutral = v_splat(kind == LARGEST ? -INFINITY : 0);
    /* A long sum would round many small terms away, so it keeps what each addition loses. */
    const bool is_compensated = is_sum(kind) && shape.width > 8 * PARTIALS;
    vfloat partial = neutral;
    vfloat lost = v_splat(0);
    for (size_t i = first; i < shape.count; i += interval) {
        vfloat term = term_of(kind, v_load(strip + i * shape.step));
        if (!shape.by_column && i + 1 == shape.count) {
            term = v_select(shape.last_lanes, term, neutral);
        }
        const vfloat joined = join(kind, partial, term);
        if (is_compensated) {
            lost += term - (joined - partial);
        }
        partial = joined;
    }
    if (is_compensated) {
        return v_select(v_less(v_abs(partial), v_splat(INFINITY)), partial + lost, partial);
    }
    return partial;
}

INLINE vfloat reduce(reduction kind, strip_shape shape, const float *strip) {
    const size_t interval = shape.by_column ? PARTIALS : PARTIALS / LANES;
    const size_t used = fpi_min(interval, shape.count);
    vfloat partials[PARTIALS];
    partials[0] = partials[1] = partial_result(kind, shape, strip, 0, interval);
    for (size_t i = 1; i < used; i++) {
        partials[i] = partial_result(kind, shape, strip, i, interval);
    }
    for (size_t half = interval / 2; half > 0; half /= 2) {
        for (size_t i = 0; i < half && i + half < used; i++) {
            partials[i] = join(kind, partials[i], partials[i + half]);
        }
    }
    vfloat result = partials[0];
    if (!shape.by_column) {
        UNROLLED for (int half = LANES / 2; half > 0; half /= 2) {
            result = join(kind, result, v_exchange(result, half));
        }
    }
    return result;
}

/* `at` is each vector's offset. */
#define EACH_VECTOR(shape)                                                                         \
    for (size_t at = 0; at < (shape).count * (shape).step; at += (shape).step)

INLINE void softmax(strip_shape shape, const float *source, float *target) {
    const vfloat largest = reduce(LARGEST, shape, source);
    EACH_VECTOR(shape) { v_store(target + at, v_exp_bounded(v_load(source + at) - largest)); }
    const vfloat scale = 1.0F / reduce(SUM, shape, target);
    EACH_VECTOR(shape) { v_store(target + at, v_load(target + at) * scale); }
}

INLINE void log_softmax(strip_shape shape, const float *source, float *target) {
    const vfloat largest = reduce(LARGEST, shape, source);
    EACH_VECTOR(shape) { v_store(target + at, v_load(source + at) - largest); }
    const vfloat log_total = v_log(reduce(SUM_OF_EXPS, shape, target));
    EACH_VECTOR(shape) { v_store(target + at, v_load(target + at) - log_total); }
}

INLINE void divide_unless_zero(strip_shape shape, const float *source, float *target, vfloat norm) {
    const vfloat divisor = v_select(v_equal(norm, v_splat(0)), v_splat(1), norm);
    EACH_VECTOR(shape) { v_store(target + at, v_load(source + at) / divisor); }
}

INLINE void l1_normalize(strip_shape shape, const float *source, float *target) {
    divide_unless_zero(shape, source, target, reduce(SUM_OF_SIZES, shape, source));
}

INLINE void max_normalize(strip_shape shape, const float *source, float *target) {
    divide_unless_zero(shape, source, target, reduce(LARGEST_SIZE, shape, source));
}

/* Scaled first, so that the squares neither overflow nor vanish. */
INLINE void l2_normalize(strip_shape shape, const float *source, float *target) {
    max_normalize(shape, source, target);
    divide_unless_zero(shape, target, target, v_sqrt(reduce(SUM_OF_SQUARES, shape, target)));
}

INLINE vfloat mean(reduction kind, strip_shape shape, const float *strip) {
    return reduce(kind, shape, strip) / (float)(int)shape.width;
}

INLINE void layer_norm(const fpi_instruction *instruction, const fpi_tile *tile, strip_shape shape,
                       const float *source, float *target) {
    const vfloat centre = mean(SUM, shape, source);
    EACH_VECTOR(shape) { v_store(target + at, v_load(source + at) - centre); }
    const vfloat factor = 1.0F / v_sqrt(mean(SUM_OF_SQUARES, shape, target) + instruction->epsilon);

    const fpi_place *operands = instruction->operands;
    const operand_view scale = view_constant(tile, operands[1].constant, operands[1].width);
    const operand_view bias = view_constant(tile, operands[2].constant, operands[2].width);
    for (size_t i = 0; i < shape.count; i++) {
        const size_t line = shape.by_column ? i : 0;
        float *values = target + i * shape.step;
        v_store(values, v_madd(v_load(values) * factor, view_at(scale, line, i * LANES),
                               view_at(bias, line, i * LANES)));
    }
}

INLINE vfloat row_sum(strip_shape shape, const float *strip) { return reduce(SUM, shape, strip); }
INLINE vfloat row_mean(strip_shape shape, const float *strip) { return mean(SUM, shape, strip); }
INLINE vfloat row_max(strip_shape shape, const float *strip) {
    return reduce(LARGEST, shape, strip);
}

/* Each lane finds the first of its largest. By row, the lanes then compare notes. */
INLINE vfloat row_argmax(strip_shape shape, const float *strip) {
    vfloat position = shape.by_column ? v_splat(0) : v_lane_numbers();
    vfloat first = position;
    vfloat best = v_splat(-INFINITY);
    for (size_t i = 0; i < shape.count; i++) {
        vfloat x = v_load(strip + i * shape.step);
        if (!shape.by_column && i + 1 == shape.count) {
            x = v_select(shape.last_lanes, x, v_splat(-INFINITY));
        }
        first = v_select(v_less(best, x), position, first);
        best = v_max_or_nan(x, best);
        position += shape.by_column ? 1.0F : (float)LANES;
    }
    vfloat largest = best;
    if (!shape.by_column) {
        UNROLLED for (int half = LANES / 2; half > 0; half /= 2) {
            largest = v_max_or_nan(largest, v_exchange(largest, half));
        }
        first = v_select(v_equal(best, largest), first, v_splat(INFINITY));
        UNROLLED for (int half = LANES / 2; half > 0; half /= 2) {
            first = v_min(first, v_exchange(first, half));
        }
    }
    return v_select(v_equal(largest, largest), first, largest);
}

/* Each row of the table of operations has the function of its name. */
#define NORMALIZE_IF(listed, name, ...)                                                            \
    if (instruction->activation.kind == (listed)) {                                                \
        name(shape, from, to);                                                                     \
    }
#define REDUCE_GROUPS(name)                                                                        \
    for (size_t group = 0; group < groups; group++, from += shape.width * column_step(tile)) {     \
        const vfloat result = name(shape, from);                                                   \
        if (by_column || groups == 1) {                                                            \
            v_store(to + group * tile->span, result);                                              \
        } else {                                                                                   \
            to[group] = result[0];                                                                 \
        }                                                                                          \
    }
#define REDUCE_IF(listed, name, ...)                                                               \
    if (instruction->kind == (listed)) {                                                           \
        REDUCE_GROUPS(name)                                                                        \
    }

/* Runs the instruction's activation, or else its step, over `source`, which is shaped as `place`.
 */
INLINE void each_strip(const fpi_instruction *instruction, const fpi_tile *tile,
                       const fpi_place *place, const float *source, bool is_activation,
                       bool by_column) {
    const size_t groups =
        is_activation || instruction->kind == FPI_STEP_LAYER_NORM ? 1 : instruction->target.width;
    const strip_shape shape =
        shape_of(tile, groups > 1 ? place->width / groups : place->width, by_column);
    float *target = fpi_tile_lines(tile, &instruction->target).data;
    for (size_t row = 0; row < tile->rows; row += by_column ? LANES : 1) {
        const float *from = source + row * (by_column ? 1 : place->row_stride);
        float *to = target + row * (by_column ? 1 : instruction->target.row_stride);
        if (is_activation) {
            FPI_ROW_ACTIVATIONS(NORMALIZE_IF)
        } else if (instruction->kind == FPI_STEP_LAYER_NORM) {
            layer_norm(instruction, tile, shape, from, to);
        } else {
            FPI_REDUCING_STEPS(REDUCE_IF)
        }
    }
}

void fpi_normalize_rows(const fpi_instruction *instruction, const fpi_tile *tile,
                        const float *source) {
    if (tile->layout == FPI_BY_COLUMN) {
        each_strip(instruction, tile, &instruction->target, source, true, true);
    } else {
        each_strip(instruction, tile, &instruction->target, source, true, false);
    }
}

void fpi_reduce_rows(const fpi_instruction *instruction, const fpi_tile *tile) {
    const float *source = fpi_tile_lines(tile, instruction->operands).data;
    if (tile->layout == FPI_BY_COLUMN) {
        each_strip(instruction, tile, instruction->operands, source, false, true);
    } else {
        each_strip(instruction, tile, instruction->operands, source, false, false);
    }
}
