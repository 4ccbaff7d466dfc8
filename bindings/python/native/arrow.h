/* Arrow(x): the chunks of an object that offers Arrow's C data or stream interface. */
#ifndef PYTHON_ARROW_H
#define PYTHON_ARROW_H

#include "native.h"

/* The layouts that the interface fixes. */
struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

typedef struct {
    struct ArrowArray array;
    npy_intp first_row;
} arrow_chunk;

typedef struct {
    PyObject ob_base;
    struct ArrowSchema schema;
    arrow_chunk *chunks;
    npy_intp count;
    npy_intp rows;
} arrow_object;

/* The chunk that holds this row, or NULL. */
const arrow_chunk *arrow_chunk_at(const arrow_object *self, npy_intp row);

#endif
