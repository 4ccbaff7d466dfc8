/* Running a network over a source, in slices between which signals are handled. */
#ifndef PYTHON_TASK_H
#define PYTHON_TASK_H

#include "source.h"

typedef enum { TASK_FORWARD, TASK_CLASSIFY, TASK_TRACE, TASK_COMPARE } task_kind;

typedef struct {
    task_kind kind;
    const network_object *network;
    PyArrayObject *labels; /* NULL, or what to give for each class */
    const char *precision; /* to compare */
} task;

/* The outputs, in `from->out` if there is one; the classes or labels; or a list of every step's Z
 * and then every step's A; or for the first pieces a list of their rows and what fp_table_compare
 * gives. */
PyObject *task_run(task work, const source *from);

#endif
