#include "read/dialect.h"

#include "read/cells.h"
#include "read/columns.h"
#include "read/header.h"
#include "report.h"

#include <string.h>

/* Lines with content that are searched for a good row. */
enum { SEARCHED_LINES = 100 };

/* Tabs and semicolons come first because their cells may hold commas, and all may hold spaces. */
static const char usual_delimiters[] = "\t;, ";

typedef struct {
    source *from;
    const input_request *request;
    bool named;
    char delimiters[sizeof usual_delimiters];
    source_position start;
    source_position line_start;
    span line;
    record row;
    bool failed;

    /* The line that gave the delimiter away: a good row, or a header with the names asked for. */
    char delimiter;
    uint64_t sample_line;
    size_t sample_columns;
    bool sample_is_header;
} search;

static bool next_line(search *s) {
    s->line_start = s->from->position;
    const source_result result = source_next_line(s->from, true, &s->line);
    s->failed |= result == SOURCE_FAILED;
    return result == SOURCE_LINE;
}

static bool go_to(search *s, source_position position) {
    s->from->position = position;
    return next_line(s);
}

/* Splits the current line afresh. If that fails, only the one line is used up. */
static bool split(search *s, record *row, char delimiter) {
    TRY(go_to(s, s->line_start));
    const bool ok = record_split(row, s->line, s->line_start.line + 1, delimiter, s->from);
    const source_position end = s->from->position;
    TRY(go_to(s, s->line_start) && ok);
    s->from->position = end;
    return true;
}

static size_t count_numbers(const record *row) {
    size_t numbers = 0;
    for (size_t c = 0; c < row->used; c++) {
        numbers += cell_is_number(span_list_at(&row->cells, c));
    }
    return numbers;
}

static bool has_requested_names(const search *s) {
    return s->named && columns_are_named_in(s->request, &s->row.cells);
}

static size_t count_booleans(const record *row) {
    size_t booleans = 0;
    for (size_t c = 0; c < row->used; c++) {
        booleans += cell_parse_boolean(span_list_at(&row->cells, c), &(double){0});
    }
    return booleans;
}

static bool is_good_row(const search *s, char delimiter) {
    const feature_list *features = &s->request->features;
    const size_t numbers = count_numbers(&s->row) + count_booleans(&s->row);
    const size_t others = s->row.filled - numbers;
    if (numbers == 0 || others == 0) {
        return numbers > 0;
    }
    size_t missing = 0;
    for (size_t c = 0; c < s->row.cells.count; c++) {
        const span cell = span_list_at(&s->row.cells, c);
        TRY(!cell_joins_numbers(cell));
        missing += missing < features->imputed && cell_is_missing(cell);
    }
    /* Spaces also split titles, such as "Report 2024". */
    const bool others_expected = others <= s->request->keep.count + features->texts + missing ||
                                 s->request->columns.count > 0;
    return numbers + missing >= features->numbers && (delimiter != ' ' || others_expected);
}

static void take_sample(search *s, char delimiter) {
    s->delimiter = delimiter;
    s->sample_line = s->line_start.line + 1;
    s->sample_columns = s->row.used;
}

/* Returns whether the line settles the delimiter. If not, it is still the best guess so far. */
static bool sample_line(search *s, bool by_names) {
    bool guessed = false;
    for (const char *d = s->delimiters; *d != '\0'; d++) {
        const bool comma_is_decimal =
            *d == ',' && s->request->decimal == ',' && !span_has(s->line, '"');
        if (comma_is_decimal || !split(s, &s->row, *d) || s->row.cells.count < 2) {
            continue;
        }
        if (by_names ? has_requested_names(s) : is_good_row(s, *d)) {
            take_sample(s, *d);
            return true;
        }
        if (!guessed && s->row.filled > 0 && (*d != ' ' || s->request->features.texts == 0)) {
            take_sample(s, *d);
            guessed = true;
        }
    }
    const char only = (char)(s->delimiters[1] == '\0'     ? s->delimiters[0]
                             : s->request->decimal == ',' ? ';'
                                                          : ',');
    if (guessed || !split(s, &s->row, only) || s->row.filled == 0) {
        return false;
    }
    take_sample(s, only);
    return by_names ? has_requested_names(s) : is_good_row(s, only);
}

/* numpy.savetxt writes its header as a comment, with whatever delimiter the user typed in it. */
static bool split_comment(search *s, record *row, char delimiter) {
    return record_split(row, span_after(span_trimmed(s->line), 1), 0, delimiter, NULL);
}

static bool has_features(const search *s) {
    return s->request->header != HEADER_ABSENT &&
           header_find_features(&s->row.cells, s->request) == FEATURES_PRESENT;
}

static bool comment_has(search *s, bool (*has_names)(const search *)) {
    for (const char *d = usual_delimiters; *d != '\0'; d++) {
        if (split_comment(s, &s->row, *d) && has_names(s)) {
            return true;
        }
    }
    return false;
}

/* The model's names mark a header whatever else the line holds, even if it starts "# of rooms". */
static bool sample_features(search *s) {
    const size_t fewest_cells = s->request->features.texts > 0 ? 1 : 2;
    for (const char *d = s->delimiters; *d != '\0'; d++) {
        if (record_split(&s->row, s->line, 0, *d, NULL) && s->row.cells.count >= fewest_cells &&
            has_features(s)) {
            take_sample(s, *d);
            return true;
        }
    }
    return false;
}

static bool find_sample(search *s, bool by_names) {
    s->from->position = s->start;
    for (size_t searched = 0; searched < SEARCHED_LINES && next_line(s);) {
        const bool is_comment = line_is_comment(s->line, ',');
        if (!by_names && !(is_comment && comment_has(s, has_features)) && sample_features(s)) {
            s->sample_is_header = true;
            return true;
        }
        if (is_comment) {
            TRY(!by_names || !comment_has(s, has_requested_names));
        } else if (span_trimmed(s->line).length > 0) {
            if (sample_line(s, by_names)) {
                s->sample_is_header = by_names;
                return true;
            }
            searched++;
        }
    }
    return false;
}

static bool takes_all_columns(const input_request *request) {
    return request->columns.count + request->keep.count == 0;
}

/* ",0,1,2": how pandas saves an array with its index. */
static bool is_indexed_array_header(const search *s) {
    TRY(takes_all_columns(s->request));
    TRY(s->row.used == s->request->width + 1 && span_list_at(&s->row.cells, 0).length == 0);
    for (size_t c = 1; c < s->row.used; c++) {
        TRY(cell_is_index(span_list_at(&s->row.cells, c), c - 1));
    }
    return true;
}

typedef enum { LINE_EMPTY, LINE_COMMENT, LINE_WORDS, LINE_ROW, LINE_OTHER } line_kind;

static line_kind classify_line(search *s) {
    if (line_is_comment(s->line, s->delimiter)) {
        return LINE_COMMENT;
    }
    const record *row = &s->row;
    if (!split(s, &s->row, s->delimiter)) {
        return LINE_OTHER;
    }
    if (row->filled == 0) {
        return LINE_EMPTY;
    }
    if (is_indexed_array_header(s)) {
        return LINE_WORDS;
    }
    const size_t width = s->request->width;
    size_t failed = 0;
    for (size_t c = 0; c < row->used; c++) {
        failed += cell_is_failed_number(span_list_at(&row->cells, c), width == 1);
    }
    /* Where other columns lie beside the inputs, a few odd names such as "2nd floor" are normal. */
    const bool all_failed = failed >= width && 2 * failed >= row->filled;
    if (count_numbers(row) == 0 && !all_failed) {
        return LINE_WORDS;
    }
    return row->used >= s->sample_columns || cell_is_number(span_list_at(&row->cells, 0))
               ? LINE_ROW
               : LINE_OTHER;
}

/* What the lines above the first row have shown so far. */
typedef struct {
    source_position body; /* after the last title that an empty line sets apart */
    bool has_title;
    bool has_other;
    bool after_empty;
    bool has_comment;
    source_position comment; /* the last one, unless an earlier one names the features */
    bool comment_has_features;
    bool has_header;
    source_position header;
    bool header_is_whole; /* it names every column */
    bool header_is_prose; /* it could be a title */
} preamble;

static void note_words(const search *s, preamble *seen) {
    const record *row = &s->row;
    /* A lone name above "1,5" is the header of a column with decimal commas. */
    const bool one_column = s->request->width == 1 && takes_all_columns(s->request);
    if (row->used == 1 && s->sample_columns > 1 && !one_column) {
        seen->has_title = true;
        return;
    }
    const span first = span_list_at(&row->cells, 0);
    const bool whole =
        row->used >= s->sample_columns && row->filled + (first.length == 0) == row->used;
    if (!seen->header_is_whole || (whole && seen->header_is_prose && seen->after_empty)) {
        seen->has_header = true;
        seen->header = s->line_start;
        seen->header_is_whole = whole;
        seen->header_is_prose = span_has(first, ' ');
    }
}

static bool take_comment_as_header(search *s, source_position comment, table_dialect *dialect) {
    TRY(go_to(s, comment));
    for (const char *d = usual_delimiters; *d != '\0'; d++) {
        if (split_comment(s, &dialect->header, *d) && dialect->header.used == s->sample_columns &&
            dialect->header.filled == s->sample_columns) {
            dialect->header_line = comment.line + 1;
            dialect->header_is_comment = true;
            return true;
        }
    }
    return false;
}

static preamble read_preamble(search *s, table_dialect *dialect) {
    const bool sample_is_header = s->sample_is_header;
    preamble seen = {.body = s->start};
    s->from->position = s->start;
    while (s->from->position.line < s->sample_line && next_line(s)) {
        const line_kind kind = classify_line(s);
        const bool vouched = sample_is_header
                                 ? s->line_start.line + 1 == s->sample_line
                                 : s->request->header == HEADER_PRESENT && !seen.has_header;
        if (kind == LINE_ROW && !vouched) {
            seen.has_header &= !sample_is_header;
            break;
        }
        if (kind == LINE_ROW || (sample_is_header && vouched)) {
            const source_position here = s->line_start;
            const bool comment_is_header = !sample_is_header && seen.has_comment &&
                                           count_numbers(&s->row) == s->row.filled &&
                                           take_comment_as_header(s, seen.comment, dialect);
            seen.has_header = !comment_is_header;
            seen.header = here;
            break;
        }
        if (kind == LINE_COMMENT && !seen.comment_has_features) {
            seen.has_comment = true;
            seen.comment_has_features = comment_has(s, has_features);
            seen.comment = s->line_start;
        } else if (kind == LINE_WORDS) {
            note_words(s, &seen);
        } else if (kind == LINE_EMPTY && seen.has_title && !seen.has_other) {
            seen.body = s->from->position;
        }
        seen.has_other |= kind == LINE_OTHER;
        seen.after_empty = kind == LINE_EMPTY;
    }
    return seen;
}

/* Passes the lines of --skip, and the "sep=;" line that tells Excel the delimiter. */
static void find_start(search *s) {
    for (size_t i = 0; i < s->request->skip && next_line(s); i++) {
    }
    s->from->holding = true;
    s->start = s->from->position;
    char delimiter = s->request->delimiter;
    if (next_line(s) && s->line.length == 5 && span_starts_with(s->line, "sep=")) {
        delimiter = (char)(delimiter != 0 ? delimiter : s->line.text[4]);
        s->start = s->from->position;
    }
    if (delimiter != 0) {
        s->delimiters[0] = delimiter;
    } else {
        memcpy(s->delimiters, usual_delimiters, sizeof usual_delimiters);
    }
}

static bool find(search *s, table_dialect *dialect) {
    const header_choice choice = s->request->header;
    find_start(s);
    const bool has_names = s->named && choice != HEADER_ABSENT && find_sample(s, true);
    if (!has_names && !s->failed && !find_sample(s, false) && !s->failed) {
        TRY(!go_to(s, s->start) || !span_has(s->line, '\0') ||
            FAIL("this is neither a .npy file nor a table in UTF-8"));
    }
    TRY(!s->failed);
    dialect->delimiter = (char)(s->delimiter != 0 ? s->delimiter : ',');
    s->delimiter = dialect->delimiter;

    const preamble seen = read_preamble(s, dialect);
    if (seen.has_header && choice != HEADER_ABSENT) {
        s->line_start = seen.header;
        dialect->header_line = seen.header.line + 1;
        dialect->header_guessed = !s->sample_is_header && choice == HEADER_UNKNOWN;
        return split(s, &dialect->header, s->delimiter);
    }
    if (seen.has_comment && choice != HEADER_ABSENT) {
        (void)take_comment_as_header(s, seen.comment, dialect);
    }
    s->from->position = seen.body;
    return !s->failed;
}

bool dialect_find(table_dialect *dialect, source *from, const input_request *request) {
    search s = {.from = from, .request = request, .named = columns_are_named(request)};
    const bool found = find(&s, dialect);
    from->holding = false;
    record_free(&s.row);
    return found;
}
