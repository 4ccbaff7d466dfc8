/* The element-wise activations, as one pass over a value, with or without adding a bias. */
#include "kernels/elementwise/functions.h"
#include "kernels/unit.h"

INLINE vfloat v_elu(vfloat x, float alpha) {
    return v_select(v_less(x, v_splat(0)), alpha * v_expm1_bounded(x), x);
}

/* x sigmoid(gate). The bound keeps -infinity from dividing infinity by itself. */
INLINE vfloat v_gated(vfloat x, vfloat gate) {
    return v_at_least(x, -EXP_HIGHEST) / logistic_denominator(gate);
}

/* x Phi(x) = max(x, 0) - |x| Phi(-|x|), which has no cancellation. */
INLINE vfloat v_gelu(vfloat x) {
    const float root_half = 0.707106769F;
    const vfloat a = v_at_most(v_abs(x) * root_half, ERFC_HIGHEST);
    return v_madd(a * -root_half, v_exp_bounded(log_erfc(a)), v_max(v_splat(0), x));
}

/* (1 + tanh z) / 2 is sigmoid(2 z). */
INLINE vfloat v_gelu_tanh(vfloat x) {
    const float twice_root = 1.59576912F; /* 2 sqrt(2 / pi) */
    return v_gated(x, x * v_madd(x * x, v_splat(twice_root * 0.044715F), v_splat(twice_root)));
}

/* tanh(ln(1 + e)) = n / (n + 2), where n = e (e + 2). */
INLINE vfloat v_mish(vfloat x) {
    const vfloat e = v_exp_bounded(v_at_most(x, 20));
    const vfloat n = e * (e + 2.0F);
    return v_at_least(x, EXP_LOWEST) * (n / (n + 2.0F));
}

INLINE vfloat v_softsign(vfloat x) {
    const vfloat bounded = v_within(x, -0x1p30F, 0x1p30F);
    return bounded / (v_abs(bounded) + 1.0F);
}

INLINE vfloat v_hard_sigmoid(vfloat x, float alpha, float beta) {
    return v_clamp(v_madd(x, v_splat(alpha), v_splat(beta)), 0, 1);
}

/* From a half, since e^x overflows before cosh x does. */
INLINE vfloat v_cosh(vfloat x) {
    const vfloat root = v_exp(0.5F * v_abs(x));
    return 0.5F * root * root + 0.5F / (root * root);
}

/* ln(1 + u), where u tends to 2 x and may have overflowed. */
INLINE vfloat v_log_of_sum(vfloat x, vfloat u) {
    const vmask is_huge = v_less(v_splat(0x1p30F), x);
    return v_log1p(v_select(is_huge, x, u)) + v_select(is_huge, v_splat(LN2), v_splat(0));
}

INLINE vfloat v_asinh(vfloat x) {
    const vfloat a = v_abs(x);
    return v_flip_sign(v_log_of_sum(a, a + a * a / (1.0F + v_sqrt(a * a + 1.0F))), (vbits)x);
}

/* Each row of the table of operations has its result here, in terms of x, alpha and beta. */
#define RESULT(name, result)                                                                       \
    INLINE vfloat name##_of(vfloat x, float alpha, float beta) {                                   \
        (void)alpha;                                                                               \
        (void)beta;                                                                                \
        return result;                                                                             \
    }
RESULT(identity, x)
RESULT(sigmoid, v_sigmoid(x))
RESULT(tanh, v_tanh(x))
RESULT(relu, v_max(v_splat(0), x))
RESULT(leaky_relu, v_select(v_less(x, v_splat(0)), (alpha * x), x))
RESULT(elu, v_elu(x, alpha))
RESULT(selu, (beta * v_elu(x, alpha)))
RESULT(gelu, v_gelu(x))
RESULT(gelu_tanh, v_gelu_tanh(x))
RESULT(silu, v_gated(x, x))
RESULT(mish, v_mish(x))
RESULT(softplus, v_max(v_splat(0), x) + v_log1p_bounded(v_exp_bounded(-v_abs(x))))
RESULT(softsign, v_softsign(x))
RESULT(hard_sigmoid, v_hard_sigmoid(x, alpha, beta))
RESULT(hard_swish, v_at_least(x, -3) * v_clamp((x + 3.0F) * (1.0F / 6), 0, 1))
RESULT(clip, v_clamp(x, alpha, beta))
RESULT(exp, v_exp(x))
RESULT(log, v_log(x))
RESULT(sqrt, v_sqrt(x))
RESULT(erf, v_erf(x))
RESULT(neg, -x)
RESULT(abs, v_abs(x))
RESULT(sin, v_sinusoid(x, false))
RESULT(cos, v_sinusoid(x, true))
RESULT(tan, v_sinusoid(x, false) / v_sinusoid(x, true))
RESULT(asin, v_atan(x / v_sqrt((1.0F - x) * (1.0F + x))))
RESULT(acos, 2.0F * v_atan(v_sqrt((1.0F - x) / (1.0F + x))))
RESULT(atan, v_atan(x))
RESULT(sinh, v_tanh(x) * v_cosh(x))
RESULT(cosh, v_cosh(x))
RESULT(asinh, v_asinh(x))
RESULT(acosh, v_log_of_sum(x, (x - 1.0F) + v_sqrt(x - 1.0F) * v_sqrt(x + 1.0F)))
RESULT(atanh, v_flip_sign(0.5F * v_log1p(2.0F * v_abs(x) / (1.0F - v_abs(x))), (vbits)x))
RESULT(sign, v_select(v_less(v_splat(0), v_abs(x)), v_flip_sign(v_splat(1), (vbits)x), x))
RESULT(floor, v_floor(x))
RESULT(round, v_round(x))

/* At an integer precision, these take the place of the commonest that need e^x. */
#define ROUGH_ACTIVATIONS(X)                                                                       \
    X(FPI_SIGMOID, sigmoid) X(FPI_TANH, tanh) X(FPI_ELU, elu) X(FPI_SILU, silu)
RESULT(rough_sigmoid, rough_sigmoid(x))
RESULT(rough_tanh, rough_tanh(x))
RESULT(rough_elu,
       v_select(v_less(x, v_splat(0)), rough_expm1(v_at_least(x, EXP_LOWEST), 1, alpha), x))
RESULT(rough_silu, v_at_least(x, -EXP_HIGHEST) / rough_denominator(x))

typedef vfloat activation_function(vfloat x, float alpha, float beta);

/* Each result is a long chain of dependent operations, so several are interleaved. */
enum { IN_FLIGHT = 4 };

/* A value's lines are adjacent, so without a bias it is one run of vectors. */
INLINE void map_run(activation_function *function, const fpi_activation *activation,
                    const float *source, float *target, size_t count) {
    const float alpha = activation->alpha;
    const float beta = activation->beta;
    size_t i = 0;
    for (; i + IN_FLIGHT * LANES <= count; i += IN_FLIGHT * LANES) {
        vfloat results[IN_FLIGHT];
        UNROLLED for (size_t v = 0; v < IN_FLIGHT; v++) {
            results[v] = function(v_load(source + i + v * LANES), alpha, beta);
        }
        UNROLLED for (size_t v = 0; v < IN_FLIGHT; v++) {
            v_store(target + i + v * LANES, results[v]);
        }
    }
    for (; i < count; i += LANES) {
        v_store(target + i, function(v_load(source + i), alpha, beta));
    }
}

INLINE void map_biased(activation_function *function, const fpi_instruction *instruction,
                       const fpi_tile *tile, const float *bias) {
    const float alpha = instruction->activation.alpha;
    const float beta = instruction->activation.beta;
    const fpi_lines lines = fpi_tile_lines(tile, &instruction->target);
    const size_t count = line_count(tile, &instruction->target);
    const size_t length = line_length(tile, &instruction->target);
    const operand_view biases = view_constant(tile, bias, instruction->target.width);
    for (size_t line = 0; line < count; line++) {
        float *values = lines.data + (ptrdiff_t)line * lines.stride;
        for (size_t i = 0; i < length; i += LANES) {
            v_store(values + i,
                    function(v_load(values + i) + view_at(biases, line, i), alpha, beta));
        }
    }
}

typedef void run_pass(const fpi_activation *activation, const float *source, float *target,
                      size_t count);

#define DEFINE_RUN(name)                                                                           \
    static void run_##name(const fpi_activation *activation, const float *source, float *target,   \
                           size_t count) {                                                         \
        map_run(name##_of, activation, source, target, count);                                     \
    }
#define DEFINE_PASSES(kind, name, ...)                                                             \
    DEFINE_RUN(name)                                                                               \
    static void biased_##name(const fpi_instruction *instruction, const fpi_tile *tile,            \
                              const float *bias) {                                                 \
        map_biased(name##_of, instruction, tile, bias);                                            \
    }
FPI_ELEMENT_ACTIVATIONS(DEFINE_PASSES)

#define LIST_PASSES(kind, name, ...) [kind] = {run_##name, biased_##name},
static const struct {
    run_pass *run;
    void (*biased)(const fpi_instruction *instruction, const fpi_tile *tile, const float *bias);
} PASSES[] = {FPI_ELEMENT_ACTIVATIONS(LIST_PASSES)};

#define DEFINE_ROUGH_RUN(kind, name) DEFINE_RUN(rough_##name)
ROUGH_ACTIVATIONS(DEFINE_ROUGH_RUN)
#define LIST_ROUGH_RUN(kind, name) [kind] = run_rough_##name,
static run_pass *const ROUGH_RUNS[FPI_COUNT_OF(PASSES)] = {ROUGH_ACTIVATIONS(LIST_ROUGH_RUN)};

void fpi_map(const fpi_instruction *instruction, const fpi_tile *tile, const float *source) {
    const fpi_activation *activation = &instruction->activation;
    const fpi_lines target = fpi_tile_lines(tile, &instruction->target);
    if (fpi_activation_is_rowwise(activation->kind)) {
        fpi_normalize_rows(instruction, tile, source);
    } else if (activation->kind != FPI_IDENTITY || source != target.data) {
        run_pass *const rough = instruction->may_be_rough ? ROUGH_RUNS[activation->kind] : NULL;
        (rough != NULL ? rough : PASSES[activation->kind].run)(
            activation, source, target.data,
            line_count(tile, &instruction->target) * (size_t)target.stride);
    }
}

void fpi_activate(const fpi_instruction *instruction, const fpi_tile *tile, const float *bias) {
    const fpi_activation_kind kind = instruction->activation.kind;
    const bool is_rowwise = fpi_activation_is_rowwise(kind);
    if (bias != NULL) {
        PASSES[is_rowwise ? FPI_IDENTITY : kind].biased(instruction, tile, bias);
    }
    if (bias == NULL || is_rowwise) {
        fpi_map(instruction, tile, fpi_tile_lines(tile, &instruction->target).data);
    }
}
