#include "read/features.h"

#include "read/cells.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_unpadded(span a, span b) {
    a = span_trimmed(a);
    b = span_trimmed(b);
    return a.length != b.length ? (a.length < b.length ? -1 : 1) : memcmp(a.text, b.text, a.length);
}

static int compare_categories(const void *a, const void *b) {
    return compare_unpadded(span_of(*(const char *const *)a), span_of(*(const char *const *)b));
}

static void list_categories(feature *input, const fp_network *net, size_t column) {
    input->category_count = fp_network_category_count(net, column);
    input->categories = allocate(input->category_count, sizeof *input->categories);
    for (size_t i = 0; i < input->category_count; i++) {
        input->categories[i] = fp_network_category_text(net, column, i);
    }
    qsort(input->categories, input->category_count, sizeof *input->categories, compare_categories);
}

feature_list features_describe(const fp_network *net) {
    const size_t width = fp_network_input_width(net);
    feature_list features = {.items = allocate(width, sizeof *features.items),
                             .are_rounded = fp_network_rounds_input(net) != 0};
    for (size_t i = 0; i < width; i++) {
        feature *input = &features.items[i];
        const fp_column_kind kind = fp_network_column_kind(net, i);
        input->is_imputed = fp_network_column_is_imputed(net, i);
        features.imputed += input->is_imputed;
        if (kind == FWDPROP_COLUMN_TEXT) {
            input->kind = FEATURE_TEXT;
            list_categories(input, net, i);
            features.texts++;
        } else if (kind == FWDPROP_COLUMN_UNUSED) {
            input->kind = FEATURE_UNUSED;
            features.unused++;
        } else {
            features.numbers++;
        }
    }
    return features;
}

void features_free(feature_list *features) {
    for (size_t i = 0; i < features->numbers + features->texts + features->unused; i++) {
        free(features->items[i].categories);
    }
    free(features->items);
}

bool feature_read_word(const feature *input, span cell, double *value) {
    *value = NAN;
    return input->kind == FEATURE_UNUSED || cell_parse_boolean(cell, value) ||
           (input->is_imputed && cell_is_missing(cell));
}

const char *feature_find_category(const feature *input, span cell) {
    const char **categories = input->categories;
    size_t first = 0;
    for (size_t end = input->category_count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (compare_unpadded(span_of(categories[middle]), cell) < 0) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    size_t at = first;
    for (; at < input->category_count && compare_unpadded(span_of(categories[at]), cell) == 0;
         at++) {
        if (span_equals(span_of(categories[at]), cell)) {
            return categories[at];
        }
    }
    return at == first + 1 ? categories[first] : NULL;
}
