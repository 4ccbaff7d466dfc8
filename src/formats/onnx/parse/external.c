#include "formats/onnx/parse/external.h"

#include "base/error.h"
#include "base/sizes.h"
#include "formats/file.h"
#include "platform/descriptors.h"
#include "platform/paths.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    fpi_text location;
    size_t offset;
    size_t length;
} data_range;

static fp_status parse_size(const FpiOnnx__Entry *entry, size_t *out) {
    const fpi_shown_text digits = fpi_text_show(entry->value);
    if (entry->value.len == 0 || strspn(digits.string, "0123456789") != entry->value.len) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT, "the external data's %s, \"%s\", is not a size",
                        FPI_SHOW(entry->key), digits.string);
    }
    *out = strtoull(digits.string, NULL, 10);
    return FWDPROP_OK;
}

static fp_status parse_range(const FpiOnnx__Tensor *tensor, data_range *range) {
    for (size_t i = 0; i < tensor->n_external_data; i++) {
        const FpiOnnx__Entry *entry = tensor->external_data[i];
        if (fpi_text_is(entry->key, "location")) {
            range->location = entry->value;
        } else if (fpi_text_is(entry->key, "offset")) {
            FPI_TRY(parse_size(entry, &range->offset));
        } else if (fpi_text_is(entry->key, "length")) {
            FPI_TRY(parse_size(entry, &range->length));
        }
    }
    const fpi_text location = range->location;
    if (location.data == NULL || location.len == 0 || location.len >= FPI_PATH_SIZE ||
        memchr(location.data, '\0', location.len) != NULL) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT, "the external data has no valid location");
    }
    return FWDPROP_OK;
}

static bool is_in_folder_of(const char *model_path, const char *real) {
    char folder[FPI_PATH_SIZE];
    return fpi_path_resolve_beside(model_path, ".", folder) == 0 &&
           fpi_path_is_inside(real, folder);
}

/* Writes the path of the file, free of symbolic links. The model has two folders: where it is
 * named, and where it really is. */
static fp_status resolve(const char *model_path, fpi_text location, char real[FPI_PATH_SIZE]) {
    char name[FPI_PATH_SIZE] = "";
    memcpy(name, location.data, location.len);
    if (!fpi_path_climbs(name)) {
        char real_model[FPI_PATH_SIZE];
        FPI_TRY(fpi_file_status(fpi_path_resolve_beside("", model_path, real_model),
                                "can't find the model's folder"));
        if (fpi_path_resolve_beside(model_path, name, real) != 0) {
            FPI_TRY(fpi_file_status(fpi_path_resolve_beside(real_model, name, real),
                                    "it must lie beside the model"));
        }
        if (is_in_folder_of(model_path, real) || is_in_folder_of(real_model, real)) {
            return FWDPROP_OK;
        }
    }
    return FPI_FAIL(FWDPROP_ERROR_FORMAT, "it is outside the model's folder");
}

/* Each file counts once, however many tensors and names lead to it. */
static fp_status add_to_budget(fpi_external_files *files, fpi_arena *arena,
                               const fpi_file_info *info) {
    char key[40];
    (void)snprintf(key, sizeof key, "%" PRIx64 ":%" PRIx64, info->device, info->number);
    if (files->seen == NULL) {
        files->seen = json_object();
    }
    if (json_object_get(files->seen, key) == NULL) {
        arena->budget += FPI_ONNX_GROWTH * fpi_min(files->size, FPI_MAX_FILE_SIZE);
    }
    return json_object_set_new_nocheck(files->seen, key, json_null()) == 0 ? FWDPROP_OK
                                                                           : FPI_OUT_OF_MEMORY();
}

static void close_file(fpi_external_files *files) {
    if (files->is_open) {
        fpi_descriptor_close(files->descriptor);
    }
    files->is_open = false;
}

static fp_status open_file(fpi_external_files *files, fpi_arena *arena, fpi_text location) {
    if (files->is_open && fpi_text_compare(files->location, location) == 0) {
        return FWDPROP_OK;
    }
    close_file(files);
    if (files->model_path == NULL) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "a model in memory has no folder to read it from; load it by its path");
    }
    char path[FPI_PATH_SIZE];
    FPI_TRY(resolve(files->model_path, location, path));
    FPI_TRY(fpi_file_status(fpi_descriptor_open(path, FPI_OPEN_TO_INSPECT, &files->descriptor),
                            "can't open it"));
    files->is_open = true;
    files->location = location;
    fpi_file_info info;
    FPI_TRY(fpi_file_status(fpi_descriptor_describe(files->descriptor, &info), "can't open it"));
    if (info.kind != FPI_REGULAR_FILE) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT, "it is not a regular file");
    }
    files->size = (size_t)info.size;
    FPI_TRY(fpi_file_check_not_pointer(files->descriptor));
    return add_to_budget(files, arena, &info);
}

static fp_status read_range(fpi_external_files *files, fpi_arena *arena, data_range range,
                            const void **out) {
    FPI_TRY(open_file(files, arena, range.location));
    if (range.offset > files->size || range.length > files->size - range.offset) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT,
                        "it has %zu bytes, too few for %zu at offset %zu; it may be truncated",
                        files->size, range.length, range.offset);
    }
    void *data = NULL;
    FPI_TRY(fpi_arena_allocate(arena, range.length, 1, &data));
    *out = data;
    return fpi_file_read_at(files->descriptor, range.offset, range.length, data);
}

fp_status fpi_external_read(fpi_external_files *files, fpi_arena *arena,
                            const FpiOnnx__Tensor *tensor, size_t size, const void **out) {
    data_range range = {.length = size};
    FPI_TRY(parse_range(tensor, &range));
    if (range.length != size) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT,
                        "its shape needs %zu bytes, but its external data has %zu", size,
                        range.length);
    }
    const fp_status status = read_range(files, arena, range, out);
    if (status != FWDPROP_OK) {
        fpi_error_prefix("external data file \"%s\"", FPI_SHOW(range.location));
    }
    return status;
}

void fpi_external_clear(fpi_external_files *files) {
    close_file(files);
    json_decref(files->seen);
    *files = (fpi_external_files){0};
}
