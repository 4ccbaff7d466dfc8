/* The names of files, in UTF-8 on Windows. Functions that return an int give an errno value, or 0.
 */
#ifndef FPI_PLATFORM_PATHS_H
#define FPI_PLATFORM_PATHS_H

#include <stdbool.h>

enum { FPI_PATH_SIZE = 4096 };

/* The characters that end a folder's name. */
extern const char fpi_path_separators[];

bool fpi_path_is_absolute(const char *path);

/* Writes the path of a file that exists, absolute and free of links. */
int fpi_path_resolve(const char *path, char out[FPI_PATH_SIZE]);

/* Writes `name` as seen from the folder of `path`. `out` may be `path`. */
int fpi_path_beside(const char *path, const char *name, char out[FPI_PATH_SIZE]);

/* The same, resolved. */
int fpi_path_resolve_beside(const char *path, const char *name, char out[FPI_PATH_SIZE]);

/* Both are resolved. */
bool fpi_path_is_inside(const char *path, const char *folder);

/* Whether `name` is absolute, or has a part that leads to a parent folder. */
bool fpi_path_climbs(const char *name);

#endif
