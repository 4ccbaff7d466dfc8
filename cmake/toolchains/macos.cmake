# arm64 macOS, with Zig's Clang and system headers, which scripts/cross-libraries puts in the root.
# A Mac needs no toolchain file.
set(cross_target macos)
include(${CMAKE_CURRENT_LIST_DIR}/target_root.cmake)

set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_C_COMPILER ${FWDPROP_TARGET_ROOT}/bin/cc)
set(CMAKE_CXX_COMPILER ${FWDPROP_TARGET_ROOT}/bin/c++)
set(CMAKE_AR ${FWDPROP_TARGET_ROOT}/bin/ar)
set(CMAKE_RANLIB ${FWDPROP_TARGET_ROOT}/bin/ranlib)
file(GLOB name_tools /usr/bin/llvm-install-name-tool*)
list(GET name_tools 0 name_tool)
set(CMAKE_INSTALL_NAME_TOOL ${name_tool} CACHE FILEPATH "")
