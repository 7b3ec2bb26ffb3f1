! ieee_get_flag sees the overflow that a loop has caused.
! REQUIRES: flang
! RUN: %check-program "%s" -O2 -fuse-ld=lld
program main
  use, intrinsic :: ieee_exceptions
  implicit none
  real(8) :: state(4096)
  logical :: overflowed
  integer :: i
  state = 1
  call ieee_set_flag(ieee_overflow, .false.)
  do while (state(7) < huge(1d0))
    do i = 1, size(state) ! must stay on the CPU
      state(i) = state(i) * 1d30 + 1
    end do
  end do
  call ieee_get_flag(ieee_overflow, overflowed)
  print *, overflowed
end
