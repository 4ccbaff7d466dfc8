/* Loading and saving. */
#include "api/objects.h"

#include "base/error.h"
#include "formats/onnx/writing/save.h"

#include <stdlib.h>

static fp_status load_path(const void *path, const fpi_load_options *options, fpi_model *model) {
    return fpi_model_load(path, options, model);
}

fp_status fp_network_load(const char *path, const fp_options *options, fp_network **out) {
    FPI_REQUIRE_POINTER(out);
    *out = NULL;
    FPI_REQUIRE_POINTER(path);
    return fpi_network_create(load_path, path, options, out);
}

static fp_status load_bytes(const void *bytes, const fpi_load_options *options, fpi_model *model) {
    const fpi_model_file *source = bytes;
    return fpi_model_load_memory(source->data, source->size, options, model);
}

fp_status fp_network_load_memory(const void *data, size_t size, const fp_options *options,
                                 fp_network **out) {
    FPI_REQUIRE_POINTER(out);
    *out = NULL;
    FPI_REQUIRE_POINTER(data);
    return fpi_network_create(load_bytes, &(fpi_model_file){.data = data, .size = size}, options,
                              out);
}

fp_status fp_network_save(const fp_network *net, const char *path) {
    FPI_REQUIRE_POINTER(net);
    FPI_REQUIRE_POINTER(path);
    return fpi_model_save(&net->model, path);
}

fp_status fp_network_save_memory(const fp_network *net, void **out, size_t *size) {
    FPI_REQUIRE_POINTER(out);
    *out = NULL;
    FPI_REQUIRE_POINTER(size);
    *size = 0;
    FPI_REQUIRE_POINTER(net);
    return fpi_model_save_memory(&net->model, out, size);
}

void fp_buffer_free(void *buffer) { free(buffer); }
