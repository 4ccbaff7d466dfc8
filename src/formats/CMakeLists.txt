find_program(PROTOC_C protoc-c REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/onnx.pb-c.c ${generated}/onnx.pb-c.h
  COMMAND ${PROTOC_C} --proto_path=${CMAKE_CURRENT_SOURCE_DIR}/onnx --c_out=${generated} onnx.proto
  DEPENDS onnx/onnx.proto
  VERBATIM)
add_custom_target(fwdprop_onnx_schema DEPENDS ${generated}/onnx.pb-c.c ${generated}/onnx.pb-c.h)
add_dependencies(fwdprop_objects fwdprop_onnx_schema)
set_source_files_properties(${generated}/onnx.pb-c.c TARGET_DIRECTORY fwdprop_objects
                            PROPERTIES GENERATED ON COMPILE_OPTIONS -w)
target_include_directories(fwdprop_objects SYSTEM PUBLIC ${generated})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
target_sources(fwdprop_objects PRIVATE ${sources} ${generated}/onnx.pb-c.c)
