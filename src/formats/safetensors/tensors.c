#include "formats/safetensors/tensors.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    fpi_float_type type;
} DTYPES[] = {
    {"F32", FPI_FLOAT32}, {"F64", FPI_FLOAT64}, {"F16", FPI_FLOAT16}, {"BF16", FPI_BFLOAT16}};

static bool read_size(const json_t *list, size_t index, size_t *out) {
    const json_t *item = json_array_get(list, index);
    *out = (size_t)json_integer_value(item);
    return json_is_integer(item) && json_integer_value(item) >= 0;
}

static fp_status read_entry(const json_t *entry, const unsigned char *data, size_t size,
                            fpi_stored_tensor *tensor) {
    const json_t *shape = json_object_get(entry, "shape");
    const json_t *offsets = json_object_get(entry, "data_offsets");
    tensor->dtype = json_string_value(json_object_get(entry, "dtype"));
    tensor->rank = json_array_size(shape);
    bool is_valid = tensor->dtype != NULL && json_is_array(shape) &&
                    json_array_size(offsets) == 2 && read_size(offsets, 0, &tensor->begin) &&
                    read_size(offsets, 1, &tensor->end) && tensor->begin <= tensor->end;
    size_t count = 1;
    for (size_t i = 0; i < tensor->rank && is_valid; i++) {
        size_t dim = 0;
        is_valid = read_size(shape, i, &dim) && fpi_checked_mul(count, dim, &count);
        if (i < FPI_COUNT_OF(tensor->dims)) {
            tensor->dims[i] = dim;
        }
    }
    if (!is_valid) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT,
                        "tensor \"%.128s\" lacks a valid dtype, shape or data_offsets",
                        tensor->name);
    }
    if (tensor->end > size) {
        return FPI_FAIL(
            FWDPROP_ERROR_FORMAT,
            "the file is cut short: tensor \"%.128s\" ends at byte %zu of %zu bytes of data",
            tensor->name, tensor->end, size);
    }
    for (size_t i = 0; i < FPI_COUNT_OF(DTYPES); i++) {
        if (strcmp(tensor->dtype, DTYPES[i].name) != 0) {
            continue;
        }
        size_t bytes = 0;
        if (!fpi_checked_mul(count, fpi_float_size(DTYPES[i].type), &bytes) ||
            bytes != tensor->end - tensor->begin) {
            return FPI_FAIL(
                FWDPROP_ERROR_FORMAT,
                "tensor \"%.128s\" has %zu bytes, which does not fit its %zu %s numbers",
                tensor->name, tensor->end - tensor->begin, count, tensor->dtype);
        }
        tensor->numbers = (fpi_float_array){data + tensor->begin, DTYPES[i].type};
    }
    return FWDPROP_OK;
}

static int by_place(const void *left, const void *right) {
    const fpi_stored_tensor *a = left;
    const fpi_stored_tensor *b = right;
    return a->begin != b->begin ? (a->begin > b->begin) - (a->begin < b->begin)
                                : (a->end > b->end) - (a->end < b->end);
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const fpi_stored_tensor *)left)->name,
                  ((const fpi_stored_tensor *)right)->name);
}

/* The format has the tensors fill the data exactly, so a small file can't declare a large model. */
static fp_status check_cover(fpi_stored_tensors *tensors, size_t size) {
    qsort(tensors->items, tensors->count, sizeof *tensors->items, by_place);
    size_t covered = 0;
    for (size_t i = 0; i < tensors->count; i++) {
        const fpi_stored_tensor *tensor = &tensors->items[i];
        if (tensor->begin != covered) {
            return FPI_FAIL(FWDPROP_ERROR_FORMAT, "tensor \"%.128s\" %s", tensor->name,
                            tensor->begin < covered ? "overlaps another" : "has a gap before it");
        }
        covered = tensor->end;
    }
    if (covered != size) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT, "%zu bytes follow the last tensor", size - covered);
    }
    return FWDPROP_OK;
}

static fp_status read_header(const fpi_model_file *source, json_t **header, size_t *data_start) {
    uint64_t length = 0;
    if (source->size >= sizeof length) {
        memcpy(&length, source->data, sizeof length);
    }
    if (source->size < sizeof length || length > source->size - sizeof length) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT, "the file is cut short in its safetensors header");
    }
    *data_start = sizeof length + length;
    const fp_status status = fpi_json_parse(source->data + sizeof length, length, header);
    if (status != FWDPROP_OK) {
        fpi_error_prefix("the safetensors header");
        return status;
    }
    return json_is_object(*header)
               ? FWDPROP_OK
               : FPI_FAIL(FWDPROP_ERROR_FORMAT, "the safetensors header is not an object");
}

/* save_model keeps one of the tensors that share memory, and notes "dropped": "kept" in the
 * metadata for each other. The stored tensors are sorted, and there is room for the aliases after
 * them. */
static void add_aliases(fpi_stored_tensors *tensors, json_t *metadata) {
    const fpi_stored_tensors stored = *tensors;
    for (void *at = json_object_iter(metadata); at != NULL;
         at = json_object_iter_next(metadata, at)) {
        const char *name = json_object_iter_key(at);
        const fpi_stored_tensor key = {.name = json_string_value(json_object_iter_value(at))};
        const fpi_stored_tensor *kept =
            key.name != NULL ? bsearch(&key, stored.items, stored.count, sizeof key, by_name)
                             : NULL;
        if (kept != NULL && json_object_get(stored.header, name) == NULL) {
            fpi_stored_tensor *alias = &tensors->items[tensors->count++];
            *alias = *kept;
            alias->name = name;
            alias->tied_to = kept->name;
        }
    }
    qsort(tensors->items, tensors->count, sizeof *tensors->items, by_name);
}

fp_status fpi_stored_tensors_read(const fpi_model_file *source, fpi_stored_tensors *out) {
    size_t start = 0;
    FPI_TRY(read_header(source, &out->header, &start));
    json_t *metadata = json_object_get(out->header, "__metadata__");
    out->items = fpi_allocate_zeroed(json_object_size(out->header) + json_object_size(metadata),
                                     sizeof *out->items);
    if (out->items == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    for (void *at = json_object_iter(out->header); at != NULL;
         at = json_object_iter_next(out->header, at)) {
        if (strcmp(json_object_iter_key(at), "__metadata__") != 0) {
            fpi_stored_tensor *tensor = &out->items[out->count++];
            tensor->name = json_object_iter_key(at);
            FPI_TRY(read_entry(json_object_iter_value(at), source->data + start,
                               source->size - start, tensor));
        }
    }
    FPI_TRY(check_cover(out, source->size - start));
    qsort(out->items, out->count, sizeof *out->items, by_name);
    add_aliases(out, metadata);
    return FWDPROP_OK;
}

void fpi_stored_tensors_clear(fpi_stored_tensors *tensors) {
    json_decref(tensors->header);
    free(tensors->items);
    *tensors = (fpi_stored_tensors){0};
}

size_t fpi_stored_tensors_seek(const fpi_stored_tensors *tensors, const char *prefix,
                               const char *rest) {
    const size_t length = strlen(prefix);
    size_t low = 0;
    for (size_t high = tensors->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const char *name = tensors->items[middle].name;
        const int order = strncmp(name, prefix, length);
        if ((order != 0 ? order : strcmp(name + length, rest)) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}
