/* Arrays of Python objects, which are the only cells that the library can't read itself. */
#include "source.h"

#include <math.h>
#include <string.h>

/* As _cells.py numbers them. */
typedef enum { FAILED = -1, NUMBER, MISSING, VECTOR, TEXT } cell_kind;

/* The latest types that Python was asked about, as that costs as much as a hundred cells. */
typedef struct {
    PyTypeObject *of_kind[TEXT];
} known_types;

typedef union {
    double number;
    const char *text;
} cell;

static PyObject *object_at(cells column, npy_intp row) {
    PyObject *object = NULL;
    memcpy((void *)&object, column.data + row * column.row_stride, sizeof(PyObject *));
    return object != NULL ? object : Py_None;
}

static cell_kind kind_of(PyObject *object, known_types *known) {
    PyTypeObject *type = Py_TYPE(object);
    if (type == &PyFloat_Type || type == &PyLong_Type || type == &PyBool_Type) {
        return NUMBER;
    }
    if (type == &PyUnicode_Type || object == Py_None) {
        return object == Py_None ? MISSING : TEXT;
    }
    for (cell_kind kind = NUMBER; kind < TEXT; kind++) {
        if (type == known->of_kind[kind]) {
            return kind;
        }
    }
    PyObject *answer = PyUnicode_Check(object) ? PyLong_FromLong(TEXT)
                                               : call_cells("kind_of", (PyObject *)type, NULL);
    const cell_kind kind = answer == NULL ? FAILED : (cell_kind)PyLong_AsLong(answer);
    Py_XDECREF(answer);
    if (kind > FAILED && kind < TEXT) {
        known->of_kind[kind] = type;
    }
    return kind;
}

static bool refuse(const piece *self, npy_intp row, PyObject *object, const char *wanted) {
    PyObject *name = PyObject_GetAttrString((PyObject *)Py_TYPE(object), "__name__");
    if (name != NULL) {
        raise_formatted(FWDPROP_ERROR_ARGUMENT,
                        self->is_dictionary
                            ? "it has the %U %.80R as category %zd, but input column %zd takes %s"
                            : "it has the %U %.80R in row %zd, but input column %zd takes %s",
                        name, object, self->first + row,
                        self->first_input + (npy_intp)fp_table_width(self->table), wanted);
        Py_DECREF(name);
    }
    return false;
}

static bool read_cell(piece *self, npy_intp row, PyObject *object, cell_kind kind, bool wants_text,
                      cell *out) {
    if (kind == TEXT && wants_text) {
        Py_ssize_t size = 0;
        out->text = PyUnicode_AsUTF8AndSize(object, &size);
        if (out->text == NULL || strlen(out->text) != (size_t)size) {
            PyErr_Clear();
            return refuse(self, row, object, "text without NUL or surrogates");
        }
        /* Another thread may replace it in the array while the network runs. */
        return PyList_Append(self->held, object) == 0;
    }
    const double number = kind == NUMBER ? PyFloat_AsDouble(object) : NAN;
    if (number == -1 && PyErr_Occurred()) {
        PyErr_Clear();
        return refuse(self, row, object, "numbers that fit float64");
    }
    if (kind == TEXT || (wants_text && !isnan(number))) {
        return refuse(self, row, object, wants_text ? "text" : "numbers");
    }
    *out = wants_text ? (cell){.text = NULL} : (cell){.number = number};
    return true;
}

static bool add_vectors(piece *self, cells column) {
    PyObject *vectors = PyList_New(self->rows);
    for (npy_intp row = 0; row < self->rows && vectors != NULL; row++) {
        PyList_SetItem(vectors, row, Py_NewRef(object_at(column, row)));
    }
    const bool is_added = vectors != NULL && piece_add_converted(self, "stacked", vectors, NULL);
    Py_XDECREF(vectors);
    return is_added;
}

static bool add_column(piece *self, cells column, cell *buffer, known_types *known) {
    const fp_column_kind wanted = piece_next_kind(self);
    const bool wants_text = wanted == FWDPROP_COLUMN_TEXT;
    for (npy_intp row = 0; row < self->rows; row++) {
        PyObject *object = Py_NewRef(object_at(column, row));
        const cell_kind kind = kind_of(object, known);
        const bool is_read = kind != FAILED &&
                             (kind == VECTOR || wanted == FWDPROP_COLUMN_UNUSED ||
                              read_cell(self, row, object, kind, wants_text, &buffer[row]));
        Py_DECREF(object);
        if (kind == FAILED && wanted == FWDPROP_COLUMN_UNUSED) {
            PyErr_Clear();
            break;
        }
        if (!is_read || kind == VECTOR) {
            return is_read && add_vectors(self, column);
        }
    }
    return wanted == FWDPROP_COLUMN_UNUSED
               ? piece_add_unused(self)
               : succeeded(fp_table_add_columns(self->table,
                                                wants_text ? FWDPROP_STRING : FWDPROP_FLOAT64,
                                                buffer, 1, sizeof *buffer, 0));
}

bool piece_add_objects(piece *self, cells objects) {
    PyObject *bytes =
        PyBytes_FromStringAndSize(NULL, self->rows * objects.width * (npy_intp)sizeof(cell));
    if (!piece_hold(self, bytes)) {
        return false;
    }
    cell *buffer = (void *)PyBytes_AsString(bytes);
    known_types known = {0};
    for (npy_intp i = 0; i < objects.width; i++, objects.data += objects.column_stride) {
        if (!add_column(self, objects, buffer + i * self->rows, &known)) {
            return false;
        }
    }
    return true;
}
