! A masked do concurrent.
! expect: offload
! flags: -cpp
! REQUIRES: flang
#include "Inputs/case.f90"

program main
  use case
  real(8) :: a(0:3001), b(3001)
  integer :: i, n
  n = opaque(3001)
  call fill(a, size(a))
  call fill(b, size(b))
#ifdef NEAR_MISS
  do i = 1, n
    if (a(i-1) > 0.5) a(i) = a(i) - b(i)
  end do
#else
  do concurrent (i = 1:n, b(i) > 0.5) ! must offload
    a(i) = a(i) - b(i)
  end do
#endif
  call show(a, size(a))
end program
