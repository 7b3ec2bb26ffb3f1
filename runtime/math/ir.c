// The graph of blocks and values, common-subexpression elimination, and
// dead-code elimination.
#include "math/ir.h"

#include "support/allocation.h"

#include <stdlib.h>
#include <string.h>

struct ir_function *ir_create_function(void) {
  struct ir_function *ir = allocate_array(1, sizeof *ir);
  ir->value_count = ir->block_count = ir->phi_input_count = 1;
  RESERVE(ir->values, ir->value_capacity, 1024);
  RESERVE(ir->blocks, ir->block_capacity, 64);
  ir->values[0] = (struct ir_value){};
  ir->blocks[0] = (struct ir_block){};
  ir->current_block = ir_add_block(ir, 0);
  return ir;
}

void ir_destroy_function(struct ir_function *ir) {
  if (!ir)
    return;
  for (size_t block = 0; block < ir->block_count; block++)
    free(ir->blocks[block].bail_out_reason);
  free(ir->values);
  free(ir->blocks);
  free(ir->phi_inputs);
  free(ir);
}

ir_block_id ir_add_block(struct ir_function *ir, ir_block_id dominator) {
  RESERVE(ir->blocks, ir->block_capacity, ir->block_count + 1);
  ir->blocks[ir->block_count] = (struct ir_block){
      .dominator = dominator,
      .dominator_depth = ir->blocks[dominator].dominator_depth + 1};
  return ir->block_count++;
}

bool ir_dominates(const struct ir_function *ir, ir_block_id dominator,
                  ir_block_id block) {
  while (ir->blocks[block].dominator_depth >
         ir->blocks[dominator].dominator_depth)
    block = ir->blocks[block].dominator;
  return block == dominator;
}

ir_block_id ir_find_common_dominator(const struct ir_function *ir,
                                     ir_block_id first, ir_block_id second) {
  while (first != second)
    if (ir->blocks[first].dominator_depth > ir->blocks[second].dominator_depth)
      first = ir->blocks[first].dominator;
    else
      second = ir->blocks[second].dominator;
  return first;
}

void ir_set_jump(struct ir_function *ir, ir_block_id from, ir_block_id to) {
  struct ir_block *block = &ir->blocks[from];
  block->terminator = IR_JUMP;
  block->condition = 0;
  block->successors[0] = to;
  block->successors[1] = 0;
}

ir_block_id ir_split_block(struct ir_function *ir, ir_id condition) {
  ir_block_id from = ir->current_block;
  ir_block_id if_true = ir_add_block(ir, from);
  ir_block_id if_false = ir_add_block(ir, from);
  const struct ir_value *value = &ir->values[condition];
  bool is_negated =
      value->opcode == IR_XOR && ir_equals(ir, value->operands[1], 1);
  struct ir_block *block = &ir->blocks[from];
  block->terminator = IR_BRANCH;
  block->condition = is_negated ? value->operands[0] : condition;
  block->successors[is_negated] = if_true;
  block->successors[!is_negated] = if_false;
  ir->current_block = if_true;
  return if_false;
}

static ir_id append_value(struct ir_function *ir, struct ir_value value) {
  RESERVE(ir->values, ir->value_capacity, ir->value_count + 1);
  ir_id id = ir->value_count++;
  ir->values[id] = value;
  struct ir_block *block = &ir->blocks[value.block];
  if (block->last_value)
    ir->values[block->last_value].next_in_block = id;
  else
    block->first_value = id;
  block->last_value = id;
  return id;
}

ir_id ir_intern_value(struct ir_function *ir, struct ir_value value) {
  // The fields that identify a value precede possible_ones, without padding.
  constexpr size_t KEY_BYTES = offsetof(struct ir_value, possible_ones);
  uint64_t words[KEY_BYTES / sizeof(uint64_t)], hash = 0;
  static_assert(sizeof words == 24);
  memcpy(words, &value, sizeof words);
  for (size_t i = 0; i < COUNT_OF(words); i++)
    hash = (hash ^ hash >> 32 ^ words[i]) * 0x9e3779b97f4a7c15;
  ir_id *bucket = &ir->buckets[(hash >> 48) % IR_HASH_BUCKETS];

  value.block =
      value.opcode == IR_CONSTANT ? IR_ENTRY_BLOCK : ir->current_block;
  for (ir_id id = *bucket; id; id = ir->values[id].next_in_bucket)
    if (memcmp(&ir->values[id], &value, KEY_BYTES) == 0 &&
        (value.opcode == IR_CONSTANT ||
         ir_dominates(ir, ir->values[id].block, value.block)))
      return id;
  value.next_in_bucket = *bucket;
  return *bucket = append_value(ir, value);
}

ir_id ir_add_phi(struct ir_function *ir, ir_block_id block, unsigned bits) {
  return append_value(ir, (struct ir_value){.opcode = IR_PHI,
                                            .bits = bits,
                                            .possible_ones = ir_get_mask(bits),
                                            .block = block});
}

void ir_add_phi_input(struct ir_function *ir, ir_id phi,
                      ir_block_id predecessor, ir_id source) {
  RESERVE(ir->phi_inputs, ir->phi_input_capacity, ir->phi_input_count + 1);
  ir->phi_inputs[ir->phi_input_count] = (struct ir_phi_input){
      predecessor, source, (uint32_t)ir->values[phi].immediate};
  ir->values[phi].immediate = ir->phi_input_count++;
  ir->values[phi].is_unknown |= ir->values[source].is_unknown;
}

ir_id ir_complete_phi(struct ir_function *ir, ir_id phi) {
  struct ir_value *value = &ir->values[phi];
  ir_id common_source = ir->phi_inputs[value->immediate].source;
  value->modifier = IR_PHI_COMPLETE;
  value->known_ones = value->possible_ones;
  value->possible_ones = 0;
  FOR_EACH_PHI_INPUT (index, ir, phi) {
    ir_id source = ir->phi_inputs[index].source;
    value->known_ones &= ir->values[source].known_ones;
    value->possible_ones |= ir->values[source].possible_ones;
    if (source != common_source)
      common_source = 0;
  }
  return common_source ? common_source : phi;
}

void ir_join_blocks(struct ir_function *ir, const ir_block_id predecessors[2]) {
  ir->current_block = ir_add_block(
      ir, ir_find_common_dominator(ir, predecessors[0], predecessors[1]));
  for (size_t i = 0; i < 2; i++)
    ir_set_jump(ir, predecessors[i], ir->current_block);
}

ir_id ir_build_phi(struct ir_function *ir, const ir_block_id predecessors[2],
                   ir_id first, ir_id second) {
  ir_id phi = ir_add_phi(ir, ir->current_block, ir_get_bits(ir, first));
  ir_add_phi_input(ir, phi, predecessors[0], first);
  ir_add_phi_input(ir, phi, predecessors[1], second);
  return ir_complete_phi(ir, phi);
}

bool ir_is_complete_phi(const struct ir_function *ir, ir_id id) {
  return ir->values[id].opcode == IR_PHI &&
         ir->values[id].modifier == IR_PHI_COMPLETE;
}

ir_id ir_get_phi_source(const struct ir_function *ir, ir_id phi,
                        ir_block_id predecessor) {
  FOR_EACH_PHI_INPUT (index, ir, phi)
    if (ir->phi_inputs[index].predecessor == predecessor)
      return ir->phi_inputs[index].source;
  return 0;
}

ir_block_id *ir_order_blocks(const struct ir_function *ir) {
  size_t count = ir->block_count, depth = 0, position = count;
  ir_block_id *order = allocate_array(count + 1, sizeof *order);
  ir_block_id *stack = allocate_array(count, sizeof *stack);
  bool *is_visited = allocate_array(count, sizeof *is_visited);
  is_visited[0] = is_visited[IR_ENTRY_BLOCK] = true;
  stack[depth++] = IR_ENTRY_BLOCK;
  while (depth) {
    const ir_block_id *successors = ir->blocks[stack[depth - 1]].successors;
    ir_block_id next = successors[is_visited[successors[0]]];
    if (is_visited[next])
      order[--position] = stack[--depth];
    else
      is_visited[stack[depth++] = next] = true;
  }
  memmove(order, order + position, (count + 1 - position) * sizeof *order);
  free(stack);
  free(is_visited);
  return order;
}

bool ir_may_bail_out(const struct ir_function *ir) {
  ir_block_id *order = ir_order_blocks(ir);
  bool may_bail_out = false;
  for (const ir_block_id *block = order; *block; block++)
    may_bail_out |= ir->blocks[*block].terminator == IR_BAIL_OUT;
  free(order);
  return may_bail_out;
}

static void mark_live_values(struct ir_function *ir, const ir_block_id *order) {
  for (size_t id = 0; id < ir->value_count; id++)
    ir->values[id].is_live = false;
  for (const ir_block_id *block = order; *block; block++)
    ir->values[ir->blocks[*block].condition].is_live = true;
  for (size_t i = 0; i < POLYLIFT_MATH_MAX_RESULTS; i++)
    ir->values[ir->results[i]].is_live = true;
  ir->values[ir->error_number].is_live = true;
  // Only the sources of a phi can have a greater index than their user.
  for (bool must_repeat = true; must_repeat;) {
    must_repeat = false;
    for (ir_id id = ir->value_count - 1; id; id--) {
      const struct ir_value *value = &ir->values[id];
      if (!value->is_live)
        continue;
      for (size_t i = 0; i < 3; i++)
        ir->values[value->operands[i]].is_live = true;
      if (value->opcode != IR_PHI)
        continue;
      FOR_EACH_PHI_INPUT (index, ir, id) {
        ir_id source = ir->phi_inputs[index].source;
        must_repeat |= source > id && !ir->values[source].is_live;
        ir->values[source].is_live = true;
      }
    }
  }
}

static void unlink_dead_values(struct ir_function *ir, ir_block_id block) {
  for (ir_id *link = &ir->blocks[block].first_value; *link;)
    if (ir->values[*link].is_live && !ir_is_constant(ir, *link))
      link = &ir->values[*link].next_in_block;
    else
      *link = ir->values[*link].next_in_block;
}

// Returns the first block from `block` on that computes or decides anything.
static ir_block_id skip_empty_blocks(const struct ir_function *ir,
                                     ir_block_id block) {
  // The limit ends an empty infinite loop.
  for (size_t step = 0; step < ir->block_count; step++) {
    if (ir->blocks[block].terminator != IR_JUMP ||
        ir->blocks[block].first_value)
      break;
    ir_block_id next = ir->blocks[block].successors[0];
    FOR_EACH_VALUE (id, ir, next)
      if (ir->values[id].opcode == IR_PHI)
        return block;
    block = next;
  }
  return block;
}

// Returns true if executing `first` has the same effect as executing `second`.
static bool are_equivalent(const struct ir_function *ir, ir_block_id first,
                           ir_block_id second) {
  const struct ir_block *a = &ir->blocks[first], *b = &ir->blocks[second];
  if (first == second)
    return true;
  if (a->terminator != IR_JUMP || b->terminator != IR_JUMP || a->first_value ||
      b->first_value || a->successors[0] != b->successors[0])
    return false;
  FOR_EACH_VALUE (id, ir, a->successors[0])
    if (ir->values[id].opcode == IR_PHI &&
        ir_get_phi_source(ir, id, first) != ir_get_phi_source(ir, id, second))
      return false;
  return true;
}

void ir_eliminate_dead_code(struct ir_function *ir) {
  for (bool is_changed = true; is_changed;) {
    is_changed = false;
    ir_block_id *order = ir_order_blocks(ir);
    mark_live_values(ir, order);
    for (const ir_block_id *id = order; *id; id++)
      unlink_dead_values(ir, *id);
    for (const ir_block_id *id = order; *id; id++) {
      struct ir_block *block = &ir->blocks[*id];
      if (block->terminator != IR_BRANCH)
        continue;
      for (size_t i = 0; i < 2; i++)
        block->successors[i] = skip_empty_blocks(ir, block->successors[i]);
      if (ir_is_constant(ir, block->condition) ||
          are_equivalent(ir, block->successors[0], block->successors[1])) {
        ir_set_jump(ir, *id,
                    block->successors[ir_equals(ir, block->condition, 0)]);
        is_changed = true;
      }
    }
    free(order);
  }
}
