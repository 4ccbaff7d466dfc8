#include "model/inputs.h"

#include "base/error.h"
#include "base/memory.h"
#include "model/bounds.h"
#include "model/float64.h"
#include "model/interface.h"

#include <stdlib.h>

/* Real preprocessing is a few steps long. The bound keeps the time linear. */
enum { LONGEST_PREPROCESSING = 24 };

fpi_origin fpi_origin_of(const fpi_model *model, const fpi_sources *sources, fpi_source source) {
    bool is_unchanged = true;
    for (int i = 0; i < LONGEST_PREPROCESSING && source.value != FPI_INPUT_VALUE; i++) {
        const fpi_step *step = &model->steps[source.value - 1];
        size_t index = step->kind == FPI_STEP_WHERE;
        while (index < step->operand_count && step->operands[index].constant != NULL) {
            index++;
        }
        if (index == step->operand_count || !fpi_step_has(step->kind, FPI_IN_PLACE) ||
            step->kind == FPI_STEP_LAYER_NORM || fpi_activation_is_rowwise(step->activation.kind)) {
            break;
        }
        is_unchanged &= step->kind == FPI_STEP_WHERE && step->activation.kind == FPI_IDENTITY;
        source = fpi_operand_source(sources, step->operands[index], source.column);
    }
    return (fpi_origin){source.value == FPI_INPUT_VALUE ? source.column : FPI_NO_COLUMN,
                        is_unchanged};
}

static fp_status note_use(const fpi_model *model, fpi_inputs *inputs, fpi_operand operand,
                          bool may_be_text) {
    const bool may_be_input =
        operand.constant == NULL &&
        (operand.value == FPI_INPUT_VALUE || inputs->sources.starts[operand.value] != SIZE_MAX);
    for (size_t i = 0; may_be_input && i < operand.width; i++) {
        const fpi_source source = fpi_source_of(&inputs->sources, operand.value, i);
        if (source.value != FPI_INPUT_VALUE) {
            continue;
        }
        inputs->columns[source.column].is_used = true;
        if (!may_be_text && fpi_model_is_text(model, source.column)) {
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "%s is text, but is also used as a number",
                            fpi_model_column_name(model, source.column).string);
        }
    }
    return FWDPROP_OK;
}

static bool has_large_keys(const fpi_mapping *categories) {
    return categories != NULL && categories->count > 0 && !categories->has_rounded_keys &&
           fmax(-categories->keys[0], categories->keys[categories->count - 1]) >= FPI_EXACT_WHOLES;
}

static bool is_large_id(fpi_operand constant, size_t column) {
    const double size =
        constant.doubles != NULL ? fabs(fpi_operand_double_at(constant, column)) : 0;
    return size >= FPI_EXACT_WHOLES && size < 0x1p53 && floor(size) == size;
}

/* For an encode step or a comparison. */
static fp_status note_match(const fpi_model *model, fpi_inputs *inputs, const fpi_step *step) {
    const size_t side = step->operands[0].constant != NULL;
    const fpi_operand operand = step->operands[side];
    const fpi_operand other = step->operands[step->operand_count - 1 - side];
    const fpi_mapping *categories = step->mapping;
    const bool provides_for_nan =
        categories != NULL
            ? categories->has_missing
            : step->kind != FPI_STEP_LESS && other.constant == NULL && other.value == operand.value;
    if (has_large_keys(categories) && !step->in_float64) {
        return FPI_FAIL(FWDPROP_ERROR_UNSUPPORTED,
                        "categories from 2^24 on are looked up after steps that round to float32");
    }
    for (size_t i = 0; i < step->width; i++) {
        const fpi_origin origin = fpi_origin_of(model, &inputs->sources,
                                                fpi_operand_source(&inputs->sources, operand, i));
        if (origin.column == FPI_NO_COLUMN) {
            continue;
        }
        fpi_input_column *column = &inputs->columns[origin.column];
        column->is_imputed |= provides_for_nan;
        column->has_large_ids |=
            has_large_keys(categories) || (step->kind == FPI_STEP_EQUAL && is_large_id(other, i));
        if (categories != NULL && origin.is_unchanged &&
            (column->categories == NULL || column->categories->count < categories->count)) {
            column->categories = categories;
        }
    }
    return FWDPROP_OK;
}

/* Integer arithmetic with a constant that float32 rounds is right only in float64. */
static fp_status note_whole(const fpi_model *model, fpi_inputs *inputs, fpi_operand result) {
    const bool needs_float64 = result.value != FPI_INPUT_VALUE &&
                               fpi_step_has_lost_digits(&model->steps[result.value - 1]);
    for (size_t i = 0; i < result.width && needs_float64; i++) {
        const size_t column =
            fpi_origin_of(model, &inputs->sources, fpi_operand_source(&inputs->sources, result, i))
                .column;
        if (column == FPI_NO_COLUMN) {
            return FPI_FAIL(FWDPROP_ERROR_UNSUPPORTED,
                            "integers from 2^24 on can be combined only with columns of the input");
        }
        inputs->columns[column].has_large_ids = true;
    }
    return FWDPROP_OK;
}

static fp_status note_step(const fpi_model *model, fpi_inputs *inputs, const fpi_step *step) {
    const fpi_step_kind kind = step->kind;
    for (size_t i = 0; i < step->operand_count && !fpi_step_has(kind, FPI_MOVES); i++) {
        FPI_TRY(note_use(model, inputs, step->operands[i],
                         kind == FPI_STEP_ENCODE || kind == FPI_STEP_EQUAL ||
                             (kind == FPI_STEP_WHERE && i > 0)));
    }
    inputs->may_refuse_rows |= kind == FPI_STEP_LOOKUP || kind == FPI_STEP_WHOLE ||
                               (step->mapping != NULL && step->mapping->refuses_unknown);
    if (kind == FPI_STEP_WHOLE) {
        return note_whole(model, inputs, step->operands[0]);
    }
    return kind == FPI_STEP_ENCODE || fpi_step_has(kind, FPI_COMPARES)
               ? note_match(model, inputs, step)
               : FWDPROP_OK;
}

fp_status fpi_inputs_describe(const fpi_model *model, fpi_inputs *inputs) {
    inputs->columns = fpi_allocate_zeroed(model->input_width, sizeof *inputs->columns);
    FPI_TRY(inputs->columns != NULL ? fpi_sources_find(model, &inputs->sources)
                                    : FWDPROP_ERROR_MEMORY);
    FPI_TRY(note_use(model, inputs, fpi_value_operand(model, model->output), false));
    if (model->classes.decision == FWDPROP_DECISION_COMPUTED) {
        FPI_TRY(note_use(model, inputs, fpi_value_operand(model, model->classes.value), false));
    }
    for (size_t i = 0; i < model->step_count; i++) {
        FPI_TRY(note_step(model, inputs, &model->steps[i]));
    }
    inputs->beyond_float32 = FPI_NO_COLUMN;
    for (size_t i = model->input_width; i-- > 0;) {
        const fpi_input_column *column = &inputs->columns[i];
        if (column->has_large_ids || (column->is_used && fpi_model_is_text(model, i))) {
            inputs->beyond_float32 = i;
        }
    }
    if (!inputs->may_refuse_rows) {
        fpi_sources_clear(&inputs->sources);
    }
    return FWDPROP_OK;
}

void fpi_inputs_clear(fpi_inputs *inputs) {
    free(inputs->columns);
    fpi_sources_clear(&inputs->sources);
    *inputs = (fpi_inputs){0};
}
