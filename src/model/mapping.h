/* Sorted keys, each with a result: the categories of an encode step, or the knots of an
 * interpolate step's curves. A mapping is one allocation, for free(). */
#ifndef FPI_MODEL_MAPPING_H
#define FPI_MODEL_MAPPING_H

#include <fwdprop.h>

#include <math.h>
#include <stdbool.h>

typedef struct {
    size_t curves; /* 1 if all columns share it */
    size_t count;  /* of one curve's keys */

    /* Only for categories. Their results are float32 numbers. */
    double missing;   /* the result of NaN */
    double unknown;   /* the result of any other number that is no key */
    bool has_missing; /* else NaN is unknown too */
    bool refuses_unknown;
    bool is_consecutive;   /* the keys are adjacent integers, and need no search */
    bool has_rounded_keys; /* fractions in float32, which a number equals once it is rounded */

    double keys[]; /* (curves, count), and then the results likewise */
} fpi_mapping;

static inline size_t fpi_mapping_size(const fpi_mapping *mapping) {
    return 2 * mapping->curves * mapping->count;
}
static inline size_t fpi_mapping_bytes(const fpi_mapping *mapping) {
    return sizeof *mapping + fpi_mapping_size(mapping) * sizeof(double);
}
static inline const double *fpi_mapping_results(const fpi_mapping *mapping) {
    return mapping->keys + mapping->curves * mapping->count;
}

/* In any order. Of those that repeat, the last counts. */
typedef struct {
    const double *keys;
    const double *results;
    size_t count;
    const double *unknown; /* NULL to refuse the others */
    bool are_float32;
} fpi_categories;

fp_status fpi_mapping_of_categories(fpi_categories given, fpi_mapping **out);
fp_status fpi_mapping_of_curves(size_t curves, size_t knots, const double *x, const double *y,
                                fpi_mapping **out);

/* The last key that is at most `x`, or else the first. It takes no branch that depends on `x`. */
static inline const double *fpi_last_at_most(const double *keys, size_t count, double x) {
    for (; count > 1; count -= count / 2) {
        keys += (size_t)(keys[count / 2] <= x) * (count / 2);
    }
    return keys;
}

/* False if `x` is refused. */
static inline bool fpi_mapping_encode(const fpi_mapping *mapping, double x, double *result) {
    const double *key = fpi_last_at_most(mapping->keys, mapping->count, x);
    if (mapping->count > 0 && *key == x) {
        *result = key[mapping->count];
        return true;
    }
    *result = isnan(x) ? mapping->missing : mapping->unknown;
    return !mapping->refuses_unknown || (isnan(x) && mapping->has_missing);
}

#endif
