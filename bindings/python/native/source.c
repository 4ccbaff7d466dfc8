#include "source.h"

#include "arrow.h"
#include "result.h"

/* The most cells in a piece that needs converting. */
#define PIECE_CELLS ((npy_intp)1 << 19)
#define NO_TYPE FWDPROP_STRING

/* Columns of a part, from `row` down. With a count of 0, all of them. */
typedef struct {
    npy_intp row;
    npy_intp column;
    npy_intp count;
    bool is_one_row;
} window;

static fp_type type_of(PyArrayObject *array) {
    static const fp_type TYPES[][9] = {
        {[1] = FWDPROP_INT8, [2] = FWDPROP_INT16, [4] = FWDPROP_INT32, [8] = FWDPROP_INT64},
        {[1] = FWDPROP_UINT8, [2] = FWDPROP_UINT16, [4] = FWDPROP_UINT32, [8] = FWDPROP_UINT64},
        {[2] = FWDPROP_FLOAT16, [4] = FWDPROP_FLOAT32, [8] = FWDPROP_FLOAT64}};
    const int type = PyArray_TYPE(array);
    if (type == NPY_BOOL) {
        return FWDPROP_BOOL;
    }
    if ((type > NPY_DOUBLE && type != NPY_HALF) || type < 0 || !PyArray_ISNOTSWAPPED(array)) {
        return NO_TYPE;
    }
    return TYPES[PyTypeNum_ISFLOAT(type) ? 2 : PyTypeNum_ISUNSIGNED(type)][PyArray_ITEMSIZE(array)];
}

/* Joins all axes but the rows'. False if no single stride steps along a row. */
static bool find_cells(PyArrayObject *array, bool is_one_row, cells *out) {
    const npy_intp *shape = PyArray_DIMS(array);
    const npy_intp *strides = PyArray_STRIDES(array);
    const int first_axis = is_one_row || PyArray_NDIM(array) == 0 ? 0 : 1;
    *out = (cells){PyArray_BYTES(array), first_axis ? shape[0] : 1, 1, first_axis ? strides[0] : 0,
                   PyArray_ITEMSIZE(array)};
    /* NumPy gives an axis of length 1 any stride. */
    for (int axis = PyArray_NDIM(array) - 1; axis >= first_axis; axis--) {
        if (shape[axis] != 1 && out->width == 1) {
            out->column_stride = strides[axis];
        } else if (shape[axis] != 1 && strides[axis] != out->width * out->column_stride) {
            return false;
        }
        out->width *= shape[axis];
    }
    return true;
}

bool is_readable_array(PyObject *object, bool is_one_row) {
    PyArrayObject *array = (PyArrayObject *)object;
    return PyArray_CheckExact(object) &&
           (type_of(array) != NO_TYPE || PyArray_ISOBJECT(array) ||
            (PyArray_ISSTRING(array) && PyArray_ISNOTSWAPPED(array))) &&
           (PyArray_NDIM(array) <= 2 || find_cells(array, is_one_row, &(cells){0}));
}

static bool cells_in(const piece *self, PyObject *array, window at, cells *out) {
    if (!PyArray_Check(array) || !find_cells((PyArrayObject *)array, at.is_one_row, out) ||
        at.row + self->rows > out->rows || at.column < 0 || at.column + at.count > out->width) {
        raise_formatted(FWDPROP_ERROR_ARGUMENT, "it has fewer rows or columns than x claims");
        return false;
    }
    out->data += at.row * out->row_stride + at.column * out->column_stride;
    out->width = at.count > 0 ? at.count : out->width;
    return true;
}

bool piece_hold(piece *self, PyObject *object) {
    if (object != NULL && self->held == NULL) {
        self->held = PyList_New(0);
    }
    const bool is_held =
        object != NULL && self->held != NULL && PyList_Append(self->held, object) == 0;
    Py_XDECREF(object);
    return is_held;
}

bool piece_add_unused(piece *self) {
    static const float zero = 0;
    return succeeded(fp_table_add_columns(self->table, FWDPROP_FLOAT32, &zero, 1, 0, 0));
}

static bool add_array(piece *self, PyObject *part, window at) {
    PyArrayObject *array = (PyArrayObject *)part;
    cells view;
    if (!cells_in(self, part, at, &view)) {
        return false;
    }
    if (PyArray_ISOBJECT(array)) {
        return piece_add_objects(self, view);
    }
    const size_t unit = PyArray_TYPE(array) == NPY_UNICODE ? sizeof(Py_UCS4) : 1;
    return succeeded(
        PyArray_ISSTRING(array)
            ? fp_table_add_padded_text(self->table, unit, (size_t)PyArray_ITEMSIZE(array) / unit,
                                       view.data, (size_t)view.width, view.row_stride,
                                       view.column_stride)
            : fp_table_add_columns(self->table, type_of(array), view.data, (size_t)view.width,
                                   view.row_stride, view.column_stride));
}

static bool add_arrow(piece *self, const arrow_object *arrow, window at) {
    const arrow_chunk *chunk = arrow_chunk_at(arrow, at.row);
    const struct ArrowArray *array = chunk != NULL ? &chunk->array : NULL;
    const size_t row = chunk != NULL ? (size_t)(at.row - chunk->first_row) : 0;
    return succeeded(at.count > 0 ? fp_table_add_arrow_field(self->table, &arrow->schema, array,
                                                             row, (size_t)at.column)
                                  : fp_table_add_arrow(self->table, &arrow->schema, array, row));
}

static bool is_packed(PyArrayObject *array) {
    return PyArray_NDIM(array) == 1 && PyArray_IS_C_CONTIGUOUS(array) && type_of(array) != NO_TYPE;
}

static bool add_sparse(piece *self, PyObject *part, window at) {
    PyArrayObject *values = NULL;
    PyArrayObject *columns = NULL;
    PyArrayObject *starts = NULL;
    Py_ssize_t width = 0;
    if (!PyArg_ParseTuple(part, "O!O!O!n", &PyArray_Type, &values, &PyArray_Type, &columns,
                          &PyArray_Type, &starts, &width)) {
        return false;
    }
    if (!is_packed(values) || !is_packed(columns) || !is_packed(starts) ||
        type_of(columns) != type_of(starts) || PyArray_DIM(starts, 0) <= at.row + self->rows) {
        raise_formatted(FWDPROP_ERROR_ARGUMENT, "the arrays of the sparse x don't fit each other");
        return false;
    }
    return succeeded(fp_table_set_sparse(
        self->table, (size_t)width, (size_t)Py_MIN(PyArray_DIM(values, 0), PyArray_DIM(columns, 0)),
        type_of(values), PyArray_DATA(values), type_of(starts), PyArray_DATA(columns),
        PyArray_GETPTR1(starts, at.row)));
}

static bool add_part(piece *self, PyObject *part, window at);

// NOLINTBEGIN(misc-no-recursion): a tuple holds no tuple, and what is converted is readable

static bool set_categories(piece *self, PyObject *categories) {
    piece entries = {.net = self->net,
                     .is_dictionary = true,
                     .rows = PyObject_Length(categories),
                     .first_input = self->first_input + (npy_intp)fp_table_width(self->table) - 1};
    const bool is_set = entries.rows >= 0 &&
                        succeeded(fp_table_create((size_t)entries.rows, &entries.table)) &&
                        (entries.rows == 0 ? piece_add_unused(&entries)
                                           : add_part(&entries, categories, (window){0})) &&
                        succeeded(fp_table_set_dictionary(self->table, entries.table));
    fp_table_free(entries.table);
    return (entries.held == NULL || piece_hold(self, entries.held)) && is_set;
}

static bool add_tuple(piece *self, PyObject *part, window at) {
    at.column = at.count = 0;
    if (PyTuple_Size(part) != 3) {
        return add_sparse(self, part, at);
    }
    PyObject *mask = PyTuple_GetItem(part, 1);
    PyObject *categories = PyTuple_GetItem(part, 2);
    cells view;
    return add_part(self, PyTuple_GetItem(part, 0), at) &&
           (mask == Py_None || (cells_in(self, mask, at, &view) &&
                                succeeded(fp_table_set_mask(self->table, view.data, view.row_stride,
                                                            view.column_stride)))) &&
           (categories == Py_None || set_categories(self, categories));
}

static PyObject *slice_of(npy_intp first, npy_intp count) {
    return PyObject_CallFunction((PyObject *)&PySlice_Type, "nn", first, first + count);
}

bool piece_add_converted(piece *self, const char *function, PyObject *part, PyObject *index) {
    PyObject *converted = call_cells(function, part, index);
    return piece_hold(self, converted) && add_part(self, converted, (window){0});
}

static bool add_part(piece *self, PyObject *part, window at) {
    if (is_readable_array(part, at.is_one_row)) {
        return add_array(self, part, at);
    }
    if (Py_TYPE(part) == arrow_type) {
        return add_arrow(self, (arrow_object *)part, at);
    }
    if (PyTuple_CheckExact(part)) {
        return add_tuple(self, part, at);
    }
    PyObject *index = slice_of(at.row, self->rows);
    if (at.count > 0 && PyArray_Check(part)) {
        index = Py_BuildValue("NN", index, slice_of(at.column, at.count));
    }
    const bool is_added = index != NULL && piece_add_converted(self, "read", part, index);
    Py_XDECREF(index);
    return is_added;
}

// NOLINTEND(misc-no-recursion)

static PyObject *part_of(const source *from, npy_intp entry) {
    return from->array != NULL
               ? from->array
               : PyList_GetItem(from->parts,
                                from->picked_parts != NULL ? from->picked_parts[entry] : entry);
}

static PyObject *values_of(PyObject *part) {
    return PyTuple_CheckExact(part) ? PyTuple_GetItem(part, 0) : part;
}

static bool lies_ready(PyObject *part) {
    return is_readable_array(part, false) && !PyArray_ISOBJECT((PyArrayObject *)part);
}

static npy_intp count_rows(const source *from, npy_intp first) {
    npy_intp rows = from->rows - first;
    for (npy_intp i = 0; i < from->entries && rows > 1; i++) {
        PyObject *part = part_of(from, i);
        if (part == NULL || (part = values_of(part)) == NULL) {
            return -1;
        }
        const arrow_chunk *chunk =
            Py_TYPE(part) == arrow_type ? arrow_chunk_at((arrow_object *)part, first) : NULL;
        if (chunk != NULL) {
            rows = Py_MIN(rows, chunk->first_row + chunk->array.length - first);
        } else if (!lies_ready(part)) {
            rows = Py_MIN(rows, PIECE_CELLS / from->owner->input_width + 1);
        }
    }
    return rows;
}

/* How many entries from this one on are neighbours in one array. */
static npy_intp run_length(const source *from, PyObject *part, npy_intp entry) {
    npy_intp count = 1;
    if (from->order != BY_PORT && lies_ready(part)) {
        while (entry + count < from->entries &&
               from->picked_parts[entry + count] == from->picked_parts[entry] &&
               from->picked_columns[entry + count] == from->picked_columns[entry] + count) {
            count++;
        }
    }
    return count;
}

static bool check_apart(const source *from, PyObject *part, window at) {
    PyObject *values = values_of(part);
    if (values == NULL || !PyArray_Check(values) ||
        !spans_meet((PyArrayObject *)values, from->out)) {
        return values != NULL;
    }
    PyObject *columns = at.count > 0 && values == part
                            ? PyObject_CallMethod(part, "__getitem__", "((ON))", Py_Ellipsis,
                                                  slice_of(at.column, at.count))
                            : Py_NewRef(values);
    PyObject *result =
        columns == NULL ? NULL : call_cells("refuse_overlap", columns, (PyObject *)from->out);
    Py_XDECREF(columns);
    Py_XDECREF(result);
    return result != NULL;
}

static bool check_port(const source *from, npy_intp entry, size_t width) {
    const size_t wanted = fp_network_port_width(from->owner->net, FWDPROP_INPUT, (size_t)entry);
    if (width != wanted) {
        raise_formatted(FWDPROP_ERROR_ARGUMENT,
                        "it has %zu values in each row, but that input takes %zu", width, wanted);
    }
    return width == wanted;
}

bool source_blame(const source *from, npy_intp entry) {
    PyObject *type = NULL;
    PyObject *error = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    if (entry >= 0) {
        PyObject *name = from->names != NULL ? PyTuple_GetItem(from->names, entry) : NULL;
        Py_XDECREF(call_cells("blame", error, name));
    } else if (from->names != NULL && from->entries == from->owner->input_width) {
        Py_XDECREF(call_cells("name_column", error, from->names));
    }
    PyErr_Restore(type, error, traceback);
    return false;
}

static bool add_entries(piece *self, const source *from) {
    for (npy_intp i = 0; i < from->entries;) {
        PyObject *part = part_of(from, i);
        if (part == NULL) {
            return false;
        }
        window at = {.row = self->first, .is_one_row = from->is_one_row && from->array != NULL};
        if (from->picked_parts != NULL) {
            at.column = from->picked_columns[i];
            at.count = run_length(from, part, i);
        }
        if (from->out != NULL && self->first == 0 && !check_apart(from, part, at)) {
            return false;
        }
        /* What the network ignores may hold anything, such as dates. */
        const bool is_unused = from->order == BY_NAME && at.count <= 1 &&
                               from->entries == from->owner->input_width &&
                               piece_next_kind(self) == FWDPROP_COLUMN_UNUSED;
        const size_t before = fp_table_width(self->table);
        if (!(is_unused ? piece_add_unused(self) : add_part(self, part, at)) ||
            (from->order == BY_PORT &&
             !check_port(from, i, fp_table_width(self->table) - before))) {
            return source_blame(from, i);
        }
        i += Py_MAX(at.count, 1);
    }
    return true;
}

bool refuse_shape(const network_object *network, PyObject *shape) {
    if (shape != NULL) {
        raise_formatted(FWDPROP_ERROR_ARGUMENT,
                        "x has shape %R, but the network takes (rows, %zd), or (%zd,) for one row",
                        shape, network->input_width, network->input_width);
        Py_DECREF(shape);
    }
    return false;
}

bool piece_describe(piece *self, const source *from) {
    Py_CLEAR(self->held);
    self->rows = count_rows(from, self->first);
    if (self->rows < 0 || !succeeded(fp_table_reset(self->table, (size_t)self->rows)) ||
        !succeeded(fp_table_set_first_row_number(self->table, (size_t)self->first)) ||
        !add_entries(self, from)) {
        return false;
    }
    const npy_intp width = (npy_intp)fp_table_width(self->table);
    if (width != from->owner->input_width) {
        return refuse_shape(from->owner, from->is_one_row
                                             ? Py_BuildValue("(n)", width)
                                             : Py_BuildValue("(nn)", from->rows, width));
    }
    return from->beside == NULL ||
           add_part(self, (PyObject *)from->beside, (window){.row = self->first});
}
