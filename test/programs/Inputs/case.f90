! What case.h is to the C programs. Each loop here is serial.
module case
  implicit none
  integer(8), private, volatile :: state = 20240229
contains
  integer function opaque(value)
    integer, intent(in) :: value
    integer, volatile :: hidden
    hidden = value
    opaque = hidden
  end function

  subroutine fill(a, n)
    integer, intent(in) :: n
    real(8), intent(out) :: a(n)
    integer :: i
    do i = 1, n
      state = mod(state * 48271, 2147483647_8)
      a(i) = state / 2147483647.0d0
    end do
  end subroutine

  subroutine show(a, n)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n)
    integer(8) :: hash
    integer :: i
    hash = 0
    do i = 1, n
      hash = ieor(ishftc(hash, 7), transfer(a(i), hash))
    end do
    print '(z16.16)', hash
  end subroutine
end module
