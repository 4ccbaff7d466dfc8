#include "platform/program.h"

#include "platform/descriptors.h"
#include "platform/threads.h"
#include "platform/windows/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <io.h>
#include <stdlib.h>

static UINT usual_code_page;
static DWORD usual_mode;
static void (*volatile at_end)(void);

/* The console outlives the program. */
static void finish(void) {
    (void)fflush(stdout);
    (void)fflush(stderr);
    (void)SetConsoleOutputCP(usual_code_page);
    (void)SetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), usual_mode);
    if (at_end != NULL) {
        at_end();
    }
}

static BOOL WINAPI finish_and_die(DWORD event) {
    (void)event;
    finish();
    return FALSE;
}

void fpi_program_start(void) {
    for (int stream = FPI_STANDARD_INPUT; stream <= FPI_STANDARD_ERROR; stream++) {
        (void)_setmode(stream, _O_BINARY);
    }
    usual_code_page = GetConsoleOutputCP();
    (void)SetConsoleOutputCP(CP_UTF8);
    HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
    if (GetConsoleMode(errors, &usual_mode)) {
        (void)SetConsoleMode(errors, usual_mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    }
    (void)SetConsoleCtrlHandler(finish_and_die, TRUE);
    (void)atexit(finish);
}

void fpi_program_at_end(void (*clean_up)(void)) { at_end = clean_up; }

int fpi_program_open_scratch(int *descriptor, const char **folder) {
    static char chosen[FPI_PATH_SIZE / 2];
    *folder = chosen;
    if (GetTempPathA(sizeof chosen, chosen) == 0) {
        return fpi_windows_error(FALSE);
    }
    char path[FPI_PATH_SIZE];
    (void)snprintf(path, sizeof path, "%sfwdprop-%lu-%" PRId64, chosen, GetCurrentProcessId(),
                   fpi_nanoseconds());
    const fpi_windows_opening how = {GENERIC_READ | GENERIC_WRITE, CREATE_NEW,
                                     FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, NULL};
    return fpi_windows_open(path, how, descriptor);
}

/* _isatty is true of NUL too. */
bool fpi_is_terminal(int descriptor) {
    DWORD mode = 0;
    return descriptor >= 0 && GetConsoleMode(fpi_windows_handle(descriptor), &mode);
}

size_t fpi_terminal_width(int descriptor) {
    CONSOLE_SCREEN_BUFFER_INFO console;
    return GetConsoleScreenBufferInfo(fpi_windows_handle(descriptor), &console)
               ? (size_t)(console.srWindow.Right - console.srWindow.Left + 1)
               : 0;
}
