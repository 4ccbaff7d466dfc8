foreach(name worked_examples errors strides predict options tables arrow preprocessing compare)
  fwdprop_add_test(${name})
endforeach()
