#include "platform/descriptors.h"
#include "platform/windows/files.h"

#include <errno.h>
#include <string.h>

const char fpi_path_separators[] = "\\/:";

/* A colon follows a drive, or starts the name of a hidden stream. */
bool fpi_path_is_absolute(const char *path) {
    return path[0] == '\\' || path[0] == '/' || strchr(path, ':') != NULL;
}

int fpi_path_resolve(const char *path, char out[FPI_PATH_SIZE]) {
    int descriptor = -1;
    int error = fpi_windows_open_to_ask(path, &descriptor);
    if (error == 0) {
        wchar_t real[FPI_PATH_SIZE];
        const DWORD length =
            GetFinalPathNameByHandleW(fpi_windows_handle(descriptor), real, FPI_PATH_SIZE, 0);
        error = length >= FPI_PATH_SIZE
                    ? ENAMETOOLONG
                    : fpi_windows_error(length > 0 &&
                                        WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, real, -1,
                                                            out, FPI_PATH_SIZE, NULL, NULL) > 0);
    }
    fpi_descriptor_close(descriptor);
    return error;
}
