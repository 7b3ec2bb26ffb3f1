! Fortran's real and complex intrinsic functions, and integer powers.
! expect: offload
! flags: -ffp-contract=off
program intrinsics
  implicit none
  integer, parameter :: n = 3001
  real(8) :: x(n), a(n), b(n)
  real(4) :: c(n)
  complex(8) :: z(n)
  complex(4) :: w(n)
  integer :: k(n), i
  do i = 1, n
    x(i) = 0.1d0 + i / 1300d0
    z(i) = cmplx(x(i), 1 - x(i), 8)
    w(i) = cmplx(z(i), kind=4)
    k(i) = mod(i, 13) - 6
  end do
  do i = 1, n ! must offload
    a(i) = sin(x(i)) * cos(x(i)) + x(i)**k(i) + x(i)**5 + x(i)**1.4d0 + erf(x(i))
    c(i) = exp(real(x(i), 4)) + real(x(i), 4)**k(i) + nint(x(i) * 10)
  end do
  do i = 1, n ! must offload
    b(i) = scale(x(i), k(i)) + fraction(x(i)) + exponent(x(i))
  end do
  do i = 1, n ! must offload
    z(i) = exp(z(i)) * z(i) / sqrt(z(i)) + abs(z(i)) + z(i)**k(i)
    w(i) = exp(w(i)) * w(i) / sqrt(w(i)) + abs(w(i)) + w(i)**2
  end do
  print '(4z17)', (a(i), b(i), z(i), i = 1, n)
  print '(3z9)', (c(i), w(i), i = 1, n)
end program
