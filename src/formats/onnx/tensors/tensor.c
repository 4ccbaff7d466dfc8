#include "formats/onnx/tensors/tensor.h"

#include "base/sizes.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

bool fpi_type_is_float(int64_t type) {
    return type == FPI_TYPE_FLOAT || type == FPI_TYPE_DOUBLE ||
           type == FPI_ONNX__DATA_TYPE__FLOAT16 || type == FPI_ONNX__DATA_TYPE__BFLOAT16;
}

bool fpi_type_is_integer(int64_t type) {
    return (type >= FPI_ONNX__DATA_TYPE__UINT8 && type <= FPI_TYPE_INT64) ||
           type == FPI_TYPE_BOOL || type == FPI_ONNX__DATA_TYPE__UINT32 ||
           type == FPI_ONNX__DATA_TYPE__UINT64;
}

static fpi_tensor *keep(fpi_reader *reader, fpi_tensor tensor) {
    fpi_tensor *kept = fpi_reader_allocate(reader, 1, sizeof *kept);
    if (kept == NULL || !fpi_shape_check(reader, &tensor.shape)) {
        return NULL;
    }
    *kept = tensor;
    kept->count = fpi_shape_count(&tensor.shape);
    if (tensor.is_constant && tensor.made == NULL && kept->count > 0) {
        kept->made = fpi_reader_allocate(reader, 2, sizeof *kept->made);
        if (kept->made == NULL) {
            return NULL;
        }
        memset(kept->made, 0, 2 * sizeof *kept->made);
    }
    return kept;
}

fpi_tensor *fpi_constant_new(fpi_reader *reader, const fpi_shape *shape, int type,
                             bool may_count_rows) {
    fpi_tensor *constant =
        keep(reader, (fpi_tensor){.shape = *shape, .type = type, .is_constant = true});
    if (constant == NULL) {
        return NULL;
    }
    if (fpi_type_is_integer(type)) {
        constant->integers = fpi_reader_allocate(reader, constant->count, sizeof(int64_t));
    } else {
        /* Some exporters do shape arithmetic in floats; multiples of the batch must stay exact. */
        const fpi_float_type stored =
            type == FPI_TYPE_DOUBLE || may_count_rows ? FPI_FLOAT64 : FPI_FLOAT32;
        constant->floats = (fpi_float_array){
            fpi_reader_allocate(reader, constant->count, fpi_float_size(stored)), stored};
    }
    if (may_count_rows) {
        constant->counts_rows = fpi_reader_allocate(reader, constant->count, sizeof(bool));
    }
    const bool has_elements = constant->integers != NULL || constant->floats.data != NULL;
    return has_elements && reader->status == FWDPROP_OK ? constant : NULL;
}

void fpi_constant_set(fpi_tensor *constant, size_t index, fpi_number number) {
    if (constant->integers != NULL) {
        ((int64_t *)constant->integers)[index] = number.integer;
    } else if (constant->floats.type == FPI_FLOAT64) {
        ((double *)constant->floats.data)[index] = number.real;
    } else {
        ((float *)constant->floats.data)[index] = (float)number.real;
    }
    if (constant->counts_rows != NULL) {
        ((bool *)constant->counts_rows)[index] = number.counts_rows;
    }
}

fpi_number fpi_constant_get(const fpi_tensor *constant, size_t index) {
    fpi_number number = {0};
    const size_t width = constant->transposed_width;
    const size_t at =
        width == 0 ? index : index % width * (constant->count / width) + index / width;
    if (constant->integers != NULL) {
        number = fpi_integer_number(constant->integers[at]);
    } else if (constant->floats.type == FPI_FLOAT64) {
        number.real = ((const double *)constant->floats.data)[at];
    } else {
        float real = 0;
        fpi_floats_read(constant->floats, at, 1, &real);
        number.real = real;
    }
    number.counts_rows = constant->counts_rows != NULL && constant->counts_rows[at];
    return number;
}

const fpi_tensor *fpi_constant_of_floats(fpi_reader *reader, const float *values, size_t count) {
    static const float none[1];
    return keep(reader, (fpi_tensor){.shape = fpi_vector_shape(count),
                                     .type = FPI_TYPE_FLOAT,
                                     .is_constant = true,
                                     .floats = {count > 0 ? values : none, FPI_FLOAT32}});
}

const fpi_tensor *fpi_constant_of_integers(fpi_reader *reader, const int64_t *values,
                                           size_t count) {
    static const int64_t none[1];
    return keep(reader, (fpi_tensor){.shape = fpi_vector_shape(count),
                                     .type = FPI_TYPE_INT64,
                                     .is_constant = true,
                                     .integers = count > 0 ? values : none});
}

const fpi_tensor *fpi_constant_of_texts(fpi_reader *reader, const fpi_text *texts, size_t count) {
    const fpi_shape shape = fpi_vector_shape(count);
    fpi_tensor *codes = fpi_constant_new(reader, &shape, FPI_TYPE_STRING, false);
    for (size_t i = 0; codes != NULL && i < count; i++) {
        const char *text = fpi_reader_string(reader, texts[i]);
        fpi_number code = {0};
        if (text == NULL ||
            !fpi_reader_check(reader, fpi_vocabulary_add(&reader->model->vocabulary, text,
                                                         texts[i].len, &code.real))) {
            return NULL;
        }
        fpi_constant_set(codes, i, code);
    }
    return codes;
}

const fpi_tensor *fpi_constant_scalar(fpi_reader *reader, float value) {
    fpi_tensor *scalar = fpi_constant_new(reader, &(fpi_shape){0}, FPI_TYPE_FLOAT, false);
    if (scalar != NULL) {
        fpi_constant_set(scalar, 0, (fpi_number){.real = value});
    }
    return scalar;
}

bool fpi_constant_check_fixed(fpi_reader *reader, const fpi_tensor *constant) {
    if (constant->counts_rows != NULL && fpi_reader_charge(reader, constant->count, 1) &&
        memchr(constant->counts_rows, true, constant->count) != NULL) {
        (void)FPI_MIXES_ROWS(reader, "its result depends on how many there are");
    }
    return reader->status == FWDPROP_OK;
}

fpi_float_losses fpi_constant_losses(const fpi_reader *reader, const fpi_tensor *constant) {
    const bool may_lose = constant->is_constant && constant->integers == NULL && !reader->is_saved;
    return fpi_floats_survey(constant->floats, may_lose ? constant->count : 0);
}

const fpi_tensor *fpi_constant_refuse(fpi_reader *reader, const fpi_tensor *constant,
                                      double number) {
    char what[sizeof(fpi_shown_text) + 16];
    (void)snprintf(what, sizeof what,
                   constant->name.len > 0 ? "the constant \"%s\"" : "a constant%s",
                   FPI_SHOW(constant->name));
    if (reader->status == FWDPROP_OK) {
        reader->status = fpi_float_refuse(what, number);
    }
    return NULL;
}

static bool check_fits_float32(fpi_reader *reader, const fpi_tensor *constant) {
    const double huge =
        constant->floats.type == FPI_FLOAT64 ? fpi_constant_losses(reader, constant).huge : 0;
    if (huge != 0) {
        (void)fpi_constant_refuse(reader, constant, huge);
    }
    for (size_t i = 0; i < constant->count && fpi_type_is_integer(constant->type); i++) {
        const int64_t integer = constant->integers[i];
        if ((float)integer >= 0x1p63F || (int64_t)(float)integer != integer) {
            (void)FPI_REFUSE(reader, "float32 can't hold the integer %" PRId64 " exactly", integer);
        }
    }
    return reader->status == FWDPROP_OK;
}

const float *fpi_constant_floats(fpi_reader *reader, const fpi_tensor *constant) {
    if (constant == NULL || !fpi_constant_check_fixed(reader, constant) ||
        !check_fits_float32(reader, constant)) {
        return NULL;
    }
    const bool is_in_order = constant->integers == NULL && constant->transposed_width == 0;
    if (is_in_order && constant->floats.type == FPI_FLOAT32) {
        return constant->floats.data;
    }
    float *floats = fpi_reader_allocate(reader, constant->count, sizeof *floats);
    if (floats != NULL && is_in_order) {
        fpi_floats_read(constant->floats, 0, constant->count, floats);
    }
    for (size_t i = 0; floats != NULL && !is_in_order && i < constant->count; i++) {
        floats[i] = (float)fpi_constant_get(constant, i).real;
    }
    return floats;
}

double *fpi_constant_doubles(fpi_reader *reader, const fpi_tensor *constant) {
    double *numbers = fpi_reader_allocate(reader, constant->count + 1, sizeof *numbers);
    for (size_t i = 0; numbers != NULL && i < constant->count; i++) {
        numbers[i] = fpi_constant_get(constant, i).real;
    }
    return numbers;
}

/* Floats are left for the model to convert and transpose, which spares them a copy. */
static bool give_weights(fpi_reader *reader, const fpi_tensor *constant, fpi_given_weights *given) {
    given->floats = constant->floats;
    given->transposed = constant->transposed_width != 0;
    if (constant->integers != NULL ||
        (given->transposed &&
         (given->matrices > 1 || constant->transposed_width != given->outputs))) {
        given->floats = (fpi_float_array){fpi_constant_floats(reader, constant), FPI_FLOAT32};
        given->transposed = false;
    } else if (constant->floats.type == FPI_FLOAT64) {
        const double lost = fpi_weights_loss(fpi_constant_losses(reader, constant));
        if (lost != 0) {
            (void)fpi_constant_refuse(reader, constant, lost);
        }
    }
    return fpi_constant_check_fixed(reader, constant) &&
           fpi_reader_charge(reader, constant->count, sizeof(float));
}

const fpi_tensor *fpi_tensor_add_weighted(fpi_reader *reader, fpi_step_kind kind,
                                          const fpi_tensor *x, const fpi_tensor *constant,
                                          size_t inputs, size_t outputs, const float *bias,
                                          const fpi_shape *shape) {
    if (x == NULL || reader->status != FWDPROP_OK) {
        return NULL;
    }
    fpi_given_weights given = {
        .matrices = constant->count / (inputs * outputs), .inputs = inputs, .outputs = outputs};
    fpi_made_weights *made = &constant->made[constant->transposed_width != 0];
    if (made->weights == NULL || made->kind != kind ||
        made->transposed_width != constant->transposed_width || made->weights->inputs != inputs ||
        made->weights->outputs != outputs) {
        *made = (fpi_made_weights){NULL, kind, constant->transposed_width};
        if (!give_weights(reader, constant, &given)) {
            return NULL;
        }
    }
    return fpi_tensor_of_step(
        reader, fpi_model_add_weighted(reader->model, kind, x->value, &given, &made->weights, bias),
        shape, kind == FPI_STEP_DENSE ? FPI_TYPE_FLOAT : constant->type);
}

bool fpi_tensor_operand(fpi_reader *reader, const fpi_tensor *tensor, fpi_operand *out) {
    if (tensor == NULL) {
        return false;
    }
    *out = tensor->is_constant
               ? fpi_constant_operand(fpi_constant_floats(reader, tensor), tensor->count)
               : fpi_value_operand(reader->model, tensor->value);
    if (tensor->is_constant && tensor->type == FPI_TYPE_DOUBLE &&
        tensor->floats.type == FPI_FLOAT64) {
        out->doubles = tensor->transposed_width == 0 ? tensor->floats.data
                                                     : fpi_constant_doubles(reader, tensor);
    }
    return fpi_reader_charge(reader, tensor->is_constant ? tensor->count : 0, sizeof(float));
}

const fpi_tensor *fpi_tensor_of_value(fpi_reader *reader, fpi_value value, const fpi_shape *shape,
                                      int type) {
    return keep(reader, (fpi_tensor){.shape = *shape, .type = type, .value = value});
}

const fpi_tensor *fpi_tensor_of_step(fpi_reader *reader, fp_status added, const fpi_shape *shape,
                                     int type) {
    /* A step needs working memory for its width, whether or not it has parameters. What we saved
     * must load all the same, and the limit on widths bounds it. */
    if (!fpi_reader_check(reader, added) ||
        !fpi_reader_charge(reader, fpi_model_output_width(reader->model),
                           reader->is_saved ? 0 : sizeof(float))) {
        return NULL;
    }
    return fpi_tensor_of_value(reader, reader->model->output, shape, type);
}

const fpi_tensor *fpi_tensor_with_shape(fpi_reader *reader, const fpi_tensor *tensor,
                                        const fpi_shape *shape) {
    if (tensor == NULL) {
        return NULL;
    }
    fpi_tensor reshaped = *tensor;
    reshaped.shape = *shape;
    return keep(reader, reshaped);
}

static int64_t truncated(double real) {
    return isnan(real)       ? 0
           : real >= 0x1p63  ? INT64_MAX
           : real <= -0x1p63 ? INT64_MIN
                             : (int64_t)real;
}

static int64_t wrapped(int64_t integer, int type) {
    switch (type) {
    case FPI_ONNX__DATA_TYPE__UINT8:
        return (uint8_t)integer;
    case FPI_ONNX__DATA_TYPE__INT8:
        return (int8_t)integer;
    case FPI_ONNX__DATA_TYPE__UINT16:
        return (uint16_t)integer;
    case FPI_ONNX__DATA_TYPE__INT16:
        return (int16_t)integer;
    case FPI_ONNX__DATA_TYPE__UINT32:
        return (uint32_t)integer;
    case FPI_ONNX__DATA_TYPE__INT32:
        return (int32_t)integer;
    default:
        return integer;
    }
}

bool fpi_type_holds(int type, int64_t integer) {
    return wrapped(integer, type) == integer &&
           (integer >= 0 || type != FPI_ONNX__DATA_TYPE__UINT64);
}

const fpi_tensor *fpi_tensor_with_type(fpi_reader *reader, const fpi_tensor *tensor, int type) {
    if (tensor == NULL || tensor->type == type) {
        return tensor;
    }
    if (!tensor->is_constant || (fpi_type_is_float(tensor->type) && fpi_type_is_float(type))) {
        fpi_tensor relabelled = *tensor;
        relabelled.type = type;
        return keep(reader, relabelled);
    }
    fpi_tensor *result =
        fpi_constant_new(reader, &tensor->shape, type, tensor->counts_rows != NULL);
    for (size_t i = 0; result != NULL && i < result->count; i++) {
        fpi_number number = fpi_constant_get(tensor, i);
        const int64_t whole = tensor->integers != NULL ? number.integer : truncated(number.real);
        /* The stand-in batch size may overflow a type that real ones fit. */
        number.integer = type == FPI_TYPE_BOOL ? number.real != 0
                         : number.counts_rows  ? whole
                                               : wrapped(whole, type);
        fpi_constant_set(result, i, number);
    }
    return result;
}
