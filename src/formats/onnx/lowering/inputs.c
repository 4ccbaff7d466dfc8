#include "formats/onnx/lowering/inputs.h"

#include "base/error.h"
#include "base/sizes.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/tensors/views.h"

typedef struct {
    fpi_symbol *symbol;
    fpi_shape shape;
    int type;
} graph_input;

static size_t coefficients_per_output(fpi_node *node, size_t outputs) {
    const FpiOnnx__Attribute *all = fpi_node_attribute(node, "coefficients", FPI_ATTRIBUTE(FLOATS));
    return all != NULL && outputs > 0 ? all->n_floats / outputs : 0;
}

/* How wide the node's first input must be, or 0 if that can't be told. */
static size_t expected_width(fpi_node *node) {
    const fpi_symbol *second = fpi_node_source(node, 1);
    const FpiOnnx__Tensor *weights = second != NULL ? second->stored : NULL;
    if (weights != NULL && weights->n_dims == 2 && fpi_node_is(node, "Gemm MatMul")) {
        const bool is_gemm = fpi_node_is(node, "Gemm");
        const int64_t inputs = weights->dims[is_gemm && fpi_node_int(node, "transB", 0) != 0];
        return inputs < 0 || (is_gemm && fpi_node_int(node, "transA", 0) != 0) ? 0 : (size_t)inputs;
    }
    if (fpi_node_is(node, "LinearRegressor")) {
        return coefficients_per_output(node, (size_t)fpi_node_int(node, "targets", 1));
    }
    if (fpi_node_is(node, "LinearClassifier")) {
        return coefficients_per_output(node, fpi_node_labels(node).count);
    }
    return 0;
}

/* Carries the width of each dense layer back towards the inputs, for those that declare none. A
 * wrong hint is harmless: lowering then fails. */
static void hint_widths(const fpi_onnx_graph *graph) {
    for (size_t n = graph->node_count; n-- > 0;) {
        fpi_node *node = graph->nodes[n];
        const fpi_operator entry = node->is_needed ? fpi_operator_find(node) : (fpi_operator){0};
        if (entry.name == NULL || node->proto->n_output == 0) {
            continue;
        }
        const bool keeps_width = (entry.flags & FPI_KEEPS_WIDTH) != 0 && node->outputs[0] != NULL;
        const size_t width = keeps_width ? node->outputs[0]->width_hint : expected_width(node);
        for (size_t i = 0; i < (keeps_width ? node->proto->n_input : 1) && width > 0; i++) {
            fpi_symbol *source = fpi_node_source(node, i);
            if (source != NULL) {
                source->width_hint = width;
            }
        }
    }
}

/* The batch axis of the shape is the one whose size is left open, if any is. */
static void read_declaration(fpi_reader *reader, graph_input *input, bool *has_hints) {
    const FpiOnnx__Type *type = input->symbol->input->type;
    const FpiOnnx__TensorType *declared = type != NULL ? type->tensor_type : NULL;
    if (declared == NULL ||
        (!fpi_type_is_float(declared->elem_type) && !fpi_type_is_integer(declared->elem_type) &&
         declared->elem_type != FPI_TYPE_STRING)) {
        (void)FPI_REFUSE(reader, "it is not a tensor of numbers or text");
        return;
    }
    input->type = declared->elem_type;
    fpi_shape *shape = &input->shape;
    *shape = (fpi_shape){.rank = declared->shape != NULL ? declared->shape->n_dim : 2};
    if (!fpi_shape_check_rank(reader, shape->rank)) {
        return;
    }
    for (size_t axis = 0; axis < shape->rank; axis++) {
        const FpiOnnx__Dimension *dim = declared->shape != NULL ? declared->shape->dim[axis] : NULL;
        const bool is_open = dim == NULL || !dim->has_dim_value || dim->dim_value < 0 ||
                             (dim->dim_value == 0 && axis == 0 && shape->rank > 1);
        shape->dims[axis] = is_open ? 1 : (size_t)dim->dim_value;
        shape->batch |= is_open ? fpi_axis(axis) : 0;
    }
    const size_t last = shape->rank - 1;
    if (shape->rank > 0 && fpi_axes_has(shape->batch, last)) {
        if (!*has_hints) {
            hint_widths(reader->graph);
            *has_hints = true;
        }
        if (input->symbol->width_hint > (shape->rank == 1 ? 1 : 0)) {
            shape->dims[last] = input->symbol->width_hint;
            shape->batch &= ~fpi_axis(last);
        }
    }
    if (fpi_bit_count(shape->batch) > 1) {
        (void)FPI_REFUSE(reader, "more than one of its axes has no fixed size, so the width of a "
                                 "row is unknown; export it with only the batch axis dynamic");
    }
    (void)fpi_shape_check(reader, shape);
}

static size_t fixed_batch_axis(const fpi_shape *shape, fpi_batch_reading reading) {
    return reading.is_last ? shape->rank - 1 : 0;
}

static size_t declared_batch(const graph_input *inputs, size_t count, fpi_batch_reading reading) {
    for (size_t i = 0; i < count; i++) {
        if (inputs[i].shape.batch != 0) {
            return reading.size > 0 ? reading.size : FPI_ANY_BATCH;
        }
    }
    for (size_t i = 0; i < count && !reading.is_absent; i++) {
        if (inputs[i].shape.rank >= 2) {
            return inputs[i].shape.dims[fixed_batch_axis(&inputs[i].shape, reading)];
        }
    }
    return 1;
}

/* With a batch of 1, or none, the whole tensor is one row, and no axis needs tracking. */
static void mark_batch_axis(fpi_reader *reader, fpi_shape *shape, fpi_batch_reading reading) {
    const size_t axis = shape->rank > 0 ? fixed_batch_axis(shape, reading) : 0;
    if (reader->batch == 1) {
        shape->batch = 0;
        reader->has_unit_batch |= !reading.is_last && shape->rank >= 2 && shape->dims[0] == 1;
    } else if (shape->batch == 0 && shape->rank > 0 && shape->dims[axis] == reader->batch) {
        shape->dims[axis] = 1;
        shape->batch = fpi_axis(axis);
    }
}

void fpi_inputs_lower(fpi_reader *reader, fpi_batch_reading reading) {
    const FpiOnnx__Graph *proto = reader->graph->file->graph;
    graph_input *inputs = fpi_reader_allocate(reader, proto->n_input, sizeof *inputs);
    if (inputs == NULL) {
        return;
    }
    size_t count = 0;
    bool has_hints = false;
    for (size_t i = 0; i < proto->n_input; i++) {
        fpi_symbol *symbol = fpi_onnx_graph_find(reader->graph, proto->input[i]->name);
        if (symbol->input == NULL || !symbol->is_needed) {
            continue;
        }
        inputs[count] = (graph_input){.symbol = symbol};
        read_declaration(reader, &inputs[count++], &has_hints);
        if (reader->status != FWDPROP_OK) {
            fpi_error_prefix("input \"%s\"", FPI_SHOW(symbol->name));
            return;
        }
    }
    if (count == 0) {
        (void)FPI_REFUSE(reader, "the output is not computed from any input");
        return;
    }
    reader->batch = declared_batch(inputs, count, reading);
    size_t width = 0;
    for (size_t i = 0; i < count; i++) {
        mark_batch_axis(reader, &inputs[i].shape, reading);
        width += fpi_shape_count(&inputs[i].shape);
    }
    if (!fpi_reader_check(reader, fpi_model_init(reader->model, width))) {
        return;
    }
    const fpi_shape row_shape = fpi_vector_shape(width);
    const fpi_tensor *row =
        fpi_tensor_of_value(reader, FPI_INPUT_VALUE, &row_shape, FPI_TYPE_FLOAT);
    for (size_t i = 0, first = 0; i < count && reader->status == FWDPROP_OK; i++) {
        fpi_symbol *symbol = inputs[i].symbol;
        const size_t own_width = fpi_shape_count(&inputs[i].shape);
        const fpi_tensor *columns = fpi_tensor_run(reader, row, first, own_width, 1);
        symbol->tensor = fpi_tensor_with_type(
            reader, fpi_tensor_with_shape(reader, columns, &inputs[i].shape), inputs[i].type);
        if (own_width > 0) {
            fpi_reader_add_port(reader, FWDPROP_INPUT, symbol->name, own_width);
        }
        if (inputs[i].type == FPI_TYPE_STRING) {
            (void)fpi_reader_check(reader, fpi_model_mark_text(reader->model, first, own_width));
        }
        first += own_width;
    }
}
