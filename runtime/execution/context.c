// The components have static storage, so that starting the runtime calls no
// allocator: the program may define its own, and initialise it later.
#include "execution/context.h"

#include "coherence/coherence.h"
#include "device/kernel_timer.h"
#include "execution/invocation.h"
#include "memory/device_memory.h"
#include "policy/state.h"

static struct {
  struct module_cache modules;
  struct kernel_timer timer;
  struct device_memory memory;
  struct coherence_state coherence;
  struct region_list regions;
  struct policy_state policy;
  struct invocation invocation;
} components;

struct device_context process_device_context = {
    .modules = &components.modules,
    .timer = &components.timer,
    .memory = &components.memory,
    .coherence = &components.coherence,
    .regions = &components.regions,
    .policy = &components.policy,
    .invocation = &components.invocation,
    .open_mutex = PTHREAD_MUTEX_INITIALIZER};
