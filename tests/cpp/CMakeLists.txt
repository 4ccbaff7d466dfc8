enable_language(CXX)

add_executable(test_cpp_wrapper test_wrapper.cpp)
target_link_libraries(test_cpp_wrapper PRIVATE fwdprop::fwdprop PkgConfig::CMOCKA)
target_compile_definitions(test_cpp_wrapper PRIVATE HAS_BLAS=$<BOOL:${FWDPROP_BLAS}>
                                                    PROJECT_ROOT="${PROJECT_SOURCE_DIR}")
add_test(NAME cpp_wrapper COMMAND test_cpp_wrapper)

# The example is compiled from the page itself.
set(page ${PROJECT_SOURCE_DIR}/docs/cpp.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX MATCH "```cpp\n([^`]*)```" example "${text}")
file(CONFIGURE OUTPUT docs_example.cpp CONTENT "${CMAKE_MATCH_1}" @ONLY)
add_executable(test_cpp_docs ${CMAKE_CURRENT_BINARY_DIR}/docs_example.cpp)
target_link_libraries(test_cpp_docs PRIVATE fwdprop::fwdprop)
add_test(NAME cpp_docs COMMAND test_cpp_docs)
set_tests_properties(cpp_docs PROPERTIES PASS_REGULAR_EXPRESSION
                     "^0.567[67].*\n0.588[56].*\n0.562[78].*\n0.583[45].*\n0.562[78]")
