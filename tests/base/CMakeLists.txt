fwdprop_add_test(floats INTERNAL)
