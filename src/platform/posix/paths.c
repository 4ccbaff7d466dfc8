#include "platform/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

_Static_assert(FPI_PATH_SIZE >= PATH_MAX, "realpath may write that much");

const char fpi_path_separators[] = "/";

bool fpi_path_is_absolute(const char *path) { return path[0] == '/'; }

int fpi_path_resolve(const char *path, char out[FPI_PATH_SIZE]) {
    return realpath(path, out) == NULL ? errno : 0;
}
