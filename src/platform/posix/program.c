#include "platform/program.h"

#include "platform/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

void fpi_program_start(void) {
    /* A closed pipe ends the program quietly, and a file size limit is an error of write(). */
    (void)signal(SIGPIPE, SIG_DFL);
    (void)signal(SIGXFSZ, SIG_IGN);
    /* If a standard stream is closed, a file of ours must not take its place. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0) {
            (void)open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
        }
    }
}

static void (*volatile at_end)(void);

static void clean_up_and_die(int number) {
    at_end();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

void fpi_program_at_end(void (*clean_up)(void)) {
    static const int ENDINGS[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU};
    const struct sigaction action = {.sa_handler = clean_up_and_die};
    at_end = clean_up;
    for (size_t i = 0; i < sizeof ENDINGS / sizeof *ENDINGS; i++) {
        struct sigaction current;
        /* One that is ignored, as under nohup, stays so. */
        if (sigaction(ENDINGS[i], NULL, &current) == 0 && current.sa_handler != SIG_IGN) {
            (void)sigaction(ENDINGS[i], &action, NULL);
        }
    }
    (void)atexit(clean_up);
}

int fpi_program_open_scratch(int *descriptor, const char **folder) {
    const char *chosen = getenv("TMPDIR");
    *folder = chosen != NULL && chosen[0] != '\0' ? chosen : "/tmp";
    char path[FPI_PATH_SIZE];
    (void)snprintf(path, sizeof path, "%s/fwdprop-XXXXXX", *folder);
    *descriptor = mkstemp(path);
    return *descriptor < 0 || unlink(path) != 0 ? errno : 0;
}

bool fpi_is_terminal(int descriptor) { return isatty(descriptor); }

size_t fpi_terminal_width(int descriptor) {
    struct winsize window;
    return ioctl(descriptor, TIOCGWINSZ, &window) == 0 ? window.ws_col : 0;
}
