// The call sequence copies a variadic struct to where an earlier call's lay.
// expect: offload
#include "../hazards/case.h"

#include <stdarg.h>

enum { N = 1000 };

struct field {
  double cells[N];
};

NOINLINE double sum_fields(int field_count, ...) {
  va_list arguments;
  va_start(arguments, field_count);
  double sum = 0;
  while (field_count--) {
    struct field copy = va_arg(arguments, struct field);
    for (int i = 0; i < N; i++) // must offload
      sum += copy.cells[i];
  }
  va_end(arguments);
  return sum;
}

NOINLINE struct field increment_field(struct field field, int count) {
  for (int i = 0; i < count; i++) // must offload
    field.cells[i] += 1;
  return field;
}

int main(void) {
  struct field state = {0};
  for (int step = 0; step < 4; step++) {
    state = increment_field(state, N);
    printf("%g\n", sum_fields(2, state, increment_field(state, N)));
  }
}
