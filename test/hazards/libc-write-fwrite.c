// expect: offload
// write(2), fwrite and pread use an array right after a loop wrote it, in code
// the compiler never sees.
#include "case.h"
#include <unistd.h>

int main(void) {
  int n = opaque(30011);
  ssize_t bytes = n * sizeof(unsigned);
  unsigned *a = random_uints(n), *copy = NEW(unsigned, 2 * n);
  FILE *file = non_null(tmpfile());
  int fd = fileno(file);

  for (int i = 0; i < n; i++) // must offload
    a[i] = a[i] * 3 + i;
  CHECK(write(fd, a, bytes) == bytes);

  for (int i = 0; i < n; i++) // must offload
    a[i] ^= a[i] >> 7;
  CHECK(fseek(file, bytes, SEEK_SET) == 0);
  CHECK(fwrite(a, bytes, 1, file) == 1 && fflush(file) == 0);

  for (int i = 0; i < n; i++) // must offload
    a[i] += 11;
  CHECK(pread(fd, a + 100, 4000, 0) == 4000);
  for (int i = 0; i < n; i++) // must offload
    a[i] *= 5;

  CHECK(pread(fd, copy, 2 * bytes, 0) == 2 * bytes);
  SHOW(copy, 2 * n);
  SHOW(a, n);
  fclose(file);
  free(a), free(copy);
}
