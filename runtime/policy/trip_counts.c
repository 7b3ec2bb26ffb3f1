#include "policy/trip_counts.h"

#include "polylift/abi.h"

// A shorter loop, such as one over a few fields, must not hide the time loop
// that encloses it.
enum { MIN_TRIP_COUNT = 16 };

static thread_local struct trip_counts latest;

void polylift_set_remaining_trip_count(uint64_t trip_count, int64_t runs_once) {
  enum loop_kind kind = runs_once ? MAIN_LOOP : OTHER_LOOP;
  if (runs_once || trip_count >= MIN_TRIP_COUNT ||
      trip_count + 1 == latest.remaining[kind]) {
    latest.completed[kind]++;
    latest.remaining[kind] = trip_count;
  }
}

struct trip_counts get_trip_counts(void) { return latest; }

double estimate_remaining_repeats(struct trip_counts earlier,
                                  enum loop_kind kind) {
  int64_t count = (int64_t)(latest.completed[kind] - earlier.completed[kind]);
  return count > 0 ? (double)latest.remaining[kind] / (double)count : 0;
}
