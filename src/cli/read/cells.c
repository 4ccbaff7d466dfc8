#include "read/cells.h"

#include "numbers.h"

#include <ctype.h>

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static size_t count_leading_digits(span piece) {
    size_t count = 0;
    while (count < piece.length && is_digit(piece.text[count])) {
        count++;
    }
    return count;
}

static bool has_any(span piece, int (*test)(int)) {
    for (size_t i = 0; i < piece.length; i++) {
        if (test((unsigned char)piece.text[i])) {
            return true;
        }
    }
    return false;
}

bool cell_parse(span cell, double *value, char *mark) {
    cell = span_trimmed(cell);
    *mark = (char)(span_has(cell, ',') ? ',' : span_has(cell, '.') ? '.' : 0);
    const char *end = cell.text + cell.length;
    return number_parse(cell.text, end, *mark == ',' ? ',' : '.', value) == end;
}

bool cell_is_number(span cell) {
    double value = 0;
    char mark = 0;
    /* "1," is what the wrong delimiter leaves of "1, 2". */
    return cell_parse(cell, &value, &mark) && cell.text[cell.length - 1] != ',';
}

bool cell_has_digit(span cell) { return has_any(cell, isdigit); }

bool cell_parse_boolean(span cell, double *value) {
    cell = span_trimmed(cell);
    const bool is_true = span_equals_folded(cell, span_of("true"));
    if (!is_true && !span_equals_folded(cell, span_of("false"))) {
        return false;
    }
    *value = is_true;
    return true;
}

bool cell_is_missing(span cell) {
    static const char *const words[] = {"",     "na",   "n/a", "#n/a", "<na>",
                                        "null", "none", "nan", "\\N",  NULL};
    return span_is_among(span_trimmed(cell), words);
}

bool cell_could_be_grouped(span cell) {
    cell = span_trimmed(cell);
    cell = span_after(cell, span_starts_with(cell, "-") || span_starts_with(cell, "+"));
    const size_t whole = count_leading_digits(cell);
    return whole >= 1 && whole <= 3 && cell.text[0] != '0' && cell.length == whole + 4 &&
           count_leading_digits(span_after(cell, whole + 1)) == 3;
}

static bool has_fraction(span cell) {
    for (size_t i = 0; i + 1 < cell.length; i++) {
        if ((cell.text[i] == '.' || cell.text[i] == ',') && is_digit(cell.text[i + 1])) {
            return true;
        }
    }
    return false;
}

static bool stands_for_value(span cell) {
    static const char *const words[] = {"missing", "true", "false", "-", "--", "?", ".", NULL};
    const bool spreadsheet_error =
        cell.length > 1 && cell.text[0] == '#' && !has_any(cell, islower);
    return spreadsheet_error || (cell.length > 0 && cell_is_missing(cell)) ||
           span_is_among(cell, words);
}

bool cell_is_failed_number(span cell, bool only_input) {
    cell = span_trimmed(cell);
    const bool full_width_digit =
        cell.length >= 3 && span_starts_with(cell, "\xEF\xBC") && (cell.text[2] & 0xF0) == 0x90;
    if (stands_for_value(cell) || full_width_digit) {
        return true;
    }
    if (!cell_has_digit(cell)) {
        return false;
    }
    const unsigned char first = (unsigned char)cell.text[0];
    if (!only_input) {
        return isdigit(first) || (first != '_' && ispunct(first));
    }
    const bool letter_for_digit = span_has(span_of("OoIl"), (char)first) &&
                                  count_leading_digits(span_after(cell, 1)) == cell.length - 1;
    return !isalpha(first) || letter_for_digit || has_fraction(cell);
}

bool cell_joins_numbers(span cell) {
    const size_t digits = count_leading_digits(cell);
    return digits > 0 && digits < cell.length &&
           (cell.text[digits] == ';' || cell.text[digits] == '\t');
}

bool cell_says_total(span cell) {
    static const char *const words[] = {"total", "totals", "total:", "grand total", "sum",
                                        "summe", "gesamt", "totale", "totaal",      NULL};
    return cell.length >= 3 && cell.length <= 11 && !is_digit(cell.text[cell.length - 1]) &&
           span_is_among(cell, words);
}

bool cell_is_index(span cell, size_t index) {
    char digits[NUMBER_TEXT_SIZE];
    (void)snprintf(digits, sizeof digits, "%zu", index);
    return span_equals(cell, span_of(digits));
}

bool line_is_comment(span line, char delimiter) {
    line = span_trimmed(line);
    if (!span_starts_with(line, "#")) {
        return false;
    }
    return line.length == 1 || line.text[1] == ' ' ||
           (!span_has(line, delimiter) && has_any(line, islower));
}
