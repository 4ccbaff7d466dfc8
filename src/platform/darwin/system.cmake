set(fwdprop_system_folders posix darwin)
add_compile_definitions(_DARWIN_C_SOURCE)

# Hidden visibility does the work of the version script `map`. dyld never unloads a library that has
# thread-local variables, so pool threads and fork handlers survive a dlclose.
function(fwdprop_link_shared target map)
endfunction()

set(fwdprop_python_suffix .abi3.so)
# In a run-time search path, the folder of the program.
set(fwdprop_origin @loader_path)
