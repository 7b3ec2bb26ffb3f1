! External procedures with a common block. No product may fuse with a sum on the
! other side of a call.
! flags: -cpp
! expect: offload
#ifdef SECOND_FILE
real(8) function get_product(x, y)
  real(8) :: x, y
  get_product = x * y
end function

subroutine relax_value(value, source)
  real(8) :: value, source, weight, offset
  common /coefficients/ weight, offset
  value = weight * offset + value * source + source
end subroutine
#else
program cross_file
  implicit none
  real(8), external :: get_product
  real(8) :: weight, offset
  common /coefficients/ weight, offset
  real(8), allocatable :: a(:, :), b(:, :)
  integer :: n, i, j
  n = 50 + command_argument_count()
  allocate (a(n, n), b(n, n))
  call random_init(.true., .true.)
  call random_number(a)
  call random_number(b)
  call random_number(weight)
  call random_number(offset)
  do j = 1, n ! must offload
    do i = 1, n
      a(i, j) = get_product(a(i, j), b(i, j)) + b(i, j)
      call relax_value(b(i, j), a(i, j))
    end do
  end do
  print '(4z17)', a, b
end program
#endif
