cmake_minimum_required(VERSION 3.18)

file(STRINGS include/fwdprop.h version_lines REGEX "^#define FWDPROP_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts . version)
project(fwdprop VERSION ${version} LANGUAGES C
        DESCRIPTION "Fast inference for networks of dense layers on a CPU")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
option(FWDPROP_STATIC "Build a static library instead of a shared one" OFF)
option(FWDPROP_BLAS "Include the blas engine, which needs OpenBLAS" ON)
option(FWDPROP_BUILD_CLI "Build the command-line tool" ${is_top_level})
option(FWDPROP_BUILD_EXAMPLES "Build the examples" ${is_top_level})
option(FWDPROP_BUILD_BENCH "Build the benchmarks, which need FWDPROP_BLAS" ${is_top_level})
option(FWDPROP_BUILD_TESTS "Build the tests, which need CMocka" OFF)
option(FWDPROP_BUILD_PYTHON "Build the Python extension; pip turns this on" OFF)
option(FWDPROP_INSTALL "Install the library, its headers and its package files" ON)
option(FWDPROP_EMULATE_AVX512 "For tests: run the AVX-512 kernels on AVX2, through SIMDe" OFF)
option(FWDPROP_WERROR "Treat warnings as errors" OFF)

if(is_top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wvla
                    $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>
                    $<$<BOOL:${FWDPROP_WERROR}>:-Werror>)
# Clang would object to sizes from an enum in floating-point sums, and to loops that stay rolled.
add_compile_options("$<$<C_COMPILER_ID:Clang,AppleClang>:-Wno-enum-float-conversion;-Wno-pass-failed>")
# A parent project that names no build type still gets fast kernels.
add_compile_options($<$<CONFIG:>:-O3>)
include(cmake/float_flags.cmake)

string(TOLOWER ${CMAKE_SYSTEM_NAME} system)
include(src/platform/${system}/system.cmake OPTIONAL RESULT_VARIABLE is_ported)
if(NOT is_ported)
  message(FATAL_ERROR "fwdprop has no port to ${CMAKE_SYSTEM_NAME}: src/platform/${system} is missing.")
endif()

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# The library's dependencies, as pkg-config names them.
set(fwdprop_packages libprotobuf-c jansson)
if(FWDPROP_BLAS)
  list(PREPEND fwdprop_packages openblas)
endif()

add_subdirectory(src)

if(FWDPROP_INSTALL)
  include(cmake/install.cmake)
endif()
if(FWDPROP_BUILD_PYTHON)
  add_subdirectory(bindings/python)
endif()
if(FWDPROP_BUILD_CLI)
  add_subdirectory(src/cli)
endif()
if(FWDPROP_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(FWDPROP_BUILD_BENCH AND FWDPROP_BLAS)
  add_subdirectory(bench)
endif()
if(FWDPROP_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
