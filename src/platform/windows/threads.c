#include "platform/threads.h"

#include <pthread.h>
#include <windows.h>

/* Workers outlive a FreeLibrary, so the code must stay mapped. */
static bool pin_library(void) {
    static const wchar_t inside = 0;
    HMODULE library = NULL;
    return GetModuleHandleExW(
        GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, &inside, &library);
}

bool fpi_thread_start(void *(*run)(void *), void *argument) {
    pthread_t thread;
    if (!pin_library() || pthread_create(&thread, NULL, run, argument) != 0) {
        return false;
    }
    /* Here a thread inherits neither its CPUs nor its priority. */
    GROUP_AFFINITY cpus;
    if (GetThreadGroupAffinity(GetCurrentThread(), &cpus)) {
        (void)SetThreadGroupAffinity(pthread_gethandle(thread), &cpus, NULL);
    }
    (void)SetThreadPriority(pthread_gethandle(thread), GetThreadPriority(GetCurrentThread()));
    (void)pthread_detach(thread);
    return true;
}

/* MinGW's pthreads would raise an exception, which only a debugger expects. */
void fpi_thread_name(const char *name) { (void)name; }

bool fpi_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    (void)before, (void)in_parent, (void)in_child;
    return true;
}

int64_t fpi_nanoseconds(void) {
    const int64_t second = 1000000000;
    LARGE_INTEGER ticks;
    LARGE_INTEGER rate;
    (void)QueryPerformanceCounter(&ticks);
    (void)QueryPerformanceFrequency(&rate);
    return ticks.QuadPart / rate.QuadPart * second +
           ticks.QuadPart % rate.QuadPart * second / rate.QuadPart;
}

/* The shortest Sleep can take 16 ms. This too gives way to threads of lower priority. */
void fpi_sleep(long nanoseconds) {
    const int64_t end = fpi_nanoseconds() + nanoseconds;
    while (fpi_nanoseconds() < end) {
        (void)SwitchToThread();
    }
}
