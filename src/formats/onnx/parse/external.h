/* Tensor data that lies in other files, which must be inside the model's folder. */
#ifndef FPI_FORMATS_ONNX_PARSE_EXTERNAL_H
#define FPI_FORMATS_ONNX_PARSE_EXTERNAL_H

#include "formats/onnx/parse/graph.h"

#include <jansson.h>

/* How many bytes the reader may spend for each byte of the model's files. */
enum { FPI_ONNX_GROWTH = 16 };

/* Starts zeroed but for `model_path`. */
typedef struct {
    const char *model_path; /* NULL for a model in memory */
    bool is_open;           /* the file at `location` stays open for the next tensor */
    int descriptor;
    fpi_text location;
    size_t size;
    json_t *seen; /* its keys are the files that have added to the budget */
} fpi_external_files;

/* Reads the `size` bytes of `tensor` into `arena`, whose budget grows with each new file. */
fp_status fpi_external_read(fpi_external_files *files, fpi_arena *arena,
                            const FpiOnnx__Tensor *tensor, size_t size, const void **out);

void fpi_external_clear(fpi_external_files *files);

#endif
