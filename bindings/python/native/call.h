/* Running a network on a Python object: in general, and the quick way for a small array. */
#ifndef PYTHON_CALL_H
#define PYTHON_CALL_H

#include "result.h"
#include "task.h"

#define STACK_FLOATS 2048

/* `x` is the input of `owner`, and `v` has further columns for the task's network. `out` and `v`
 * may be None. */
PyObject *call_run(task work, network_object *owner, PyObject *x, PyObject *out, PyObject *v);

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

/* What call_run does, without the generality that would cost as much as a small network. Unless
 * `lines` is 0, each row of the result is a matrix of so many. */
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

#endif
