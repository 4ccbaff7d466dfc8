/* The base type of fwdprop.Network: making, saving and releasing an fp_network. */
#include "native.h"

/* Some microseconds of work. Below it, winning the GIL back can cost more than the call. */
#define QUICK_WORK ((npy_intp)1 << 18)
/* What one activation costs, in multiply-adds. */
#define VALUE_WORK 16

typedef fp_status names_setter(fp_options *options, const char *const *names, size_t count);

static bool set_names(fp_options *options, names_setter *set, PyObject *tuple) {
    if (tuple == NULL || tuple == Py_None) {
        return true;
    }
    const char **names = PyTuple_Size(tuple) < 0 ? NULL : texts_of(tuple);
    const bool is_set =
        names != NULL && succeeded(set(options, names, (size_t)PyTuple_Size(tuple)));
    PyMem_Free(names);
    return is_set;
}

static fp_status set_text_labels(fp_options *options, const char *const *labels, size_t count) {
    return fp_options_set_labels(options, FWDPROP_LABELS_TEXT, labels, count);
}

static fp_status set_integer_labels(fp_options *options, const char *const *labels, size_t count) {
    return fp_options_set_labels(options, FWDPROP_LABELS_INTEGER, labels, count);
}

/* From (engine, threads, precision, decision, labels are integers, labels, feature names[, outputs,
 * activations, layers, deterministic]). None, 0 threads and the decision -1 leave the default. */
static fp_options *options_of(PyObject *tuple) {
    const char *engine = NULL;
    Py_ssize_t threads = 0;
    const char *precision = NULL;
    int decision = 0;
    int are_integers = 0;
    PyObject *labels = NULL;
    PyObject *feature_names = NULL;
    PyObject *outputs = NULL;
    PyObject *activations = NULL;
    PyObject *layers = NULL;
    int is_deterministic = 0;
    fp_options *options = NULL;
    if (PyArg_ParseTuple(tuple, "znsipOO|OOOp", &engine, &threads, &precision, &decision,
                         &are_integers, &labels, &feature_names, &outputs, &activations, &layers,
                         &is_deterministic) &&
        succeeded(fp_options_create(&options)) &&
        (engine == NULL || succeeded(fp_options_set_engine(options, engine))) &&
        (threads == 0 || succeeded(fp_options_set_threads(options, (size_t)threads))) &&
        succeeded(fp_options_set_precision(options, precision)) &&
        succeeded(fp_options_set_deterministic(options, is_deterministic)) &&
        (decision < 0 || succeeded(fp_options_set_decision(options, (fp_decision)decision))) &&
        set_names(options, are_integers ? set_integer_labels : set_text_labels, labels) &&
        set_names(options, fp_options_set_feature_names, feature_names) &&
        set_names(options, fp_options_set_outputs, outputs) &&
        set_names(options, fp_options_set_activations, activations) &&
        set_names(options, fp_options_set_layers, layers)) {
        return options;
    }
    fp_options_free(options);
    return NULL;
}

static PyObject *adopt(network_object *self, fp_status status, fp_network *net) {
    if (status != FWDPROP_OK) {
        return raise_last_error(status);
    }
    if (self->net != NULL) {
        fp_network_free(net);
        return raise_formatted(FWDPROP_ERROR_ARGUMENT, "a network is immutable; make a new one");
    }
    size_t values = fp_network_input_width(net);
    for (size_t i = 0; i < fp_network_step_count(net); i++) {
        values += fp_network_step_width(net, i);
    }
    self->net = net;
    self->input_width = (npy_intp)fp_network_input_width(net);
    self->output_width = (npy_intp)fp_network_output_width(net);
    self->prediction_width = (npy_intp)fp_network_prediction_width(net);
    self->row_work = (npy_intp)(fp_network_operation_count(net) + VALUE_WORK * values);
    self->quick_rows = QUICK_WORK / self->row_work;
    self->rounds_input = fp_network_rounds_input(net) != 0;
    Py_RETURN_NONE;
}

bool network_is_ready(const network_object *self) {
    if (self->net == NULL) {
        raise_formatted(FWDPROP_ERROR_ARGUMENT, "this network was never built or loaded");
    }
    return self->net != NULL;
}

/* The source is a Builder, the bytes of a model, or a path as str. */
static PyObject *network_make(network_object *self, PyObject *args) {
    PyObject *source = NULL;
    PyObject *settings = NULL;
    PyObject *path = NULL;
    if (!PyArg_ParseTuple(args, "OO!", &source, &PyTuple_Type, &settings)) {
        return NULL;
    }
    const char *data = NULL;
    size_t size = 0;
    if (PyBytes_Check(source)) {
        data = PyBytes_AsString(source);
        size = (size_t)PyBytes_Size(source);
    } else if (Py_TYPE(source) != builder_type) {
        if (!PyUnicode_FSConverter(source, &path)) {
            return NULL;
        }
        data = PyBytes_AsString(path);
    }
    fp_options *options = options_of(settings);
    PyObject *result = NULL;
    if (options != NULL) {
        fp_network *net = NULL;
        PyThreadState *thread = PyEval_SaveThread();
        const fp_status status =
            path != NULL   ? fp_network_load(data, options, &net)
            : data != NULL ? fp_network_load_memory(data, size, options, &net)
                           : fp_builder_build(((builder_object *)source)->builder, options, &net);
        PyEval_RestoreThread(thread);
        result = adopt(self, status, net);
    }
    fp_options_free(options);
    Py_XDECREF(path);
    return result;
}

/* Makes `self` a derivative of the first argument, by an array of columns or None for all. */
static PyObject *network_derive(network_object *self, PyObject *args) {
    network_object *source = NULL;
    int kind = 0;
    PyObject *chosen = NULL;
    unsigned flags = 0;
    if (!PyArg_ParseTuple(args, "O!iOI", network_type, &source, &kind, &chosen, &flags) ||
        !network_is_ready(source)) {
        return NULL;
    }
    PyArrayObject *columns =
        chosen == Py_None
            ? NULL
            : (PyArrayObject *)PyArray_FROM_OTF(chosen, NPY_UINTP, NPY_ARRAY_IN_ARRAY);
    if (chosen != Py_None && columns == NULL) {
        return NULL;
    }
    const size_t *inputs = columns != NULL ? PyArray_DATA(columns) : NULL;
    const size_t count = columns != NULL ? (size_t)PyArray_SIZE(columns) : 0;
    fp_network *net = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const fp_status status =
        fp_network_derive(source->net, (fp_derivative)kind, inputs, count, flags, &net);
    PyEval_RestoreThread(thread);
    Py_XDECREF((PyObject *)columns);
    return adopt(self, status, net);
}

static PyObject *network_save(network_object *self, PyObject *argument) {
    PyObject *path = NULL;
    if (!network_is_ready(self) || !PyUnicode_FSConverter(argument, &path)) {
        return NULL;
    }
    const char *text = PyBytes_AsString(path);
    PyThreadState *thread = PyEval_SaveThread();
    const fp_status status = fp_network_save(self->net, text);
    PyEval_RestoreThread(thread);
    Py_DECREF(path);
    return none_or_raise(status);
}

static PyObject *network_to_bytes(network_object *self, PyObject *unused) {
    (void)unused;
    if (!network_is_ready(self)) {
        return NULL;
    }
    void *buffer = NULL;
    size_t size = 0;
    PyThreadState *thread = PyEval_SaveThread();
    const fp_status status = fp_network_save_memory(self->net, &buffer, &size);
    PyEval_RestoreThread(thread);
    PyObject *bytes =
        succeeded(status) ? PyBytes_FromStringAndSize(buffer, (Py_ssize_t)size) : NULL;
    fp_buffer_free(buffer);
    return bytes;
}

static void network_dealloc(network_object *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    fp_network_free(self->net);
    for (int kind = 0; kind < DERIVATIVE_KINDS; kind++) {
        PyObject *derivative = self->derivatives[kind];
        Py_XDECREF(derivative);
    }
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static PyMethodDef methods[] = {
    {"save", (PyCFunction)network_save, METH_O,
     "save($self, path, /)\n--\n\n"
     "Write standard ONNX. On failure, a file that was at `path` is left as it was."},
    {"to_bytes", (PyCFunction)network_to_bytes, METH_NOARGS,
     "to_bytes($self, /)\n--\n\nReturn the network as standard ONNX, which `load` accepts."},
    {"jacobian", (PyCFunction)(void (*)(void))network_jacobian, METH_VARARGS | METH_KEYWORDS,
     "jacobian($self, /, x, inputs=None)\n--\n\n"
     "Return the derivatives of the outputs by the inputs, as (rows, outputs, inputs).\n\n"
     "`inputs` chooses some: a slice, column numbers, or the names of inputs or features."},
    {"vjp", (PyCFunction)(void (*)(void))network_vjp, METH_VARARGS | METH_KEYWORDS,
     "vjp($self, /, x, v, inputs=None)\n--\n\n"
     "Return v times the Jacobian, as (rows, inputs). One 1-D `v` serves all rows."},
    {"jvp", (PyCFunction)(void (*)(void))network_jvp, METH_VARARGS | METH_KEYWORDS,
     "jvp($self, /, x, u, inputs=None)\n--\n\n"
     "Return the Jacobian times u, as (rows, outputs). One 1-D `u` serves all rows."},
    {"hessian", (PyCFunction)(void (*)(void))network_hessian, METH_VARARGS | METH_KEYWORDS,
     "hessian($self, /, x, v=None, inputs=None)\n--\n\n"
     "Return the Hessian of v·f, as (rows, inputs, inputs). One output needs no `v`."},
    {"_make", (PyCFunction)network_make, METH_VARARGS, NULL},
    {"_derive", (PyCFunction)network_derive, METH_VARARGS, NULL},
    {"_compare", (PyCFunction)network_compare, METH_VARARGS, NULL},
    {"_describe", (PyCFunction)network_describe, METH_NOARGS, NULL},
    {"_describe_classes", (PyCFunction)network_describe_classes, METH_NOARGS, NULL},
    {"_match_columns", (PyCFunction)network_match_columns, METH_O, NULL},
    {"_metadata", (PyCFunction)network_metadata, METH_NOARGS, NULL},
    {"_steps", (PyCFunction)network_steps, METH_NOARGS, NULL},
    {"_plan", (PyCFunction)network_plan, METH_VARARGS, NULL},
    {"_classify", (PyCFunction)(void (*)(void))network_classify, METH_FASTCALL, NULL},
    {"_trace", (PyCFunction)network_trace, METH_O, NULL},
    {0},
};

PyType_Spec network_spec = {
    .name = "fwdprop._native.NetworkBase",
    .basicsize = sizeof(network_object),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots = (PyType_Slot[]){{Py_tp_call, network_call},
                             {Py_tp_dealloc, network_dealloc},
                             {Py_tp_methods, methods},
                             {0}},
};
