! The start of every generated Fortran module. Its own loops are all serial.
  integer(8), volatile :: random_state = 20240229
contains
  integer function opaque(value)
    integer, intent(in) :: value
    integer, volatile :: hidden
    hidden = value
    opaque = hidden
  end function

  ! Values lie in (0, 1), so there are no signed zeros.
  subroutine fill_random(x, count)
    integer, intent(in) :: count
    real(wp), intent(out) :: x(count)
    integer :: i
    do i = 1, count
      random_state = mod(random_state * 48271, 2147483647_8)
      x(i) = random_state / 2147483647d0
    end do
  end subroutine

  subroutine show_hash(x, count)
    integer, intent(in) :: count
    real(wp), intent(in) :: x(count)
    integer(8), volatile :: hash
    integer :: i
    hash = 0
    do i = 1, count
      hash = ieor(ishftc(hash, 7), transfer(real(x(i), 8), 0_8))
    end do
    print *, hash
  end subroutine
