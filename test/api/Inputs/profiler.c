// Connects to NVTX's clients as a profiler does, and prints their ranges.
#include <stdint.h>
#include <stdio.h>

typedef void (*slot)(void);

struct callbacks {
  size_t bytes;
  int (*get_module_table)(int module, slot ***table, unsigned *size);
};

static int push(const char *name) { return printf("push %s\n", name); }

static int pop(void) { return puts("pop"); }

int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t)) {
  const struct callbacks *callbacks = get_export_table(1);
  slot **table = NULL;
  unsigned size = 0;
  if (!callbacks->get_module_table(1, &table, &size) || size <= 11)
    return 0;
  *table[9] = (slot)push;
  *table[11] = (slot)pop;
  return 1;
}
