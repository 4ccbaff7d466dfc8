#include "platform/windows/files.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <wchar.h>

int fpi_windows_error(BOOL succeeded) {
    switch (succeeded ? ERROR_SUCCESS : GetLastError()) {
    case ERROR_SUCCESS:
        return 0;
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT:
        return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
        return EBUSY;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
        return ENOMEM;
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER:
        return ENAMETOOLONG;
    case ERROR_NO_UNICODE_TRANSLATION:
        return EILSEQ;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
        return EPIPE;
    case ERROR_INVALID_HANDLE:
        return EBADF;
    default:
        return EIO;
    }
}

int fpi_windows_path(const char *path, wchar_t out[FPI_PATH_SIZE]) {
    enum { ROOM = FPI_PATH_SIZE - sizeof "\\\\?\\UNC" };
    wchar_t full[ROOM];
    if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, out, FPI_PATH_SIZE) == 0) {
        return fpi_windows_error(FALSE);
    }
    const DWORD length = GetFullPathNameW(out, ROOM, full, NULL);
    if (length == 0 || length >= ROOM) {
        return length == 0 ? ENOENT : ENAMETOOLONG;
    }
    const bool has_drive = full[0] != L'\\';
    const bool is_share = !has_drive && full[2] != L'?' && full[2] != L'.';
    wcscpy(out, has_drive ? L"\\\\?\\" : is_share ? L"\\\\?\\UNC" : L"");
    wcscat(out, full + is_share);
    return 0;
}

int fpi_windows_open(const char *path, fpi_windows_opening how, int *out) {
    *out = -1;
    wchar_t wide[FPI_PATH_SIZE];
    const int error = fpi_windows_path(path, wide);
    if (error != 0) {
        return error;
    }
    SECURITY_ATTRIBUTES attributes = {sizeof attributes, how.security, FALSE};
    HANDLE handle =
        CreateFileW(wide, how.access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                    &attributes, how.disposition, how.flags, NULL);
    if (handle != INVALID_HANDLE_VALUE) {
        return fpi_windows_descriptor(handle, out);
    }
    const int cause = fpi_windows_error(FALSE);
    const DWORD kind = GetFileAttributesW(wide);
    return kind != INVALID_FILE_ATTRIBUTES && (kind & FILE_ATTRIBUTE_DIRECTORY) ? EISDIR : cause;
}

int fpi_windows_open_to_ask(const char *path, int *out) {
    const fpi_windows_opening how = {.disposition = OPEN_EXISTING,
                                     .flags = FILE_FLAG_BACKUP_SEMANTICS};
    return fpi_windows_open(path, how, out);
}

int fpi_windows_descriptor(HANDLE handle, int *out) {
    *out = _open_osfhandle((intptr_t)handle, _O_BINARY | _O_NOINHERIT);
    if (*out < 0) {
        (void)CloseHandle(handle);
        return EMFILE;
    }
    return 0;
}

HANDLE fpi_windows_handle(int descriptor) { return (HANDLE)_get_osfhandle(descriptor); }
