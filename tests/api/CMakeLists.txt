foreach(name worked_examples errors strides predict options tables arrow preprocessing)
  fwdprop_add_test(${name})
endforeach()
