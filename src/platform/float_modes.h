/* The floating-point modes that kernels run in: round to nearest, no traps, and subnormals flushed
 * to zero, because they are up to a hundred times slower on some CPUs. Leaving restores the
 * caller's modes and flags. */
#ifndef FPI_PLATFORM_FLOAT_MODES_H
#define FPI_PLATFORM_FLOAT_MODES_H

#include <fenv.h>
#include <stdint.h>

typedef struct {
    fenv_t standard;
    uint32_t vector; /* on x86-64 Windows, where MinGW's fesetenv leaves that register alone */
} fpi_host_modes;

static inline void fpi_standard_modes_leave(const fpi_host_modes *saved) {
    (void)fesetenv(&saved->standard);
#if defined(__MINGW64__) && defined(__x86_64__)
    __builtin_ia32_ldmxcsr(saved->vector);
#endif
}

/* For work at load time: C's default modes, which keep subnormals, whatever the host has set. */
static inline fpi_host_modes fpi_standard_modes_enter(void) {
    fpi_host_modes saved = {0};
    (void)fegetenv(&saved.standard);
#if defined(__MINGW64__) && defined(__x86_64__)
    saved.vector = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(0x1f80);
#endif
    (void)fesetenv(FE_DFL_ENV);
    return saved;
}

#if defined(__x86_64__)

typedef uint32_t fpi_float_modes;

/* Zen 5 can take 20 ns over each of two LDMXCSR that lie close together, depending on where the
 * library was loaded. A cache line for each makes that rare. */
static inline void fpi_float_modes_leave(const fpi_float_modes *saved) {
    __asm__ volatile(".p2align 6; ldmxcsr %0; .p2align 6" : : "m"(*saved) : "memory");
}

static inline void fpi_float_modes_enter(fpi_float_modes *saved) {
    enum { INEXACT = 0x20, DENORMALS_ARE_ZERO = 0x40, TRAP_MASKS = 0x1f80, FLUSH_TO_ZERO = 0x8000 };
    static const fpi_float_modes ours = INEXACT | DENORMALS_ARE_ZERO | TRAP_MASKS | FLUSH_TO_ZERO;
    __asm__ volatile("stmxcsr %0" : "=m"(*saved) : : "memory");
    fpi_float_modes_leave(&ours);
}

#elif defined(__aarch64__)

typedef struct {
    uint64_t control;
    uint64_t status;
} fpi_float_modes;

static inline void fpi_float_modes_leave(const fpi_float_modes *saved) {
    __asm__ volatile("msr fpcr, %0; msr fpsr, %1"
                     :
                     : "r"(saved->control), "r"(saved->status)
                     : "memory");
}

static inline void fpi_float_modes_enter(fpi_float_modes *saved) {
    const uint64_t flush_to_zero = 1U << 24;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr"
                     : "=r"(saved->control), "=r"(saved->status)
                     :
                     : "memory");
    __asm__ volatile("msr fpcr, %0" : : "r"(flush_to_zero) : "memory");
}

#else

/* Standard C has no way to flush subnormals. */
typedef fpi_host_modes fpi_float_modes;

static inline void fpi_float_modes_leave(const fpi_float_modes *saved) {
    fpi_standard_modes_leave(saved);
}
static inline void fpi_float_modes_enter(fpi_float_modes *saved) {
    *saved = fpi_standard_modes_enter();
}

#endif

#endif
