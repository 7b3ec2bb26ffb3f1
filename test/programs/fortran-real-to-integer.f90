! flang's conversions saturate, and turn a NaN into zero.
! expect: offload
program real_to_integer
  implicit none
  real(8), allocatable :: values(:)
  integer, allocatable :: narrow(:)
  integer(8), allocatable :: wide(:)
  integer :: n, i
  n = 300 + command_argument_count()
  allocate (values(n), narrow(n), wide(n))
  values(1) = 0.37d0
  do i = 2, n
    values(i) = -1.3d0 * values(i - 1)
  end do
  values(7) = sqrt(-abs(values(7)))
  do i = 1, n ! must offload
    narrow(i) = int(values(i))
    wide(i) = int(real(values(i), 4), 8)
  end do
  print *, narrow, wide
end program
