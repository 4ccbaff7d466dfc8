fwdprop_add_test(hard_cases SOURCES tiny_onnx.c)
fwdprop_add_test(threads)

# These replace malloc and its kin, or filter system calls, which TSan and emulators don't allow.
if(NOT CMAKE_C_FLAGS MATCHES "sanitize=thread" AND NOT CMAKE_CROSSCOMPILING AND NOT WIN32)
  fwdprop_add_test(real_time SOURCES hooks.c)
  fwdprop_add_test(failures SOURCES hooks.c)
  set_tests_properties(real_time failures PROPERTIES LABELS native)
  target_link_libraries(test_real_time PRIVATE ${CMAKE_DL_LIBS})
  target_link_libraries(test_failures PRIVATE ${CMAKE_DL_LIBS})
endif()

if(NOT FWDPROP_BLAS AND NOT CMAKE_C_FLAGS MATCHES "sanitize=" AND NOT CMAKE_CROSSCOMPILING AND NOT WIN32)
  fwdprop_add_test(lean)
endif()

if(NOT FWDPROP_STATIC AND NOT WIN32)
  add_executable(test_unloading test_unloading.c)
  target_link_libraries(test_unloading PRIVATE fwdprop_test_support ${CMAKE_DL_LIBS})
  target_compile_definitions(test_unloading PRIVATE LIBRARY_PATH="$<TARGET_FILE:fwdprop>")
  add_dependencies(test_unloading fwdprop)
  add_test(NAME unloading COMMAND test_unloading)
endif()

# A locale with a decimal comma, made here so that the test needs none installed.
add_test(NAME make_locale COMMAND localedef -i de_DE -f UTF-8 ${CMAKE_CURRENT_BINARY_DIR}/de_DE.UTF-8)
set_tests_properties(make_locale PROPERTIES FIXTURES_SETUP locale)
set_tests_properties(hard_cases PROPERTIES FIXTURES_REQUIRED locale
                                           ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR})
set_tests_properties(hard_cases threads PROPERTIES TIMEOUT 300)
