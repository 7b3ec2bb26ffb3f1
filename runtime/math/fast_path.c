// The fast path computes the hot paths' dataflow graph. If the arguments turn
// out to take a cold edge, the original code runs next, from its entry.
#include "math/fast_path.h"

#include "math/dataflow.h"
#include "support/allocation.h"

#include <stdlib.h>
#include <string.h>

// Larger functions take long to convert, and gain little.
enum { MAX_VALUE_COUNT = 10000 };

// Removes the edges that are on no path with a cold edge.
static void remove_hot_paths(struct ir_function *ir,
                             const struct profile *profile) {
  bool *follows_cold_edge = allocate_array(ir->block_count, sizeof(bool));
  bool *precedes_cold_edge = allocate_array(ir->block_count, sizeof(bool));
  size_t count = 0;
  for (; profile->order[count]; count++)
    for (size_t i = 0; i < 2; i++) {
      ir_block_id from = profile->order[count];
      ir_block_id to = ir->blocks[from].successors[i];
      follows_cold_edge[to] |= !is_hot_edge(profile, from, to);
    }
  // Only hot edges remain to be followed, and they all lead forward.
  for (size_t index = 0; index < count; index++)
    for (size_t i = 0; i < 2; i++)
      follows_cold_edge[ir->blocks[profile->order[index]].successors[i]] |=
          follows_cold_edge[profile->order[index]];
  while (count--) {
    ir_block_id from = profile->order[count];
    const struct ir_block *block = &ir->blocks[from];
    bool is_needed[2];
    for (size_t i = 0; i < 2; i++) {
      ir_block_id to = block->successors[i];
      is_needed[i] =
          to && (!is_hot_edge(profile, from, to) || precedes_cold_edge[to]);
    }
    precedes_cold_edge[from] = is_needed[0] || is_needed[1];
    if (!follows_cold_edge[from] && is_needed[0] != is_needed[1])
      ir_set_jump(ir, from, block->successors[is_needed[1]]);
  }
  free(follows_cold_edge);
  free(precedes_cold_edge);
}

// Moves the entry block's contents to a new block, which it returns, and makes
// the empty entry block current. No existing value is reused after this.
static ir_block_id detach_entry_block(struct ir_function *ir) {
  ir_block_id moved = ir_add_block(ir, IR_ENTRY_BLOCK);
  struct ir_block entry = ir->blocks[IR_ENTRY_BLOCK];
  ir->blocks[moved] = entry;
  ir->blocks[IR_ENTRY_BLOCK] =
      (struct ir_block){.dominator_depth = entry.dominator_depth};
  for (size_t i = 1; i < ir->phi_input_count; i++)
    if (ir->phi_inputs[i].predecessor == IR_ENTRY_BLOCK)
      ir->phi_inputs[i].predecessor = moved;
  memset(ir->buckets, 0, sizeof ir->buckets);
  ir->current_block = IR_ENTRY_BLOCK;
  return moved;
}

// Joins the current block, which has `outputs`, and the original return.
static void emit_return(struct ir_function *ir,
                        const ir_id outputs[OUTPUT_IS_COLD]) {
  ir_block_id ends[2] = {ir->current_block, IR_ENTRY_BLOCK};
  while (ir->blocks[ends[1]].terminator != IR_RETURN)
    ends[1]++;
  ir_join_blocks(ir, ends);
  for (size_t i = 0; i < OUTPUT_IS_COLD; i++) {
    ir_id *result =
        i == OUTPUT_ERROR_NUMBER ? &ir->error_number : &ir->results[i];
    if (*result)
      *result = ir_build_phi(ir, ends, outputs[i], *result);
  }
  ir->blocks[ir->current_block].terminator = IR_RETURN;
}

void add_fast_path(struct ir_function *ir,
                   const struct math_signature *signature) {
  if (ir->value_count > MAX_VALUE_COUNT)
    return;
  struct profile profile;
  if (profile_function(ir, signature, &profile)) {
    struct dataflow graph = convert_hot_paths(ir, &profile);
    meld_arms(&graph);
    remove_hot_paths(ir, &profile);
    ir_id outputs[OUTPUT_IS_COLD];
    emit_graph(ir, &graph, detach_entry_block(ir), outputs);
    emit_return(ir, outputs);
    ir_eliminate_dead_code(ir);
    ir_destroy_function(graph.ir);
  }
  free_profile(&profile);
}
