! Assumed-shape arguments, one of them a strided section.
! expect: offload
! flags: -cpp
! REQUIRES: flang
#include "Inputs/case.f90"

module kernels
contains
  subroutine add(a, b)
    real(8) :: a(:, :), b(:, :), t
    integer :: i, j
    t = 0
    do j = 1, size(a, 2) ! must offload
      do i = 1, size(a, 1)
#ifdef NEAR_MISS
        t = t / 2 + b(i, j)
#else
        t = b(i, j)
#endif
        a(i, j) = a(i, j) + t
      end do
    end do
  end subroutine
end module

program main
  use case
  use kernels
  real(8) :: a(90, 33), b(45, 33)
  call fill(a, size(a))
  call fill(b, size(b))
  call add(a(::opaque(2), :), b)
  call show(a, size(a))
end program
