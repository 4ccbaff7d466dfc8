/* net.jacobian(x) and its kin. In Python, a method would cost as much as a small network. */
#include "call.h"

#include <stdatomic.h>

/* A new reference. Network._derivative makes it, and keeps those by chosen inputs. */
static network_object *derivative_of(network_object *self, fp_derivative kind, PyObject *inputs) {
    PyObject *net = inputs == Py_None ? atomic_load(&self->derivatives[kind]) : NULL;
    if (net != NULL) {
        return (network_object *)Py_NewRef(net);
    }
    net = PyObject_CallMethod((PyObject *)self, "_derivative", "iO", (int)kind, inputs);
    if (net != NULL && !PyObject_TypeCheck(net, network_type)) {
        Py_DECREF(net);
        return (network_object *)PyErr_Format(PyExc_TypeError, "a derivative must be a network");
    }
    if (net != NULL && inputs == Py_None &&
        atomic_compare_exchange_strong(&self->derivatives[kind], &(PyObject *){NULL}, net)) {
        Py_INCREF(net);
    }
    return (network_object *)net;
}

static PyObject *as_matrices(PyArrayObject *flat, npy_intp lines) {
    const int ndim = PyArray_NDIM(flat);
    npy_intp dims[] = {PyArray_DIM(flat, 0), lines, PyArray_DIM(flat, ndim - 1) / lines};
    PyObject *matrices =
        PyArray_Newshape(flat, &(PyArray_Dims){dims + 2 - ndim, ndim + 1}, NPY_CORDER);
    Py_DECREF((PyObject *)flat);
    return matrices;
}

/* The arguments are call_quickly's. */
static PyObject *run_derivative(const network_object *net, network_object *owner, PyObject *x,
                                PyObject *v, npy_intp lines) {
    PyObject *y = NULL;
    if (call_quickly(net, owner, x, v, lines, &y)) {
        return y;
    }
    PyObject *flat = call_run((task){.kind = TASK_FORWARD, .network = net}, owner, x, Py_None, v);
    return flat == NULL || lines == 0 ? flat : as_matrices((PyArrayObject *)flat, lines);
}

/* Only the Hessian of one output can do without. */
static PyObject *default_vector(const network_object *self, fp_derivative kind) {
    if (kind != FWDPROP_HESSIAN || self->output_width > 1) {
        return kind == FWDPROP_JVP
                   ? raise_formatted(FWDPROP_ERROR_ARGUMENT, "pass u, with a change in each input")
                   : raise_formatted(FWDPROP_ERROR_ARGUMENT,
                                     "pass v, with a weight for each of %zd outputs",
                                     self->output_width);
    }
    PyObject *one = new_array(float32_dtype, 1, &self->output_width);
    if (one != NULL) {
        *(float *)PyArray_DATA((PyArrayObject *)one) = 1;
    }
    return one;
}

/* Of the matrix that a row gives, or 0 for a vector. */
static npy_intp lines_of(const network_object *self, fp_derivative kind,
                         const network_object *net) {
    npy_intp side = 0;
    while (kind == FWDPROP_HESSIAN && side * side < net->output_width) {
        side++;
    }
    return kind == FWDPROP_JACOBIAN ? self->output_width : side;
}

static PyObject *differentiate(network_object *self, fp_derivative kind, PyObject *args,
                               PyObject *keywords, const char *format, char **names) {
    const Py_ssize_t arrays = kind == FWDPROP_JACOBIAN ? 1 : 2;
    PyObject *given[] = {NULL, Py_None, Py_None};
    if (keywords == NULL && Py_SIZE(args) == arrays) {
        for (Py_ssize_t i = 0; i < arrays; i++) {
            given[i] = PyTuple_GetItem(args, i);
        }
    } else if (!PyArg_ParseTupleAndKeywords(args, keywords, format, names, given, given + 1,
                                            given + 2)) {
        return NULL;
    }
    PyObject *v = !network_is_ready(self) ? NULL
                  : arrays == 1           ? Py_NewRef(Py_None)
                  : given[1] == Py_None   ? default_vector(self, kind)
                                          : Py_NewRef(given[1]);
    network_object *net = v == NULL ? NULL : derivative_of(self, kind, given[arrays]);
    PyObject *result =
        net == NULL ? NULL : run_derivative(net, self, given[0], v, lines_of(self, kind, net));
    Py_XDECREF((PyObject *)net);
    Py_XDECREF(v);
    return result;
}

PyObject *network_jacobian(network_object *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"x", "inputs", NULL};
    return differentiate(self, FWDPROP_JACOBIAN, args, keywords, "O|O:jacobian", names);
}

PyObject *network_vjp(network_object *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"x", "v", "inputs", NULL};
    return differentiate(self, FWDPROP_VJP, args, keywords, "OO|O:vjp", names);
}

PyObject *network_jvp(network_object *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"x", "u", "inputs", NULL};
    return differentiate(self, FWDPROP_JVP, args, keywords, "OO|O:jvp", names);
}

PyObject *network_hessian(network_object *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"x", "v", "inputs", NULL};
    return differentiate(self, FWDPROP_HESSIAN, args, keywords, "O|OO:hessian", names);
}
