include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/fwdprop)
install(TARGETS fwdprop EXPORT fwdprop-targets)
install(DIRECTORY include/ TYPE INCLUDE)
# As source, because a compiled module suits only the compiler that made it.
install(FILES bindings/fortran/fwdprop.f90 TYPE INCLUDE)
install(EXPORT fwdprop-targets NAMESPACE fwdprop:: DESTINATION ${package_dir})

configure_file(cmake/fwdprop-config.cmake.in fwdprop-config.cmake @ONLY)
write_basic_package_version_file(fwdprop-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/fwdprop-config.cmake
              ${PROJECT_BINARY_DIR}/fwdprop-config-version.cmake DESTINATION ${package_dir})

# Paths in fwdprop.pc are relative to the file, so that an installed tree can be moved.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(FWDPROP_STATIC)
  string(JOIN " " pc_requires Requires: ${fwdprop_packages})
  set(pc_libs " -pthread -lm")
endif()
configure_file(fwdprop.pc.in fwdprop.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/fwdprop.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
