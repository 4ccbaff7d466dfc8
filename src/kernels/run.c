/* Takes one tile through a program. */
#include "kernels/unit.h"
#include "kernels/units.h"

#include <float.h>

static void run_instruction(const fpi_instruction *instruction, fpi_tile *tile) {
    switch (instruction->kind) {
    case FPI_STEP_DENSE:
        instruction->layer.packed[tile->engine].kernel->run(instruction, tile);
        return;
    case FPI_STEP_ACTIVATION:
        fpi_map(instruction, tile, fpi_tile_lines(tile, instruction->operands).data);
        return;
    case FPI_STEP_COLUMNS:
    case FPI_STEP_CONCAT:
        fpi_move_columns(instruction, tile);
        break;
    case FPI_STEP_LOOKUP:
        fpi_look_up(instruction, tile);
        break;
    case FPI_STEP_LAYER_NORM:
        FPI_REDUCING_STEPS(FPI_AS_CASE)
        fpi_reduce_rows(instruction, tile);
        break;
        FPI_ELEMENT_STEPS(FPI_AS_CASE)
        fpi_combine(instruction, tile);
        break;
    }
    if (instruction->activation.kind != FPI_IDENTITY) {
        fpi_activate(instruction, tile, NULL);
    }
}

static void run_observed(const fpi_instruction *instruction, fpi_tile *tile) {
    fpi_instruction without_activation = *instruction;
    without_activation.activation.kind = FPI_IDENTITY;
    run_instruction(&without_activation, tile);
    tile->hooks->observe(instruction, tile, false);
    fpi_activate(instruction, tile, NULL);
    tile->hooks->observe(instruction, tile, true);
}

static void flush_subnormals(const fpi_tile *tile, const fpi_place *place) {
    const fpi_lines lines = fpi_tile_lines(tile, place);
    for (size_t i = 0; i < line_count(tile, place) * (size_t)lines.stride; i += LANES) {
        const vfloat x = v_load(lines.data + i);
        const vfloat zero = (vfloat)((vbits)x & SIGN_BIT);
        v_store(lines.data + i, v_select(v_less(v_abs(x), v_splat(FLT_MIN)), zero, x));
    }
}

static void run(const fpi_program *program, fpi_tile *tile) {
    if (!tile->reads_x_in_place) {
        fpi_load(tile, &program->input, &tile->x);
        if (program->flushes_input) {
            flush_subnormals(tile, &program->input);
        }
    }
    const fpi_instruction *last = program->instructions + program->count - 1;
    if (FPI_UNLIKELY(tile->hooks != NULL && tile->hooks->observe != NULL)) {
        for (const fpi_instruction *next = program->instructions; next <= last; next++) {
            run_observed(next, tile);
        }
        return;
    }
    for (const fpi_instruction *next = program->instructions; next <= last; next++) {
        run_instruction(next, tile);
    }
    if (tile->y.data != NULL) {
        fpi_store(tile, &program->output, &tile->y);
    }
    if (program->class_count > 0) {
        fpi_store_classes(tile, &last->target, program->class_count);
    }
}

const fpi_kernels UNIT_NAME(fpi_kernels) = {
    .lanes = LANES, .run = run, .activate = fpi_activate, .store = fpi_store};
