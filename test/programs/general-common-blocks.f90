! Fields, work arrays, scalars and a timer's flag in one common block, and a
! variable that only some schemes assign.
! expect: offload
! flags: -cpp
! REQUIRES: flang
#include "Inputs/case.f90"

subroutine solve_lines(n, m)
  implicit none
  integer :: n, m, i, j
  real(8) :: u(40, 50), r(40, 50), w(2, 40), t, c
  logical :: timers
  common /fields/ u, r, w, t, c, timers
  do j = 1, m ! must offload
    if (timers) print *, j
    w(1, 1) = 0
    do i = 2, n
      t = u(i, j) * c
      w(1, i) = w(1, i - 1) + t
    end do
    do i = 1, n
      r(i, j) = r(i, j) * w(1, n + 1 - i)
    end do
  end do
end subroutine

subroutine apply_scheme(n, scheme, q, source, humidity)
  implicit none
  integer :: n, scheme, column
  real(8) :: q(n), source(n, 3), humidity, value
  value = humidity
  do column = 1, n ! must offload
    if (scheme == 0) then
      value = max(0d0, q(column) - 0.25d0)
    else if (scheme == 1) then
      value = q(column)
    else if (scheme == 2) then
      value = q(column) + 2
    end if
    if (value > 0.5d0) then
      source(column, 1) = source(column, 1) + value
      source(column, 3) = source(column, 3) - value
    end if
    value = value / 2
  end do
  humidity = value
end subroutine

program common_blocks
  use case
  implicit none
  real(8) :: u(40, 50), r(40, 50), w(2, 40), t, c
  logical :: timers
  common /fields/ u, r, w, t, c, timers
  integer :: run
  call fill(u, size(u))
  call fill(r, size(r))
  call fill(w, size(w))
  c = 0.5d0
  do run = 0, 3
    timers = opaque(run) == 3
    call solve_lines(opaque(37), opaque(45))
    call show(r, size(r))
    call show(w, size(w))
    print *, t
    t = 1d30
    call apply_scheme(opaque(600), run, u, r, t)
    call show(r, size(r))
    print *, t
  end do
end program
