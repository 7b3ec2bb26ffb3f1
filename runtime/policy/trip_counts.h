// The remaining trip counts that this thread's time loops have reported.
#ifndef POLYLIFT_RUNTIME_POLICY_TRIP_COUNTS_H
#define POLYLIFT_RUNTIME_POLICY_TRIP_COUNTS_H

#include <stdint.h>

// An outermost loop of main runs once, so no savings follow its end. Any other
// loop may run again.
enum loop_kind { MAIN_LOOP, OTHER_LOOP, LOOP_KIND_COUNT };

struct trip_counts {
  uint64_t completed[LOOP_KIND_COUNT];
  uint64_t remaining[LOOP_KIND_COUNT];
};

struct trip_counts get_trip_counts(void);

// Returns how many more times the loop will repeat what it has done since
// `earlier`, or zero if that is unknown.
double estimate_remaining_repeats(struct trip_counts earlier,
                                  enum loop_kind kind);

#endif
