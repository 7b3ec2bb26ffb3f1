! flang names a CPU and no features. Kernels fuse where its code does.
! REQUIRES: flang, x86-64-v3
! flags: -march=x86-64-v3
! expect: offload
! RUN: grep -r 'mma.sync' %t.ptx
subroutine multiply(n, a, b, c)
  integer :: n, i, j, k
  real(8) :: a(n, n), b(n, n), c(n, n)
  do j = 1, n ! must offload
    do k = 1, n
      do i = 1, n
        c(i, j) = c(i, j) + a(i, k) * b(k, j)
      end do
    end do
  end do
end

program main
  implicit none
  integer, parameter :: n = 1600
  real(8) :: a(n), b(n), c(n), d(n), e(n), product
  integer :: i
  call random_number(a)
  call random_number(b)
  call random_number(c)
  do i = 1, n ! must offload
    c(i) = a(i) * b(i) + c(i)
    d(i) = a(i) * c(i) - b(i)
  end do
  print '(z16)', c, d
  do i = 1, n ! must offload
    product = a(i) * d(i)
    e(i) = product
    c(i) = c(i) - product
  end do
  call multiply(40, a, b, d)
  print '(z16)', c, d, e
end
