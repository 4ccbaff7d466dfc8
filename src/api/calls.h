/* What all the calls that run a network share. */
#ifndef FPI_API_CALLS_H
#define FPI_API_CALLS_H

#include "api/objects.h"
#include "engines/run.h"

/* fpi_run, after checking that the input's types suit the network. It puts a failure into words. */
fp_status fpi_network_run(const fp_network *net, const fpi_call *call);

/* Fails unless the network has the classes that the task gives. */
fp_status fpi_check_class_task(const fp_network *net, fpi_task task);

#endif
