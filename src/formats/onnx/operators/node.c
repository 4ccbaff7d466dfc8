#include "formats/onnx/operators/node.h"

#include "base/sizes.h"

#include <inttypes.h>

void fpi_node_set_output(fpi_node *node, size_t index, const fpi_tensor *tensor) {
    if (index < node->proto->n_output && node->outputs[index] != NULL) {
        node->outputs[index]->tensor = tensor;
    }
}

const FpiOnnx__Attribute *fpi_node_attribute(fpi_node *node, const char *name,
                                             FpiOnnx__AttributeType type) {
    for (size_t i = 0; i < fpi_min(node->proto->n_attribute, FPI_MAX_ATTRIBUTES); i++) {
        const FpiOnnx__Attribute *attribute = node->proto->attribute[i];
        if (attribute->type == (int32_t)type && fpi_text_is(attribute->name, name)) {
            node->attributes_read |= (uint64_t)1 << i;
            return attribute;
        }
    }
    return NULL;
}

int64_t fpi_node_int(fpi_node *node, const char *name, int64_t otherwise) {
    const FpiOnnx__Attribute *attribute = fpi_node_attribute(node, name, FPI_ATTRIBUTE(INT));
    return attribute != NULL ? attribute->i : otherwise;
}

float fpi_node_float(fpi_node *node, const char *name, float otherwise) {
    const FpiOnnx__Attribute *attribute = fpi_node_attribute(node, name, FPI_ATTRIBUTE(FLOAT));
    return attribute != NULL ? attribute->f : otherwise;
}

fpi_text fpi_node_text(fpi_node *node, const char *name, const char *otherwise) {
    const FpiOnnx__Attribute *attribute = fpi_node_attribute(node, name, FPI_ATTRIBUTE(STRING));
    return attribute != NULL ? attribute->s : fpi_text_of(otherwise);
}

const fpi_tensor *fpi_node_floats(fpi_reader *reader, fpi_node *node, const char *name) {
    const FpiOnnx__Attribute *attribute = fpi_node_attribute(node, name, FPI_ATTRIBUTE(FLOATS));
    return attribute != NULL && attribute->n_floats > 0
               ? fpi_constant_of_floats(reader, attribute->floats, attribute->n_floats)
               : NULL;
}

fpi_integers fpi_node_sizes(fpi_reader *reader, fpi_node *node, const char *name, size_t index) {
    const fpi_tensor *input = fpi_node_input(node, index);
    if (input == NULL) {
        const FpiOnnx__Attribute *attribute = fpi_node_attribute(node, name, FPI_ATTRIBUTE(INTS));
        return attribute != NULL ? (fpi_integers){true, attribute->ints, NULL, attribute->n_ints}
                                 : (fpi_integers){0};
    }
    if (!input->is_constant) {
        (void)FPI_REFUSE(reader, "its %s must be constant, not computed from the input", name);
    } else if (input->integers == NULL) {
        (void)FPI_MALFORMED(reader, "its %s must be integers", name);
    } else if (input->shape.batch != 0) {
        (void)FPI_MIXES_ROWS(reader, "it has an index for each of them");
    } else if (fpi_reader_charge(reader, input->count, 1)) {
        return (fpi_integers){true, input->integers, input->counts_rows, input->count};
    }
    return (fpi_integers){0};
}

fpi_integers fpi_node_integers(fpi_reader *reader, fpi_node *node, const char *name, size_t index) {
    const fpi_integers list = fpi_node_sizes(reader, node, name, index);
    return list.counts_rows == NULL || fpi_constant_check_fixed(reader, fpi_node_input(node, index))
               ? list
               : (fpi_integers){0};
}

size_t fpi_resolve_axis(fpi_reader *reader, int64_t axis, size_t rank) {
    if (axis < -(int64_t)rank || axis >= (int64_t)rank) {
        (void)FPI_MALFORMED(reader, "there is no axis %" PRId64 " among %zu", axis, rank);
        return 0;
    }
    return (size_t)(axis < 0 ? axis + (int64_t)rank : axis);
}

fpi_axes fpi_resolve_axes(fpi_reader *reader, fpi_integers axes, size_t rank) {
    fpi_axes set = 0;
    for (size_t i = 0; i < axes.count && reader->status == FWDPROP_OK; i++) {
        const size_t axis = fpi_resolve_axis(reader, axes.items[i], rank);
        if (fpi_axes_has(set, axis)) {
            (void)FPI_MALFORMED(reader, "axis %zu is listed twice", axis);
        }
        set |= fpi_axis(axis);
    }
    return reader->status == FWDPROP_OK ? set : 0;
}

fpi_labels fpi_node_labels(fpi_node *node) {
    const char *name = fpi_node_is(node, "ZipMap") ? "classlabels_int64s" : "classlabels_ints";
    const FpiOnnx__Attribute *integers = fpi_node_attribute(node, name, FPI_ATTRIBUTE(INTS));
    const FpiOnnx__Attribute *texts =
        fpi_node_attribute(node, "classlabels_strings", FPI_ATTRIBUTE(STRINGS));
    if (texts != NULL && texts->n_strings > 0) {
        return (fpi_labels){.texts = texts->strings, .count = texts->n_strings};
    }
    return integers != NULL ? (fpi_labels){.integers = integers->ints, .count = integers->n_ints}
                            : (fpi_labels){0};
}

size_t fpi_node_axis(fpi_reader *reader, fpi_node *node, const fpi_tensor *x, int64_t otherwise) {
    return fpi_resolve_axis(reader, fpi_node_int(node, "axis", otherwise), x->shape.rank);
}
