#include "formats/onnx/writing/activations.h"

#include <float.h>

enum { GELU_OPSET = 20 };

typedef const char *speller(fpi_draft *draft, fpi_activation activation, const char *x);

static const char *as_listed(fpi_draft *draft, fpi_activation activation, const char *x) {
    const char *const *words = fpi_activation_table[activation.kind].onnx.words;
    const char *result = FPI_DRAFT_NODE(draft, words[0], x);
    for (size_t i = 1; i < 3 && words[i] != NULL; i++) {
        fpi_draft_set_float(draft, words[i], i == 1 ? activation.alpha : activation.beta);
    }
    return result;
}

static const char *spell_gelu(fpi_draft *draft, fpi_activation activation, const char *x) {
    const char *result = FPI_DRAFT_NODE(draft, "Gelu", x);
    fpi_draft_set_text(draft, "approximate", activation.kind == FPI_GELU ? "none" : "tanh");
    draft->opset = GELU_OPSET;
    return result;
}
#define spell_gelu_tanh spell_gelu

static const char *spell_silu(fpi_draft *draft, fpi_activation activation, const char *x) {
    (void)activation;
    const char *gate = FPI_DRAFT_NODE(draft, "Sigmoid", x);
    return FPI_DRAFT_NODE(draft, "Mul", x, gate);
}

static const char *spell_hard_sigmoid(fpi_draft *draft, fpi_activation activation, const char *x) {
    const char *result = FPI_DRAFT_NODE(draft, "HardSigmoid", x);
    fpi_draft_set_float(draft, "alpha", activation.alpha);
    fpi_draft_set_float(draft, "beta", activation.beta);
    return result;
}

static const char *spell_clip(fpi_draft *draft, fpi_activation activation, const char *x) {
    const char *low = fpi_draft_scalar(draft, activation.alpha);
    const char *high = fpi_draft_scalar(draft, activation.beta);
    return FPI_DRAFT_NODE(draft, "Clip", x, low, high);
}

static const char *spell_softmax(fpi_draft *draft, fpi_activation activation, const char *x) {
    return FPI_DRAFT_NODE(draft, activation.kind == FPI_SOFTMAX ? "Softmax" : "LogSoftmax", x);
}
#define spell_log_softmax spell_softmax

static const char *spell_l1_normalize(fpi_draft *draft, fpi_activation activation, const char *x) {
    const char *result = FPI_DRAFT_NODE(draft, "LpNormalization", x);
    fpi_draft_set_integer(draft, "p", activation.kind == FPI_L1_NORMALIZE ? 1 : 2);
    return result;
}
#define spell_l2_normalize spell_l1_normalize

static const char *spell_max_normalize(fpi_draft *draft, fpi_activation activation, const char *x) {
    (void)activation;
    const char *sizes = FPI_DRAFT_NODE(draft, "Abs", x);
    const char *norm = FPI_DRAFT_NODE(draft, "ReduceMax", sizes, fpi_draft_integer(draft, 1));
    const char *divisor = FPI_DRAFT_NODE(draft, "Max", norm, fpi_draft_scalar(draft, FLT_MIN));
    return FPI_DRAFT_NODE(draft, "Div", x, divisor);
}

#define AS_SPELLER(kind, name, range, parameters, alpha, beta, onnx)                               \
    [kind] = FPI_SPELLER_##onnx(name),

const char *fpi_draft_activation(fpi_draft *draft, fpi_activation activation, const char *x) {
    static speller *const SPELLERS[] = {FPI_ACTIVATIONS(AS_SPELLER)};
    return SPELLERS[activation.kind](draft, activation, x);
}
