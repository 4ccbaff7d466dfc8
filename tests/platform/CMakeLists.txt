fwdprop_add_test(cpus INTERNAL)
