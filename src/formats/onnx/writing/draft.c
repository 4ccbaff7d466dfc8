#include "formats/onnx/writing/draft.h"

#include "base/error.h"
#include "base/memory.h"
#include "formats/onnx/metadata_keys.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BASE_OPSET = 18, MAX_ATTRIBUTES = 3, NUMBER_SIZE = 24 };

/* protobuf-c holds messages by arrays of pointers. */
#define POINTER_SIZE sizeof(void *)

void fpi_draft_init(fpi_draft *draft) {
    *draft = (fpi_draft){.graph = FPI_ONNX__GRAPH__INIT,
                         .port_names = json_object(),
                         .opset = BASE_OPSET,
                         .uses_domain[FPI_STANDARD_DOMAIN] = true};
    draft->graph.has_name = true;
    draft->graph.name = fpi_draft_text("network");
    draft->status = draft->port_names != NULL ? FWDPROP_OK : FPI_OUT_OF_MEMORY();
}

void fpi_draft_clear(fpi_draft *draft) {
    for (size_t i = 0; i < draft->block_count; i++) {
        free(draft->blocks[i]);
    }
    free(draft->blocks);
    free(draft->graph.node);
    free(draft->graph.initializer);
    free(draft->graph.input);
    free(draft->graph.output);
    json_decref(draft->port_names);
}

/* `array` with room for one more pointer, or as it was after a failure. */
static void *with_room(fpi_draft *draft, void *array, size_t count, size_t *capacity) {
    void *grown =
        draft->status == FWDPROP_OK ? fpi_grow(array, capacity, count + 1, POINTER_SIZE) : array;
    if (grown == NULL && draft->status == FWDPROP_OK) {
        draft->status = FWDPROP_ERROR_MEMORY;
    }
    return grown != NULL ? grown : array;
}

void *fpi_draft_allocate(fpi_draft *draft, size_t count, size_t size) {
    draft->blocks = with_room(draft, draft->blocks, draft->block_count, &draft->block_capacity);
    if (draft->status != FWDPROP_OK) {
        return NULL;
    }
    void *block = fpi_allocate_zeroed(count, size);
    draft->blocks[draft->block_count++] = block;
    draft->status = block != NULL ? FWDPROP_OK : FWDPROP_ERROR_MEMORY;
    return block;
}

ProtobufCBinaryData fpi_draft_text(const char *text) {
    return (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
}

static const char *unused_name(fpi_draft *draft, const char *stem) {
    const size_t size = strlen(stem) + NUMBER_SIZE;
    char *name = fpi_draft_allocate(draft, size, 1);
    if (name == NULL) {
        return "";
    }
    do {
        (void)snprintf(name, size, "%s_%zu", stem, ++draft->name_count);
    } while (json_object_get(draft->port_names, name) != NULL);
    return name;
}

const char *fpi_draft_port(fpi_draft *draft, fp_side side, const char *name, size_t width,
                           int32_t type) {
    if (name[0] == '\0' || json_object_get(draft->port_names, name) != NULL) {
        name = unused_name(draft, name);
    }
    struct {
        FpiOnnx__ValueInfo info;
        FpiOnnx__Type type;
        FpiOnnx__TensorType tensor;
        FpiOnnx__Shape shape;
        FpiOnnx__Dimension batch, columns, *dims[2];
    } *port = fpi_draft_allocate(draft, 1, sizeof *port);
    if (port == NULL) {
        return "";
    }
    if (json_object_set_new_nocheck(draft->port_names, name, json_null()) != 0) {
        draft->status = FPI_OUT_OF_MEMORY();
    }
    fpi_onnx__dimension__init(port->dims[0] = &port->batch);
    port->batch.has_dim_param = true;
    port->batch.dim_param = fpi_draft_text("batch");
    fpi_onnx__dimension__init(port->dims[1] = &port->columns);
    port->columns.has_dim_value = true;
    port->columns.dim_value = (int64_t)width;
    fpi_onnx__shape__init(&port->shape);
    port->shape.n_dim = 2;
    port->shape.dim = port->dims;
    fpi_onnx__tensor_type__init(&port->tensor);
    port->tensor.has_elem_type = true;
    port->tensor.elem_type = type;
    port->tensor.shape = &port->shape;
    fpi_onnx__type__init(&port->type);
    port->type.tensor_type = &port->tensor;
    fpi_onnx__value_info__init(&port->info);
    port->info.has_name = true;
    port->info.name = fpi_draft_text(name);
    port->info.type = &port->type;
    FpiOnnx__Graph *graph = &draft->graph;
    if (side == FWDPROP_INPUT) {
        graph->input = with_room(draft, graph->input, graph->n_input, &draft->port_capacity[side]);
    } else {
        graph->output =
            with_room(draft, graph->output, graph->n_output, &draft->port_capacity[side]);
    }
    if (draft->status == FWDPROP_OK) {
        *(side == FWDPROP_INPUT ? &graph->input[graph->n_input++]
                                : &graph->output[graph->n_output++]) = &port->info;
    }
    return name;
}

FpiOnnx__Tensor *fpi_draft_bare_tensor(fpi_draft *draft, int32_t type, const void *numbers,
                                       size_t rank, const int64_t *dims) {
    FpiOnnx__Tensor *tensor = fpi_draft_allocate(draft, 1, sizeof *tensor + rank * sizeof *dims);
    if (tensor == NULL) {
        return NULL;
    }
    fpi_onnx__tensor__init(tensor);
    tensor->has_data_type = tensor->has_raw_data = true;
    tensor->data_type = type;
    tensor->n_dims = rank;
    tensor->dims = (int64_t *)(tensor + 1);
    tensor->raw_data.data = (uint8_t *)numbers;
    tensor->raw_data.len = type == FPI_ONNX__DATA_TYPE__FLOAT ? sizeof(float) : sizeof(int64_t);
    for (size_t i = 0; i < rank; i++) {
        tensor->dims[i] = dims[i];
        tensor->raw_data.len *= (size_t)dims[i];
    }
    return tensor;
}

const char *fpi_draft_tensor(fpi_draft *draft, int32_t type, const void *numbers, size_t rank,
                             const int64_t *dims) {
    FpiOnnx__Graph *graph = &draft->graph;
    const char *name = unused_name(draft, "constant");
    graph->initializer =
        with_room(draft, graph->initializer, graph->n_initializer, &draft->initializer_capacity);
    FpiOnnx__Tensor *tensor = fpi_draft_bare_tensor(draft, type, numbers, rank, dims);
    if (tensor == NULL) {
        return "";
    }
    tensor->has_name = true;
    tensor->name = fpi_draft_text(name);
    graph->initializer[graph->n_initializer++] = tensor;
    return name;
}

static const void *kept(fpi_draft *draft, const void *number, size_t size) {
    void *copy = fpi_draft_allocate(draft, 1, size);
    return copy != NULL ? memcpy(copy, number, size) : NULL;
}

const char *fpi_draft_scalar(fpi_draft *draft, float number) {
    return fpi_draft_tensor(draft, FPI_ONNX__DATA_TYPE__FLOAT, kept(draft, &number, sizeof number),
                            0, NULL);
}

const char *fpi_draft_integers(fpi_draft *draft, const int64_t *numbers, size_t count) {
    return fpi_draft_tensor(draft, FPI_ONNX__DATA_TYPE__INT64,
                            kept(draft, numbers, count * sizeof *numbers), 1,
                            (int64_t[]){(int64_t)count});
}

const char *fpi_draft_integer(fpi_draft *draft, int64_t number) {
    return fpi_draft_integers(draft, &number, 1);
}

const char *fpi_draft_node(fpi_draft *draft, const char *operator_name, const char *const *inputs,
                           size_t count) {
    FpiOnnx__Graph *graph = &draft->graph;
    const char *name = unused_name(draft, operator_name);
    graph->node = with_room(draft, graph->node, graph->n_node, &draft->node_capacity);
    struct {
        FpiOnnx__Node node;
        FpiOnnx__Attribute *attributes[MAX_ATTRIBUTES];
        ProtobufCBinaryData output, inputs[];
    } *made = fpi_draft_allocate(draft, 1, sizeof *made + count * sizeof(ProtobufCBinaryData));
    if (made == NULL) {
        return "";
    }
    for (size_t i = 0; i < count; i++) {
        made->inputs[i] = fpi_draft_text(inputs[i]);
    }
    made->output = fpi_draft_text(name);
    FpiOnnx__Node *node = &made->node;
    fpi_onnx__node__init(node);
    node->has_op_type = true;
    node->op_type = fpi_draft_text(operator_name);
    node->n_input = count;
    node->input = made->inputs;
    node->n_output = 1;
    node->output = &made->output;
    node->attribute = made->attributes;
    graph->node[graph->n_node++] = node;
    return name;
}

static FpiOnnx__Node *latest_node(const fpi_draft *draft) {
    return draft->graph.node[draft->graph.n_node - 1];
}

void fpi_draft_rename_result(fpi_draft *draft, const char *name) {
    if (draft->status == FWDPROP_OK) {
        latest_node(draft)->output[0] = fpi_draft_text(name);
    }
}

const char *fpi_domain_name(fpi_domain domain) {
    return domain == FPI_ML_DOMAIN    ? "ai.onnx.ml"
           : domain == FPI_OWN_DOMAIN ? FPI_OWN_DOMAIN_NAME
                                      : "";
}

void fpi_draft_set_domain(fpi_draft *draft, fpi_domain domain) {
    if (draft->status == FWDPROP_OK) {
        latest_node(draft)->has_domain = draft->uses_domain[domain] = true;
        latest_node(draft)->domain = fpi_draft_text(fpi_domain_name(domain));
    }
}

/* Its nodes are written to the graph, and then moved. */
static void define(fpi_draft *draft, const fpi_draft_function *function) {
    FpiOnnx__Graph *graph = &draft->graph;
    const size_t first = graph->n_node;
    function->write(draft);
    struct {
        FpiOnnx__Function function;
        ProtobufCBinaryData inputs[3];
        FpiOnnx__Node *nodes[];
    } *made = fpi_draft_allocate(draft, 1, sizeof *made + (graph->n_node - first) * POINTER_SIZE);
    if (made == NULL) {
        return;
    }
    for (size_t i = 0; i < function->input_count; i++) {
        made->inputs[i] = fpi_draft_text(function->inputs[i]);
    }
    FpiOnnx__Function *message = draft->functions[draft->function_count++] = &made->function;
    fpi_onnx__function__init(message);
    message->has_name = message->has_domain = true;
    message->name = fpi_draft_text(function->name);
    message->domain = fpi_draft_text(FPI_OWN_DOMAIN_NAME);
    message->n_input = function->input_count;
    message->input = made->inputs;
    message->n_output = 1;
    message->output = latest_node(draft)->output;
    message->n_node = graph->n_node - first;
    message->node = memcpy(made->nodes, graph->node + first, message->n_node * POINTER_SIZE);
    graph->n_node = first;
}

const char *fpi_draft_call(fpi_draft *draft, const fpi_draft_function *function,
                           const char *const *inputs) {
    bool is_defined = false;
    for (size_t i = 0; i < draft->function_count; i++) {
        is_defined |= strcmp((const char *)draft->functions[i]->name.data, function->name) == 0;
    }
    if (!is_defined) {
        define(draft, function);
    }
    const char *result = fpi_draft_node(draft, function->name, inputs, function->input_count);
    fpi_draft_set_domain(draft, FPI_OWN_DOMAIN);
    return result;
}

const char *fpi_draft_cast(fpi_draft *draft, const char *x, int32_t type) {
    const char *result = FPI_DRAFT_NODE(draft, "Cast", x);
    fpi_draft_set_integer(draft, "to", type);
    return result;
}

void fpi_draft_set_attribute(fpi_draft *draft, const char *name, FpiOnnx__Attribute value) {
    FpiOnnx__Attribute *attribute = fpi_draft_allocate(draft, 1, sizeof *attribute);
    if (attribute != NULL) {
        *attribute = value;
        attribute->base =
            (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&fpi_onnx__attribute__descriptor);
        attribute->has_name = attribute->has_type = true;
        attribute->name = fpi_draft_text(name);
        FpiOnnx__Node *node = latest_node(draft);
        node->attribute[node->n_attribute++] = attribute;
    }
}

void fpi_draft_set_float(fpi_draft *draft, const char *name, float value) {
    fpi_draft_set_attribute(draft, name,
                            (FpiOnnx__Attribute){.type = FPI_ONNX__ATTRIBUTE_TYPE__ATTRIBUTE_FLOAT,
                                                 .has_f = true,
                                                 .f = value});
}

void fpi_draft_set_integer(fpi_draft *draft, const char *name, int64_t value) {
    fpi_draft_set_attribute(draft, name,
                            (FpiOnnx__Attribute){.type = FPI_ONNX__ATTRIBUTE_TYPE__ATTRIBUTE_INT,
                                                 .has_i = true,
                                                 .i = value});
}

void fpi_draft_set_text(fpi_draft *draft, const char *name, const char *value) {
    fpi_draft_set_attribute(draft, name,
                            (FpiOnnx__Attribute){.type = FPI_ONNX__ATTRIBUTE_TYPE__ATTRIBUTE_STRING,
                                                 .has_s = true,
                                                 .s = fpi_draft_text(value)});
}
