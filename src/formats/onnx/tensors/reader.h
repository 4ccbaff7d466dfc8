/* The state of one attempt to lower a graph to a model.
 *
 * Failure is sticky. A function that fails records the first status and message here and returns
 * NULL, and every function that takes a tensor returns NULL when it is given NULL. So a formula
 * can be written as nested calls, and checked once. */
#ifndef FPI_FORMATS_ONNX_TENSORS_READER_H
#define FPI_FORMATS_ONNX_TENSORS_READER_H

#include "base/error.h"
#include "formats/onnx/parse/external.h"
#include "model/bounds.h"

/* Stands for the number of rows where a file leaves it open. It is a prime above any width, so
 * shape arithmetic works on plain numbers and a multiple of it can only be the batch axis. */
#define FPI_ANY_BATCH ((size_t)1048583)

/* Stands for the number of a row in the same way. It is of use only as an index into the batch. */
enum { FPI_ROW_NUMBER = 524287 };

typedef struct {
    fpi_onnx_graph *graph;
    fpi_model *model;
    fpi_arena arena;
    fpi_external_files external;
    fp_status status;
    bool is_saved;      /* fwdprop wrote the file, so its constants have been run as they are */
    fpi_bounds *bounds; /* of the first values, as far as they were asked for */
    size_t bounds_count;
    size_t bounds_capacity;
    size_t batch;         /* the rows that the graph's shapes speak of */
    bool has_unit_batch;  /* the inputs start with a batch axis of 1 */
    size_t implied_batch; /* after a failure: the only batch size that the failing node accepts */
    bool may_be_one_row;  /* after a failure: the fixed axis that was taken for the batch is
                             something else */
} fpi_reader;

#define FPI_READER_FAIL(reader, failure, ...)                                                      \
    (void)((reader)->status =                                                                      \
               (reader)->status != FWDPROP_OK ? (reader)->status : FPI_FAIL(failure, __VA_ARGS__))

/* These yield NULL: for a file that breaks ONNX's rules, and for one that we don't run. */
#define FPI_MALFORMED(reader, ...)                                                                 \
    (FPI_READER_FAIL(reader, FWDPROP_ERROR_FORMAT, __VA_ARGS__), NULL)
#define FPI_REFUSE(reader, ...)                                                                    \
    (FPI_READER_FAIL(reader, FWDPROP_ERROR_UNSUPPORTED, __VA_ARGS__), NULL)
#define FPI_MIXES_ROWS(reader, how) FPI_REFUSE(reader, "it mixes rows: %s", how)

/* Records the status of a call that has set its own message. True if all is still well. */
bool fpi_reader_check(fpi_reader *reader, fp_status status);

bool fpi_reader_charge(fpi_reader *reader, size_t count, size_t size);
void *fpi_reader_allocate(fpi_reader *reader, size_t count, size_t size);

/* A copy that ends in NUL. */
const char *fpi_reader_string(fpi_reader *reader, fpi_text text);

void fpi_reader_add_port(fpi_reader *reader, fp_side side, fpi_text name, size_t width);

#endif
