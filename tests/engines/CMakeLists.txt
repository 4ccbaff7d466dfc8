fwdprop_add_test(properties INTERNAL SOURCES random_graph.c)
fwdprop_add_test(openblas INTERNAL)
fwdprop_add_test(precision INTERNAL SOURCES random_graph.c)
fwdprop_add_test(schedule INTERNAL)
