! Each element needs the one computed just before it.
! expect: cpu
! flags: -cpp
! REQUIRES: flang
#define NEAR_MISS
#include "fortran-assumed-shape.f90"
