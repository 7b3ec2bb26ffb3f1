#include "execution/stack.h"

#include "polylift/abi.h"
#include "support/common.h"

#include <pthread.h>

enum { MAX_DEPTH = 32, STACK_ALIGNMENT = 16 };
// Calls within this distance of the first are not recorded. A recursion may use
// as much again.
#define UNRECORDED_BYTES (64 * KIB)
#define DRIVER_STACK_BYTES (128 * KIB)

thread_local uintptr_t polylift_stack_threshold = UINTPTR_MAX;

// Returns are not reported: a call has ended once a later one starts no deeper.
// The entries are small, since a library loaded with dlopen has little static
// TLS.
static thread_local struct {
  struct {
    uint32_t offset; // Below the threshold, in units of the stack's alignment.
    uint32_t callee; // The low bits of its address.
  } calls[MAX_DEPTH];
  unsigned depth;
  bool is_deep; // Below the last of the calls.
} shadow_stack;

static uint32_t get_offset(uintptr_t address) {
  uintptr_t bytes =
      polylift_stack_threshold - MIN(address, polylift_stack_threshold);
  return (uint32_t)MIN(bytes / STACK_ALIGNMENT, UINT32_MAX);
}

bool stack_is_deep(uintptr_t address) {
  while (shadow_stack.depth &&
         shadow_stack.calls[shadow_stack.depth - 1].offset >=
             get_offset(address)) {
    shadow_stack.depth--;
    shadow_stack.is_deep = false;
  }
  return shadow_stack.is_deep;
}

bool stack_record_call(uintptr_t address, const void *callee) {
  if (polylift_stack_threshold == UINTPTR_MAX)
    polylift_stack_threshold = address - UNRECORDED_BYTES;
  if (stack_is_deep(address) || address >= polylift_stack_threshold)
    return shadow_stack.is_deep;
  uint32_t offset = get_offset(address);
  for (unsigned i = 0; callee && i < shadow_stack.depth; i++)
    shadow_stack.is_deep |=
        shadow_stack.calls[i].callee == (uint32_t)(uintptr_t)callee &&
        offset - shadow_stack.calls[i].offset >
            UNRECORDED_BYTES / STACK_ALIGNMENT;
  shadow_stack.calls[shadow_stack.depth].offset = offset;
  shadow_stack.calls[shadow_stack.depth].callee = (uint32_t)(uintptr_t)callee;
  shadow_stack.is_deep |= ++shadow_stack.depth == MAX_DEPTH;
  return shadow_stack.is_deep;
}

int polylift_enter_recursion(void) {
  return stack_record_call(FRAME_ADDRESS, nullptr);
}

struct interval stack_get_bounds(void) {
  static thread_local struct interval bounds;
  pthread_attr_t attributes;
  if (!bounds.end && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void *lowest = nullptr;
    size_t bytes = 0;
    pthread_attr_getstack(&attributes, &lowest, &bytes);
    pthread_attr_destroy(&attributes);
    bounds = (struct interval){(uintptr_t)lowest, (uintptr_t)lowest + bytes};
  }
  return bounds;
}

// The size of a coroutine's or a signal handler's own stack is unknown.
bool stack_fits_driver(void) {
  struct interval bounds = stack_get_bounds();
  return FRAME_ADDRESS >= bounds.begin + DRIVER_STACK_BYTES &&
         FRAME_ADDRESS < bounds.end;
}
