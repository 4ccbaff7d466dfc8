find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(fwdprop_python MODULE ${sources})
target_link_libraries(fwdprop_python PRIVATE fwdprop::fwdprop Python::Module Python::NumPy)
# Python's type slots hold functions as void *, which ISO C forbids.
target_compile_options(fwdprop_python PRIVATE -Wno-pedantic -fno-plt)

# Free-threaded Python, whose tag is like cpython-314t, has no stable ABI.
if(Python_SOABI MATCHES "^cp[a-z-]*[0-9]+t")
  set(fwdprop_python_suffix .${Python_SOABI}${CMAKE_SHARED_MODULE_SUFFIX})
endif()
fwdprop_link_shared(fwdprop_python ${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
set_target_properties(fwdprop_python PROPERTIES PREFIX "" OUTPUT_NAME _native
                                                SUFFIX ${fwdprop_python_suffix}
                                                C_VISIBILITY_PRESET hidden)
if(SKBUILD)
  install(TARGETS fwdprop_python DESTINATION fwdprop)
endif()
