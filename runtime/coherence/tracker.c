#include "coherence/tracker.h"

#include "support/mappings.h"

void tracker_record_upload(struct coherence_tracker *tracker,
                           const struct working_set *set) {
  intervals_add_all(&tracker->device_valid, &set->inputs);
}

void tracker_record_writes(struct coherence_tracker *tracker,
                           const struct working_set *set) {
  intervals_add_all(&tracker->device_valid, &set->modified);
  intervals_add_all(&tracker->device_dirty, &set->modified);
}

void tracker_apply_host_access(struct coherence_tracker *tracker,
                               enum host_access access,
                               const struct intervals *ranges,
                               const char *cause) {
  tracker->on_host_access(tracker->owner, access, ranges, cause);
  intervals_remove_all(&tracker->device_dirty, ranges);
  if (access != HOST_READ)
    intervals_remove_all(&tracker->device_valid, ranges);
}

bool tracker_release_shared(struct coherence_tracker *tracker,
                            const struct working_set *set) {
  if (!mappings.shared.count)
    return false;
  bool has_shared = false;
  FOR_EACH_INTERVAL (range, &set->accessed) {
    FOR_EACH_INSIDE (shared, &mappings.shared, *range) {
      tracker_apply_host_access(tracker, HOST_WRITE, SINGLETON(shared),
                                "a shared mapping");
      has_shared = true;
    }
  }
  return has_shared;
}

bool tracker_narrow_gap(const struct coherence_tracker *tracker,
                        enum host_access access, struct interval range,
                        struct interval *gap) {
  return intervals_narrow_gap(access == HOST_READ ? &tracker->device_dirty
                                                  : &tracker->device_valid,
                              range, gap);
}

// A fill runs where its target is used. A copy runs on the device if its source
// is dirty, or if both operands are valid there.
bool tracker_prefers_device(const struct coherence_tracker *tracker,
                            struct interval target, struct interval source) {
  uint64_t half = interval_get_size(target) / 2;
  bool is_target_valid =
      intervals_count_bytes_in(&tracker->device_valid, target) > half;
  if (!interval_get_size(source))
    return is_target_valid;
  return intervals_count_bytes_in(is_target_valid ? &tracker->device_valid
                                                  : &tracker->device_dirty,
                                  source) > half;
}
