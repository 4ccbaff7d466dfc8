#include "platform/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

int fpi_descriptor_open(const char *path, fpi_open_mode mode, int *out) {
    static const int FLAGS[] = {[FPI_OPEN_TO_READ] = O_RDONLY,
                                [FPI_OPEN_TO_INSPECT] = O_RDONLY | O_NOFOLLOW | O_NONBLOCK,
                                [FPI_OPEN_TO_OVERWRITE] = O_WRONLY | O_TRUNC,
                                [FPI_OPEN_TO_APPEND] = O_WRONLY | O_APPEND};
    *out = open(path, FLAGS[mode] | O_CLOEXEC | O_NOCTTY);
    return *out < 0 ? errno : 0;
}

int fpi_descriptor_duplicate(int descriptor, int *out) {
    *out = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return *out < 0 ? errno : 0;
}

static int wait_for(int descriptor, short event, int milliseconds) {
    return poll(&(struct pollfd){.fd = descriptor, .events = event}, 1, milliseconds);
}

/* After a call that failed. */
static bool can_retry(int descriptor, short event) {
    return (errno == EAGAIN && wait_for(descriptor, event, -1) >= 0) || errno == EINTR;
}

int fpi_descriptor_read(int descriptor, void *out, size_t size, size_t *count) {
    ssize_t result = 0;
    while ((result = read(descriptor, out, fpi_transfer_size(size))) < 0) {
        if (!can_retry(descriptor, POLLIN)) {
            return errno;
        }
    }
    *count = (size_t)result;
    return 0;
}

int fpi_descriptor_read_at(int descriptor, uint64_t offset, void *out, size_t size, size_t *count) {
    *count = 0;
    for (ssize_t result = -1; *count < size && result != 0;) {
        result = pread(descriptor, (char *)out + *count, fpi_transfer_size(size - *count),
                       (off_t)(offset + *count));
        if (result < 0 && !can_retry(descriptor, POLLIN)) {
            return errno;
        }
        *count += result > 0 ? (size_t)result : 0;
    }
    return 0;
}

int fpi_descriptor_write(int descriptor, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t result =
            write(descriptor, (const char *)data + done, fpi_transfer_size(size - done));
        if (result < 0 && !can_retry(descriptor, POLLOUT)) {
            return errno;
        }
        done += result > 0 ? (size_t)result : 0;
    }
    return 0;
}

int fpi_descriptor_seek(int descriptor, uint64_t offset) {
    return lseek(descriptor, (off_t)offset, SEEK_SET) < 0 ? errno : 0;
}

int fpi_descriptor_tell(int descriptor, uint64_t *offset) {
    const off_t result = lseek(descriptor, 0, SEEK_CUR);
    *offset = (uint64_t)result;
    return result < 0 ? errno : 0;
}

bool fpi_descriptor_is_ready(int descriptor) { return wait_for(descriptor, POLLIN, 0) > 0; }

static int describe(int result, const struct stat *status, fpi_file_info *out) {
    if (result != 0) {
        return errno;
    }
    const fpi_file_kind kind = S_ISREG(status->st_mode)    ? FPI_REGULAR_FILE
                               : S_ISFIFO(status->st_mode) ? FPI_PIPE
                               : S_ISDIR(status->st_mode)  ? FPI_FOLDER
                                                           : FPI_DEVICE;
    *out =
        (fpi_file_info){kind, (uint64_t)status->st_size, (uint64_t)status->st_dev, status->st_ino};
    return 0;
}

int fpi_descriptor_describe(int descriptor, fpi_file_info *out) {
    struct stat status;
    return describe(fstat(descriptor, &status), &status, out);
}

int fpi_path_describe(const char *path, fpi_file_info *out) {
    struct stat status;
    return describe(stat(path, &status), &status, out);
}
