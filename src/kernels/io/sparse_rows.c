/* From compressed sparse rows: through the first dense step, or else to the input. The tile is by
 * row. */
#include "kernels/io/tables.h"

#include "kernels/unit.h"
#include "table/numbers.h"

enum { RUN = 64, BLOCK = 4 };

/* A row's entries, a run at a time. */
typedef struct {
    const fpi_tile *tile;
    const fpi_block *block;
    const fpi_block *all_values;
    size_t row;
    size_t next;
    size_t end;
    size_t count;
    size_t columns[RUN];
    double values[RUN];
} entries;

static void give_up(entries *self) {
    self->tile->hooks->fail(self->tile, &(fpi_failure){.row = self->row});
    self->next = self->end = self->count = 0;
}

static void start_row(entries *self, const fpi_tile *tile, const fpi_table_tile *from, size_t row) {
    const fpi_block *block = self->block = from->table->blocks.items;
    self->all_values = fpi_table_inner(from->table, block);
    self->tile = tile;
    self->row = row;
    double range[2];
    fpi_convert_numbers(block->type,
                        block->data + (ptrdiff_t)(from->first_row + row) * block->row_stride,
                        block->row_stride, 2, range);
    if (range[0] >= 0 && range[0] <= range[1] && range[1] <= (double)block->length) {
        self->next = (size_t)range[0];
        self->end = (size_t)range[1];
    } else {
        give_up(self);
    }
}

static bool read_entries(entries *self) {
    const fpi_block *block = self->block;
    const fpi_block *values = self->all_values;
    const ptrdiff_t first = (ptrdiff_t)self->next;
    self->count = fpi_min(RUN, self->end - self->next);
    self->next += self->count;
    if (self->count == 0) {
        return false;
    }
    double columns[RUN];
    fpi_convert_numbers(block->type, (const char *)block->contents + first * block->row_stride,
                        block->row_stride, self->count, columns);
    fpi_convert_numbers(values->type, values->data + first * values->row_stride, values->row_stride,
                        self->count, self->values);
    for (size_t i = 0; i < self->count; i++) {
        if (columns[i] < 0 || columns[i] >= (double)(int64_t)block->width) {
            give_up(self);
            return false;
        }
        self->columns[i] = (size_t)(int64_t)columns[i];
    }
    return true;
}

void fpi_load_sparse(const fpi_tile *tile, const fpi_place *place, const fpi_table_tile *from,
                     double *doubles) {
    const size_t size = tile->rows * place->row_stride;
    float *floats = fpi_tile_lines(tile, place).data;
    if (doubles != NULL) {
        doubles = memset(double_lines(tile, place, doubles), 0, size * sizeof *doubles);
    } else {
        memset(floats, 0, size * sizeof *floats);
    }
    entries row;
    for (size_t r = 0; r < tile->rows; r++) {
        for (start_row(&row, tile, from, r); read_entries(&row);) {
            for (size_t i = 0; i < row.count; i++) {
                const size_t at = r * place->row_stride + row.columns[i];
                if (doubles != NULL) {
                    doubles[at] += row.values[i];
                } else {
                    floats[at] += (float)row.values[i];
                }
            }
        }
    }
}

static void scale(const fpi_instruction *step, const entries *row, float *factors) {
    const fpi_place *by = &step->operands[step->operands[0].constant == NULL];
    for (size_t i = 0; i < row->count; i++) {
        const float number = by->constant[by->width == 1 ? 0 : row->columns[i]];
        factors[i] = step->kind == FPI_STEP_DIV ? factors[i] / number : factors[i] * number;
    }
}

INLINE void add_rows(const fpi_layer *layer, const entries *row, const float *factors, size_t first,
                     size_t vectors, float *target) {
    vfloat sums[BLOCK];
    UNROLLED for (size_t v = 0; v < vectors; v++) { sums[v] = v_load(target + first + v * LANES); }
    for (size_t i = 0; i < row->count; i++) {
        const float *weights = layer->weights + row->columns[i] * layer->neurons + first;
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            sums[v] = v_madd(v_splat(factors[i]), v_load(weights + v * LANES), sums[v]);
        }
    }
    UNROLLED for (size_t v = 0; v < vectors; v++) { v_store(target + first + v * LANES, sums[v]); }
}

void fpi_multiply_sparse(const fpi_program *program, const fpi_tile *tile,
                         const fpi_table_tile *from) {
    const fpi_instruction *dense = program->sparse_product;
    const fpi_layer *layer = &dense->layer;
    const fpi_lines lines = fpi_tile_lines(tile, &dense->target);
    entries row;
    for (size_t r = 0; r < tile->rows; r++) {
        float *target = lines.data + (ptrdiff_t)r * lines.stride;
        memcpy(target, layer->bias, fpi_round_up(layer->neurons, LANES) * sizeof *target);
        for (start_row(&row, tile, from, r); read_entries(&row);) {
            float factors[RUN];
            for (size_t i = 0; i < row.count; i++) {
                factors[i] = (float)row.values[i];
            }
            for (const fpi_instruction *step = program->instructions; step < dense; step++) {
                scale(step, &row, factors);
            }
            size_t first = 0;
            for (; first + (BLOCK - 1) * LANES < layer->neurons; first += BLOCK * LANES) {
                add_rows(layer, &row, factors, first, BLOCK, target);
            }
            for (; first < layer->neurons; first += LANES) {
                add_rows(layer, &row, factors, first, 1, target);
            }
        }
    }
    fpi_activate(dense, tile, NULL);
}
