/* What the model takes in each input column, and what it makes of a cell that is no plain number.
 */
#ifndef FWDPROP_CLI_FEATURES_H
#define FWDPROP_CLI_FEATURES_H

#include "text.h"

#include <fwdprop.h>

typedef enum { FEATURE_NUMBER, FEATURE_TEXT, FEATURE_UNUSED } feature_kind;

typedef struct {
    feature_kind kind;
    bool is_imputed;
    const char **categories; /* of text, sorted without regard to padding */
    size_t category_count;
} feature;

typedef struct {
    feature *items;
    size_t numbers; /* how many are of each sort */
    size_t texts;
    size_t imputed;
    size_t unused;
    bool are_rounded; /* to float32 at once, as no step reads more digits */
} feature_list;

feature_list features_describe(const fp_network *net);
void features_free(feature_list *features);

/* Reads what may stand for a number: True, False or, where that is imputed, a missing value. An
 * unused input takes anything. */
bool feature_read_word(const feature *input, span cell, double *value);

/* The category that is the cell or, as the only one, differs from it in padding; or NULL. */
const char *feature_find_category(const feature *input, span cell);

#endif
