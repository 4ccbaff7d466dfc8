/* All that we ask of the compiler beyond C11. GCC and Clang have it. */
#ifndef FPI_PLATFORM_COMPILER_H
#define FPI_PLATFORM_COMPILER_H

#include <float.h>
#include <stddef.h>
#include <stdint.h>

/* cmake/float_flags.cmake overrides such flags, but can't reach those that come after its own. */
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || FLT_EVAL_METHOD == 2 ||                      \
    (defined(__GCC_IEC_559) && __GCC_IEC_559 == 0)
#error "fwdprop needs IEEE arithmetic: compile it without -ffast-math, -Ofast or their parts"
#endif
#if defined(__clang__) && defined(__x86_64__)
/* Clang has no macro for the other parts, but refuses this under them. */
#pragma float_control(except, on, push) /* fwdprop needs IEEE arithmetic: no -ffast-math flags */
#pragma float_control(pop)
#endif

#define FPI_ALWAYS_INLINE static inline __attribute__((always_inline))
#define FPI_NEVER_INLINE __attribute__((noinline))
#define FPI_COLD __attribute__((cold))
#if defined(__clang__)
#define FPI_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))
#else
/* To MinGW, plain `printf` means Microsoft's. */
#define FPI_PRINTF(index) __attribute__((format(gnu_printf, index, (index) + 1)))
#endif
#define FPI_UNLIKELY(condition) __builtin_expect(condition, 0)
#define FPI_RETURNS_NONNULL __attribute__((returns_nonnull))
/* For a function whose calls are all to be inlined into it. */
#define FPI_FLATTEN __attribute__((flatten))
/* For a function that runs when the library is loaded, after those of the libraries it needs. */
#define FPI_CONSTRUCTOR __attribute__((constructor))

#define FPI_IS_LITTLE_ENDIAN (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

/* For a typedef: a vector with the arithmetic operators, and one that may lie at any float. */
#define FPI_VECTOR(bytes) __attribute__((vector_size(bytes)))
#define FPI_UNALIGNED_VECTOR(bytes) __attribute__((vector_size(bytes), aligned(4), may_alias))

/* Lane by lane, as a cast does. */
#define FPI_CONVERT_VECTOR(vector, type) __builtin_convertvector(vector, type)

/* Before a loop. */
#define FPI_ROLLED _Pragma("GCC unroll 1")
#if defined(FPI_SANITIZED)
#define FPI_UNROLLED /* instrumenting the unrolled kernels takes minutes */
#elif defined(__clang__)
/* Given a count, Clang unrolls before inlining, and then leaves the kernels' sums in memory. */
#define FPI_UNROLLED _Pragma("clang loop unroll(full)")
#else
#define FPI_UNROLLED _Pragma("GCC unroll 16")
#endif

/* Makes the compiler forget what it knows of a pointer or an integer. */
#define FPI_CONCEAL(variable) __asm__ volatile("" : "+r"(variable))

/* Into the second-level cache. Any address will do. */
#define FPI_PREFETCH(address) __builtin_prefetch(address, 0, 2)

/* These write the result, and tell whether it overflowed. */
#define FPI_ADD_OVERFLOWS __builtin_add_overflow
#define FPI_SUB_OVERFLOWS __builtin_sub_overflow
#define FPI_MUL_OVERFLOWS __builtin_mul_overflow

/* In a loop that waits for another thread. */
static inline void fpi_spin_pause(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* `bits` is not 0. */
static inline size_t fpi_lowest_bit(uint64_t bits) { return (unsigned)__builtin_ctzll(bits); }
static inline size_t fpi_bit_count(uint64_t bits) { return (unsigned)__builtin_popcountll(bits); }

#endif
