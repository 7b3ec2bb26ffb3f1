#include "region/region.h"

#include <stdlib.h>

struct region_state *create_region_state(struct device_context *device,
                                         struct polylift_region *region) {
  struct region_list *list = device->regions;
  struct region_state *state = allocate_array(1, sizeof *state);
  state->flags = region->flags;
  state->statistics =
      add_region_statistics(region->file, region->function, region->line);
  *(list->last ? &list->last->next : &list->first) = state;
  list->last = state;
  region->state = state;
  return state;
}

void region_attach_module(struct device_context *device,
                          const struct polylift_region *region) {
  struct region_state *state = region->state;
  if (!state->module)
    state->module = get_region_module(device, region);
}

void region_load_in_background(struct device_context *device,
                               const struct region_state *state) {
  module_load_in_background(device, state->module);
  if (state->builtin_module)
    module_load_in_background(device, state->builtin_module);
}

bool region_load_kernels(struct device_context *device,
                         const struct polylift_region *region) {
  struct region_state *state = region->state;
  if (state->kernels)
    return true;
  region_attach_module(device, region);
  if (!module_load(device, state->module,
                   &state->statistics->totals.jit_seconds))
    return false;
  struct kernel **kernels =
      allocate_array(region->kernel_count, sizeof *kernels);
  for (uint32_t i = 0; i < region->kernel_count; i++) {
    kernels[i] = module_get_kernel(state->module, region->kernel_names[i]);
    if (!kernels[i]) {
      free(kernels);
      return false;
    }
  }
  state->kernels = kernels;
  return true;
}

void region_record_rejection(const struct region_state *state,
                             struct rejection rejection) {
  record_cpu_invocation(state->statistics, get_reason_tag(rejection.reason),
                        rejection.message);
}
