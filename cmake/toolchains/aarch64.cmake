# 64-bit Arm Linux, such as a Jetson or a Raspberry Pi, with Debian's or Ubuntu's cross-compiler.
set(cross_target aarch64)
include(${CMAKE_CURRENT_LIST_DIR}/target_root.cmake)

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
# Without a sysroot, this compiler falls back on the host's /usr/include.
set(CMAKE_SYSROOT ${FWDPROP_TARGET_ROOT})

# Where the linker finds what libraries need in turn. The first folder has the compiler's glibc.
set(libraries ${FWDPROP_TARGET_ROOT}/usr/lib/aarch64-linux-gnu)
set(CMAKE_EXE_LINKER_FLAGS_INIT
    -Wl,-rpath-link,/usr/aarch64-linux-gnu/lib:${libraries}:${libraries}/openblas-pthread)
