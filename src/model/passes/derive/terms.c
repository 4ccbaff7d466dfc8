#include "model/passes/derive/terms.h"

#include "base/memory.h"
#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

static const float ZERO = 0;
#define FAILED fpi_constant_operand(&ZERO, 1)

static bool has_failed(const fpi_terms *terms) { return terms->status != FWDPROP_OK; }

void fpi_terms_clear(fpi_terms *terms) {
    while (terms->block_count > 0) {
        free(terms->blocks[--terms->block_count]);
    }
    free(terms->blocks);
}

void *fpi_terms_allocate(fpi_terms *terms, size_t count, size_t size) {
    if (has_failed(terms)) {
        return NULL;
    }
    void **blocks =
        fpi_grow(terms->blocks, &terms->block_capacity, terms->block_count + 1, sizeof *blocks);
    terms->blocks = blocks != NULL ? blocks : terms->blocks;
    void *block = blocks != NULL ? fpi_allocate_zeroed(count, size) : NULL;
    if (block == NULL) {
        terms->status = FWDPROP_ERROR_MEMORY;
        return NULL;
    }
    return blocks[terms->block_count++] = block;
}

void *fpi_terms_allocate_row(fpi_terms *terms, size_t width) {
    terms->status = has_failed(terms) ? terms->status : fpi_check_width(width);
    return fpi_terms_allocate(terms, width, sizeof(float));
}

static fpi_term constant_of(const float *numbers, size_t width) {
    return numbers != NULL ? fpi_constant_operand(numbers, width) : FAILED;
}

fpi_term fpi_term_of_step(fpi_terms *terms, fp_status added) {
    terms->status = has_failed(terms) ? terms->status : added;
    return has_failed(terms) ? FAILED : fpi_value_operand(terms->model, terms->model->output);
}

#define ADD_STEP(terms, call) (has_failed(terms) ? FAILED : fpi_term_of_step(terms, call))

fpi_term fpi_term_filled(fpi_terms *terms, float number, size_t width) {
    float *numbers = fpi_terms_allocate_row(terms, width);
    for (size_t i = 0; numbers != NULL && i < width; i++) {
        numbers[i] = number;
    }
    return constant_of(numbers, width);
}

/* A constant is the same choice either way. */
fpi_value fpi_term_value(fpi_terms *terms, fpi_term x) {
    if (x.constant != NULL) {
        const fpi_term any =
            ADD_STEP(terms, fpi_model_add_columns(terms->model, terms->anchor, &(uint32_t){0}, 1));
        x = ADD_STEP(terms, fpi_model_add_operation(terms->model, FPI_STEP_WHERE,
                                                    (fpi_term[]){any, x, x}, 3));
    }
    return x.value;
}

static fpi_term as_value(fpi_terms *terms, fpi_term x) {
    return (fpi_term){.value = fpi_term_value(terms, x), .width = x.width};
}

fpi_term fpi_term_activate(fpi_terms *terms, fpi_activation activation, fpi_term x) {
    const fpi_value source = fpi_term_value(terms, x);
    return ADD_STEP(terms, fpi_model_add_activation(terms->model, source, activation));
}

fpi_term fpi_term_binary(fpi_terms *terms, fpi_step_kind kind, fpi_term a, fpi_term b) {
    if (a.constant == NULL || b.constant == NULL || !fpi_step_has(kind, FPI_ARITHMETIC)) {
        a = b.constant != NULL ? as_value(terms, a) : a;
        return ADD_STEP(terms, fpi_model_add_operation(terms->model, kind, (fpi_term[]){a, b}, 2));
    }
    const size_t width = fpi_max(a.width, b.width);
    float *numbers = fpi_terms_allocate_row(terms, width);
    for (size_t i = 0; numbers != NULL && i < width; i++) {
        const double x = fpi_operand_double_at(a, i);
        const double y = fpi_operand_double_at(b, i);
        numbers[i] = (float)(kind == FPI_STEP_ADD   ? x + y
                             : kind == FPI_STEP_SUB ? x - y
                             : kind == FPI_STEP_MUL ? x * y
                                                    : x / y);
    }
    return constant_of(numbers, width);
}

fpi_term fpi_term_where(fpi_terms *terms, fpi_term condition, fpi_term chosen, fpi_term otherwise) {
    condition = chosen.constant != NULL && otherwise.constant != NULL ? as_value(terms, condition)
                                                                      : condition;
    return ADD_STEP(terms, fpi_model_add_operation(terms->model, FPI_STEP_WHERE,
                                                   (fpi_term[]){condition, chosen, otherwise}, 3));
}

fpi_term fpi_term_reduce(fpi_terms *terms, fpi_step_kind kind, fpi_term x, size_t groups) {
    const fpi_value source = fpi_term_value(terms, x);
    return ADD_STEP(terms, fpi_model_add_reduction(terms->model, kind, source, groups));
}

fpi_term fpi_term_product(fpi_terms *terms, fpi_term a, fpi_term b, fpi_product_shape shape) {
    b = a.constant != NULL ? as_value(terms, b) : b;
    return ADD_STEP(terms, fpi_model_add_product(terms->model, a, b, shape));
}

fpi_term fpi_term_concat(fpi_terms *terms, const fpi_term *parts, size_t count) {
    size_t width = 0;
    for (size_t i = 0; i < count; i++) {
        if (parts[i].constant == NULL) {
            return ADD_STEP(terms,
                            fpi_model_add_operation(terms->model, FPI_STEP_CONCAT, parts, count));
        }
        width += parts[i].width;
    }
    float *numbers = fpi_terms_allocate_row(terms, width);
    for (size_t i = 0, at = 0; numbers != NULL && i < count; at += parts[i++].width) {
        memcpy(numbers + at, parts[i].constant, parts[i].width * sizeof *numbers);
    }
    return constant_of(numbers, width);
}

/* The constants here start as an identity matrix, so most terms of their sums are zero. */
fpi_term fpi_term_dense(fpi_terms *terms, fpi_term x, const fpi_given_weights *given,
                        fpi_weights **weights) {
    if (x.constant == NULL) {
        return ADD_STEP(terms, fpi_model_add_weighted(terms->model, FPI_STEP_DENSE, x.value, given,
                                                      weights, NULL));
    }
    const size_t inputs = given->inputs;
    const size_t outputs = given->outputs;
    const size_t groups = x.width / inputs;
    float *sums = fpi_terms_allocate_row(terms, groups * outputs);
    for (size_t i = 0; sums != NULL && i < x.width; i++) {
        const float *matrix = (const float *)given->floats.data +
                              i / inputs * given->matrices / groups * inputs * outputs;
        for (size_t j = 0; j < outputs && x.constant[i] != 0; j++) {
            sums[i / inputs * outputs + j] +=
                x.constant[i] *
                matrix[given->transposed ? j * inputs + i % inputs : i % inputs * outputs + j];
        }
    }
    return constant_of(sums, groups * outputs);
}

/* `map` is a row that the terms own, and is used up. */
static fpi_term take(fpi_terms *terms, fpi_term x, uint32_t *map, size_t width) {
    if (map == NULL || x.constant != NULL) {
        float *numbers = fpi_terms_allocate_row(terms, width);
        for (size_t i = 0; numbers != NULL && map != NULL && i < width; i++) {
            numbers[i] = map[i] != FPI_NO_SOURCE ? x.constant[map[i]] : 0;
        }
        return constant_of(numbers, width);
    }
    bool needs_zero = false;
    for (size_t i = 0; i < width; i++) {
        needs_zero |= map[i] == FPI_NO_SOURCE;
        map[i] = map[i] == FPI_NO_SOURCE ? (uint32_t)x.width : map[i];
    }
    x = needs_zero ? fpi_term_concat(terms, (fpi_term[]){x, fpi_constant_operand(&ZERO, 1)}, 2) : x;
    return ADD_STEP(terms, fpi_model_add_columns(terms->model, x.value, map, width));
}

fpi_term fpi_term_columns(fpi_terms *terms, fpi_term x, size_t groups, const uint32_t *columns,
                          size_t count) {
    uint32_t *map = fpi_terms_allocate_row(terms, groups * count);
    for (size_t i = 0; map != NULL && i < groups * count; i++) {
        const uint32_t column = columns[i % count];
        map[i] =
            column != FPI_NO_SOURCE ? (uint32_t)(i / count * (x.width / groups)) + column : column;
    }
    return take(terms, x, map, groups * count);
}

fpi_term fpi_term_slice(fpi_terms *terms, fpi_term x, size_t groups, size_t first, size_t count) {
    uint32_t *columns = fpi_terms_allocate_row(terms, count);
    for (size_t i = 0; columns != NULL && i < count; i++) {
        columns[i] = (uint32_t)(first + i);
    }
    return fpi_term_columns(terms, x, groups, columns, count);
}

fpi_term fpi_term_repeat(fpi_terms *terms, fpi_term x, size_t groups, size_t times) {
    const size_t length = x.width / groups;
    uint32_t *columns = fpi_terms_allocate_row(terms, times * length);
    for (size_t i = 0; columns != NULL && i < times * length; i++) {
        columns[i] = (uint32_t)(i % length);
    }
    return fpi_term_columns(terms, x, groups, columns, times * length);
}

fpi_term fpi_term_transpose(fpi_terms *terms, fpi_term x, size_t groups, size_t a, size_t b) {
    if (a == 1 || b == 1) {
        return x;
    }
    const size_t length = x.width / groups;
    const size_t inner = length / (a * b);
    uint32_t *columns = fpi_terms_allocate_row(terms, length);
    for (size_t i = 0; columns != NULL && i < length; i++) {
        columns[i] = (uint32_t)((i / inner % a * b + i / inner / a) * inner + i % inner);
    }
    return fpi_term_columns(terms, x, groups, columns, length);
}
