/* The commands. */
#ifndef FWDPROP_CLI_COMMANDS_H
#define FWDPROP_CLI_COMMANDS_H

#include "arguments.h"

bool command_run(const fp_network *net, const arguments *parsed);
bool command_trace(const fp_network *net, const arguments *parsed);
bool command_compare(const fp_network *net, const arguments *parsed);
bool command_info(const fp_network *net);

/* Enough to repay waking the threads, yet still in cache when the network reads it. */
enum { BATCH_BYTES = 2 << 20 };

/* How many rows to read at a time, so that their inputs and outputs take `bytes` in float32. */
size_t rows_within(const fp_network *net, size_t bytes);
/* For a network whose prediction width is 0. */
const char *why_no_classes(const fp_network *net);

#endif
