#include "task.h"

#include "result.h"

/* For each thread: some tens of milliseconds. */
#define SLICE_WORK ((npy_intp)1 << 31)
/* Results that are read again should still be in the cache. For each thread. */
#define BATCH_RESULTS ((npy_intp)1 << 15)
/* Enough rows to repay reading large weights, and a whole number of any engine's tiles. */
#define ROW_GRAIN ((npy_intp)192)

typedef struct {
    task work;
    piece part;
    PyObject *result;
    npy_intp width;        /* of the result */
    npy_intp slice_rows;   /* between looks at signals */
    npy_intp batch_rows;   /* in one call of the library */
    PyArrayObject *buffer; /* NULL, or for a batch that the library can't write to the result */
    float **stages;
} running;

static result_shape shape_of(const source *from, npy_intp width, bool has_columns) {
    result_shape result = {0};
    if (!from->is_one_row) {
        result.dims[result.ndim++] = from->rows;
    }
    if (has_columns) {
        result.dims[result.ndim++] = width;
    }
    return result;
}

static bool prepare_trace(running *self, const source *from) {
    const fp_network *net = self->work.network->net;
    const size_t steps = fp_network_step_count(net);
    self->stages = (float **)PyMem_Calloc(2 * steps, sizeof *self->stages);
    self->result = self->stages != NULL ? PyList_New((Py_ssize_t)(2 * steps)) : PyErr_NoMemory();
    for (size_t i = 0; i < 2 * steps && self->stages != NULL && self->result != NULL; i++) {
        const result_shape dims =
            shape_of(from, (npy_intp)fp_network_step_width(net, i % steps), true);
        PyObject *array = new_array(float32_dtype, dims.ndim, dims.dims);
        if (array == NULL || PyList_SetItem(self->result, (Py_ssize_t)i, array) < 0) {
            return false;
        }
        self->stages[i] = PyArray_DATA((PyArrayObject *)array);
    }
    return self->result != NULL;
}

/* The size of equal parts of about `most` rows for each thread, so that none is short. */
static npy_intp part_size(const network_object *network, npy_intp rows, npy_intp most) {
    if (rows <= Py_MAX(most, ROW_GRAIN)) {
        return rows;
    }
    const npy_intp limit =
        Py_MAX(most, ROW_GRAIN) * (npy_intp)fp_network_threads(network->net, (size_t)rows);
    const npy_intp parts = (rows - 1) / limit + 1;
    return Py_MIN(((rows - 1) / parts / ROW_GRAIN + 1) * ROW_GRAIN, rows);
}

static bool prepare(running *self, const source *from) {
    const task work = self->work;
    const bool of_classes = work.kind == TASK_CLASSIFY;
    self->width = of_classes ? work.network->prediction_width : work.network->output_width;
    self->slice_rows = self->batch_rows =
        part_size(work.network, from->rows, SLICE_WORK / work.network->row_work);
    if (work.kind == TASK_COMPARE) {
        return (self->result = PyList_New(0)) != NULL;
    }
    if (work.kind == TASK_TRACE) {
        return prepare_trace(self, from);
    }
    const result_shape dims = shape_of(from, self->width, !of_classes || self->width > 1);
    if (from->out != NULL && !check_out((PyObject *)from->out, dims)) {
        return false;
    }
    PyArray_Descr *written = of_classes          ? int64_dtype
                             : from->out != NULL ? PyArray_DESCR(from->out)
                                                 : float32_dtype;
    self->result = from->out != NULL
                       ? Py_NewRef(from->out)
                       : new_array(work.labels != NULL ? PyArray_DESCR(work.labels) : written,
                                   dims.ndim, dims.dims);
    const bool is_buffered =
        work.labels != NULL || (from->out != NULL && !PyArray_IS_C_CONTIGUOUS(from->out));
    if (of_classes || is_buffered) {
        self->batch_rows = part_size(work.network, self->slice_rows, BATCH_RESULTS / self->width);
    }
    if (is_buffered && self->result != NULL) {
        self->buffer =
            (PyArrayObject *)new_array(written, 2, (npy_intp[]){self->batch_rows, self->width});
    }
    return self->result != NULL && (!is_buffered || self->buffer != NULL);
}

/* Needs no GIL. Sets `*classless` to the first of these rows that has no class, if there is one. */
static fp_status run_batch(const running *self, npy_intp first, npy_intp rows,
                           npy_intp *classless) {
    const fp_network *net = self->work.network->net;
    const fp_table *table = self->part.table;
    if (self->work.kind == TASK_TRACE) {
        const size_t steps = fp_network_step_count(net);
        const fp_status status = fp_table_trace(net, table, (size_t)first, (size_t)rows,
                                                self->stages, self->stages + steps);
        for (size_t i = 0; i < 2 * steps; i++) {
            self->stages[i] += (size_t)rows * fp_network_step_width(net, i % steps);
        }
        return status;
    }
    PyArrayObject *result = (PyArrayObject *)self->result;
    const npy_intp row = self->part.first + first;
    char *target = PyArray_BYTES(result) + row * self->width * PyArray_ITEMSIZE(result);
    void *written = self->buffer != NULL ? PyArray_DATA(self->buffer) : target;
    if (self->work.kind == TASK_FORWARD) {
        const fp_type type =
            PyArray_TYPE(result) == NPY_FLOAT64 ? FWDPROP_FLOAT64 : FWDPROP_FLOAT32;
        const fp_status status =
            fp_table_forward(net, NULL, table, (size_t)first, (size_t)rows, type, written, NULL);
        if (status == FWDPROP_OK && self->buffer != NULL) {
            write_rows(written, row, rows, result);
        }
        return status;
    }
    const fp_status status = fp_table_forward(net, NULL, table, (size_t)first, (size_t)rows,
                                              FWDPROP_FLOAT32, NULL, written);
    const npy_intp count = rows * self->width;
    PyArrayObject *labels = self->work.labels;
    if (status == FWDPROP_OK && (labels == NULL || !write_labels(written, count, labels, target))) {
        const npy_intp index = find_classless(written, count);
        *classless = index < count ? row + index / self->width : -1;
    }
    return status;
}

static bool run_slice(const running *self, npy_intp first, npy_intp end) {
    const bool is_long = end - first > self->work.network->quick_rows;
    PyThreadState *thread = is_long ? PyEval_SaveThread() : NULL;
    fp_status status = FWDPROP_OK;
    npy_intp classless = -1;
    for (; first < end && status == FWDPROP_OK && classless < 0; first += self->batch_rows) {
        status = run_batch(self, first, Py_MIN(self->batch_rows, end - first), &classless);
    }
    if (is_long) {
        PyEval_RestoreThread(thread);
    }
    if (classless >= 0) {
        raise_formatted(FWDPROP_ERROR_ARGUMENT,
                        "row %zd has no class, as its output is NaN; look for a missing or "
                        "infinite value in its input",
                        classless);
        return false;
    }
    return succeeded(status) && ((!is_long && self->part.first == 0) || PyErr_CheckSignals() == 0);
}

/* Each piece is timed for a while, so only the first few take part. */
static bool compare_piece(const running *self) {
    enum { MOST_PIECES = 16 };
    if (PyList_Size(self->result) == MOST_PIECES) {
        return true;
    }
    double found[4] = {0};
    PyThreadState *thread = PyEval_SaveThread();
    const fp_status status =
        fp_table_compare(self->part.net, self->part.table, self->work.precision, &found[0],
                         &found[1], &found[2], &found[3]);
    PyEval_RestoreThread(thread);
    PyObject *item = succeeded(status) ? Py_BuildValue("ndddd", self->part.rows, found[0], found[1],
                                                       found[2], found[3])
                                       : NULL;
    const bool is_added = item != NULL && PyList_Append(self->result, item) == 0;
    Py_XDECREF(item);
    return is_added && PyErr_CheckSignals() == 0;
}

static bool run_piece(const running *self) {
    if (self->work.kind == TASK_COMPARE) {
        return compare_piece(self);
    }
    for (npy_intp first = 0; first < self->part.rows; first += self->slice_rows) {
        if (!run_slice(self, first, Py_MIN(first + self->slice_rows, self->part.rows))) {
            return false;
        }
    }
    return true;
}

PyObject *task_run(task work, const source *from) {
    running self = {work, .part = {.net = work.network->net}};
    bool is_well = prepare(&self, from) && succeeded(fp_table_create(0, &self.part.table));
    for (; is_well && self.part.first < from->rows; self.part.first += self.part.rows) {
        is_well = piece_describe(&self.part, from) && (run_piece(&self) || source_blame(from, -1));
    }
    fp_table_free(self.part.table);
    Py_XDECREF(self.part.held);
    Py_XDECREF((PyObject *)self.buffer);
    if (self.stages != NULL) {
        PyMem_Free((void *)self.stages);
    }
    if (!is_well) {
        Py_CLEAR(self.result);
    }
    return self.result;
}
