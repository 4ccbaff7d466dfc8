/* The vocabulary of operations that models are written in and kernels compute. */
#ifndef FPI_MODEL_OPERATIONS_H
#define FPI_MODEL_OPERATIONS_H

#include <stdbool.h>

typedef enum {
    FPI_IDENTITY,
    FPI_SIGMOID,
    FPI_TANH,
    FPI_RELU,
    FPI_LEAKY_RELU, /* x < 0 ? alpha x : x */
    FPI_ELU,        /* x < 0 ? alpha (e^x - 1) : x */
    FPI_SELU,       /* beta elu(x, alpha) */
    FPI_GELU,
    FPI_GELU_TANH,
    FPI_SILU,
    FPI_MISH,
    FPI_SOFTPLUS,
    FPI_SOFTSIGN,
    FPI_HARD_SIGMOID, /* clip(alpha x + beta, 0, 1) */
    FPI_HARD_SWISH,   /* x clip(x / 6 + 1 / 2, 0, 1) */
    FPI_CLIP,         /* min(max(x, alpha), beta) */
    FPI_EXP,
    FPI_LOG,
    FPI_SQRT,
    FPI_ERF,
    FPI_NEG,
    FPI_ABS,
    FPI_SIN,
    FPI_COS,
    /* From here on, each result depends on the whole row. */
    FPI_SOFTMAX,
    FPI_LOG_SOFTMAX,
    /* These divide by the sum of |x|, the root of the sum of squares, or the largest |x|. A row
     * whose norm is zero stays as it is. */
    FPI_L1_NORMALIZE,
    FPI_L2_NORMALIZE,
    FPI_MAX_NORMALIZE,
    FPI_ACTIVATION_KINDS
} fpi_activation_kind;

/* A zeroed activation is the identity. Parameters that a kind lacks are zero. */
typedef struct {
    fpi_activation_kind kind;
    float alpha;
    float beta;
} fpi_activation;

static inline bool fpi_activation_is_rowwise(fpi_activation_kind kind) {
    return kind >= FPI_SOFTMAX;
}

/* What a step computes before its activation. Its operands are a, b and c. */
typedef enum {
    FPI_STEP_DENSE,      /* a·W + bias */
    FPI_STEP_ACTIVATION, /* a */
    FPI_STEP_LAYER_NORM, /* (a - mean) / sqrt(variance + epsilon) * b + c; b, c are constants */
    FPI_STEP_COLUMNS,    /* chosen columns of a, in any order, with repeats */
    FPI_STEP_CONCAT,     /* any number of operands side by side */
    /* One column, from the whole row. */
    FPI_STEP_ROW_SUM,
    FPI_STEP_ROW_MEAN,
    FPI_STEP_ROW_MAX,
    /* From here on, element-wise: an operand of width 1 stands in every column. */
    FPI_STEP_ADD,
    FPI_STEP_SUB,
    FPI_STEP_MUL,
    FPI_STEP_DIV,
    FPI_STEP_POW,
    FPI_STEP_MIN, /* NaN if either is */
    FPI_STEP_MAX,
    FPI_STEP_PRELU,      /* a < 0 ? a * b : a */
    FPI_STEP_LESS,       /* a < b ? 1 : 0 */
    FPI_STEP_LESS_EQUAL, /* a <= b ? 1 : 0 */
    FPI_STEP_WHERE,      /* a != 0 ? b : c */
    FPI_STEP_KINDS
} fpi_step_kind;

static inline bool fpi_step_is_reduction(fpi_step_kind kind) {
    return kind >= FPI_STEP_ROW_SUM && kind <= FPI_STEP_ROW_MAX;
}

static inline bool fpi_step_is_elementwise(fpi_step_kind kind) { return kind >= FPI_STEP_ADD; }

#endif
