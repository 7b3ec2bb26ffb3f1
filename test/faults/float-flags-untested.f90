! Merely using an IEEE module does not keep loops on the CPU.
! REQUIRES: flang
! expect: offload
subroutine update(n, state)
  use, intrinsic :: ieee_arithmetic
  integer :: n, i
  real(8) :: state(n)
  do i = 1, n ! must offload
    state(i) = state(i) * 3 + i
  end do
  print *, ieee_is_nan(state(n)), state(n)
end

program main
  real(8) :: state(4096) = 1
  call update(size(state), state)
end
