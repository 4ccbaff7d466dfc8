# Confines every search for libraries and headers to FWDPROP_TARGET_ROOT, a folder with the target's
# usr/. By default that is the one which scripts/cross-libraries fills.
get_filename_component(default_root ${CMAKE_CURRENT_LIST_DIR}/../../build-${cross_target}-root ABSOLUTE)
set(FWDPROP_TARGET_ROOT ${default_root} CACHE PATH "The folder with the target's usr/")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES FWDPROP_TARGET_ROOT)
if(NOT IS_DIRECTORY ${FWDPROP_TARGET_ROOT})
  message(FATAL_ERROR "${FWDPROP_TARGET_ROOT} is missing. Run `scripts/cross-libraries ${cross_target}`, "
                      "or pass -DFWDPROP_TARGET_ROOT=FOLDER.")
endif()

set(CMAKE_FIND_ROOT_PATH ${FWDPROP_TARGET_ROOT})
set(CMAKE_SYSTEM_PREFIX_PATH /usr/local)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()

# pkg-config knows nothing of those settings.
file(GLOB pc_folders ${FWDPROP_TARGET_ROOT}/usr/local/lib/pkgconfig
     ${FWDPROP_TARGET_ROOT}/usr/lib/pkgconfig ${FWDPROP_TARGET_ROOT}/usr/lib/*/pkgconfig
     ${FWDPROP_TARGET_ROOT}/usr/lib/*/openblas-pthread/pkgconfig)
string(JOIN : pc_path ${FWDPROP_TARGET_ROOT}/usr/share/pkgconfig ${pc_folders})
set(ENV{PKG_CONFIG_LIBDIR} ${pc_path})
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${FWDPROP_TARGET_ROOT})
unset(ENV{PKG_CONFIG_PATH})
set(PKG_CONFIG_USE_CMAKE_PREFIX_PATH OFF)
