! Allocatable arrays stay through assignment, move_alloc, timers and output.
! REQUIRES: flang
! RUN: %flang -O2 %s -o %t.baseline
! RUN: %fc -O2 %s -o %t
! RUN: %check-transfers %t.baseline %t
program heat
  implicit none
  integer, parameter :: n = 4096
  real(8), allocatable :: a(:), b(:), scratch(:)
  real(8) :: seconds
  integer :: i, t, steps, ticks
  character(16) :: word

  if (command_argument_count() == 0) then
    print '(5a)', 'allocatables', achar(9), '512', achar(9)
    stop
  end if
  call get_command_argument(2, word)
  read (word, *) steps
  a = [(mod(i * 37, 101), i = 1, n)]
  b = a
  do t = 1, steps
    call cpu_time(seconds)
    call system_clock(ticks)
    allocate (scratch(n))
    scratch = a * 2
    do i = 2, n - 1
      b(i) = (scratch(i - 1) + scratch(i + 1)) / 4
    end do
    scratch = b
    call move_alloc(scratch, a)
    print *, 'step', t, a(7)
    write (*, '(i4, es24.16)') t, b(9)
  end do
  print *, a, b
end program heat
