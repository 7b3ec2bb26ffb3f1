! Transfers between two adjacent grids of one work array, with a loop index that
! is passed by reference elsewhere.
! expect: offload
subroutine restrict_grid(fine, n, coarse, m, report)
  implicit none
  integer :: n, m, i, j, k, shift
  real(8) :: fine(n, n, n), coarse(m, m, m)
  external :: report
  shift = merge(2, 1, n == 3)
  do k = 2, m - 1 ! must offload
    do j = 2, m - 1
      do i = 2, m - 1
        coarse(i, j, k) = fine(2 * i - shift, 2 * j - shift - 1, 2 * k - shift) &
                          + fine(2 * i - shift, 2 * j - shift, 2 * k - shift + 1)
      end do
    end do
  end do
  call report(i)
  call report(j)
end subroutine

subroutine prolong_grid(coarse, m, fine, n)
  implicit none
  integer :: n, m, i, j, k
  real(8) :: fine(n, n, n), coarse(m, m, m)
  do k = 1, m - 1 ! must offload
    do j = 1, m - 1
      do i = 1, m - 1
        fine(2 * i - 1, 2 * j - 1, 2 * k - 1) = coarse(i, j, k)
        fine(2 * i, 2 * j, 2 * k) = coarse(i, j, k) - coarse(i, j + 1, k + 1)
      end do
    end do
  end do
end subroutine

subroutine transpose_tiled(a, b, n, size)
  implicit none
  integer :: n, size, i, j, ii, jj
  real(8) :: a(n, n), b(n, n)
  do jj = 1, n, size ! must offload
    do ii = 1, n, size
      do j = jj, min(jj + size - 1, n)
        do i = ii, min(ii + size - 1, n)
          a(i, j) = b(j, i)
        end do
      end do
    end do
  end do
end subroutine

subroutine print_index(index)
  integer :: index
  print *, index
end subroutine

program work_array_grids
  implicit none
  external :: print_index
  real(8), allocatable :: work(:)
  integer :: n, m, i
  n = 18 + command_argument_count()
  m = n / 2 + 1
  work = [(mod(i * 37, 101), i=1, n**3 + m**3)]
  call restrict_grid(work(1), n, work(n**3 + 1), m, print_index)
  call prolong_grid(work(n**3 + 1), m, work(1), n)
  call transpose_tiled(work(1), work(2000), n + 13, m - 3)
  print *, dot_product(work, [(mod(i, 13), i=1, size(work))])
end program
