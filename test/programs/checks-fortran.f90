! A scatter through an index list, and a sweep with a vector subscript.
! expect: offload
subroutine spread(n, list, source, field)
  implicit none
  integer :: n, list(n), i
  real(8) :: source(n), field(*)
  do i = 1, n ! must offload
    field(list(i)) = field(list(i)) * source(i) + 1
  end do
end subroutine

subroutine substitute(n, parent, x)
  implicit none
  integer :: n, parent(n), i
  real(8) :: x(n)
  do i = 2, n ! must offload as levels
    x(i) = x(i) - 0.5d0 * x(parent(i))
  end do
end subroutine

program main
  implicit none
  integer, allocatable :: list(:), parent(:)
  real(8), allocatable :: source(:), field(:)
  integer :: n, i
  n = 1001 + command_argument_count()
  allocate (list(n), parent(n), source(n), field(n))
  do i = 1, n
    list(i) = mod(i * 17, n) + 1
    parent(i) = i / 2
    source(i) = 1d0 / i
    field(i) = i
  end do
  call spread(n, list, source, field)
  list(9) = list(900)
  call spread(n, list, source, field)
  call substitute(n, parent, field)
  print *, field(1:n:50), sum(field)
end program
