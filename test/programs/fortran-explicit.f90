! A stencil on explicit-shape arrays with a halo.
! expect: offload
! flags: -cpp
! REQUIRES: flang
#include "Inputs/case.f90"

subroutine smooth(out, in, m, n)
  integer :: m, n, i, j
  real(8) :: out(0:m+1, 0:n+1), in(0:m+1, 0:n+1), t
  t = 0
  do j = 1, n ! must offload
    do i = 1, m
#ifdef NEAR_MISS
      t = t / 2 + in(i, j)
#else
      t = in(i, j)
#endif
      out(i, j) = t + in(i-1, j) + in(i, j+1)
    end do
  end do
end subroutine

program main
  use case
  real(8) :: a(45, 33), b(45, 33)
  call fill(a, size(a))
  call fill(b, size(b))
  call smooth(a, b, opaque(43), opaque(31))
  call show(a, size(a))
end program
