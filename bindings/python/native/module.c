/* The module fwdprop._native, and the way that errors and text cross into Python. */
#define DEFINES_NUMPY_API
#include "native.h"

PyTypeObject *builder_type;
PyTypeObject *arrow_type;
PyTypeObject *network_type;
PyArray_Descr *float32_dtype;
PyArray_Descr *float64_dtype;
PyArray_Descr *int64_dtype;
PyObject *out_keyword;
PyObject *table_of_name;
PyObject *keys_name;

static PyObject *errors_module;
static PyObject *cells_module;

PyObject *raise_formatted(fp_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    PyObject *message = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);
    PyObject *error = PyObject_CallMethod(errors_module, "error_for", "iN", (int)status, message);
    if (error != NULL) {
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
        Py_DECREF(error);
    }
    return NULL;
}

PyObject *raise_last_error(fp_status status) {
    return raise_formatted(status, "%s", fp_last_error());
}

PyObject *none_or_raise(fp_status status) { return succeeded(status) ? Py_NewRef(Py_None) : NULL; }

PyObject *call_cells(const char *function, PyObject *first, PyObject *second) {
    PyObject *callable = PyObject_GetAttrString(cells_module, function);
    PyObject *result =
        callable == NULL ? NULL : PyObject_CallFunctionObjArgs(callable, first, second, NULL);
    Py_XDECREF(callable);
    return result;
}

const char **texts_of(PyObject *tuple) {
    const Py_ssize_t count = PyTuple_Size(tuple);
    const char **texts = PyMem_Calloc((size_t)count, sizeof *texts);
    if (texts == NULL) {
        PyErr_NoMemory();
        return NULL;
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "s", &texts[i])) {
            PyMem_Free(texts);
            return NULL;
        }
    }
    return texts;
}

static PyTypeObject *add_type(PyObject *module, PyType_Spec *spec) {
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
    if (type != NULL && PyModule_AddType(module, type) < 0) {
        Py_CLEAR(type);
    }
    return type;
}

static bool fill_module(PyObject *module) {
    float32_dtype = PyArray_DescrFromType(NPY_FLOAT32);
    float64_dtype = PyArray_DescrFromType(NPY_FLOAT64);
    int64_dtype = PyArray_DescrFromType(NPY_INT64);
    out_keyword = PyUnicode_InternFromString("out");
    table_of_name = out_keyword == NULL ? NULL : PyUnicode_InternFromString("_table_of");
    keys_name = table_of_name == NULL ? NULL : PyUnicode_InternFromString("_keys");
    errors_module = keys_name == NULL ? NULL : PyImport_ImportModule("fwdprop._errors");
    cells_module = errors_module == NULL ? NULL : PyImport_ImportModule("fwdprop._cells");
    if (cells_module == NULL) {
        return false;
    }
#ifdef Py_GIL_DISABLED
    if (PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED) < 0) {
        return false;
    }
#endif
    builder_type = add_type(module, &builder_spec);
    arrow_type = builder_type == NULL ? NULL : add_type(module, &arrow_spec);
    network_type = arrow_type == NULL ? NULL : add_type(module, &network_spec);
    return network_type != NULL && PyModule_AddStringConstant(module, "version", fp_version()) == 0;
}

PyMODINIT_FUNC PyInit__native(void); /* NOLINT(bugprone-reserved-identifier) */
PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "fwdprop._native",
                                     .m_size = -1};
    import_array();
    PyObject *module = PyModule_Create(&definition);
    if (module != NULL && !fill_module(module)) {
        Py_CLEAR(module);
    }
    return module;
}
