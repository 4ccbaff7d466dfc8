#include "support/testing.h"

#include <windows.h>
#include <xmmintrin.h>

int setenv(const char *name, const char *value, int overwrite) {
    return overwrite || getenv(name) == NULL ? _putenv_s(name, value) : 0;
}

int unsetenv(const char *name) { return _putenv_s(name, ""); }

char *stpcpy(char *target, const char *source) { return strchr(strcpy(target, source), '\0'); }

char *reserve_pages(size_t bytes) {
    char *memory = VirtualAlloc(NULL, bytes, MEM_RESERVE, PAGE_NOACCESS);
    assert_non_null(memory);
    return memory;
}

void open_pages(void *start, size_t bytes) {
    assert_non_null(VirtualAlloc(start, bytes, MEM_COMMIT, PAGE_READWRITE));
}

void release_pages(void *start, size_t bytes) {
    (void)bytes;
    assert_true(VirtualFree(start, 0, MEM_RELEASE));
}

void set_traps(bool is_on) {
    const unsigned traps = _MM_MASK_OVERFLOW | _MM_MASK_INVALID | _MM_MASK_DIV_ZERO;
    _mm_setcsr(is_on ? _mm_getcsr() & ~traps : _mm_getcsr() | traps);
}

int enabled_traps(void) { return (int)(~_mm_getcsr() & _MM_MASK_MASK); }

static DWORD_PTR usual_cpus;

void confine_to_one_cpu(void) {
    assert_true(GetProcessAffinityMask(GetCurrentProcess(), &usual_cpus, &(DWORD_PTR){0}));
    assert_true(SetProcessAffinityMask(GetCurrentProcess(), usual_cpus & -usual_cpus));
}

void end_confinement(void) { assert_true(SetProcessAffinityMask(GetCurrentProcess(), usual_cpus)); }

/* Wine gives every thread at least a megabyte. */
void run_on_stack(size_t bytes, void *(*run)(void *), void *argument) {
    (void)bytes, (void)run, (void)argument;
    skip();
}
