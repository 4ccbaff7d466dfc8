#include "platform/replace.h"

#include "platform/threads.h"
#include "platform/windows/files.h"

#include <aclapi.h>
#include <errno.h>
#include <inttypes.h>

/* Without `security`, the file inherits its folder's rights. */
static int create_temporary(fpi_replacement *file, void *security) {
    char name[64];
    (void)snprintf(name, sizeof name, ".fwdprop-%lu-%" PRId64 ".tmp", GetCurrentThreadId(),
                   fpi_nanoseconds());
    int error = fpi_path_beside(file->target, name, file->temporary);
    if (error == 0) {
        const fpi_windows_opening how = {GENERIC_WRITE, CREATE_NEW, 0, security};
        error = fpi_windows_open(file->temporary, how, &file->descriptor);
    }
    file->has_temporary = error == 0;
    file->obstacle = error == 0 ? "" : FPI_NO_TEMPORARY;
    return error;
}

static int create_like_target(fpi_replacement *file) {
    int old = -1;
    const int denial = fpi_descriptor_open(file->target, FPI_OPEN_TO_APPEND, &old);
    if (denial != 0) {
        return denial;
    }
    /* Some file systems have no rights. */
    void *security = NULL;
    (void)GetSecurityInfo(fpi_windows_handle(old), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL,
                          NULL, NULL, NULL, &security);
    fpi_descriptor_close(old);
    const int error = create_temporary(file, security);
    (void)LocalFree(security);
    return error;
}

int fpi_replacement_open(fpi_replacement *file, const char *path, fpi_open_mode direct) {
    *file = (fpi_replacement){.descriptor = -1, .obstacle = ""};
    fpi_file_info old;
    int error = fpi_path_describe(path, &old);
    if (error == ENOENT) {
        error = fpi_path_beside("", path, file->target);
        return error != 0 ? error : create_temporary(file, NULL);
    }
    if (error == 0 && old.kind != FPI_REGULAR_FILE) {
        return fpi_descriptor_open(path, direct, &file->descriptor);
    }
    error = error != 0 ? error : fpi_path_resolve(path, file->target);
    return error != 0 ? error : create_like_target(file);
}

/* Not ReplaceFile, which has a moment when neither file bears the name. */
static int move_over(const char *from, const char *to) {
    wchar_t source[FPI_PATH_SIZE];
    wchar_t target[FPI_PATH_SIZE];
    int error = fpi_windows_path(from, source);
    error = error != 0 ? error : fpi_windows_path(to, target);
    return error != 0 ? error
                      : fpi_windows_error(MoveFileExW(
                            source, target, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH));
}

int fpi_replacement_commit(fpi_replacement *file) {
    int error = fpi_windows_error(!file->has_temporary ||
                                  FlushFileBuffers(fpi_windows_handle(file->descriptor)));
    fpi_descriptor_close(file->descriptor);
    file->descriptor = -1;
    if (error == 0 && file->has_temporary) {
        error = move_over(file->temporary, file->target);
        file->has_temporary = error != 0;
        file->obstacle = error == EACCES || error == EBUSY ? "it may be open elsewhere: " : "";
    }
    return error;
}

void fpi_replacement_close(fpi_replacement *file) {
    wchar_t temporary[FPI_PATH_SIZE];
    if (atomic_exchange(&file->has_temporary, false) &&
        fpi_windows_path(file->temporary, temporary) == 0) {
        (void)DeleteFileW(temporary);
    }
    fpi_descriptor_close(file->descriptor);
    file->descriptor = -1;
}
