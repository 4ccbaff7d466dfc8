pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(fwdprop_bench_support STATIC ${support_sources})
target_include_directories(fwdprop_bench_support PUBLIC . ${PROJECT_SOURCE_DIR}/include
                                                 PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(fwdprop_bench_support PRIVATE
                           STANDARD_NETWORKS="${CMAKE_CURRENT_SOURCE_DIR}/standard_networks.txt")
target_link_libraries(fwdprop_bench_support PUBLIC PkgConfig::OPENBLAS m)
set_source_files_properties(support/peak.c PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

function(add_benchmark source library)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fwdprop_bench_support ${library} ${CMAKE_DL_LIBS})
endfunction()

add_benchmark(throughput.c fwdprop::fwdprop)
add_benchmark(micro/latency.c fwdprop::fwdprop)
add_benchmark(micro/precisions.c fwdprop::fwdprop)
add_benchmark(micro/versus.c fwdprop::fwdprop)
add_benchmark(micro/choices.c fwdprop_objects)

# bench/race/from-c installs the peers and sets these.
set(FWDPROP_ONNXRUNTIME "" CACHE PATH "ONNX Runtime's prefix, for the race from C")
set(FWDPROP_XNNPACK_VERSION unknown CACHE STRING "XNNPACK's version, which it can't report itself")
if(FWDPROP_ONNXRUNTIME)
  add_executable(race_c race/race.c race/onnx_runtime.c race/xnnpack.c)
  target_include_directories(race_c SYSTEM PRIVATE ${FWDPROP_ONNXRUNTIME}/include/onnxruntime/core/session)
  target_compile_definitions(race_c PRIVATE XNNPACK_VERSION="${FWDPROP_XNNPACK_VERSION}")
  target_link_libraries(race_c PRIVATE fwdprop_bench_support fwdprop::fwdprop XNNPACK pthreadpool
                                       ${FWDPROP_ONNXRUNTIME}/lib/libonnxruntime.so)
endif()
