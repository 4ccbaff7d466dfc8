/* Element-wise steps between values and constants. */
#include "kernels/elementwise/functions.h"
#include "kernels/unit.h"

/* Each step's result, in terms of its operands a, b and c. */
#define OPERATIONS(X)                                                                              \
    X(FPI_STEP_ADD, a + b)                                                                         \
    X(FPI_STEP_SUB, a - b)                                                                         \
    X(FPI_STEP_MUL, (a * b))                                                                       \
    X(FPI_STEP_DIV, a / b)                                                                         \
    X(FPI_STEP_POW, v_pow(a, b))                                                                   \
    X(FPI_STEP_MIN, v_min_or_nan(a, b))                                                            \
    X(FPI_STEP_MAX, v_max_or_nan(a, b))                                                            \
    X(FPI_STEP_PRELU, v_select(v_less(a, v_splat(0)), (a * b), a))                                 \
    X(FPI_STEP_LESS, v_select(v_less(a, b), v_splat(1), v_splat(0)))                               \
    X(FPI_STEP_LESS_EQUAL, v_select(v_less_equal(a, b), v_splat(1), v_splat(0)))                   \
    X(FPI_STEP_WHERE, v_select(v_equal(a, v_splat(0)), c, b))

INLINE void combine(vfloat (*function)(vfloat a, vfloat b, vfloat c),
                    const fpi_instruction *instruction, const fpi_tile *tile) {
    const operand_view a = view_operand(tile, &instruction->operands[0]);
    const operand_view b = view_operand(tile, &instruction->operands[1]);
    const operand_view c =
        view_operand(tile, &instruction->operands[instruction->operand_count - 1]);
    const fpi_lines target = fpi_tile_lines(tile, &instruction->target);
    const size_t count = line_count(tile, &instruction->target);
    const size_t length = line_length(tile, &instruction->target);
    for (size_t line = 0; line < count; line++) {
        float *results = target.data + (ptrdiff_t)line * target.stride;
        for (size_t i = 0; i < length; i += LANES) {
            v_store(results + i,
                    function(view_at(a, line, i), view_at(b, line, i), view_at(c, line, i)));
        }
    }
}

#define DEFINE_PASS(kind, result)                                                                  \
    INLINE vfloat function_##kind(vfloat a, vfloat b, vfloat c) {                                  \
        (void)c;                                                                                   \
        return result;                                                                             \
    }                                                                                              \
    static void pass_##kind(const fpi_instruction *instruction, const fpi_tile *tile) {            \
        combine(function_##kind, instruction, tile);                                               \
    }
OPERATIONS(DEFINE_PASS)

#define LIST_PASS(kind, result) [kind] = pass_##kind,
static void (*const PASSES[])(const fpi_instruction *, const fpi_tile *) = {OPERATIONS(LIST_PASS)};

void fpi_combine(const fpi_instruction *instruction, const fpi_tile *tile) {
    PASSES[instruction->kind](instruction, tile);
}
