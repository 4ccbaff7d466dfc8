/* The per-thread error message, and the macros that pass a failure up. */
#ifndef FPI_BASE_ERROR_H
#define FPI_BASE_ERROR_H

#include "platform/compiler.h"

#include <fwdprop.h>

enum { FPI_MESSAGE_SIZE = 1024 };

FPI_COLD FPI_PRINTF(1) void fpi_error_set(const char *format, ...);

/* Puts "context: " before the current message. */
FPI_COLD FPI_PRINTF(1) void fpi_error_prefix(const char *format, ...);

const char *fpi_error_message(void);

/* Sets the message and yields `status`. A macro, so that analysers can see the value. */
#define FPI_FAIL(status, ...) (fpi_error_set(__VA_ARGS__), (fp_status)(status))
#define FPI_OUT_OF_MEMORY() FPI_FAIL(FWDPROP_ERROR_MEMORY, "out of memory")

#define FPI_TRY(call)                                                                              \
    do {                                                                                           \
        const fp_status tried = (call);                                                            \
        if (tried != FWDPROP_OK) {                                                                 \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

#define FPI_REQUIRE_POINTER(pointer)                                                               \
    do {                                                                                           \
        if ((pointer) == NULL) {                                                                   \
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "%s is a null pointer", #pointer);             \
        }                                                                                          \
    } while (0)

#endif
