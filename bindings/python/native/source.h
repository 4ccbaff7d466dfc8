/* The input of a call, and how a piece of its rows is described to the library.
 *
 * A source is parts that lie side by side; _tables.py lists the kinds. A piece is as many rows as
 * one fp_table can describe: all of them, unless Arrow's chunks end or a part needs converting. */
#ifndef PYTHON_SOURCE_H
#define PYTHON_SOURCE_H

#include "native.h"

/* As in _names.py: what each entry is known to be. */
typedef enum { BY_POSITION, BY_NAME, BY_PORT } entry_order;

/* Everything is borrowed. An entry is a whole part or, with picks, one column of a part. */
typedef struct {
    npy_intp rows;
    bool is_one_row;
    PyObject *array; /* the only part, or NULL for those in `parts` */
    PyObject *parts;
    npy_intp entries;
    const npy_intp *picked_parts; /* NULL, or for each entry */
    const npy_intp *picked_columns;
    PyObject *names; /* NULL, or for each entry */
    entry_order order;
    const network_object *owner; /* whose inputs the entries are */
    PyArrayObject *beside;       /* NULL, or further columns */
    PyArrayObject *out;          /* NULL, or what no part may overlap */
} source;

typedef struct {
    fp_table *table;
    const fp_network *net;
    npy_intp first;
    npy_intp rows;
    npy_intp first_input; /* that the table's first column stands for */
    bool is_dictionary;
    PyObject *held; /* NULL, or a list of what the table points into */
} piece;

/* Cell (r, c) is at data + r * row_stride + c * column_stride. */
typedef struct {
    char *data;
    npy_intp rows;
    npy_intp width;
    npy_intp row_stride;
    npy_intp column_stride;
} cells;

/* Whether it is a bare array whose cells can be read where they lie. */
bool is_readable_array(PyObject *object, bool is_one_row);

/* Describes the rows from `self->first` on, and sets `self->rows`. */
bool piece_describe(piece *self, const source *from);

/* Adds what `function` of fwdprop._cells makes of part[index], which is the piece's rows. */
bool piece_add_converted(piece *self, const char *function, PyObject *part, PyObject *index);

/* Keeps `object` while the piece is in use. It takes over the reference, and NULL fails. */
bool piece_hold(piece *self, PyObject *object);

/* Adds a column that the network ignores. */
bool piece_add_unused(piece *self);

/* Adds Python objects as numbers or text, whichever the network takes there. */
bool piece_add_objects(piece *self, cells objects);

static inline fp_column_kind piece_next_kind(const piece *self) {
    return fp_network_column_kind(self->net,
                                  (size_t)self->first_input + fp_table_width(self->table));
}

/* Makes the error that is being raised name its column: this entry or, for -1, the one whose index
 * the library gave. Returns false. */
bool source_blame(const source *from, npy_intp entry);

/* Raises the error for an x of this shape, a reference that it takes over. */
bool refuse_shape(const network_object *network, PyObject *shape);

#endif
