/* The arrays that a call fills. */
#ifndef PYTHON_RESULT_H
#define PYTHON_RESULT_H

#include "native.h"

typedef struct {
    int ndim;
    npy_intp dims[2];
} result_shape;

static inline PyObject *new_array(PyArray_Descr *dtype, int ndim, const npy_intp *dims) {
    /* The macro, from older headers, would drive an immortal dtype's count towards overflow. */
    Py_IncRef((PyObject *)dtype);
    return PyArray_NewFromDescr(&PyArray_Type, dtype, ndim, dims, NULL, NULL, 0, NULL);
}

/* False, with an exception, unless outputs of this shape can be written to `object`. */
bool check_out(PyObject *object, result_shape wanted);

/* Whether the ranges of their addresses meet. */
bool spans_meet(PyArrayObject *a, PyArrayObject *b);

/* The index of the first class that is negative, or `count`. */
npy_intp find_classless(const int64_t *classes, npy_intp count);

/* Copies each class's item of `labels` to `target`. False if a class is negative. */
bool write_labels(const int64_t *classes, npy_intp count, PyArrayObject *labels, char *target);

/* Copies packed rows to those of `out` from `first` on. None of these three needs the GIL. */
void write_rows(const char *packed, npy_intp first, npy_intp rows, PyArrayObject *out);

#endif
