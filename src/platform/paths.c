#include "platform/paths.h"

#include <errno.h>
#include <string.h>

static bool is_separator(char character) {
    return character != '\0' && strchr(fpi_path_separators, character) != NULL;
}

int fpi_path_beside(const char *path, const char *name, char out[FPI_PATH_SIZE]) {
    size_t folder = fpi_path_is_absolute(name) ? 0 : strlen(path);
    while (folder > 0 && !is_separator(path[folder - 1])) {
        folder--;
    }
    const size_t size = strlen(name) + 1;
    if (folder + size > FPI_PATH_SIZE) {
        return ENAMETOOLONG;
    }
    memmove(out, path, folder); // NOLINT(bugprone-not-null-terminated-result): the name follows
    memcpy(out + folder, name, size);
    return 0;
}

int fpi_path_resolve_beside(const char *path, const char *name, char out[FPI_PATH_SIZE]) {
    char joined[FPI_PATH_SIZE];
    const int error = fpi_path_beside(path, name, joined);
    return error != 0 ? error : fpi_path_resolve(joined, out);
}

bool fpi_path_is_inside(const char *path, const char *folder) {
    const size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 &&
           (is_separator(path[length]) || is_separator(folder[length - 1]));
}

bool fpi_path_climbs(const char *name) {
    for (const char *dots = strstr(name, ".."); dots != NULL; dots = strstr(dots + 1, "..")) {
        if ((dots == name || is_separator(dots[-1])) &&
            (dots[2] == '\0' || is_separator(dots[2]))) {
            return true;
        }
    }
    return fpi_path_is_absolute(name);
}
