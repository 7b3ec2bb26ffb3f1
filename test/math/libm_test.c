// Compares every function of polylift/math.h with the host's, on seeded
// samples.
#include "device_function.h"

#include "support/common.h"
#include "support/error.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SAMPLE_COUNT = 2048 }; // Of each kind.

static bool test_function(const char *name, bool is_inlined,
                          struct batch *batch) {
  struct device_function function;
  if (!load_device_function(&function, find_math_signature(name),
                            find_host_function(name), is_inlined)) {
    fprintf(stderr, "%s\n", last_error.message);
    return false;
  }
  struct comparison comparison = {};
  for (enum sample_kind kind = 0; kind < SAMPLE_KIND_COUNT; kind++)
    // Translation has already compared the samples with low numbers.
    compare_samples(&function, batch, kind, kind == SAMPLE_EDGE ? 0 : 1 << 20,
                    SAMPLE_COUNT, &comparison);
  if (comparison.mismatch_count == 0 &&
      comparison.bail_out_count <= comparison.sample_count / 1000)
    return true;
  fprintf(stderr,
          "%s has %" PRIu64 " mismatches and %" PRIu64 " bail-outs in %" PRIu64
          " samples\n",
          name, comparison.mismatch_count, comparison.bail_out_count,
          comparison.sample_count);
  return false;
}

int main(void) {
  use_device();
  struct batch batch = create_batch(SAMPLE_COUNT);
  bool has_passed = true;
  for (size_t i = 0; get_function_name(i); i++)
    has_passed &= test_function(get_function_name(i), i % 3 == 0, &batch);
  return has_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
