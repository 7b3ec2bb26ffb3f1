! Blocks of columns with automatic work arrays, and a subscript from data beside
! the loop's own.
! expect: offload
! flags: -cpp
! REQUIRES: flang
#include "Inputs/case.f90"

module physics
  implicit none
contains
  subroutine integrate(width, levels, scheme, state)
    integer, intent(in) :: width, levels, scheme
    real(8), intent(inout) :: state(width, levels)
    real(8) :: flux(width, 0:levels), top, decay
    integer :: column, level
    top = state(1, 1)
    flux(:, 0) = top
    do level = 1, levels
      do column = 1, width
        flux(column, level) = state(column, level)
        if (state(column, level) > 0.25d0) then
          if (scheme == 1) then
            decay = flux(column, level - 1) / 2
          else if (scheme == 2) then
            decay = flux(column, level - 1) / 3
          end if
          flux(column, level) = flux(column, level) + decay
        end if
      end do
      do column = 1, width
        state(column, level) = flux(width + 1 - column, level)
      end do
    end do
  end subroutine

  subroutine scale_species(width, species, source)
    integer, intent(in) :: width, species(width)
    real(8), intent(inout) :: source(width, 4, 4)
    integer :: column, other
    do column = 1, width ! must offload
      do other = 1, 4
        source(column, species(column), other) = &
          source(column, other, species(column)) / 2
      end do
    end do
  end subroutine

  subroutine shift_species(width, species, source)
    integer, intent(in) :: width, species(width)
    real(8), intent(inout) :: source(width, 4, 4)
    integer :: column
    do column = 2, width ! must stay on the CPU
      source(column, species(column), 1) = source(column - 1, species(column), 1)
    end do
  end subroutine
end module

program columns
  use case
  use physics
  implicit none
  real(8), allocatable :: state(:, :, :)
  integer, allocatable :: species(:)
  integer :: index, width, levels, scheme
  width = opaque(150)
  levels = opaque(4)
  scheme = opaque(2)
  allocate (state(width, levels, 20))
  call fill(state, size(state))
  species = int(state(:, 1, 1) * 4) + 1
  do index = 1, 20 ! must offload as blocks
    call integrate(width, levels, scheme, state(:, :, index))
  end do
  call scale_species(width, species, state)
  call shift_species(width, species, state)
  call show(state, size(state))
end program
