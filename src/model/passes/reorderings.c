/* A convolution or a stack of layers computes in one order of columns, and its file has another. So
 * each ends with a reordering, and the next starts with one. Once they meet, they become one step
 * that mostly copies long runs, and the steps that lay between can join the dense step. */
#include "base/memory.h"
#include "model/passes/rewriter.h"

#include <stdlib.h>

/* The step that `operand` names, if that has no other reader and might only reorder columns. Those
 * of a plain dense step are absorbed instead, and those of the input stay where float64 wants them.
 */
static fpi_step *as_reordering(const fpi_rewriter *rewriter, fpi_operand operand) {
    if (operand.constant != NULL || operand.value == FPI_INPUT_VALUE ||
        rewriter->readers[operand.value] != 1) {
        return NULL;
    }
    fpi_step *step = fpi_rewriter_step(rewriter, operand.value);
    if (step->kind != FPI_STEP_COLUMNS || step->width != step->operands->width ||
        step->operands->value == FPI_INPUT_VALUE) {
        return NULL;
    }
    const fpi_step *source = fpi_rewriter_step(rewriter, step->operands->value);
    return source->kind == FPI_STEP_DENSE && fpi_step_groups(source) == 1 ? NULL : step;
}

/* Puts a constant in the order from before the reordering. False if that repeats a column. */
static bool undo_order(const fpi_step *reordering, const fpi_operand *constant, float *room) {
    float *is_taken = room + constant->width;
    for (size_t i = 0; i < constant->width; i++) {
        if (is_taken[reordering->columns[i]]++ > 0) {
            return false;
        }
        room[reordering->columns[i]] = constant->constant[i];
    }
    for (size_t i = 0; i < constant->width; i++) {
        ((float *)constant->constant)[i] = room[i];
    }
    return true;
}

/* An activation, or arithmetic with a constant, changes places with the reordering before it. */
static fp_status move_ahead(fpi_rewriter *rewriter, fpi_step *step) {
    const size_t side = step->operands[0].constant != NULL;
    const fpi_operand *other = &step->operands[step->operand_count - 1 - side];
    fpi_step *reordering = as_reordering(rewriter, step->operands[side]);
    bool may_move =
        reordering != NULL && reordering->width == step->width &&
        (step->kind == FPI_STEP_ACTIVATION ? !fpi_activation_is_rowwise(step->activation.kind)
                                           : other->constant != NULL && other->doubles == NULL);
    if (may_move && other->constant != NULL && other->width > 1) {
        float *room = fpi_allocate_zeroed(2 * other->width, sizeof *room);
        if (room == NULL) {
            return FWDPROP_ERROR_MEMORY;
        }
        may_move = undo_order(reordering, other, room);
        free(room);
    }
    if (may_move) {
        const fpi_operand between = step->operands[side];
        step->operands[side] = reordering->operands[0];
        reordering->operands[0] = between;
        const fpi_step moved = *step;
        *step = *reordering;
        *reordering = moved;
        rewriter->has_changed = true;
    }
    return FWDPROP_OK;
}

/* Padding is a choice of columns from a value and a constant side by side. */
static void read_through_padding(fpi_rewriter *rewriter, fpi_step *step) {
    const fpi_value source = step->operands->value;
    fpi_step *padded = source != FPI_INPUT_VALUE ? fpi_rewriter_step(rewriter, source) : NULL;
    const fpi_step *reordering =
        padded != NULL && padded->kind == FPI_STEP_CONCAT && rewriter->readers[source] == 1
            ? as_reordering(rewriter, padded->operands[0])
            : NULL;
    if (reordering != NULL) {
        for (size_t i = 0; i < step->width; i++) {
            const uint32_t column = step->columns[i];
            step->columns[i] = column < reordering->width ? reordering->columns[column] : column;
        }
        padded->operands[0] = reordering->operands[0];
        rewriter->readers[padded->operands[0].value]++;
        rewriter->has_changed = true;
    }
}

fp_status fpi_rewriter_gather_reorderings(fpi_rewriter *rewriter) {
    fp_status status = FWDPROP_OK;
    for (size_t i = 0; i < rewriter->model->step_count && status == FWDPROP_OK; i++) {
        fpi_step *step = &rewriter->model->steps[i];
        if (step->kind == FPI_STEP_ACTIVATION || fpi_step_has(step->kind, FPI_ARITHMETIC)) {
            status = move_ahead(rewriter, step);
        } else if (step->kind == FPI_STEP_COLUMNS) {
            read_through_padding(rewriter, step);
        }
    }
    return status;
}
