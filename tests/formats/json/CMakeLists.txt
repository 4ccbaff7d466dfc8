fwdprop_add_test(json INTERNAL)
set_tests_properties(json PROPERTIES FIXTURES_REQUIRED locale
                                     ENVIRONMENT LOCPATH=${PROJECT_BINARY_DIR}/tests/embedding)
fwdprop_add_test(json_parse INTERNAL)
