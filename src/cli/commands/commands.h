/* The three commands. */
#ifndef FWDPROP_CLI_COMMANDS_H
#define FWDPROP_CLI_COMMANDS_H

#include "arguments.h"

bool command_run(const fp_network *net, const arguments *parsed);
bool command_trace(const fp_network *net, const arguments *parsed);
bool command_info(const fp_network *net);

/* How many rows `run` and `trace` read at a time. */
size_t rows_per_batch(const fp_network *net);
/* For a network whose prediction width is 0. */
const char *why_no_classes(const fp_network *net);

#endif
