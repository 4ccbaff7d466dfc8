/* The table's columns are sorted so that names which might match are neighbours. Each input then
 * takes the one column that has exactly its name or, failing that, the one that resembles it. */
#include "model/matching.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define NOWHERE SIZE_MAX

typedef struct {
    const char *name;
    size_t position;
    bool is_taken;
} column;

typedef struct {
    const char **names; /* for each input; NULL for one that has none */
    size_t width;
    column *columns;
    size_t count;
    size_t *positions;
} matching;

typedef struct {
    const unsigned char *next;
    const unsigned char *end;
} characters;

static bool is_digit(unsigned char c) { return c >= '0' && c <= '9'; }

/* Without the spaces around it, or the '_' that skl2onnx puts before a digit. */
static characters characters_of(const char *name) {
    const unsigned char *start = (const unsigned char *)name + strspn(name, " \t");
    const unsigned char *end = start + strlen((const char *)start);
    while (end > start && (end[-1] == ' ' || end[-1] == '\t')) {
        end--;
    }
    return (characters){start + (start[0] == '_' && is_digit(start[1])), end};
}

/* Passes one UTF-8 character, and gives an ASCII letter in lower case, a digit, or else '_'. */
static int take_outline(characters *text) {
    const unsigned char c = *text->next++;
    while (text->next < text->end && (*text->next & 0xc0) == 0x80) {
        text->next++;
    }
    const int lower = c | 0x20;
    return is_digit(c) ? c : lower >= 'a' && lower <= 'z' ? lower : '_';
}

static int compare_outlines(const char *first, const char *second) {
    characters a = characters_of(first);
    characters b = characters_of(second);
    while (a.next < a.end && b.next < b.end) {
        const int difference = take_outline(&a) - take_outline(&b);
        if (difference != 0) {
            return difference;
        }
    }
    return (a.next < a.end) - (b.next < b.end);
}

static int compare_exactly(const char *a, const char *b) {
    const int order = compare_outlines(a, b);
    return order != 0 ? order : strcmp(a, b);
}

static int compare_columns(const void *a, const void *b) {
    return compare_exactly(((const column *)a)->name, ((const column *)b)->name);
}

/* For names of one outline. Exporters write '_' for what an identifier can't hold. */
static bool resembles(const char *input, const char *name) {
    for (characters a = characters_of(input), b = characters_of(name); a.next < a.end;) {
        const unsigned char *own = a.next;
        const unsigned char *other = b.next;
        const bool is_symbol = take_outline(&a) == '_';
        (void)take_outline(&b);
        const size_t size = (size_t)(a.next - own);
        if (is_symbol && *own != '_' && (other + size != b.next || memcmp(own, other, size) != 0)) {
            return false;
        }
    }
    return true;
}

static fp_status match_input(matching *self, size_t input, bool is_exact) {
    const char *name = self->names[input];
    int (*const compare)(const char *, const char *) =
        is_exact ? compare_exactly : compare_outlines;
    size_t at = 0;
    for (size_t end = self->count; at < end;) {
        const size_t middle = at + (end - at) / 2;
        if (compare(self->columns[middle].name, name) < 0) {
            at = middle + 1;
        } else {
            end = middle;
        }
    }
    column *found = NULL;
    for (; at < self->count && compare(self->columns[at].name, name) == 0; at++) {
        column *next = &self->columns[at];
        if (is_exact || (!next->is_taken && resembles(name, next->name))) {
            if (found != NULL) {
                return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                                "the columns \"%.64s\" and \"%.64s\" could both be the input "
                                "\"%.64s\"; rename or drop one",
                                found->name, next->name, name);
            }
            found = next;
        }
    }
    if (found != NULL) {
        self->positions[input] = (size_t)(found - self->columns);
    }
    return FWDPROP_OK;
}

/* Until the end, `positions` count the sorted columns. */
static fp_status match_all(matching *self, bool is_exact, size_t *matched) {
    for (size_t i = 0; i < self->width; i++) {
        if (self->names[i] != NULL && self->positions[i] == NOWHERE) {
            FPI_TRY(match_input(self, i, is_exact));
        }
    }
    for (size_t i = 0; i < self->count; i++) {
        self->columns[i].is_taken = false;
    }
    *matched = 0;
    for (size_t i = 0; i < self->width; i++) {
        column *found = self->positions[i] != NOWHERE ? &self->columns[self->positions[i]] : NULL;
        if (found != NULL && found->is_taken) {
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                            "the column \"%.64s\" could be more than one of the model's inputs",
                            found->name);
        }
        if (found != NULL) {
            found->is_taken = true;
            ++*matched;
        }
    }
    return FWDPROP_OK;
}

static fp_status check_complete(const matching *self, size_t matched) {
    const char *first = NULL;
    size_t missing = 0;
    for (size_t i = 0; i < self->width; i++) {
        if (self->names[i] != NULL && self->positions[i] == NOWHERE && missing++ == 0) {
            first = self->names[i];
        }
    }
    if (missing == 1) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "the table lacks the column \"%.64s\", which the model needs", first);
    }
    if (missing > 1) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "the table lacks the column \"%.64s\" and %zu more that the model needs",
                        first, missing - 1);
    }
    if (matched < self->width && self->count != self->width) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "the table has %zu columns besides those that the model names, but the "
                        "model takes %zu more",
                        self->count - matched, self->width - matched);
    }
    return FWDPROP_OK;
}

static int compare_leftovers(const void *first, const void *second) {
    const column *a = first;
    const column *b = second;
    return a->is_taken != b->is_taken ? a->is_taken - b->is_taken
                                      : (a->position > b->position) - (a->position < b->position);
}

static fp_status match(matching *self, bool are_declared, int *by_name) {
    qsort(self->columns, self->count, sizeof *self->columns, compare_columns);
    size_t matched = 0;
    FPI_TRY(match_all(self, true, &matched));
    FPI_TRY(match_all(self, false, &matched));
    if (matched == 0 && !are_declared) {
        return FWDPROP_OK;
    }
    FPI_TRY(check_complete(self, matched));
    for (size_t i = 0; i < self->width; i++) {
        if (self->names[i] != NULL) {
            self->positions[i] = self->columns[self->positions[i]].position;
        }
    }
    qsort(self->columns, self->count, sizeof *self->columns, compare_leftovers);
    for (size_t i = 0, next = 0; i < self->width; i++) {
        if (self->names[i] == NULL) {
            self->positions[i] = self->columns[next++].position;
        }
    }
    *by_name = 1;
    return FWDPROP_OK;
}

static void name_inputs(const fpi_model *model, const char **names) {
    const fpi_ports *ports = &model->ports[FWDPROP_INPUT];
    for (size_t i = 0, first = 0; i < ports->names.count; first += ports->widths[i++]) {
        names[first] = ports->widths[i] == 1 ? ports->names.items[i] : NULL;
    }
    for (size_t i = 0; i < model->feature_names.count; i++) {
        names[i] = model->feature_names.items[i];
    }
}

fp_status fpi_model_match_columns(const fpi_model *model, const char *const *columns, size_t count,
                                  size_t *positions, int *by_name) {
    matching self = {.names = fpi_allocate_zeroed(model->input_width, sizeof *self.names),
                     .width = model->input_width,
                     .columns = fpi_allocate_zeroed(count, sizeof *self.columns),
                     .count = count,
                     .positions = positions};
    fp_status status = FWDPROP_ERROR_MEMORY;
    *by_name = 0;
    if (self.names != NULL && self.columns != NULL) {
        name_inputs(model, self.names);
        /* The very same list is right even if a name comes twice. */
        bool is_same = count == self.width;
        for (size_t i = 0; i < count; i++) {
            self.columns[i] = (column){columns[i], i, false};
            is_same = is_same && self.names[i] != NULL && strcmp(self.names[i], columns[i]) == 0;
        }
        for (size_t i = 0; i < self.width; i++) {
            positions[i] = is_same ? i : NOWHERE;
        }
        *by_name = is_same;
        status = is_same ? FWDPROP_OK : match(&self, model->feature_names.count > 0, by_name);
    }
    free(self.names);
    free(self.columns);
    return status;
}
