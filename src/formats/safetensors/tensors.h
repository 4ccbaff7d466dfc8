/* The container: a header of JSON, then the bytes of each tensor. */
#ifndef FPI_FORMATS_SAFETENSORS_TENSORS_H
#define FPI_FORMATS_SAFETENSORS_TENSORS_H

#include "formats/json/parse.h"
#include "formats/model_file.h"

typedef struct {
    const char *name;
    const char *tied_to; /* for an alias, the tensor whose shape and numbers it has; else NULL */
    const char *dtype;
    fpi_float_array numbers; /* no data unless the dtype is one that we read */
    size_t rank;
    size_t dims[2]; /* the first two */
    size_t begin;
    size_t end;
    bool is_used;
} fpi_stored_tensor;

typedef struct {
    json_t *header;
    fpi_stored_tensor *items; /* in strcmp order of their names */
    size_t count;
} fpi_stored_tensors;

/* `out` starts zeroed and borrows from `source`. The caller clears it, also after a failure. */
fp_status fpi_stored_tensors_read(const fpi_model_file *source, fpi_stored_tensors *out);
void fpi_stored_tensors_clear(fpi_stored_tensors *tensors);

/* The index of the first tensor whose name does not sort before `prefix` and `rest` joined. */
size_t fpi_stored_tensors_seek(const fpi_stored_tensors *tensors, const char *prefix,
                               const char *rest);

#endif
