#include "platform/threads.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

bool fpi_thread_start(void *(*run)(void *), void *argument) {
    /* A fault whose signal is blocked kills the process without running the host's handler. */
    static const int FAULTS[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof FAULTS / sizeof *FAULTS; i++) {
        sigdelset(&blocked, FAULTS[i]);
    }
    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    const bool is_started = pthread_create(&thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (is_started) {
        (void)pthread_detach(thread);
    }
    return is_started;
}

bool fpi_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    return pthread_atfork(before, in_parent, in_child) == 0;
}

int64_t fpi_nanoseconds(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

void fpi_sleep(long nanoseconds) {
    (void)nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL);
}
