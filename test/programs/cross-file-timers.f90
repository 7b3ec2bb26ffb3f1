! A timer in another file, behind a local flag that a procedure sets.
! flags: -cpp
! expect: offload
#ifdef SECOND_FILE
subroutine read_flag(is_enabled)
  logical :: is_enabled
  is_enabled = command_argument_count() > 0
end subroutine

subroutine start_timer(timer)
  integer :: timer
  print *, 'start', timer
end subroutine

real(8) function halve_value(value)
  real(8) :: value
  halve_value = value / 2
end function
#else
program cross_file_timers
  real(8) :: values(500), halve_value
  logical :: is_timed
  call read_flag(is_timed)
  do i = 1, 500 ! must offload
    if (is_timed) call start_timer(1)
    values(i) = halve_value(0.1d0 * i)
  end do
  print '(4z17)', values
end program
#endif
