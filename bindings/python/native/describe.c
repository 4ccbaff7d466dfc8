/* The library's getters, gathered into plain Python values. */
#include "native.h"

typedef PyObject *item_getter(network_object *self, size_t group, size_t index);

static PyObject *tuple_of(network_object *self, item_getter *get, size_t group, size_t count) {
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; i < count && tuple != NULL; i++) {
        PyObject *item = get(self, group, i);
        if (item == NULL || PyTuple_SetItem(tuple, (Py_ssize_t)i, item) < 0) {
            Py_CLEAR(tuple);
        }
    }
    return tuple;
}

/* Text from a model file need not be valid UTF-8. */
static PyObject *text_of(const char *text) { return PyUnicode_FromFormat("%s", text); }

static PyObject *label(network_object *self, size_t unused, size_t index) {
    (void)unused;
    const char *text = fp_network_label(self->net, index);
    return fp_network_label_kind(self->net) == FWDPROP_LABELS_INTEGER
               ? PyLong_FromString(text, NULL, 10)
               : text_of(text);
}

static PyObject *port(network_object *self, size_t side, size_t index) {
    return Py_BuildValue("Nn", text_of(fp_network_port_name(self->net, (fp_side)side, index)),
                         (Py_ssize_t)fp_network_port_width(self->net, (fp_side)side, index));
}

static PyObject *ports(network_object *self, fp_side side) {
    return tuple_of(self, port, side, fp_network_port_count(self->net, side));
}

static PyObject *feature_name(network_object *self, size_t unused, size_t column) {
    (void)unused;
    return text_of(fp_network_feature_name(self->net, column));
}

static PyObject *metadata_entry(network_object *self, size_t unused, size_t index) {
    (void)unused;
    return Py_BuildValue("NN", text_of(fp_network_metadata_key(self->net, index)),
                         text_of(fp_network_metadata_value(self->net, index)));
}

PyObject *network_metadata(network_object *self, PyObject *unused) {
    (void)unused;
    size_t count = 0;
    while (fp_network_metadata_key(self->net, count) != NULL) {
        count++;
    }
    return tuple_of(self, metadata_entry, 0, count);
}

PyObject *network_describe(network_object *self, PyObject *unused) {
    (void)unused;
    if (!network_is_ready(self)) {
        return NULL;
    }
    const bool has_names = fp_network_feature_name(self->net, 0) != NULL;
    return Py_BuildValue(
        "nsNNN", (Py_ssize_t)fp_network_parameter_count(self->net), fp_network_isa(self->net),
        ports(self, FWDPROP_INPUT), ports(self, FWDPROP_OUTPUT),
        tuple_of(self, feature_name, 0, has_names ? (size_t)self->input_width : 0));
}

PyObject *network_describe_classes(network_object *self, PyObject *unused) {
    (void)unused;
    if (!network_is_ready(self)) {
        return NULL;
    }
    return Py_BuildValue("iiN", (int)fp_network_decision(self->net),
                         fp_network_decision_is_known(self->net),
                         tuple_of(self, label, 0, fp_network_label_count(self->net)));
}

/* An array of positions, or None if the table goes by position. */
PyObject *network_match_columns(network_object *self, PyObject *names) {
    const Py_ssize_t count = network_is_ready(self) ? PyTuple_Size(names) : -1;
    const char **columns = count < 0 ? NULL : texts_of(names);
    PyObject *positions =
        columns == NULL ? NULL : PyArray_SimpleNew(1, &self->input_width, NPY_INTP);
    PyObject *result = NULL;
    int by_name = 0;
    if (positions != NULL &&
        succeeded(fp_network_match_columns(self->net, columns, (size_t)count,
                                           PyArray_DATA((PyArrayObject *)positions), &by_name))) {
        result = Py_NewRef(by_name ? positions : Py_None);
    }
    Py_XDECREF(positions);
    PyMem_Free(columns);
    return result;
}

/* A read-only array over the network's own memory, which it keeps alive. */
static PyObject *view_of(network_object *self, const float *values, int ndim, npy_intp *shape) {
    if (values == NULL) {
        Py_RETURN_NONE;
    }
    PyObject *array = PyArray_New(&PyArray_Type, ndim, shape, NPY_FLOAT32, NULL, (void *)values, 0,
                                  NPY_ARRAY_CARRAY_RO, NULL);
    if (array != NULL && PyArray_SetBaseObject((PyArrayObject *)array, Py_NewRef(self)) < 0) {
        Py_CLEAR(array);
    }
    return array;
}

static PyObject *source(network_object *self, size_t step, size_t index) {
    return PyLong_FromSize_t(fp_network_step_source(self->net, step, index));
}

static PyObject *step(network_object *self, size_t unused, size_t index) {
    (void)unused;
    const fp_network *net = self->net;
    const size_t first = fp_network_step_source(net, index, 0);
    npy_intp shape[] = {
        first == 0 ? self->input_width : (npy_intp)fp_network_step_width(net, first - 1),
        (npy_intp)fp_network_step_width(net, index),
    };
    return Py_BuildValue("ssnNNNs", fp_network_step_kind(net, index),
                         fp_network_step_activation(net, index), shape[1],
                         tuple_of(self, source, index, fp_network_step_source_count(net, index)),
                         view_of(self, fp_network_step_weights(net, index), 2, shape),
                         view_of(self, fp_network_step_bias(net, index), 1, &shape[1]),
                         fp_network_step_precision(net, index));
}

PyObject *network_steps(network_object *self, PyObject *unused) {
    (void)unused;
    return network_is_ready(self) ? tuple_of(self, step, 0, fp_network_step_count(self->net))
                                  : NULL;
}

PyObject *network_plan(network_object *self, PyObject *args) {
    Py_ssize_t rows = 0;
    if (!network_is_ready(self) || !PyArg_ParseTuple(args, "n", &rows)) {
        return NULL;
    }
    if (rows < 0) {
        return raise_formatted(FWDPROP_ERROR_ARGUMENT, "rows is %zd, below zero", rows);
    }
    return Py_BuildValue("sn", fp_network_engine(self->net, (size_t)rows),
                         (Py_ssize_t)fp_network_threads(self->net, (size_t)rows));
}
