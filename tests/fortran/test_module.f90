! Its argument is the model of make_model.py.
program test_module
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use fwdprop
  implicit none
  ! More samples than one transposed block holds.
  integer, parameter :: n = 12001
  real(real64), parameter :: w(3, 2) = reshape([real(real64) :: 0.5, -1, 0.25, 2, 0.75, -0.5], [3, 2])
  real(real64), allocatable :: x(:, :), expected(:, :), slopes(:, :, :)
  type(fwdprop_network) :: net, slope
  type(fwdprop_workspace) :: net_memory, slope_memory
  character(200) :: path, message
  integer :: i, stat

  call get_command_argument(1, path)
  x = reshape([(sin(real(i, real64)), i=1, 2*n)], [2, n])
  expected = tanh(matmul(w, x))
  slopes = spread(w, 3, n)*spread(1 - expected**2, 2, 2)

  call net%load(path, outputs=['y'])
  call slope%derive(net, fwdprop_jacobian)
  call net_memory%create(net)
  call slope_memory%create(slope)
  call runs_every_kind_and_order()
  call runs_every_kind_and_order(net_memory)
  call gives_jacobians()
  call gives_jacobians(slope_memory)
  call gives_other_derivatives()
  call applies_options()
  call reads_metadata()
  call reports_failures()
  call net_memory%free()
  call slope_memory%free()
  call slope%free()
  call net%free()
  call net%free()
  print '(a)', 'The Fortran tests pass.'

contains

  subroutine expect(is_met, what)
    logical, intent(in) :: is_met
    character(*), intent(in) :: what
    if (is_met) return
    print '(2a)', 'Failed: ', what
    error stop 2
  end subroutine

  subroutine expect_failure(status, cause)
    integer, intent(in) :: status
    character(*), intent(in) :: cause
    call expect(stat == status .and. index(message, cause) > 0, cause//', not '//trim(message))
  end subroutine

  elemental logical function near(difference)
    real(real64), intent(in) :: difference
    near = abs(difference) < 1e-5_real64
  end function

  subroutine runs_every_kind_and_order(workspace)
    type(fwdprop_workspace), intent(inout), optional :: workspace
    real(real32), allocatable :: last32(:, :), first32(:, :)
    real(real64), allocatable :: last64(:, :), first64(:, :)
    allocate (last32(3, n), first32(n, 3), last64(3, n), first64(n, 3))

    call net%forward(real(x, real32), last32, workspace=workspace)
    call expect(all(near(last32 - expected)), 'real32, samples last')
    call net%forward(x, last64, workspace=workspace)
    call expect(all(near(last64 - expected)), 'real64, samples last')
    call net%forward(real(transpose(x), real32), first32, .true., workspace)
    call expect(all(near(transpose(first32) - expected)), 'real32, samples first')
    call net%forward(transpose(x), first64, .true., workspace)
    call expect(all(near(transpose(first64) - expected)), 'real64, samples first')
    call net%forward(real(x(:, 7), real32), first32(1, :), workspace)
    call expect(all(near(first32(1, :) - expected(:, 7))), 'one real32 sample')
    call net%forward(x(:, 7), first64(1, :), workspace)
    call expect(all(near(first64(1, :) - expected(:, 7))), 'one real64 sample')
    call net%forward(x(:, 9:1:-2), last64(:, 1:5), workspace=workspace)
    call expect(all(near(last64(:, 1:5) - expected(:, 9:1:-2))), 'a section')
    stat = -1
    call net%forward(x(:, 1:0), last64(:, 1:0), workspace=workspace, stat=stat)
    call expect(stat == fwdprop_ok, 'no samples')
  end subroutine

  subroutine gives_jacobians(workspace)
    type(fwdprop_workspace), intent(inout), optional :: workspace
    real(real32), allocatable :: last32(:, :, :)
    real(real64), allocatable :: first64(:, :, :)
    real(real32) :: one32(3, 2)
    real(real64) :: one64(3, 2)
    allocate (last32(3, 2, n), first64(n, 3, 2))

    call slope%jacobian(real(x, real32), last32, workspace=workspace)
    call expect(all(near(last32 - slopes)), 'real32 Jacobians, samples last')
    call slope%jacobian(transpose(x), first64, .true., workspace)
    call expect(all(near(reshape(first64, [3, 2, n], order=[3, 1, 2]) - slopes)), &
      'real64 Jacobians, samples first')
    call slope%jacobian(real(x(:, 2), real32), one32, workspace)
    call slope%jacobian(x(:, 2), one64, workspace)
    call expect(all(near(one32 - slopes(:, :, 2)) .and. near(one64 - slopes(:, :, 2))), 'one Jacobian')
  end subroutine

  subroutine gives_other_derivatives()
    real(real64), parameter :: v(3) = [1, -2, 3]
    type(fwdprop_network) :: other
    real(real64) :: column(3, 1), both(5)

    call other%derive(net, fwdprop_jacobian, inputs=[2])
    call other%jacobian(x(:, 1), column)
    call expect(all(near(column - slopes(:, 2:2, 1))), 'the Jacobian by one input')
    call other%free()
    call other%derive(net, fwdprop_vjp, with_value=.true.)
    call other%forward([x(:, 1), v], both)
    call expect(all(near(both - [expected(:, 1), matmul(v, slopes(:, :, 1))])), 'value and VJP')
    call other%free()
  end subroutine

  subroutine applies_options()
    type(fwdprop_network) :: other
    real(real64) :: y(6)

    call other%load(path, outputs=[character(9) :: 'linear', 'noisy'], precision='int16', &
      deterministic=.true., threads=1, engine='fused', isa='portable')
    call expect(other%input_width() == 2 .and. other%output_width() == 6, 'the widths')
    call other%forward(x(:, 1), y)
    call expect(all(abs(y - [matmul(w, x(:, 1)), expected(:, 1)]) < 1e-3), 'two outputs in int16')
    call other%free()
  end subroutine

  subroutine reads_metadata()
    character(:), allocatable :: text
    call net%metadata('units', text)
    call expect(text == 'K/s' .and. len(text) == 3, 'metadata')
    call net%metadata('empty', text)
    call expect(len(text) == 0, 'empty metadata')
    call net%metadata('absent', text)
    call expect(.not. allocated(text), 'absent metadata')
  end subroutine

  subroutine reports_failures()
    integer, parameter :: argument = fwdprop_error_argument
    type(fwdprop_network) :: other
    type(fwdprop_workspace) :: unmade
    real(real64) :: y(3, 4)

    call other%load('absent.onnx', stat=stat, errmsg=message)
    call expect_failure(fwdprop_error_io, 'absent.onnx')
    call other%load(path, precision='int4', engine='fused', stat=stat, errmsg=message)
    call expect_failure(argument, 'int4')
    call other%load(path, activations=['relu'], layers=['fc1'], stat=stat, errmsg=message)
    call expect_failure(argument, 'safetensors')
    call other%load(path, outputs=['noisy'], stat=stat, errmsg=message)
    call expect_failure(fwdprop_error_unsupported, 'deterministic')
    call other%load(path, threads=-1, stat=stat, errmsg=message)
    call expect_failure(argument, 'negative')
    call other%derive(net, fwdprop_jacobian, inputs=[0], stat=stat, errmsg=message)
    call expect_failure(argument, 'from 1 to')
    call other%forward(x(:, 1), y(:, 1), stat=stat, errmsg=message)
    call expect_failure(argument, 'not loaded')
    call unmade%create(other, stat, message)
    call expect_failure(argument, 'net')
    call net%forward(x(:, :5), y, stat=stat, errmsg=message)
    call expect_failure(argument, 'y has the shape (3, 4), but needs (3, 5)')
    call net%forward(x(:, :4), y, samples_first=.true., stat=stat, errmsg=message)
    call expect_failure(argument, 'x has the shape (2, 4), but needs (2, 2)')
    call net%forward(x(:, :4), y, workspace=unmade, stat=stat, errmsg=message)
    call expect_failure(argument, 'workspace')
    call net%forward(x(:, :4), y, workspace=slope_memory, stat=stat, errmsg=message)
    call expect_failure(argument, 'workspace')
    call net%jacobian(x(:, 1), y, stat=stat, errmsg=message)
    call expect_failure(argument, 'from derive')
    call slope%jacobian(x(:, 1), y, stat=stat, errmsg=message)
    call expect_failure(argument, 'jac has the shape (3, 4), but needs (3, 2)')
  end subroutine
end program
