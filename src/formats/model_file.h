/* What the reader of each format is given. */
#ifndef FPI_FORMATS_MODEL_FILE_H
#define FPI_FORMATS_MODEL_FILE_H

#include "model/model.h"
#include "platform/memory.h"

#include <stdlib.h>

/* What the caller says about a file. An empty list says nothing. */
typedef struct {
    fpi_names outputs;
    fpi_names activations;
    fpi_names layers;
    bool is_deterministic;
} fpi_load_options;

typedef struct {
    const unsigned char *data;
    size_t size;
    const char *path; /* NULL for a model in memory */
    void *owned;      /* `data` if it is ours to release, else NULL */
} fpi_model_file;

/* A reader that has copied what it needs calls this early, to keep peak memory down. */
static inline void fpi_model_file_release(fpi_model_file *file) {
    fpi_aligned_free(file->owned);
    *file = (fpi_model_file){.path = file->path};
}

#endif
