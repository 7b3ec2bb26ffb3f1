#include "check.h"

#include "device/cuda/api.h"
#include "execution/context.h"
#include "trace/statistics.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct test_case *cases;
static thread_local uint64_t random_state;

void register_case(struct test_case *test) {
  test->next = cases;
  cases = test;
}

void report_failed_check(const char *file, int line, const char *condition) {
  fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
  abort();
}

void seed_random(uint64_t seed) { random_state = seed; }

uint32_t get_random_below(uint64_t limit) {
  random_state += 0x9e3779b97f4a7c15U;
  uint64_t mixed = (random_state ^ (random_state >> 31)) * 0xd6e8feb86659fd93U;
  return (mixed >> 32) % limit;
}

uint32_t *create_random_array(size_t count) {
  // Keeps the arrays reachable, so that LeakSanitizer does not report them.
  static void *_Atomic blocks[1 << 14];
  static _Atomic size_t block_count;
  uint32_t *values = allocate_array(count, sizeof *values);
  blocks[block_count++ % (sizeof blocks / sizeof *blocks)] = values;
  for (size_t i = 0; i < count; i++)
    values[i] = get_random_below(1 << 30);
  return values;
}

uint32_t *clone_array(const uint32_t *values, size_t count) {
  return memcpy(create_random_array(count), values, count * sizeof *values);
}

bool flush_and_compare(const uint32_t *a, const uint32_t *b, size_t count) {
  polylift_flush();
  return memcmp(a, b, count * sizeof *a) == 0;
}

bool was_rejected(enum reject_reason reason, const char *text) {
  for (auto region = statistics.regions; region; region = region->next)
    for (auto event = region->cpu_reasons; event; event = event->next)
      if (!strcmp(event->tag, get_reason_tag(reason)) &&
          strstr(event->message, text))
        return true;
  return false;
}

bool is_driver_loaded(void) { return cuda.cuInit; }

void *find_driver_symbol(const char *name) {
  void *symbol = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name);
  CHECK(symbol);
  return symbol;
}

struct memory_usage get_memory_usage(void) {
  int (*get_info)(size_t *, size_t *) = find_driver_symbol("cuMemGetInfo_v2");
  size_t free_bytes = 0;
  size_t total = 0;
  CHECK(device_synchronize(get_device_context()) &&
        get_info(&free_bytes, &total) == 0);
  struct mallinfo2 heap = mallinfo2();
  return (struct memory_usage){heap.uordblks + heap.hblkhd, total - free_bytes};
}

bool has_not_grown(struct memory_usage before, size_t heap_slack) {
  struct memory_usage now = get_memory_usage();
  fprintf(stderr, "heap: %zu, then %zu; device: %zu, then %zu\n", before.heap,
          now.heap, before.device, now.device);
  return now.heap <= before.heap + heap_slack && now.device <= before.device;
}

struct child run_child(void (*body)(void)) {
  FILE *errors = tmpfile();
  CHECK(errors);
  pid_t process = fork();
  CHECK(process >= 0);
  if (process == 0) {
    CHECK(dup2(fileno(errors), STDERR_FILENO) >= 0);
    body();
    exit(EXIT_SUCCESS);
  }
  int status = 0;
  CHECK(waitpid(process, &status, 0) == process);
  struct child child = {WIFEXITED(status) ? WEXITSTATUS(status) : -1, "", 0};
  CHECK(pread(fileno(errors), child.errors, sizeof child.errors - 1, 0) >= 0);
  fclose(errors);
  for (const char *c = child.errors; *c; c++)
    child.line_count += *c == '\n';
  if (child.status < 0)
    fputs(child.errors, stderr);
  return child;
}

int main(int count, char **arguments) {
  for (struct test_case *test = cases; test; test = test->next) {
    if (count == 2 && strcmp(test->name, arguments[1]) == 0) {
      test->run();
      return EXIT_SUCCESS;
    }
  }
  fprintf(stderr, "usage: %s CASE\n", arguments[0]);
  return EXIT_FAILURE;
}
