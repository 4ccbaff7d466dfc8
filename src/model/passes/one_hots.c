/* A one-hot column is `code == number`, where the code comes from an encode step. A dense step that
 * reads many of one code becomes
 *
 *     dense(its other columns) + lookup(code) + lookup(next code) + ...
 *
 * Each table has a row for each code from 0 on, and a last one for the code -1. The new steps are
 * appended, and at the end take the place of the old. */
#include "model/passes/one_hots.h"

#include "base/error.h"
#include "base/memory.h"
#include "model/bounds.h"
#include "model/passes/rewriter.h"
#include "model/sources.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_CATEGORIES = 16,  /* a product with fewer is about as fast as a look-up and a sum */
    MOST_ROWS_PER_COLUMN = 4 /* so that a table is never much larger than the weights */
};

/* A column of the dense step's operand. */
typedef struct {
    fpi_source code; /* the input, if it is not one-hot */
    float number;
    size_t column;
} term;

typedef struct {
    fpi_model *model;
    fpi_sources sources;
    size_t *table_rows; /* for each value that is a code; else 0 */
    size_t *ends;       /* for each value, the step count once it was dealt with */

    /* The dense step at hand, and the sum that is to replace it. */
    fpi_step dense;
    term *terms;
    bool *is_looked_up;
    fpi_value sum;
} splitter;

static size_t rows_for_codes(const fpi_step *step) {
    const fpi_mapping *mapping = step->mapping;
    if (step->kind != FPI_STEP_ENCODE || step->activation.kind != FPI_IDENTITY) {
        return 0;
    }
    /* NaN equals nothing, but a look-up would pass it on. */
    bool gives_nan = (!mapping->refuses_unknown && isnan(mapping->unknown)) ||
                     (mapping->has_missing && isnan(mapping->missing));
    for (size_t i = 0; i < mapping->count; i++) {
        gives_nan |= isnan(fpi_mapping_results(mapping)[i]);
    }
    const fpi_bounds bounds = fpi_encoding_bounds(mapping);
    return !gives_nan && fpi_bounds_are_exact(bounds) && bounds.low >= -1
               ? (size_t)(bounds.high + 2)
               : 0;
}

static term term_of(const splitter *self, size_t column) {
    const term plain = {.column = column};
    const fpi_source source = fpi_source_of(&self->sources, self->dense.operands->value, column);
    const fpi_step *step = source.value > 0 ? &self->model->steps[source.value - 1] : NULL;
    if (step == NULL || step->kind != FPI_STEP_EQUAL || step->activation.kind != FPI_IDENTITY) {
        return plain;
    }
    const size_t side = step->operands[0].constant != NULL;
    const fpi_operand numbers = step->operands[1 - side];
    const fpi_source code = fpi_operand_source(&self->sources, step->operands[side], source.column);
    return numbers.constant != NULL && self->table_rows[code.value] > 0
               ? (term){code, fpi_operand_at(numbers, source.column), column}
               : plain;
}

static int compare_codes(const term *a, const term *b) {
    const uint64_t first = (uint64_t)a->code.value << 32 | a->code.column;
    const uint64_t second = (uint64_t)b->code.value << 32 | b->code.column;
    return (first > second) - (first < second);
}

static int compare_terms(const void *first, const void *second) {
    const term *a = first;
    const term *b = second;
    const int order = compare_codes(a, b);
    return order != 0 ? order : (a->column > b->column) - (a->column < b->column);
}

static fp_status add_to_sum(splitter *self) {
    fpi_model *model = self->model;
    const fpi_operand pair[] = {fpi_value_operand(model, self->sum),
                                fpi_value_operand(model, model->output)};
    FPI_TRY(self->sum > 0 ? fpi_model_add_operation(model, FPI_STEP_ADD, pair, 2) : FWDPROP_OK);
    self->sum = model->output;
    return FWDPROP_OK;
}

/* The first term of the sum has the bias. */
static fp_status add_lookup(splitter *self, const term *terms, size_t count) {
    const size_t rows = self->table_rows[terms->code.value];
    const size_t width = self->dense.width;
    float *table = fpi_allocate_zeroed(rows * width, sizeof *table);
    if (table == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    for (size_t row = 0; row < rows && self->sum == 0; row++) {
        memcpy(table + row * width, self->dense.bias, width * sizeof *table);
    }
    for (size_t i = 0; i < count; i++) {
        const float number = terms[i].number;
        const bool is_code = number >= -1 && number < (float)(rows - 1) && floorf(number) == number;
        const float *weights = self->dense.weights->numbers + terms[i].column * width;
        for (size_t j = 0; j < width && is_code; j++) {
            table[(number < 0 ? rows - 1 : (size_t)number) * width + j] += weights[j];
        }
    }
    const fpi_given_weights given = {{table, FPI_FLOAT32}, false, 1, rows, width};
    fp_status status =
        fpi_model_add_columns(self->model, terms->code.value, &terms->code.column, 1);
    if (status == FWDPROP_OK) {
        status = fpi_model_add_weighted(self->model, FPI_STEP_LOOKUP, self->model->output, &given,
                                        &(fpi_weights *){NULL}, NULL);
    }
    free(table);
    return status == FWDPROP_OK ? add_to_sum(self) : status;
}

/* Takes the other columns from where they were computed, so that nothing reads the wide values. */
static fp_status add_rest(splitter *self, fpi_operand *parts, uint32_t *columns, float *weights) {
    fpi_model *model = self->model;
    const fpi_operand operand = self->dense.operands[0];
    const size_t width = self->dense.width;
    size_t part_count = 0;
    for (size_t i = 0, depth = 0; i < operand.width;) {
        const fpi_value value = fpi_source_of(&self->sources, operand.value, i).value;
        size_t count = 0;
        for (; i < operand.width; i++) {
            const fpi_source source = fpi_source_of(&self->sources, operand.value, i);
            if (self->is_looked_up[i]) {
                continue;
            }
            if (source.value != value) {
                break;
            }
            columns[count++] = source.column;
            memcpy(weights + depth++ * width, self->dense.weights->numbers + i * width,
                   width * sizeof *weights);
        }
        if (count > 0) {
            FPI_TRY(fpi_model_add_columns(model, value, columns, count));
            parts[part_count++] = fpi_value_operand(model, model->output);
        }
    }
    FPI_TRY(fpi_model_add_operation(model, FPI_STEP_CONCAT, parts, part_count));
    FPI_TRY(fpi_model_add_dense(model, model->output, width,
                                (fpi_float_array){weights, FPI_FLOAT32}, false, self->dense.bias));
    return add_to_sum(self);
}

static fp_status add_product(splitter *self, size_t depth) {
    fpi_operand *parts = fpi_allocate_zeroed(depth, sizeof *parts);
    uint32_t *columns = fpi_allocate_zeroed(depth, sizeof *columns);
    float *weights = fpi_allocate_zeroed(depth * self->dense.width, sizeof *weights);
    const fp_status status = parts != NULL && columns != NULL && weights != NULL
                                 ? add_rest(self, parts, columns, weights)
                                 : FWDPROP_ERROR_MEMORY;
    free(parts);
    free(columns);
    free(weights);
    return status;
}

/* How many terms from `first` on share its code. */
static size_t run_length(const term *terms, size_t first, size_t count) {
    size_t end = first + 1;
    while (end < count && compare_codes(&terms[first], &terms[end]) == 0) {
        end++;
    }
    return end - first;
}

static fp_status split(splitter *self) {
    const size_t depth = self->dense.operands->width;
    term *terms = self->terms;
    for (size_t i = 0; i < depth; i++) {
        terms[i] = term_of(self, i);
    }
    qsort(terms, depth, sizeof *terms, compare_terms);
    size_t kept = 0;
    for (size_t i = 0, count = 0; i < depth; i += count) {
        count = run_length(terms, i, depth);
        const size_t rows = self->table_rows[terms[i].code.value];
        if (rows > 0 && count >= FEWEST_CATEGORIES && rows <= MOST_ROWS_PER_COLUMN * count) {
            for (size_t j = i; j < i + count; j++) {
                self->is_looked_up[terms[j].column] = true;
                terms[kept++] = terms[j];
            }
        }
    }
    if (kept == 0) {
        return FWDPROP_OK;
    }
    FPI_TRY(kept < depth ? add_product(self, depth - kept) : FWDPROP_OK);
    for (size_t i = 0, count = 0; i < kept; i += count) {
        count = run_length(terms, i, kept);
        FPI_TRY(add_lookup(self, terms + i, count));
    }
    return fpi_model_add_activation(self->model, self->sum, self->dense.activation);
}

static fp_status split_if_dense(splitter *self, fpi_step step) {
    if (step.kind != FPI_STEP_DENSE || fpi_step_groups(&step) > 1 || step.weights->users > 1) {
        return FWDPROP_OK;
    }
    self->dense = step;
    self->sum = 0;
    self->terms = fpi_allocate_zeroed(step.operands->width, sizeof *self->terms);
    self->is_looked_up = fpi_allocate_zeroed(step.operands->width, sizeof *self->is_looked_up);
    const fp_status status =
        self->terms != NULL && self->is_looked_up != NULL ? split(self) : FWDPROP_ERROR_MEMORY;
    free(self->terms);
    free(self->is_looked_up);
    return status;
}

static fp_status put_in_place(const splitter *self, size_t old_count) {
    fpi_model *model = self->model;
    fpi_step *steps = fpi_allocate_zeroed(model->step_count, sizeof *steps);
    fpi_value *moved_to = fpi_allocate_zeroed(model->step_count + 1, sizeof *moved_to);
    if (steps == NULL || moved_to == NULL) {
        free(steps);
        free(moved_to);
        return FWDPROP_ERROR_MEMORY;
    }
    size_t count = 0;
    for (fpi_value value = 1; value <= old_count; value++) {
        const bool is_replaced = self->ends[value] > self->ends[value - 1];
        for (size_t i = is_replaced ? self->ends[value - 1] : value - 1;
             i < (is_replaced ? self->ends[value] : value); i++) {
            fpi_step_renumber(&model->steps[i], moved_to);
            steps[count++] = model->steps[i];
            moved_to[i + 1] = count;
        }
        if (is_replaced) {
            fpi_step_clear(&model->steps[value - 1]);
            moved_to[value] = count;
        }
    }
    free(model->steps);
    model->steps = steps;
    model->step_capacity = model->step_count;
    model->step_count = count;
    fpi_model_renumber_results(model, moved_to);
    fpi_model_recount(model);
    free(moved_to);
    return FWDPROP_OK;
}

static fp_status split_all(splitter *self, bool *has_changed) {
    fpi_model *model = self->model;
    const size_t count = self->ends[0] = model->step_count;
    const fpi_value output = model->output;
    FPI_TRY(fpi_sources_find(model, &self->sources));
    for (fpi_value value = 1; value <= count; value++) {
        self->table_rows[value] = rows_for_codes(&model->steps[value - 1]);
        FPI_TRY(split_if_dense(self, model->steps[value - 1]));
        self->ends[value] = model->step_count;
    }
    model->output = output;
    *has_changed = model->step_count > count;
    return put_in_place(self, count);
}

fp_status fpi_model_look_up_one_hots(fpi_model *model, bool *has_changed) {
    bool has_codes = false;
    for (size_t i = 0; i < model->step_count; i++) {
        has_codes |= model->steps[i].kind == FPI_STEP_ENCODE;
    }
    if (!has_codes) {
        return FWDPROP_OK;
    }
    size_t *tables = fpi_allocate_zeroed(2 * (model->step_count + 1), sizeof *tables);
    if (tables == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    splitter self = {.model = model, .table_rows = tables, .ends = tables + model->step_count + 1};
    const fp_status status = split_all(&self, has_changed);
    fpi_sources_clear(&self.sources);
    free(tables);
    return status;
}
