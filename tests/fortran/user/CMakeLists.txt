# A project that uses the installed library. scripts/test-fortran builds it.
cmake_minimum_required(VERSION 3.18)
project(user C Fortran)

find_package(fwdprop REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS Fortran)
add_executable(columns ../../../examples/columns.f90 ${fwdprop_FORTRAN_SOURCE})
target_link_libraries(columns PRIVATE fwdprop::fwdprop OpenMP::OpenMP_Fortran)
