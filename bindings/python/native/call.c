/* The arguments and results of net(x), classification and trace. Input that matrix_view can't
 * describe goes to Network._run_converted, which comes back here with arrays that it can. */
#include "run.h"

typedef struct {
    int ndim;
    npy_intp dims[2];
} shape;

static PyObject *raise_with_shapes(const char *format, PyArrayObject *array, PyObject *wanted) {
    PyObject *given =
        wanted == NULL ? NULL : PyArray_IntTupleFromIntp(PyArray_NDIM(array), PyArray_DIMS(array));
    if (given != NULL) {
        raise_formatted(FWDPROP_ERROR_ARGUMENT, format, given, wanted, wanted);
    }
    Py_XDECREF(given);
    Py_XDECREF(wanted);
    return NULL;
}

/* One 1-D row gives one 1-D row. A classifier that isn't multilabel has no axis for columns. */
static bool find_result_shape(const network_object *self, PyArrayObject *x, bool of_classes,
                              shape *out) {
    const int ndim = PyArray_NDIM(x);
    const npy_intp *dims = PyArray_DIMS(x);
    const bool is_one_row = ndim == 1 && dims[0] == self->input_width;
    const bool is_empty_list = ndim == 1 && dims[0] == 0;
    if (!is_one_row && !is_empty_list &&
        (ndim < 2 || PyArray_MultiplyList(dims + 1, ndim - 1) != self->input_width)) {
        raise_with_shapes("x has shape %R, but the network takes (rows, %R), or (%R,) for one row",
                          x, PyLong_FromSsize_t(self->input_width));
        return false;
    }
    out->ndim = 0;
    if (!is_one_row) {
        out->dims[out->ndim++] = dims[0];
    }
    if (!of_classes || self->prediction_width > 1) {
        out->dims[out->ndim++] = of_classes ? self->prediction_width : self->output_width;
    }
    return true;
}

static PyObject *new_array(PyArray_Descr *dtype, int ndim, const npy_intp *dims) {
    /* The macro, from older headers, would drive an immortal dtype's count towards overflow. */
    Py_IncRef((PyObject *)dtype);
    return PyArray_NewFromDescr(&PyArray_Type, dtype, ndim, dims, NULL, NULL, 0, NULL);
}

static bool check_disjoint(PyArrayObject *x, PyArrayObject *out) {
    matrix input;
    matrix output;
    if (matrix_view(x, &input) && matrix_view(out, &output) &&
        (input.rows == 0 || !matrix_spans_meet(&input, &output))) {
        return true;
    }
    PyObject *numpy = PyImport_ImportModule("numpy");
    PyObject *shared =
        numpy == NULL ? NULL : PyObject_CallMethod(numpy, "shares_memory", "OO", x, out);
    const int is_shared = shared == NULL ? -1 : PyObject_IsTrue(shared);
    Py_XDECREF(shared);
    Py_XDECREF(numpy);
    if (is_shared > 0) {
        raise_formatted(FWDPROP_ERROR_ARGUMENT, "out overlaps x");
    }
    return is_shared == 0;
}

static PyObject *checked_out(PyArrayObject *x, PyObject *object, const shape *wanted) {
    if (!PyArray_Check(object)) {
        return PyErr_Format(PyExc_TypeError, "out must be a NumPy array, not %R", Py_TYPE(object));
    }
    PyArrayObject *out = (PyArrayObject *)object;
    if (PyArray_TYPE(out) != NPY_FLOAT32 || !PyArray_ISNOTSWAPPED(out)) {
        return raise_formatted(FWDPROP_ERROR_ARGUMENT, "out holds %S, but must hold float32",
                               PyArray_DESCR(out));
    }
    if (PyArray_NDIM(out) != wanted->ndim ||
        !PyArray_CompareLists(PyArray_DIMS(out), wanted->dims, wanted->ndim)) {
        return raise_with_shapes("out has shape %R, but the result has shape %R", out,
                                 PyArray_IntTupleFromIntp(wanted->ndim, wanted->dims));
    }
    if (!PyArray_ISWRITEABLE(out) || !PyArray_ISALIGNED(out)) {
        return raise_formatted(FWDPROP_ERROR_ARGUMENT, "out is %s",
                               PyArray_ISWRITEABLE(out) ? "not aligned" : "read-only");
    }
    return check_disjoint(x, out) ? Py_NewRef(object) : NULL;
}

/* Checks the shape of `x`, and gives `out` once checked or, for None, a new array. */
static PyObject *result_for(const network_object *self, PyArrayObject *x, PyObject *out,
                            bool of_classes) {
    shape wanted;
    if (!find_result_shape(self, x, of_classes, &wanted)) {
        return NULL;
    }
    return out != Py_None
               ? checked_out(x, out, &wanted)
               : new_array(of_classes ? int64_dtype : float32_dtype, wanted.ndim, wanted.dims);
}

PyObject *network_result_for(network_object *self, PyObject *args) {
    PyArrayObject *x = NULL;
    PyObject *out = NULL;
    int of_classes = 0;
    if (!network_is_ready(self) ||
        !PyArg_ParseTuple(args, "O!Op", &PyArray_Type, &x, &out, &of_classes)) {
        return NULL;
    }
    return result_for(self, x, out, of_classes);
}

static bool fill(const network_object *self, const matrix *x, PyArrayObject *result,
                 bool of_classes, npy_intp first_row) {
    if (of_classes) {
        return run_classify(self, x, PyArray_DATA(result), first_row);
    }
    matrix y;
    return matrix_view(result, &y) && run_forward(self, x, &y);
}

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

static PyObject *run(network_object *self, PyObject *x, PyObject *out, bool of_classes,
                     npy_intp first_row) {
    const bool is_sequence = !PyArray_CheckExact(x) && is_plain(x, 0);
    PyObject *input = is_sequence ? PyArray_FromAny(x, NULL, 0, 0, 0, NULL) : Py_NewRef(x);
    if (input == NULL) {
        return NULL;
    }
    matrix view;
    PyObject *result = NULL;
    if (PyArray_CheckExact(input) && matrix_view((PyArrayObject *)input, &view)) {
        result = result_for(self, (PyArrayObject *)input, out, of_classes);
        if (result != NULL && !fill(self, &view, (PyArrayObject *)result, of_classes, first_row)) {
            Py_CLEAR(result);
        }
    } else {
        result = PyObject_CallMethod((PyObject *)self, "_run_converted", "OOO", input, out,
                                     of_classes ? Py_True : Py_False);
    }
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

/* The rows of a small, contiguous float32 array that fits the network, and else 0. */
static npy_intp quick_row_count(const network_object *self, PyObject *object) {
    PyArrayObject *x = (PyArrayObject *)object;
    if (!PyArray_CheckExact(object) || PyArray_DESCR(x) != float32_dtype ||
        !PyArray_CHKFLAGS(x, NPY_ARRAY_CARRAY_RO)) {
        return 0;
    }
    const int ndim = PyArray_NDIM(x);
    if (ndim < 1 || ndim > 2 || PyArray_DIM(x, ndim - 1) != self->input_width) {
        return 0;
    }
    const npy_intp rows = ndim == 2 ? PyArray_DIM(x, 0) : 1;
    return rows <= self->quick_rows ? rows : 0;
}

/* What `run` does, without the generality that would cost as much as a small network. */
static PyObject *run_quickly(const network_object *self, PyArrayObject *x, npy_intp rows) {
    const npy_intp dims[] = {rows, self->output_width};
    PyObject *y = new_array(float32_dtype, PyArray_NDIM(x), dims + 2 - PyArray_NDIM(x));
    if (y == NULL) {
        return NULL;
    }
    const fp_status status =
        fp_forward(self->net, PyArray_DATA(x), (size_t)rows, PyArray_DATA((PyArrayObject *)y));
    if (status != FWDPROP_OK) {
        Py_DECREF(y);
        return raise_last_error(status);
    }
    return y;
}

PyObject *network_call(network_object *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"x", "out", NULL};
    PyObject *x = NULL;
    PyObject *out = Py_None;
    if (!parse_usual_call(args, keywords, &x, &out)) {
        out = Py_None;
        if (!PyArg_ParseTupleAndKeywords(args, keywords, "O|O:Network", names, &x, &out)) {
            return NULL;
        }
    }
    const npy_intp rows = out == Py_None ? quick_row_count(self, x) : 0;
    if (rows > 0) {
        return run_quickly(self, (PyArrayObject *)x, rows);
    }
    return network_is_ready(self) ? run(self, x, out, false, 0) : NULL;
}

PyObject *network_classify(network_object *self, PyObject *args) {
    PyObject *x = NULL;
    Py_ssize_t first_row = 0;
    if (!network_is_ready(self) || !PyArg_ParseTuple(args, "O|n", &x, &first_row)) {
        return NULL;
    }
    if (self->prediction_width == 0) {
        /* Only the library knows why there are no classes. */
        return raise_last_error(fp_classify(self->net, NULL, NULL, 0, 0, 0, NULL, NULL));
    }
    return run(self, x, Py_None, true, first_row);
}

/* Fills `arrays` with every step's Z, then every step's A. */
static bool fill_trace(const network_object *self, PyArrayObject *x, shape dims, PyObject *arrays) {
    const size_t steps = fp_network_step_count(self->net);
    float **stages = PyMem_Calloc(2 * steps, sizeof *stages);
    bool is_well = stages != NULL || PyErr_NoMemory() != NULL;
    for (size_t i = 0; i < 2 * steps && stages != NULL && is_well; i++) {
        dims.dims[dims.ndim - 1] = (npy_intp)fp_network_step_width(self->net, i % steps);
        PyObject *array = new_array(float32_dtype, dims.ndim, dims.dims);
        is_well = array != NULL && PyList_Append(arrays, array) == 0;
        stages[i] = is_well ? PyArray_DATA((PyArrayObject *)array) : NULL;
        Py_XDECREF(array);
    }
    const npy_intp rows = dims.ndim == 2 ? dims.dims[0] : 1;
    is_well = is_well && run_trace(self, PyArray_DATA(x), rows, stages);
    PyMem_Free(stages);
    return is_well;
}

PyObject *network_trace(network_object *self, PyObject *object) {
    if (!network_is_ready(self)) {
        return NULL;
    }
    PyArrayObject *x = (PyArrayObject *)PyArray_FROM_OTF(object, NPY_FLOAT32, NPY_ARRAY_IN_ARRAY);
    shape dims;
    PyObject *arrays = x != NULL && find_result_shape(self, x, false, &dims) ? PyList_New(0) : NULL;
    if (arrays != NULL && !fill_trace(self, x, dims, arrays)) {
        Py_CLEAR(arrays);
    }
    Py_XDECREF((PyObject *)x);
    return arrays;
}
