set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)

pkg_check_modules(FWDPROP_DEPS REQUIRED IMPORTED_TARGET GLOBAL ${fwdprop_packages})

# Tests link these objects to reach internal functions.
add_library(fwdprop_objects OBJECT)
target_include_directories(fwdprop_objects PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(fwdprop_objects PUBLIC PkgConfig::FWDPROP_DEPS Threads::Threads m)
# Merging neighbouring fields into one vector load stalls on the scalar stores just before it.
target_compile_options(fwdprop_objects PRIVATE -fno-tree-slp-vectorize)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS base/*.c model/*.c table/*.c engines/*.c api/*.c)
if(FWDPROP_BLAS)
  list(FILTER sources EXCLUDE REGEX "/no_openblas\\.c$")
else()
  list(FILTER sources EXCLUDE REGEX "/(openblas|sgemm)\\.c$")
endif()
target_sources(fwdprop_objects PRIVATE ${sources})
add_subdirectory(platform)
add_subdirectory(formats)
add_subdirectory(kernels)
# This code runs once for each node of a file, so its size matters more than its speed.
file(GLOB_RECURSE per_node model/passes/recognition/*.c model/passes/derive/*.c
     formats/onnx/operators/*.c formats/onnx/lowering/*.c formats/onnx/parse/inlining.c)
set_source_files_properties(${per_node} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release,>:-Os>)

if(FWDPROP_STATIC)
  add_library(fwdprop STATIC $<TARGET_OBJECTS:fwdprop_objects>)
else()
  add_library(fwdprop SHARED $<TARGET_OBJECTS:fwdprop_objects>)
  fwdprop_link_shared(fwdprop ${CMAKE_CURRENT_SOURCE_DIR}/api/fwdprop.map)
  set_target_properties(fwdprop PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
endif()
add_library(fwdprop::fwdprop ALIAS fwdprop)
set_target_properties(fwdprop PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                         ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(fwdprop PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(fwdprop PRIVATE PkgConfig::FWDPROP_DEPS Threads::Threads m)
