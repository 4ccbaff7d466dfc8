/* From a table to scratch memory. Cells pass through float64 a run at a time, unless they are bare
 * numbers for float32. */
#include "kernels/io/tables.h"

#include "kernels/unit.h"
#include "platform/memory.h"
#include "table/cells.h"
#include "table/numbers.h"

#include <math.h>

enum {
    RUN = 256,
    BYTES_AHEAD = 1024,
    COLUMNS_AHEAD = 4, /* to fetch; a wide table has more streams than the CPU follows */
};

/* Where the input goes: to one of the two. The steps count elements. */
typedef struct {
    float *floats;
    double *doubles;
    size_t row_step;
    size_t column_step;
} destination;

/* Cells of a block, down a column or along a row. */
typedef struct {
    const fpi_block *block;
    size_t row; /* in the tile */
    size_t column;
    size_t count;
    bool goes_down;
} run;

typedef struct {
    const fpi_tile *tile;
    const fpi_table_tile *from;
    const fpi_place *place;
    destination to;
    size_t first_column; /* of the block at hand */
    bool fetches_ahead;  /* as the tile before has not fetched the cells */
} loader;

void fpi_convert_numbers(fp_type type, const char *source, ptrdiff_t stride, size_t count,
                         double *target) {
    if (stride == (ptrdiff_t)fpi_type_size(type)) {
        fpi_convert(type, source, true, 0, count, false, target);
    } else {
        fpi_convert(type, source, false, stride, count, false, target);
    }
}

/* Most columns of int64 fit int32, which converts in half the time. False if these don't. */
INLINE bool convert_small_integers(const char *restrict source, size_t count,
                                   float *restrict target) {
    uint64_t any = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, source + i * sizeof bits, sizeof bits);
        any |= bits - (uint64_t)INT32_MIN;
        target[i] = (float)(int32_t)bits;
    }
    return any <= UINT32_MAX;
}

static void convert_to_floats(fp_type type, const char *source, size_t count, float *target) {
    if (type != FWDPROP_INT64 || !convert_small_integers(source, count, target)) {
        fpi_convert(type, source, true, 0, count, true, target);
    }
}

/* Without a branch, as missing values come at random. */
INLINE void blank(double *restrict numbers, const uint8_t *restrict mask, ptrdiff_t stride,
                  size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, numbers + i, sizeof bits);
        bits |= -(uint64_t)(mask[(ptrdiff_t)i * stride] != 0) >> 1; /* a NaN, whatever they were */
        memcpy(numbers + i, &bits, sizeof bits);
    }
}

static void blank_invalid(double *numbers, const uint8_t *validity, size_t first, size_t count) {
    uint8_t mask[RUN + 16];
    for (size_t byte = first / 8; byte * 8 < first + count; byte++) {
        const uint64_t bit_in_each_byte =
            (uint8_t)~validity[byte] * UINT64_C(0x0101010101010101) & 0x8040201008040201U;
        memcpy(mask + (byte - first / 8) * 8, &bit_in_each_byte, sizeof bit_in_each_byte);
    }
    blank(numbers, mask + first % 8, 1, count);
}

static const char *first_cell(const loader *self, const run *cells) {
    return fpi_block_cell(cells->block, self->from->first_row + cells->row, cells->column);
}

static void read_numbers(const loader *self, const run *cells, double *numbers) {
    const fpi_block *block = cells->block;
    const ptrdiff_t row = (ptrdiff_t)(self->from->first_row + cells->row);
    const ptrdiff_t column = (ptrdiff_t)cells->column;
    if (block->form == FPI_FORM_DECIMALS) {
        fpi_convert_decimals(block, first_cell(self, cells), cells->count, numbers);
    } else {
        fpi_convert_numbers(block->type, first_cell(self, cells),
                            cells->goes_down ? block->row_stride : block->column_stride,
                            cells->count, numbers);
    }
    if (block->mask != NULL) {
        const uint8_t *mask =
            block->mask + row * block->mask_row_stride + column * block->mask_column_stride;
        const ptrdiff_t stride =
            cells->goes_down ? block->mask_row_stride : block->mask_column_stride;
        if (stride == 1) {
            blank(numbers, mask, 1, cells->count);
        } else {
            blank(numbers, mask, stride, cells->count);
        }
    }
    const size_t bit = block->first_bit + (size_t)row;
    if (block->validity != NULL && cells->goes_down) {
        blank_invalid(numbers, block->validity, bit, cells->count);
    } else if (block->validity != NULL && !fpi_bit_at(block->validity, bit)) {
        blank(numbers, &(uint8_t){1}, 0, cells->count);
    }
}

static void read_cells(const loader *self, const run *cells, double *numbers) {
    const fpi_table_tile *from = self->from;
    fpi_cell cell;
    for (size_t i = 0; i < cells->count; i++) {
        const size_t row = cells->row + (cells->goes_down ? i : 0);
        const size_t own_column = cells->column + (cells->goes_down ? 0 : i);
        const size_t column = self->first_column + own_column;
        numbers[i] = 0;
        if (!from->inputs->columns[column].is_used) {
            continue;
        }
        fpi_cell_read(from->table, cells->block, from->first_row + row, own_column, &cell);
        const bool wants_text = fpi_model_is_text(from->model, column);
        if (cell.kind == FPI_CELL_TEXT && wants_text) {
            numbers[i] = fpi_vocabulary_find(&from->model->vocabulary, cell.text, cell.length);
        } else if (cell.kind == FPI_CELL_NUMBER && (!wants_text || isnan(cell.number))) {
            numbers[i] = cell.number;
        } else {
            self->tile->hooks->fail(self->tile, &(fpi_failure){.row = row, .column = column});
        }
    }
}

/* The next two give false if the cells must be read one by one. */
static bool read_text(const loader *self, const fpi_block *block, size_t row, size_t count,
                      double *codes) {
    fpi_text_span texts[RUN];
    if (!fpi_cells_read_text(block, row, count, texts)) {
        return false;
    }
    fpi_vocabulary_find_all(&self->from->model->vocabulary, texts, count, codes);
    return true;
}

/* Looks each entry of a short dictionary up once. */
static bool read_coded_text(const loader *self, const run *cells, double *numbers) {
    const fpi_table_tile *from = self->from;
    const fpi_block *entries = fpi_table_inner(from->table, cells->block);
    if (entries->rows > cells->count) {
        return false;
    }
    double codes[RUN];
    fpi_cell cell;
    const bool has_codes = read_text(self, entries, 0, entries->rows, codes);
    for (size_t i = 0; i < entries->rows && !has_codes; i++) {
        fpi_cell_read(from->table, entries, i, 0, &cell);
        if (cell.kind != FPI_CELL_TEXT) {
            return false;
        }
        codes[i] = fpi_vocabulary_find(&from->model->vocabulary, cell.text, cell.length);
    }
    read_numbers(self, cells, numbers);
    for (size_t i = 0; i < cells->count; i++) {
        if (numbers[i] >= (double)(int64_t)entries->rows) {
            return false;
        }
        numbers[i] = numbers[i] >= 0 ? codes[(int64_t)numbers[i]] : NAN;
    }
    return true;
}

static bool read_text_column(const loader *self, const run *cells, double *numbers) {
    const fpi_block *block = cells->block;
    if (!cells->goes_down ||
        !fpi_model_is_text(self->from->model, self->first_column + cells->column)) {
        return false;
    }
    return block->form == FPI_FORM_TYPED && block->inner != 0
               ? read_coded_text(self, cells, numbers)
               : read_text(self, block, self->from->first_row + cells->row, cells->count, numbers);
}

INLINE void scatter(const destination *to, size_t at, size_t step, const double *restrict numbers,
                    size_t count) {
    for (size_t i = 0; to->doubles != NULL && i < count; i++) {
        to->doubles[at + i * step] = numbers[i];
    }
    for (size_t i = 0; to->floats != NULL && i < count; i++) {
        to->floats[at + i * step] = (float)numbers[i];
    }
}

static void load_run(const loader *self, const run *cells, bool is_plain) {
    const destination to = self->to;
    const size_t at =
        cells->row * to.row_step + (self->first_column + cells->column) * to.column_step;
    const size_t step = cells->goes_down ? to.row_step : to.column_step;
    double buffer[RUN];
    double *numbers = to.doubles != NULL && step == 1 ? to.doubles + at : buffer;
    if (is_plain) {
        read_numbers(self, cells, numbers);
    } else if (!read_text_column(self, cells, numbers)) {
        read_cells(self, cells, numbers);
    }
    if (step != 1) {
        scatter(&to, at, step, numbers, cells->count);
    } else if (numbers == buffer) {
        scatter(&to, at, 1, numbers, cells->count);
    }
}

/* The start of a run; the CPU fetches the rest by itself. These two are inline because GCC drops
 * calls to a function that only prefetches. */
INLINE void prefetch_run(const char *start, ptrdiff_t stride, size_t count) {
    const size_t bytes = stride > 0 && stride <= FPI_CACHE_LINE ? count * (size_t)stride : 0;
    for (size_t i = 0; i <= fpi_min(bytes, BYTES_AHEAD); i += FPI_CACHE_LINE) {
        FPI_PREFETCH(start + i);
    }
}

INLINE void prefetch_column(const loader *self, const fpi_block *block, ptrdiff_t column) {
    const ptrdiff_t row = (ptrdiff_t)self->from->first_row;
    if (self->fetches_ahead && block->data != NULL && !fpi_block_lies_by_row(block)) {
        prefetch_run(fpi_block_cell(block, (size_t)row, (size_t)column), block->row_stride,
                     self->tile->rows);
    }
    if (block->mask != NULL) {
        prefetch_run((const char *)block->mask + row * block->mask_row_stride +
                         column * block->mask_column_stride,
                     block->mask_row_stride, self->tile->rows);
    }
    if (block->validity != NULL) {
        FPI_PREFETCH(block->validity + (block->first_bit + (size_t)row) / 8);
    }
}

/* Rows of numbers that follow each other are converted in one sweep, and then loaded as float32
 * input is. That spares a strided read, or a short run, for each line of the tile. */
static bool load_packed_rows(const loader *self, const fpi_block *block) {
    enum { FLOATS = 4096, ROW_UNIT = 2 * LANES };
    const fpi_tile *tile = self->tile;
    if (self->to.floats == NULL || tile->rows < ROW_UNIT || block->width < 2 ||
        block->width > FLOATS / ROW_UNIT || !fpi_block_is_packed(block)) {
        return false;
    }
    fpi_place columns = *self->place;
    columns.first = self->first_column;
    columns.width = block->width;
    const size_t step = FLOATS / block->width / ROW_UNIT * ROW_UNIT;
    float floats[FLOATS];
    fpi_tile part = *tile;
    for (size_t row = 0; row < tile->rows; row += step) {
        const char *source = first_cell(self, &(run){.block = block, .row = row});
        const bool is_ready =
            block->type == FWDPROP_FLOAT32 && (uintptr_t)source % sizeof(float) == 0;
        part.rows = fpi_min(step, tile->rows - row);
        part.scratch = tile->scratch + row * self->to.row_step;
        if (!is_ready) {
            convert_to_floats(block->type, source, part.rows * block->width, floats);
        }
        const fpi_matrix matrix =
            fpi_row_major(is_ready ? (const void *)source : floats, block->width);
        fpi_load(&part, &columns, &matrix);
    }
    return true;
}

/* Bare numbers that lie as the tile's lines do go straight into those. */
static bool load_lines(const loader *self, const fpi_block *block) {
    const bool by_column = self->tile->layout == FPI_BY_COLUMN;
    const size_t length = by_column ? self->tile->rows : block->width;
    const ptrdiff_t along = by_column ? block->row_stride : block->column_stride;
    if (self->to.floats == NULL || !fpi_block_is_bare(block) ||
        along != (ptrdiff_t)fpi_type_size(block->type)) {
        return false;
    }
    const char *source = fpi_block_cell(block, self->from->first_row, 0);
    float *target = self->to.floats + self->first_column * self->to.column_step;
    for (size_t line = 0; line < (by_column ? block->width : self->tile->rows); line++) {
        if (by_column && line + COLUMNS_AHEAD < block->width) {
            prefetch_column(self, block, (ptrdiff_t)(line + COLUMNS_AHEAD));
        }
        convert_to_floats(block->type, source, length, target);
        source += by_column ? block->column_stride : block->row_stride;
        target += by_column ? self->to.column_step : self->to.row_step;
    }
    return true;
}

static void load_block(const loader *self, const fpi_block *block) {
    const bool *is_text = self->from->model->is_text;
    const bool is_plain =
        (fpi_block_is_plain(block) || block->form == FPI_FORM_DECIMALS) &&
        (is_text == NULL || memchr(is_text + self->first_column, true, block->width) == NULL);
    if (is_plain && (load_packed_rows(self, block) || load_lines(self, block))) {
        return;
    }
    const size_t rows = self->tile->rows;
    const bool goes_down =
        self->tile->layout == FPI_BY_COLUMN || (rows > 1 && !fpi_block_lies_by_row(block));
    const size_t length = goes_down ? rows : block->width;
    for (size_t line = 0; line < (goes_down ? block->width : rows); line++) {
        if (goes_down && line + COLUMNS_AHEAD < block->width) {
            prefetch_column(self, block, (ptrdiff_t)(line + COLUMNS_AHEAD));
        }
        for (size_t i = 0; i < length; i += RUN) {
            const run cells = {block, goes_down ? i : line, goes_down ? line : i,
                               fpi_min(RUN, length - i), goes_down};
            load_run(self, &cells, is_plain);
        }
    }
}

void fpi_load_table(const fpi_tile *tile, const fpi_place *place, const fpi_table_tile *from,
                    double *doubles) {
    const fpi_blocks *blocks = &from->table->blocks;
    const fpi_lines lines = fpi_tile_lines(tile, place);
    loader self = {.tile = tile,
                   .from = from,
                   .place = place,
                   .to = {.floats = doubles == NULL ? lines.data : NULL,
                          .doubles = doubles != NULL ? double_lines(tile, place, doubles) : NULL,
                          .row_step = row_step(tile, place),
                          .column_step = column_step(tile)},
                   .fetches_ahead = tile->rows > 1 && tile->upcoming.later_bytes == 0};
    for (size_t i = 0; i < blocks->count; i++) {
        if (tile->rows > 1 && i + COLUMNS_AHEAD < blocks->count) {
            prefetch_column(&self, &blocks->items[i + COLUMNS_AHEAD], 0);
        }
        load_block(&self, &blocks->items[i]);
        self.first_column += blocks->items[i].width;
    }
}

void fpi_store_doubles(const fpi_tile *tile, const fpi_place *place, double *target) {
    const float *source = fpi_tile_lines(tile, place).data;
    const size_t across = column_step(tile);
    for (size_t row = 0; row < tile->rows; row++, source += row_step(tile, place)) {
        for (size_t i = 0; i < place->width; i++) {
            *target++ = source[i * across];
        }
    }
}
