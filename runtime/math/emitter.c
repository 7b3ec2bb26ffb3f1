// Turns a dataflow graph back into blocks, with branches only around expensive
// arms. Those nest properly, so a warp reconverges after each.
#include "math/dataflow.h"

#include "support/allocation.h"

#include <stdlib.h>
#include <string.h>

// A diamond gets a branch if an arm costs this much, or if skipping an arm
// saves the branch's cost on average.
constexpr float MIN_BRANCHED_ARM_COST = 16;
constexpr float BRANCH_COST = 4;

constexpr float MAX_EARLY_FLAG_COST = 24;

struct arm_summary {
  float cost;
  float frequency;
  bool has_branch;
};

struct emitter {
  struct ir_function *ir;
  const struct dataflow *graph;
  struct scope_tree tree;
  struct arm_summary (*arms)[2]; // For each diamond.
  // For each value of `graph`.
  ir_id *copies;
  uint32_t *demand_depths; // Of the innermost diamond whose part needs it.
  bool *is_computable;     // These two are temporaries.
  bool *is_needed;
};

static void add_to_summary(struct arm_summary *arm,
                           const struct ir_function *graph, ir_id id) {
  float cost = estimate_cost(graph, &graph->values[id]);
  arm->cost += cost;
  if (cost > 0)
    arm->frequency = MAX(arm->frequency, graph->values[id].frequency);
}

static bool is_branch_profitable(const struct arm_summary arms[2],
                                 float frequency) {
  for (size_t i = 0; i < 2; i++)
    if (arms[i].has_branch || arms[i].cost >= MIN_BRANCHED_ARM_COST ||
        arms[i].cost * (frequency - arms[i].frequency) >
            BRANCH_COST * frequency)
      return true;
  return false;
}

static bool needs_branch(const struct emitter *emitter, uint32_t diamond) {
  return diamond &&
         is_branch_profitable(emitter->arms[diamond],
                              emitter->tree.diamonds[diamond].frequency);
}

static void summarize_arms(struct emitter *emitter) {
  const struct ir_function *graph = emitter->graph->ir;
  const struct scope_tree *tree = &emitter->tree;
  // The values of an arm precede the last select of its diamond.
  for (ir_id id = 1; id < graph->value_count; id++) {
    uint32_t scope = tree->values[id].scope;
    struct arm_summary *arm = &emitter->arms[scope / 2][scope % 2];
    add_to_summary(arm, graph, id);
    uint32_t diamond = tree->values[id].diamond;
    if (diamond && tree->diamonds[diamond].last_select == id) {
      arm->cost +=
          emitter->arms[diamond][0].cost + emitter->arms[diamond][1].cost;
      arm->has_branch |= needs_branch(emitter, diamond);
    }
  }
}

// A speculative load's offset is arbitrary. Masking keeps it aligned and within
// the table's two periods, and does not change a valid one modulo the period.
static void confine_load(struct ir_function *ir, struct ir_value *load) {
  uint64_t misalignment = load->immediate % load->modifier;
  uint64_t mask = ir_get_period(ir->tables[load->table_index]) - load->modifier;
  ir_id offset =
      ir_build_immediate(ir, IR_ADD, load->operands[0], misalignment);
  load->operands[0] =
      ir_build_resize(ir, ir_build_immediate(ir, IR_AND, offset, mask), 64);
  load->immediate &= mask;
}

static void emit_value(struct emitter *emitter, ir_id id) {
  struct ir_function *ir = emitter->ir;
  const struct ir_value *original = &emitter->graph->ir->values[id];
  ir_id *copies = emitter->copies, operands[3];
  for (size_t i = 0; i < 3; i++)
    operands[i] = copies[original->operands[i]];
  struct ir_value value = ir_copy_operation(original, operands);
  if (value.opcode == IR_LOAD)
    confine_load(ir, &value);
  copies[id] = value.opcode == IR_CONSTANT
                   ? ir_build_constant(ir, value.bits, value.immediate)
                   : ir_build(ir, value);
  if (original->needs_exact_nan)
    ir->values[copies[id]].needs_exact_nan = true;
}

static bool has_operands(const struct emitter *emitter, ir_id id) {
  for (size_t i = 0; i < 3; i++) {
    ir_id operand = emitter->graph->ir->values[id].operands[i];
    if (operand && !emitter->copies[operand] &&
        !emitter->is_computable[operand])
      return false;
  }
  return true;
}

// The part of a diamond that can be emitted next. A diamond whose arms depend
// on one of its selects has several parts.
struct diamond_part {
  uint32_t diamond; // Zero if no select is computable yet.
  bool is_last;
  bool needs_branch;
};

static bool is_pending(const struct emitter *emitter, ir_id id,
                       uint32_t scope) {
  return !emitter->copies[id] &&
         emitter->demand_depths[id] >= emitter->tree.diamonds[scope / 2].depth;
}

// Sets is_needed on the selects of the part, and on the values that they need.
static struct diamond_part find_next_part(struct emitter *emitter,
                                          uint32_t diamond) {
  const struct ir_function *graph = emitter->graph->ir;
  const struct scope_tree *tree = &emitter->tree;
  uint32_t scope = tree->diamonds[diamond].scope;
  ir_id last_select = tree->diamonds[diamond].last_select;
  struct diamond_part part = {.is_last = true};
  bool *is_needed = emitter->is_needed;
  for (ir_id id = 1; id <= last_select; id++) {
    const struct value_scope *value = &tree->values[id];
    bool is_ready = is_pending(emitter, id, scope) && has_operands(emitter, id);
    emitter->is_computable[id] =
        is_ready && ((value->scope == scope && !value->diamond) ||
                     find_arm(tree, diamond, value->scope) != DEAD_SCOPE);
    is_needed[id] = is_ready && value->diamond == diamond;
    if (is_needed[id])
      part.diamond = diamond;
    else if (value->diamond == diamond && is_pending(emitter, id, scope))
      part.is_last = false;
  }
  struct arm_summary arms[2] = {};
  for (ir_id id = last_select; id; id--) {
    if (!is_needed[id] || emitter->copies[id])
      continue;
    for (size_t i = 0; i < 3; i++)
      is_needed[graph->values[id].operands[i]] = true;
    uint32_t arm = find_arm(tree, diamond, tree->values[id].scope);
    if (arm != DEAD_SCOPE)
      add_to_summary(&arms[arm % 2], graph, id);
  }
  part.needs_branch =
      is_branch_profitable(arms, tree->diamonds[diamond].frequency);
  return part;
}

// Adds phis for the values of the arms that a later part needs. A phi serves a
// value of each arm where possible, which saves a register.
static void export_arm_values(struct emitter *emitter, uint32_t diamond,
                              const ir_block_id ends[2]) {
  struct ir_function *ir = emitter->ir;
  const struct ir_function *graph = emitter->graph->ir;
  ir_id last_select = emitter->tree.diamonds[diamond].last_select;
  ir_id *copies = emitter->copies;
  bool *is_needed = emitter->is_needed;
  memset(is_needed, 0, last_select);
  for (ir_id id = 1; id <= last_select; id++)
    for (size_t i = 0;
         i < 3 && !copies[id] && emitter->tree.values[id].scope != DEAD_SCOPE;
         i++) {
      ir_id operand = graph->values[id].operands[i];
      is_needed[operand] =
          copies[operand] &&
          find_arm(&emitter->tree, diamond,
                   emitter->tree.values[operand].scope) != DEAD_SCOPE &&
          !ir_dominates(ir, ir->values[copies[operand]].block,
                        ir->current_block);
    }
  for (ir_id id = 1; id < last_select; id++) {
    if (!is_needed[id])
      continue;
    uint32_t arm =
        find_arm(&emitter->tree, diamond, emitter->tree.values[id].scope);
    unsigned bits = ir_get_bits(graph, id);
    ir_id other = id + 1, sources[2];
    while (other < last_select &&
           !(is_needed[other] && ir_get_bits(graph, other) == bits &&
             find_arm(&emitter->tree, diamond,
                      emitter->tree.values[other].scope) != arm))
      other++;
    sources[arm % 2] = copies[id];
    sources[!(arm % 2)] =
        other < last_select ? copies[other] : ir_build_constant(ir, bits, 0);
    copies[id] = ir_build_phi(ir, ends, sources[0], sources[1]);
    if (other < last_select) {
      copies[other] = copies[id];
      is_needed[other] = false;
    }
  }
}

static void emit_scope(struct emitter *emitter, uint32_t scope);

static void emit_part(struct emitter *emitter, uint32_t index) {
  struct ir_function *ir = emitter->ir;
  const struct diamond *diamond = &emitter->tree.diamonds[index];
  ir_id *copies = emitter->copies;
  struct diamond_part part = find_next_part(emitter, index);
  // Emitting only what the part needs keeps few registers live across it.
  for (ir_id id = 1; id <= diamond->last_select; id++) {
    const struct value_scope *value = &emitter->tree.values[id];
    if (!emitter->is_needed[id] || copies[id])
      continue;
    emitter->demand_depths[id] = diamond->depth;
    if (value->scope == diamond->scope && !value->diamond)
      emit_value(emitter, id);
  }
  ir_block_id ends[2] = {};
  if (part.needs_branch)
    ends[1] = ir_split_block(ir, copies[diamond->condition]);
  for (uint32_t i = 0; i < 2; i++) {
    if (ends[i])
      ir->current_block = ends[i];
    emit_scope(emitter, 2 * part.diamond + i);
    ends[i] = ir->current_block;
  }
  if (part.needs_branch)
    ir_join_blocks(ir, ends);
  for (ir_id id = 1; id <= diamond->last_select; id++) {
    const ir_id *operands = emitter->graph->ir->values[id].operands;
    if (emitter->tree.values[id].diamond != part.diamond ||
        !is_pending(emitter, id, 2 * index))
      continue;
    if (part.needs_branch)
      copies[id] =
          ir_build_phi(ir, ends, copies[operands[1]], copies[operands[2]]);
    else
      emit_value(emitter, id);
  }
  if (part.needs_branch)
    export_arm_values(emitter, index, ends);
}

// Returns the diamond of `scope` to emit next, or zero.
static uint32_t choose_diamond(struct emitter *emitter, uint32_t scope) {
  uint32_t chosen = 0;
  for (uint32_t index = emitter->tree.diamond_count - 1; index; index--) {
    if (emitter->tree.diamonds[index].scope != scope ||
        !needs_branch(emitter, index))
      continue;
    struct diamond_part part = find_next_part(emitter, index);
    if (part.diamond && part.is_last)
      return index;
    if (!chosen)
      chosen = part.diamond;
  }
  return chosen;
}

// Emits the pending values of `scope`.
static void emit_scope(struct emitter *emitter, uint32_t scope) {
  for (uint32_t diamond; (diamond = choose_diamond(emitter, scope));)
    emit_part(emitter, diamond);
  for (ir_id id = 1; id < emitter->graph->ir->value_count; id++)
    if (emitter->tree.values[id].scope == scope &&
        is_pending(emitter, id, scope))
      emit_value(emitter, id);
}

// Moves the arms of the diamonds that need no branch to the enclosing scope.
static void flatten_diamonds(struct emitter *emitter) {
  struct scope_tree *tree = &emitter->tree;
  for (ir_id id = 1; id < emitter->graph->ir->value_count; id++) {
    struct value_scope *value = &tree->values[id];
    while (value->scope > ROOT_SCOPE &&
           !needs_branch(emitter, value->scope / 2))
      value->scope = tree->diamonds[value->scope / 2].scope;
    if (!needs_branch(emitter, value->diamond))
      value->diamond = 0;
  }
}

// Emits the cold flag before everything else, if that is cheap.
static void emit_cold_flag_early(struct emitter *emitter) {
  const struct ir_function *graph = emitter->graph->ir;
  bool *is_needed = emitter->is_needed; // Still all false.
  ir_id flag = emitter->graph->outputs[OUTPUT_IS_COLD];
  float cost = 0;
  is_needed[flag] = true;
  for (ir_id id = flag; id; id--) {
    if (!is_needed[id])
      continue;
    cost += estimate_cost(graph, &graph->values[id]);
    for (size_t i = 0; i < 3; i++)
      is_needed[graph->values[id].operands[i]] = true;
  }
  for (ir_id id = 1; id <= flag && cost <= MAX_EARLY_FLAG_COST; id++)
    if (is_needed[id])
      emit_value(emitter, id);
}

void emit_graph(struct ir_function *ir, const struct dataflow *graph,
                ir_block_id cold_entry, ir_id outputs[OUTPUT_IS_COLD]) {
  size_t value_count = graph->ir->value_count;
  struct scope_tree tree = compute_scopes(graph);
  struct emitter emitter = {
      ir,
      graph,
      tree,
      allocate_array(tree.diamond_count, sizeof *emitter.arms),
      allocate_array(value_count, sizeof *emitter.copies),
      allocate_array(value_count, sizeof *emitter.demand_depths),
      allocate_array(value_count, sizeof *emitter.is_computable),
      allocate_array(value_count, sizeof *emitter.is_needed)};
  summarize_arms(&emitter);
  flatten_diamonds(&emitter);
  emit_cold_flag_early(&emitter);
  const ir_id *is_cold = &emitter.copies[graph->outputs[OUTPUT_IS_COLD]];
  if (!*is_cold)
    emit_scope(&emitter, ROOT_SCOPE);
  ir_block_id hot_block = ir_split_block(ir, *is_cold);
  ir_set_jump(ir, ir->current_block, cold_entry);
  ir->current_block = hot_block;
  emit_scope(&emitter, ROOT_SCOPE);
  for (size_t i = 0; i < OUTPUT_IS_COLD; i++)
    outputs[i] = emitter.copies[graph->outputs[i]];
  free(emitter.arms);
  free(emitter.copies);
  free(emitter.demand_depths);
  free(emitter.is_computable);
  free(emitter.is_needed);
  free_scopes(&tree);
}
