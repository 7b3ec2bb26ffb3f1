! flang splits a collapsed counter from the inside out, and clang from outside.
! expect: offload
! flags: -cpp -fopenmp
! REQUIRES: flang
! RUN: mkdir -p %t.own && cd %t.own
! RUN: %fc -O2 -cpp -fopenmp -Rpass=polylift -c "%s" 2>&1 | grep 3-D
#include "Inputs/case.f90"

subroutine difference(out, in, l, m, n)
  integer :: l, m, n, i, j, k
  real(8) :: out(l, m, n), in(l, m, n)
  !$omp parallel do collapse(3)
  do k = 2, n - 1 ! must offload
    do j = m, 1, -1
      do i = 1, l - 1
        out(i, j, k) = in(i + 1, j, k + 1) - in(i, j, k - 1) + j
      end do
    end do
  end do
end subroutine

program main
  use case
  real(8) :: a(19, 7, 11), b(19, 7, 11)
  call fill(a, size(a))
  call fill(b, size(b))
  call difference(a, b, opaque(19), opaque(7), opaque(11))
  call difference(b, a, opaque(19), opaque(0), opaque(11))
  call show(a, size(a))
  call show(b, size(b))
end program
