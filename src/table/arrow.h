/* Arrays of Arrow's C data interface, as blocks of a table. */
#ifndef FPI_TABLE_ARROW_H
#define FPI_TABLE_ARROW_H

#include "table/table.h"

/* The layouts that the interface fixes. */
struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

/* `field` is NULL for the whole array. After a failure the table may have some of the columns. */
fp_status fpi_table_add_arrow(fp_table *table, const struct ArrowSchema *schema,
                              const struct ArrowArray *array, size_t first_row,
                              const size_t *field);

#endif
