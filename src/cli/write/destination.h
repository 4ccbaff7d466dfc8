/* Where results go. A regular file is replaced only when the results are complete; the temporary
 * file is removed on failure, on exit and on a signal. A program has one destination. */
#ifndef FWDPROP_CLI_DESTINATION_H
#define FWDPROP_CLI_DESTINATION_H

#include <stdbool.h>

typedef struct {
    const char *name; /* for messages */
    int descriptor;
    bool is_temporary; /* so it is ours alone, and seekable */
} destination;

/* A `path` of "-" is standard output. It is refused if it is the file at `model_path` or the one
 * open as `input_descriptor`. destination_close is due even after a failure. */
bool destination_open(destination *to, const char *path, const char *model_path,
                      int input_descriptor);
bool destination_commit(destination *to);
void destination_close(destination *to);

#endif
