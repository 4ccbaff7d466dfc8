#include "model/mapping.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

static fp_status allocate(size_t curves, size_t count, fpi_mapping **out) {
    if (curves == 0 || count > FPI_MAX_PARAMETERS / 2 / curves) {
        return FPI_FAIL(curves == 0 ? FWDPROP_ERROR_ARGUMENT : FWDPROP_ERROR_LIMIT,
                        "%zu lists of %zu keys are none, or past the limit of %zu parameters",
                        curves, count, FPI_MAX_PARAMETERS);
    }
    const fpi_mapping shape = {.curves = curves, .count = count};
    *out = fpi_allocate_zeroed(1, fpi_mapping_bytes(&shape));
    if (*out == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    **out = shape;
    return FWDPROP_OK;
}

static fp_status check_result(double result) {
    return fabs(result) > FLT_MAX
               ? FPI_FAIL(FWDPROP_ERROR_UNSUPPORTED,
                          "a category gives %g, which is not finite in float32", result)
               : FWDPROP_OK;
}

static fp_status check_categories(fpi_categories given) {
    if (given.count == 0) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "there are no categories");
    }
    for (size_t i = 0; i < given.count; i++) {
        FPI_TRY(check_result(given.results[i]));
        if (fabs(given.keys[i]) >= 0x1p53 && !given.are_float32) {
            return FPI_FAIL(FWDPROP_ERROR_LIMIT,
                            "the category %.17g is past the limit of 2^53, where float64 would "
                            "mistake others for it; make that column text",
                            given.keys[i]);
        }
    }
    return given.unknown != NULL ? check_result(*given.unknown) : FWDPROP_OK;
}

typedef struct {
    double key;
    size_t position;
} listed_key;

static int compare_keys(const void *first, const void *second) {
    const listed_key *a = first;
    const listed_key *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->position > b->position) - (a->position < b->position);
}

/* Leaves out NaN and all but the last of equal keys, and returns how many are left. */
static size_t sort_keys(fpi_categories given, listed_key *sorted) {
    size_t count = 0;
    for (size_t i = 0; i < given.count; i++) {
        sorted[count] = (listed_key){given.keys[i], i};
        count += isnan(given.keys[i]) ? 0 : 1;
    }
    qsort(sorted, count, sizeof *sorted, compare_keys);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || sorted[i + 1].key != sorted[i].key) {
            sorted[kept++] = sorted[i];
        }
    }
    return kept;
}

static void fill_categories(fpi_mapping *mapping, fpi_categories given, const listed_key *sorted) {
    mapping->refuses_unknown = given.unknown == NULL;
    mapping->missing = mapping->unknown = given.unknown != NULL ? (float)*given.unknown : NAN;
    for (size_t i = 0; i < given.count; i++) {
        if (isnan(given.keys[i])) {
            mapping->has_missing = true;
            mapping->missing = (float)given.results[i];
        }
    }
    mapping->is_consecutive = mapping->count > 0;
    for (size_t i = 0; i < mapping->count; i++) {
        const double key = mapping->keys[i] = sorted[i].key;
        mapping->is_consecutive &= floor(key) == key && key - sorted[0].key == (double)i;
        mapping->keys[mapping->count + i] = (float)given.results[sorted[i].position];
        mapping->has_rounded_keys |=
            given.are_float32 && (floor(key) != key || fabs(key) >= 0x1p24);
    }
}

fp_status fpi_mapping_of_categories(fpi_categories given, fpi_mapping **out) {
    FPI_TRY(check_categories(given));
    listed_key *sorted = fpi_allocate_zeroed(given.count, sizeof *sorted);
    if (sorted == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    const fp_status status = allocate(1, sort_keys(given, sorted), out);
    if (status == FWDPROP_OK) {
        fill_categories(*out, given, sorted);
    }
    free(sorted);
    return status;
}

static fp_status check_knots(size_t count, size_t knots, const double *x, const double *y) {
    for (size_t i = 0; i < count; i++) {
        const double rise = i % knots > 0 ? x[i] - x[i - 1] : 0;
        /* A subnormal rise would be flushed to zero, and then divided by. */
        if (!isfinite(x[i]) || !(fabs(y[i]) <= FLT_MAX) || rise < 0 ||
            (rise > 0 && !isnormal(rise))) {
            return FPI_FAIL(
                FWDPROP_ERROR_ARGUMENT,
                "knot %zu of curve %zu is not finite, lies before the one before it, or "
                "is a subnormal step from it",
                i % knots + 1, i / knots + 1);
        }
    }
    return FWDPROP_OK;
}

fp_status fpi_mapping_of_curves(size_t curves, size_t knots, const double *x, const double *y,
                                fpi_mapping **out) {
    if (knots < 2) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "a curve needs at least two knots");
    }
    FPI_TRY(allocate(curves, knots, out));
    const size_t count = curves * knots;
    memcpy((*out)->keys, x, count * sizeof *x);
    memcpy((*out)->keys + count, y, count * sizeof *y);
    const fp_status status = check_knots(count, knots, x, y);
    if (status != FWDPROP_OK) {
        free(*out);
        *out = NULL;
    }
    return status;
}
