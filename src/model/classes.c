#include "model/classes.h"

#include "base/error.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *fpi_decision_name(fp_decision decision) {
    static const char *const NAMES[] = {[FWDPROP_DECISION_NONE] = "none",
                                        [FWDPROP_DECISION_ARGMAX] = "argmax",
                                        [FWDPROP_DECISION_THRESHOLD] = "threshold",
                                        [FWDPROP_DECISION_SIGN] = "sign",
                                        [FWDPROP_DECISION_COMPUTED] = "computed"};
    return NAMES[decision];
}

fp_status fpi_classes_set_rule(fpi_classes *classes, fp_decision rule) {
    if ((unsigned)rule > FWDPROP_DECISION_SIGN) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "unknown decision %d; choose none, argmax, threshold or sign", (int)rule);
    }
    free(classes->refusal);
    *classes = (fpi_classes){.decision = rule,
                             .is_stated = true,
                             .label_kind = classes->label_kind,
                             .labels = classes->labels};
    return FWDPROP_OK;
}

fp_status fpi_classes_set_labels(fpi_classes *classes, fp_label_kind kind,
                                 const char *const *labels, size_t count) {
    if ((unsigned)kind > FWDPROP_LABELS_TEXT || (kind == FWDPROP_LABELS_NONE) != (count == 0)) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "label kind %d does not go with %zu labels",
                        (int)kind, count);
    }
    for (size_t i = 0; i < count && kind == FWDPROP_LABELS_INTEGER && labels != NULL; i++) {
        /* Only the usual spelling survives being saved as a number. */
        if (labels[i] != NULL && !fpi_is_usual_integer(labels[i])) {
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "label \"%.64s\" is not a 64-bit integer",
                            labels[i]);
        }
    }
    FPI_TRY(fpi_names_assign(&classes->labels, labels, count));
    classes->label_kind = kind;
    return FWDPROP_OK;
}

fp_status fpi_classes_adopt(fpi_classes *classes, const fpi_classes *stated) {
    if (stated->is_stated) {
        FPI_TRY(fpi_classes_set_rule(classes, stated->decision));
    }
    return stated->labels.count > 0 ||
                   (stated->is_stated && stated->decision == FWDPROP_DECISION_NONE)
               ? fpi_classes_set_labels(classes, stated->label_kind,
                                        (const char *const *)stated->labels.items,
                                        stated->labels.count)
               : FWDPROP_OK;
}

fp_status fpi_classes_refuse(fpi_classes *classes, const char *reason) {
    free(classes->refusal);
    fpi_names_clear(&classes->labels);
    *classes = (fpi_classes){.refusal = fpi_duplicate(reason, strlen(reason) + 1, 1)};
    return classes->refusal != NULL ? FWDPROP_OK : FWDPROP_ERROR_MEMORY;
}

static float threshold_of(fp_decision rule) { return rule == FWDPROP_DECISION_SIGN ? 0 : 0.5F; }

/* The rule that `step` is, to the letter, or else COMPUTED. */
static fp_decision rule_of(const fpi_model *model, const fpi_step *step) {
    const fpi_operand last = step->operands[step->operand_count - 1];
    if (last.constant != NULL || last.value != model->output) {
        return FWDPROP_DECISION_COMPUTED;
    }
    if (step->kind == FPI_STEP_ROW_ARGMAX && step->width == 1) {
        return FWDPROP_DECISION_ARGMAX;
    }
    /* Under a threshold, the labels of several columns would name those columns. */
    const bool may_be_rule = step->kind == FPI_STEP_LESS && step->width == last.width &&
                             (step->width == 1 || model->classes.labels.count == 0);
    for (fp_decision rule = FWDPROP_DECISION_THRESHOLD; rule <= FWDPROP_DECISION_SIGN; rule++) {
        if (may_be_rule && fpi_operand_equals(step->operands[0], threshold_of(rule))) {
            return rule;
        }
    }
    return FWDPROP_DECISION_COMPUTED;
}

void fpi_model_set_classes(fpi_model *model, fpi_value value, size_t count) {
    fpi_classes *classes = &model->classes;
    classes->is_stated = true;
    classes->decision = value != FPI_INPUT_VALUE ? rule_of(model, &model->steps[value - 1])
                                                 : FWDPROP_DECISION_COMPUTED;
    if (classes->decision == FWDPROP_DECISION_COMPUTED || fpi_model_class_count(model) != count) {
        classes->decision = FWDPROP_DECISION_COMPUTED;
        classes->value = value;
        classes->count = count;
    }
}

size_t fpi_model_class_count(const fpi_model *model) {
    switch (model->classes.decision) {
    case FWDPROP_DECISION_ARGMAX:
        return fpi_model_output_width(model);
    case FWDPROP_DECISION_THRESHOLD:
    case FWDPROP_DECISION_SIGN:
        return 2;
    case FWDPROP_DECISION_COMPUTED:
        return model->classes.count;
    case FWDPROP_DECISION_NONE:
        break;
    }
    return 0;
}

/* Several outputs could as well be a regressor's, unless they have labels or are probabilities. */
static void choose_default(fpi_model *model) {
    fpi_classes *classes = &model->classes;
    const fpi_activation_kind last = model->steps[model->output - 1].activation.kind;
    const bool has_labels = classes->labels.count > 0;
    if (fpi_model_output_width(model) > 1) {
        classes->decision = FWDPROP_DECISION_ARGMAX;
        classes->is_stated = has_labels || last == FPI_SOFTMAX || last == FPI_LOG_SOFTMAX;
    } else {
        classes->decision =
            has_labels || last == FPI_SIGMOID ? FWDPROP_DECISION_THRESHOLD : FWDPROP_DECISION_NONE;
        classes->is_stated = true;
    }
}

static fp_status check_labels(const fpi_model *model) {
    const fp_decision decision = model->classes.decision;
    const size_t width = fpi_model_output_width(model);
    const bool names_columns =
        width > 1 && (decision == FWDPROP_DECISION_THRESHOLD || decision == FWDPROP_DECISION_SIGN);
    const size_t wanted = names_columns ? width : fpi_model_class_count(model);
    const size_t count = model->classes.labels.count;
    return count == 0 || count == wanted
               ? FWDPROP_OK
               : FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                          "there are %zu labels, but the network's %zu output(s) give %zu classes",
                          count, width, wanted);
}

/* A comparison would turn NaN into a class. A class for each output answers to that output alone.
 */
static fp_status add_nan_check(fpi_model *model, fpi_operand classes, fpi_operand outputs) {
    if (classes.width != outputs.width) {
        FPI_TRY(fpi_model_add_operation(model, FPI_STEP_ROW_MAX, &outputs, 1));
        outputs = fpi_value_operand(model, model->output);
    }
    FPI_TRY(
        fpi_model_add_operation(model, FPI_STEP_LESS_EQUAL, (fpi_operand[]){outputs, outputs}, 2));
    const fpi_operand choice[] = {fpi_value_operand(model, model->output), classes,
                                  fpi_constant_operand(&(float){NAN}, 1)};
    return fpi_model_add_operation(model, FPI_STEP_WHERE, choice, 3);
}

static fp_status add_class_steps(fpi_model *model, fpi_operand outputs) {
    const fp_decision decision = model->classes.decision;
    if (decision == FWDPROP_DECISION_ARGMAX) {
        return fpi_model_add_operation(model, FPI_STEP_ROW_ARGMAX, &outputs, 1);
    }
    fpi_value classes = model->classes.value;
    if (decision != FWDPROP_DECISION_COMPUTED) {
        const fpi_operand pair[] = {fpi_constant_operand(&(float){threshold_of(decision)}, 1),
                                    outputs};
        FPI_TRY(fpi_model_add_operation(model, FPI_STEP_LESS, pair, 2));
        classes = model->output;
    }
    return add_nan_check(model, fpi_value_operand(model, classes), outputs);
}

fp_status fpi_model_finish_classes(fpi_model *model) {
    if (model->classes.refusal != NULL) {
        return model->classes.labels.count == 0
                   ? FWDPROP_OK
                   : FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "labels need a decision too, as %s",
                              model->classes.refusal);
    }
    if (!model->classes.is_stated) {
        choose_default(model);
    }
    FPI_TRY(check_labels(model));
    if (model->classes.decision == FWDPROP_DECISION_NONE) {
        return FWDPROP_OK;
    }
    /* These steps are ours, so they count neither against the limits nor as parameters. */
    const fpi_operand outputs = fpi_value_operand(model, model->output);
    const size_t parameter_count = model->parameter_count;
    model->may_pass_limits = true;
    model->parameter_count = 0;
    const fp_status status = add_class_steps(model, outputs);
    model->parameter_count = parameter_count;
    model->output = outputs.value;
    return status;
}
