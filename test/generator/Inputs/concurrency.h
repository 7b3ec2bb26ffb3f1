// Follows prelude.h in programs with threads, signals and shared mappings.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define BYTES (CAPACITY * sizeof(element))
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

static inline element *map_memory(void *address, int flags, int file) {
  void *mapping = mmap(address, BYTES, PROT_READ | PROT_WRITE, flags, file, 0);
  REQUIRE(mapping != MAP_FAILED);
  return mapping;
}

// Returns the descriptor of an unnamed file of BYTES zeros.
static inline int create_file(void) {
  FILE *file = tmpfile();
  REQUIRE(file && ftruncate(fileno(file), BYTES) == 0);
  return fileno(file);
}

// Forks, with a pipe from the parent to the child if parent_writes is set, or
// else from the child to the parent. Each process gets its end in *channel.
static inline pid_t fork_with_pipe(FILE **channel, int parent_writes) {
  int ends[2];
  REQUIRE(pipe(ends) == 0 && fflush(stdout) == 0);
  pid_t child = fork();
  REQUIRE(child >= 0);
  int writes = (child != 0) == parent_writes;
  close(ends[!writes]);
  *channel = fdopen(ends[writes], writes ? "w" : "r");
  return child;
}

// Raises SIGALRM at this interval; 0 stops the timer.
static inline void set_timer(int microseconds) {
  struct itimerval timer = {{0, microseconds}, {0, microseconds}};
  REQUIRE(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}
