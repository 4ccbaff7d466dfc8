if(NOT MINGW)
  message(FATAL_ERROR "On Windows, build fwdprop with MinGW-w64. See docs/deploying.md.")
endif()

set(fwdprop_system_folders windows)
# Microsoft's older C library can neither print %zu nor round decimals correctly.
add_compile_definitions(_GNU_SOURCE __USE_MINGW_ANSI_STDIO=1 _WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN)
# GCC spills AVX registers with aligned moves to a stack that it leaves aligned to only 16 bytes
# (its bug 54412). This needs binutils 2.38.
add_compile_options($<$<C_COMPILER_ID:GNU>:-Wa,-muse-unaligned-vector-move>)
# MinGW's isnan and isfinite set this off for every double.
add_compile_options(-Wno-float-conversion)
# The compiler's own libraries, so that no further DLL has to be shipped.
add_link_options(-static)

function(fwdprop_link_shared target map)
  file(READ ${map} text)
  string(REGEX MATCHALL "[A-Za-z0-9_]+;" names "${text}")
  list(FILTER names EXCLUDE REGEX "^(FWDPROP_.*|[0-9]*)$")
  list(JOIN names "\n" lines)
  set(definitions ${CMAKE_CURRENT_BINARY_DIR}/${target}.def)
  file(CONFIGURE OUTPUT ${definitions} CONTENT "EXPORTS\n${lines}\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${map})
  target_sources(${target} PRIVATE ${definitions})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

set(fwdprop_python_suffix .pyd)
set(fwdprop_program_resources ${CMAKE_CURRENT_LIST_DIR}/program.rc)
