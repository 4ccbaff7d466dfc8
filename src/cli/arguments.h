/* The command line. */
#ifndef FWDPROP_CLI_ARGUMENTS_H
#define FWDPROP_CLI_ARGUMENTS_H

#include "read/request.h"

#include <fwdprop.h>

typedef enum {
    COMMAND_HELP = 0,
    COMMAND_RUN = 1,
    COMMAND_TRACE = 2,
    COMMAND_INFO = 4,
    COMMAND_COMPARE = 8,
    COMMAND_VERSION = 16
} command;

typedef struct {
    command chosen;
    const char *model_path;
    const char *input_path;
    const char *output_path;
    fp_options *options;
    input_request request;
    bool labels;
    bool scores;
    bool jacobian;
    bool write_header;
    bool quiet;
    bool units;
    bool dot;
    size_t digits; /* 0 for the default */
    size_t limit;
} arguments;

/* Failure is a mistake of usage. arguments_free is due either way. */
bool arguments_parse(arguments *parsed, int count, char **words);
void arguments_free(arguments *parsed);
void arguments_print_help(void);

bool path_ends_with(const char *path, const char *ending);

#endif
