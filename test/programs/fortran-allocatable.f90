! Allocatable arrays with lower bounds other than one.
! expect: offload
! flags: -cpp
! REQUIRES: flang
#include "Inputs/case.f90"

program main
  use case
  real(8), allocatable :: a(:), b(:)
  integer :: i, n
  n = opaque(3001)
  allocate (a(-1:n), b(0:n))
  call fill(a, size(a))
  call fill(b, size(b))
  do i = 0, n ! must offload
#ifdef NEAR_MISS
    a(i) = a(i-1) / 2 + b(i)
#else
    a(i) = a(i) / 2 + b(i)
#endif
  end do
  call show(a, size(a))
end program
