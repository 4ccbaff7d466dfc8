/* What to fetch into cache while a tile runs, so that the next does not wait for memory. */
#ifndef FPI_ENGINES_PREFETCH_H
#define FPI_ENGINES_PREFETCH_H

#include "kernels/io/tables.h"

/* With more, the columns of two tiles would outgrow the second-level cache. */
enum { FPI_MOST_STRETCHES = 128 };

/* Both set tile->upcoming to the `rows` of input that follow the tile's. It may point into
 * `stretches`. */
void fpi_expect_matrix_rows(fpi_tile *tile, size_t width, size_t rows,
                            fpi_stretch stretches[FPI_MOST_STRETCHES]);
void fpi_expect_table_rows(fpi_tile *tile, const fpi_table_tile *from, size_t rows,
                           fpi_stretch stretches[FPI_MOST_STRETCHES]);

/* Fetches what the dense kernels don't: this tile's output, and column-major input that is not in
 * tile->upcoming. */
void fpi_prefetch_edges(const fpi_program *program, const fpi_tile *tile);

#endif
