/* What ONNX has no operator for is a local function of standard ones. Other runtimes expand it, and
 * fwdprop knows it by its name. */
#include "formats/onnx/writing/mappings.h"

#include "formats/onnx/metadata_keys.h"

#include <string.h>

enum { DOUBLE = FPI_ONNX__DATA_TYPE__DOUBLE, INT64 = FPI_ONNX__DATA_TYPE__INT64 };

#define TYPE_OF(type) FPI_ONNX__ATTRIBUTE_TYPE__ATTRIBUTE_##type

static void add_label_encoder(fpi_draft *draft, const char **x) {
    *x = FPI_DRAFT_NODE(draft, "LabelEncoder", *x);
    fpi_draft_set_domain(draft, FPI_ML_DOMAIN);
}

static void set_floats(fpi_draft *draft, const char *name, const double *numbers, size_t count) {
    float *floats = fpi_draft_allocate(draft, count, sizeof *floats);
    for (size_t i = 0; floats != NULL && i < count; i++) {
        floats[i] = (float)numbers[i];
    }
    fpi_draft_set_attribute(
        draft, name,
        (FpiOnnx__Attribute){.type = TYPE_OF(FLOATS), .n_floats = count, .floats = floats});
}

static void set_doubles(fpi_draft *draft, const char *name, const double *numbers, size_t count) {
    FpiOnnx__Tensor *tensor =
        fpi_draft_bare_tensor(draft, DOUBLE, numbers, 1, (int64_t[]){(int64_t)count});
    fpi_draft_set_attribute(draft, name,
                            (FpiOnnx__Attribute){.type = TYPE_OF(TENSOR), .t = tensor});
}

/* A function has no initializers. */
static const char *integer_node(fpi_draft *draft, int64_t number) {
    int64_t *kept = fpi_draft_allocate(draft, 1, sizeof *kept);
    if (kept != NULL) {
        *kept = number;
    }
    const char *name = fpi_draft_node(draft, "Constant", NULL, 0);
    fpi_draft_set_attribute(draft, "value_ints",
                            (FpiOnnx__Attribute){.type = TYPE_OF(INTS), .n_ints = 1, .ints = kept});
    return name;
}

/* Returns x, but fails if any of it is infinite, by an index that is out of range. */
static void write_require_known(fpi_draft *draft) {
    const char *index = fpi_draft_cast(draft, FPI_DRAFT_NODE(draft, "IsInf", "x"), INT64);
    const char *zero = FPI_DRAFT_NODE(draft, "Gather", integer_node(draft, 0), index);
    (void)FPI_DRAFT_NODE(draft, "Add", "x", fpi_draft_cast(draft, zero, DOUBLE));
}

const char *fpi_draft_encoding(fpi_draft *draft, const fpi_mapping *categories, const char *x) {
    const size_t count = categories->count + categories->has_missing;
    double *keys = fpi_draft_allocate(draft, 2 * count + 1, sizeof *keys);
    if (keys == NULL) {
        return "";
    }
    double *results = keys + count;
    keys[count - 1] = NAN;
    results[count - 1] = categories->missing;
    results[count] = categories->refuses_unknown ? INFINITY : categories->unknown;
    memcpy(keys, categories->keys, categories->count * sizeof *keys);
    memcpy(results, fpi_mapping_results(categories), categories->count * sizeof *keys);
    add_label_encoder(draft, &x);
    if (categories->has_rounded_keys) {
        set_floats(draft, "keys_floats", keys, count);
        set_floats(draft, "values_floats", results, count);
        fpi_draft_set_float(draft, "default_float", (float)results[count]);
        return x;
    }
    set_doubles(draft, "keys_tensor", keys, count);
    set_doubles(draft, "values_tensor", results, count);
    set_doubles(draft, "default_tensor", results + count, 1);
    static const fpi_draft_function known = {FPI_KNOWN_FUNCTION, {"x"}, 1, write_require_known};
    return categories->refuses_unknown ? fpi_draft_call(draft, &known, &x) : x;
}

static const char *along_curves(fpi_draft *draft, const char *numbers, int64_t start, int64_t end) {
    const char *first = integer_node(draft, start);
    const char *last = integer_node(draft, end);
    return FPI_DRAFT_NODE(draft, "Slice", numbers, first, last, integer_node(draft, -1));
}

static const char *sum_along_curves(fpi_draft *draft, const char *numbers) {
    const char *sum = FPI_DRAFT_NODE(draft, "ReduceSum", numbers, integer_node(draft, -1));
    fpi_draft_set_integer(draft, "keepdims", 0);
    return sum;
}

/* The first height, plus the part of each segment's rise that lies before x. */
static void write_interpolate(fpi_draft *draft) {
    const char *x = FPI_DRAFT_NODE(draft, "Unsqueeze", "x", integer_node(draft, -1));
    const char *starts = along_curves(draft, "knots", 0, -1);
    const char *ends = along_curves(draft, "knots", 1, INT64_MAX);
    const char *lows = along_curves(draft, "heights", 0, -1);
    const char *rises =
        FPI_DRAFT_NODE(draft, "Sub", along_curves(draft, "heights", 1, INT64_MAX), lows);
    const char *lengths = FPI_DRAFT_NODE(draft, "Sub", ends, starts);
    const char *part =
        FPI_DRAFT_NODE(draft, "Div", FPI_DRAFT_NODE(draft, "Sub", x, starts), lengths);
    part = FPI_DRAFT_NODE(draft, "Mul", part, rises);
    const char *none = FPI_DRAFT_NODE(draft, "Sub", rises, rises);
    part = FPI_DRAFT_NODE(draft, "Where", FPI_DRAFT_NODE(draft, "Less", x, starts), none, part);
    part =
        FPI_DRAFT_NODE(draft, "Where", FPI_DRAFT_NODE(draft, "LessOrEqual", ends, x), rises, part);
    const char *first = sum_along_curves(draft, along_curves(draft, "heights", 0, 1));
    (void)FPI_DRAFT_NODE(draft, "Add", first, sum_along_curves(draft, part));
}

const char *fpi_draft_interpolation(fpi_draft *draft, const fpi_mapping *curves, const char *x) {
    static const fpi_draft_function interpolate = {
        FPI_INTERPOLATE_FUNCTION, {"x", "knots", "heights"}, 3, write_interpolate};
    const int64_t dims[] = {(int64_t)curves->curves, (int64_t)curves->count};
    const char *inputs[3] = {x, fpi_draft_tensor(draft, DOUBLE, curves->keys, 2, dims)};
    inputs[2] = fpi_draft_tensor(draft, DOUBLE, fpi_mapping_results(curves), 2, dims);
    return fpi_draft_call(draft, &interpolate, inputs);
}

/* ONNX has no missing text. So "" stands for that, unless it is a category. */
const char *fpi_draft_vocabulary(fpi_draft *draft, const fpi_vocabulary *vocabulary,
                                 const char *x) {
    const size_t known = vocabulary->texts.count;
    const size_t count = known + (fpi_vocabulary_find(vocabulary, "", 0) == FPI_UNKNOWN_TEXT);
    ProtobufCBinaryData *texts = fpi_draft_allocate(draft, count, sizeof *texts);
    double *codes = fpi_draft_allocate(draft, count, sizeof *codes);
    if (texts == NULL || codes == NULL) {
        return "";
    }
    for (size_t i = 0; i < count; i++) {
        texts[i] = fpi_draft_text(i < known ? vocabulary->texts.items[i] : "");
        codes[i] = i < known ? (double)i : NAN;
    }
    add_label_encoder(draft, &x);
    fpi_draft_set_attribute(
        draft, "keys_strings",
        (FpiOnnx__Attribute){.type = TYPE_OF(STRINGS), .n_strings = count, .strings = texts});
    set_floats(draft, "values_floats", codes, count);
    fpi_draft_set_float(draft, "default_float", FPI_UNKNOWN_TEXT);
    return x;
}
