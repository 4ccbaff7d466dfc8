/* If, whose branches were put among the other nodes (parse/inlining.h). */
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/tensors/arithmetic.h"
#include "formats/onnx/tensors/stored.h"

#include <string.h>

bool fpi_node_is_skipped(fpi_reader *reader, const fpi_node *node) {
    for (; node->branching != NULL; node = node->branching) {
        fpi_symbol *source = fpi_node_source(node->branching, 0);
        const fpi_tensor *condition = source != NULL && source->stored != NULL
                                          ? fpi_symbol_tensor(reader, source)
                                          : fpi_node_input(node->branching, 0);
        if (condition != NULL && condition->is_constant && condition->count == 1 &&
            (fpi_constant_get(condition, 0).real != 0) != node->is_in_then) {
            return true;
        }
    }
    return false;
}

static const fpi_symbol *before_squeezing(const fpi_symbol *symbol) {
    for (int i = 0; i < FPI_MAX_RANK && fpi_node_is(symbol->producer, "Identity Squeeze") &&
                    fpi_node_source(symbol->producer, 0) != NULL;
         i++) {
        symbol = symbol->producer->inputs[0];
    }
    return symbol;
}

static const fpi_tensor *chosen(fpi_reader *reader, const fpi_tensor *condition,
                                fpi_symbol *const branches[2]) {
    if (condition->is_constant) {
        /* PyTorch's squeeze(0) asks whether there is just one row, but gives the same numbers
         * either way. */
        const bool is_sound = before_squeezing(branches[0]) == before_squeezing(branches[1]) ||
                              fpi_constant_check_fixed(reader, condition);
        return is_sound
                   ? fpi_symbol_tensor(reader, branches[fpi_constant_get(condition, 0).real == 0])
                   : NULL;
    }
    const fpi_tensor *yes = fpi_symbol_tensor(reader, branches[0]);
    const fpi_tensor *no = fpi_symbol_tensor(reader, branches[1]);
    if (yes == NULL || no == NULL || yes->shape.rank != no->shape.rank ||
        memcmp(yes->shape.dims, no->shape.dims, yes->shape.rank * sizeof(size_t)) != 0) {
        return FPI_REFUSE(
            reader, "its condition is computed from the input, and its branches differ in shape");
    }
    return fpi_tensor_where(reader, fpi_tensor_with_shape(reader, condition, &(fpi_shape){0}), yes,
                            no);
}

static const fpi_tensor *branch(fpi_reader *reader, fpi_node *node, const fpi_tensor *condition) {
    const size_t count = node->proto->n_output;
    if (node->proto->n_input != 1 + 2 * count || condition->count != 1) {
        return FPI_MALFORMED(reader, "it needs two branches, and one condition");
    }
    if (condition->shape.batch != 0) {
        reader->implied_batch = 1;
        return FPI_MIXES_ROWS(reader, "it has one condition for all of them");
    }
    const fpi_tensor *result = NULL;
    for (size_t i = count; i-- > 0;) {
        result = chosen(reader, condition,
                        (fpi_symbol *[]){node->inputs[1 + i], node->inputs[1 + count + i]});
        fpi_node_set_output(node, i, result);
    }
    return result;
}

const fpi_operator fpi_branch_operators[] = {
    {"If", branch, 1, FPI_ANY_INPUTS, 0, 0},
    {0},
};
