#include "model/passes/derive/derive.h"

#include "base/error.h"
#include "base/sizes.h"
#include "model/classes.h"
#include "model/interface.h"
#include "model/passes/derive/tape.h"

#include <stdlib.h>
#include <string.h>

/* A value of the source model in the derived one. */
typedef struct {
    fpi_term term;
    fpi_change change;
    fpi_weight_pair weights; /* those that its step is the first to use */
} counterpart;

static void record(fpi_tape *tape, const fpi_step *step, const fpi_part *changes,
                   fpi_weight_pair *weights, fp_status added, counterpart *out) {
    bool changes_any = false;
    for (size_t i = 0; i < step->operand_count; i++) {
        changes_any |= changes[i].change != FPI_NO_CHANGE;
    }
    out->term = fpi_term_of_step(&tape->terms, added);
    out->change =
        changes_any && tape->terms.status == FWDPROP_OK
            ? fpi_tape_record(tape, &(fpi_linearised_step){step, out->term, changes, weights})
            : FPI_NO_CHANGE;
}

/* The activation becomes a step of its own, since a rule may need what comes before it. */
static void copy_step(fpi_tape *tape, const fpi_step *original, counterpart *values,
                      counterpart *out) {
    fpi_model *model = tape->terms.model;
    fpi_step step = *original;
    step.activation = (fpi_activation){0};
    step.operands = fpi_terms_allocate(&tape->terms, step.operand_count, sizeof *step.operands);
    fpi_part *changes = fpi_terms_allocate(&tape->terms, step.operand_count, sizeof *changes);
    if (changes == NULL) {
        return;
    }
    for (size_t i = 0; i < step.operand_count; i++) {
        const fpi_operand operand = original->operands[i];
        step.operands[i] = operand.constant != NULL ? operand : values[operand.value].term;
        changes[i] = (fpi_part){
            operand.constant != NULL ? FPI_NO_CHANGE : values[operand.value].change, operand.width};
    }
    const fpi_weights *w = step.weights;
    if (w != NULL) {
        const fpi_given_weights given = {
            {w->numbers, FPI_FLOAT32}, false, w->matrices, w->inputs, w->outputs};
        fpi_weight_pair *pair = &values[w->first_user].weights;
        record(tape, &step, changes, pair,
               fpi_model_add_weighted(model, step.kind, step.operands->value, &given,
                                      &pair->weights, step.bias),
               out);
    } else {
        record(tape, &step, changes, NULL, fpi_model_add_like(model, &step), out);
    }
    if (original->activation.kind != FPI_IDENTITY && tape->terms.status == FWDPROP_OK) {
        fpi_term z = out->term;
        step = (fpi_step){.kind = FPI_STEP_ACTIVATION,
                          .activation = original->activation,
                          .width = z.width,
                          .operands = &z,
                          .operand_count = 1};
        record(tape, &step, &(fpi_part){out->change, z.width}, NULL,
               fpi_model_add_like(model, &step), out);
    }
}

static fpi_change seed_inputs(fpi_tape *tape, const fpi_derivation *asked) {
    const size_t width = asked->model->input_width;
    uint32_t *sources = fpi_terms_allocate_row(&tape->terms, width);
    for (size_t i = 0; sources != NULL && i < width; i++) {
        sources[i] = asked->inputs == NULL && i < asked->count ? (uint32_t)i : FPI_NO_SOURCE;
    }
    for (size_t i = 0; sources != NULL && asked->inputs != NULL && i < asked->count; i++) {
        const size_t column = asked->inputs[i];
        if (column >= width || sources[column] != FPI_NO_SOURCE) {
            tape->terms.status = FPI_FAIL(
                FWDPROP_ERROR_ARGUMENT,
                "input %zu is listed twice, or is not among the network's %zu", column, width);
            break;
        }
        sources[column] = (uint32_t)i;
    }
    return fpi_tape_columns(tape, FPI_SEED, sources, width);
}

static fpi_term identity_matrix(fpi_terms *terms, size_t size) {
    const fpi_term matrix = fpi_term_filled(terms, 0, size * size);
    for (size_t i = 0; terms->status == FWDPROP_OK && i < size; i++) {
        ((float *)matrix.constant)[i * size + i] = 1;
    }
    return matrix;
}

/* Each direction costs a pass, so it goes from the narrower side. A tie spares the transposing. */
static fpi_term jacobian_of(fpi_tape *tape, fpi_part result, size_t inputs, bool is_column_major) {
    fpi_terms *terms = &tape->terms;
    const bool goes_forwards = inputs != result.width ? inputs < result.width : is_column_major;
    const size_t count = goes_forwards ? inputs : result.width;
    const fpi_term found = (goes_forwards ? fpi_tape_forwards : fpi_tape_backwards)(
        tape, result, identity_matrix(terms, count), count);
    return goes_forwards == is_column_major
               ? found
               : fpi_term_transpose(terms, found, 1, count, inputs + result.width - count);
}

static size_t vector_width(const fpi_derivation *asked) {
    return asked->kind == FWDPROP_JACOBIAN ? 0
           : asked->kind == FWDPROP_JVP    ? asked->count
                                           : fpi_model_output_width(asked->model);
}

/* The derivative is of the outputs after the first `skipped`, and those are then the value. */
static void write_derivative(fpi_tape *tape, const fpi_derivation *asked, size_t skipped) {
    fpi_terms *terms = &tape->terms;
    const fpi_model *source = asked->model;
    fpi_tape_start(tape, asked->count);
    counterpart *values = fpi_terms_allocate(terms, source->output + 1, sizeof *values);
    if (values == NULL) {
        return;
    }
    const fpi_term input = fpi_value_operand(terms->model, FPI_INPUT_VALUE);
    values[FPI_INPUT_VALUE].term = fpi_term_slice(terms, input, 1, 0, source->input_width);
    values[FPI_INPUT_VALUE].change = seed_inputs(tape, asked);
    for (size_t i = 0; i < source->output && terms->status == FWDPROP_OK; i++) {
        copy_step(tape, &source->steps[i], values, &values[i + 1]);
        terms->anchor = terms->anchor == 0 && source->steps[i].kind == FPI_STEP_DENSE
                            ? values[i + 1].term.value
                            : terms->anchor;
    }
    const counterpart output = values[source->output];
    fpi_part result = {output.change, fpi_model_output_width(source) - skipped};
    terms->anchor = terms->anchor == 0 ? output.term.value : terms->anchor;
    uint32_t *columns = fpi_terms_allocate_row(terms, result.width);
    for (size_t i = 0; columns != NULL && i < result.width; i++) {
        columns[i] = (uint32_t)(skipped + i);
    }
    result.change = fpi_tape_columns(tape, result.change, columns, result.width);

    fpi_term parts[2] = {skipped > 0 ? fpi_term_slice(terms, output.term, 1, 0, skipped)
                                     : output.term};
    if (asked->kind == FWDPROP_JACOBIAN) {
        parts[1] = jacobian_of(tape, result, asked->count,
                               (asked->flags & FWDPROP_DERIVE_COLUMN_MAJOR) != 0);
    } else {
        const fpi_term vector =
            fpi_term_slice(terms, input, 1, source->input_width, vector_width(asked));
        parts[1] = (asked->kind == FWDPROP_JVP ? fpi_tape_forwards
                                               : fpi_tape_backwards)(tape, result, vector, 1);
    }
    const bool has_value = (asked->flags & FWDPROP_DERIVE_WITHOUT_VALUE) == 0;
    const fpi_value all =
        fpi_term_value(terms, has_value ? fpi_term_concat(terms, parts, 2) : parts[1]);
    terms->model->output = all;
}

static fp_status derive_once(const fpi_derivation *asked, size_t skipped, fpi_model *out) {
    FPI_TRY(fpi_model_init(out, asked->model->input_width + vector_width(asked)));
    out->may_pass_limits = true;
    fpi_tape tape = {.terms.model = out};
    write_derivative(&tape, asked, skipped);
    fpi_tape_clear(&tape);
    return tape.terms.status;
}

/* The Jacobian of the gradient. It is symmetric, so it goes forwards and needs no transposing. */
static fp_status derive_twice(const fpi_derivation *asked, fpi_model *out) {
    fpi_model gradient = {0};
    fpi_derivation first = *asked;
    first.kind = FWDPROP_VJP;
    const fpi_derivation second = {&gradient, FWDPROP_JACOBIAN, asked->inputs, asked->count,
                                   asked->flags | FWDPROP_DERIVE_COLUMN_MAJOR};
    fp_status status = derive_once(&first, 0, &gradient);
    status = status == FWDPROP_OK
                 ? derive_once(&second, fpi_model_output_width(&gradient) - asked->count, out)
                 : status;
    fpi_model_clear(&gradient);
    return status;
}

static fp_status copy_ports(const fpi_model *source, fp_side side, fpi_model *out) {
    const fpi_ports *ports = &source->ports[side];
    for (size_t i = 0; i < ports->names.count; i++) {
        const char *name = ports->names.items[i];
        FPI_TRY(fpi_model_add_port(out, side, name, strlen(name), ports->widths[i]));
    }
    return FWDPROP_OK;
}

static fp_status copy_interface(const fpi_derivation *asked, fpi_model *out) {
    static const char *const NAMES[] = {[FWDPROP_JACOBIAN] = "jacobian",
                                        [FWDPROP_VJP] = "vjp",
                                        [FWDPROP_JVP] = "jvp",
                                        [FWDPROP_HESSIAN] = "hessian"};
    const fpi_model *source = asked->model;
    const size_t value_width =
        (asked->flags & FWDPROP_DERIVE_WITHOUT_VALUE) == 0 ? fpi_model_output_width(source) : 0;
    FPI_TRY(fpi_model_copy_text(source, out));
    FPI_TRY(copy_ports(source, FWDPROP_INPUT, out));
    if (asked->kind != FWDPROP_JACOBIAN) {
        FPI_TRY(fpi_model_add_port(out, FWDPROP_INPUT, asked->kind == FWDPROP_JVP ? "u" : "v", 1,
                                   vector_width(asked)));
    } else if (source->feature_names.count > 0) {
        FPI_TRY(fpi_model_set_feature_names(out, &source->feature_names));
    }
    FPI_TRY(value_width > 0 ? copy_ports(source, FWDPROP_OUTPUT, out) : FWDPROP_OK);
    FPI_TRY(fpi_model_add_port(out, FWDPROP_OUTPUT, NAMES[asked->kind], strlen(NAMES[asked->kind]),
                               fpi_model_output_width(out) - value_width));
    return fpi_classes_set_rule(&out->classes, FWDPROP_DECISION_NONE);
}

fp_status fpi_model_derive(const fpi_derivation *asked, fpi_model *out) {
    const size_t lines = asked->kind == FWDPROP_JACOBIAN  ? fpi_model_output_width(asked->model)
                         : asked->kind == FWDPROP_HESSIAN ? asked->count
                                                          : 1;
    FPI_TRY(fpi_check_width(asked->count));
    FPI_TRY(fpi_check_width(lines * asked->count));
    FPI_TRY(asked->kind == FWDPROP_HESSIAN ? derive_twice(asked, out) : derive_once(asked, 0, out));
    return copy_interface(asked, out);
}
