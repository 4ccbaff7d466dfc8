#include "platform/replace.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The helpers here return an errno value, or 0. */

/* Writes `name` as seen from the folder of `path`. `out` may be `path`. */
static int beside(const char *path, const char *name, char out[PATH_MAX]) {
    const char *slash = name[0] != '/' ? strrchr(path, '/') : NULL;
    const size_t folder = slash != NULL ? (size_t)(slash - path) + 1 : 0;
    const size_t size = strlen(name) + 1;
    if (folder + size > PATH_MAX) {
        return ENAMETOOLONG;
    }
    memmove(out, path, folder);
    memcpy(out + folder, name, size);
    return 0;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static int follow_links(const char *path, char out[PATH_MAX]) {
    enum { MAX_LINKS = 40 };
    int error = beside("", path, out);
    for (int links = 0; error == 0; links++) {
        char link[PATH_MAX];
        const ssize_t length = readlink(out, link, sizeof link - 1);
        if (length < 0) {
            return 0;
        }
        link[length] = '\0';
        error = links < MAX_LINKS ? beside(out, link, out) : ELOOP;
    }
    return error;
}

static int write_and_close(int descriptor, bool syncs, fpi_file_writer *writer,
                           const void *content) {
    FILE *file = fdopen(descriptor, "wb");
    if (file == NULL) {
        const int error = errno;
        (void)close(descriptor);
        return error;
    }
    writer(file, content);
    const bool failed = ferror(file) || fflush(file) != 0 || (syncs && fsync(descriptor) != 0);
    const int error = !failed ? 0 : errno != 0 ? errno : EIO;
    return fclose(file) != 0 && error == 0 ? errno : error;
}

/* Not mkstemp, whose files ignore the umask. */
static int create_beside(const char *target, mode_t mode, char path[PATH_MAX], int *descriptor) {
    static atomic_uint serial;
    enum { MAX_TRIES = 1000 };
    int error = EEXIST;
    for (int tries = 0; tries < MAX_TRIES && error == EEXIST; tries++) {
        char name[64];
        (void)snprintf(name, sizeof name, ".fwdprop-%ld-%u.tmp", (long)getpid(), serial++);
        error = beside(target, name, path);
        if (error == 0) {
            *descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
            error = *descriptor < 0 ? errno : 0;
        }
    }
    return error;
}

static int replace(const char *path, const struct stat *old, fpi_file_writer *writer,
                   const void *content) {
    char target[PATH_MAX];
    char temporary[PATH_MAX];
    int descriptor = -1;
    int error = follow_links(path, target);
    if (error == 0 && old != NULL && faccessat(AT_FDCWD, target, W_OK, AT_EACCESS) != 0) {
        error = errno;
    }
    if (error == 0) {
        error = create_beside(target, old != NULL ? 0600 : 0666, temporary, &descriptor);
    }
    if (error != 0) {
        return error;
    }
    if (old != NULL) {
        /* Where the group can't be kept, its rights must not pass to ours. */
        const bool keeps_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                                 fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
        (void)fchmod(descriptor, old->st_mode & (keeps_group ? 0777U : 0707U));
    }
    error = write_and_close(descriptor, true, writer, content);
    if (error == 0 && rename(temporary, target) != 0) {
        error = errno;
    }
    if (error != 0) {
        (void)unlink(temporary);
    }
    return error;
}

fp_status fpi_file_replace(const char *path, fpi_file_writer *writer, const void *content) {
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    int error = 0;
    if (exists && !S_ISREG(old.st_mode)) {
        const int descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        error = descriptor < 0 ? errno : write_and_close(descriptor, false, writer, content);
    } else {
        error = replace(path, exists ? &old : NULL, writer, content);
    }
    if (error == 0) {
        return FWDPROP_OK;
    }
    return FPI_FAIL(error == ENOMEM ? FWDPROP_ERROR_MEMORY : FWDPROP_ERROR_IO,
                    "can't write %.700s: %s", path, strerror(error));
}
