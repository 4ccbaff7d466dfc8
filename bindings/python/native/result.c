#include "result.h"

#include <stdlib.h>
#include <string.h>

static bool overlaps_itself(PyArrayObject *array) {
    const int last = PyArray_NDIM(array) - 1;
    const int inner = labs(PyArray_STRIDE(array, 0)) < labs(PyArray_STRIDE(array, last)) ? 0 : last;
    npy_intp extent = PyArray_ITEMSIZE(array);
    for (int i = 0; i <= last; i++) {
        const int axis = i == 0 ? inner : last - inner;
        const npy_intp stride = labs(PyArray_STRIDE(array, axis));
        if (PyArray_DIM(array, axis) > 1 && stride < extent) {
            return true;
        }
        extent += (PyArray_DIM(array, axis) - 1) * stride;
    }
    return false;
}

bool check_out(PyObject *object, result_shape wanted) {
    PyArrayObject *out = (PyArrayObject *)object;
    if (!PyArray_Check(object)) {
        PyErr_Format(PyExc_TypeError, "out must be a NumPy array, not %R", Py_TYPE(object));
    } else if ((PyArray_TYPE(out) != NPY_FLOAT32 && PyArray_TYPE(out) != NPY_FLOAT64) ||
               !PyArray_ISNOTSWAPPED(out)) {
        raise_formatted(FWDPROP_ERROR_ARGUMENT, "out holds %S, but must hold float32 or float64",
                        PyArray_DESCR(out));
    } else if (PyArray_NDIM(out) != wanted.ndim ||
               !PyArray_CompareLists(PyArray_DIMS(out), wanted.dims, wanted.ndim)) {
        PyObject *given = PyArray_IntTupleFromIntp(PyArray_NDIM(out), PyArray_DIMS(out));
        PyObject *right = given == NULL ? NULL : PyArray_IntTupleFromIntp(wanted.ndim, wanted.dims);
        if (right != NULL) {
            raise_formatted(FWDPROP_ERROR_ARGUMENT, "out has shape %R, but the result has shape %R",
                            given, right);
        }
        Py_XDECREF(given);
        Py_XDECREF(right);
    } else if (!PyArray_ISWRITEABLE(out) || !PyArray_ISALIGNED(out)) {
        raise_formatted(FWDPROP_ERROR_ARGUMENT, "out is %s",
                        PyArray_ISWRITEABLE(out) ? "not aligned" : "read-only");
    } else if (!PyArray_IS_C_CONTIGUOUS(out) && overlaps_itself(out)) {
        raise_formatted(FWDPROP_ERROR_ARGUMENT, "out overlaps itself");
    } else {
        return true;
    }
    return false;
}

static void find_span(PyArrayObject *array, uintptr_t *begin, uintptr_t *end) {
    *begin = (uintptr_t)PyArray_DATA(array);
    *end = *begin + (uintptr_t)PyArray_ITEMSIZE(array);
    for (int axis = 0; axis < PyArray_NDIM(array); axis++) {
        const npy_intp reach = (PyArray_DIM(array, axis) - 1) * PyArray_STRIDE(array, axis);
        *(reach < 0 ? begin : end) += (uintptr_t)reach;
    }
}

bool spans_meet(PyArrayObject *a, PyArrayObject *b) {
    uintptr_t begin[2];
    uintptr_t end[2];
    find_span(a, &begin[0], &end[0]);
    find_span(b, &begin[1], &end[1]);
    return begin[0] < end[1] && begin[1] < end[0];
}

/* With one chain of ORs, this would cost a third as much as a tiny network does. */
npy_intp find_classless(const int64_t *classes, npy_intp count) {
    enum { CHAINS = 16 };
    int64_t chains[CHAINS] = {0};
    const npy_intp whole = count - count % CHAINS;
    for (npy_intp i = 0; i < whole; i += CHAINS) {
        for (int j = 0; j < CHAINS; j++) {
            chains[j] |= classes[i + j];
        }
    }
    int64_t signs = 0;
    for (int j = 0; j < CHAINS && whole > 0; j++) {
        signs |= chains[j];
    }
    npy_intp index = signs < 0 ? 0 : whole;
    while (index < count && classes[index] >= 0) {
        index++;
    }
    return index;
}

/* Moves of a constant size need no call. Two, which may overlap, cover up to twice that size. */
static inline bool copy_labels(const int64_t *restrict classes, npy_intp count,
                               const char *restrict labels, size_t size, size_t move,
                               char *restrict target) {
#pragma GCC unroll 4
    for (npy_intp i = 0; i < count; i++, target += size) {
        if (classes[i] < 0) {
            return false;
        }
        const char *label = labels + (size_t)classes[i] * size;
        memcpy(target, label, move);
        if (size != move) {
            memcpy(target + size - move, label + size - move, move);
        }
    }
    return true;
}

bool write_labels(const int64_t *classes, npy_intp count, PyArrayObject *labels, char *target) {
    const char *items = PyArray_DATA(labels);
    const size_t size = (size_t)PyArray_ITEMSIZE(labels);
    return size == 8    ? copy_labels(classes, count, items, 8, 8, target)
           : size <= 2  ? copy_labels(classes, count, items, size, 1, target)
           : size < 8   ? copy_labels(classes, count, items, size, 4, target)
           : size <= 16 ? copy_labels(classes, count, items, size, 8, target)
           : size <= 32 ? copy_labels(classes, count, items, size, 16, target)
           : size <= 64 ? copy_labels(classes, count, items, size, 32, target)
                        : copy_labels(classes, count, items, size, size, target);
}

void write_rows(const char *packed, npy_intp first, npy_intp rows, PyArrayObject *out) {
    const int last = PyArray_NDIM(out) - 1;
    const npy_intp width = PyArray_DIM(out, last);
    const npy_intp across = PyArray_STRIDE(out, last);
    const npy_intp down = PyArray_STRIDE(out, 0);
    const npy_intp size = PyArray_ITEMSIZE(out);
    for (npy_intp column = 0; column < width; column++) {
        char *target = PyArray_BYTES(out) + first * down + column * across;
        const char *source = packed + column * size;
        for (npy_intp row = 0; row < rows; row++, target += down, source += width * size) {
            if (size == sizeof(float)) {
                memcpy(target, source, sizeof(float));
            } else {
                memcpy(target, source, sizeof(double));
            }
        }
    }
}
