/* Arrays of Python objects, which are the only cells that the library can't read itself. */
#include "arrow.h"
#include "source.h"

#include <math.h>
#include <string.h>

enum { ROWS_AHEAD = 32 }; /* objects lie anywhere in memory */

/* As _cells.py numbers them. */
typedef enum { FAILED = -1, NUMBER, MISSING, VECTOR, TEXT } cell_kind;

/* The latest types that Python was asked about, as that costs as much as a hundred cells. */
typedef struct {
    PyTypeObject *of_kind[TEXT];
} known_types;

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
    PyErr_Clear();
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

/* Text is copied into Arrow's layout, which costs less than keeping each str alive. */
typedef struct {
    struct ArrowArray array;
    const void *buffers[3];
    int64_t ends[]; /* of each row's text, after a 0 */
} text_column;

typedef struct {
    double *numbers;
    text_column *text; /* NULL for numbers */
    bool *is_missing;
    PyObject *bytearray; /* it has `room` bytes at `bytes` */
    char *bytes;
    Py_ssize_t room;
} column_copy;

/* Four moves that may overlap cover the usual lengths, without a call or a branch between them. */
static inline void copy_text(char *target, const char *text, size_t size) {
    enum { MOVE = 4 };
    if (size >= MOVE && size <= 4 * MOVE) {
        const size_t inward = (size_t)(size >= 2 * MOVE) * MOVE;
        memcpy(target, text, MOVE);
        memcpy(target + inward, text + inward, MOVE);
        memcpy(target + size - MOVE - inward, text + size - MOVE - inward, MOVE);
        memcpy(target + size - MOVE, text + size - MOVE, MOVE);
    } else {
        memcpy(target, text, size);
    }
}

static inline bool append_text(column_copy *copy, npy_intp row, const char *text, Py_ssize_t size) {
    const int64_t end = copy->text->ends[row + 1] = copy->text->ends[row] + size;
    if (end > copy->room) {
        copy->room = 2 * end;
        if (PyByteArray_Resize(copy->bytearray, copy->room) < 0) {
            return false;
        }
        copy->bytes = PyByteArray_AsString(copy->bytearray);
    }
    copy_text(copy->bytes + end - size, text, (size_t)size);
    return true;
}

static inline bool read_text(const piece *self, npy_intp row, PyObject *object, column_copy *copy) {
    Py_ssize_t size = 0;
    const char *text = PyUnicode_AsUTF8AndSize(object, &size);
    copy->is_missing[row] = false;
    return text != NULL ? append_text(copy, row, text, size)
                        : refuse(self, row, object, "text without surrogates");
}

static bool read_cell(const piece *self, npy_intp row, PyObject *object, cell_kind kind,
                      column_copy *copy) {
    if (kind == TEXT && copy->text != NULL) {
        return read_text(self, row, object, copy);
    }
    const double number = kind == NUMBER ? PyFloat_AsDouble(object) : NAN;
    if (number == -1 && PyErr_Occurred()) {
        return refuse(self, row, object, "numbers that fit float64");
    }
    if (kind == TEXT || (copy->text != NULL && !isnan(number))) {
        return refuse(self, row, object, copy->text != NULL ? "text" : "numbers");
    }
    if (copy->text != NULL) {
        copy->is_missing[row] = true;
        return append_text(copy, row, "", 0);
    }
    copy->numbers[row] = number;
    return true;
}

static void keep_schema(struct ArrowSchema *schema) { (void)schema; }
static void keep_array(struct ArrowArray *array) { (void)array; }

static bool add_copy(piece *self, const column_copy *copy) {
    if (copy->text == NULL) {
        return succeeded(fp_table_add_columns(self->table, FWDPROP_FLOAT64, copy->numbers, 1,
                                              sizeof(double), 0));
    }
    const struct ArrowSchema schema = {.format = "U", .release = keep_schema};
    copy->text->buffers[1] = copy->text->ends;
    copy->text->buffers[2] = copy->bytes;
    return succeeded(fp_table_add_arrow(self->table, &schema, &copy->text->array, 0)) &&
           succeeded(fp_table_set_mask(self->table, copy->is_missing, 1, 0));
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

/* It lasts as long as the piece. */
static void *allocate(piece *self, size_t size) {
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    return piece_hold(self, bytes) ? PyBytes_AsString(bytes) : NULL;
}

static bool prepare_text(piece *self, column_copy *copy) {
    const size_t rows = (size_t)self->rows;
    copy->text =
        allocate(self, sizeof(text_column) + (rows + 1) * (sizeof(int64_t) + sizeof(bool)));
    if (copy->text == NULL) {
        return false;
    }
    *copy->text = (text_column){.array = {.length = self->rows,
                                          .n_buffers = 3,
                                          .buffers = copy->text->buffers,
                                          .release = keep_array}};
    copy->text->ends[0] = 0;
    copy->is_missing = (bool *)(copy->text->ends + rows + 1);
    copy->bytearray = PyByteArray_FromStringAndSize(NULL, 0);
    if (!piece_hold(self, copy->bytearray)) {
        return false;
    }
    copy->bytes = PyByteArray_AsString(copy->bytearray);
    return true;
}

static bool add_column(piece *self, cells column, double *numbers, known_types *known) {
    const fp_column_kind wanted = piece_next_kind(self);
    column_copy copy = {.numbers = numbers};
    if (wanted == FWDPROP_COLUMN_TEXT && !prepare_text(self, &copy)) {
        return false;
    }
    for (npy_intp row = 0; row < self->rows; row++) {
        __builtin_prefetch(column.data + (row + 4 * ROWS_AHEAD) * column.row_stride);
        __builtin_prefetch(object_at(column, Py_MIN(row + ROWS_AHEAD, self->rows - 1)));
        PyObject *object = object_at(column, row);
        /* Reading a str runs no Python code, so it needs no reference, which would dirty its
         * memory. */
        if (copy.text != NULL && PyUnicode_CheckExact(object)) {
            if (!read_text(self, row, object, &copy)) {
                return false;
            }
            continue;
        }
        Py_INCREF(object);
        const cell_kind kind = kind_of(object, known);
        const bool is_read = kind != FAILED && (kind == VECTOR || wanted == FWDPROP_COLUMN_UNUSED ||
                                                read_cell(self, row, object, kind, &copy));
        Py_DECREF(object);
        if (kind == FAILED && wanted == FWDPROP_COLUMN_UNUSED) {
            PyErr_Clear();
            break;
        }
        if (!is_read || kind == VECTOR) {
            return is_read && add_vectors(self, column);
        }
    }
    return wanted == FWDPROP_COLUMN_UNUSED ? piece_add_unused(self) : add_copy(self, &copy);
}

bool piece_add_objects(piece *self, cells objects) {
    double *numbers = allocate(self, (size_t)(self->rows * objects.width) * sizeof *numbers);
    known_types known = {0};
    for (npy_intp i = 0; i < objects.width && numbers != NULL; i++) {
        if (!add_column(self, objects, numbers + i * self->rows, &known)) {
            return false;
        }
        objects.data += objects.column_stride;
    }
    return numbers != NULL;
}
