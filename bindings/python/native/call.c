/* The arguments of net(x) and its kin. Network._table_of opens whatever is not a bare array. */
#include "call.h"

#include "packing.h"

#include <string.h>

/* In the shape of a Table, a width that only describing its columns tells. */
#define ANY_WIDTH (-1)
#define STACK_FLOATS 2048
#define STACK_CLASSES 256

/* One 1-D row gives one 1-D row. */
static bool set_shape(source *from, int ndim, const npy_intp *dims) {
    const npy_intp width = ndim == 1  ? dims[0]
                           : ndim > 1 ? PyArray_MultiplyList(dims + 1, ndim - 1)
                                      : 0;
    const bool is_empty_list = ndim == 1 && width == 0;
    if (width != from->owner->input_width && width != ANY_WIDTH && !is_empty_list) {
        return refuse_shape(from->owner, PyArray_IntTupleFromIntp(ndim, dims));
    }
    from->is_one_row = ndim == 1 && !is_empty_list;
    from->rows = from->is_one_row ? 1 : dims[0];
    return true;
}

static const npy_intp *indices_of(PyObject *object, npy_intp *count) {
    PyArrayObject *array = (PyArrayObject *)object;
    if (!PyArray_Check(object) || PyArray_TYPE(array) != NPY_INTP || PyArray_NDIM(array) != 1 ||
        !PyArray_ISCARRAY_RO(array) || (*count >= 0 && PyArray_DIM(array, 0) != *count)) {
        PyErr_SetString(PyExc_TypeError, "picks must be equally long arrays of intp");
        return NULL;
    }
    *count = PyArray_DIM(array, 0);
    return PyArray_DATA(array);
}

/* From a Table of _tables.py. */
static bool set_table(source *from, PyObject *table) {
    PyObject *sizes = NULL;
    PyObject *parts = Py_None;
    PyObject *columns = Py_None;
    int order = 0;
    if (!PyArg_ParseTuple(table, "OO!OiOO", &sizes, &PyList_Type, &from->parts, &from->names,
                          &order, &parts, &columns)) {
        return false;
    }
    from->names = from->names == Py_None ? NULL : from->names;
    from->order = (entry_order)order;
    from->entries = parts == Py_None ? PyList_Size(from->parts) : -1;
    if (parts != Py_None &&
        ((from->picked_parts = indices_of(parts, &from->entries)) == NULL ||
         (from->picked_columns = indices_of(columns, &from->entries)) == NULL)) {
        return false;
    }
    npy_intp dims[NPY_MAXDIMS];
    const int ndim = PyArray_IntpFromSequence(sizes, dims, NPY_MAXDIMS);
    return ndim >= 0 && set_shape(from, Py_MIN(ndim, NPY_MAXDIMS), dims);
}

/* The rows of a small, contiguous array of this type and width, and else 0. */
static inline npy_intp quick_row_count(const network_object *self, PyObject *object,
                                       const PyArray_Descr *dtype, npy_intp width) {
    PyArrayObject *x = (PyArrayObject *)object;
    if (!PyArray_CheckExact(object) || PyArray_DESCR(x) != dtype ||
        !PyArray_CHKFLAGS(x, NPY_ARRAY_CARRAY_RO)) {
        return 0;
    }
    const int ndim = PyArray_NDIM(x);
    if (ndim < 1 || ndim > 2 || PyArray_DIM(x, ndim - 1) != width) {
        return 0;
    }
    const npy_intp rows = ndim == 2 ? PyArray_DIM(x, 0) : 1;
    return rows <= self->quick_rows ? rows : 0;
}

/* What call_run does, without the generality that would cost as much as a small network. */
static inline PyObject *run_quickly(const network_object *self, const float *x, int ndim,
                                    npy_intp rows, npy_intp lines) {
    const npy_intp dims[] = {rows, lines > 0 ? lines : self->output_width,
                             lines > 0 ? self->output_width / lines : 0};
    PyObject *y = new_array(float32_dtype, ndim + (lines > 0), dims + 2 - ndim);
    if (y == NULL) {
        return NULL;
    }
    const fp_status status =
        fp_forward(self->net, x, (size_t)rows, PyArray_DATA((PyArrayObject *)y));
    if (status != FWDPROP_OK) {
        Py_DECREF(y);
        return raise_last_error(status);
    }
    return y;
}

/* As quick_row_count, for float32 or, if `net` would round that at once, float64. */
static npy_intp real_row_count(const network_object *net, PyObject *x, npy_intp width) {
    const npy_intp rows = quick_row_count(net, x, float32_dtype, width);
    return rows == 0 && net->rounds_input ? quick_row_count(net, x, float64_dtype, width) : rows;
}

static void copy_columns(PyArrayObject *from, npy_intp rows, npy_intp width, float *target,
                         npy_intp stride) {
    enum { NARROW = 4 }; /* such rows are not worth a call of memcpy */
    const float *floats = PyArray_DATA(from);
    const double *doubles = PyArray_DATA(from);
    if (PyArray_DESCR(from) == float64_dtype) {
        for (npy_intp row = 0; row < rows; row++) {
            for (npy_intp column = 0; column < width; column++) {
                target[row * stride + column] = (float)doubles[row * width + column];
            }
        }
        return;
    }
    for (npy_intp column = 0; column < width && width <= NARROW; column++) {
        for (npy_intp row = 0; row < rows; row++) {
            target[row * stride + column] = floats[row * width + column];
        }
    }
    for (npy_intp row = 0; row < rows && width > NARROW; row++) {
        memcpy(target + row * stride, floats + row * width, (size_t)width * sizeof *target);
    }
}

/* A float64 row is what simulators and lists give, and a table would double the time of its call.
 */
bool call_quickly(const network_object *net, const network_object *owner, PyObject *x, PyObject *v,
                  npy_intp lines, PyObject **y) {
    PyArrayObject *array = (PyArrayObject *)x;
    const npy_intp left = owner->input_width;
    const npy_intp right = net->input_width - left;
    const npy_intp rows = real_row_count(net, x, left);
    if (rows > 0 && right == 0 && PyArray_DESCR(array) == float32_dtype) {
        *y = run_quickly(net, PyArray_DATA(array), PyArray_NDIM(array), rows, lines);
        return true;
    }
    if (rows == 0 || (right > 0 && real_row_count(net, v, right) != rows) ||
        rows * (left + right) > STACK_FLOATS) {
        return false;
    }
    _Alignas(64) float both[STACK_FLOATS];
    copy_columns(array, rows, left, both, left + right);
    if (right > 0) {
        copy_columns((PyArrayObject *)v, rows, right, both + left, left + right);
    }
    *y = run_quickly(net, both, PyArray_NDIM(array), rows, lines);
    return true;
}

static PyObject *columns_of(PyObject *v, npy_intp rows, npy_intp width) {
    PyArrayObject *array = (PyArrayObject *)v;
    if (PyArray_CheckExact(v) && PyArray_ISFLOAT(array) && PyArray_NDIM(array) == 2 &&
        PyArray_DIM(array, 0) == rows && PyArray_DIM(array, 1) == width) {
        return Py_NewRef(v);
    }
    PyObject *dims = Py_BuildValue("nn", rows, width);
    PyObject *columns = dims == NULL ? NULL : call_cells("spread", v, dims);
    Py_XDECREF(dims);
    return columns;
}

static PyObject *run_beside(task work, source *from, PyObject *v) {
    PyObject *columns =
        columns_of(v, from->rows, work.network->input_width - from->owner->input_width);
    from->beside = (PyArrayObject *)columns;
    PyObject *result = columns == NULL ? NULL : task_run(work, from);
    Py_XDECREF(columns);
    return result;
}

PyObject *call_run(task work, network_object *owner, PyObject *x, PyObject *out, PyObject *v) {
    source from = {.owner = owner, .out = out == Py_None ? NULL : (PyArrayObject *)out};
    /* A copy would hide that `out` overlaps one of a dict's arrays. */
    PyObject *input =
        out != Py_None && PyDict_CheckExact(x) ? Py_NewRef(x) : packed_input(owner, x);
    if (input == NULL) {
        return NULL;
    }
    PyArrayObject *array = (PyArrayObject *)input;
    PyObject *y = NULL;
    if (work.kind == TASK_FORWARD && work.network == owner && out == Py_None &&
        call_quickly(owner, owner, input, v, 0, &y)) {
        Py_DECREF(input);
        return y;
    }
    PyObject *table = NULL;
    bool is_open = false;
    if (is_readable_array(input, false) && !PyArray_ISOBJECT(array)) {
        from.array = input;
        from.entries = 1;
        is_open = set_shape(&from, PyArray_NDIM(array), PyArray_DIMS(array));
    } else {
        table = PyObject_CallMethodObjArgs((PyObject *)owner, table_of_name, input,
                                           v == Py_None ? Py_True : Py_False, NULL);
        is_open = table != NULL && set_table(&from, table);
    }
    PyObject *result = !is_open       ? NULL
                       : v == Py_None ? task_run(work, &from)
                                      : run_beside(work, &from, v);
    Py_XDECREF(table);
    Py_DECREF(input);
    return result;
}

/* PyArg_ParseTupleAndKeywords would cost more than a small network does. */
static bool parse_usual_call(PyObject *args, PyObject *keywords, PyObject **x, PyObject **out) {
    const Py_ssize_t count = Py_SIZE(args);
    if (keywords == NULL && count == 2) {
        *out = PyTuple_GetItem(args, 1);
    } else if (keywords != NULL && count == 1 && PyDict_Size(keywords) == 1) {
        Py_ssize_t position = 0;
        PyObject *name = NULL;
        if (!PyDict_Next(keywords, &position, &name, out) || name != out_keyword) {
            return false;
        }
    } else if (keywords != NULL || count != 1) {
        return false;
    }
    *x = PyTuple_GetItem(args, 0);
    return true;
}

/* Out of line, to keep its set-up off the path of the usual call. */
__attribute__((noinline)) static PyObject *call_generally(network_object *self, PyObject *args,
                                                          PyObject *keywords) {
    static char *names[] = {"x", "out", NULL};
    PyObject *x = NULL;
    PyObject *out = Py_None;
    if (!parse_usual_call(args, keywords, &x, &out)) {
        out = Py_None;
        if (!PyArg_ParseTupleAndKeywords(args, keywords, "O|O:Network", names, &x, &out)) {
            return NULL;
        }
    }
    const npy_intp rows = quick_row_count(self, x, float32_dtype, self->input_width);
    PyArrayObject *input = (PyArrayObject *)x;
    PyArrayObject *y = (PyArrayObject *)out;
    if (rows > 0 && quick_row_count(self, out, float32_dtype, self->output_width) == rows &&
        PyArray_NDIM(y) == PyArray_NDIM(input) && PyArray_ISWRITEABLE(y)) {
        return succeeded(fp_forward(self->net, PyArray_DATA(input), (size_t)rows, PyArray_DATA(y)))
                   ? Py_NewRef(out)
                   : NULL;
    }
    return network_is_ready(self)
               ? call_run((task){.kind = TASK_FORWARD, .network = self}, self, x, out, Py_None)
               : NULL;
}

PyObject *network_call(network_object *self, PyObject *args, PyObject *keywords) {
    if (keywords == NULL && Py_SIZE(args) == 1) {
        PyArrayObject *x = (PyArrayObject *)PyTuple_GetItem(args, 0);
        const npy_intp rows =
            quick_row_count(self, (PyObject *)x, float32_dtype, self->input_width);
        if (rows > 0) {
            return run_quickly(self, PyArray_DATA(x), PyArray_NDIM(x), rows, 0);
        }
    }
    return call_generally(self, args, keywords);
}

static bool fits_classes(const network_object *self, PyObject *object) {
    PyArrayObject *labels = (PyArrayObject *)object;
    return PyArray_CheckExact(object) && PyArray_IS_C_CONTIGUOUS(labels) &&
           (PyArray_ISNUMBER(labels) || PyArray_ISSTRING(labels)) && PyArray_NDIM(labels) == 1 &&
           PyArray_ITEMSIZE(labels) > 0 && PyArray_DIM(labels, 0) > 0 &&
           (size_t)PyArray_DIM(labels, 0) == fp_network_label_count(self->net);
}

/* As run_quickly. NULL without an exception if a row has no class, which call_run then explains. */
static PyObject *classify_quickly(const network_object *self, PyArrayObject *x, npy_intp rows,
                                  PyArrayObject *labels) {
    int64_t classes[STACK_CLASSES];
    const npy_intp count = rows * self->prediction_width;
    if (fp_classify(self->net, NULL, PyArray_DATA(x), self->input_width, 1, (size_t)rows, NULL,
                    classes) != FWDPROP_OK ||
        find_classless(classes, count) < count) {
        return NULL;
    }
    const int first_axis = 2 - PyArray_NDIM(x);
    const npy_intp dims[] = {rows, self->prediction_width};
    PyArrayObject *result =
        (PyArrayObject *)new_array(labels != NULL ? PyArray_DESCR(labels) : int64_dtype,
                                   1 + (dims[1] > 1) - first_axis, dims + first_axis);
    if (result != NULL && labels != NULL) {
        write_labels(classes, count, labels, PyArray_DATA(result));
    } else if (result != NULL) {
        memcpy(PyArray_DATA(result), classes, (size_t)count * sizeof *classes);
    }
    return (PyObject *)result;
}

PyObject *network_classify(network_object *self, PyObject *const *args, Py_ssize_t count) {
    if (!network_is_ready(self)) {
        return NULL;
    }
    if (count != 2 || (args[1] != Py_None && !fits_classes(self, args[1]))) {
        return PyErr_Format(PyExc_TypeError, "expected x, and None or an array of the labels");
    }
    if (self->prediction_width == 0) {
        /* Only the library knows why there are no classes. */
        return raise_last_error(fp_classify(self->net, NULL, NULL, 0, 0, 0, NULL, NULL));
    }
    const task work = {TASK_CLASSIFY, self, args[1] == Py_None ? NULL : (PyArrayObject *)args[1],
                       NULL};
    const npy_intp rows = quick_row_count(self, args[0], float32_dtype, self->input_width);
    PyObject *found = rows > 0 && rows * self->prediction_width <= STACK_CLASSES
                          ? classify_quickly(self, (PyArrayObject *)args[0], rows, work.labels)
                          : NULL;
    return found != NULL || PyErr_Occurred() ? found
                                             : call_run(work, self, args[0], Py_None, Py_None);
}

PyObject *network_trace(network_object *self, PyObject *x) {
    return network_is_ready(self)
               ? call_run((task){.kind = TASK_TRACE, .network = self}, self, x, Py_None, Py_None)
               : NULL;
}

PyObject *network_compare(network_object *self, PyObject *args) {
    PyObject *x = NULL;
    task work = {.kind = TASK_COMPARE, .network = self};
    return network_is_ready(self) && PyArg_ParseTuple(args, "Os", &x, &work.precision)
               ? call_run(work, self, x, Py_None, Py_None)
               : NULL;
}
