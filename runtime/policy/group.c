#include "policy/group.h"

#include <stdlib.h>

// A group that keeps accessing new addresses restarts its record of them.
enum { MAX_DATA_INTERVALS = 4096 };

struct region_history *get_region_history(struct region_state *region) {
  if (!region->history)
    region->history = allocate_array(1, sizeof *region->history);
  return region->history;
}

void group_end_dry_run(struct device_context *device,
                       struct region_group *group) {
  if (group->dry_run)
    dry_run_destroy(device, group->dry_run);
  group->dry_run = nullptr;
}

// The group that is closer to running on the device keeps its state.
static struct region_group *merge_groups(struct device_context *device,
                                         struct region_group *a,
                                         struct region_group *b) {
  bool keeps_a =
      a->is_on_device != b->is_on_device ? a->is_on_device : !b->dry_run;
  struct region_group *kept = keeps_a ? a : b;
  struct region_group *removed = keeps_a ? b : a;
  intervals_add_all(&kept->data, &removed->data);
  kept->missed_savings_seconds += removed->missed_savings_seconds;
  kept->backoff_factor = MAX(kept->backoff_factor, removed->backoff_factor);
  FOR_EACH_REGION (region, device)
    if (get_region_group(region) == removed)
      region->history->group = kept;
  group_end_dry_run(device, removed);
  intervals_free(&removed->data);
  free(removed);
  return kept;
}

struct region_group *group_add_data(struct device_context *device,
                                    struct region_state *region,
                                    const struct intervals *data) {
  struct region_history *history = get_region_history(region);
  if (!history->group) {
    history->group = allocate_array(1, sizeof *history->group);
    history->group->backoff_factor = 1;
  }
  struct region_group *group = history->group;
  bool is_known = true;
  FOR_EACH_INTERVAL (range, data)
    is_known = is_known && intervals_contain(&group->data, *range);
  if (is_known)
    return group;

  if (group->data.count > MAX_DATA_INTERVALS)
    intervals_clear(&group->data);
  intervals_add_all(&group->data, data);
  FOR_EACH_REGION (other_region, device) {
    struct region_group *other = get_region_group(other_region);
    if (other && other != group && intervals_overlap_any(&other->data, data))
      group = merge_groups(device, group, other);
  }
  return group;
}
