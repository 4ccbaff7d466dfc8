#include "platform/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Such a name stands for a file that someone holds open, and that may have no other name. */
static bool names_descriptor(const char *path) {
    char name[FPI_PATH_SIZE];
    fpi_file_info folder;
    fpi_file_info known;
    if (fpi_path_beside(path, ".", name) != 0 || fpi_path_describe(name, &folder) != 0) {
        return false;
    }
    return (fpi_path_describe("/dev/fd", &known) == 0 && fpi_is_same_file(&folder, &known)) ||
           (fpi_path_describe("/proc/self/fd", &known) == 0 && folder.device == known.device);
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static int follow_links(const char *path, char out[FPI_PATH_SIZE]) {
    enum { MAX_LINKS = 40 };
    int error = fpi_path_beside("", path, out);
    for (int links = 0; error == 0 && !names_descriptor(out); links++) {
        char link[FPI_PATH_SIZE];
        const ssize_t length = readlink(out, link, sizeof link - 1);
        if (length < 0) {
            return 0;
        }
        link[length] = '\0';
        error = links < MAX_LINKS ? fpi_path_beside(out, link, out) : ELOOP;
    }
    return error;
}

/* Not mkstemp, whose files ignore the umask. */
static int create_temporary(fpi_replacement *file, mode_t mode) {
    static atomic_uint serial;
    enum { MAX_TRIES = 1000 };
    int error = EEXIST;
    for (int tries = 0; tries < MAX_TRIES && error == EEXIST; tries++) {
        char name[64];
        (void)snprintf(name, sizeof name, ".fwdprop-%ld-%u.tmp", (long)getpid(), serial++);
        error = fpi_path_beside(file->target, name, file->temporary);
        if (error == 0) {
            file->descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
            error = file->descriptor < 0 ? errno : 0;
        }
    }
    file->has_temporary = error == 0;
    file->obstacle = error == 0 ? "" : FPI_NO_TEMPORARY;
    return error;
}

static int create_like(fpi_replacement *file, const struct stat *old) {
    if (faccessat(AT_FDCWD, file->target, W_OK, AT_EACCESS) != 0) {
        return errno;
    }
    const int error = create_temporary(file, 0600);
    if (error == 0) {
        /* Where the group can't be kept, its rights must not pass to ours. */
        const bool keeps_group = fchown(file->descriptor, old->st_uid, old->st_gid) == 0 ||
                                 fchown(file->descriptor, (uid_t)-1, old->st_gid) == 0;
        /* Some file systems have no modes. */
        (void)fchmod(file->descriptor, old->st_mode & (keeps_group ? 0777U : 0707U));
    }
    return error;
}

int fpi_replacement_open(fpi_replacement *file, const char *path, fpi_open_mode direct) {
    *file = (fpi_replacement){.descriptor = -1, .obstacle = ""};
    /* The system, unlike follow_links, refuses a link that another user has planted. */
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    const int error = exists || errno == ENOENT ? follow_links(path, file->target) : errno;
    if (error != 0) {
        return error;
    }
    if ((exists && !S_ISREG(old.st_mode)) || names_descriptor(file->target)) {
        return fpi_descriptor_open(path, direct, &file->descriptor);
    }
    return exists ? create_like(file, &old) : create_temporary(file, 0666);
}

int fpi_replacement_commit(fpi_replacement *file) {
    /* EINVAL is from a file system that can't sync. */
    if (file->has_temporary && fsync(file->descriptor) != 0 && errno != EINVAL) {
        return errno;
    }
    const int descriptor = file->descriptor;
    file->descriptor = -1;
    if (close(descriptor) != 0 ||
        (file->has_temporary && rename(file->temporary, file->target) != 0)) {
        return errno;
    }
    file->has_temporary = false;
    return 0;
}

void fpi_replacement_close(fpi_replacement *file) {
    if (file->has_temporary) {
        (void)unlink(file->temporary);
        file->has_temporary = false;
    }
    fpi_descriptor_close(file->descriptor);
    file->descriptor = -1;
}
