/* Takes one tile through a program. */
#include "kernels/io/tables.h"
#include "kernels/unit.h"
#include "kernels/units.h"

#include <float.h>

INLINE void run_instruction(const fpi_instruction *instruction, fpi_tile *tile) {
    if (instruction->kind == FPI_STEP_DENSE) { /* ahead of the switch's indirect jump */
        instruction->layer.packed[tile->engine].kernel->run(instruction, tile);
        return;
    }
    switch (instruction->kind) {
    case FPI_STEP_DENSE:
        return;
    case FPI_STEP_ACTIVATION:
        fpi_map(instruction, tile, fpi_tile_lines(tile, instruction->operands).data);
        return;
    case FPI_STEP_COLUMNS:
    case FPI_STEP_CONCAT:
        if (!instruction->is_idle) {
            fpi_move_columns(instruction, tile);
        }
        break;
    case FPI_STEP_LOOKUP:
        fpi_look_up(instruction, tile, NULL);
        break;
    case FPI_STEP_WHOLE:
        fpi_require_whole(instruction, tile, NULL);
        break;
    case FPI_STEP_PRODUCT:
        fpi_multiply_values(instruction, tile);
        break;
    case FPI_STEP_ENCODE:
    case FPI_STEP_INTERPOLATE:
        fpi_map_by_keys(instruction, tile, NULL);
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
    without_activation.is_idle = false;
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

INLINE void store_results(const fpi_program *program, const fpi_tile *tile) {
    if (tile->y.data != NULL && tile->span == 1 && tile->y.column_stride == 1) {
        copy_floats(tile->y.data, fpi_tile_lines(tile, &program->output).data,
                    program->output.width);
    } else if (tile->y.data != NULL) {
        fpi_store(tile, &program->output, &tile->y);
    }
    if (program->class_count > 0) {
        fpi_store_classes(tile, &program->instructions[program->count - 1].target,
                          program->class_count);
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
    store_results(program, tile);
}

/* Returns whether the result is in float64. If it is not, or is observed, it is in float32. */
static bool run_precisely(const fpi_instruction *instruction, fpi_tile *tile, double *doubles) {
    const bool is_observed = tile->hooks->observe != NULL;
    const bool gives_floats = instruction->kind == FPI_STEP_LOOKUP;
    const bool stays = !gives_floats && fpi_activation_keeps_digits(instruction->activation.kind);
    if (gives_floats) {
        fpi_look_up(instruction, tile, doubles);
    } else {
        fpi_run_in_float64(instruction, tile, doubles);
    }
    if (!gives_floats && (is_observed || !stays)) {
        fpi_to_float32(tile, &instruction->target, doubles);
    }
    if (is_observed) {
        tile->hooks->observe(instruction, tile, false);
    }
    if (!stays) {
        fpi_activate(instruction, tile, NULL);
    } else {
        fpi_activate_in_float64(instruction, tile, doubles);
        if (is_observed || (instruction->read_as & FPI_AS_FLOAT32) != 0) {
            fpi_to_float32(tile, &instruction->target, doubles);
        }
    }
    if (is_observed) {
        tile->hooks->observe(instruction, tile, true);
    }
    return stays;
}

static void load_input(const fpi_program *program, fpi_tile *tile, const fpi_table_tile *from) {
    double *doubles = (program->input_read_as & FPI_AS_FLOAT64) != 0 ? from->doubles : NULL;
    if (fpi_table_sparse_block(from->table) != NULL) {
        fpi_load_sparse(tile, &program->input, from, doubles);
    } else {
        fpi_load_table(tile, &program->input, from, doubles);
    }
    if (doubles != NULL && (program->input_read_as & FPI_AS_FLOAT32) != 0) {
        fpi_to_float32(tile, &program->input, doubles);
    } else if (doubles == NULL && program->flushes_input) {
        flush_subnormals(tile, &program->input);
    }
}

static void run_table(const fpi_program *program, fpi_tile *tile, const fpi_table_tile *from) {
    const fpi_instruction *next = program->instructions;
    if (from->multiplies_sparse) {
        fpi_multiply_sparse(program, tile, from);
        next = program->sparse_product + 1;
    } else {
        load_input(program, tile, from);
    }
    for (; next < program->instructions + program->count; next++) {
        bool has_doubles = false;
        if (next->is_idle && tile->hooks->observe == NULL) {
            continue;
        }
        if (from->doubles != NULL && next->in_float64) {
            has_doubles = run_precisely(next, tile, from->doubles);
        } else if (tile->hooks->observe != NULL) {
            run_observed(next, tile);
        } else {
            run_instruction(next, tile);
        }
        if (from->doubles != NULL && !has_doubles && (next->read_as & FPI_AS_FLOAT64) != 0) {
            fpi_to_float64(tile, &next->target, from->doubles);
        }
    }
    if (from->y != NULL) {
        fpi_store_doubles(tile, &program->output, from->y);
    }
    store_results(program, tile);
}

const fpi_kernels UNIT_NAME(fpi_kernels) = {.lanes = LANES,
                                            .run = run,
                                            .run_table = run_table,
                                            .activate = fpi_activate,
                                            .store = fpi_store};
