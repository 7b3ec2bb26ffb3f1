// Calls each library named, and closes it before opening the next.
#include <dlfcn.h>
#include <stdio.h>

static double values[1000];

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    void *library = dlopen(argv[i], RTLD_NOW);
    if (!library) {
      puts(dlerror());
      return 1;
    }
    void (*scale)(double *, int) = dlsym(library, "scale");
    scale(values, 1000);
    dlclose(library);
  }
  printf("%g\n", values[999]);
}
