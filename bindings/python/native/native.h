/* What the files of the extension share. Include it first, as Python.h requires. */
#ifndef PYTHON_NATIVE_H
#define PYTHON_NATIVE_H

/* Free-threaded Python has no limited API. */
#include <pyconfig.h>
#ifndef Py_GIL_DISABLED
#define Py_LIMITED_API 0x030A0000
#endif
#define PY_SSIZE_T_CLEAN
#include <Python.h>

/* Later headers leave these uncounted, even for a limited API in which they are not immortal. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED
#define Py_RETURN_NONE return Py_NewRef(Py_None)
#define Py_RETURN_TRUE return Py_NewRef(Py_True)
#define Py_RETURN_FALSE return Py_NewRef(Py_False)
#define Py_RETURN_NOTIMPLEMENTED return Py_NewRef(Py_NotImplemented)

/* The oldest NumPy that pyproject.toml allows. */
#define NPY_TARGET_VERSION NPY_1_23_API_VERSION
#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL fwdprop_numpy_api
#ifndef DEFINES_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include <fwdprop.h>

#include <stdbool.h>

enum { DERIVATIVE_KINDS = FWDPROP_HESSIAN + 1 };

/* `net` is set once and never replaced, so calls may use it without the GIL. */
typedef struct {
    PyObject ob_base;
    fp_network *net;
    npy_intp input_width;
    npy_intp output_width;
    npy_intp prediction_width;
    npy_intp row_work;   /* about the multiply-adds that one row is worth */
    npy_intp quick_rows; /* a call of up to this many rows keeps the GIL */
    bool rounds_input;   /* all that reads the input does so in float32 */
    /* By all inputs, for each fp_derivative. Each is set once, on first use. */
    PyObject *_Atomic derivatives[DERIVATIVE_KINDS];
} network_object;

typedef struct {
    PyObject ob_base;
    fp_builder *builder;
} builder_object;

extern PyType_Spec network_spec;
extern PyType_Spec builder_spec;
extern PyType_Spec arrow_spec;
extern PyTypeObject *builder_type;
extern PyTypeObject *arrow_type;
extern PyTypeObject *network_type;
extern PyArray_Descr *float32_dtype;
extern PyArray_Descr *float64_dtype;
extern PyArray_Descr *int64_dtype;
/* Interned. */
extern PyObject *out_keyword;
extern PyObject *table_of_name;
extern PyObject *keys_name;

/* Each raises the exception that stands for `status`, and returns NULL. */
PyObject *raise_formatted(fp_status status, const char *format, ...);
PyObject *raise_last_error(fp_status status);

/* False, with the library's latest error raised, unless `status` is FWDPROP_OK. */
static inline bool succeeded(fp_status status) {
    if (status != FWDPROP_OK) {
        raise_last_error(status);
    }
    return status == FWDPROP_OK;
}

/* None, or NULL with the library's latest error raised. */
PyObject *none_or_raise(fp_status status);

/* Calls a function of fwdprop._cells with one argument or, unless `second` is NULL, two. */
PyObject *call_cells(const char *function, PyObject *first, PyObject *second);

/* The UTF-8 texts of a tuple of str, which live as long as it does. Release with PyMem_Free. */
const char **texts_of(PyObject *tuple);

/* Each returns false or NULL, with an exception, if the network was never built or loaded. */
bool network_is_ready(const network_object *self);
PyObject *network_describe(network_object *self, PyObject *unused);
PyObject *network_describe_classes(network_object *self, PyObject *unused);
PyObject *network_match_columns(network_object *self, PyObject *names);
PyObject *network_metadata(network_object *self, PyObject *unused);
PyObject *network_steps(network_object *self, PyObject *unused);
PyObject *network_plan(network_object *self, PyObject *args);
PyObject *network_call(network_object *self, PyObject *args, PyObject *keywords);
PyObject *network_classify(network_object *self, PyObject *const *args, Py_ssize_t count);
PyObject *network_trace(network_object *self, PyObject *x);
PyObject *network_compare(network_object *self, PyObject *args);
PyObject *network_jacobian(network_object *self, PyObject *args, PyObject *keywords);
PyObject *network_vjp(network_object *self, PyObject *args, PyObject *keywords);
PyObject *network_jvp(network_object *self, PyObject *args, PyObject *keywords);
PyObject *network_hessian(network_object *self, PyObject *args, PyObject *keywords);

#endif
