# The headers here are the interface. A system's folder implements them, and its system.cmake names
# the folders to compile and defines how to link.
set(sources ${CMAKE_CURRENT_SOURCE_DIR}/*.c)
foreach(folder ${fwdprop_system_folders})
  list(APPEND sources ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.c)
endforeach()
file(GLOB sources CONFIGURE_DEPENDS ${sources})

# The tool sees only the library's exports, so it has its own copy of what it uses.
add_library(fwdprop_platform STATIC EXCLUDE_FROM_ALL ${sources})
target_include_directories(fwdprop_platform PUBLIC ..)

list(FILTER sources EXCLUDE REGEX "/program\\.c$")
target_sources(fwdprop_objects PRIVATE ${sources})
