target_sources(fwdprop_objects PRIVATE units.c evaluate.c dense/groups.c)
# With no default in a switch, an operation that lacks a case stops every build.
target_compile_options(fwdprop_objects PRIVATE -Werror=switch)

if(CMAKE_C_FLAGS MATCHES "sanitize=")
  target_compile_definitions(fwdprop_objects PRIVATE FPI_SANITIZED)
endif()

# Compiles one source over a unit's vector layer, as VARIANT, after the caller's `prelude`.
# Its flags reach no other code.
function(add_kernel source unit variant)
  get_filename_component(name ${source} NAME)
  set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/${variant}_${name})
  file(CONFIGURE OUTPUT ${wrapper} CONTENT
       "#define FPI_UNIT_${unit}\n${prelude}#include \"kernels/${source}\" // NOLINT\n")
  set(options -fno-math-errno ${ARGN})
  if(name STREQUAL activations.c AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    # On x86, GCC otherwise leaves independent chains one after another.
    list(APPEND options -fschedule-insns -fsched-pressure)
  endif()
  target_sources(fwdprop_objects PRIVATE ${wrapper})
  set_source_files_properties(${wrapper} TARGET_DIRECTORY fwdprop_objects PROPERTIES
                              COMPILE_OPTIONS "${options}")
endfunction()

file(GLOB unit_sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
     run.c elementwise/*.c rows/*.c io/*.c dense/float32.c)

function(add_vector_unit unit)
  foreach(source ${unit_sources})
    add_kernel(${source} ${unit} ${unit} ${ARGN})
  endforeach()
endfunction()

# The integer kernels, for one way to multiply words. They need the CPU `features`, and units.c lists them.
function(add_integer_kernel unit variant features)
  set(prelude "#define FPI_KERNEL_NAME(name) name##_${variant}\n#define FPI_KERNEL_FEATURES ${features}\n")
  if(variant MATCHES _bytes$)
    string(APPEND prelude "#define FPI_WORDS_OF_BYTES\n")
  endif()
  if(variant MATCHES "_(bytes|widened)$")
    string(APPEND prelude "#define FPI_WEIGHTS_OF_BYTES\n")
  endif()
  add_kernel(dense/integer.c ${unit} ${variant} ${ARGN})
endfunction()

add_vector_unit(portable)
add_integer_kernel(portable portable 0)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set_source_files_properties(units.c TARGET_DIRECTORY fwdprop_objects PROPERTIES
                              COMPILE_DEFINITIONS FPI_HAS_X86_UNITS)
  set(avx2 -mavx2 -mfma -mbmi)
  set(avx512 ${avx2} -mavx512f -mprefer-vector-width=512)
  add_vector_unit(avx2 ${avx2})
  add_integer_kernel(avx2 avx2 0 ${avx2})
  add_integer_kernel(avx2 avx2_widened 0 ${avx2})
  add_integer_kernel(avx2 avx_vnni FPI_CPU_AVX_VNNI ${avx2} -mavxvnni)
  add_integer_kernel(avx2 avx_vnni_bytes FPI_CPU_AVX_VNNI ${avx2} -mavxvnni)
  if(FWDPROP_EMULATE_AVX512)
    target_compile_definitions(fwdprop_objects PRIVATE FPI_EMULATE_AVX512)
    add_vector_unit(avx512 ${avx2} -Wno-psabi -O1)
  else()
    add_vector_unit(avx512 ${avx512})
  endif()
  add_integer_kernel(avx512 avx512 FPI_CPU_AVX512_BW ${avx512} -mavx512bw)
  add_integer_kernel(avx512 avx512_vnni FPI_CPU_AVX512_VNNI ${avx512} -mavx512bw -mavx512vnni)
  add_integer_kernel(avx512 avx512_vnni_bytes FPI_CPU_AVX512_VNNI ${avx512} -mavx512bw -mavx512vnni)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set_source_files_properties(units.c TARGET_DIRECTORY fwdprop_objects PROPERTIES
                              COMPILE_DEFINITIONS FPI_HAS_ARM_UNITS)
  add_vector_unit(neon)
  add_integer_kernel(neon neon 0)
  # Compilers for macOS assume the dot product already.
  add_integer_kernel(neon neon_bytes FPI_CPU_NEON_DOT
                     $<$<NOT:$<PLATFORM_ID:Darwin>>:-march=armv8.2-a+dotprod>)
endif()
