set(fwdprop_system_folders posix linux)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)

# Links a shared library that exports only what the version script `map` lists.
function(fwdprop_link_shared target map)
  # nodelete: pool threads and fork handlers outlive a dlclose, so the code must stay mapped.
  target_link_options(${target} PRIVATE LINKER:--version-script=${map} LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${map})
endfunction()

set(fwdprop_python_suffix .abi3.so)
# In a run-time search path, the folder of the program.
set(fwdprop_origin "$ORIGIN")
