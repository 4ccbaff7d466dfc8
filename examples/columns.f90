! Runs a model on a grid under OpenMP, as a simulation runs a learned scheme on its columns.
! Usage: columns examples/xor.json
program columns
  use, intrinsic :: iso_fortran_env, only: real64
  use fwdprop
  implicit none
  integer, parameter :: cells = 64, slabs = 100
  type(fwdprop_network) :: net
  type(fwdprop_workspace) :: workspace
  real(real64), allocatable :: state(:, :, :), tendency(:, :, :)
  character(4096) :: path
  integer :: slab

  call get_command_argument(1, path)
  call net%load(path)
  allocate (state(cells, net%input_width(), slabs), tendency(cells, net%output_width(), slabs))
  state = 1

  ! The threads share the network, and each has its own workspace.
  !$omp parallel private(workspace)
  call workspace%create(net)
  !$omp do
  do slab = 1, slabs
    call net%forward(state(:, :, slab), tendency(:, :, slab), samples_first=.true., &
      workspace=workspace)
  end do
  !$omp end do
  call workspace%free()
  !$omp end parallel

  print '(a, f7.4, a, f7.4)', 'The outputs range from', minval(tendency), ' to', maxval(tendency)
  call net%free()
  deallocate (state, tendency)
end program
