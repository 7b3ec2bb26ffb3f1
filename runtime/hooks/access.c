// Hooks for loads, stores and loops of them. The compiler's ranges are upper
// bounds, and may overflow for a loop that exits early.
#include "hooks/instrumentation.h"

#include <errno.h>
#include <string.h>

// A smaller memcpy or memset does not amortise a driver call.
enum { MIN_DEVICE_OPERATION_BYTES = 1024 };

static const char unbounded_loop[] = "a host loop with no useful bound";

static inline void handle_access(const void *address, size_t bytes,
                                 bool is_write) {
  if (!spend_hook_budget() || !may_have_resident_data())
    return;
  if (bytes > UINTPTR_MAX - (uintptr_t)address)
    polylift_on_uninstrumented_code(unbounded_loop);
  else if (is_write)
    prepare_host_write(address, bytes);
  else
    prepare_host_read(address, bytes);
}

void polylift_on_read(const void *address, size_t bytes) {
  handle_access(address, bytes, /*is_write=*/false);
}

void polylift_on_write(const void *address, size_t bytes) {
  handle_access(address, bytes, /*is_write=*/true);
}

void polylift_on_strided_access(const void *address, size_t width,
                                int64_t stride, size_t count, int64_t writes) {
  if (count == 0 || !may_have_resident_data())
    return;
  size_t step = stride < 0 ? -(size_t)stride : (size_t)stride;
  uintptr_t begin = (uintptr_t)address;
  uintptr_t end;
  size_t span;
  if (__builtin_mul_overflow(step, count - 1, &span) ||
      (stride < 0 && __builtin_sub_overflow(begin, span, &begin)) ||
      __builtin_add_overflow(begin, span, &end) ||
      __builtin_add_overflow(end, width, &end))
    polylift_on_uninstrumented_code(unbounded_loop);
  else if (count == 1 || step <= width)
    handle_access(to_pointer(begin), end - begin, writes);
  else if (spend_hook_budget())
    prepare_host_rows(to_pointer(begin), width, step, count, writes);
}

// A kernel's errno must not overwrite a later one from the host.
void polylift_on_errno_write(void) {
  handle_access(&errno, sizeof errno, /*is_write=*/true);
}

static bool blocks_overlap(const void *a, const void *b, size_t bytes) {
  return (uintptr_t)a - (uintptr_t)b < bytes ||
         (uintptr_t)b - (uintptr_t)a < bytes;
}

void polylift_move_memory(void *to, const void *from, size_t bytes) {
  if (spend_hook_budget() && may_have_resident_data()) {
    if (bytes >= MIN_DEVICE_OPERATION_BYTES &&
        !blocks_overlap(to, from, bytes) && try_device_copy(to, from, bytes))
      return;
    prepare_host_read(from, bytes);
    polylift_invalidate_range(to, bytes);
  }
  memmove(to, from, bytes);
}

void polylift_fill_memory(void *to, int64_t byte, size_t bytes) {
  if (spend_hook_budget() && may_have_resident_data()) {
    if (bytes >= MIN_DEVICE_OPERATION_BYTES &&
        try_device_fill(to, (int)byte, bytes))
      return;
    polylift_invalidate_range(to, bytes);
  }
  memset(to, (int)byte, bytes);
}
