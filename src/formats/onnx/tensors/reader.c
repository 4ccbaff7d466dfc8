#include "formats/onnx/tensors/reader.h"

#include "base/error.h"
#include "base/sizes.h"
#include "model/interface.h"

#include <string.h>

_Static_assert(FPI_ANY_BATCH > FPI_MAX_WIDTH, "no width may be a multiple of the stand-in batch");

bool fpi_reader_check(fpi_reader *reader, fp_status status) {
    if (reader->status == FWDPROP_OK) {
        /* What the model takes for a bad argument came from the file. */
        reader->status = status == FWDPROP_ERROR_ARGUMENT ? FWDPROP_ERROR_FORMAT : status;
    }
    return reader->status == FWDPROP_OK;
}

bool fpi_reader_charge(fpi_reader *reader, size_t count, size_t size) {
    return reader->status == FWDPROP_OK &&
           fpi_reader_check(reader, fpi_arena_charge(&reader->arena, count, size));
}

void *fpi_reader_allocate(fpi_reader *reader, size_t count, size_t size) {
    void *memory = NULL;
    if (reader->status == FWDPROP_OK) {
        reader->status = fpi_arena_allocate(&reader->arena, count, size, &memory);
    }
    return memory;
}

const char *fpi_reader_string(fpi_reader *reader, fpi_text text) {
    if (text.len == 0) {
        return "";
    }
    if (memchr(text.data, '\0', text.len) != NULL) {
        return FPI_REFUSE(reader, "\"%s\" has a NUL character", FPI_SHOW(text));
    }
    char *string = fpi_reader_allocate(reader, text.len + 1, 1);
    if (string != NULL) {
        memcpy(string, text.data, text.len);
        string[text.len] = '\0';
    }
    return string;
}

void fpi_reader_add_port(fpi_reader *reader, fp_side side, fpi_text name, size_t width) {
    const char *string = fpi_reader_string(reader, name);
    if (reader->status == FWDPROP_OK) {
        reader->status = fpi_model_add_port(reader->model, side, string, name.len, width);
    }
}
