#include "read/header.h"

#include "read/cells.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool header_match_inputs(const span_list *header, const size_t *offered, size_t count,
                         const fp_network *net, size_t *inputs, bool *by_name) {
    span_list cells = {0};
    for (size_t c = 0; c < count; c++) {
        span_list_append(&cells, span_list_at(header, offered != NULL ? offered[c] : c));
    }
    const char **names = span_list_strings(&cells);
    int matched = 0;
    fp_status status = fp_network_match_columns(net, names, count, inputs, &matched);
    /* A '#' that starts the header may be a mere mark. */
    if (!matched && count > 0 && names[0][0] == '#') {
        names[0]++;
        status = fp_network_match_columns(net, names, count, inputs, &matched);
    }
    for (size_t i = 0; matched && offered != NULL && i < fp_network_input_width(net); i++) {
        inputs[i] = offered[inputs[i]];
    }
    free(names);
    span_list_free(&cells);
    *by_name = matched;
    return report_status(status);
}

bool header_can_name_inputs(const fp_network *net) {
    return fp_network_feature_name(net, 0) != NULL ||
           fp_network_port_count(net, FWDPROP_INPUT) == fp_network_input_width(net);
}

features_found header_find_features(const span_list *cells, const input_request *request) {
    const fp_network *net = request->net;
    const size_t width = request->width;
    const bool has_names = request->features.texts > 0 ? header_can_name_inputs(net)
                                                       : fp_network_feature_name(net, 0) != NULL;
    if (!has_names || cells->count < width) {
        return FEATURES_ABSENT;
    }
    size_t *inputs = allocate(width, sizeof *inputs);
    bool by_name = false;
    (void)header_match_inputs(cells, NULL, cells->count, net, inputs, &by_name);
    size_t numbers = 0;
    while (by_name && numbers < width && cell_is_number(span_list_at(cells, inputs[numbers]))) {
        numbers++;
    }
    free(inputs);
    return !by_name ? FEATURES_ABSENT : numbers == width ? FEATURES_AS_NUMBERS : FEATURES_PRESENT;
}

typedef struct header_entry {
    span name;
    size_t column;
} header_entry;

/* Names that differ only in case are neighbours. */
static int compare_names(span a, span b, bool folded) {
    if (a.length != b.length) {
        return a.length < b.length ? -1 : 1;
    }
    const int order = strncasecmp(a.text, b.text, a.length);
    return order != 0 || folded ? order : memcmp(a.text, b.text, a.length);
}

static int compare_entries(const void *a, const void *b) {
    return compare_names(((const header_entry *)a)->name, ((const header_entry *)b)->name, false);
}

header_index header_index_make(const span_list *header) {
    const size_t count = header != NULL ? header->count : 0;
    header_entry *entries = allocate(count, sizeof *entries);
    for (size_t c = 0; c < count; c++) {
        entries[c] = (header_entry){span_trimmed(span_list_at(header, c)), c};
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    return (header_index){header, entries, count};
}

void header_index_free(header_index *index) { free(index->entries); }

static size_t count_equal(const header_index *index, span name, bool folded, size_t *column) {
    size_t first = 0;
    for (size_t end = index->count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (compare_names(index->entries[middle].name, name, folded) < 0) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    size_t at = first;
    for (; at < index->count && compare_names(index->entries[at].name, name, folded) == 0; at++) {
        *column = index->entries[at].column;
    }
    return at - first;
}

size_t header_index_find(const header_index *index, span name, size_t *column) {
    const size_t exact = count_equal(index, name, false, column);
    if (exact > 0 || index->count == 0) {
        return exact;
    }
    const span first = span_trimmed(span_list_at(index->header, 0));
    const bool is_marked_first =
        span_starts_with(first, "#") && span_equals_folded(span_after(first, 1), name);
    *column = 0;
    return is_marked_first + count_equal(index, name, true, column);
}
