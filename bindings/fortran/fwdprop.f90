! fwdprop for Fortran 2008. Compile this file with your program, and link with -lfwdprop.
! docs/fortran.md is its manual, and fwdprop.h has the rules for each call.
!
! No function here returns text of deferred length, as gfortran keeps that length in static memory,
! which threads would share.
module fwdprop
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private

  ! The values of `stat`.
  integer, parameter, public :: fwdprop_ok = 0, fwdprop_error_argument = 1, &
    fwdprop_error_memory = 2, fwdprop_error_io = 3, fwdprop_error_format = 4, &
    fwdprop_error_unsupported = 5, fwdprop_error_limit = 6
  ! The kinds of derivative.
  integer, parameter, public :: fwdprop_jacobian = 0, fwdprop_vjp = 1, fwdprop_jvp = 2, &
    fwdprop_hessian = 3

  integer(c_int), parameter :: type_float64 = 1, derive_column_major = 1, derive_without_value = 2
  ! Fortran 2008 lacks c_ptrdiff_t.
  integer, parameter :: stride = c_intptr_t
  ! How many real64 outputs are turned samples-first at a time: 256 KB, to stay in the cache.
  integer, parameter :: transposed_values = 32768

  ! Immutable once made, so any number of threads may run it at once.
  type, public :: fwdprop_network
    private
    type(c_ptr), public :: handle = c_null_ptr
    integer :: inputs = 0, outputs = 0
    ! Zeros unless a sample's output is exactly a Jacobian.
    integer :: jacobian_shape(2) = 0
  contains
    procedure :: load, derive, input_width, output_width, metadata
    procedure :: free => free_network
    procedure, private :: forward_one32, forward_one64, forward_many32, forward_many64
    generic :: forward => forward_one32, forward_one64, forward_many32, forward_many64
    procedure, private :: jacobian_one32, jacobian_one64, jacobian_many32, jacobian_many64
    generic :: jacobian => jacobian_one32, jacobian_one64, jacobian_many32, jacobian_many64
  end type

  ! The working memory for one thread's calls on one network.
  type, public :: fwdprop_workspace
    private
    type(c_ptr), public :: handle = c_null_ptr
    type(c_ptr) :: network = c_null_ptr, table = c_null_ptr
    real(c_double), allocatable :: block(:, :)
  contains
    procedure :: create => create_workspace
    procedure :: free => free_workspace
  end type

  abstract interface
    integer(c_int) function text_setter(options, text) bind(c)
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: text(*)
    end function
    integer(c_int) function list_setter(options, names, count) bind(c)
      import
      type(c_ptr), value :: options
      type(c_ptr), intent(in) :: names(*)
      integer(c_size_t), value :: count
    end function
  end interface

  ! Each is written out: declared as procedure(shared), gfortran 12 drops `value` after one call.
  interface
    integer(c_int) function fp_options_set_engine(options, text) bind(c)
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: text(*)
    end function
    integer(c_int) function fp_options_set_precision(options, text) bind(c)
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: text(*)
    end function
    integer(c_int) function fp_options_set_isa(options, text) bind(c)
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: text(*)
    end function
    integer(c_int) function fp_options_set_outputs(options, names, count) bind(c)
      import
      type(c_ptr), value :: options
      type(c_ptr), intent(in) :: names(*)
      integer(c_size_t), value :: count
    end function
    integer(c_int) function fp_options_set_activations(options, names, count) bind(c)
      import
      type(c_ptr), value :: options
      type(c_ptr), intent(in) :: names(*)
      integer(c_size_t), value :: count
    end function
    integer(c_int) function fp_options_set_layers(options, names, count) bind(c)
      import
      type(c_ptr), value :: options
      type(c_ptr), intent(in) :: names(*)
      integer(c_size_t), value :: count
    end function
    subroutine fp_options_free(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine fp_network_free(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine fp_workspace_free(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine fp_table_free(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine
    integer(c_size_t) function fp_network_input_width(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function
    integer(c_size_t) function fp_network_output_width(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function
    integer(c_size_t) function strlen(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function
    type(c_ptr) function fp_network_metadata_key(net, index) bind(c)
      import
      type(c_ptr), value :: net
      integer(c_size_t), value :: index
    end function
    type(c_ptr) function fp_network_metadata_value(net, index) bind(c)
      import
      type(c_ptr), value :: net
      integer(c_size_t), value :: index
    end function
    type(c_ptr) function fp_last_error() bind(c)
      import
    end function
    integer(c_int) function fp_options_create(out) bind(c)
      import
      type(c_ptr), intent(out) :: out
    end function
    integer(c_int) function fp_options_set_threads(options, threads) bind(c)
      import
      type(c_ptr), value :: options
      integer(c_size_t), value :: threads
    end function
    integer(c_int) function fp_options_set_deterministic(options, is_on) bind(c)
      import
      type(c_ptr), value :: options
      integer(c_int), value :: is_on
    end function
    integer(c_int) function fp_network_load(path, options, out) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), value :: options
      type(c_ptr), intent(out) :: out
    end function
    integer(c_int) function fp_network_derive(net, kind, inputs, count, flags, out) bind(c)
      import
      type(c_ptr), value :: net, inputs
      integer(c_int), value :: kind, flags
      integer(c_size_t), value :: count
      type(c_ptr), intent(out) :: out
    end function
    integer(c_int) function fp_workspace_create(net, out) bind(c)
      import
      type(c_ptr), value :: net
      type(c_ptr), intent(out) :: out
    end function
    integer(c_int) function fp_forward_strided(net, workspace, x, x_row_stride, x_column_stride, &
        rows, y, y_row_stride, y_column_stride) bind(c)
      import
      type(c_ptr), value :: net, workspace
      real(c_float), intent(in) :: x(*)
      real(c_float), intent(out) :: y(*)
      integer(stride), value :: x_row_stride, x_column_stride, y_row_stride, y_column_stride
      integer(c_size_t), value :: rows
    end function
    integer(c_int) function fp_table_create(rows, out) bind(c)
      import
      integer(c_size_t), value :: rows
      type(c_ptr), intent(out) :: out
    end function
    integer(c_int) function fp_table_reset(table, rows) bind(c)
      import
      type(c_ptr), value :: table
      integer(c_size_t), value :: rows
    end function
    integer(c_int) function fp_table_add_columns(table, cell_type, cells, width, row_stride, &
        column_stride) bind(c)
      import
      type(c_ptr), value :: table, cells
      integer(c_int), value :: cell_type
      integer(c_size_t), value :: width
      integer(stride), value :: row_stride, column_stride
    end function
    integer(c_int) function fp_table_forward(net, workspace, table, first_row, rows, y_type, y, &
        classes) bind(c)
      import
      type(c_ptr), value :: net, workspace, table, classes
      integer(c_size_t), value :: first_row, rows
      integer(c_int), value :: y_type
      real(c_double), intent(out) :: y(*)
    end function
  end interface

contains

  ! ---- Making and freeing ----

  subroutine load(net, path, outputs, precision, deterministic, threads, engine, isa, activations, &
      layers, stat, errmsg)
    class(fwdprop_network), intent(out) :: net
    character(*), intent(in) :: path
    character(*), intent(in), optional :: outputs(:), activations(:), layers(:)
    character(*), intent(in), optional :: precision, engine, isa
    logical, intent(in), optional :: deterministic
    integer, intent(in), optional :: threads
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: options
    integer(c_int) :: status

    if (present(threads)) then
      if (threads < 0) then
        call fail(fwdprop_error_argument, 'threads must not be negative', stat, errmsg)
        return
      end if
    end if
    status = fp_options_create(options)
    if (present(outputs)) call set_list(fp_options_set_outputs, outputs)
    if (present(activations)) call set_list(fp_options_set_activations, activations)
    if (present(layers)) call set_list(fp_options_set_layers, layers)
    if (present(precision)) call set_text(fp_options_set_precision, precision)
    if (present(engine)) call set_text(fp_options_set_engine, engine)
    if (present(isa)) call set_text(fp_options_set_isa, isa)
    if (status == 0 .and. present(threads)) &
      status = fp_options_set_threads(options, int(threads, c_size_t))
    if (status == 0 .and. is_true(deterministic)) status = fp_options_set_deterministic(options, 1)
    if (status == 0) status = fp_network_load(trim(path)//c_null_char, options, net%handle)
    call fp_options_free(options)
    call read_widths(net)
    call report(status, stat, errmsg)

  contains

    subroutine set_text(set, text)
      procedure(text_setter) :: set
      character(*), intent(in) :: text
      if (status == 0) status = set(options, trim(text)//c_null_char)
    end subroutine

    subroutine set_list(set, names)
      procedure(list_setter) :: set
      character(*), intent(in) :: names(:)
      character(len(names) + 1), target :: texts(size(names))
      type(c_ptr) :: pointers(size(names))
      integer :: i
      do i = 1, size(names)
        texts(i) = trim(names(i))//c_null_char
        pointers(i) = c_loc(texts(i)(1:1))
      end do
      if (status == 0) status = set(options, pointers, size(names, kind=c_size_t))
    end subroutine
  end subroutine

  ! Makes `net` a derivative of `source`. `inputs` count from 1.
  subroutine derive(net, source, kind, inputs, with_value, stat, errmsg)
    class(fwdprop_network), intent(out) :: net
    class(fwdprop_network), intent(in) :: source
    integer, intent(in) :: kind
    integer, intent(in), optional :: inputs(:)
    logical, intent(in), optional :: with_value
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_size_t), allocatable, target :: columns(:)
    type(c_ptr) :: chosen
    integer(c_size_t) :: count
    integer(c_int) :: status, flags

    chosen = c_null_ptr
    count = 0
    if (present(inputs)) then
      if (size(inputs) == 0 .or. any(inputs < 1 .or. inputs > source%inputs)) then
        call fail(fwdprop_error_argument, &
          'inputs must list one or more numbers from 1 to input_width()', stat, errmsg)
        return
      end if
      allocate (columns, source=int(inputs - 1, c_size_t))
      chosen = c_loc(columns)
      count = size(columns)
    end if
    flags = merge(derive_column_major, 0, kind == fwdprop_jacobian) + &
      merge(0, derive_without_value, is_true(with_value))
    status = fp_network_derive(source%handle, kind, chosen, count, flags, net%handle)
    call read_widths(net)
    if (status == 0 .and. flags == derive_column_major + derive_without_value) &
      net%jacobian_shape = [source%outputs, net%outputs/source%outputs]
    call report(status, stat, errmsg)
  end subroutine

  subroutine read_widths(net)
    class(fwdprop_network), intent(inout) :: net
    net%inputs = int(fp_network_input_width(net%handle))
    net%outputs = int(fp_network_output_width(net%handle))
  end subroutine

  subroutine free_network(net)
    class(fwdprop_network), intent(inout) :: net
    call fp_network_free(net%handle)
    net%handle = c_null_ptr
    net%jacobian_shape = 0
    call read_widths(net)
  end subroutine

  subroutine create_workspace(workspace, net, stat, errmsg)
    class(fwdprop_workspace), intent(out) :: workspace
    class(fwdprop_network), intent(in) :: net
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int) :: status

    status = fp_workspace_create(net%handle, workspace%handle)
    if (status == 0) status = fp_table_create(0_c_size_t, workspace%table)
    ! A table allocates when it first gets columns, which must not be left to a call.
    if (status == 0) status = fp_table_add_columns(workspace%table, type_float64, c_null_ptr, &
      1_c_size_t, 0_stride, 0_stride)
    if (status == 0) then
      workspace%network = net%handle
      allocate (workspace%block(net%outputs, block_samples(net)))
    else
      call workspace%free()
    end if
    call report(status, stat, errmsg)
  end subroutine

  subroutine free_workspace(workspace)
    class(fwdprop_workspace), intent(inout) :: workspace
    call fp_workspace_free(workspace%handle)
    call fp_table_free(workspace%table)
    workspace%handle = c_null_ptr
    workspace%table = c_null_ptr
    workspace%network = c_null_ptr
    if (allocated(workspace%block)) deallocate (workspace%block)
  end subroutine

  ! ---- Looking inside ----

  pure integer function input_width(net)
    class(fwdprop_network), intent(in) :: net
    input_width = net%inputs
  end function

  pure integer function output_width(net)
    class(fwdprop_network), intent(in) :: net
    output_width = net%outputs
  end function

  ! `text` is left unallocated if the model has no such key.
  subroutine metadata(net, key, text)
    class(fwdprop_network), intent(in) :: net
    character(*), intent(in) :: key
    character(:), allocatable, intent(out) :: text
    character(:), allocatable :: found
    integer(c_size_t) :: i

    i = 0
    do while (c_associated(fp_network_metadata_key(net%handle, i)))
      call copy_text(fp_network_metadata_key(net%handle, i), found)
      if (found == key) call copy_text(fp_network_metadata_value(net%handle, i), text)
      i = i + 1
    end do
  end subroutine

  ! ---- Running: a procedure for each kind and rank, then the two that do the work ----

  subroutine forward_one32(net, x, y, workspace, stat, errmsg)
    class(fwdprop_network), intent(in) :: net
    real(c_float), intent(in), contiguous :: x(:)
    real(c_float), intent(out), contiguous :: y(:)
    type(fwdprop_workspace), intent(inout), optional :: workspace
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call run32(net, x, shape(x), y, shape(y), .false., workspace, stat, errmsg)
  end subroutine

  subroutine forward_one64(net, x, y, workspace, stat, errmsg)
    class(fwdprop_network), intent(in) :: net
    real(c_double), intent(in), contiguous :: x(:)
    real(c_double), intent(out), contiguous :: y(:)
    type(fwdprop_workspace), intent(inout), optional :: workspace
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call run64(net, x, shape(x), y, shape(y), .false., workspace, stat, errmsg)
  end subroutine

  subroutine forward_many32(net, x, y, samples_first, workspace, stat, errmsg)
    class(fwdprop_network), intent(in) :: net
    real(c_float), intent(in), contiguous :: x(:, :)
    real(c_float), intent(out), contiguous :: y(:, :)
    logical, intent(in), optional :: samples_first
    type(fwdprop_workspace), intent(inout), optional :: workspace
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call run32(net, x, shape(x), y, shape(y), is_true(samples_first), workspace, stat, errmsg)
  end subroutine

  subroutine forward_many64(net, x, y, samples_first, workspace, stat, errmsg)
    class(fwdprop_network), intent(in) :: net
    real(c_double), intent(in), contiguous :: x(:, :)
    real(c_double), intent(out), contiguous :: y(:, :)
    logical, intent(in), optional :: samples_first
    type(fwdprop_workspace), intent(inout), optional :: workspace
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call run64(net, x, shape(x), y, shape(y), is_true(samples_first), workspace, stat, errmsg)
  end subroutine

  subroutine jacobian_one32(net, x, jac, workspace, stat, errmsg)
    class(fwdprop_network), intent(in) :: net
    real(c_float), intent(in), contiguous :: x(:)
    real(c_float), intent(out), contiguous :: jac(:, :)
    type(fwdprop_workspace), intent(inout), optional :: workspace
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call run32(net, x, shape(x), jac, shape(jac), .false., workspace, stat, errmsg)
  end subroutine

  subroutine jacobian_one64(net, x, jac, workspace, stat, errmsg)
    class(fwdprop_network), intent(in) :: net
    real(c_double), intent(in), contiguous :: x(:)
    real(c_double), intent(out), contiguous :: jac(:, :)
    type(fwdprop_workspace), intent(inout), optional :: workspace
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call run64(net, x, shape(x), jac, shape(jac), .false., workspace, stat, errmsg)
  end subroutine

  subroutine jacobian_many32(net, x, jac, samples_first, workspace, stat, errmsg)
    class(fwdprop_network), intent(in) :: net
    real(c_float), intent(in), contiguous :: x(:, :)
    real(c_float), intent(out), contiguous :: jac(:, :, :)
    logical, intent(in), optional :: samples_first
    type(fwdprop_workspace), intent(inout), optional :: workspace
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call run32(net, x, shape(x), jac, shape(jac), is_true(samples_first), workspace, stat, errmsg)
  end subroutine

  subroutine jacobian_many64(net, x, jac, samples_first, workspace, stat, errmsg)
    class(fwdprop_network), intent(in) :: net
    real(c_double), intent(in), contiguous :: x(:, :)
    real(c_double), intent(out), contiguous :: jac(:, :, :)
    logical, intent(in), optional :: samples_first
    type(fwdprop_workspace), intent(inout), optional :: workspace
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call run64(net, x, shape(x), jac, shape(jac), is_true(samples_first), workspace, stat, errmsg)
  end subroutine

  subroutine run32(net, x, x_shape, y, y_shape, samples_first, workspace, stat, errmsg)
    class(fwdprop_network), intent(in) :: net
    real(c_float), intent(in) :: x(*)
    real(c_float), intent(out) :: y(*)
    integer, intent(in) :: x_shape(:), y_shape(:)
    logical, intent(in) :: samples_first
    type(fwdprop_workspace), intent(inout), optional :: workspace
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: memory
    integer(stride) :: from(2), to(2)
    integer :: samples

    call check_call(net, x_shape, y_shape, samples_first, workspace, samples, stat, errmsg)
    if (samples == 0) return
    memory = c_null_ptr
    if (present(workspace)) memory = workspace%handle
    from = strides(net%inputs, samples, samples_first)
    to = strides(net%outputs, samples, samples_first)
    call report(fp_forward_strided(net%handle, memory, x, from(1), from(2), int(samples, c_size_t), &
      y, to(1), to(2)), stat, errmsg)
  end subroutine

  subroutine run64(net, x, x_shape, y, y_shape, samples_first, workspace, stat, errmsg)
    class(fwdprop_network), intent(in) :: net
    real(c_double), intent(in), target :: x(*)
    real(c_double), intent(out) :: y(*)
    integer, intent(in) :: x_shape(:), y_shape(:)
    logical, intent(in) :: samples_first
    type(fwdprop_workspace), intent(inout), optional :: workspace
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double), allocatable :: block(:, :)
    type(c_ptr) :: table, memory
    integer(stride) :: from(2)
    integer(c_int) :: status
    integer :: samples

    call check_call(net, x_shape, y_shape, samples_first, workspace, samples, stat, errmsg)
    if (samples == 0) return
    if (present(workspace)) then
      memory = workspace%handle
      table = workspace%table
      status = fp_table_reset(table, int(samples, c_size_t))
    else
      memory = c_null_ptr
      status = fp_table_create(int(samples, c_size_t), table)
    end if
    from = strides(net%inputs, samples, samples_first)*c_sizeof(x(1))
    if (status == 0) status = fp_table_add_columns(table, type_float64, c_loc(x(1)), &
      int(net%inputs, c_size_t), from(1), from(2))
    if (.not. samples_first .or. net%outputs == 1) then
      call run_samples(1, samples, y)
    else if (present(workspace)) then
      call run_transposed(workspace%block, y)
    else
      allocate (block(net%outputs, min(samples, block_samples(net))))
      call run_transposed(block, y)
    end if
    if (.not. present(workspace)) call fp_table_free(table)
    call report(status, stat, errmsg)

  contains

    subroutine run_samples(first, count, outputs)
      integer, intent(in) :: first, count
      real(c_double), intent(out) :: outputs(*)
      if (status == 0) status = fp_table_forward(net%handle, memory, table, &
        int(first - 1, c_size_t), int(count, c_size_t), type_float64, outputs, c_null_ptr)
    end subroutine

    ! A table's outputs come samples-last.
    subroutine run_transposed(buffer, outputs)
      real(c_double), intent(out), contiguous :: buffer(:, :)
      real(c_double), intent(out) :: outputs(samples, net%outputs)
      integer :: first, count
      do first = 1, samples, size(buffer, 2)
        count = min(size(buffer, 2), samples - first + 1)
        call run_samples(first, count, buffer)
        if (status /= 0) return
        outputs(first:first + count - 1, :) = transpose(buffer(:, :count))
      end do
    end subroutine
  end subroutine

  pure integer function block_samples(net)
    class(fwdprop_network), intent(in) :: net
    block_samples = max(1, transposed_values/net%outputs)
  end function

  ! The steps from one sample to the next, and from one of its values to the next.
  pure function strides(width, samples, samples_first)
    integer, intent(in) :: width, samples
    logical, intent(in) :: samples_first
    integer(stride) :: strides(2)
    strides = merge([1, samples], [width, 1], samples_first)
  end function

  ! ---- Failures ----

  ! C takes sizes on trust. `samples` is 0 after a failure.
  subroutine check_call(net, x_shape, y_shape, samples_first, workspace, samples, stat, errmsg)
    class(fwdprop_network), intent(in) :: net
    integer, intent(in) :: x_shape(:), y_shape(:)
    logical, intent(in) :: samples_first
    type(fwdprop_workspace), intent(in), optional :: workspace
    integer, intent(out) :: samples
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    logical :: is_jacobian, is_foreign, is_right
    integer :: count

    samples = 0
    count = 1
    if (size(x_shape) == 2) count = x_shape(merge(1, 2, samples_first))
    is_jacobian = size(y_shape) > size(x_shape)
    is_foreign = .false.
    if (present(workspace)) is_foreign = .not. c_associated(workspace%network, net%handle)
    is_right = .true.

    if (.not. c_associated(net%handle)) call refuse('the network is not loaded')
    if (is_foreign) call refuse('the workspace was not created for this network')
    call check_shape('x', x_shape, [net%inputs])
    if (is_jacobian) then
      if (net%jacobian_shape(1) == 0) &
        call refuse('jacobian needs a network from derive, with fwdprop_jacobian and no value')
      call check_shape('jac', y_shape, net%jacobian_shape)
    else
      call check_shape('y', y_shape, [net%outputs])
    end if
    if (.not. is_right) return
    samples = count
    if (present(stat)) stat = fwdprop_ok

  contains

    subroutine check_shape(name, given, one_sample)
      character(*), intent(in) :: name
      integer, intent(in) :: given(:), one_sample(:)
      character(*), parameter :: list = '(*(i0, :, ", "))'
      character(40) :: has, needs
      integer :: needed(3), first

      first = merge(2, 1, samples_first)
      needed = count
      needed(first:first + size(one_sample) - 1) = one_sample
      if (all(given == needed(:size(given)))) return
      write (has, list) given
      write (needs, list) needed(:size(given))
      call refuse(name//' has the shape ('//trim(has)//'), but needs ('//trim(needs)//')')
    end subroutine

    subroutine refuse(message)
      character(*), intent(in) :: message
      if (is_right) call fail(fwdprop_error_argument, message, stat, errmsg)
      is_right = .false.
    end subroutine
  end subroutine

  subroutine report(status, stat, errmsg)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: message

    if (status /= 0) then
      call copy_text(fp_last_error(), message)
      call fail(status, message, stat, errmsg)
    else if (present(stat)) then
      stat = fwdprop_ok
    end if
  end subroutine

  ! As with allocate, a failure that no `stat` receives ends the program.
  subroutine fail(status, message, stat, errmsg)
    integer, intent(in) :: status
    character(*), intent(in) :: message
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (.not. present(stat)) then
      write (error_unit, '(2a)') 'fwdprop: ', message
      flush (error_unit)
      error stop 1
    end if
    stat = status
    if (present(errmsg)) errmsg = message
  end subroutine

  subroutine copy_text(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: i
    call c_f_pointer(address, letters, [strlen(address)])
    allocate (character(size(letters)) :: text)
    do i = 1, size(letters)
      text(i:i) = letters(i)
    end do
  end subroutine

  pure logical function is_true(flag)
    logical, intent(in), optional :: flag
    is_true = .false.
    if (present(flag)) is_true = flag
  end function
end module
