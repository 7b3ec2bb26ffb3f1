// The coherence protocol: which ranges are valid, and which dirty, on a device.
//
// A tracker holds only state. The real device's tracker and each dry run's go
// through the same transitions, and differ only in `on_host_access`, which
// moves data in the one case and adds up the cost of moving it in the other.
//
// Ranges include the small gaps between strided accesses, so that a time loop
// over strided boxes leaves the sets unchanged.
#ifndef POLYLIFT_RUNTIME_COHERENCE_TRACKER_H
#define POLYLIFT_RUNTIME_COHERENCE_TRACKER_H

#include "footprint/working_set.h"

enum host_access {
  HOST_READ,    // Writes back.
  HOST_WRITE,   // Writes back and invalidates.
  HOST_DISCARD, // Invalidates: the bytes are dead.
};

struct coherence_tracker {
  struct coherence_tracker *next;
  struct intervals device_valid; // The device's copy is current.
  struct intervals device_dirty; // The subset whose host copy may be outdated.
  // Called before the sets change. `cause` is null for HOST_DISCARD.
  void (*on_host_access)(void *owner, enum host_access access,
                         const struct intervals *ranges, const char *cause);
  void *owner;
};

// Marks the inputs of `set` as valid.
void tracker_record_upload(struct coherence_tracker *tracker,
                           const struct working_set *set);

// Marks the ranges that `set` modifies as valid and dirty.
void tracker_record_writes(struct coherence_tracker *tracker,
                           const struct working_set *set);

void tracker_apply_host_access(struct coherence_tracker *tracker,
                               enum host_access access,
                               const struct intervals *ranges,
                               const char *cause);

// Writes back and invalidates what `set` accesses in shared mappings, which
// others can use without synchronising. Returns whether there was any.
bool tracker_release_shared(struct coherence_tracker *tracker,
                            const struct working_set *set);

// As intervals_narrow_gap, for the ranges whose state `access` would change.
bool tracker_narrow_gap(const struct coherence_tracker *tracker,
                        enum host_access access, struct interval range,
                        struct interval *gap);

// Returns whether a copy from `source` to `target` is better done on the
// device. An empty `source` means a fill.
bool tracker_prefers_device(const struct coherence_tracker *tracker,
                            struct interval target, struct interval source);

#endif
