/* Failures and notes. A function that fails sets the message and returns false; main prints it. */
#ifndef FWDPROP_CLI_REPORT_H
#define FWDPROP_CLI_REPORT_H

#include "platform/compiler.h"

#include <fwdprop.h>
#include <stdbool.h>

FPI_COLD FPI_PRINTF(1) void report_set(const char *format, ...);
FPI_COLD FPI_PRINTF(1) void report_append(const char *format, ...);
/* Puts "context: " before the message. */
FPI_COLD void report_prefix(const char *context);
const char *report_message(void);

/* Turns a status of the library into a result. */
bool report_status(fp_status status);

/* A macro, so that analysers can see the value. */
#define FAIL(...) (report_set(__VA_ARGS__), false)

#define TRY(call)                                                                                  \
    do {                                                                                           \
        if (!(call)) {                                                                             \
            return false;                                                                          \
        }                                                                                          \
    } while (0)

/* The ending that makes a noun agree with `count`. */
static inline const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

#endif
