fwdprop_add_test(json)
target_link_libraries(test_json PRIVATE PkgConfig::FWDPROP_DEPS)
set_tests_properties(json PROPERTIES FIXTURES_REQUIRED locale
                                     ENVIRONMENT LOCPATH=${PROJECT_BINARY_DIR}/tests/embedding)
fwdprop_add_test(json_parse INTERNAL)
