#include "read/table.h"

#include "numbers.h"
#include "read/cells.h"
#include "read/header.h"
#include "report.h"

#include <inttypes.h>
#include <math.h>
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
    for (size_t i = 0; table->dialect.header_guessed && i < request->width; i++) {
        if (span_list_at(&row->cells, table->map.inputs[i]).length == 0) {
            return FAIL("line %" PRIu64 ", column %zu: the cell is empty; if the line is a header, "
                        "pass --header",
                        line, table->map.inputs[i] + 1);
        }
    }
    return true;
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
        header_find_features(&table->row.cells, table->request->net) == FEATURES_ABSENT ||
        FAIL("line %" PRIu64 ": this could be a row, or a header of the model's feature names; "
             "pass --header or --no-header",
             number));
    return take_shape(table, &table->row, number);
}

bool table_open(table_reader *table, source *from, const input_request *request) {
    *table =
        (table_reader){.from = from,
                       .request = request,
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
static bool read_plain_row(table_reader *table, span line, float *x) {
    const char delimiter = table->dialect.delimiter;
    const bool mark_known = table->decimal.certain && table->decimal.mark != delimiter;
    const char mark = (char)(mark_known ? table->decimal.mark : '\n'); /* which no line holds */
    const char *at = line.text;
    const char *const end = at + line.length;
    for (size_t c = 0; c < table->columns; c++) {
        TRY(c == 0 || (at < end && *at++ == delimiter));
        while (at < end && *at == ' ') {
            at++;
        }
        const bool quoted = at < end && *at == '"';
        const char *const start = at + quoted;
        const int32_t slot = table->map.slots[c];
        if (slot != NOT_AN_INPUT) {
            at = number_parse(start, end, mark, &x[slot]);
            TRY(at != NULL && isfinite(x[slot]));
            table->cells[c] = (span){start, (size_t)(at - start)};
        } else {
            at = take_plain_text((span){start, (size_t)(end - start)},
                                 (char)(quoted ? '"' : delimiter), &table->cells[c]);
            TRY(at != NULL);
        }
        TRY(!quoted || (at < end && *at++ == '"'));
    }
    return at == end || (at + 1 == end && *at == delimiter);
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
        return false;
    }
    report_append(": %s %s", excerpt_of(cell).text, cause);
    return false;
}

static bool read_number(table_reader *table, uint64_t line, size_t column, float *value) {
    const span cell = table->cells[column];
    char mark = 0;
    if (!cell_parse(cell, value, &mark)) {
        const bool grouped = span_has(cell, ',') && cell_has_digit(cell);
        (void)refuse_cell(table, line, column,
                          grouped ? "is not a plain number, without thousands separators"
                                  : "is not a number");
        return cell.length > 0 && !grouped && suggest_preamble(table, line);
    }
    if (isinf(*value) && cell_has_digit(cell)) {
        return refuse_cell(table, line, column, "is too large for float32");
    }
    return mark == 0 ||
           decimal_mark_note(&table->decimal, mark, table->dialect.delimiter, cell, line, column);
}

/* Reads table->row, which libcsv has split. */
static bool read_any_row(table_reader *table, uint64_t line, float *x) {
    const record *row = &table->row;
    const bool is_short = row->cells.count < table->fewest_cells;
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
        const int32_t slot = table->map.slots[c];
        TRY(slot == NOT_AN_INPUT || read_number(table, line, c, &x[slot]));
    }
    return true;
}

/* Where the first column is text, "# 12,0.5,0.25" could as well be a row. */
static bool pass_comment(table_reader *table, span text, uint64_t line) {
    const record *row = &table->row;
    const char delimiter = table->dialect.delimiter;
    bool could_be_row = table->map.slots[0] == NOT_AN_INPUT && line != table->dialect.header_line &&
                        record_split(&table->row, text, line, delimiter, NULL) &&
                        row->cells.count >= table->fewest_cells && row->used <= table->columns;
    for (size_t i = 0; could_be_row && i < table->request->width; i++) {
        could_be_row = cell_is_number(span_list_at(&row->cells, table->map.inputs[i]));
    }
    return !could_be_row || FAIL("line %" PRIu64 ", column 1: this could be a comment or a row; "
                                 "remove the line, or put its first cell in quotes",
                                 line);
}

static bool refuse_empty_line(uint64_t line) {
    return FAIL("line %" PRIu64 ", column 1: the cell is empty; to pass over empty lines in a "
                "single column, pass --skip-empty",
                line);
}

/* Rows that are all missing values look empty: "," in general, and a blank line in a single column.
 * There, a pair of quotes leaves no doubt that the line is a row. */
static bool pass_empty_row(table_reader *table, span text, uint64_t line) {
    if (table->request->skip_empty || (table->columns > 1 && table->row.cells.count <= 1)) {
        return true;
    }
    table->gap_line = table->gap_line > 0 ? table->gap_line : line;
    return table->columns > 1 || !span_has(text, '"') || refuse_empty_line(line);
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

static bool accept_row(table_reader *table, uint64_t line, const float *x, batch *out) {
    TRY(check_earlier_lines(table, line));
    if (table->columns > table->request->width) {
        bool says_total = false;
        for (size_t c = 0; c < table->columns; c++) {
            says_total |= table->map.slots[c] == NOT_AN_INPUT && cell_says_total(table->cells[c]);
        }
        totals_note(&table->totals, x, table->request->width, says_total, line);
    }
    for (size_t i = 0; i < table->map.kept_count; i++) {
        span_list_append(&out->kept, table->cells[table->map.kept[i]]);
    }
    table->rows++;
    out->rows++;
    return true;
}

static bool read_line(table_reader *table, span text, batch *out) {
    const uint64_t line = table->from->position.line;
    const char delimiter = table->dialect.delimiter;
    float *x = out->x + out->rows * table->request->width;
    if (line_is_comment(text, delimiter)) {
        return pass_comment(table, text, line);
    }
    if (!read_plain_row(table, text, x)) {
        TRY(record_split(&table->row, text, line, delimiter, table->from));
        if (table->row.filled == 0) {
            return pass_empty_row(table, text, line);
        }
        TRY(read_any_row(table, line, x));
    }
    return accept_row(table, line, x, out);
}

bool table_read(table_reader *table, batch *out) {
    while (!batch_is_full(out)) {
        span text;
        const source_result result = source_next_line(table->from, out->rows == 0, &text);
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
    free(table->cells);
}
