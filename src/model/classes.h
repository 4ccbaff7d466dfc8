/* How a row gets its class: by a rule on the outputs, or by steps that came with the model. Either
 * way, the finished model computes it with ordinary steps after its output. */
#ifndef FPI_MODEL_CLASSES_H
#define FPI_MODEL_CLASSES_H

#include "model/model.h"

/* How files spell a decision. */
const char *fpi_decision_name(fp_decision decision);

/* States a rule, in place of any other decision. */
fp_status fpi_classes_set_rule(fpi_classes *classes, fp_decision rule);
fp_status fpi_classes_set_labels(fpi_classes *classes, fp_label_kind kind,
                                 const char *const *labels, size_t count);

/* Takes over the rule and the labels that `stated` has. A regressor keeps no labels of its own. */
fp_status fpi_classes_adopt(fpi_classes *classes, const fpi_classes *stated);

/* Leaves the model without classes, and keeps the reason for whoever asks for them. */
fp_status fpi_classes_refuse(fpi_classes *classes, const char *reason);

/* Takes the classes from `value`, which holds whole numbers below `count`. The model has its output
 * and its labels. */
void fpi_model_set_classes(fpi_model *model, fpi_value value, size_t count);

/* Gives a simplified model its default decision if it has none, checks that the labels fit, and
 * appends the steps whose last gives the classes. A row whose output is NaN gets NaN. */
fp_status fpi_model_finish_classes(fpi_model *model);

/* Of a finished model. */
size_t fpi_model_class_count(const fpi_model *model);

#endif
