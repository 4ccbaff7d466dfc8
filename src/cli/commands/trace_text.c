/* The matrix form and the unit form of a trace. */
#include "commands/stages.h"

#include "text.h"
#include "write/results.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const float *values;
    uint64_t rows;
    size_t columns;
    bool only_shown_rows; /* else `values` holds all of them */
} matrix;

static short_text entry(const stages *pass, matrix m, size_t row, size_t column) {
    const uint64_t stored_row = m.only_shown_rows ? row : stages_item(pass, m.rows, row);
    const uint64_t index = stored_row * m.columns + stages_item(pass, m.columns, column);
    return m.values == pass->a[0] ? pass->given[index] : stages_number(pass, m.values[index]);
}

/* Ends the line of the matrix's name with its shape, and prints its values. */
static void print_matrix(const stages *pass, matrix m) {
    printf("  (%" PRIu64 ", %zu)\n", m.rows, m.columns);
    const size_t rows = stages_shown(pass, m.rows);
    const size_t columns = stages_shown(pass, m.columns);
    int *widths = allocate(columns, sizeof *widths);
    for (size_t i = 0; i < rows * columns; i++) {
        const int length = (int)strlen(entry(pass, m, i / columns, i % columns).text);
        widths[i % columns] = length > widths[i % columns] ? length : widths[i % columns];
    }
    for (size_t r = 0; r < rows; r++) {
        printf("%s  ", stages_gap_before(pass, m.rows, r) ? "    ...\n" : "");
        for (size_t c = 0; c < columns; c++) {
            printf("%s  %*s", stages_gap_before(pass, m.columns, c) ? "  ..." : "", widths[c],
                   entry(pass, m, r, c).text);
        }
        printf("\n");
    }
    free(widths);
}

static void print_stage(const stages *pass, float *const *stage, size_t value) {
    print_matrix(pass, (matrix){stage[value], pass->total_rows, stages_width(pass, value), true});
}

static void print_sources(const stages *pass, size_t step) {
    for (size_t i = 0; i < fp_network_step_source_count(pass->net, step); i++) {
        printf("%s%s", i > 0 ? ", " : "",
               stages_value_name(fp_network_step_source(pass->net, step, i)).text);
    }
}

static void print_step(const stages *pass, size_t step) {
    const size_t value = step + 1;
    const size_t width = stages_width(pass, value);
    const size_t from = fp_network_step_source(pass->net, step, 0);
    const char *kind = fp_network_step_kind(pass->net, step);
    const char *activation = fp_network_step_activation(pass->net, step);
    const float *weights = fp_network_step_weights(pass->net, step);
    const bool activated = strcmp(activation, "identity") != 0;
    const bool only_activation = strcmp(kind, "activation") == 0;

    printf("\nStep %zu: %s\n", value, kind);
    if (weights != NULL) {
        printf("W%zu", value);
        print_matrix(pass, (matrix){weights, stages_width(pass, from), width, false});
        printf("b%zu", value);
        print_matrix(pass, (matrix){fp_network_step_bias(pass->net, step), 1, width, false});
    }
    if (!activated || only_activation) {
        printf("A%zu = ", value);
    }
    if (!only_activation) {
        printf("Z%zu = ", value);
    }
    if (weights != NULL) {
        printf("%s W%zu + b%zu", stages_value_name(from).text, value, value);
    } else {
        printf("%s(", only_activation ? activation : kind);
        print_sources(pass, step);
        printf(")");
    }
    if (activated && !only_activation) {
        print_stage(pass, pass->z, value);
        printf("A%zu = %s(Z%zu)", value, activation, value);
    }
    print_stage(pass, pass->a, value);
}

static void print_class(const stages *pass, size_t row) {
    const size_t width = pass->class_width;
    for (size_t c = 0; c < stages_shown(pass, width); c++) {
        const int64_t index = pass->classes[row * width + stages_item(pass, width, c)];
        const char *label = index < 0 ? "nan" : class_label(pass->net, index);
        printf("%s ", stages_gap_before(pass, width, c) ? " ..." : "");
        if (label != NULL) {
            print_visibly(stdout, label);
        } else {
            printf("%" PRId64, index);
        }
    }
    printf("\n");
}

void print_matrices(const stages *pass) {
    printf("X");
    print_stage(pass, pass->a, 0);
    for (size_t step = 0; step < pass->steps; step++) {
        print_step(pass, step);
    }
    if (pass->class_width > 0 && fp_network_label_count(pass->net) > 0) {
        printf("\nClass\n");
        for (size_t r = 0; r < pass->rows; r++) {
            printf("%s   ", stages_gap_before(pass, pass->total_rows, r) ? "    ...\n" : "");
            print_class(pass, r);
        }
    }
}

static void print_layer(const stages *pass, layer units, size_t row) {
    printf(units.first == 0            ? "  Input layer\n"
           : units.last == pass->steps ? "  Output layer\n"
                                       : "  Hidden layer\n");
    for (size_t place = 0; place < stages_shown(pass, units.width); place++) {
        const size_t unit = (size_t)stages_item(pass, units.width, place);
        const size_t number = units.first_unit + unit;
        printf("%s    I_%zu = %-*s  O_%zu = ",
               stages_gap_before(pass, units.width, place) ? "    ...\n" : "", number,
               pass->digits + 4,
               stages_number(pass, stages_unit_input(pass, units, row, unit)).text, number);
        const short_text output = stages_number(pass, stages_unit_output(pass, units, row, unit));
        if (units.first == 0 && units.last > 0) {
            printf("%-*s  from %s\n", pass->digits + 4, output.text,
                   pass->given[row * units.width + unit].text);
        } else {
            printf("%s\n", output.text);
        }
    }
}

void print_units(const stages *pass) {
    for (size_t r = 0; r < pass->rows; r++) {
        printf("%s%sRow %" PRIu64 "\n", r > 0 ? "\n" : "",
               stages_gap_before(pass, pass->total_rows, r) ? "...\n\n" : "",
               stages_item(pass, pass->total_rows, r) + 1);
        layer units = stages_first_layer(pass);
        do {
            print_layer(pass, units, r);
        } while (stages_next_layer(pass, &units));
        if (pass->class_width > 0) {
            printf("  Class:");
            print_class(pass, r);
        }
    }
}
