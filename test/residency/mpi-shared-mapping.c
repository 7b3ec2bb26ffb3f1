// Two ranks share a file's mapping, and synchronise with MPI_Barrier.
// REQUIRES: mpi
// RUN: env OMPI_CC=polylift-cc mpicc -O2 %s -o %t
// RUN: %gpu POLYLIFT_OFFLOAD=always POLYLIFT_LOG=- mpirun -n 2 \
// RUN:   --allow-run-as-root --oversubscribe --mca plm isolated \
// RUN:   %t %t.shared > %t.out 2> %t.log
// RUN: grep -x 'total 10' %t.out | count 2
// RUN: grep 'launch.*main_line' %t.log | count 8
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { N = 4096, BYTES = 2 * N * sizeof(double) };

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int descriptor = open(argv[1], O_RDWR | O_CREAT, 0600);
  if (ftruncate(descriptor, BYTES))
    return 1;
  double *shared =
      mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  double *local = shared + rank * N, *peer = shared + (1 - rank) * N, total = 0;
  for (int step = 1; step <= 4; step++) {
    for (int i = 0; i < N; i++)
      local[i] = step + 0.0 * i;
    MPI_Barrier(MPI_COMM_WORLD);
    total += peer[5];
    MPI_Barrier(MPI_COMM_WORLD);
  }
  printf("total %g\n", total);
  MPI_Finalize();
}
