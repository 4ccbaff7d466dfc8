#include "formats/onnx/lowering/classes.h"

#include "base/sizes.h"
#include "formats/onnx/lowering/labels.h"
#include "formats/onnx/operators/categories.h"
#include "formats/onnx/tensors/arithmetic.h"
#include "formats/onnx/tensors/integers.h"
#include "formats/onnx/tensors/stored.h"
#include "model/classes.h"

#include <inttypes.h>
#include <stdio.h>

static fpi_labels texts_of(fpi_reader *reader, const fpi_tensor *codes) {
    fpi_text *texts = fpi_reader_allocate(reader, codes->count, sizeof *texts);
    for (size_t i = 0; texts != NULL && i < codes->count; i++) {
        texts[i] = fpi_text_of(
            reader->model->vocabulary.texts.items[(size_t)fpi_constant_get(codes, i).real]);
    }
    return (fpi_labels){.texts = texts, .count = codes->count};
}

/* An encoder's table is what it makes of `numbers`, all those that its input can be. */
static fpi_labels table_labels(fpi_reader *reader, const fpi_label_tail *tail, fpi_labels numbers) {
    const FpiOnnx__Tensor *stored = tail->table != NULL ? tail->table->stored : NULL;
    fpi_labels labels = {0};
    const fpi_tensor *table = NULL;
    if (tail->encoder != NULL) {
        table = fpi_node_encode(reader, tail->encoder,
                                fpi_constant_of_integers(reader, numbers.integers, numbers.count));
        if (table != NULL && table->type == FPI_TYPE_STRING) {
            labels = texts_of(reader, table);
            table = NULL;
        }
    } else if (stored == NULL) {
        labels = fpi_node_labels(tail->classifier);
        table = labels.texts == NULL
                    ? fpi_constant_of_integers(reader, labels.integers, labels.count)
                    : NULL;
    } else if (stored->data_type == FPI_TYPE_STRING) {
        labels = (fpi_labels){.texts = stored->string_data, .count = stored->n_string_data};
    } else {
        table = fpi_symbol_tensor(reader, tail->table);
    }
    for (size_t i = tail->cast_count; i-- > 0;) {
        const int64_t type = fpi_node_int(tail->casts[i], "to", 0);
        if (labels.texts != NULL ? type != FPI_ONNX__DATA_TYPE__STRING
                                 : !fpi_type_is_integer(type) && !fpi_type_is_float(type)) {
            (void)FPI_REFUSE(reader, "Cast: labels can't be turned from or into text");
        }
        table =
            reader->status == FWDPROP_OK ? fpi_tensor_with_type(reader, table, (int)type) : NULL;
    }
    const fpi_tensor *whole = fpi_tensor_with_type(reader, table, FPI_TYPE_INT64);
    for (size_t i = 0; whole != NULL && i < whole->count; i++) {
        if (fpi_constant_get(table, i).real != fpi_constant_get(whole, i).real) {
            (void)FPI_REFUSE(reader, "class labels must be integers or text");
        }
    }
    return whole != NULL ? (fpi_labels){.integers = whole->integers, .count = whole->count}
                         : labels;
}

static const char *label_string(fpi_reader *reader, fpi_labels labels, size_t index) {
    char number[24];
    fpi_text text = {0};
    if (labels.texts != NULL) {
        text = labels.texts[index];
    } else if (labels.integers != NULL) {
        (void)snprintf(number, sizeof number, "%" PRId64, labels.integers[index]);
        text = fpi_text_of(number);
    }
    return fpi_reader_string(reader, text);
}

static void set_labels(fpi_reader *reader, fpi_labels labels) {
    const char **strings = fpi_reader_allocate(reader, labels.count, sizeof *strings);
    for (size_t i = 0; strings != NULL && i < labels.count; i++) {
        strings[i] = label_string(reader, labels, i);
    }
    if (reader->status == FWDPROP_OK && labels.count > 0) {
        const fp_label_kind kind =
            labels.texts != NULL ? FWDPROP_LABELS_TEXT : FWDPROP_LABELS_INTEGER;
        reader->status =
            fpi_classes_set_labels(&reader->model->classes, kind, strings, labels.count);
    }
}

/* A label that is no look-up is its own class. But classes start at 0, so if it can be negative it
 * gets a table of all the numbers that it can be. So does one that an encoder is yet to map. */
static const fpi_tensor *class_of_number(fpi_reader *reader, const fpi_tensor *label,
                                         bool needs_table, fpi_labels *labels, size_t *count) {
    const fpi_bounds bounds = fpi_tensor_bounds(reader, label);
    const double first = fmin(bounds.low, 0);
    needs_table |= first < 0;
    if (!fpi_bounds_are_exact(bounds) || label->type == FPI_TYPE_STRING ||
        (needs_table && bounds.high - first >= (double)FPI_MAX_WIDTH)) {
        return FPI_REFUSE(reader, "it is not known to be a small whole number");
    }
    *count = (size_t)(bounds.high - first) + 1;
    if (!needs_table) {
        return label;
    }
    int64_t *numbers = fpi_reader_allocate(reader, *count, sizeof *numbers);
    for (size_t i = 0; numbers != NULL && i < *count; i++) {
        numbers[i] = (int64_t)first + (int64_t)i;
    }
    *labels = (fpi_labels){.integers = numbers, .count = *count};
    return first < 0 ? fpi_tensor_with_scalar(reader, FPI_STEP_SUB, label, (float)first) : label;
}

static const fpi_tensor *class_of_index(fpi_reader *reader, const fpi_tensor *index, size_t count) {
    if (!fpi_tensor_check_indices(reader, index, count) ||
        fpi_tensor_bounds(reader, index).low >= 0) {
        return index;
    }
    const fpi_tensor *is_negative = fpi_tensor_with_scalar(reader, FPI_STEP_LESS, index, 0);
    return fpi_tensor_where(reader, is_negative,
                            fpi_tensor_with_scalar(reader, FPI_STEP_ADD, index, (float)count),
                            index);
}

static void read_label(fpi_reader *reader, fpi_symbol *label) {
    const fpi_label_tail tail = fpi_label_tail_of(label);
    const fpi_value output = reader->model->output;
    const fpi_tensor *classes = tail.classifier != NULL ? tail.classifier->class_index
                                                        : fpi_symbol_tensor(reader, tail.index);
    if (classes == NULL || classes->is_constant) {
        (void)FPI_REFUSE(reader, "it is a constant");
        return;
    }
    fpi_labels labels = {0};
    size_t count = 0;
    if (tail.index == label || tail.encoder != NULL) {
        classes = class_of_number(reader, classes, tail.encoder != NULL, &labels, &count);
        labels =
            tail.encoder != NULL && classes != NULL ? table_labels(reader, &tail, labels) : labels;
    } else {
        labels = table_labels(reader, &tail, labels);
        count = labels.count;
        classes = class_of_index(reader, classes, count);
    }
    set_labels(reader, labels);
    reader->model->output = output;
    if (classes != NULL && reader->status == FWDPROP_OK) {
        fpi_model_set_classes(reader->model, classes->value, count);
    }
}

static void set_rule(fpi_reader *reader, fp_decision rule) {
    (void)fpi_reader_check(reader, fpi_classes_set_rule(&reader->model->classes, rule));
}

void fpi_classes_read(fpi_reader *reader, const fpi_outputs *outputs) {
    fpi_classes *classes = &reader->model->classes;
    fpi_node *last = fpi_symbol_before_reshaping(outputs->symbols[0])->producer;
    const fpi_labels zipped = fpi_node_is(last, "ZipMap") ? fpi_node_labels(last) : (fpi_labels){0};
    if (outputs->refusal[0] != '\0') {
        reader->status = fpi_classes_refuse(classes, outputs->refusal);
    } else if (outputs->label != NULL) {
        read_label(reader, outputs->label);
        const bool has_class_per_column =
            zipped.count > 1 && (classes->decision == FWDPROP_DECISION_THRESHOLD ||
                                 classes->decision == FWDPROP_DECISION_SIGN);
        set_labels(reader, has_class_per_column ? zipped : (fpi_labels){0});
    } else if (outputs->count == 1 && zipped.count > 0 &&
               reader->graph->file->graph->n_output == 1) {
        set_labels(reader, zipped);
        set_rule(reader, FWDPROP_DECISION_ARGMAX);
    } else if (outputs->count > 1 || zipped.count > 0 || fpi_node_is(last, "LinearRegressor") ||
               fpi_text_is(reader->graph->file->producer_name, "skl2onnx")) {
        /* The largest of several heads' columns means nothing, and skl2onnx gives every classifier
         * a label. */
        set_rule(reader, FWDPROP_DECISION_NONE);
    }
}
