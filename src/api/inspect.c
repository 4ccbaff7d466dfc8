/* Looking inside a network. */
#include "api/objects.h"

#include "base/sizes.h"
#include "engines/precision.h"
#include "model/matching.h"
#include "platform/float_modes.h"

size_t fp_network_input_width(const fp_network *net) {
    return net != NULL ? net->model.input_width : 0;
}
size_t fp_network_output_width(const fp_network *net) {
    return net != NULL ? fpi_model_output_width(&net->model) : 0;
}
size_t fp_network_parameter_count(const fp_network *net) {
    return net != NULL ? net->model.parameter_count : 0;
}

size_t fp_network_operation_count(const fp_network *net) {
    size_t count = 0;
    for (size_t i = 0; i < fp_network_step_count(net); i++) {
        const fpi_step *step = &net->model.steps[i];
        count += step->width * (step->kind == FPI_STEP_DENSE ? 1 + step->weights->inputs
                                                             : 1 + step->product.depth);
    }
    return count;
}

static fpi_schedule schedule_of(const fp_network *net, size_t rows) {
    fpi_float_modes modes;
    fpi_float_modes_enter(&modes);
    const fpi_schedule schedule =
        fpi_schedule_call(&net->policies[FPI_TASK_FORWARD], fpi_max(rows, 1), false);
    fpi_float_modes_leave(&modes);
    return schedule;
}

const char *fp_network_engine(const fp_network *net, size_t rows) {
    return net == NULL ? NULL : schedule_of(net, rows).engine == FPI_BLAS ? "blas" : "fused";
}
size_t fp_network_threads(const fp_network *net, size_t rows) {
    return net != NULL ? schedule_of(net, rows).threads : 0;
}
const char *fp_network_isa(const fp_network *net) {
    return net != NULL ? net->plan.unit->name : NULL;
}

const char *fp_network_precision(const fp_network *net) {
    return net != NULL ? fpi_precision_name(net->plan.precision) : NULL;
}

fp_decision fp_network_decision(const fp_network *net) {
    return net != NULL ? net->model.classes.decision : FWDPROP_DECISION_NONE;
}
int fp_network_decision_is_known(const fp_network *net) {
    return net != NULL && net->model.classes.is_stated;
}
fp_label_kind fp_network_label_kind(const fp_network *net) {
    return net != NULL ? net->model.classes.label_kind : FWDPROP_LABELS_NONE;
}
size_t fp_network_label_count(const fp_network *net) {
    return net != NULL ? net->model.classes.labels.count : 0;
}
const char *fp_network_label(const fp_network *net, size_t index) {
    return index < fp_network_label_count(net) ? net->model.classes.labels.items[index] : NULL;
}

size_t fp_network_port_count(const fp_network *net, fp_side side) {
    return net != NULL && (unsigned)side <= FWDPROP_OUTPUT ? net->model.ports[side].names.count : 0;
}
const char *fp_network_port_name(const fp_network *net, fp_side side, size_t index) {
    return index < fp_network_port_count(net, side) ? net->model.ports[side].names.items[index]
                                                    : NULL;
}
size_t fp_network_port_width(const fp_network *net, fp_side side, size_t index) {
    return index < fp_network_port_count(net, side) ? net->model.ports[side].widths[index] : 0;
}

const char *fp_network_feature_name(const fp_network *net, size_t column) {
    return net != NULL && column < net->model.feature_names.count
               ? net->model.feature_names.items[column]
               : NULL;
}

fp_status fp_network_match_columns(const fp_network *net, const char *const *columns, size_t count,
                                   size_t *positions, int *by_name) {
    FPI_REQUIRE_POINTER(net);
    FPI_REQUIRE_POINTER(positions);
    FPI_REQUIRE_POINTER(by_name);
    for (size_t i = 0; i < count; i++) {
        FPI_REQUIRE_POINTER(columns);
        FPI_REQUIRE_POINTER(columns[i]);
    }
    return fpi_model_match_columns(&net->model, columns, count, positions, by_name);
}

/* Out of range, a column whose every field is zero. */
static fpi_input_column column_at(const fp_network *net, size_t column) {
    return column < fp_network_input_width(net) ? net->inputs.columns[column]
                                                : (fpi_input_column){0};
}

fp_column_kind fp_network_column_kind(const fp_network *net, size_t column) {
    if (column >= fp_network_input_width(net)) {
        return FWDPROP_COLUMN_NUMBER;
    }
    return !column_at(net, column).is_used             ? FWDPROP_COLUMN_UNUSED
           : fpi_model_is_text(&net->model, column)    ? FWDPROP_COLUMN_TEXT
           : column_at(net, column).categories != NULL ? FWDPROP_COLUMN_CATEGORY
                                                       : FWDPROP_COLUMN_NUMBER;
}

int fp_network_rounds_input(const fp_network *net) {
    /* A message about a refused row shows its number as it came. */
    bool rounds =
        net != NULL && !net->inputs.may_refuse_rows && net->inputs.beyond_float32 == FPI_NO_COLUMN;
    for (size_t i = 0; rounds && i < net->model.step_count; i++) {
        rounds = !net->model.steps[i].in_float64 && net->model.steps[i].mapping == NULL;
    }
    return rounds;
}

int fp_network_column_is_imputed(const fp_network *net, size_t column) {
    return column_at(net, column).is_imputed;
}

size_t fp_network_category_count(const fp_network *net, size_t column) {
    const fpi_mapping *categories = column_at(net, column).categories;
    return categories != NULL ? categories->count : 0;
}

double fp_network_category_number(const fp_network *net, size_t column, size_t index) {
    return index < fp_network_category_count(net, column) && !fpi_model_is_text(&net->model, column)
               ? net->inputs.columns[column].categories->keys[index]
               : 0;
}

const char *fp_network_category_text(const fp_network *net, size_t column, size_t index) {
    if (index >= fp_network_category_count(net, column) ||
        !fpi_model_is_text(&net->model, column)) {
        return NULL;
    }
    const fpi_names *texts = &net->model.vocabulary.texts;
    const double code = net->inputs.columns[column].categories->keys[index];
    return code >= 0 && code < (double)texts->count ? texts->items[(size_t)code] : "";
}

size_t fp_network_step_count(const fp_network *net) { return net != NULL ? net->model.output : 0; }

/* Out of range, a step whose every field is zero. */
static const fpi_step *step_at(const fp_network *net, size_t step) {
    static const fpi_step none;
    return step < fp_network_step_count(net) ? &net->model.steps[step] : &none;
}

/* Its weights are not what a caller expects of a dense step. */
static bool has_groups(const fpi_step *step) {
    return step->bias != NULL && fpi_step_groups(step) > 1;
}

const char *fp_network_step_kind(const fp_network *net, size_t step) {
    const fpi_step *found = step_at(net, step);
    return found->width == 0   ? NULL
           : has_groups(found) ? "grouped_dense"
                               : fpi_step_table[found->kind].name;
}
const char *fp_network_step_activation(const fp_network *net, size_t step) {
    return step < fp_network_step_count(net) ? net->activation_names[step] : NULL;
}
const char *fp_network_step_precision(const fp_network *net, size_t step) {
    const fpi_step *found = step_at(net, step);
    const bool is_fused_dense =
        found->bias != NULL && net->policies[FPI_TASK_FORWARD].choice != FPI_ONLY_BLAS;
    return found->width == 0
               ? NULL
               : fpi_precision_name(is_fused_dense ? fpi_step_precision(found, net->plan.precision)
                                                   : FPI_FLOAT32_PRECISION);
}
size_t fp_network_step_width(const fp_network *net, size_t step) {
    return step_at(net, step)->width;
}
const float *fp_network_step_weights(const fp_network *net, size_t step) {
    return fp_network_step_bias(net, step) != NULL ? step_at(net, step)->weights->numbers : NULL;
}
const float *fp_network_step_bias(const fp_network *net, size_t step) {
    return has_groups(step_at(net, step)) ? NULL : step_at(net, step)->bias;
}

size_t fp_network_step_source_count(const fp_network *net, size_t step) {
    const fpi_step *found = step_at(net, step);
    size_t count = 0;
    for (size_t i = 0; i < found->operand_count; i++) {
        count += found->operands[i].constant == NULL;
    }
    return count;
}

size_t fp_network_step_source(const fp_network *net, size_t step, size_t index) {
    const fpi_step *found = step_at(net, step);
    for (size_t i = 0; i < found->operand_count; i++) {
        if (found->operands[i].constant == NULL && index-- == 0) {
            return found->operands[i].value;
        }
    }
    return 0;
}

static const char *metadata_at(const fp_network *net, size_t index, size_t side) {
    return net != NULL && index < net->model.metadata.count / 2
               ? net->model.metadata.items[2 * index + side]
               : NULL;
}

const char *fp_network_metadata_key(const fp_network *net, size_t index) {
    return metadata_at(net, index, 0);
}

const char *fp_network_metadata_value(const fp_network *net, size_t index) {
    return metadata_at(net, index, 1);
}
