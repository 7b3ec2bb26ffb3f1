! Ordered algorithms as Fortran spells them.
! expect: offload
! flags: -cpp
! REQUIRES: flang
#include "Inputs/case.f90"

subroutine draw(a, n, seed)
  integer :: n, i
  integer(8) :: seed
  real(8) :: a(n)
  do i = 1, n ! must offload
    seed = mod(seed * 16807, 2147483647_8)
    a(i) = seed / 2147483647.0d0
  end do
end subroutine

subroutine accumulate(a, n)
  integer :: n, i
  real(8) :: a(n)
  do i = 2, n ! must offload
    a(i) = a(i - 1) + a(i)
  end do
end subroutine

subroutine select_large(b, a, n, count)
  integer :: n, i, count
  real(8) :: a(n), b(n)
  count = 0
  do i = 1, n ! must offload
    if (a(i) * a(i) > 0.3d0) then
      count = count + 1
      b(count) = a(i)
    end if
  end do
end subroutine

integer function find_above(a, n, limit) result(i)
  integer :: n
  real(8) :: a(n), limit
  do i = 1, n ! must offload
    if (a(i) * a(i) > limit) exit
  end do
end function

program main
  use case
  real(8) :: a(5000), b(5000)
  integer(8) :: seed
  integer :: count
  integer, external :: find_above
  seed = opaque(42)
  call fill(b, size(b))
  call draw(a, opaque(5000), seed)
  call select_large(b, a, opaque(5000), count)
  call accumulate(a, opaque(5000))
  count = count + find_above(a, opaque(5000), 1d6)
  print *, seed, count
  call show(a, size(a))
  call show(b, size(b))
end program
