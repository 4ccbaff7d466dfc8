/* Element-wise steps between values and constants. */
#include "kernels/elementwise/functions.h"
#include "kernels/unit.h"

/* Each row of the table of operations has its result here, in terms of the operands a, b and c. */
#define RESULT(name, result)                                                                       \
    INLINE vfloat name##_of(vfloat a, vfloat b, vfloat c) {                                        \
        (void)c;                                                                                   \
        return result;                                                                             \
    }
RESULT(add, a + b)
RESULT(sub, a - b)
RESULT(mul, (a * b))
RESULT(div, a / b)
RESULT(pow, v_pow(a, b))
RESULT(mod, v_mod(a, b))
RESULT(min, v_min_or_nan(a, b))
RESULT(max, v_max_or_nan(a, b))
RESULT(prelu, v_select(v_less(a, v_splat(0)), (a * b), a))
RESULT(less, v_select(v_less(a, b), v_splat(1), v_splat(0)))
RESULT(less_equal, v_select(v_less_equal(a, b), v_splat(1), v_splat(0)))
RESULT(equal, v_select(v_equal(a, b), v_splat(1), v_splat(0)))
RESULT(where, v_select(v_equal(a, v_splat(0)), c, b))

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

#define DEFINE_PASS(kind, name, ...)                                                               \
    static void pass_##name(const fpi_instruction *instruction, const fpi_tile *tile) {            \
        combine(name##_of, instruction, tile);                                                     \
    }
FPI_ELEMENT_STEPS(DEFINE_PASS)

#define LIST_PASS(kind, name, ...) [kind] = pass_##name,
static void (*const PASSES[])(const fpi_instruction *,
                              const fpi_tile *) = {FPI_ELEMENT_STEPS(LIST_PASS)};

void fpi_combine(const fpi_instruction *instruction, const fpi_tile *tile) {
    PASSES[instruction->kind](instruction, tile);
}
