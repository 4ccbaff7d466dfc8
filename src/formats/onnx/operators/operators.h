/* The operators that load. Each ops_*.c file holds a family of them and its table. */
#ifndef FPI_FORMATS_ONNX_OPERATORS_OPERATORS_H
#define FPI_FORMATS_ONNX_OPERATORS_OPERATORS_H

#include "formats/onnx/operators/node.h"

enum {
    /* Values must be floats, because integer arithmetic rounds and wraps in other ways. */
    FPI_ON_FLOATS = 1,
    /* The result is as wide as the inputs. */
    FPI_KEEPS_WIDTH = 2,
    /* Values may be integers, as long as the results are exact. */
    FPI_ON_WHOLES = 4,
    /* ONNX Runtime has it in its own domain. */
    FPI_OF_RUNTIME = 8,
    /* It is a local function of the files that fwdprop saves. */
    FPI_OF_FWDPROP = 16,
    FPI_ANY_INPUTS = 0xff
};

typedef struct {
    const char *name;
    /* Returns the first output. `x` is the first input; the required inputs are all present. */
    const fpi_tensor *(*lower)(fpi_reader *reader, fpi_node *node, const fpi_tensor *x);
    unsigned char required_inputs;
    unsigned char most_inputs; /* or FPI_ANY_INPUTS, of which none may be omitted */
    unsigned char flags;
    unsigned char variant;
} fpi_operator;

/* Each table ends with a NULL name. */
extern const fpi_operator fpi_dense_operators[];
extern const fpi_operator fpi_einsum_operators[];
extern const fpi_operator fpi_window_operators[];
extern const fpi_operator fpi_recurrent_operators[];
extern const fpi_operator fpi_indexing_operators[];
extern const fpi_operator fpi_order_operators[];
extern const fpi_operator fpi_random_operators[];
extern const fpi_operator fpi_branch_operators[];
extern const fpi_operator fpi_activation_operators[];
extern const fpi_operator fpi_arithmetic_operators[];
extern const fpi_operator fpi_normalization_operators[];
extern const fpi_operator fpi_shape_operators[];
extern const fpi_operator fpi_selection_operators[];
extern const fpi_operator fpi_constant_operators[];
extern const fpi_operator fpi_ml_operators[];
extern const fpi_operator fpi_category_operators[];
extern const fpi_operator fpi_quantised_operators[];

/* For an operator that the table of operations gives as an activation's spelling. */
fpi_operator fpi_activation_operator(fpi_activation_kind kind);

/* The activation that the table of operations spells so, or FPI_ACTIVATION_KINDS. */
fpi_activation_kind fpi_activation_spelled(fpi_text name);

/* Whether the node lies in a branch that is known not to be taken. */
bool fpi_node_is_skipped(fpi_reader *reader, const fpi_node *node);

/* It has no name if the node's operator does not load. */
fpi_operator fpi_operator_find(const fpi_node *node);

/* Lowers the needed nodes, whose graph inputs have their tensors. */
void fpi_operators_lower(fpi_reader *reader);

/* Makes the message of a refusal name the operators that are its real cause. `failed` is the node
 * that was refused, or NULL. */
void fpi_operators_blame(const fpi_onnx_graph *graph, const fpi_node *failed);

#endif
