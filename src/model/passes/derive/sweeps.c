/* Each linear map of the tape as steps, and its transpose. A term here holds a node's columns once
 * for each of `count` directions, so a dense step takes all directions as its groups. */
#include "base/sizes.h"
#include "model/passes/derive/tape.h"

typedef struct {
    fpi_terms *terms;
    size_t count;
} sweep;

/* A term of width 0 stands for no change. */
static fpi_term or_zeros(sweep s, fpi_term x, size_t width) {
    return x.width > 0 ? x : fpi_term_filled(s.terms, 0, s.count * width);
}

static fpi_term for_each_direction(sweep s, fpi_term x) {
    return fpi_term_repeat(s.terms, x, 1, s.count);
}

/* These two are their own transposes. */
static fpi_term scaled(sweep s, const fpi_linear *node, fpi_term x) {
    const fpi_term factor =
        node->factor.width > 1 ? for_each_direction(s, node->factor) : node->factor;
    return node->kind == FPI_LINEAR_SCALE
               ? fpi_term_binary(s.terms, FPI_STEP_MUL, x, factor)
               : fpi_term_where(s.terms, factor, x, fpi_term_filled(s.terms, 0, 1));
}

/* A step wants the groups of each matrix together. */
static fpi_term through_dense(sweep s, fpi_term x, const fpi_given_weights *given,
                              fpi_weights **weights) {
    x = fpi_term_transpose(s.terms, x, 1, s.count, given->matrices);
    return fpi_term_transpose(s.terms, fpi_term_dense(s.terms, x, given, weights), 1,
                              given->matrices, s.count);
}

static fpi_term times(sweep s, fpi_term x, fpi_term factor, bool is_left, fpi_product_shape shape) {
    if (is_left && shape.groups == 1) {
        shape.rows *= s.count;
        return fpi_term_product(s.terms, x, factor, shape);
    }
    shape.groups *= s.count;
    factor = for_each_direction(s, factor);
    return fpi_term_product(s.terms, is_left ? x : factor, is_left ? factor : x, shape);
}

static fpi_term concat_forwards(sweep s, const fpi_linear *node, const fpi_term *known) {
    fpi_term *parts = fpi_terms_allocate(s.terms, node->part_count, sizeof *parts);
    uint32_t *map = fpi_terms_allocate_row(s.terms, s.count * node->width);
    for (size_t p = 0, first = 0; map != NULL && p < node->part_count;
         first += node->parts[p++].width) {
        const size_t width = node->parts[p].width;
        parts[p] = or_zeros(s, known[node->parts[p].change], width);
        for (size_t i = 0; i < s.count * width; i++) {
            map[i / width * node->width + first + i % width] = (uint32_t)(s.count * first + i);
        }
    }
    return fpi_term_columns(s.terms, fpi_term_concat(s.terms, parts, node->part_count), 1, map,
                            s.count * node->width);
}

static fpi_term forwards(sweep s, const fpi_linear *node, const fpi_term *known) {
    const fpi_term x = known[node->parts->change];
    switch (node->kind) {
    case FPI_LINEAR_ADD:
        return fpi_term_binary(s.terms, FPI_STEP_ADD, x, known[node->parts[1].change]);
    case FPI_LINEAR_CONCAT:
        return concat_forwards(s, node, known);
    case FPI_LINEAR_SCALE:
    case FPI_LINEAR_MASK:
        return scaled(s, node, x);
    case FPI_LINEAR_COLUMNS:
        return fpi_term_columns(s.terms, x, s.count, node->columns, node->width);
    case FPI_LINEAR_SUM:
        return fpi_term_reduce(s.terms, FPI_STEP_ROW_SUM, x, s.count * node->width);
    case FPI_LINEAR_DENSE: {
        const fpi_weights *w = node->weights->weights;
        const fpi_given_weights given = {
            {w->numbers, FPI_FLOAT32}, false, w->matrices, w->inputs, w->outputs};
        return through_dense(s, x, &given, &node->weights->weights);
    }
    case FPI_LINEAR_AS_LEFT:
    case FPI_LINEAR_AS_RIGHT:
        break;
    }
    return times(s, x, node->factor, node->kind == FPI_LINEAR_AS_LEFT, node->product);
}

fpi_term fpi_tape_forwards(fpi_tape *tape, fpi_part result, fpi_term directions, size_t count) {
    const sweep s = {&tape->terms, count};
    fpi_term *known = fpi_terms_allocate(s.terms, tape->count, sizeof *known);
    bool *is_needed = fpi_terms_allocate(s.terms, tape->count, sizeof *is_needed);
    if (is_needed == NULL) {
        return directions;
    }
    is_needed[result.change] = true;
    for (fpi_change change = result.change; change > FPI_SEED; change--) {
        for (size_t i = 0; i < tape->nodes[change].part_count; i++) {
            is_needed[tape->nodes[change].parts[i].change] |= is_needed[change];
        }
    }
    known[FPI_SEED] = directions;
    for (fpi_change change = FPI_SEED + 1; change <= result.change && s.terms->status == FWDPROP_OK;
         change++) {
        known[change] =
            is_needed[change] ? forwards(s, &tape->nodes[change], known) : (fpi_term){0};
    }
    return or_zeros(s, known[result.change], result.width);
}

/* Each source column gets the sum of those that were copied from it. They are lined up with zeros
 * for the missing: neighbours as runs to add up, and others as whole vectors. */
static fpi_term columns_backwards(sweep s, const fpi_linear *node, fpi_term x) {
    const size_t width = node->parts->width;
    uint32_t *copies = fpi_terms_allocate_row(s.terms, width);
    size_t most = 1;
    bool are_neighbours = true;
    for (size_t i = 0; copies != NULL && i < node->width; i++) {
        most = node->columns[i] != FPI_NO_SOURCE ? fpi_max(most, ++copies[node->columns[i]]) : most;
        are_neighbours &= i == 0 || node->columns[i] >= node->columns[i - 1];
    }
    uint32_t *map = fpi_terms_allocate_row(s.terms, most * width);
    if (map == NULL || copies == NULL) {
        return x;
    }
    for (size_t i = 0; i < most * width; i++) {
        map[i] = FPI_NO_SOURCE;
    }
    for (size_t i = node->width; i-- > 0;) {
        const size_t source = node->columns[i];
        if (source != FPI_NO_SOURCE) {
            const size_t copy = --copies[source];
            map[are_neighbours ? source * most + copy : copy * width + source] = (uint32_t)i;
        }
    }
    x = fpi_term_columns(s.terms, x, s.count, map, most * width);
    if (most == 1 || are_neighbours) {
        return most == 1 ? x : fpi_term_reduce(s.terms, FPI_STEP_ROW_SUM, x, s.count * width);
    }
    return fpi_term_product(s.terms, fpi_term_filled(s.terms, 1, s.count * most), x,
                            (fpi_product_shape){s.count, 1, most, width});
}

static fpi_term dense_backwards(sweep s, fpi_weight_pair *pair, fpi_term x) {
    const fpi_weights *w = pair->weights;
    fpi_given_weights given = {{w->numbers, FPI_FLOAT32}, true, w->matrices, w->outputs, w->inputs};
    /* The model transposes only a single matrix. */
    const size_t size = w->inputs * w->outputs;
    float *stack = w->matrices > 1 && (pair->transposed == NULL || x.constant != NULL)
                       ? fpi_terms_allocate(s.terms, w->matrices * size, sizeof *stack)
                       : NULL;
    for (size_t i = 0; stack != NULL && i < w->matrices; i++) {
        fpi_floats_read_transposed((fpi_float_array){w->numbers + i * size, FPI_FLOAT32}, w->inputs,
                                   w->outputs, stack + i * size);
        given.floats.data = stack;
        given.transposed = false;
    }
    return through_dense(s, x, &given, &pair->transposed);
}

/* The share of the part whose columns start at `first`. */
static fpi_term backwards(sweep s, const fpi_linear *node, fpi_term x, size_t first, size_t width) {
    const fpi_product_shape p = node->product;
    switch (node->kind) {
    case FPI_LINEAR_ADD:
        break;
    case FPI_LINEAR_CONCAT:
        return fpi_term_slice(s.terms, x, s.count, first, width);
    case FPI_LINEAR_SCALE:
    case FPI_LINEAR_MASK:
        return scaled(s, node, x);
    case FPI_LINEAR_COLUMNS:
        return columns_backwards(s, node, x);
    case FPI_LINEAR_SUM:
        return fpi_term_repeat(s.terms, x, x.width, width / node->width);
    case FPI_LINEAR_DENSE:
        return dense_backwards(s, node->weights, x);
    case FPI_LINEAR_AS_LEFT:
        return times(s, x, fpi_term_transpose(s.terms, node->factor, p.groups, p.depth, p.columns),
                     true, (fpi_product_shape){p.groups, p.rows, p.columns, p.depth});
    case FPI_LINEAR_AS_RIGHT:
        return times(s, x, fpi_term_transpose(s.terms, node->factor, p.groups, p.rows, p.depth),
                     false, (fpi_product_shape){p.groups, p.depth, p.rows, p.columns});
    }
    return x;
}

fpi_term fpi_tape_backwards(fpi_tape *tape, fpi_part result, fpi_term directions, size_t count) {
    const sweep s = {&tape->terms, count};
    fpi_term *sums = fpi_terms_allocate(s.terms, tape->count, sizeof *sums);
    if (sums == NULL) {
        return directions;
    }
    sums[result.change] = directions;
    for (fpi_change change = result.change; change > FPI_SEED; change--) {
        const fpi_linear *node = &tape->nodes[change];
        for (size_t i = 0, first = 0; i < node->part_count && sums[change].width > 0;
             first += node->parts[i++].width) {
            fpi_term *sum = &sums[node->parts[i].change];
            if (node->parts[i].change != FPI_NO_CHANGE && s.terms->status == FWDPROP_OK) {
                const fpi_term share =
                    backwards(s, node, sums[change], first, node->parts[i].width);
                *sum = sum->width > 0 ? fpi_term_binary(s.terms, FPI_STEP_ADD, *sum, share) : share;
            }
        }
    }
    return or_zeros(s, sums[FPI_SEED], tape->nodes[FPI_SEED].width);
}
