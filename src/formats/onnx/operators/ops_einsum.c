/* Einsum. Each pair of operands is put in order for one stack of matrix products. */
#include "base/sizes.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/tensors/arithmetic.h"
#include "formats/onnx/tensors/product.h"
#include "formats/onnx/tensors/views.h"

#include <string.h>

/* The axes of an ellipsis have the first labels, so that they sort before the letters. */
enum { LABELS = FPI_MAX_RANK + 2 * 26, MOST_OPERANDS = 16 };

typedef uint64_t label_set;
#define SET_OF(label) ((label_set)1 << (label))

typedef struct {
    unsigned char labels[FPI_MAX_RANK];
    size_t rank;
} term;

/* A tensor without its axes of size 1, which is how those broadcast. It is one row's share. */
typedef struct {
    const fpi_tensor *tensor;
    term axes;
} factor;

typedef struct {
    fpi_reader *reader;
    size_t sizes[LABELS];
    size_t uses[LABELS];
    label_set batch;
    label_set fixed; /* those that an operand has at a size above 1 that is not the batch's */
} einsum_state;

static label_set set_of(const term *axes) {
    label_set set = 0;
    for (size_t i = 0; i < axes->rank; i++) {
        set |= SET_OF(axes->labels[i]);
    }
    return set;
}

/* Reads up to a comma, an arrow or the end. An ellipsis stands for `unnamed` axes. */
static bool parse_term(const char **text, size_t unnamed, term *out) {
    for (*out = (term){0}; strchr(",-", **text) == NULL; ++*text) {
        const char letter = **text;
        const bool is_capital = letter >= 'A' && letter <= 'Z';
        if (strncmp(*text, "...", 3) == 0 && unnamed <= FPI_MAX_RANK - out->rank) {
            for (*text += 2; unnamed > 0; unnamed--) {
                out->labels[out->rank++] = (unsigned char)(FPI_MAX_RANK - unnamed);
            }
        } else if ((is_capital || (letter >= 'a' && letter <= 'z')) && out->rank < FPI_MAX_RANK) {
            out->labels[out->rank++] =
                (unsigned char)(FPI_MAX_RANK + (is_capital ? letter - 'A' : 26 + letter - 'a'));
        } else if (letter != ' ') {
            return false;
        }
    }
    return true;
}

static void note_axes(einsum_state *self, const fpi_shape *shape, const term *axes) {
    for (size_t i = 0; i < axes->rank; i++) {
        const size_t label = axes->labels[i];
        const size_t size = shape->dims[i];
        const bool is_batch = fpi_axes_has(shape->batch, i);
        if (size == 0 || (size != 1 && self->sizes[label] > 1 && size != self->sizes[label])) {
            (void)FPI_MALFORMED(self->reader, "its operands' sizes don't match, or are 0");
        }
        self->sizes[label] = fpi_max(self->sizes[label], size);
        self->uses[label]++;
        self->batch |= is_batch ? SET_OF(label) : 0;
        self->fixed |= !is_batch && size > 1 ? SET_OF(label) : 0;
    }
}

static void append_labels(term *to, const term *from, label_set chosen) {
    for (size_t i = 0; i < from->rank && to->rank < FPI_MAX_RANK; i++) {
        if ((chosen & ~set_of(to) & SET_OF(from->labels[i])) != 0) {
            to->labels[to->rank++] = from->labels[i];
        }
    }
}

static fpi_shape shape_of(const einsum_state *self, const term *axes) {
    fpi_shape shape = {.rank = axes->rank};
    for (size_t i = 0; i < axes->rank; i++) {
        shape.dims[i] = self->sizes[axes->labels[i]];
    }
    return shape;
}

static size_t count_of(const einsum_state *self, label_set set) {
    size_t count = 1;
    for (; set != 0; set &= set - 1) {
        count *= self->sizes[fpi_lowest_bit(set)];
    }
    return count;
}

/* A label that repeats takes the diagonal. */
static const fpi_tensor *arranged(const einsum_state *self, factor x, const term *order) {
    if (x.tensor == NULL) {
        return NULL;
    }
    const fpi_view own = fpi_view_of(&x.tensor->shape);
    fpi_view view = {.shape = shape_of(self, order)};
    for (size_t i = 0; i < order->rank; i++) {
        for (size_t axis = 0; axis < x.axes.rank; axis++) {
            view.strides[i] += x.axes.labels[axis] == order->labels[i] ? own.strides[axis] : 0;
        }
    }
    return fpi_tensor_view(self->reader, x.tensor, &view);
}

static factor factor_of(const einsum_state *self, const fpi_tensor *tensor, const term *axes) {
    label_set wide = 0;
    for (size_t i = 0; i < axes->rank; i++) {
        wide |= tensor->shape.dims[i] > 1 ? SET_OF(axes->labels[i]) : 0;
    }
    factor result = {0};
    append_labels(&result.axes, axes, wide);
    const fpi_shape shape = shape_of(self, &result.axes);
    if (fpi_shape_count(&shape) > tensor->count) {
        (void)FPI_MALFORMED(self->reader, "it takes the diagonal of unequal axes");
    } else if (fpi_shape_count(&shape) < tensor->count) {
        result.tensor = arranged(self, (factor){tensor, *axes}, &result.axes);
    } else {
        result.tensor = fpi_tensor_with_shape(self->reader, tensor, &shape);
    }
    return result;
}

static factor summed(const einsum_state *self, factor x, label_set kept) {
    fpi_axes axes = 0;
    for (size_t i = 0; i < x.axes.rank; i++) {
        axes |= (kept & SET_OF(x.axes.labels[i])) == 0 ? fpi_axis(i) : 0;
    }
    if (axes == 0) {
        return x;
    }
    factor result = {0};
    append_labels(&result.axes, &x.axes, kept);
    const fpi_shape shape = shape_of(self, &result.axes);
    result.tensor = fpi_tensor_with_shape(
        self->reader, fpi_tensor_reduce(self->reader, FPI_REDUCE_SUM, x.tensor, axes), &shape);
    return result;
}

/* As a stack of matrices, whose three axes are these sets of labels in the orders of `a` and `b`.
 */
static const fpi_tensor *as_stack(const einsum_state *self, factor x, const factor *a,
                                  const factor *b, const label_set sets[3]) {
    term order = {0};
    for (size_t i = 0; i < 3; i++) {
        append_labels(&order, &a->axes, sets[i]);
        append_labels(&order, &b->axes, sets[i]);
    }
    return FPI_RESHAPED(self->reader, arranged(self, x, &order), count_of(self, sets[0]),
                        count_of(self, sets[1]), count_of(self, sets[2]));
}

static factor multiplied(const einsum_state *self, factor a, factor b, label_set kept) {
    const label_set both = set_of(&a.axes) & set_of(&b.axes);
    a = summed(self, a, kept | both);
    b = summed(self, b, kept | both);
    const label_set sets[] = {both & kept, set_of(&a.axes) & ~both, set_of(&b.axes) & ~both};
    factor result = {0};
    if (!fpi_shape_check_rank(self->reader, fpi_bit_count(sets[0] | sets[1] | sets[2]))) {
        return result;
    }
    for (size_t i = 0; i < 3; i++) {
        append_labels(&result.axes, i < 2 ? &a.axes : &b.axes, sets[i]);
    }
    const fpi_tensor *left =
        as_stack(self, a, &a, &b, (label_set[]){sets[0], sets[1], both & ~kept});
    const fpi_tensor *right =
        as_stack(self, b, &a, &b, (label_set[]){sets[0], both & ~kept, sets[2]});
    const fpi_shape shape = shape_of(self, &result.axes);
    const bool is_by_element = (both & ~kept) == 0;
    result.tensor = fpi_tensor_with_shape(
        self->reader,
        is_by_element ? fpi_tensor_binary(self->reader, FPI_STEP_MUL, left, right)
                      : fpi_tensor_product(self->reader, left, right, NULL),
        &shape);
    return result;
}

/* Fills a term for each operand, and then the result's. */
static bool parse_equation(einsum_state *self, const fpi_node *node, const char *text,
                           term *terms) {
    const size_t count = node->proto->n_input;
    size_t most_unnamed = 0;
    for (size_t i = 0; i < count; i++) {
        const fpi_shape *shape = &fpi_node_input(node, i)->shape;
        if ((i > 0 && *text++ != ',') || !parse_term(&(const char *){text}, 0, &terms[i]) ||
            terms[i].rank > shape->rank) {
            return false;
        }
        const size_t unnamed = shape->rank - terms[i].rank;
        most_unnamed = fpi_max(most_unnamed, unnamed);
        if (!parse_term(&text, unnamed, &terms[i]) || terms[i].rank != shape->rank) {
            return false;
        }
        note_axes(self, shape, &terms[i]);
    }
    term *result = &terms[count];
    if (strncmp(text, "->", 2) == 0) {
        text += 2;
        return parse_term(&text, most_unnamed, result) && *text == '\0' &&
               fpi_bit_count(set_of(result)) == result->rank;
    }
    *result = (term){0};
    for (size_t label = 0; label < LABELS; label++) {
        if (self->uses[label] == 1 || (label < FPI_MAX_RANK && self->uses[label] > 0)) {
            if (result->rank == FPI_MAX_RANK) {
                return false;
            }
            result->labels[result->rank++] = (unsigned char)label;
        }
    }
    return *text == '\0';
}

static const fpi_tensor *einsum(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const size_t count = node->proto->n_input;
    const fpi_text equation = fpi_node_text(node, "equation", "");
    const char *text = fpi_reader_string(reader, equation);
    einsum_state self = {.reader = reader};
    term terms[MOST_OPERANDS + 1];
    if (text == NULL || count > MOST_OPERANDS || !parse_equation(&self, node, text, terms) ||
        count_of(&self, set_of(&terms[count])) == 0) {
        return FPI_MALFORMED(reader, "the equation \"%s\" does not fit its operands",
                             FPI_SHOW(equation));
    }
    const term *wanted = &terms[count];
    if (fpi_bit_count(self.batch) > 1 || (self.batch & (self.fixed | ~set_of(wanted))) != 0) {
        return FPI_MIXES_ROWS(reader, "it sums along the batch axis, or pairs it with another");
    }
    factor result = factor_of(&self, x, terms);
    for (size_t i = 1; i < count && result.tensor != NULL; i++) {
        label_set kept = 0;
        for (size_t later = i + 1; later <= count; later++) {
            kept |= set_of(&terms[later]);
        }
        const factor next = factor_of(&self, fpi_node_input(node, i), &terms[i]);
        result = result.tensor->is_constant ? multiplied(&self, next, result, kept)
                                            : multiplied(&self, result, next, kept);
    }
    fpi_shape shape = shape_of(&self, wanted);
    for (size_t i = 0; i < wanted->rank; i++) {
        shape.batch |= SET_OF(wanted->labels[i]) == self.batch ? fpi_axis(i) : 0;
    }
    return fpi_tensor_with_shape(
        reader, arranged(&self, summed(&self, result, set_of(wanted)), wanted), &shape);
}

const fpi_operator fpi_einsum_operators[] = {
    {"Einsum", einsum, 1, FPI_ANY_INPUTS, FPI_ON_FLOATS, 0},
    {0},
};
