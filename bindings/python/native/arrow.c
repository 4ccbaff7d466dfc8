#include "arrow.h"

#include <string.h>

const arrow_chunk *arrow_chunk_at(const arrow_object *self, npy_intp row) {
    npy_intp low = 0;
    for (npy_intp high = self->count; high - low > 1;) {
        const npy_intp middle = low + (high - low) / 2;
        *(self->chunks[middle].first_row <= row ? &low : &high) = middle;
    }
    return row < self->rows ? &self->chunks[low] : NULL;
}

/* Moves the array here, or releases it. */
static bool take_chunk(arrow_object *self, struct ArrowArray *array) {
    const bool is_full = (self->count & (self->count - 1)) == 0;
    arrow_chunk *chunks =
        is_full ? PyMem_Realloc(self->chunks, (size_t)(2 * self->count + 1) * sizeof *chunks)
                : self->chunks;
    if (chunks == NULL) {
        array->release(array);
        PyErr_NoMemory();
        return false;
    }
    self->chunks = chunks;
    chunks[self->count++] = (arrow_chunk){*array, self->rows};
    self->rows += array->length;
    array->release = NULL;
    return true;
}

static bool take_array(arrow_object *self, PyObject *capsules) {
    PyObject *first = NULL;
    PyObject *second = NULL;
    if (!PyArg_ParseTuple(capsules, "OO", &first, &second)) {
        return false;
    }
    struct ArrowSchema *schema = PyCapsule_GetPointer(first, "arrow_schema");
    struct ArrowArray *array = schema == NULL ? NULL : PyCapsule_GetPointer(second, "arrow_array");
    if (array == NULL) {
        return false;
    }
    self->schema = *schema;
    schema->release = NULL;
    return take_chunk(self, array);
}

static bool take_stream(arrow_object *self, PyObject *capsule) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    if (stream == NULL) {
        return false;
    }
    struct ArrowArray array;
    int code = stream->get_schema(stream, &self->schema);
    while (code == 0 && (code = stream->get_next(stream, &array)) == 0 && array.release != NULL) {
        if (!take_chunk(self, &array)) {
            return false;
        }
    }
    if (code != 0) {
        const char *cause = stream->get_last_error(stream);
        raise_formatted(FWDPROP_ERROR_ARGUMENT, "the Arrow stream failed: %s",
                        cause != NULL ? cause : "it gave no cause");
    }
    return code == 0;
}

/* The argument is what __arrow_c_array__ or __arrow_c_stream__ returned. */
static PyObject *arrow_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)keywords;
    PyObject *exported = NULL;
    arrow_object *self = PyArg_ParseTuple(args, "O", &exported)
                             ? (arrow_object *)PyType_GenericAlloc(type, 0)
                             : NULL;
    if (self != NULL && !(PyTuple_Check(exported) ? take_array : take_stream)(self, exported)) {
        Py_CLEAR(self);
    }
    return (PyObject *)self;
}

static void arrow_dealloc(arrow_object *self) {
    /* A producer's release may run Python code. */
    PyObject *error[3];
    PyErr_Fetch(&error[0], &error[1], &error[2]);
    for (npy_intp i = 0; i < self->count; i++) {
        self->chunks[i].array.release(&self->chunks[i].array);
    }
    if (self->schema.release != NULL) {
        self->schema.release(&self->schema);
    }
    PyErr_Restore(error[0], error[1], error[2]);
    PyMem_Free(self->chunks);
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    PyObject_Free(self);
    Py_DECREF(type);
}

static Py_ssize_t arrow_length(arrow_object *self) { return self->rows; }

/* Its format, that of its first child, and its children's names. */
static PyObject *arrow_describe(arrow_object *self, PyObject *unused) {
    (void)unused;
    const struct ArrowSchema *schema = &self->schema;
    PyObject *names = PyTuple_New(schema->n_children);
    for (Py_ssize_t i = 0; i < schema->n_children && names != NULL; i++) {
        const char *text = schema->children[i]->name != NULL ? schema->children[i]->name : "";
        PyObject *name = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
        if (name == NULL || PyTuple_SetItem(names, i, name) < 0) {
            Py_CLEAR(names);
        }
    }
    return Py_BuildValue("szN", schema->format,
                         schema->n_children > 0 ? schema->children[0]->format : NULL, names);
}

static PyMethodDef methods[] = {{"describe", (PyCFunction)arrow_describe, METH_NOARGS, NULL}, {0}};

PyType_Spec arrow_spec = {
    .name = "fwdprop._native.Arrow",
    .basicsize = sizeof(arrow_object),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){{Py_tp_new, arrow_new},
                             {Py_tp_dealloc, arrow_dealloc},
                             {Py_sq_length, arrow_length},
                             {Py_tp_methods, methods},
                             {0}},
};
