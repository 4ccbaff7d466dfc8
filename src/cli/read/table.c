#include "read/table.h"

#include "numbers.h"
#include "read/cells.h"
#include "read/header.h"
#include "report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const span_list *header_of(const table_reader *table) {
    return table->dialect.header_line > 0 ? &table->dialect.header.cells : NULL;
}

static bool goes_by_features(const input_request *request) {
    return fp_network_feature_name(request->net, 0) != NULL && request->columns.count == 0;
}

/* Ends a message about a line that may never have been meant as a row. */
static bool suggest_preamble(const table_reader *table, uint64_t line) {
    if (table->rows == 0 && table->request->header == HEADER_UNKNOWN) {
        if (header_of(table) == NULL) {
            report_append("; if the line is a header, pass --header");
        } else if (line > table->dialect.header_line) {
            report_append("; if the line is part of the header, pass --skip %" PRIu64, line);
        }
    }
    return false;
}

static bool suggest_decimal_comma(const table_reader *table, const record *row) {
    if (table->dialect.delimiter == ',' && table->request->width == 1 && row->used == 2 &&
        cell_is_number(span_list_at(&row->cells, 0))) {
        report_append("; if the comma is a decimal mark, pass --decimal comma");
    }
    return false;
}

static bool fits_input(const table_reader *table, const record *row, size_t slot) {
    const feature *input = &table->request->features.items[slot];
    const span cell = span_list_at(&row->cells, table->map.inputs[slot]);
    return input->kind == FEATURE_TEXT || cell_is_number(cell) ||
           feature_read_word(input, cell, &(double){0});
}

static bool could_be_row(const table_reader *table, const record *row) {
    for (size_t i = 0; i < table->request->width; i++) {
        TRY(fits_input(table, row, i));
    }
    return true;
}

static bool check_guessed_header(const table_reader *table, const record *row, uint64_t line) {
    const input_request *request = table->request;
    /* The header of an index and an array holds numbers, but has an empty first cell. */
    const bool is_indexed = table->map.slots[0] == NOT_AN_INPUT && request->keep.count == 0 &&
                            span_list_at(&row->cells, 0).length == 0;
    TRY(is_indexed || !could_be_row(table, row) ||
        FAIL("line %" PRIu64 ": this could be a row or a header; pass --header or --no-header",
             line));
    for (size_t i = 0; i < request->width; i++) {
        if (span_list_at(&row->cells, table->map.inputs[i]).length == 0) {
            return FAIL("line %" PRIu64 ", column %zu: the cell is empty; if the line is a header, "
                        "pass --header",
                        line, table->map.inputs[i] + 1);
        }
    }
    return true;
}

static bool take_shape(table_reader *table, const record *row, uint64_t line) {
    const input_request *request = table->request;
    const size_t expected = request->width + request->keep.count;
    const size_t count = row->cells.count;
    /* Empty cells at the end are columns only if the user or the model can mean them. */
    table->columns = request->columns.count > 0 || count < expected ? count
                     : row->used > expected                         ? row->used
                                                                    : expected;
    table->fewest_cells = row->used;
    table->shape_line = line;
    table->cells = allocate(table->columns, sizeof *table->cells);
    if (!columns_map(&table->map, request, header_of(table), table->columns)) {
        char place[NUMBER_TEXT_SIZE];
        (void)snprintf(place, sizeof place, "line %" PRIu64, line);
        report_prefix(place);
        const bool could_be_title =
            header_of(table) == NULL
                ? row->used == 1 && !cell_is_number(span_list_at(&row->cells, 0))
                : goes_by_features(request) &&
                      (table->dialect.header_guessed || table->dialect.header_is_comment);
        if (could_be_title) {
            report_append("; if the line is a title, pass --skip %" PRIu64, line);
        }
        return suggest_decimal_comma(table, row);
    }
    /* A short row must not pass for one with missing values. */
    for (size_t c = table->fewest_cells; c < table->columns; c++) {
        table->fewest_cells = table->map.slots[c] != NOT_AN_INPUT ? c + 1 : table->fewest_cells;
    }
    return !table->dialect.header_guessed || check_guessed_header(table, row, line);
}

static bool take_shape_from_first_row(table_reader *table) {
    source *from = table->from;
    const source_position start = from->position;
    const char delimiter = table->dialect.delimiter;
    from->holding = true;
    uint64_t number = 0;
    do {
        span line;
        const source_result result = source_next_line(from, true, &line);
        TRY(result == SOURCE_LINE || (result == SOURCE_END && FAIL("there are no rows")));
        number = from->position.line;
        TRY(record_split(&table->row, line_is_comment(line, delimiter) ? span_of("") : line, number,
                         delimiter, from));
    } while (table->row.filled == 0);
    from->position = start;
    from->holding = false;
    TRY(table->request->header != HEADER_UNKNOWN ||
        header_find_features(&table->row.cells, table->request) == FEATURES_ABSENT ||
        FAIL("line %" PRIu64 ": this could be a row, or a header of the model's feature names; "
             "pass --header or --no-header",
             number));
    return take_shape(table, &table->row, number);
}

bool table_open(table_reader *table, source *from, const input_request *request, size_t capacity) {
    *table =
        (table_reader){.from = from,
                       .request = request,
                       .values = values_make(request, capacity),
                       .decimal = {.mark = request->decimal, .certain = request->decimal != 0}};
    TRY(dialect_find(&table->dialect, from, request));
    return header_of(table) != NULL
               ? take_shape(table, &table->dialect.header, table->dialect.header_line)
               : take_shape_from_first_row(table);
}

/* Returns the end of a text cell that libcsv would leave as it is, or NULL. */
static const char *take_plain_text(span rest, char ending, span *cell) {
    const char *end = memchr(rest.text, ending, rest.length);
    const span whole = {rest.text, end != NULL ? (size_t)(end - rest.text) : rest.length};
    *cell = ending == '"' ? whole : span_trimmed(whole);
    const bool plain = whole.length < RECORD_CELL_LIMIT && !span_has(whole, '"') &&
                       (cell->length > 0 || ending != ' ');
    return plain ? whole.text + whole.length : NULL;
}

/* The fast path, three times libcsv's speed: a line of finite numbers and of text without inner
 * quotes, parsed where it lies. For anything else it returns false, and read_any_row decides. */
static bool read_plain_row(table_reader *table, span line, size_t row) {
    const feature *inputs = table->request->features.items;
    double *x = table->values.numbers + row * table->request->width;
    const char *(*parse)(const char *, const char *, char, double *) =
        table->request->features.are_rounded ? number_parse_rounded : number_parse;
    size_t empty_cells = 0;
    const char delimiter = table->dialect.delimiter;
    const bool mark_known = table->decimal.certain && table->decimal.mark != delimiter;
    const char mark = (char)(mark_known ? table->decimal.mark : '\n'); /* which no line holds */
    const char *at = line.text;
    const char *const end = at + line.length;
    const size_t columns = table->columns;
    const int32_t *slots = table->map.slots;
    span *cells = table->cells;
    for (size_t c = 0; c < columns; c++) {
        TRY(c == 0 || (at < end && *at++ == delimiter));
        while (at < end && *at == ' ') {
            at++;
        }
        const bool quoted = at < end && *at == '"';
        const char *const start = at + quoted;
        const int32_t slot = slots[c];
        const bool takes_number = slot != NOT_AN_INPUT && inputs[slot].kind == FEATURE_NUMBER;
        at = takes_number ? parse(start, end, mark, &x[slot]) : NULL;
        if (at != NULL) {
            TRY(number_fits_float(x[slot]));
            cells[c] = (span){start, (size_t)(at - start)};
        } else {
            at = take_plain_text((span){start, (size_t)(end - start)},
                                 (char)(quoted ? '"' : delimiter), &cells[c]);
            TRY(at != NULL && (slot == NOT_AN_INPUT ||
                               values_set_word(&table->values, row, (size_t)slot, cells[c])));
            empty_cells += span_trimmed(cells[c]).length == 0;
        }
        TRY(!quoted || (at < end && *at++ == '"'));
    }
    return empty_cells < columns && (at == end || (at + 1 == end && *at == delimiter));
}

static bool refuse_cell(const table_reader *table, uint64_t line, size_t column,
                        const char *cause) {
    report_set("line %" PRIu64 ", column %zu", line, column + 1);
    if (header_of(table) != NULL) {
        report_append(" (%s)", excerpt_of(span_list_at(header_of(table), column)).text);
    }
    const span cell = span_trimmed(table->cells[column]);
    if (cell.length == 0) {
        report_append(": the cell is empty");
        if (table->request->features.imputed > 0) {
            report_append(", and the model does not impute this column");
        }
        return false;
    }
    report_append(": %s %s", excerpt_of(cell).text, cause);
    return false;
}

static bool read_cell(table_reader *table, uint64_t line, size_t row, size_t column) {
    const span cell = table->cells[column];
    const size_t slot = (size_t)table->map.slots[column];
    if (values_set_word(&table->values, row, slot, cell)) {
        return true;
    }
    if (table->request->features.items[slot].kind == FEATURE_TEXT) {
        return refuse_cell(table, line, column, "holds a NUL byte");
    }
    double *value = &table->values.numbers[row * table->request->width + slot];
    char mark = 0;
    if (!cell_parse(cell, value, &mark)) {
        const bool grouped = span_has(cell, ',') && cell_has_digit(cell);
        (void)refuse_cell(table, line, column,
                          grouped ? "is not a plain number, without thousands separators"
                                  : "is not a number");
        return cell.length > 0 && !grouped && suggest_preamble(table, line);
    }
    if (!number_fits_float(*value) && cell_has_digit(cell)) {
        return refuse_cell(table, line, column, "is too large for float32");
    }
    return mark == 0 ||
           decimal_mark_note(&table->decimal, mark, table->dialect.delimiter, cell, line, column);
}

/* Reads table->row, which libcsv has split. */
static bool read_any_row(table_reader *table, uint64_t line, size_t place) {
    const record *row = &table->row;
    const bool is_short = row->filled > 0 && row->cells.count < table->fewest_cells;
    if (is_short || row->used > table->columns) {
        const size_t count = is_short ? row->cells.count : row->used;
        report_set("line %" PRIu64 ", column %zu: the row has %zu column%s, but line %" PRIu64
                   " has %zu",
                   line, (is_short ? count : table->columns) + 1, count, plural(count),
                   table->shape_line, is_short ? table->fewest_cells : table->columns);
        return suggest_decimal_comma(table, row);
    }
    for (size_t c = 0; c < table->columns; c++) {
        table->cells[c] = span_list_at(&row->cells, c);
        TRY(table->map.slots[c] == NOT_AN_INPUT || read_cell(table, line, place, c));
    }
    return true;
}

static bool holds_text(const table_reader *table, size_t column) {
    const int32_t slot = table->map.slots[column];
    return slot == NOT_AN_INPUT || table->request->features.items[slot].kind != FEATURE_NUMBER;
}

/* Where the first column is text, "# 12,0.5,0.25" could as well be a row. */
static bool pass_comment(table_reader *table, span text, uint64_t line) {
    const record *row = &table->row;
    const char delimiter = table->dialect.delimiter;
    const bool is_doubtful = holds_text(table, 0) && line != table->dialect.header_line &&
                             record_split(&table->row, text, line, delimiter, NULL) &&
                             row->cells.count >= table->fewest_cells &&
                             row->used <= table->columns && could_be_row(table, row);
    return !is_doubtful || FAIL("line %" PRIu64 ", column 1: this could be a comment or a row; "
                                "remove the line, or put its first cell in quotes",
                                line);
}

static bool refuse_empty_line(uint64_t line) {
    return FAIL("line %" PRIu64 ", column 1: the cell is empty; to pass over empty lines in a "
                "single column, pass --skip-empty",
                line);
}

/* Rows that are all missing values look empty: "," in general, and a blank line in a single column.
 * There, a pair of quotes leaves no doubt that the line is a row. Sets `*is_row`. */
static bool judge_empty_row(table_reader *table, span text, uint64_t line, bool *is_row) {
    const input_request *request = table->request;
    const bool imputes = request->features.imputed > 0;
    const bool is_quoted = table->columns == 1 && span_has(text, '"');
    *is_row = false;
    if (request->empty_rows == EMPTY_ROWS_SKIPPED ||
        (table->columns > 1 && table->row.cells.count <= 1)) {
        return true;
    }
    *is_row = request->empty_rows == EMPTY_ROWS_SCORED || (imputes && is_quoted);
    if (*is_row) {
        return true;
    }
    TRY(!imputes ||
        FAIL("line %" PRIu64 ": this could be an empty row, or a row of missing values; "
             "pass --skip-empty or --score-empty",
             line));
    table->gap_line = table->gap_line > 0 ? table->gap_line : line;
    return !is_quoted || refuse_empty_line(line);
}

static bool check_earlier_lines(table_reader *table, uint64_t line) {
    const size_t width = table->request->width;
    TRY(table->gap_line == 0 || table->columns > 1 || refuse_empty_line(table->gap_line));
    const bool could_be_header = header_of(table) == NULL || table->dialect.header_is_comment;
    if (table->rows == 0 && could_be_header && table->request->header == HEADER_UNKNOWN &&
        row_counts_columns(table->cells, &table->map, width)) {
        table->counting_line = line;
    }
    if (table->rows == 1 && table->counting_line > 0 &&
        row_casts_doubt_on_count(table->cells, &table->map, width)) {
        return FAIL("line %" PRIu64 ": this could be a row, or the header 0, 1, 2 ... that pandas "
                    "writes; pass --header or --no-header",
                    table->counting_line);
    }
    return true;
}

/* A model with a default for unknown categories would hide a misspelt one. */
static void note_unknown_category(table_reader *table, uint64_t line) {
    for (size_t i = 0; i < table->request->width && table->unknown.line == 0; i++) {
        const feature *input = &table->request->features.items[i];
        const size_t column = table->map.inputs[i];
        const span cell = table->cells[column];
        if (input->kind == FEATURE_TEXT && feature_find_category(input, cell) == NULL &&
            !(input->is_imputed && cell_is_missing(cell))) {
            table->unknown = (cell_place){line, column, excerpt_of(cell)};
        }
    }
}

static bool accept_row(table_reader *table, uint64_t line, batch *out) {
    const input_request *request = table->request;
    TRY(check_earlier_lines(table, line));
    if (table->values.copied_bytes > 0) {
        note_unknown_category(table, line);
    }
    if (table->columns > request->features.numbers) {
        bool says_total = false;
        for (size_t c = 0; c < table->columns; c++) {
            says_total |= holds_text(table, c) && cell_says_total(table->cells[c]);
        }
        totals_note(&table->totals, table->values.numbers + out->rows * request->width,
                    request->width, says_total, line);
    }
    for (size_t i = 0; i < table->map.kept_count; i++) {
        span_list_append(&out->kept, table->cells[table->map.kept[i]]);
    }
    table->rows++;
    table->values.lines[out->rows++] = line;
    return true;
}

static bool read_line(table_reader *table, span text, batch *out) {
    const uint64_t line = table->from->position.line;
    const char delimiter = table->dialect.delimiter;
    if (line_is_comment(text, delimiter)) {
        return pass_comment(table, text, line);
    }
    if (!read_plain_row(table, text, out->rows)) {
        TRY(record_split(&table->row, text, line, delimiter, table->from));
        bool is_row = table->row.filled > 0;
        TRY(is_row || judge_empty_row(table, text, line, &is_row));
        if (!is_row) {
            return true;
        }
        TRY(read_any_row(table, line, out->rows));
    }
    return accept_row(table, line, out);
}

static bool fill(table_reader *table, batch *out) {
    while (!batch_is_full(out) && table->values.copied_bytes < BATCH_TEXT_SIZE) {
        span text;
        const bool waits = out->rows == 0 || table->request->fills_batches;
        const source_result result = source_next_line(table->from, waits, &text);
        if (result == SOURCE_END) {
            return decimal_mark_finish(&table->decimal) && totals_finish(&table->totals);
        }
        if (result != SOURCE_LINE) {
            return result == SOURCE_NOT_YET;
        }
        TRY(read_line(table, text, out));
    }
    return true;
}

bool table_read(table_reader *table, batch *out) {
    values_clear(&table->values);
    return fill(table, out) && values_describe(&table->values, out->rows, out->table);
}

void table_print_notes(const table_reader *table, const char *name) {
    if (table->rows == 0) {
        (void)fprintf(stderr, "fwdprop: %s: there is a header, but no rows\n", name);
    }
    if (table->gap_line > 0) {
        (void)fprintf(stderr,
                      "fwdprop: %s: rows of empty cells were passed over, first on line "
                      "%" PRIu64 "\n",
                      name, table->gap_line);
    }
    if (table->unknown.line > 0) {
        (void)fprintf(
            stderr,
            "fwdprop: %s: unknown categories got the model's default, first on line %" PRIu64
            ", column %zu: ",
            name, table->unknown.line, table->unknown.column + 1);
        print_visibly(stderr, table->unknown.text.text);
        (void)fputc('\n', stderr);
    }
    if (header_of(table) == NULL && table->request->header != HEADER_ABSENT &&
        table->request->width > 1 && goes_by_features(table->request)) {
        (void)fprintf(stderr,
                      "fwdprop: %s: there is no header, so the columns were taken to be in the "
                      "model's order; --no-header confirms that\n",
                      name);
    }
}

void table_close(table_reader *table) {
    record_free(&table->dialect.header);
    record_free(&table->row);
    columns_free(&table->map);
    totals_free(&table->totals);
    values_free(&table->values);
    free(table->cells);
}
