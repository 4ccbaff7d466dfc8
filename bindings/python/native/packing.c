#include "packing.h"

#include "result.h"

#include <string.h>

enum { MOST_NAMED_CELLS = 4096 }; /* a larger dict is read in place */

/* Whether it nests only numbers and bare arrays. NumPy would drop the names and masks of others. */
static bool is_plain(PyObject *x, int depth) {
    if (PyFloat_CheckExact(x) || PyLong_CheckExact(x) || PyBool_Check(x) ||
        PyArray_IsScalar(x, Number)) {
        return true;
    }
    if (PyArray_CheckExact(x)) {
        return PyArray_ISNUMBER((PyArrayObject *)x);
    }
    const bool is_list = PyList_CheckExact(x);
    if ((!is_list && !PyTuple_CheckExact(x)) || depth == NPY_MAXDIMS) {
        return false;
    }
    for (Py_ssize_t i = 0; i < Py_SIZE(x); i++) {
        if (!is_plain(is_list ? PyList_GetItem(x, i) : PyTuple_GetItem(x, i), depth + 1)) {
            return false;
        }
    }
    return true;
}

/* One value of a dict: a number, a vector, or a matrix of `rows`. */
typedef struct {
    const char *data;
    PyArray_Descr *dtype;
    int ndim;
    npy_intp rows;
    double number;
} named_value;

/* A vector of one is a column, unless a wider input shows that the dict is a row. */
static bool read_value(PyObject *object, npy_intp width, bool has_vectors, named_value *out) {
    if (PyFloat_CheckExact(object) || PyLong_CheckExact(object)) {
        *out = (named_value){(const char *)&out->number, float64_dtype, 1, 1,
                             PyFloat_AsDouble(object)};
        return width == 1 && (out->number != -1 || !PyErr_Occurred());
    }
    PyArrayObject *array = (PyArrayObject *)object;
    if (!PyArray_CheckExact(object) || !PyArray_IS_C_CONTIGUOUS(array)) {
        return false;
    }
    const int ndim = PyArray_NDIM(array);
    *out = (named_value){PyArray_DATA(array), PyArray_DESCR(array), ndim,
                         ndim == 2 ? PyArray_DIM(array, 0) : 1, 0};
    return has_vectors && (ndim == 1 || ndim == 2) && PyArray_DIM(array, ndim - 1) == width &&
           (out->dtype == float32_dtype || out->dtype == float64_dtype);
}

/* `keys` has a name and a width for each input. NULL unless `x` has just those, with values of one
 * type and rank: a mixture has rules of its own. */
static PyObject *pack_dict(const network_object *network, PyObject *x, PyObject *keys) {
    const npy_intp row_width = network->input_width;
    const Py_ssize_t count = PyTuple_Size(keys);
    PyObject *packed = NULL;
    named_value first = {0};
    npy_intp column = 0;
    for (Py_ssize_t i = 0; i < count && PyDict_Size(x) == count; i++) {
        PyObject *key = PyTuple_GetItem(keys, i);
        const npy_intp width = PyLong_AsSsize_t(PyTuple_GetItem(key, 1));
        PyObject *object = PyDict_GetItem(x, PyTuple_GetItem(key, 0));
        named_value value;
        if (object == NULL || !read_value(object, width, count < row_width, &value) ||
            fp_network_column_kind(network->net, (size_t)column) == FWDPROP_COLUMN_TEXT) {
            break;
        }
        if (i == 0 && value.rows > 0 && value.rows <= MOST_NAMED_CELLS / row_width) {
            first = value;
            packed = new_array(first.dtype, first.ndim,
                               (npy_intp[]){first.rows, row_width} + 2 - first.ndim);
        }
        if (packed == NULL || value.dtype != first.dtype || value.ndim != first.ndim ||
            value.rows != first.rows) {
            break;
        }
        const npy_intp size = PyArray_ITEMSIZE((PyArrayObject *)packed);
        for (npy_intp row = 0; row < value.rows; row++) {
            memcpy(PyArray_BYTES((PyArrayObject *)packed) + (row * row_width + column) * size,
                   value.data + row * width * size, (size_t)(width * size));
        }
        column += width;
    }
    if (column < row_width) {
        PyErr_Clear(); /* the general reader names the cause */
        Py_CLEAR(packed);
    }
    return packed;
}

PyObject *packed_input(network_object *network, PyObject *x) {
    if (!PyDict_CheckExact(x) || network->input_width > MOST_NAMED_CELLS) {
        return !PyArray_CheckExact(x) && is_plain(x, 0) ? PyArray_FromAny(x, NULL, 0, 0, 0, NULL)
                                                        : Py_NewRef(x);
    }
    PyObject *keys = PyObject_GetAttr((PyObject *)network, keys_name);
    if (keys == NULL) {
        return NULL;
    }
    PyObject *packed = pack_dict(network, x, keys);
    Py_DECREF(keys);
    return packed != NULL ? packed : Py_NewRef(x);
}
