#include "math/profile.h"

#include "math/samples.h"
#include "support/allocation.h"

#include <stdlib.h>

enum {
  SAMPLE_COUNT = 768,
  MAX_LOOPING_SAMPLES = SAMPLE_COUNT / 16,
  // A block counts as always executed if one sample in this many reaches it.
  WARP_SAMPLES = 48,
};

static bool has_back_edge(const struct profile *profile,
                          const struct ir_trace *trace) {
  if (trace->count > COUNT_OF(trace->blocks))
    return true;
  for (size_t i = 1; i < trace->count; i++)
    if (profile->order_indices[trace->blocks[i]] <=
        profile->order_indices[trace->blocks[i - 1]])
      return true;
  return false;
}

static bool is_ordinary_outcome(const struct math_signature *signature,
                                const struct ir_outcome *outcome) {
  char type = signature->results[0];
  return !outcome->bail_out_reason && !outcome->error_number &&
         (is_integer_type(type) ||
          !ir_is_nan(outcome->results[0],
                     type == 'd' || type == 'D' ? 64 : 32));
}

bool profile_function(struct ir_function *ir,
                      const struct math_signature *signature,
                      struct profile *profile) {
  *profile = (struct profile){ir_order_blocks(ir),
                              allocate_array(ir->block_count, sizeof(uint32_t)),
                              allocate_array(ir->block_count, sizeof(float))};
  for (uint32_t i = 0; profile->order[i]; i++)
    profile->order_indices[profile->order[i]] = i;

  struct ir_register *registers =
      allocate_array(ir->value_count, sizeof *registers);
  float *frequencies = profile->frequencies;
  size_t looping_count = 0;
  for (size_t index = 0;
       index < SAMPLE_COUNT && looping_count <= MAX_LOOPING_SAMPLES; index++) {
    uint64_t arguments[POLYLIFT_MATH_MAX_ARGUMENTS];
    generate_profile_sample(signature, index, arguments);
    struct ir_trace trace;
    struct ir_outcome outcome = ir_interpret(ir, arguments, registers, &trace);
    if (!is_ordinary_outcome(signature, &outcome))
      continue;
    if (has_back_edge(profile, &trace))
      looping_count++;
    else
      for (size_t i = 0; i < trace.count; i++)
        frequencies[trace.blocks[i]]++;
  }
  free(registers);

  float hot_count = frequencies[IR_ENTRY_BLOCK];
  if (hot_count == 0 || looping_count > MAX_LOOPING_SAMPLES)
    return false;
  for (size_t block = 0; block < ir->block_count; block++)
    frequencies[block] = MIN(1, frequencies[block] * WARP_SAMPLES / hot_count);
  return true;
}

void free_profile(struct profile *profile) {
  free(profile->order);
  free(profile->order_indices);
  free(profile->frequencies);
}
