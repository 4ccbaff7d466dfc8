#include "formats/onnx/operators/operators.h"

#include "base/error.h"
#include "base/sizes.h"
#include "formats/onnx/metadata_keys.h"
#include "formats/onnx/tensors/integers.h"
#include "formats/onnx/tensors/stored.h"

#include <inttypes.h>
#include <stdio.h>

/* skl2onnx declares the oldest opset that has a model's operators, so an older file is refused only
 * for those that meant something else then. */
enum { OLDEST_OPSET = 7 };
#define CHANGED_BY_OLDEST_OPSET                                                                    \
    "Gemm Add Sub Mul Div Pow PRelu BatchNormalization Dropout Less Greater Equal And Or Xor "     \
    "Tile"

/* Layers of other kinds of model. Exporters surround them with plumbing that may be refused first,
 * but these are what a user should hear about. */
#define OTHER_LAYERS                                                                               \
    "Attention LinearAttention ConvTranspose ConvInteger QLinearConv DeformConv LpPool Loop Scan " \
    "TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor SVMClassifier SVMRegressor"

#define ON_TEXT                                                                                    \
    "LabelEncoder CategoryMapper OneHotEncoder Equal Where Cast Identity Concat Split Slice "      \
    "Gather ArrayFeatureExtractor Reshape Flatten Squeeze Unsqueeze Transpose Expand Shape"

static bool is_in_domain(const fpi_node *node, const fpi_operator *entry) {
    const fpi_text domain = node->proto->domain;
    return (entry->flags & FPI_OF_FWDPROP) != 0
               ? fpi_text_is(domain, FPI_OWN_DOMAIN_NAME)
               : fpi_node_is_standard(node) ||
                     ((entry->flags & FPI_OF_RUNTIME) != 0 && fpi_text_is(domain, "com.microsoft"));
}

fpi_activation_kind fpi_activation_spelled(fpi_text name) {
    fpi_activation_kind kind = 0;
    for (; (int)kind < FPI_ACTIVATION_KINDS; kind++) {
        const char *spelling = fpi_activation_table[kind].onnx.words[0];
        if (spelling != NULL && fpi_text_is(name, spelling)) {
            break;
        }
    }
    return kind;
}

fpi_operator fpi_operator_find(const fpi_node *node) {
    static const fpi_operator *const tables[] = {
        fpi_dense_operators,         fpi_activation_operators,
        fpi_arithmetic_operators,    fpi_shape_operators,
        fpi_normalization_operators, fpi_selection_operators,
        fpi_constant_operators,      fpi_ml_operators,
        fpi_quantised_operators,     fpi_category_operators,
        fpi_einsum_operators,        fpi_window_operators,
        fpi_recurrent_operators,     fpi_indexing_operators,
        fpi_order_operators,         fpi_random_operators,
        fpi_branch_operators};
    const fpi_text name = node->proto->op_type;
    for (size_t t = 0; t < FPI_COUNT_OF(tables) && name.len > 0; t++) {
        for (const fpi_operator *entry = tables[t]; entry->name != NULL; entry++) {
            if (entry->name[0] == (char)name.data[0] && fpi_text_is(name, entry->name) &&
                is_in_domain(node, entry)) {
                return *entry;
            }
        }
    }
    const fpi_activation_kind kind = fpi_activation_spelled(name);
    return (int)kind < FPI_ACTIVATION_KINDS && fpi_node_is_standard(node)
               ? fpi_activation_operator(kind)
               : (fpi_operator){0};
}

static const char *reason_for_refusal(const fpi_node *node) {
    if (fpi_text_is_one_of(
            node->proto->op_type,
            "MatMulNBits MatMulBnb4 MatMulFpQ4 DynamicQuantizeMatMul MatMulIntegerToFloat "
            "MatMulInteger16 QLinearWhere QOrderedMatMul Quant BipolarQuant IntQuant")) {
        return "this kind of quantised model is not supported; load the floating-point original";
    }
    return "this operator is not part of a network of dense layers";
}

static void prefix_node(const fpi_node *node) {
    const FpiOnnx__Node *proto = node->proto;
    const bool is_named = proto->name.len > 0 || proto->n_output == 0;
    const bool is_custom = !fpi_node_is_standard(node);
    fpi_error_prefix("%s%s%s (%s \"%s\")", is_custom ? FPI_SHOW(proto->domain) : "",
                     is_custom ? "." : "", FPI_SHOW(proto->op_type), is_named ? "node" : "output",
                     FPI_SHOW(is_named ? proto->name : proto->output[0]));
}

static void append_other_causes(const fpi_onnx_graph *graph, const fpi_node *blamed) {
    fpi_text listed[8] = {blamed != NULL ? blamed->proto->op_type : fpi_text_of("")};
    size_t count = 1;
    fpi_text_list others = {0};
    for (size_t n = 0; n < graph->node_count && count < FPI_COUNT_OF(listed); n++) {
        const fpi_node *node = graph->nodes[n];
        bool is_new = node->is_needed && fpi_operator_find(node).name == NULL;
        for (size_t i = 0; i < count; i++) {
            is_new = is_new && fpi_text_compare(listed[i], node->proto->op_type) != 0;
        }
        if (is_new) {
            listed[count++] = node->proto->op_type;
            fpi_text_list_add(&others, node->proto->op_type, "");
        }
    }
    if (count > 1) {
        char message[600];
        (void)snprintf(message, sizeof message, "%.599s", fpi_error_message());
        fpi_error_set("%s. The model also uses %s", message, others.string);
    }
}

void fpi_operators_blame(const fpi_onnx_graph *graph, const fpi_node *failed) {
    const fpi_node *blamed = failed;
    for (size_t n = 0; n < graph->node_count && !fpi_node_is(failed, "Conv"); n++) {
        if (graph->nodes[n]->is_needed && fpi_node_is(graph->nodes[n], OTHER_LAYERS)) {
            blamed = graph->nodes[n];
            fpi_error_set("%s", reason_for_refusal(blamed));
            break;
        }
    }
    if (blamed != NULL) {
        prefix_node(blamed);
    }
    append_other_causes(graph, blamed);
}

static void prepare_inputs(fpi_reader *reader, const fpi_node *node, const fpi_operator *entry) {
    const size_t count = node->proto->n_input;
    const bool is_variadic = entry->most_inputs == FPI_ANY_INPUTS;
    if (count < entry->required_inputs || (!is_variadic && count > entry->most_inputs)) {
        (void)FPI_MALFORMED(reader, "it can't have %zu input(s)", count);
    }
    /* A branch that is not taken has no tensors. */
    for (size_t i = 0; i < (fpi_node_is(node, "If") ? 1 : count) && reader->status == FWDPROP_OK;
         i++) {
        const fpi_tensor *input =
            node->inputs[i] != NULL ? fpi_symbol_tensor(reader, node->inputs[i]) : NULL;
        if (input == NULL && (is_variadic || i < entry->required_inputs)) {
            (void)FPI_MALFORMED(reader, "its input %zu is missing", i);
        }
        if (input != NULL && input->type == FPI_TYPE_STRING && !fpi_node_is(node, ON_TEXT)) {
            (void)FPI_REFUSE(reader, "its input %zu holds text, not numbers", i);
        }
        if (input != NULL && (entry->flags & FPI_ON_FLOATS) != 0 && !input->is_constant &&
            !fpi_type_is_float(input->type)) {
            (void)FPI_REFUSE(reader, "integer arithmetic of this kind is not supported");
        }
        if (input != NULL && (entry->flags & FPI_ON_WHOLES) != 0) {
            node->inputs[i]->tensor = fpi_tensor_if_exact(reader, input);
        }
    }
}

static void lower_node(fpi_reader *reader, fpi_node *node) {
    const FpiOnnx__Node *proto = node->proto;
    const fpi_operator entry = fpi_operator_find(node);
    const int64_t opset = reader->graph->opset;
    if (entry.name == NULL) {
        (void)FPI_REFUSE(reader, "%s", reason_for_refusal(node));
        return;
    }
    if (opset > 0 && opset < OLDEST_OPSET && fpi_node_is(node, CHANGED_BY_OLDEST_OPSET)) {
        (void)FPI_REFUSE(reader,
                         "the file's opset is %" PRId64 ", and the oldest supported is %d; "
                         "upgrade it with onnx.version_converter",
                         opset, OLDEST_OPSET);
    }
    if (opset < 1 && !fpi_text_is(proto->domain, "ai.onnx.ml")) {
        (void)FPI_MALFORMED(reader, "the file declares no opset; it may be truncated");
    }
    prepare_inputs(reader, node, &entry);
    if (reader->status != FWDPROP_OK) {
        return;
    }
    node->variant = entry.variant;
    const fpi_tensor *result = entry.lower(reader, node, fpi_node_input(node, 0));
    fpi_node_set_output(
        node, 0, (entry.flags & FPI_ON_WHOLES) != 0 ? fpi_tensor_if_exact(reader, result) : result);
    for (size_t i = 0; i < proto->n_attribute; i++) {
        if (i == FPI_MAX_ATTRIBUTES || (node->attributes_read >> i & 1) == 0) {
            (void)FPI_REFUSE(reader,
                             "its attribute \"%s\" is unknown, repeated or of the wrong type",
                             FPI_SHOW(proto->attribute[i]->name));
            return;
        }
    }
}

void fpi_operators_lower(fpi_reader *reader) {
    const fpi_onnx_graph *graph = reader->graph;
    for (size_t n = 0; n < graph->node_count && reader->status == FWDPROP_OK; n++) {
        fpi_node *node = graph->nodes[n];
        if (node->is_needed && !fpi_node_is_skipped(reader, node)) {
            lower_node(reader, node);
        }
        if (reader->status == FWDPROP_ERROR_UNSUPPORTED) {
            fpi_operators_blame(graph, node);
        } else if (reader->status != FWDPROP_OK) {
            prefix_node(node);
        }
    }
}
