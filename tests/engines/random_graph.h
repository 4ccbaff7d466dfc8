/* Seeded models that use every kind of step and activation, and whose results are well conditioned.
 */
#ifndef TESTS_ENGINES_RANDOM_GRAPH_H
#define TESTS_ENGINES_RANDOM_GRAPH_H

#include "model/model.h"
#include "support/networks.h"

/* The digests depend on every draw, so the draws come from fixed lists. */
static const fpi_activation_kind RANDOM_ACTIVATIONS[] = {
    FPI_IDENTITY,    FPI_SIGMOID,      FPI_TANH,         FPI_RELU,         FPI_LEAKY_RELU,
    FPI_ELU,         FPI_SELU,         FPI_GELU,         FPI_GELU_TANH,    FPI_SILU,
    FPI_MISH,        FPI_SOFTPLUS,     FPI_SOFTSIGN,     FPI_HARD_SIGMOID, FPI_HARD_SWISH,
    FPI_CLIP,        FPI_EXP,          FPI_LOG,          FPI_SQRT,         FPI_ERF,
    FPI_NEG,         FPI_ABS,          FPI_SIN,          FPI_COS,          FPI_SOFTMAX,
    FPI_LOG_SOFTMAX, FPI_L1_NORMALIZE, FPI_L2_NORMALIZE, FPI_MAX_NORMALIZE};

/* `model` starts zeroed. */
void random_graph(random_source *random, fpi_model *model);

/* The same, but only with the steps that the digests were taken of. */
void pinned_random_graph(random_source *random, fpi_model *model);

/* Appends a random dense step. */
void add_random_dense(random_source *random, fpi_model *model, fpi_value source, size_t width);

fp_network *network_of(const fpi_model *model, const backend *on);
fp_network *network_at(const char *precision, const fpi_model *model, const backend *on);

#endif
