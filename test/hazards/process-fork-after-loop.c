// expect: offload
// A child forked after a loop must see that loop's result and run loops without
// the parent's device context.
#include "case.h"
#include <sys/wait.h>
#include <unistd.h>

NOINLINE static void advance(unsigned *a, unsigned salt, int n) {
  for (int i = 0; i < n; i++) // must offload
    a[i] = a[i] * 3 + salt + i;
}

int main(void) {
  int n = opaque(40009), status;
  unsigned *a = random_uints(n);

  advance(a, 1, n);
  pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    show("child inherits", a, n * sizeof *a);
    advance(a, 2, n);
    show("child computes", a, n * sizeof *a);
    exit(0); // Runs the exit handlers inherited from the parent.
  }
  CHECK(waitpid(child, &status, 0) == child);
  printf("child status %d\n", status);
  advance(a, 3, n);
  show("parent", a, n * sizeof *a);
  free(a);
}
