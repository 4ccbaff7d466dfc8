/* What a model's columns mean: its ports, its labels and its class decision. */
#ifndef FPI_MODEL_INTERFACE_H
#define FPI_MODEL_INTERFACE_H

#include "model/model.h"

/* Appends a named range of columns. `name` need not end in NUL. */
fp_status fpi_model_add_port(fpi_model *model, fp_side side, const char *name, size_t length,
                             size_t width);

/* How files spell a decision. */
const char *fpi_decision_name(fp_decision decision);

fp_status fpi_model_set_decision(fpi_model *model, fp_decision decision);
fp_status fpi_model_set_labels(fpi_model *model, fp_label_kind kind, const char *const *labels,
                               size_t count);

/* Names a side that has no ports "input" or "output", infers a missing decision, and checks that
 * the labels fit. It runs once, on a simplified model. */
fp_status fpi_model_finish(fpi_model *model);

#endif
