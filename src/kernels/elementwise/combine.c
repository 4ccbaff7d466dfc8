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

/* Whether its lines follow each other as the target's do, or it is one number. */
INLINE bool is_one_run(operand_view view, fpi_lines target) {
    return view.stride == (view.is_uniform_in_line ? 0 : target.stride);
}

INLINE void combine(vfloat (*function)(vfloat a, vfloat b, vfloat c), size_t arity,
                    const fpi_instruction *instruction, const fpi_tile *tile) {
    const bool by_row = tile->layout == FPI_BY_ROW;
    const size_t period = instruction->layer.neurons;
    fpi_lines target = fpi_tile_lines(tile, &instruction->target);
    operand_view views[3];
    bool are_runs = !by_row || instruction->layer.groups == 1;
    UNROLLED for (size_t i = 0; i < arity; i++) {
        views[i] = view_operand(tile, &instruction->operands[i]);
        are_runs &= is_one_run(views[i], target);
    }
    const size_t lines = by_row ? tile->rows : period;
    const size_t count = are_runs ? 1 : lines;
    const size_t length = (by_row ? period : tile->rows) + (lines - count) * (size_t)target.stride;
    for (size_t groups = instruction->layer.groups;;) {
        for (size_t line = 0; line < count; line++) {
            float *results = target.data + (ptrdiff_t)line * target.stride;
            for (size_t i = 0; i < length; i += LANES) {
                v_store(results + i,
                        function(view_at(views[0], line, i), view_at(views[1], line, i),
                                 view_at(views[arity - 1], line, i)));
            }
        }
        if (--groups == 0) {
            return;
        }
        target.data += period * column_step(tile);
        UNROLLED for (size_t i = 0; i < arity; i++) {
            if (instruction->operands[i].width > period) {
                views[i].data += period * (by_row ? 1 : (size_t)views[i].stride);
            }
        }
    }
}

#define DEFINE_PASS(kind, name, arity, ...)                                                        \
    static void pass_##name(const fpi_instruction *instruction, const fpi_tile *tile) {            \
        combine(name##_of, arity, instruction, tile);                                              \
    }
FPI_ELEMENT_STEPS(DEFINE_PASS)

#define LIST_PASS(kind, name, ...) [kind] = pass_##name,
static void (*const PASSES[])(const fpi_instruction *,
                              const fpi_tile *) = {FPI_ELEMENT_STEPS(LIST_PASS)};

void fpi_combine(const fpi_instruction *instruction, const fpi_tile *tile) {
    PASSES[instruction->kind](instruction, tile);
}
