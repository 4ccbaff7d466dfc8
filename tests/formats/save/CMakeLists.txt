fwdprop_add_test(round_trip INTERNAL SOURCES ../../engines/random_graph.c ../../model/compare.c
                                             ../../model/formula.c)
if(NOT WIN32)
  fwdprop_add_test(replace)
endif()
