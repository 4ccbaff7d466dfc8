#include "model/formula.h"

#include "engines/random_graph.h"
#include "model/activation.h"

#include <stdio.h>

enum { MAX_WORDS = 256, MAX_COLUMNS = 16 };

typedef struct {
    fpi_model *model;
    random_source random;
    random_source swaps;
    fpi_operand stack[MAX_WORDS];
    size_t depth;
    fpi_operand named['f' - 'a' + 1];
    float constants[MAX_WORDS][FORMULA_WIDTH];
    size_t constant_count;
} machine;

static fpi_value pop(machine *self) {
    if (self->depth == 0 || self->stack[self->depth - 1].constant != NULL) {
        FAIL("the formula lacks a value");
    }
    return self->stack[--self->depth].value;
}

static bool push_constant(machine *self, const char *word) {
    float *numbers = self->constants[self->constant_count];
    char *end = NULL;
    numbers[0] = strtof(word, &end);
    const bool is_wide = word[0] == 'C' || word[0] == 'U';
    if (is_wide) {
        random_fill(&self->random, numbers, FORMULA_WIDTH, 0.5F);
        for (size_t i = 0; i < FORMULA_WIDTH; i++) {
            numbers[i] = word[0] == 'C' ? numbers[i] + 1 : 0.25F;
        }
    } else if (*end != '\0') {
        return false;
    }
    self->constant_count++;
    self->stack[self->depth++] = fpi_constant_operand(numbers, is_wide ? FORMULA_WIDTH : 1);
    return true;
}

static void add_operation(machine *self, fpi_step_kind kind, size_t count) {
    assert_true(self->depth >= count);
    self->depth -= count;
    fpi_operand *operands = self->stack + self->depth;
    const bool commutes = kind == FPI_STEP_ADD || kind == FPI_STEP_MUL || kind == FPI_STEP_MIN ||
                          kind == FPI_STEP_MAX;
    if (commutes && self->swaps.state != 0 && random_below(&self->swaps, 2) == 0) {
        const fpi_operand first = operands[0];
        operands[0] = operands[1];
        operands[1] = first;
    }
    ASSERT_OK(fpi_model_add_operation(self->model, kind, operands, count));
}

static void add_step(machine *self, const char *word) {
    const size_t length = strcspn(word, ":");
    uint32_t numbers[MAX_COLUMNS] = {0};
    size_t count = 0;
    for (const char *at = strchr(word, ':'); at != NULL; at = strchr(at + 1, ':')) {
        numbers[count++] = (uint32_t)strtol(at + 1, NULL, 10);
    }
    fpi_step_kind kind = FPI_STEP_DENSE;
    while ((int)kind < FPI_STEP_KINDS && (strncmp(word, fpi_step_table[kind].name, length) != 0 ||
                                          fpi_step_table[kind].name[length] != '\0')) {
        kind++;
    }
    if (kind == FPI_STEP_DENSE) {
        const fpi_value source = pop(self);
        add_random_dense(&self->random, self->model, source, fpi_model_width(self->model, source));
    } else if (kind == FPI_STEP_LAYER_NORM) {
        ASSERT_OK(fpi_model_add_layer_norm(self->model, pop(self), NULL, NULL, 1e-3F));
    } else if (kind == FPI_STEP_COLUMNS) {
        ASSERT_OK(fpi_model_add_columns(self->model, pop(self), numbers, count));
    } else if ((int)kind == FPI_STEP_KINDS) {
        fpi_activation activation = {0};
        ASSERT_OK(fpi_activation_parse(word, &activation));
        ASSERT_OK(fpi_model_add_activation(self->model, pop(self), activation));
    } else {
        add_operation(self, kind,
                      kind == FPI_STEP_CONCAT               ? numbers[0]
                      : kind == FPI_STEP_WHERE              ? 3
                      : fpi_step_has(kind, FPI_ELEMENTWISE) ? 2
                                                            : 1);
    }
    self->stack[self->depth++] = fpi_value_operand(self->model, self->model->output);
}

void model_of_formula(const char *formula, uint64_t swaps, fpi_model *model) {
    machine self = {.model = model, .random = {1}, .swaps = {swaps}};
    ASSERT_OK(fpi_model_init(model, FORMULA_WIDTH));
    char word[64];
    for (int used = 0; sscanf(formula, "%63s%n", word, &used) == 1; formula += used) {
        if (word[0] == '=' && self.depth > 0) {
            self.named[word[1] - 'a'] = self.stack[self.depth - 1];
        } else if (word[1] == '\0' && word[0] >= 'a' && word[0] <= 'f') {
            self.stack[self.depth++] = self.named[word[0] - 'a'];
        } else if (strcmp(word, "x") == 0) {
            self.stack[self.depth++] = fpi_value_operand(model, FPI_INPUT_VALUE);
        } else if (!push_constant(&self, word)) {
            add_step(&self, word);
        }
    }
    model->output = pop(&self);
}
