#include "read/columns.h"

#include "read/header.h"
#include "report.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A name, or the columns `first` to `last` counted from 1. Bare digits could be either. */
typedef struct {
    span name;
    bool may_be_name;
    bool may_be_range;
    size_t first;
    size_t last; /* SIZE_MAX for all the rest */
} selector;

typedef struct {
    const span_list *header;
    size_t count;
    const header_index *names;
} table_shape;

static bool take_number(span *text, size_t *number) {
    const size_t before = text->length;
    for (*number = 0; text->length > 0 && isdigit((unsigned char)text->text[0]);) {
        *number =
            *number > INT32_MAX / 10 ? INT32_MAX : *number * 10 + (size_t)(text->text[0] - '0');
        *text = span_after(*text, 1);
    }
    return text->length < before;
}

static selector parse_selector(span text) {
    if (span_starts_with(text, "name:")) {
        return (selector){.name = span_after(text, 5), .may_be_name = true};
    }
    selector chosen = {.name = text};
    const bool only_range = span_starts_with(text, "number:");
    span rest = span_after(text, only_range ? 7 : 0);
    if (take_number(&rest, &chosen.first)) {
        chosen.last = chosen.first;
        if (span_starts_with(rest, "-")) {
            rest = span_after(rest, 1);
            if (!take_number(&rest, &chosen.last)) {
                chosen.last = SIZE_MAX;
            }
        }
        chosen.may_be_range = rest.length == 0;
    }
    chosen.may_be_name = !only_range || !chosen.may_be_range;
    return chosen;
}

static bool refuse_name(const span_list *header, span name) {
    enum { LISTED = 20 };
    report_set("no column is named %s", excerpt_of(name).text);
    report_append(header == NULL ? "; there is no header, so give numbers" : "; the header has ");
    for (size_t c = 0; header != NULL && c < header->count && c <= LISTED; c++) {
        report_append("%s%s", c > 0 ? ", " : "",
                      c < LISTED ? excerpt_of(span_list_at(header, c)).text : "...");
    }
    return false;
}

/* Leaves `first` and `last` as positions within the table. */
static bool locate(selector *chosen, table_shape table) {
    const excerpt shown = excerpt_of(chosen->name);
    chosen->last = chosen->last == SIZE_MAX ? table.count : chosen->last;
    const bool in_range = chosen->may_be_range && chosen->first >= 1 &&
                          chosen->first <= chosen->last && chosen->last <= table.count;
    size_t column = 0;
    const size_t matches =
        chosen->may_be_name ? header_index_find(table.names, chosen->name, &column) : 0;
    if (matches == 0 || column >= table.count) {
        TRY(chosen->may_be_range || refuse_name(table.header, chosen->name));
        return in_range || FAIL("%s is not among the columns 1 to %zu", shown.text, table.count);
    }
    TRY(matches == 1 || FAIL("%zu columns are named %s; give a number", matches, shown.text));
    if (in_range && (chosen->first != column + 1 || chosen->last != column + 1)) {
        return FAIL("%s is both a position and the name of column %zu; put \"number:\" or "
                    "\"name:\" before it",
                    shown.text, column + 1);
    }
    chosen->first = chosen->last = column + 1;
    return true;
}

/* `columns` has room for the whole table, which is enough since none may come twice. */
static bool resolve(const span_list *selectors, table_shape table, size_t *columns, size_t *count) {
    bool *seen = allocate(table.count, sizeof *seen);
    bool ok = true;
    for (size_t i = 0; ok && i < selectors->count; i++) {
        selector chosen = parse_selector(span_list_at(selectors, i));
        ok = locate(&chosen, table);
        for (size_t c = chosen.first - 1; ok && c < chosen.last; c++) {
            ok = !seen[c] || FAIL("column %zu is chosen twice", c + 1);
            if (ok) {
                seen[c] = true;
                columns[(*count)++] = c;
            }
        }
    }
    free(seen);
    return ok;
}

/* pandas and R save the row index as a first column without a name. */
static bool has_row_index(table_shape table) {
    static const char *const names[] = {"", "Unnamed: 0", NULL};
    return table.header != NULL && span_is_among(span_list_at(table.header, 0), names);
}

/* The columns that are neither kept nor a row index. */
static size_t list_the_rest(const column_map *map, table_shape table, size_t *rest) {
    bool *aside = allocate(table.count, sizeof *aside);
    aside[0] = has_row_index(table);
    for (size_t i = 0; i < map->kept_count; i++) {
        aside[map->kept[i]] = true;
    }
    size_t count = 0;
    for (size_t c = 0; c < table.count; c++) {
        if (!aside[c]) {
            rest[count++] = c;
        }
    }
    free(aside);
    return count;
}

static bool check_rest_count(const column_map *map, table_shape table, size_t count, size_t width) {
    if (count != width) {
        report_set("%zu column%s%s, but the model takes %zu", count, plural(count),
                   count == table.count  ? ""
                   : map->kept_count > 0 ? " besides those kept"
                                         : " besides the unnamed index",
                   width);
        if (table.count >= width) {
            report_append("; choose the inputs with --columns, or pass others through with --keep");
        }
    }
    return count == width;
}

/* A kept column or an index may be an input by its name, but never by being left over. */
static bool find_inputs(column_map *map, const input_request *request, table_shape table) {
    const fp_network *net = request->net;
    const size_t width = request->width;
    const bool names_each = header_can_name_inputs(net);
    size_t *rest = allocate(table.count, sizeof *rest);
    const size_t count = list_the_rest(map, table, rest);
    bool by_name = false;
    bool ok = table.header == NULL ||
              header_match_inputs(table.header, names_each ? NULL : rest,
                                  names_each ? table.count : count, net, map->inputs, &by_name);
    if (!ok) {
        report_append("; or give the inputs in the model's order with --columns");
    } else if (!by_name) {
        ok = check_rest_count(map, table, count, width);
        memcpy(map->inputs, rest, count * sizeof *rest);
    }
    free(rest);
    return ok;
}

/* A range such as 2-17 may well be meant only to leave other columns out. */
static bool check_against_features(const column_map *map, const input_request *request,
                                   const span_list *header) {
    const size_t width = request->width;
    size_t *named = allocate(width, sizeof *named);
    bool by_name = false;
    if (header != NULL && fp_network_feature_name(request->net, 0) != NULL) {
        (void)header_match_inputs(header, map->inputs, width, request->net, named, &by_name);
    }
    bool ok = true;
    for (size_t i = 0; ok && by_name && i < width; i++) {
        ok = named[i] == map->inputs[i] ||
             FAIL("--columns gives the model's features in another order, with %s in the place "
                  "of %s; leave it out, and they are found by name",
                  excerpt_of(span_list_at(header, map->inputs[i])).text,
                  excerpt_of(span_list_at(header, named[i])).text);
    }
    free(named);
    return ok;
}

static bool choose(column_map *map, const input_request *request, table_shape table) {
    TRY(resolve(&request->keep, table, map->kept, &map->kept_count));
    if (request->columns.count == 0) {
        return find_inputs(map, request, table);
    }
    size_t chosen = 0;
    TRY(resolve(&request->columns, table, map->inputs, &chosen));
    TRY(chosen == request->width || FAIL("--columns gives %zu column%s, but the model takes %zu",
                                         chosen, plural(chosen), request->width));
    return check_against_features(map, request, table.header);
}

bool columns_map(column_map *map, const input_request *request, const span_list *header,
                 size_t count) {
    *map = (column_map){
        .slots = allocate(count, sizeof *map->slots),
        .inputs = allocate(count > request->width ? count : request->width, sizeof *map->inputs),
        .kept = allocate(count, sizeof *map->kept)};
    header_index names = header_index_make(header);
    const bool ok = choose(map, request, (table_shape){header, count, &names});
    header_index_free(&names);
    for (size_t c = 0; c < count; c++) {
        map->slots[c] = NOT_AN_INPUT;
    }
    for (size_t i = 0; ok && i < request->width; i++) {
        map->slots[map->inputs[i]] = (int32_t)i;
    }
    return ok;
}

void columns_free(column_map *map) {
    free(map->slots);
    free(map->inputs);
    free(map->kept);
}

static bool has_names(const span_list *selectors, const header_index *names) {
    for (size_t i = 0; i < selectors->count; i++) {
        const selector chosen = parse_selector(span_list_at(selectors, i));
        size_t column = 0;
        TRY(chosen.may_be_range || header_index_find(names, chosen.name, &column) > 0);
    }
    return true;
}

bool columns_are_named_in(const input_request *request, const span_list *cells) {
    header_index names = header_index_make(cells);
    const bool has_all = has_names(&request->columns, &names) && has_names(&request->keep, &names);
    header_index_free(&names);
    return has_all;
}

bool columns_are_named(const input_request *request) {
    return !columns_are_named_in(request, NULL);
}
