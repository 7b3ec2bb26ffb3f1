! The loop is a recurrence.
! expect: cpu
! flags: -cpp
! REQUIRES: flang
#define NEAR_MISS
#include "fortran-allocatable.f90"
