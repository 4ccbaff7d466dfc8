#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[FPI_MESSAGE_SIZE];

void fpi_error_set(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
}

void fpi_error_prefix(const char *format, ...) {
    char cause[FPI_MESSAGE_SIZE];
    memcpy(cause, message, sizeof cause);

    /* A long context, such as a path, must leave room for the cause. */
    char context[FPI_MESSAGE_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    fpi_error_set("%s: %s", context, cause);
}

const char *fpi_error_message(void) { return message; }
