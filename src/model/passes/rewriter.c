#include "model/passes/rewriter.h"

#include <stdlib.h>
#include <string.h>

void fpi_step_renumber(fpi_step *step, const fpi_value *moved_to) {
    for (size_t i = 0; i < step->operand_count; i++) {
        if (step->operands[i].constant == NULL) {
            step->operands[i].value = moved_to[step->operands[i].value];
        }
    }
}

void fpi_model_renumber_results(fpi_model *model, const fpi_value *moved_to) {
    model->output = moved_to[model->output];
    model->classes.value = moved_to[model->classes.value];
}

void fpi_rewriter_set_activation(fpi_rewriter *rewriter, fpi_step *step, fpi_value source,
                                 fpi_activation activation) {
    /* The array of operands is kept, so that this can't fail. */
    fpi_operand *operands = step->operands;
    const size_t width = step->width;
    for (size_t i = 0; i < step->operand_count; i++) {
        free((float *)operands[i].constant);
    }
    step->operands = NULL;
    step->operand_count = 0;
    fpi_step_clear(step);
    operands[0] = (fpi_operand){.value = source, .width = width};
    *step = (fpi_step){.kind = FPI_STEP_ACTIVATION,
                       .activation = activation,
                       .width = width,
                       .operands = operands,
                       .operand_count = 1};
    rewriter->has_changed = true;
}

static void bypass_identities(fpi_rewriter *rewriter) {
    fpi_model *model = rewriter->model;
    for (fpi_value value = 1; value <= model->step_count; value++) {
        fpi_step *step = fpi_rewriter_step(rewriter, value);
        fpi_step_renumber(step, rewriter->moved_to);
        rewriter->moved_to[value] = fpi_step_is_identity(step) ? step->operands[0].value : value;
    }
    fpi_model_renumber_results(model, rewriter->moved_to);
}

static void count_readers(fpi_rewriter *rewriter) {
    const fpi_model *model = rewriter->model;
    memset(rewriter->readers, 0, (model->step_count + 1) * sizeof *rewriter->readers);
    rewriter->readers[model->output] = 1;
    rewriter->last_reader[model->output] = 0;
    if (model->classes.decision == FWDPROP_DECISION_COMPUTED) {
        rewriter->readers[model->classes.value]++;
        rewriter->last_reader[model->classes.value] = 0;
    }
    for (fpi_value value = model->step_count; value > 0; value--) {
        const fpi_step *step = fpi_rewriter_step(rewriter, value);
        for (size_t i = 0; i < step->operand_count && rewriter->readers[value] > 0; i++) {
            const fpi_operand operand = step->operands[i];
            if (operand.constant == NULL && rewriter->readers[operand.value]++ == 0) {
                rewriter->last_reader[operand.value] = value;
            }
        }
    }
}

static void drop_unread(fpi_rewriter *rewriter) {
    fpi_model *model = rewriter->model;
    size_t kept = 0;
    for (fpi_value value = 1; value <= model->step_count; value++) {
        fpi_step *step = fpi_rewriter_step(rewriter, value);
        if (rewriter->readers[value] == 0) {
            fpi_step_clear(step);
            continue;
        }
        fpi_step_renumber(step, rewriter->moved_to);
        model->steps[kept++] = *step;
        rewriter->moved_to[value] = kept;
    }
    model->step_count = kept;
    fpi_model_renumber_results(model, rewriter->moved_to);
    fpi_model_recount(model);
}

void fpi_rewriter_sweep(fpi_rewriter *rewriter) {
    bypass_identities(rewriter);
    count_readers(rewriter);
    drop_unread(rewriter);
    count_readers(rewriter);
}
