! An ordinary loop, whose mask reads what it has just written.
! expect: cpu
! flags: -cpp
! REQUIRES: flang
#define NEAR_MISS
#include "fortran-concurrent.f90"
