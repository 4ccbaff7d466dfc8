/* Operators that look categories up, and the functions that fwdprop's own files call. */
#include "formats/onnx/operators/categories.h"

#include "formats/onnx/metadata_keys.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/tensors/arithmetic.h"
#include "formats/onnx/tensors/integers.h"
#include "formats/onnx/tensors/picking.h"
#include "formats/onnx/tensors/stored.h"
#include "formats/onnx/tensors/views.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const fpi_tensor *keys;
    const fpi_tensor *results;
    const fpi_tensor *unknown; /* NULL to refuse */
} encoding;

static const FpiOnnx__Attribute *attribute_of(fpi_node *node, const char *stem, const char *ending,
                                              FpiOnnx__AttributeType type) {
    char name[32];
    (void)snprintf(name, sizeof name, "%s_%s", stem, ending);
    return fpi_node_attribute(node, name, type);
}

static const fpi_tensor *tensor_attribute(fpi_reader *reader, fpi_node *node, const char *stem) {
    const FpiOnnx__Attribute *found = attribute_of(node, stem, "tensor", FPI_ATTRIBUTE(TENSOR));
    const fpi_tensor *tensor =
        found != NULL && found->t != NULL ? fpi_stored_tensor(reader, found->t) : NULL;
    const fpi_shape shape = fpi_vector_shape(tensor != NULL ? tensor->count : 0);
    return fpi_tensor_with_shape(reader, tensor, &shape);
}

static const fpi_tensor *texts_attribute(fpi_reader *reader, fpi_node *node, const char *stem) {
    const FpiOnnx__Attribute *found = attribute_of(node, stem, "strings", FPI_ATTRIBUTE(STRINGS));
    return found != NULL && found->n_strings > 0
               ? fpi_constant_of_texts(reader, found->strings, found->n_strings)
               : NULL;
}

static const fpi_tensor *integers_attribute(fpi_reader *reader, fpi_node *node, const char *stem) {
    const FpiOnnx__Attribute *found = attribute_of(node, stem, "int64s", FPI_ATTRIBUTE(INTS));
    return found != NULL && found->n_ints > 0
               ? fpi_constant_of_integers(reader, found->ints, found->n_ints)
               : NULL;
}

/* The one list among the attributes `stem`_strings, `stem`_int64s and so on. */
static const fpi_tensor *list_attribute(fpi_reader *reader, fpi_node *node, const char *stem) {
    const FpiOnnx__Attribute *floats = attribute_of(node, stem, "floats", FPI_ATTRIBUTE(FLOATS));
    const fpi_tensor *lists[4] = {texts_attribute(reader, node, stem)};
    lists[1] = integers_attribute(reader, node, stem);
    lists[2] = tensor_attribute(reader, node, stem);
    lists[3] =
        floats != NULL ? fpi_constant_of_floats(reader, floats->floats, floats->n_floats) : NULL;
    const fpi_tensor *list = NULL;
    size_t count = 0;
    for (size_t i = 0; i < 4; i++) {
        if (lists[i] != NULL && lists[i]->count > 0) {
            list = lists[i];
            count++;
        }
    }
    return count == 1 ? list : FPI_MALFORMED(reader, "it needs exactly one list of %s", stem);
}

/* It reads all the defaults, as files set those that they don't use. */
static const fpi_tensor *default_for(fpi_reader *reader, fpi_node *node, int type) {
    const fpi_text text = fpi_node_text(node, "default_string", "_Unused");
    const double real = fpi_node_float(node, "default_float", -0.0F);
    const int64_t integer = fpi_node_int(node, "default_int64", -1);
    const fpi_tensor *given = tensor_attribute(reader, node, "default");
    if (given != NULL) {
        return given->count == 1 && given->type == type
                   ? given
                   : FPI_MALFORMED(reader, "its default is not one of its type of values");
    }
    if (type == FPI_TYPE_STRING) {
        return fpi_constant_of_texts(reader, &text, 1);
    }
    const fpi_shape shape = fpi_vector_shape(1);
    fpi_tensor *number = fpi_constant_new(reader, &shape, type, false);
    if (number != NULL) {
        fpi_constant_set(number, 0, (fpi_number){.real = real, .integer = integer});
    }
    return number;
}

/* The caller frees it. ONNX has no missing text, and "" stands for that. */
static fpi_mapping *mapping_of(fpi_reader *reader, const fpi_tensor *keys,
                               const fpi_tensor *results, const double *unknown) {
    double *key_numbers = fpi_constant_doubles(reader, keys);
    double *numbers = results != NULL ? fpi_constant_doubles(reader, results) : NULL;
    if (key_numbers == NULL || numbers == NULL) {
        return NULL;
    }
    fpi_categories given = {key_numbers, numbers, keys->count, unknown,
                            keys->type == FPI_TYPE_FLOAT};
    const double empty = fpi_vocabulary_find(&reader->model->vocabulary, "", 0);
    for (size_t i = 0; i < keys->count && keys->type == FPI_TYPE_STRING; i++) {
        if (key_numbers[i] == empty) {
            key_numbers[keys->count] = NAN;
            numbers[keys->count] = numbers[i];
            given.count = keys->count + 1;
        }
    }
    fpi_mapping *mapping = NULL;
    (void)fpi_reader_check(reader, fpi_mapping_of_categories(given, &mapping));
    return mapping;
}

/* By position, so that results of any type stay exact. */
static const fpi_tensor *encode_constant(fpi_reader *reader, encoding how, const fpi_tensor *x) {
    const size_t count = how.keys->count;
    int64_t *positions = fpi_reader_allocate(reader, x->count, sizeof *positions);
    fpi_mapping *mapping =
        mapping_of(reader, how.keys, fpi_constant_steps(reader, count, 1), &(double){-1});
    for (size_t i = 0; mapping != NULL && positions != NULL && i < x->count; i++) {
        double position = 0;
        (void)fpi_mapping_encode(mapping, fpi_constant_get(x, i).real, &position);
        positions[i] = position < 0 ? (int64_t)count : (int64_t)position;
    }
    free(mapping);
    const fpi_shape shape = fpi_vector_shape(count + (how.unknown != NULL));
    const fpi_tensor *all =
        fpi_tensor_join(reader, (const fpi_tensor *[]){how.results, how.unknown},
                        1 + (how.unknown != NULL), &shape);
    return fpi_constant_check_fixed(reader, x)
               ? fpi_tensor_with_shape(
                     reader, fpi_tensor_gather(reader, all, 0, positions, x->count), &x->shape)
               : NULL;
}

static const fpi_tensor *encode(fpi_reader *reader, encoding how, const fpi_tensor *x) {
    if (x == NULL || how.keys == NULL || how.results == NULL || reader->status != FWDPROP_OK) {
        return NULL;
    }
    if (how.keys->count != how.results->count ||
        (x->type == FPI_TYPE_STRING) != (how.keys->type == FPI_TYPE_STRING)) {
        return FPI_MALFORMED(reader, "its keys don't fit its values or its input");
    }
    if (x->is_constant) {
        return encode_constant(reader, how, x);
    }
    /* These refuse the integers that float32 would round. */
    (void)fpi_constant_floats(reader, how.results);
    (void)fpi_constant_floats(reader, how.unknown);
    const double unknown = how.unknown != NULL ? fpi_constant_get(how.unknown, 0).real : 0;
    const bool refuses = how.unknown == NULL || (reader->is_saved && isinf(unknown));
    fpi_mapping *mapping = mapping_of(reader, how.keys, how.results, refuses ? NULL : &unknown);
    if (mapping == NULL) {
        return NULL;
    }
    const fp_status added =
        fpi_model_add_mapping(reader->model, FPI_STEP_ENCODE, x->value, mapping);
    free(mapping);
    return fpi_tensor_of_step(reader, added, &x->shape, how.results->type);
}

/* In a file that we saved, text is looked up once, to give it the codes that it had. */
static const fpi_tensor *restore_vocabulary(fpi_reader *reader, fpi_node *node,
                                            const fpi_tensor *x) {
    const FpiOnnx__Attribute *keys = attribute_of(node, "keys", "strings", FPI_ATTRIBUTE(STRINGS));
    const fpi_tensor *codes = list_attribute(reader, node, "values");
    if (keys == NULL || codes == NULL || codes->count != keys->n_strings ||
        fpi_node_float(node, "default_float", 0) != FPI_UNKNOWN_TEXT) {
        return FPI_MALFORMED(reader, "it is not the table of text that fwdprop saves");
    }
    const size_t count =
        codes->count - (isnan(fpi_constant_get(codes, codes->count - 1).real) ? 1 : 0);
    const fpi_tensor *found = fpi_constant_of_texts(reader, keys->strings, count);
    for (size_t i = 0; found != NULL && i < count; i++) {
        if (fpi_constant_get(found, i).real != fpi_constant_get(codes, i).real) {
            return FPI_MALFORMED(reader, "its text is not numbered in order");
        }
    }
    return fpi_tensor_with_type(reader, x, FPI_TYPE_FLOAT);
}

const fpi_tensor *fpi_node_encode(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    if (x == NULL) {
        return NULL;
    }
    const bool reads_text = x->type == FPI_TYPE_STRING;
    if (reader->is_saved && reads_text) {
        return restore_vocabulary(reader, node, x);
    }
    encoding how = {0};
    if (fpi_node_is(node, "CategoryMapper")) {
        const fpi_tensor *texts = texts_attribute(reader, node, "cats");
        const fpi_tensor *integers = integers_attribute(reader, node, "cats");
        how = reads_text ? (encoding){texts, integers, NULL} : (encoding){integers, texts, NULL};
    } else {
        how.keys = list_attribute(reader, node, "keys");
        how.results = list_attribute(reader, node, "values");
    }
    if (how.keys == NULL || how.results == NULL) {
        return FPI_MALFORMED(reader, "it has no categories");
    }
    how.unknown = default_for(reader, node, how.results->type);
    return encode(reader, how, x);
}

static const fpi_tensor *one_hot_encoder(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    static const int64_t none = -1;
    encoding how = {.keys = list_attribute(reader, node, "cats")};
    fpi_shape shape = x->shape;
    if (how.keys == NULL || !fpi_shape_check_rank(reader, shape.rank + 1)) {
        return NULL;
    }
    shape.dims[shape.rank++] = 1;
    how.results = fpi_constant_steps(reader, how.keys->count, 1);
    how.unknown =
        fpi_node_int(node, "zeros", 1) != 0 ? fpi_constant_of_integers(reader, &none, 1) : NULL;
    const fpi_tensor *codes =
        encode(reader, how, fpi_type_is_float(x->type) ? fpi_tensor_truncate(reader, x) : x);
    return fpi_tensor_with_type(
        reader, fpi_tensor_equal(reader, fpi_tensor_with_shape(reader, codes, &shape), how.results),
        FPI_TYPE_FLOAT);
}

/* Only text that some node lists can matter, so the integers that spell it are the categories. */
const fpi_tensor *fpi_tensor_as_text(fpi_reader *reader, const fpi_tensor *integers) {
    for (size_t i = 0; i < reader->graph->node_count && fpi_reader_charge(reader, 1, 1); i++) {
        fpi_node copy = *reader->graph->nodes[i];
        if (copy.is_needed && fpi_node_is(&copy, "LabelEncoder CategoryMapper OneHotEncoder")) {
            (void)texts_attribute(reader, &copy,
                                  fpi_node_is(&copy, "LabelEncoder") ? "keys" : "cats");
        }
    }
    const fpi_names *texts = &reader->model->vocabulary.texts;
    int64_t *keys = fpi_reader_allocate(reader, texts->count, sizeof *keys);
    float *codes = fpi_reader_allocate(reader, texts->count, sizeof *codes);
    size_t count = 0;
    for (size_t i = 0; keys != NULL && codes != NULL && i < texts->count; i++) {
        keys[count] = strtoimax(texts->items[i], NULL, 10);
        codes[count] = (float)i;
        count += fpi_is_usual_integer(texts->items[i]);
    }
    if (count == 0) {
        return FPI_REFUSE(reader, "integers can be turned into text only to look them up");
    }
    const encoding how = {fpi_constant_of_integers(reader, keys, count),
                          fpi_constant_of_floats(reader, codes, count),
                          fpi_constant_scalar(reader, FPI_UNKNOWN_TEXT)};
    return fpi_tensor_with_type(reader, encode(reader, how, integers), FPI_TYPE_STRING);
}

/* formats/onnx/writing/mappings.c has the bodies of these two. */

/* The infinite default before it has already made the encode step refuse. */
static const fpi_tensor *require_known(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    (void)node;
    const fpi_step *step =
        !x->is_constant && x->value != FPI_INPUT_VALUE ? &reader->model->steps[x->value - 1] : NULL;
    if (step == NULL || step->kind != FPI_STEP_ENCODE || !step->mapping->refuses_unknown) {
        return FPI_MALFORMED(reader, "its input is not from a table of categories");
    }
    return x;
}

static const fpi_tensor *interpolate(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_tensor *knots = fpi_node_input(node, 1);
    const fpi_tensor *heights = fpi_node_input(node, 2);
    if (x->is_constant || !knots->is_constant || !heights->is_constant || knots->shape.rank != 2 ||
        knots->count != heights->count) {
        return FPI_MALFORMED(reader, "it needs a value, and two constant matrices of one size");
    }
    const double *xs = fpi_constant_doubles(reader, knots);
    const double *ys = fpi_constant_doubles(reader, heights);
    fpi_mapping *mapping = NULL;
    if (reader->status != FWDPROP_OK ||
        !fpi_reader_check(reader, fpi_mapping_of_curves(knots->shape.dims[0], knots->shape.dims[1],
                                                        xs, ys, &mapping))) {
        return NULL;
    }
    const fp_status added =
        fpi_model_add_mapping(reader->model, FPI_STEP_INTERPOLATE, x->value, mapping);
    free(mapping);
    return fpi_tensor_of_step(reader, added, &x->shape, x->type);
}

const fpi_operator fpi_category_operators[] = {
    {"LabelEncoder", fpi_node_encode, 1, 1, FPI_KEEPS_WIDTH, 0},
    {"CategoryMapper", fpi_node_encode, 1, 1, FPI_KEEPS_WIDTH, 0},
    {"OneHotEncoder", one_hot_encoder, 1, 1, 0, 0},
    {FPI_KNOWN_FUNCTION, require_known, 1, 1, FPI_OF_FWDPROP, 0},
    {FPI_INTERPOLATE_FUNCTION, interpolate, 3, 3, FPI_OF_FWDPROP, 0},
    {0},
};
