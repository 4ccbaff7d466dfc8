enable_language(CXX)
find_path(FWDPROP_CSV_INCLUDE csv.h)
find_library(FWDPROP_CSV_LIBRARY csv)
find_path(FWDPROP_FAST_FLOAT_INCLUDE fast_float/fast_float.h)
find_package(ZLIB)
if(NOT FWDPROP_CSV_INCLUDE OR NOT FWDPROP_CSV_LIBRARY OR NOT FWDPROP_FAST_FLOAT_INCLUDE
   OR NOT ZLIB_FOUND)
  message(FATAL_ERROR "The command-line tool needs libcsv, fast_float and zlib. Run "
                      "scripts/install-packages, or pass -DFWDPROP_BUILD_CLI=OFF.")
endif()

# Everything but main(), so that fuzzers can link the readers.
file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp */*.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(fwdprop_cli_core STATIC ${sources})
target_include_directories(fwdprop_cli_core PUBLIC .)
target_include_directories(fwdprop_cli_core SYSTEM PUBLIC ${FWDPROP_CSV_INCLUDE}
                                                   PRIVATE ${FWDPROP_FAST_FLOAT_INCLUDE})
target_link_libraries(fwdprop_cli_core PUBLIC fwdprop::fwdprop fwdprop_platform ${FWDPROP_CSV_LIBRARY}
                                             ZLIB::ZLIB m)

add_executable(fwdprop_cli main.c ${fwdprop_program_resources})
target_link_libraries(fwdprop_cli PRIVATE fwdprop_cli_core)
set_target_properties(fwdprop_cli PROPERTIES OUTPUT_NAME fwdprop
                                             RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(fwdprop_origin AND NOT FWDPROP_STATIC)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(fwdprop_cli PROPERTIES INSTALL_RPATH ${fwdprop_origin}/${bin_to_lib})
endif()
if(FWDPROP_INSTALL)
  install(TARGETS fwdprop_cli)
endif()
