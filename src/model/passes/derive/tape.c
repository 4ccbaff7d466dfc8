#include "model/passes/derive/tape.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static fpi_change append(fpi_tape *tape, fpi_linear node) {
    fpi_linear *nodes = tape->terms.status == FWDPROP_OK
                            ? fpi_grow(tape->nodes, &tape->capacity, tape->count + 1, sizeof *nodes)
                            : NULL;
    if (nodes == NULL) {
        (void)fpi_term_of_step(&tape->terms, FWDPROP_ERROR_MEMORY);
        return FPI_NO_CHANGE;
    }
    tape->nodes = nodes;
    nodes[tape->count] = node;
    return tape->count++;
}

void fpi_tape_start(fpi_tape *tape, size_t width) {
    (void)append(tape, (fpi_linear){0});
    (void)append(tape, (fpi_linear){.width = width});
}

void fpi_tape_clear(fpi_tape *tape) {
    fpi_terms_clear(&tape->terms);
    free(tape->nodes);
}

fpi_change fpi_tape_add(fpi_tape *tape, fpi_linear node) {
    bool changes = false;
    for (size_t i = 0; i < node.part_count; i++) {
        changes |= node.parts[i].change != FPI_NO_CHANGE;
    }
    fpi_part *parts =
        changes ? fpi_terms_allocate(&tape->terms, node.part_count, sizeof *parts) : NULL;
    if (parts == NULL) {
        return FPI_NO_CHANGE;
    }
    node.parts = memcpy(parts, node.parts, node.part_count * sizeof *parts);
    return append(tape, node);
}

/* For each of the node's columns, whether it is known not to change; or NULL. */
static const bool *still_columns(fpi_tape *tape, const fpi_linear *node) {
    bool *is_still = node->kind == FPI_LINEAR_CONCAT
                         ? fpi_terms_allocate(&tape->terms, node->width, sizeof *is_still)
                         : NULL;
    for (size_t i = 0, at = 0; is_still != NULL && i < node->part_count;
         at += node->parts[i++].width) {
        memset(is_still + at, node->parts[i].change == FPI_NO_CHANGE, node->parts[i].width);
    }
    return is_still;
}

/* Columns that don't change are dropped here, or going backwards would add up all that padding
 * repeats. */
fpi_change fpi_tape_columns(fpi_tape *tape, fpi_change source, const uint32_t *columns,
                            size_t width) {
    uint32_t *own = source != FPI_NO_CHANGE ? fpi_terms_allocate_row(&tape->terms, width) : NULL;
    if (own == NULL) {
        return FPI_NO_CHANGE;
    }
    const fpi_linear *inner = &tape->nodes[source];
    const bool *is_still = still_columns(tape, inner);
    const bool joins = inner->kind == FPI_LINEAR_COLUMNS;
    bool changes = false;
    for (size_t i = 0; i < width; i++) {
        own[i] = columns[i] == FPI_NO_SOURCE || (is_still != NULL && is_still[columns[i]])
                     ? FPI_NO_SOURCE
                 : joins ? inner->columns[columns[i]]
                         : columns[i];
        changes |= own[i] != FPI_NO_SOURCE;
    }
    const fpi_part part = joins ? inner->parts[0] : (fpi_part){source, inner->width};
    return fpi_tape_add(tape,
                        (fpi_linear){FPI_LINEAR_COLUMNS, width, &part, changes, .columns = own});
}
