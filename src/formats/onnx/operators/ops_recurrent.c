/* RNN, GRU and LSTM, unrolled over their fixed window. Each gate is a dense step of its own, so
 * that it has its activation fused and nothing needs to be sliced. All time steps share its
 * weights. */
#include "base/sizes.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/tensors/arithmetic.h"
#include "formats/onnx/tensors/product.h"
#include "formats/onnx/tensors/views.h"
#include "model/activation.h"

/* Each kind is its number of gates. */
typedef enum { RNN = 1, GRU = 3, LSTM = 4 } cell_kind;
enum { X, W, R, B, LENGTHS, FIRST_H, FIRST_C, PEEPHOLES };
/* What a gate's weights multiply. */
enum { OF_INPUT = 1, OF_STATE = 2, OF_BOTH = 3 };

typedef struct {
    const fpi_tensor *weights;
    const fpi_tensor *bias;
} gate;

/* One direction. */
typedef struct {
    fpi_reader *reader;
    const fpi_node *node;
    cell_kind kind;
    size_t direction;
    size_t inputs;
    size_t width;
    float clip;
    bool resets_late;
    fpi_activation activations[3];
    gate gates[LSTM];
    size_t steps_done;
    const fpi_tensor *h; /* the state, as (1, batch, width) */
    const fpi_tensor *c;
} cell;

static gate gate_of(const cell *self, size_t index, unsigned sides) {
    const size_t depths[] = {(sides & OF_INPUT) != 0 ? self->inputs : 0,
                             (sides & OF_STATE) != 0 ? self->width : 0};
    const fpi_shape vector = fpi_vector_shape(self->width);
    fpi_tensor *weights = fpi_constant_new(
        self->reader, &(fpi_shape){.rank = 2, .dims = {depths[0] + depths[1], self->width}},
        FPI_TYPE_DOUBLE, false);
    fpi_tensor *bias = fpi_constant_new(self->reader, &vector, FPI_TYPE_DOUBLE, false);
    const fpi_tensor *biases = fpi_node_input(self->node, B);
    for (size_t i = 0; weights != NULL && bias != NULL && i < self->width; i++) {
        fpi_number sum = {0};
        for (size_t side = 0; side < 2; side++) {
            const size_t neuron = (self->direction * self->kind + index) * self->width + i;
            for (size_t k = 0; k < depths[side]; k++) {
                fpi_constant_set(weights, (side * depths[0] + k) * self->width + i,
                                 fpi_constant_get(fpi_node_input(self->node, W + side),
                                                  neuron * depths[side] + k));
            }
            if (biases != NULL && depths[side] > 0) {
                sum.real += fpi_constant_get(biases, neuron + (self->direction + side) *
                                                                  self->kind * self->width)
                                .real;
            }
        }
        fpi_constant_set(bias, i, sum);
    }
    return (gate){weights, bias};
}

static const fpi_tensor *sums_of(const cell *self, size_t index, const fpi_tensor *x) {
    return fpi_tensor_product(self->reader, x, self->gates[index].weights, self->gates[index].bias);
}

/* Replaces what each gate reads with its sums. Every other time step takes the gates backwards, so
 * that it starts with the weights that the cache still holds. */
static void sum_gates(const cell *self, const fpi_tensor **z, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const size_t index = self->steps_done % 2 == 0 ? i : count - 1 - i;
        z[index] = sums_of(self, index, z[index]);
    }
}

static const fpi_tensor *activated(const cell *self, size_t which, const fpi_tensor *z) {
    if (self->clip > 0) {
        z = fpi_tensor_activate(self->reader, z,
                                (fpi_activation){FPI_CLIP, -self->clip, self->clip});
    }
    return fpi_tensor_activate(self->reader, z, self->activations[which]);
}

static const fpi_tensor *beside(const cell *self, const fpi_tensor *x, const fpi_tensor *h) {
    return fpi_tensor_concat(self->reader, (const fpi_tensor *[]){x, h}, 2, 2);
}

#define ADD(a, b) fpi_tensor_binary(self->reader, FPI_STEP_ADD, a, b)
#define SUB(a, b) fpi_tensor_binary(self->reader, FPI_STEP_SUB, a, b)
#define MUL(a, b) fpi_tensor_binary(self->reader, FPI_STEP_MUL, a, b)

static const fpi_tensor *lstm_gate(const cell *self, size_t index, const fpi_tensor *z) {
    const fpi_tensor *peepholes = fpi_node_input(self->node, PEEPHOLES);
    if (peepholes != NULL) {
        z = ADD(z, MUL(self->c, fpi_tensor_run(self->reader, peepholes,
                                               (3 * self->direction + index) * self->width,
                                               self->width, 1)));
    }
    return activated(self, 0, z);
}

static void advance_lstm(cell *self, const fpi_tensor *both) {
    enum { INPUT, OUTPUT, FORGET, CANDIDATE };
    const fpi_tensor *z[] = {both, both, both, both};
    sum_gates(self, z, LSTM);
    const fpi_tensor *input = lstm_gate(self, INPUT, z[INPUT]);
    const fpi_tensor *forget = lstm_gate(self, FORGET, z[FORGET]);
    const fpi_tensor *added = MUL(input, activated(self, 1, z[CANDIDATE]));
    self->c = ADD(MUL(forget, self->c), added);
    const fpi_tensor *output = lstm_gate(self, OUTPUT, z[OUTPUT]);
    self->h = MUL(output, fpi_tensor_activate(self->reader, self->c, self->activations[2]));
}

enum { UPDATE, RESET, CANDIDATE_OF_GRU, CANDIDATE_OF_STATE };

static void advance_gru(cell *self, const fpi_tensor *x, const fpi_tensor *both) {
    const fpi_tensor *z[] = {both, both, x, self->h};
    sum_gates(self, z, self->resets_late ? FPI_COUNT_OF(z) : CANDIDATE_OF_GRU);
    const fpi_tensor *update = activated(self, 0, z[UPDATE]);
    const fpi_tensor *reset = activated(self, 0, z[RESET]);
    const fpi_tensor *candidate = activated(
        self, 1,
        self->resets_late ? ADD(z[CANDIDATE_OF_GRU], MUL(reset, z[CANDIDATE_OF_STATE]))
                          : sums_of(self, CANDIDATE_OF_GRU, beside(self, x, MUL(reset, self->h))));
    self->h = ADD(candidate, MUL(update, SUB(self->h, candidate)));
}

static void advance(cell *self, const fpi_tensor *x) {
    const fpi_tensor *both = beside(self, x, self->h);
    if (self->kind == LSTM) {
        advance_lstm(self, both);
    } else if (self->kind == GRU) {
        advance_gru(self, x, both);
    } else {
        self->h = activated(self, 0, sums_of(self, 0, both));
    }
    self->steps_done++;
}

/* The functions take their parameters from two lists, as far as each has any. */
static void read_activations(fpi_reader *reader, fpi_node *node, cell *cells, size_t directions) {
    const size_t count = cells->kind == LSTM ? 3 : cells->kind == GRU ? 2 : 1;
    const FpiOnnx__Attribute *names =
        fpi_node_attribute(node, "activations", FPI_ATTRIBUTE(STRINGS));
    const fpi_tensor *lists[] = {fpi_node_floats(reader, node, "activation_alpha"),
                                 fpi_node_floats(reader, node, "activation_beta")};
    size_t taken[2] = {0};
    for (size_t i = 0; i < directions * count; i++) {
        const fpi_text name = names == NULL
                                  ? fpi_text_of(count > 1 && i % count == 0 ? "Sigmoid" : "Tanh")
                              : i < names->n_strings ? names->strings[i]
                                                     : fpi_text_of("");
        fpi_activation activation = {FPI_HARD_SIGMOID, 0.2F, 0.5F};
        if (fpi_text_is_one_of(name, "Sigmoid Tanh Relu LeakyRelu Elu Softsign Softplus")) {
            activation = fpi_activation_of(fpi_activation_spelled(name));
        } else if (!fpi_text_is(name, "HardSigmoid")) {
            (void)FPI_REFUSE(reader, "its activation \"%s\" is not supported", FPI_SHOW(name));
        }
        float *const parameters[] = {&activation.alpha, &activation.beta};
        for (size_t j = 0; j < fpi_min(2, fpi_activation_table[activation.kind].parameter_count);
             j++) {
            if (lists[j] != NULL && taken[j] < lists[j]->count) {
                *parameters[j] = (float)fpi_constant_get(lists[j], taken[j]++).real;
            }
        }
        cells[i / count].activations[i % count] = activation;
    }
}

/* ONNX's layout 1 has the batch axis first. */
static const fpi_tensor *in_layout(fpi_reader *reader, const fpi_tensor *x, bool is_batch_first) {
    return is_batch_first ? fpi_tensor_transpose(reader, x, (const size_t[]){1, 0, 2}) : x;
}

static bool check_parameters(fpi_reader *reader, const fpi_node *node, const cell *self,
                             size_t directions, size_t steps) {
    const size_t neurons = directions * self->kind * self->width;
    const size_t counts[] = {[W] = neurons * self->inputs,
                             [R] = neurons * self->width,
                             [B] = 2 * neurons,
                             [PEEPHOLES] = 3 * directions * self->width};
    for (size_t i = W; i <= PEEPHOLES; i++) {
        const fpi_tensor *given = fpi_node_input(node, i);
        if (given == NULL || i == FIRST_H || i == FIRST_C) {
            continue;
        }
        if (!given->is_constant || !fpi_constant_check_fixed(reader, given)) {
            (void)FPI_REFUSE(reader,
                             "its weights and the lengths of its sequences must be constant");
        } else if (i != LENGTHS && (given->count != counts[i] || given->count == 0)) {
            (void)FPI_MALFORMED(reader, "its input %zu has %zu elements, but needs %zu", i,
                                given->count, counts[i]);
        }
        for (size_t k = 0; i == LENGTHS && k < given->count && reader->status == FWDPROP_OK; k++) {
            if (fpi_constant_get(given, k).real != (double)steps) {
                (void)FPI_REFUSE(reader, "its sequences must fill the whole window");
            }
        }
    }
    return reader->status == FWDPROP_OK;
}

static const fpi_tensor *first_state(const cell *self, size_t index, const fpi_tensor *x,
                                     bool is_batch_first) {
    fpi_reader *reader = self->reader;
    const fpi_tensor *given = fpi_node_input(self->node, index);
    fpi_shape shape = {3, {1, x->shape.dims[1], self->width}, x->shape.batch};
    if (given == NULL) {
        return fpi_tensor_broadcast(reader, fpi_constant_scalar(reader, 0), &shape);
    }
    given = given->shape.rank == 3 ? in_layout(reader, given, is_batch_first) : NULL;
    if (given != NULL && (given->shape.batch & ~fpi_axis(1)) != 0) {
        reader->may_be_one_row = reader->batch != FPI_ANY_BATCH;
        return FPI_MIXES_ROWS(reader, "its state has the batch on another axis");
    }
    if (given == NULL || given->shape.dims[0] <= self->direction ||
        given->shape.dims[2] != self->width) {
        return FPI_MALFORMED(reader,
                             "its first state does not have the shape (directions, batch, %zu)",
                             self->width);
    }
    given = fpi_tensor_slice(reader, given, 0, self->direction, 1);
    return given != NULL && fpi_shape_broadcast(reader, &shape, &given->shape)
               ? fpi_tensor_broadcast(reader, given, &shape)
               : NULL;
}

/* Each time step's h goes to `states`, every `directions` places. */
static void unroll(cell *self, const fpi_tensor *x, bool is_backwards, const fpi_tensor **states,
                   size_t directions) {
    for (size_t i = 0; i < self->kind; i++) {
        self->gates[i] =
            gate_of(self, i, self->resets_late && i == CANDIDATE_OF_GRU ? OF_INPUT : OF_BOTH);
    }
    if (self->resets_late) {
        self->gates[CANDIDATE_OF_STATE] = gate_of(self, CANDIDATE_OF_GRU, OF_STATE);
    }
    const size_t steps = x->shape.dims[0];
    for (size_t i = 0; i < steps && self->reader->status == FWDPROP_OK; i++) {
        const size_t time = is_backwards ? steps - 1 - i : i;
        advance(self, fpi_tensor_slice(self->reader, x, 0, time, 1));
        states[time * directions] = self->h;
    }
}

static const fpi_tensor *all_states(fpi_reader *reader, const fpi_tensor *const *states,
                                    size_t steps, size_t directions, bool is_batch_first) {
    const fpi_tensor *all = fpi_tensor_concat(reader, states, steps * directions, 0);
    if (all != NULL) {
        const fpi_shape shape = {
            4, {steps, directions, all->shape.dims[1], all->shape.dims[2]}, all->shape.batch << 1};
        all = fpi_tensor_with_shape(reader, all, &shape);
    }
    return is_batch_first ? fpi_tensor_transpose(reader, all, (const size_t[]){2, 0, 1, 3}) : all;
}

static const fpi_tensor *recurrent(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_text direction = fpi_node_text(node, "direction", "forward");
    const size_t directions = fpi_text_is(direction, "bidirectional") ? 2 : 1;
    const bool is_batch_first = fpi_node_int(node, "layout", 0) != 0;
    const fpi_shape *own = &fpi_node_input(node, R)->shape;
    if (x->shape.rank != 3 || x->count == 0 || own->rank != 3 ||
        !fpi_text_is_one_of(direction, "forward reverse bidirectional") ||
        fpi_node_int(node, "hidden_size", (int64_t)own->dims[2]) != (int64_t)own->dims[2]) {
        return FPI_MALFORMED(reader, "its input, weights, direction or hidden_size is not valid");
    }
    if (reader->graph->opset < 7 || fpi_node_int(node, "input_forget", 0) != 0) {
        return FPI_REFUSE(reader, "input_forget and opsets before 7 are not supported");
    }
    x = in_layout(reader, x, is_batch_first);
    if (x == NULL || (x->shape.batch & ~fpi_axis(1)) != 0) {
        /* A fixed first axis was taken for the batch, but is the window. */
        reader->may_be_one_row = reader->batch != FPI_ANY_BATCH;
        return FPI_REFUSE(reader, "its sequence has an open length; export it for one step or a "
                                  "fixed window, with only the batch axis dynamic");
    }
    const size_t steps = x->shape.dims[0];
    cell cells[2] = {
        {.reader = reader,
         .node = node,
         .kind = (cell_kind)node->variant,
         .inputs = x->shape.dims[2],
         .width = own->dims[2],
         .clip = fpi_node_float(node, "clip", 0),
         .resets_late = node->variant == GRU && fpi_node_int(node, "linear_before_reset", 0) != 0}};
    cells[1] = cells[0];
    cells[1].direction = 1;
    read_activations(reader, node, cells, directions);
    const fpi_tensor **states =
        fpi_reader_allocate(reader, steps * directions, sizeof(const fpi_tensor *));
    for (size_t i = 0; i < directions && states != NULL &&
                       check_parameters(reader, node, cells, directions, steps);
         i++) {
        cells[i].h = first_state(&cells[i], FIRST_H, x, is_batch_first);
        cells[i].c = first_state(&cells[i], FIRST_C, x, is_batch_first);
        unroll(&cells[i], x, i == 1 || fpi_text_is(direction, "reverse"), states + i, directions);
    }
    const fpi_tensor *last[][2] = {{cells[0].h, cells[1].h}, {cells[0].c, cells[1].c}};
    for (size_t i = 0; i < (cells->kind == LSTM ? 2U : 1U); i++) {
        fpi_node_set_output(
            node, 1 + i,
            in_layout(reader, fpi_tensor_concat(reader, last[i], directions, 0), is_batch_first));
    }
    return all_states(reader, states, steps, directions, is_batch_first);
}

const fpi_operator fpi_recurrent_operators[] = {
    {"RNN", recurrent, 3, 6, 0, RNN},
    {"GRU", recurrent, 3, 6, 0, GRU},
    {"LSTM", recurrent, 3, 8, 0, LSTM},
    {0},
};
