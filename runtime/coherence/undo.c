#include "coherence/undo.h"

#include "memory/device_memory.h"

// Copies are fastest if source and target are congruent modulo this.
enum { COPY_ALIGNMENT = 256 };

static const struct intervals *
get_dirty_ranges(const struct device_context *device) {
  return &device->coherence->tracker.device_dirty;
}

bool undo_needs_backup(const struct device_context *device,
                       const struct working_set *set) {
  return intervals_overlap_any(&set->modified, get_dirty_ranges(device));
}

static bool copy_dirty_ranges(struct device_context *device,
                              const struct working_set *set, bool is_restore) {
  uint64_t backup = device->coherence->undo_backup;
  FOR_EACH_INTERVAL (range, &set->modified) {
    FOR_EACH_INSIDE (piece, get_dirty_ranges(device), *range) {
      uint64_t live = address_map_translate(&device->memory->data, piece.begin);
      backup += (live - backup) % COPY_ALIGNMENT;
      if (!driver_copy_on_device(device->driver, is_restore ? live : backup,
                                 is_restore ? backup : live,
                                 interval_get_size(piece)))
        return false;
      backup += interval_get_size(piece);
    }
  }
  return true;
}

bool undo_save_backup(struct device_context *device,
                      const struct working_set *set) {
  uint64_t bytes = 0;
  FOR_EACH_INTERVAL (range, &set->modified)
    FOR_EACH_INSIDE (piece, get_dirty_ranges(device), *range)
      bytes += interval_get_size(piece) + COPY_ALIGNMENT;
  if (bytes == 0)
    return true;
  device->coherence->undo_backup =
      scratch_get_buffer(device, SCRATCH_UNDO, bytes);
  return device->coherence->undo_backup &&
         copy_dirty_ranges(device, set, /*is_restore=*/false);
}

bool undo_roll_back(struct device_context *device,
                    const struct working_set *set) {
  if (!copy_dirty_ranges(device, set, /*is_restore=*/true))
    return false;
  FOR_EACH_INTERVAL (range, &set->modified)
    FOR_EACH_OUTSIDE (piece, get_dirty_ranges(device), *range)
      coherence_invalidate(device, SINGLETON(piece));
  return true;
}
