/* What all the calls that run a network share. */
#ifndef FPI_API_CALLS_H
#define FPI_API_CALLS_H

#include "api/objects.h"
#include "engines/run.h"

/* fpi_run, after checking that the input's types suit the network. It puts a failure into words. */
fp_status fpi_network_run(const fp_network *net, const fpi_call *call);

/* Fails unless the network has the classes that the task gives. */
fp_status fpi_check_class_task(const fp_network *net, fpi_task task);

/* Every field is named, for the reason that fpi_first_tile gives. */
FPI_ALWAYS_INLINE fpi_call fpi_call_of(const fpi_policy *policy, const fp_workspace *workspace,
                                       size_t rows, fpi_matrix x, fpi_matrix y,
                                       fpi_class_matrix classes) {
    return (fpi_call){.policy = policy,
                      .rows = rows,
                      .x = x,
                      .y = y,
                      .classes = classes,
                      .workspace = workspace != NULL ? workspace->scratch : NULL,
                      .z = NULL,
                      .a = NULL,
                      .table = NULL};
}

#endif
