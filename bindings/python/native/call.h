/* Running a network on a Python object: in general, and the quick way for a small array. */
#ifndef PYTHON_CALL_H
#define PYTHON_CALL_H

#include "result.h"
#include "task.h"

/* In both, `x` is the input of `owner`, and `v` has further columns for the network that runs.
 * `out` and `v` may be None. */
PyObject *call_run(task work, network_object *owner, PyObject *x, PyObject *out, PyObject *v);

/* False unless they are small arrays of floats. Otherwise `*y` is the result, or NULL with an
 * exception. Unless `lines` is 0, each row of it is a matrix of so many. */
bool call_quickly(const network_object *net, const network_object *owner, PyObject *x, PyObject *v,
                  npy_intp lines, PyObject **y);

#endif
