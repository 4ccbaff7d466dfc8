/* The steps that run in float64 (model/float64.h). They are few and come first, so these are plain
 * loops, which the compiler vectorises. */
#include "kernels/unit.h"
#include "model/activation.h"

#include <math.h>

enum { RUN = 256 };

/* As operand_view. */
typedef struct {
    const double *data;
    size_t stride;
    bool is_uniform_in_line;
} double_view;

static double_view view_of(const fpi_tile *tile, const fpi_place *place, double *doubles) {
    const operand_view view = view_operand(tile, place);
    return (double_view){place->constant != NULL ? place->doubles
                                                 : double_lines(tile, place, doubles),
                         (size_t)view.stride, view.is_uniform_in_line};
}

/* `count` numbers of a line from `first` on, in `buffer` if they have to be spelled out. */
INLINE const double *run_of(double_view view, size_t line, size_t first, size_t count,
                            double *buffer) {
    const double *start = view.data + line * view.stride;
    if (!view.is_uniform_in_line) {
        return start + first;
    }
    const double number = *start;
    for (size_t i = 0; i < count; i++) {
        buffer[i] = number;
    }
    return buffer;
}

#define EACH(result)                                                                               \
    for (size_t i = 0; i < count; i++) {                                                           \
        const double a = operands[0][i];                                                           \
        const double b = operands[1][i];                                                           \
        const double c = operands[2][i];                                                           \
        (void)c;                                                                                   \
        target[i] = (result);                                                                      \
    }                                                                                              \
    break

INLINE void combine_run(fpi_step_kind kind, const double *const operands[3], size_t count,
                        double *target) {
    switch (kind) {
    case FPI_STEP_ADD:
        EACH(a + b);
    case FPI_STEP_SUB:
        EACH(a - b);
    case FPI_STEP_MUL:
        EACH(a * b);
    case FPI_STEP_DIV:
        EACH(a / b);
    case FPI_STEP_POW:
        EACH(pow(a, b));
    case FPI_STEP_MOD:
        EACH(isfinite(a) && b != 0 ? fmod(a, b) : NAN);
    case FPI_STEP_MIN:
        EACH(a < b || isnan(a) ? a : b);
    case FPI_STEP_MAX:
        EACH(a > b || isnan(a) ? a : b);
    case FPI_STEP_LESS:
        EACH(a < b ? 1.0 : 0.0);
    case FPI_STEP_LESS_EQUAL:
        EACH(a <= b ? 1.0 : 0.0);
    case FPI_STEP_EQUAL:
        EACH(a == b ? 1.0 : 0.0);
    case FPI_STEP_WHERE:
        EACH(a != 0 ? b : c);
    case FPI_STEP_PRELU:
        FPI_REDUCING_STEPS(FPI_AS_CASE)
        FPI_OTHER_STEPS(FPI_AS_CASE)
        break;
    }
}

static void combine(const fpi_instruction *instruction, const fpi_tile *tile, double *doubles) {
    const fpi_place *place = &instruction->target;
    const size_t arity = fpi_min(instruction->operand_count, 3);
    double_view views[3];
    for (size_t i = 0; i < arity; i++) {
        views[i] = view_of(tile, &instruction->operands[i], doubles);
    }
    double buffers[3][RUN];
    double *target = double_lines(tile, place, doubles);
    const size_t length = line_length(tile, place);
    for (size_t line = 0; line < line_count(tile, place); line++) {
        for (size_t first = 0; first < length; first += RUN) {
            const size_t count = fpi_min(RUN, length - first);
            const double *operands[3] = {target, target, target}; /* for those that it lacks */
            for (size_t i = 0; i < arity; i++) {
                operands[i] = run_of(views[i], line, first, count, buffers[i]);
            }
            combine_run(instruction->kind, operands, count, target + first);
        }
        target += fpi_tile_lines(tile, place).stride;
    }
}

/* Copies the operand's `columns`, or else its first `width`, to the target's column `at` on. */
static void copy_columns(const fpi_instruction *instruction, const fpi_tile *tile, double *doubles,
                         const fpi_place *operand, size_t width, size_t at) {
    const double_view view = view_of(tile, operand, doubles);
    const uint32_t *columns = instruction->columns;
    double *target = double_lines(tile, &instruction->target, doubles) + at * column_step(tile);
    if (tile->layout == FPI_BY_ROW) {
        for (size_t row = 0; row < tile->rows; row++, target += instruction->target.row_stride) {
            const double *source = view.data + row * view.stride;
            for (size_t i = 0; i < width; i++) {
                target[i] = source[columns != NULL ? columns[i] : i];
            }
        }
        return;
    }
    for (size_t i = 0; i < width; i++, target += tile->span) {
        const double *source =
            run_of(view, columns != NULL ? columns[i] : i, 0, tile->rows, target);
        if (source != target) {
            memcpy(target, source, tile->rows * sizeof *target);
        }
    }
}

void fpi_run_in_float64(const fpi_instruction *instruction, const fpi_tile *tile, double *doubles) {
    if (instruction->mapping != NULL) {
        fpi_map_by_keys(instruction, tile, doubles);
    } else if (instruction->kind == FPI_STEP_WHOLE) {
        fpi_require_whole(instruction, tile, doubles);
    } else if (fpi_step_has(instruction->kind, FPI_ELEMENTWISE)) {
        combine(instruction, tile, doubles);
    } else { /* a move, or the copy that an activation step starts with */
        for (size_t i = 0, at = 0; i < instruction->operand_count; i++) {
            const fpi_place *operand = &instruction->operands[i];
            const size_t width =
                instruction->columns != NULL ? instruction->target.width : operand->width;
            copy_columns(instruction, tile, doubles, operand, width, at);
            at += width;
        }
    }
}

void fpi_activate_in_float64(const fpi_instruction *instruction, const fpi_tile *tile,
                             double *doubles) {
    const fpi_activation_kind kind = instruction->activation.kind;
    const fpi_place *place = &instruction->target;
    double *x = double_lines(tile, place, doubles);
    for (size_t line = 0; line < line_count(tile, place) && kind != FPI_IDENTITY; line++) {
        for (size_t i = 0; i < line_length(tile, place); i++) {
            x[i] = isnan(x[i])        ? x[i]
                   : kind == FPI_EXP  ? exp(x[i])
                   : kind == FPI_LOG  ? log(x[i])
                   : kind == FPI_SQRT ? sqrt(x[i])
                                      : fpi_activation_exactly(instruction->activation, x[i]);
        }
        x += fpi_tile_lines(tile, place).stride;
    }
}

void fpi_to_float32(const fpi_tile *tile, const fpi_place *place, double *doubles) {
    const fpi_lines lines = fpi_tile_lines(tile, place);
    const double *source = double_lines(tile, place, doubles);
    const size_t count = line_count(tile, place) * (size_t)lines.stride;
    for (size_t i = 0; i < count; i++) {
        lines.data[i] = (float)source[i];
    }
}

void fpi_to_float64(const fpi_tile *tile, const fpi_place *place, double *doubles) {
    const fpi_lines lines = fpi_tile_lines(tile, place);
    double *target = double_lines(tile, place, doubles);
    const size_t count = line_count(tile, place) * (size_t)lines.stride;
    for (size_t i = 0; i < count; i++) {
        target[i] = lines.data[i];
    }
}
