/* The names of files. Functions that return an int give an errno value, or 0. */
#ifndef FPI_PLATFORM_PATHS_H
#define FPI_PLATFORM_PATHS_H

#include <stdbool.h>

enum { FPI_PATH_SIZE = 4096 };

/* Writes `name` as seen from the folder of `path`. `out` may be `path`. */
int fpi_path_beside(const char *path, const char *name, char out[FPI_PATH_SIZE]);

/* The same for a file that exists, but absolute and free of links. */
int fpi_path_resolve_beside(const char *path, const char *name, char out[FPI_PATH_SIZE]);

/* Both are resolved. */
bool fpi_path_is_inside(const char *path, const char *folder);

/* Whether `name` is absolute, or has a part that leads to a parent folder. */
bool fpi_path_climbs(const char *name);

#endif
