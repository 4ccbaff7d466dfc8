/* fp_builder as a Python type. Arrays arrive C-contiguous, in the type that the library takes. */
#include "native.h"

typedef struct {
    const void *values; /* NULL for None */
    size_t count;
} numbers;

static int parse_numbers(PyObject *object, int type, const char *type_name, numbers *out) {
    PyArrayObject *array = (PyArrayObject *)object;
    if (object == Py_None) {
        *out = (numbers){0};
    } else if (PyArray_Check(object) && PyArray_TYPE(array) == type && PyArray_ISCARRAY_RO(array)) {
        *out = (numbers){PyArray_DATA(array), (size_t)PyArray_SIZE(array)};
    } else {
        PyErr_Format(PyExc_TypeError, "expected a contiguous %s array", type_name);
        return 0;
    }
    return 1;
}

static int parse_floats(PyObject *object, numbers *out) {
    return parse_numbers(object, NPY_FLOAT32, "float32", out);
}

static int parse_doubles(PyObject *object, numbers *out) {
    return parse_numbers(object, NPY_FLOAT64, "float64", out);
}

static int parse_sizes(PyObject *object, numbers *out) {
    return parse_numbers(object, NPY_UINTP, "uintp", out);
}

/* The library takes an array's length on trust. */
static bool holds(numbers array, const char *name, size_t count) {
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
    numbers weights = {0};
    numbers bias = {0};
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
    numbers operand = {0};
    if (!PyArg_ParseTuple(args, "sO&", &operation, parse_floats, &operand)) {
        return NULL;
    }
    return none_or_raise(
        fp_builder_add_elementwise(self->builder, operation, operand.values, operand.count));
}

static PyObject *add_min_max(builder_object *self, PyObject *args) {
    numbers min = {0};
    numbers max = {0};
    if (!PyArg_ParseTuple(args, "O&O&", parse_floats, &min, parse_floats, &max) ||
        !holds(max, "max", min.count)) {
        return NULL;
    }
    return none_or_raise(fp_builder_add_min_max(self->builder, min.count, min.values, max.values));
}

static PyObject *add_layer_norm(builder_object *self, PyObject *args) {
    Py_ssize_t width = 0;
    numbers scale = {0};
    numbers bias = {0};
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

static PyObject *current(builder_object *self, PyObject *unused) {
    (void)unused;
    return Py_BuildValue("nn", (Py_ssize_t)fp_builder_value(self->builder),
                         (Py_ssize_t)fp_builder_width(self->builder));
}

static PyObject *continue_from(builder_object *self, PyObject *args) {
    Py_ssize_t value = 0;
    if (!PyArg_ParseTuple(args, "n", &value)) {
        return NULL;
    }
    return none_or_raise(fp_builder_continue_from(self->builder, (size_t)value));
}

static PyObject *add_constant(builder_object *self, PyObject *args) {
    numbers constant = {0};
    size_t value = 0;
    if (!PyArg_ParseTuple(args, "O&", parse_doubles, &constant) ||
        !succeeded(
            fp_builder_add_constant(self->builder, constant.values, constant.count, &value))) {
        return NULL;
    }
    return PyLong_FromSize_t(value);
}

static PyObject *add_operation(builder_object *self, PyObject *args) {
    const char *operation = NULL;
    numbers operands = {0};
    if (!PyArg_ParseTuple(args, "sO&", &operation, parse_sizes, &operands)) {
        return NULL;
    }
    return none_or_raise(
        fp_builder_add_operation(self->builder, operation, operands.values, operands.count));
}

static PyObject *add_columns(builder_object *self, PyObject *args) {
    numbers columns = {0};
    if (!PyArg_ParseTuple(args, "O&", parse_sizes, &columns)) {
        return NULL;
    }
    return none_or_raise(fp_builder_add_columns(self->builder, columns.values, columns.count));
}

static PyObject *add_encoding(builder_object *self, PyObject *args) {
    numbers categories = {0};
    numbers results = {0};
    numbers unknown = {0};
    if (!PyArg_ParseTuple(args, "O&O&O&", parse_doubles, &categories, parse_doubles, &results,
                          parse_doubles, &unknown) ||
        !holds(results, "results", categories.count) || !holds(unknown, "unknown", 1)) {
        return NULL;
    }
    return none_or_raise(fp_builder_add_encoding(self->builder, categories.values, results.values,
                                                 categories.count, unknown.values));
}

static PyObject *add_text_encoding(builder_object *self, PyObject *args) {
    Py_ssize_t column = 0;
    PyObject *categories = NULL;
    numbers results = {0};
    numbers unknown = {0};
    if (!PyArg_ParseTuple(args, "nO!O&O&", &column, &PyTuple_Type, &categories, parse_doubles,
                          &results, parse_doubles, &unknown) ||
        !holds(results, "results", (size_t)PyTuple_Size(categories)) ||
        !holds(unknown, "unknown", 1)) {
        return NULL;
    }
    const char **texts = PyMem_Calloc(results.count, sizeof *texts);
    if (texts == NULL) {
        return PyErr_NoMemory();
    }
    bool is_added = true;
    for (size_t i = 0; i < results.count && is_added; i++) {
        is_added = PyArg_Parse(PyTuple_GetItem(categories, (Py_ssize_t)i), "z", &texts[i]);
    }
    is_added = is_added && succeeded(fp_builder_add_text_encoding(self->builder, (size_t)column,
                                                                  texts, results.values,
                                                                  results.count, unknown.values));
    PyMem_Free(texts);
    return is_added ? Py_NewRef(Py_None) : NULL;
}

static PyObject *add_interpolation(builder_object *self, PyObject *args) {
    Py_ssize_t curves = 0;
    numbers x = {0};
    numbers y = {0};
    if (!PyArg_ParseTuple(args, "nO&O&", &curves, parse_doubles, &x, parse_doubles, &y) ||
        !holds(y, "y", x.count)) {
        return NULL;
    }
    const size_t knots = curves > 0 ? x.count / (size_t)curves : 0;
    return none_or_raise(
        fp_builder_add_interpolation(self->builder, (size_t)curves, knots, x.values, y.values));
}

static PyMethodDef methods[] = {
    {"add_dense", (PyCFunction)add_dense, METH_VARARGS, NULL},
    {"add_activation", (PyCFunction)add_activation, METH_VARARGS, NULL},
    {"add_elementwise", (PyCFunction)add_elementwise, METH_VARARGS, NULL},
    {"add_min_max", (PyCFunction)add_min_max, METH_VARARGS, NULL},
    {"add_layer_norm", (PyCFunction)add_layer_norm, METH_VARARGS, NULL},
    {"add_complement", (PyCFunction)add_complement, METH_NOARGS, NULL},
    {"current", (PyCFunction)current, METH_NOARGS, NULL},
    {"continue_from", (PyCFunction)continue_from, METH_VARARGS, NULL},
    {"add_constant", (PyCFunction)add_constant, METH_VARARGS, NULL},
    {"add_operation", (PyCFunction)add_operation, METH_VARARGS, NULL},
    {"add_columns", (PyCFunction)add_columns, METH_VARARGS, NULL},
    {"add_encoding", (PyCFunction)add_encoding, METH_VARARGS, NULL},
    {"add_text_encoding", (PyCFunction)add_text_encoding, METH_VARARGS, NULL},
    {"add_interpolation", (PyCFunction)add_interpolation, METH_VARARGS, NULL},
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
