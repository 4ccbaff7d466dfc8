/* fp_builder as a Python type. Arrays arrive C-contiguous and float32, from _layers.py. */
#include "native.h"

typedef struct {
    const float *values; /* NULL for None */
    size_t count;
} floats;

static int parse_floats(PyObject *object, floats *out) {
    PyArrayObject *array = (PyArrayObject *)object;
    if (object == Py_None) {
        *out = (floats){0};
    } else if (PyArray_Check(object) && PyArray_TYPE(array) == NPY_FLOAT32 &&
               PyArray_ISCARRAY_RO(array)) {
        *out = (floats){PyArray_DATA(array), (size_t)PyArray_SIZE(array)};
    } else {
        PyErr_SetString(PyExc_TypeError, "expected a contiguous float32 array");
        return 0;
    }
    return 1;
}

/* The library takes an array's length on trust. */
static bool holds(floats array, const char *name, size_t count) {
    if (array.values != NULL && array.count != count) {
        raise_formatted(FWDPROP_ERROR_ARGUMENT, "%s has %zu values, but needs %zu", name,
                        array.count, count);
        return false;
    }
    return true;
}

static int builder_init(builder_object *self, PyObject *args, PyObject *keywords) {
    (void)keywords;
    Py_ssize_t width = 0;
    if (!PyArg_ParseTuple(args, "n", &width)) {
        return -1;
    }
    fp_builder_free(self->builder);
    return succeeded(fp_builder_create(width < 0 ? 0 : (size_t)width, &self->builder)) ? 0 : -1;
}

static void builder_dealloc(builder_object *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    fp_builder_free(self->builder);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *add_dense(builder_object *self, PyObject *args) {
    Py_ssize_t inputs = 0;
    floats weights = {0};
    floats bias = {0};
    const char *activation = NULL;
    int is_transposed = 0;
    int has_sender_bias = 0;
    if (!PyArg_ParseTuple(args, "nO&O&zpp", &inputs, parse_floats, &weights, parse_floats, &bias,
                          &activation, &is_transposed, &has_sender_bias)) {
        return NULL;
    }
    const size_t outputs = inputs > 0 ? weights.count / (size_t)inputs : 0;
    if (!holds(bias, "the bias", has_sender_bias ? (size_t)inputs : outputs)) {
        return NULL;
    }
    const unsigned flags = (is_transposed ? FWDPROP_DENSE_TRANSPOSED : 0U) |
                           (has_sender_bias ? FWDPROP_DENSE_SENDER_BIAS : 0U);
    return none_or_raise(fp_builder_add_dense(self->builder, (size_t)inputs, outputs,
                                              weights.values, bias.values, activation, flags));
}

static PyObject *add_activation(builder_object *self, PyObject *args) {
    const char *name = NULL;
    if (!PyArg_ParseTuple(args, "s", &name)) {
        return NULL;
    }
    return none_or_raise(fp_builder_add_activation(self->builder, name));
}

static PyObject *add_elementwise(builder_object *self, PyObject *args) {
    const char *operation = NULL;
    floats operand = {0};
    if (!PyArg_ParseTuple(args, "sO&", &operation, parse_floats, &operand)) {
        return NULL;
    }
    return none_or_raise(
        fp_builder_add_elementwise(self->builder, operation, operand.values, operand.count));
}

static PyObject *add_min_max(builder_object *self, PyObject *args) {
    floats min = {0};
    floats max = {0};
    if (!PyArg_ParseTuple(args, "O&O&", parse_floats, &min, parse_floats, &max) ||
        !holds(max, "max", min.count)) {
        return NULL;
    }
    return none_or_raise(fp_builder_add_min_max(self->builder, min.count, min.values, max.values));
}

static PyObject *add_layer_norm(builder_object *self, PyObject *args) {
    Py_ssize_t width = 0;
    floats scale = {0};
    floats bias = {0};
    float epsilon = 0;
    if (!PyArg_ParseTuple(args, "nO&O&f", &width, parse_floats, &scale, parse_floats, &bias,
                          &epsilon) ||
        !holds(scale, "the scale", (size_t)width) || !holds(bias, "the bias", (size_t)width)) {
        return NULL;
    }
    return none_or_raise(fp_builder_add_layer_norm(self->builder, (size_t)width, scale.values,
                                                   bias.values, epsilon));
}

static PyObject *add_complement(builder_object *self, PyObject *unused) {
    (void)unused;
    return none_or_raise(fp_builder_add_complement(self->builder));
}

static PyMethodDef methods[] = {
    {"add_dense", (PyCFunction)add_dense, METH_VARARGS, NULL},
    {"add_activation", (PyCFunction)add_activation, METH_VARARGS, NULL},
    {"add_elementwise", (PyCFunction)add_elementwise, METH_VARARGS, NULL},
    {"add_min_max", (PyCFunction)add_min_max, METH_VARARGS, NULL},
    {"add_layer_norm", (PyCFunction)add_layer_norm, METH_VARARGS, NULL},
    {"add_complement", (PyCFunction)add_complement, METH_NOARGS, NULL},
    {0},
};

PyType_Spec builder_spec = {
    .name = "fwdprop._native.Builder",
    .basicsize = sizeof(builder_object),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){{Py_tp_init, builder_init},
                             {Py_tp_dealloc, builder_dealloc},
                             {Py_tp_methods, methods},
                             {0}},
};
