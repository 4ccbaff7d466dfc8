fwdprop_add_test(accuracy INTERNAL SOURCES accuracy.c)
fwdprop_add_test(digest INTERNAL SOURCES ../engines/random_graph.c)

# Every float through every activation: cmake --build build --target sweep
add_executable(sweep_accuracy EXCLUDE_FROM_ALL sweep.c accuracy.c)
target_link_libraries(sweep_accuracy PRIVATE fwdprop_test_support fwdprop_objects)
add_custom_target(sweep COMMAND sweep_accuracy USES_TERMINAL)
