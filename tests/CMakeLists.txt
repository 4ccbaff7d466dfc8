pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c support/${system}/*.c)
add_library(fwdprop_test_support STATIC ${support_sources})
target_include_directories(fwdprop_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/include
                                                       ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(fwdprop_test_support PUBLIC PROJECT_ROOT="${PROJECT_SOURCE_DIR}")
if(NOT FWDPROP_BLAS)
  target_compile_definitions(fwdprop_test_support PUBLIC HAS_BLAS=0)
endif()
if(CMAKE_C_FLAGS MATCHES "sanitize=")
  target_compile_definitions(fwdprop_test_support PUBLIC IS_SANITIZED=1)
endif()
target_link_libraries(fwdprop_test_support PUBLIC PkgConfig::CMOCKA Threads::Threads m)

# fwdprop_add_test(NAME [INTERNAL] [SOURCES ...]) builds test_NAME.c against the library as users
# link it or, with INTERNAL, against its objects and private headers.
function(fwdprop_add_test name)
  cmake_parse_arguments(test INTERNAL "" SOURCES ${ARGN})
  add_executable(test_${name} test_${name}.c ${test_SOURCES})
  target_link_libraries(test_${name} PRIVATE fwdprop_test_support)
  if(test_INTERNAL)
    target_link_libraries(test_${name} PRIVATE fwdprop_objects)
  else()
    target_link_libraries(test_${name} PRIVATE fwdprop::fwdprop)
  endif()
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list_file ${folders})
  get_filename_component(folder ${list_file} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
