! Whole-array and section assignments.
! expect: offload
! flags: -cpp
! REQUIRES: flang
#include "Inputs/case.f90"

program main
  use case
  real(8), allocatable :: a(:, :), b(:, :)
  integer :: n
  n = opaque(47)
  allocate (a(n, n), b(n, n))
  call fill(a, size(a))
  call fill(b, size(b))
  ! The right side must be read before any of it is overwritten.
  a(2:, :) = a(:n-1, :) + b(2:, :) ! must offload
  call show(a, size(a))
  a(2:, :) = b(:n-1, :) + b(2:, :) ! must offload
  b = b - a / 4 ! must offload
  call show(a, size(a))
  call show(b, size(b))
end program
