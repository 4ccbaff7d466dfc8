/* Where each column was computed, before any steps that only move it. */
#ifndef FPI_MODEL_SOURCES_H
#define FPI_MODEL_SOURCES_H

#include "model/model.h"

/* A constant column is its concat step's own. */
typedef struct {
    uint32_t value;
    uint32_t column;
} fpi_source;

typedef struct {
    size_t *starts; /* for each value, where `moved` lists its columns; SIZE_MAX if it does not */
    fpi_source *moved;
} fpi_sources;

/* `sources` starts zeroed, and is cleared even after a failure. */
fp_status fpi_sources_find(const fpi_model *model, fpi_sources *sources);
void fpi_sources_clear(fpi_sources *sources);

static inline fpi_source fpi_source_of(const fpi_sources *sources, fpi_value value, size_t column) {
    return sources->starts[value] != SIZE_MAX ? sources->moved[sources->starts[value] + column]
                                              : (fpi_source){(uint32_t)value, (uint32_t)column};
}

/* Of the column of a value that stands in a step's `column`. */
static inline fpi_source fpi_operand_source(const fpi_sources *sources, fpi_operand operand,
                                            size_t column) {
    return fpi_source_of(sources, operand.value, operand.width == 1 ? 0 : column);
}

#endif
