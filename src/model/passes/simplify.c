#include "model/passes/simplify.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "model/passes/one_hots.h"
#include "model/passes/rewriter.h"

#include <stdlib.h>
#include <string.h>

/* One round settles real models and a second confirms it. The cap keeps the time linear. */
enum { MAX_ROUNDS = 16 };

static bool is_cube(const fpi_step *step) {
    return step->kind == FPI_STEP_POW && step->operands[0].width == step->width &&
           fpi_operand_equals(step->operands[1], 3);
}

static bool has_fused_activation(const fpi_step *step) {
    return step->kind != FPI_STEP_ACTIVATION && step->activation.kind != FPI_IDENTITY;
}

/* `model` has room. After a failure nothing more is added, so it can be checked once at the end. */
static void append(fpi_model *model, fpi_step step, const fpi_operand *operands, bool *failed) {
    step.operands = *failed ? NULL : fpi_duplicate(operands, step.operand_count, sizeof *operands);
    *failed = step.operands == NULL;
    if (!*failed) {
        model->steps[model->step_count++] = step;
    }
}

static void move_in_pieces(fpi_model *model, fpi_step step, bool *failed) {
    if (is_cube(&step)) {
        const fpi_operand pair[] = {step.operands[0], step.operands[0]};
        append(model, (fpi_step){.kind = FPI_STEP_MUL, .width = step.width, .operand_count = 2},
               pair, failed);
        free((float *)step.operands[1].constant);
        step.kind = FPI_STEP_MUL;
        step.operands[1] = (fpi_operand){.value = model->step_count, .width = step.width};
    }
    const fpi_step activation = {.kind = FPI_STEP_ACTIVATION,
                                 .activation = step.activation,
                                 .width = step.width,
                                 .operand_count = 1};
    const bool was_fused = has_fused_activation(&step);
    step.activation = was_fused ? (fpi_activation){0} : step.activation;
    model->steps[model->step_count++] = step;
    if (was_fused) {
        const fpi_operand result = fpi_value_operand(model, model->step_count);
        append(model, activation, &result, failed);
    }
}

/* Gives each activation a step of its own, so that the result does not depend on how a model
 * arrived, and turns each cube into two products. No later rewrite adds a step. */
static fp_status unfuse(fpi_model *model, fpi_value *moved_to) {
    const size_t count = model->step_count;
    size_t capacity = count;
    for (size_t i = 0; i < count; i++) {
        capacity += (size_t)is_cube(&model->steps[i]) + has_fused_activation(&model->steps[i]);
    }
    fpi_step *old = model->steps;
    fpi_step *steps = fpi_allocate_zeroed(capacity, sizeof *steps);
    if (steps == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    model->steps = steps;
    model->step_count = 0;
    model->step_capacity = capacity;
    bool failed = false;
    for (size_t i = 0; i < count; i++) {
        fpi_step_renumber(&old[i], moved_to);
        move_in_pieces(model, old[i], &failed);
        moved_to[i + 1] = model->step_count;
    }
    fpi_model_renumber_results(model, moved_to);
    free(old);
    return failed ? FWDPROP_ERROR_MEMORY : FWDPROP_OK;
}

static void fuse_activations(fpi_rewriter *rewriter) {
    for (size_t i = 0; i < rewriter->model->step_count; i++) {
        fpi_step *step = &rewriter->model->steps[i];
        const fpi_value source = step->operands[0].value;
        if (step->kind == FPI_STEP_ACTIVATION && source != FPI_INPUT_VALUE &&
            rewriter->readers[source] == 1 &&
            fpi_rewriter_step(rewriter, source)->kind != FPI_STEP_ACTIVATION) {
            fpi_rewriter_step(rewriter, source)->activation = step->activation;
            step->activation = (fpi_activation){0};
        }
    }
    fpi_rewriter_sweep(rewriter);
}

/* Moves the steps that only the classes need behind the output, which must be a step. */
static fp_status put_output_first(fpi_rewriter *rewriter) {
    fpi_model *model = rewriter->model;
    if (model->output == FPI_INPUT_VALUE) {
        FPI_TRY(fpi_model_add_activation(model, FPI_INPUT_VALUE, (fpi_activation){0}));
    }
    fpi_step *steps = fpi_allocate_zeroed(model->step_count, sizeof *steps);
    if (steps == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    size_t *leads_to_output =
        memset(rewriter->readers, 0, (model->step_count + 1) * sizeof(size_t));
    leads_to_output[model->output] = 1;
    size_t leading = 0;
    for (fpi_value value = model->output; value > 0; value--) {
        const fpi_step *step = fpi_rewriter_step(rewriter, value);
        for (size_t i = 0; i < step->operand_count; i++) {
            leads_to_output[step->operands[i].constant == NULL ? step->operands[i].value : 0] |=
                leads_to_output[value];
        }
        leading += leads_to_output[value];
    }
    size_t next[] = {leading, 0};
    for (fpi_value value = 1; value <= model->step_count; value++) {
        fpi_step *step = &steps[next[leads_to_output[value]]++];
        *step = *fpi_rewriter_step(rewriter, value);
        fpi_step_renumber(step, rewriter->moved_to);
        rewriter->moved_to[value] = (size_t)(step - steps) + 1;
    }
    free(model->steps);
    model->steps = steps;
    model->step_capacity = model->step_count;
    fpi_model_renumber_results(model, rewriter->moved_to);
    fpi_model_recount(model);
    return FWDPROP_OK;
}

static fp_status rewrite(fpi_rewriter *rewriter) {
    /* Pieces are recognised first, as absorbing could take a pattern's first piece. */
    static fp_status (*const PASSES[])(fpi_rewriter *) = {
        fpi_rewriter_tidy, fpi_rewriter_recognise, fpi_rewriter_gather_reorderings,
        fpi_rewriter_find_whole_numbers, fpi_rewriter_absorb};
    FPI_TRY(unfuse(rewriter->model, rewriter->moved_to));
    fpi_rewriter_sweep(rewriter);
    rewriter->has_changed = true;
    for (size_t round = 0; round < MAX_ROUNDS && rewriter->has_changed; round++) {
        rewriter->has_changed = false;
        for (size_t i = 0; i < FPI_COUNT_OF(PASSES); i++) {
            FPI_TRY(PASSES[i](rewriter));
            fpi_rewriter_sweep(rewriter);
        }
    }
    fuse_activations(rewriter);
    return put_output_first(rewriter);
}

static fp_status simplify_steps(fpi_model *model) {
    const size_t most_values = 3 * model->step_count + 2;
    size_t *tables = fpi_allocate_zeroed(3 * most_values, sizeof *tables);
    if (tables == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    fpi_rewriter rewriter = {.model = model,
                             .readers = tables,
                             .last_reader = tables + most_values,
                             .moved_to = tables + 2 * most_values};
    const fp_status status = rewrite(&rewriter);
    free(tables);
    return status;
}

fp_status fpi_model_simplify(fpi_model *model) {
    bool has_changed = false;
    FPI_TRY(simplify_steps(model));
    FPI_TRY(fpi_model_look_up_one_hots(model, &has_changed));
    FPI_TRY(has_changed ? simplify_steps(model) : FWDPROP_OK);
    if (model->step_count > FPI_MAX_STEPS || model->total_width > FPI_MAX_TOTAL_WIDTH) {
        return FPI_FAIL(FWDPROP_ERROR_LIMIT,
                        "once simplified, the network is past the limit of %zu "
                        "steps whose widths add up to %zu",
                        FPI_MAX_STEPS, FPI_MAX_TOTAL_WIDTH);
    }
    return FWDPROP_OK;
}
