fwdprop_add_test(cgroups INTERNAL)
fwdprop_add_test(pool INTERNAL)
fwdprop_add_test(environment)
