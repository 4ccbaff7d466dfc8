#include "formats/onnx/parse/external.h"

#include "base/error.h"
#include "base/sizes.h"
#include "formats/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    fpi_text location;
    size_t offset;
    size_t length;
} data_range;

static fp_status parse_size(const FpiOnnx__Entry *entry, size_t *out) {
    const fpi_shown_text digits = fpi_text_show(entry->value);
    if (entry->value.len == 0 || strspn(digits.string, "0123456789") != entry->value.len) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT, "the external data's %s, \"%s\", is not a size",
                        FPI_SHOW(entry->key), digits.string);
    }
    *out = strtoull(digits.string, NULL, 10);
    return FWDPROP_OK;
}

static fp_status parse_range(const FpiOnnx__Tensor *tensor, data_range *range) {
    for (size_t i = 0; i < tensor->n_external_data; i++) {
        const FpiOnnx__Entry *entry = tensor->external_data[i];
        if (fpi_text_is(entry->key, "location")) {
            range->location = entry->value;
        } else if (fpi_text_is(entry->key, "offset")) {
            FPI_TRY(parse_size(entry, &range->offset));
        } else if (fpi_text_is(entry->key, "length")) {
            FPI_TRY(parse_size(entry, &range->length));
        }
    }
    const fpi_text location = range->location;
    if (location.data == NULL || location.len == 0 || location.len >= PATH_MAX ||
        memchr(location.data, '\0', location.len) != NULL) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT, "the external data has no valid location");
    }
    return FWDPROP_OK;
}

static fp_status find_folders(fpi_external_files *files) {
    char *named = strdup(files->model_path);
    files->folders[0] = named != NULL ? realpath(dirname(named), NULL) : NULL;
    char *real = files->folders[0] != NULL ? realpath(files->model_path, NULL) : NULL;
    files->folders[1] = real != NULL ? strdup(dirname(real)) : NULL;
    const fp_status status =
        files->folders[1] != NULL ? FWDPROP_OK : fpi_file_failure("can't find the model's folder");
    free(real);
    free(named);
    return status;
}

static bool is_inside(const char *path, const char *folder) {
    const size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || length == 1);
}

static bool climbs(fpi_text location) {
    for (size_t i = 0; i + 2 <= location.len; i++) {
        if (memcmp(location.data + i, "..", 2) == 0 && (i == 0 || location.data[i - 1] == '/') &&
            (i + 2 == location.len || location.data[i + 2] == '/')) {
            return true;
        }
    }
    return location.data[0] == '/';
}

/* Writes the path of the file, free of symbolic links. */
static fp_status resolve(const fpi_external_files *files, fpi_text location, char real[PATH_MAX]) {
    if (!climbs(location)) {
        bool found = false;
        for (size_t i = 0; i < FPI_COUNT_OF(files->folders) && !found; i++) {
            char *joined = NULL;
            if (asprintf(&joined, "%s/%.*s", files->folders[i], (int)location.len,
                         (const char *)location.data) < 0) {
                return FPI_OUT_OF_MEMORY();
            }
            found = realpath(joined, real) != NULL;
            const int cause = errno;
            free(joined);
            errno = cause;
        }
        if (!found) {
            return fpi_file_failure("it must lie beside the model");
        }
        if (is_inside(real, files->folders[0]) || is_inside(real, files->folders[1])) {
            return FWDPROP_OK;
        }
    }
    return FPI_FAIL(FWDPROP_ERROR_FORMAT, "it is outside the model's folder");
}

typedef struct {
    uint64_t device;
    uint64_t inode;
} file_identity;

static int compare_identities(const void *a, const void *b) {
    return memcmp(a, b, sizeof(file_identity));
}

/* Each file counts once, however many tensors and names lead to it. */
static fp_status add_to_budget(fpi_external_files *files, fpi_arena *arena,
                               const struct stat *info) {
    void *memory = NULL;
    FPI_TRY(fpi_arena_allocate(arena, 1, sizeof(file_identity), &memory));
    *(file_identity *)memory = (file_identity){info->st_dev, info->st_ino};
    void *const *entry = tsearch(memory, &files->seen, compare_identities);
    if (entry == NULL) {
        return FPI_OUT_OF_MEMORY();
    }
    if (*entry == memory) {
        arena->budget += FPI_ONNX_GROWTH * fpi_min(files->size, FPI_MAX_FILE_SIZE);
    }
    return FWDPROP_OK;
}

static void close_file(fpi_external_files *files) {
    if (files->is_open) {
        (void)close(files->descriptor);
    }
    files->is_open = false;
}

static fp_status open_file(fpi_external_files *files, fpi_arena *arena, fpi_text location) {
    if (files->is_open && fpi_text_compare(files->location, location) == 0) {
        return FWDPROP_OK;
    }
    close_file(files);
    if (files->model_path == NULL) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "a model in memory has no folder to read it from; load it by its path");
    }
    if (files->folders[1] == NULL) {
        FPI_TRY(find_folders(files));
    }
    char path[PATH_MAX];
    FPI_TRY(resolve(files, location, path));
    files->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    files->is_open = files->descriptor >= 0;
    files->location = location;
    struct stat info;
    if (!files->is_open || fstat(files->descriptor, &info) != 0) {
        return fpi_file_failure("can't open it");
    }
    if (!S_ISREG(info.st_mode)) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT, "it is not a regular file");
    }
    files->size = (size_t)info.st_size;
    FPI_TRY(fpi_file_check_not_pointer(files->descriptor));
    return add_to_budget(files, arena, &info);
}

static fp_status read_range(fpi_external_files *files, fpi_arena *arena, data_range range,
                            const void **out) {
    FPI_TRY(open_file(files, arena, range.location));
    if (range.offset > files->size || range.length > files->size - range.offset) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT,
                        "it has %zu bytes, too few for %zu at offset %zu; it may be truncated",
                        files->size, range.length, range.offset);
    }
    void *data = NULL;
    FPI_TRY(fpi_arena_allocate(arena, range.length, 1, &data));
    *out = data;
    return fpi_file_read_at(files->descriptor, range.offset, range.length, data);
}

fp_status fpi_external_read(fpi_external_files *files, fpi_arena *arena,
                            const FpiOnnx__Tensor *tensor, size_t size, const void **out) {
    data_range range = {.length = size};
    FPI_TRY(parse_range(tensor, &range));
    if (range.length != size) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT,
                        "its shape needs %zu bytes, but its external data has %zu", size,
                        range.length);
    }
    const fp_status status = read_range(files, arena, range, out);
    if (status != FWDPROP_OK) {
        fpi_error_prefix("external data file \"%s\"", FPI_SHOW(range.location));
    }
    return status;
}

/* The tree's keys belong to the arena. */
static void keep_key(void *key) { (void)key; }

void fpi_external_clear(fpi_external_files *files) {
    close_file(files);
    free(files->folders[0]);
    free(files->folders[1]);
    tdestroy(files->seen, keep_key);
    *files = (fpi_external_files){0};
}
