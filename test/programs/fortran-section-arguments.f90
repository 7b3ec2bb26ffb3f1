! Sections of assumed-shape arrays and of pointers, passed to explicit-shape
! dummies. flang copies them at run time if they are not contiguous.
! expect: offload
module columns
  implicit none
  type :: block_state
    real(8), pointer :: values(:, :)
  end type
contains
  subroutine integrate_column(source, total, n)
    integer :: n, k
    real(8), intent(in) :: source(n, 2)
    real(8) :: total(n)
    do k = 2, n
      total(k) = total(k - 1) / 2 + source(k, 1) / (1 + source(k, 2))
    end do
  end subroutine

  subroutine integrate_columns(source, total)
    real(8), intent(in) :: source(:, :, :)
    real(8) :: total(:, :)
    integer :: i
    do i = 1, size(total, 2) ! must offload
      call integrate_column(source(:, :, i), total(:, i), size(total, 1))
    end do
  end subroutine

  subroutine integrate_blocks(blocks, total)
    type(block_state), intent(in) :: blocks(:)
    real(8) :: total(:, :)
    integer :: i
    do i = 1, size(blocks) ! must offload
      call integrate_column(blocks(i)%values, total(:, i), size(total, 1))
    end do
  end subroutine

  subroutine integrate_rows(source, total)
    real(8), intent(in) :: source(:, :, :)
    real(8) :: total(:, :)
    integer :: i
    do i = 1, size(total, 1) ! must stay on the CPU
      call integrate_column(source(:, :, i), total(i, :), size(source, 1))
    end do
  end subroutine
end module

program section_arguments
  use columns
  implicit none
  real(8), allocatable, target :: source(:, :, :), total(:, :)
  type(block_state), allocatable :: blocks(:)
  integer :: n, i
  n = 40 + command_argument_count()
  allocate (source(n, 2, 2 * n), total(n, 2 * n), blocks(2 * n))
  call random_init(.true., .true.)
  call random_number(source)
  call random_number(total)
  call integrate_columns(source, total)
  call integrate_columns(source(1:n:2, :, :), total(1:n / 2, :))
  call integrate_rows(source, total)
  do i = 1, 2 * n
    blocks(i)%values => source(:, :, 2 * n + 1 - i)
  end do
  call integrate_blocks(blocks, total)
  ! One iteration needs a copy.
  blocks(7)%values => source(:, 1, 1:2)
  call integrate_blocks(blocks, total)
  print '(4z17)', total
end program
