/* The network's answers for one batch. */
#ifndef FWDPROP_CLI_RESULTS_H
#define FWDPROP_CLI_RESULTS_H

#include "read/batch.h"

#include <fwdprop.h>

typedef struct {
    const fp_network *net;
    const batch *rows;
    size_t kept_width;
    const int64_t *classes;
    size_t class_width; /* 0 unless classes are written */
    const float *y;
    size_t score_width;    /* 0 unless the outputs are written */
    size_t jacobian_width; /* 0 unless that follows them in each row of `y` */
} results;

static inline size_t results_y_width(const results *answers) {
    return answers->score_width + answers->jacobian_width;
}

/* Whether the labels name a multilabel model's columns, each of which has the class 0 or 1. */
static inline bool labels_name_columns(const fp_network *net) {
    return fp_network_prediction_width(net) > 1 &&
           fp_network_decision(net) != FWDPROP_DECISION_COMPUTED;
}

/* The label of a class, or NULL where the number itself is the answer. */
static inline const char *class_label(const fp_network *net, int64_t class_index) {
    return class_index >= 0 && !labels_name_columns(net)
               ? fp_network_label(net, (size_t)class_index)
               : NULL;
}

#endif
