/* Lists and small dicts of numbers as one array, which is the quickest input. */
#ifndef PYTHON_PACKING_H
#define PYTHON_PACKING_H

#include "native.h"

/* A new reference to an array that `network` reads as it would `x`, or else to `x` itself. */
PyObject *packed_input(network_object *network, PyObject *x);

#endif
