# Results must not depend on the flags of a parent project, CFLAGS or a distribution. These come
# after theirs and undo them; src/platform/compiler.h stops the build where that fails. SHELL: keeps
# CMake from dropping a flag that the parent has too.
set(no_fast_math -fno-fast-math)
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  # Clang does not need this, and takes it as a demand for strict exceptions, which Arm lacks.
  string(APPEND no_fast_math " -fno-unsafe-math-optimizations")
endif()

# Only explicit FMA. Clang warns unless that is said before the rest, and may forget it unless after.
add_compile_options("SHELL:-ffp-contract=off ${no_fast_math} -ffp-contract=off")

# Link-time optimisation would mix our code with code compiled under other flags.
add_compile_options("SHELL:-fno-lto")

set(is_gcc "$<OR:$<COMPILE_LANG_AND_ID:C,GNU>,$<COMPILE_LANG_AND_ID:CXX,GNU>>")
add_compile_options("$<${is_gcc}:SHELL:-fno-single-precision-constant -fno-allow-store-data-races>")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64|i.86)$")
  add_compile_options("SHELL:-msse2 -mfpmath=sse")
endif()

# Otherwise the compiler links in code that makes the whole process flush subnormals. Only a later
# level undoes -Ofast.
add_link_options("SHELL:${no_fast_math} -O3")
