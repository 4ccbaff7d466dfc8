#include "platform/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(FPI_PATH_SIZE >= PATH_MAX, "realpath may write that much");

int fpi_path_beside(const char *path, const char *name, char out[FPI_PATH_SIZE]) {
    const char *slash = name[0] != '/' ? strrchr(path, '/') : NULL;
    const size_t folder = slash != NULL ? (size_t)(slash - path) + 1 : 0;
    const size_t size = strlen(name) + 1;
    if (folder + size > FPI_PATH_SIZE) {
        return ENAMETOOLONG;
    }
    memmove(out, path, folder);
    memcpy(out + folder, name, size);
    return 0;
}

int fpi_path_resolve_beside(const char *path, const char *name, char out[FPI_PATH_SIZE]) {
    char joined[FPI_PATH_SIZE];
    const int error = fpi_path_beside(path, name, joined);
    return error == 0 && realpath(joined, out) == NULL ? errno : error;
}

bool fpi_path_is_inside(const char *path, const char *folder) {
    const size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || length == 1);
}

bool fpi_path_climbs(const char *name) {
    for (const char *dots = strstr(name, ".."); dots != NULL; dots = strstr(dots + 1, "..")) {
        if ((dots == name || dots[-1] == '/') && (dots[2] == '\0' || dots[2] == '/')) {
            return true;
        }
    }
    return name[0] == '/';
}
