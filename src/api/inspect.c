/* Looking inside a network. */
#include "api/objects.h"

#include "base/sizes.h"
#include "platform/float_modes.h"

size_t fp_network_input_width(const fp_network *net) {
    return net != NULL ? net->model.input_width : 0;
}
size_t fp_network_output_width(const fp_network *net) {
    return net != NULL ? net->plan.output_width : 0;
}
size_t fp_network_parameter_count(const fp_network *net) {
    return net != NULL ? net->model.parameter_count : 0;
}

static fpi_schedule schedule_of(const fp_network *net, size_t rows) {
    fpi_float_modes modes;
    fpi_float_modes_enter(&modes);
    const fpi_schedule schedule = fpi_schedule_call(&net->policy, fpi_max(rows, 1), false);
    fpi_float_modes_leave(&modes);
    return schedule;
}

const char *fp_network_engine(const fp_network *net, size_t rows) {
    return net == NULL ? NULL : schedule_of(net, rows).uses_blas ? "blas" : "fused";
}
size_t fp_network_threads(const fp_network *net, size_t rows) {
    return net != NULL ? schedule_of(net, rows).threads : 0;
}
const char *fp_network_isa(const fp_network *net) { return net != NULL ? net->unit->name : NULL; }

fp_decision fp_network_decision(const fp_network *net) {
    return net != NULL ? net->model.decision : FWDPROP_DECISION_NONE;
}
fp_label_kind fp_network_label_kind(const fp_network *net) {
    return net != NULL ? net->model.label_kind : FWDPROP_LABELS_NONE;
}
size_t fp_network_label_count(const fp_network *net) {
    return net != NULL ? net->model.labels.count : 0;
}
const char *fp_network_label(const fp_network *net, size_t index) {
    return index < fp_network_label_count(net) ? net->model.labels.items[index] : NULL;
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

size_t fp_network_step_count(const fp_network *net) {
    return net != NULL ? net->model.step_count : 0;
}

/* Out of range, a step whose every field is zero. */
static const fpi_step *step_at(const fp_network *net, size_t step) {
    static const fpi_step none;
    return step < fp_network_step_count(net) ? &net->model.steps[step] : &none;
}

const char *fp_network_step_kind(const fp_network *net, size_t step) {
    return step < fp_network_step_count(net) ? fpi_step_kind_name(step_at(net, step)->kind) : NULL;
}
const char *fp_network_step_activation(const fp_network *net, size_t step) {
    return step < fp_network_step_count(net) ? net->activation_names[step] : NULL;
}
size_t fp_network_step_width(const fp_network *net, size_t step) {
    return step_at(net, step)->width;
}
const float *fp_network_step_weights(const fp_network *net, size_t step) {
    return step_at(net, step)->weights;
}
const float *fp_network_step_bias(const fp_network *net, size_t step) {
    return step_at(net, step)->bias;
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
