! flang passes num_threads in another block than the one that forks.
! REQUIRES: flang
! flags: -fopenmp
! expect: offload
program main
  implicit none
  integer, external :: omp_get_num_threads
  real(8) :: a(1000)
  integer :: i, team_size
  !$omp parallel do num_threads(7)
  do i = 1, size(a) ! must offload
    a(i) = i * 0.5d0
  end do
  !$omp parallel
  !$omp single
  team_size = omp_get_num_threads()
  !$omp end single
  !$omp end parallel
  print *, team_size, a(size(a) - command_argument_count())
end
