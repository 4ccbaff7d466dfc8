#include "platform/descriptors.h"

#include "platform/windows/files.h"

#include <errno.h>
#include <io.h>

int fpi_descriptor_open(const char *path, fpi_open_mode mode, int *out) {
    /* Links are always followed: the flag against that would also hide a cloud file's content. */
    static const fpi_windows_opening WAYS[] = {
        [FPI_OPEN_TO_READ] = {.access = GENERIC_READ, .disposition = OPEN_EXISTING},
        [FPI_OPEN_TO_INSPECT] = {.access = GENERIC_READ, .disposition = OPEN_EXISTING},
        [FPI_OPEN_TO_OVERWRITE] = {.access = GENERIC_WRITE, .disposition = TRUNCATE_EXISTING},
        [FPI_OPEN_TO_APPEND] = {.access = FILE_GENERIC_WRITE & ~FILE_WRITE_DATA,
                                .disposition = OPEN_EXISTING}};
    return fpi_windows_open(path, WAYS[mode], out);
}

int fpi_descriptor_duplicate(int descriptor, int *out) {
    *out = -1;
    HANDLE process = GetCurrentProcess();
    HANDLE copy = NULL;
    return DuplicateHandle(process, fpi_windows_handle(descriptor), process, &copy, 0, FALSE,
                           DUPLICATE_SAME_ACCESS)
               ? fpi_windows_descriptor(copy, out)
               : fpi_windows_error(FALSE);
}

int fpi_descriptor_read(int descriptor, void *out, size_t size, size_t *count) {
    DWORD done = 0;
    const int error = fpi_windows_error(
        ReadFile(fpi_windows_handle(descriptor), out, fpi_transfer_size(size), &done, NULL));
    *count = done;
    /* That is how a pipe ends. */
    return error == EPIPE ? 0 : error;
}

/* Windows has no read that leaves the position alone. */
int fpi_descriptor_read_at(int descriptor, uint64_t offset, void *out, size_t size, size_t *count) {
    *count = 0;
    uint64_t position = 0;
    int error = fpi_descriptor_tell(descriptor, &position);
    error = error != 0 ? error : fpi_descriptor_seek(descriptor, offset);
    for (size_t done = 1; error == 0 && *count < size && done > 0; *count += done) {
        error = fpi_descriptor_read(descriptor, (char *)out + *count, size - *count, &done);
    }
    return error != 0 ? error : fpi_descriptor_seek(descriptor, position);
}

int fpi_descriptor_write(int descriptor, const void *data, size_t size) {
    DWORD part = 0;
    for (size_t done = 0; done < size; done += part) {
        if (!WriteFile(fpi_windows_handle(descriptor), (const char *)data + done,
                       fpi_transfer_size(size - done), &part, NULL)) {
            return fpi_windows_error(FALSE);
        }
    }
    return 0;
}

int fpi_descriptor_seek(int descriptor, uint64_t offset) {
    return _lseeki64(descriptor, (int64_t)offset, SEEK_SET) < 0 ? errno : 0;
}

int fpi_descriptor_tell(int descriptor, uint64_t *offset) {
    *offset = (uint64_t)_telli64(descriptor);
    return *offset == UINT64_MAX ? errno : 0;
}

bool fpi_descriptor_is_ready(int descriptor) {
    HANDLE handle = fpi_windows_handle(descriptor);
    const DWORD type = GetFileType(handle);
    DWORD waiting = 0;
    return type == FILE_TYPE_PIPE
               ? !PeekNamedPipe(handle, NULL, 0, NULL, &waiting, NULL) || waiting > 0
               : type == FILE_TYPE_DISK;
}

static uint64_t joined(DWORD high, DWORD low) { return (uint64_t)high << 32 | low; }

int fpi_descriptor_describe(int descriptor, fpi_file_info *out) {
    HANDLE handle = fpi_windows_handle(descriptor);
    const DWORD type = GetFileType(handle);
    if (type == FILE_TYPE_PIPE || type == FILE_TYPE_CHAR) {
        /* These have no identity but their handle, which a later one may reuse. */
        *out = (fpi_file_info){.kind = type == FILE_TYPE_PIPE ? FPI_PIPE : FPI_DEVICE,
                               .number = (uintptr_t)handle};
        return 0;
    }
    BY_HANDLE_FILE_INFORMATION file;
    if (!GetFileInformationByHandle(handle, &file)) {
        return fpi_windows_error(FALSE);
    }
    *out = (fpi_file_info){file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? FPI_FOLDER
                                                                            : FPI_REGULAR_FILE,
                           joined(file.nFileSizeHigh, file.nFileSizeLow), file.dwVolumeSerialNumber,
                           joined(file.nFileIndexHigh, file.nFileIndexLow)};
    return 0;
}

int fpi_path_describe(const char *path, fpi_file_info *out) {
    int descriptor = -1;
    int error = fpi_windows_open_to_ask(path, &descriptor);
    error = error != 0 ? error : fpi_descriptor_describe(descriptor, out);
    fpi_descriptor_close(descriptor);
    return error;
}
