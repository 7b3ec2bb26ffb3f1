// Each failure multiplies the number of invocations to skip, and each success
// reduces it a little. A region that always fails is therefore tried a number
// of times that is logarithmic in its invocation count.
#include "policy/speculation.h"

#include "policy/group.h"
#include "policy/state.h"

#define FAILURE_BACKOFF 16.0
#define SUCCESS_DECAY 0.9
// This many consecutive invocations with retries count as one failure.
enum { MAX_CONSECUTIVE_MISSES = 8 };

struct rejection speculation_screen(struct region_state *region) {
  struct region_history *history = region->history;
  if (!history || history->remaining_skip_count < 1)
    return NO_REJECTION;
  history->remaining_skip_count--;
  return (struct rejection){
      REASON_SpeculationBackoff,
      "earlier invocations had conflicts, or kept missing their ranges"};
}

void speculation_record_failure(struct region_state *region) {
  struct region_history *history = get_region_history(region);
  history->skip_count = FAILURE_BACKOFF * MAX(history->skip_count, 1);
  history->remaining_skip_count = history->skip_count;
}

void speculation_record_success(struct region_state *region,
                                unsigned retry_count) {
  struct region_history *history = get_region_history(region);
  if (!retry_count) {
    history->consecutive_miss_count = 0;
    history->skip_count *= SUCCESS_DECAY;
  } else if (++history->consecutive_miss_count >= MAX_CONSECUTIVE_MISSES) {
    speculation_record_failure(region);
  }
}
