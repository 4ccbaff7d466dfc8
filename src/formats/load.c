#include "formats/load.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "formats/file.h"
#include "formats/json/json.h"
#include "formats/onnx/onnx.h"
#include "formats/safetensors/safetensors.h"
#include "platform/descriptors.h"

#include <stdlib.h>
#include <string.h>

/* A little-endian length that fits 32 bits, and then the header. */
static bool is_safetensors(const unsigned char *data, size_t size) {
    return size > 8 && memcmp(data + 4, "\0\0\0\0{", 5) == 0;
}

static bool is_json(const unsigned char *data, size_t size) {
    size_t at = size >= 3 && memcmp(data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    while (at < size && data[at] != '\0' && strchr(" \t\r\n", data[at]) != NULL) {
        at++;
    }
    /* A comment is no JSON, but that reader can point at it. */
    return at < size && data[at] != '\0' && strchr("{[/", data[at]) != NULL;
}

/* What can be told from the first bytes of `size`, before a large file is read. */
static fp_status check_start(const unsigned char *head, size_t size) {
    if (size == 0) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT, "the model is empty: it has 0 bytes");
    }
    if (size > FPI_MAX_FILE_SIZE) {
        return FPI_FAIL(FWDPROP_ERROR_LIMIT, "the file is past the limit of %zu GiB",
                        FPI_MAX_FILE_SIZE >> 30);
    }
    if (is_safetensors(head, size)) {
        return FWDPROP_OK;
    }
    FPI_TRY(fpi_file_check_head(head, size));
    if (size > FPI_MAX_ONNX_SIZE) {
        return FPI_FAIL(FWDPROP_ERROR_LIMIT,
                        "the file is past the limit of 2 GiB; larger ONNX needs external data");
    }
    return FWDPROP_OK;
}

static fp_status refuse_option(const fpi_names *given, const char *option, const char *meant_for,
                               const char *format) {
    return given->count == 0
               ? FWDPROP_OK
               : FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "the option `%s` is for %s, but this model is %s",
                          option, meant_for, format);
}

static fp_status read_model(fpi_model_file *source, const fpi_load_options *options,
                            fpi_model *model) {
    FPI_TRY(check_start(source->data, source->size));
    if (is_safetensors(source->data, source->size)) {
        FPI_TRY(refuse_option(&options->outputs, "outputs", "ONNX", "safetensors"));
        return fpi_safetensors_read(source, options, model);
    }
    const bool reads_json = is_json(source->data, source->size);
    const char *format = reads_json ? "JSON" : "ONNX";
    FPI_TRY(refuse_option(&options->activations, "activations", "safetensors", format));
    FPI_TRY(refuse_option(&options->layers, "layers", "safetensors", format));
    if (reads_json) {
        FPI_TRY(refuse_option(&options->outputs, "outputs", "ONNX", format));
        return fpi_json_read(source, options, model);
    }
    return fpi_onnx_read(source, options, model);
}

fp_status fpi_model_load_memory(const void *data, size_t size, const fpi_load_options *options,
                                fpi_model *model) {
    return read_model(&(fpi_model_file){.data = data, .size = size}, options, model);
}

/* A mapping would be no faster, and would crash the process if the file shrank. */
static fp_status read_regular(int descriptor, size_t size, fpi_model_file *source) {
    unsigned char head[FPI_FILE_HEAD_SIZE];
    FPI_TRY(fpi_file_read_at(descriptor, 0, fpi_min(size, sizeof head), head));
    FPI_TRY(check_start(head, size));
    source->data = source->owned = fpi_allocate_weights(fpi_divide_up(size, sizeof(float)));
    source->size = size;
    return source->owned != NULL ? fpi_file_read_at(descriptor, 0, size, source->owned)
                                 : FWDPROP_ERROR_MEMORY;
}

/* Doubles the room for `source`, in the same kind of memory as a regular file gets. */
static fp_status grow(fpi_model_file *source, size_t *capacity) {
    *capacity = fpi_max(2 * *capacity, 64 << 10);
    void *grown = fpi_allocate_floats(*capacity / sizeof(float));
    if (grown == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    if (source->size > 0) {
        memcpy(grown, source->data, source->size);
    }
    fpi_aligned_free(source->owned);
    source->data = source->owned = grown;
    return FWDPROP_OK;
}

static fp_status read_pipe(int descriptor, fpi_model_file *source) {
    size_t capacity = 0;
    for (size_t count = 1; count > 0;) {
        if (source->size == capacity) {
            FPI_TRY(grow(source, &capacity));
        }
        char *end = (char *)source->owned + source->size;
        const int error = fpi_descriptor_read(descriptor, end, capacity - source->size, &count);
        FPI_TRY(fpi_file_status(error, "can't read the file"));
        source->size += count;
        if (source->size >= FPI_FILE_HEAD_SIZE) {
            FPI_TRY(check_start(source->data, source->size));
        }
    }
    return FWDPROP_OK;
}

static fp_status read_open_file(int descriptor, fpi_model_file *source) {
    fpi_file_info info;
    FPI_TRY(fpi_file_status(fpi_descriptor_describe(descriptor, &info), "can't read the file"));
    if (info.kind == FPI_REGULAR_FILE) {
        return read_regular(descriptor, (size_t)info.size, source);
    }
    if (info.kind == FPI_PIPE) {
        return read_pipe(descriptor, source);
    }
    return FPI_FAIL(FWDPROP_ERROR_IO, "this is a %s, not a model file",
                    info.kind == FPI_FOLDER ? "folder" : "device");
}

static fp_status read_file(fpi_model_file *source) {
    int descriptor = -1;
    FPI_TRY(fpi_file_status(fpi_descriptor_open(source->path, FPI_OPEN_TO_READ, &descriptor),
                            "can't open the file"));
    const fp_status status = read_open_file(descriptor, source);
    fpi_descriptor_close(descriptor);
    return status;
}

fp_status fpi_model_load(const char *path, const fpi_load_options *options, fpi_model *model) {
    fpi_model_file source = {.path = path};
    fp_status status = read_file(&source);
    if (status == FWDPROP_OK) {
        status = read_model(&source, options, model);
    }
    fpi_model_file_release(&source);
    if (status != FWDPROP_OK) {
        fpi_error_prefix("%s", path);
    }
    return status;
}
