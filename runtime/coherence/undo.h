// Rolls back the writes of an invocation that has bailed out or failed.
#ifndef POLYLIFT_RUNTIME_COHERENCE_UNDO_H
#define POLYLIFT_RUNTIME_COHERENCE_UNDO_H

#include "coherence/coherence.h"

// Returns whether `set` may overwrite values that only the device has.
bool undo_needs_backup(const struct device_context *device,
                       const struct working_set *set);

// Saves those values in device memory.
bool undo_save_backup(struct device_context *device,
                      const struct working_set *set);

// Restores the saved values, and invalidates the rest of what `set` modifies.
// `set` must not have been committed.
bool undo_roll_back(struct device_context *device,
                    const struct working_set *set);

#endif
