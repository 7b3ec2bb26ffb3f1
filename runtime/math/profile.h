// Finds the blocks that ordinary arguments execute.
#ifndef POLYLIFT_RUNTIME_MATH_PROFILE_H
#define POLYLIFT_RUNTIME_MATH_PROFILE_H

#include "math/ir.h"
#include "math/signature.h"

// A hot path is the path of a sample that executes no back edge, and returns
// neither an error nor a NaN. Every other path contains a cold edge.
struct profile {
  ir_block_id *order; // From ir_order_blocks.
  // For each block: its index in `order`, and the probability that any of a
  // warp's threads executes it on a hot path.
  uint32_t *order_indices;
  float *frequencies;
};

// Returns false if too many samples execute a back edge, or no path is hot.
// `*profile` must be freed in any case.
bool profile_function(struct ir_function *ir,
                      const struct math_signature *signature,
                      struct profile *profile);
void free_profile(struct profile *profile);

// `to` may be zero.
static inline bool is_hot_edge(const struct profile *profile, ir_block_id from,
                               ir_block_id to) {
  return profile->frequencies[from] > 0 && profile->frequencies[to] > 0 &&
         profile->order_indices[from] < profile->order_indices[to];
}

#endif
