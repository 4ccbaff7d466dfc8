#include "read/doubts.h"

#include "read/cells.h"
#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const char *mark_name(char mark) { return mark == ',' ? "comma" : "point"; }

bool decimal_mark_note(decimal_mark *decimal, char mark, char delimiter, span cell, uint64_t line,
                       size_t column) {
    if (decimal->mark == 0) {
        decimal->mark = mark;
        decimal->first = (cell_place){line, column, excerpt_of(cell)};
    }
    if (mark != decimal->mark) {
        report_set("line %" PRIu64 ", column %zu: %s has a %s, but ", line, column + 1,
                   excerpt_of(cell).text, mark_name(mark));
        if (decimal->first.line > 0) {
            report_append("%s on line %" PRIu64 " has a %s", decimal->first.text.text,
                          decimal->first.line, mark_name(decimal->mark));
        } else {
            report_append("--decimal gives a %s", mark_name(decimal->mark));
        }
        report_append("; use one decimal mark and no thousands separators");
        return false;
    }
    /* Points separate thousands only where commas are decimal, and those places save semicolons. */
    decimal->certain |= (mark == '.' && delimiter != ';') || !cell_could_be_grouped(cell);
    return true;
}

bool decimal_mark_finish(const decimal_mark *decimal) {
    return decimal->mark == 0 || decimal->certain ||
           FAIL("line %" PRIu64 ", column %zu: the %s in %s could mark decimals or thousands; pass "
                "--decimal %s, or save the table without thousands separators",
                decimal->first.line, decimal->first.column + 1, mark_name(decimal->mark),
                decimal->first.text.text, mark_name(decimal->mark));
}

void totals_note(totals_watch *totals, const double *x, size_t width, bool says_total,
                 uint64_t line) {
    if (totals->sums == NULL) {
        totals->sums = allocate(width, sizeof *totals->sums);
        totals->magnitudes = allocate(width, sizeof *totals->magnitudes);
        says_total = false;
    }
    /* A spreadsheet saves rounded cells, but adds up the exact ones. */
    const double tolerance = 0.01;
    bool has_sum = false;
    for (size_t i = 0; says_total && i < width; i++) {
        has_sum |= !isnan(x[i]);
        says_total =
            isnan(x[i]) || fabs(x[i] - totals->sums[i]) <= tolerance * totals->magnitudes[i];
    }
    totals->line = says_total && has_sum ? line : 0;
    for (size_t i = 0; i < width; i++) {
        const double number = isnan(x[i]) ? 0 : x[i];
        totals->sums[i] += number;
        totals->magnitudes[i] += fabs(number);
    }
}

bool totals_finish(const totals_watch *totals) {
    return totals->line == 0 ||
           FAIL("line %" PRIu64 ": this row holds the totals of the others; remove it",
                totals->line);
}

void totals_free(totals_watch *totals) {
    free(totals->sums);
    free(totals->magnitudes);
}

bool row_counts_columns(const span *cells, const column_map *map, size_t width) {
    /* The inputs may be any columns of the array, which may follow an index or an id. */
    bool counts[2] = {true, true};
    for (size_t i = 0; i < width; i++) {
        const size_t column = map->inputs[i];
        counts[0] &= cell_is_index(cells[column], column);
        counts[1] &= map->slots[0] == NOT_AN_INPUT && cell_is_index(cells[column], column - 1);
    }
    return counts[0] || counts[1];
}

bool row_casts_doubt_on_count(const span *cells, const column_map *map, size_t width) {
    /* "0" and "0,1" are ordinary rows among whole numbers. pandas gives each float a fraction. */
    for (size_t i = 0; width <= 2 && i < width; i++) {
        const span cell = cells[map->inputs[i]];
        TRY(span_has(cell, '.') || span_has(cell, ',') || span_has(cell, 'e'));
    }
    return true;
}
