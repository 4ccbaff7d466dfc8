#include "support/testing.h"

#include <fenv.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

char *reserve_pages(size_t bytes) {
    char *memory = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(memory != MAP_FAILED);
    return memory;
}

void open_pages(void *start, size_t bytes) {
    assert_int_equal(mprotect(start, bytes, PROT_READ | PROT_WRITE), 0);
}

void release_pages(void *start, size_t bytes) { assert_int_equal(munmap(start, bytes), 0); }

void set_traps(bool is_on) {
    (is_on ? feenableexcept : fedisableexcept)(FE_OVERFLOW | FE_INVALID | FE_DIVBYZERO);
}

int enabled_traps(void) { return fegetexcept(); }

static cpu_set_t usual_cpus;

void confine_to_one_cpu(void) {
    cpu_set_t one = {0};
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_getaffinity(0, sizeof usual_cpus, &usual_cpus), 0);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
}

void end_confinement(void) {
    assert_int_equal(sched_setaffinity(0, sizeof usual_cpus, &usual_cpus), 0);
}

static int add_thread_storage(struct dl_phdr_info *library, size_t size, void *total) {
    (void)size;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        *(size_t *)total +=
            library->dlpi_phdr[i].p_type == PT_TLS ? library->dlpi_phdr[i].p_memsz : 0;
    }
    return 0;
}

/* glibc takes thread-local storage out of the stack. Some builds of OpenBLAS have so much of it
 * that no thread of this size can start, whatever it calls. */
static size_t small_stack_size(size_t size) {
    size_t storage = 0;
    dl_iterate_phdr(add_thread_storage, &storage);
    return storage < size - 16 * 1024 ? size : size + storage;
}

void run_on_stack(size_t bytes, void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, small_stack_size(bytes)), 0);
    /* Wide enough that no frame can step over it. */
    assert_int_equal(pthread_attr_setguardsize(&attributes, 1024 * 1024), 0);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, &attributes, run, argument), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}
