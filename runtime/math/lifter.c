// Executes machine code symbolically, and so builds SSA form in one pass.
//
// The lifter follows both sides of each branch that does not fold, and inlines
// every call. A path that reaches the start of a basic block waits there. The
// earliest block in reverse postorder with waiting paths is lifted next, after
// their states are merged with phis. A path that reaches anything which cannot
// be lifted ends in a bail-out.
//
// A back edge unrolls the loop if every branch in the body folded. Any other
// closes it, if the header has a phi for each location that the body changed.
// Otherwise the lifter records those locations and restarts from the function's
// entry.
#include "math/lifter.h"

#include "support/allocation.h"

#include <stdlib.h>

enum {
  MAX_CALL_DEPTH = 16,
  MAX_UNROLL_COUNT = 8,
  MAX_JUMP_TARGETS = 64,
  // A callee with no more basic blocks is never deferred.
  SMALL_PROCEDURE_BLOCKS = 4,
};

// The end of a control-flow path whose successor is not lifted yet.
struct path {
  struct path *next;
  ir_block_id block;
  union machine_state state;
};

// The progress of one basic block in one inlined call.
struct block_progress {
  struct path *waiting;
  struct path *header; // The state after the phis, if it is a loop header.
  size_t branch_count; // The lifter's, when its latest copy started.
  unsigned unroll_count;
};

// One inlined call, or the continuation of one after an indirect jump.
struct activation {
  struct procedure *procedure;
  struct block_progress *progress;
  size_t current_index;
  uint64_t return_address;
  struct path **returns;
  // Executed whenever the procedure, or its latest call, is.
  ir_block_id reached_block;
};

static void lift_procedure(struct lifter *lifter, uint64_t entry,
                           uint64_t return_address, struct path **returns);

// Adds the current block and state to `*paths`.
static void suspend_path(const struct machine *machine, struct path **paths) {
  struct path *path = reallocate_array(nullptr, 1, sizeof *path);
  *path = (struct path){*paths, machine->ir->current_block, machine->state};
  *paths = path;
}

static void free_paths(struct path *paths) {
  while (paths) {
    struct path *next = paths->next;
    free(paths);
    paths = next;
  }
}

// Continues from the merged `paths`, and frees them.
static void resume_paths(struct machine *machine, struct path *paths) {
  struct ir_function *ir = machine->ir;
  machine->state = paths->state;
  ir->current_block = paths->block;
  if (!paths->next) {
    free(paths);
    return;
  }
  ir_block_id dominator = paths->block;
  for (const struct path *path = paths; path; path = path->next)
    dominator = ir_find_common_dominator(ir, dominator, path->block);
  ir->current_block = ir_add_block(ir, dominator);
  for (const struct path *path = paths; path; path = path->next)
    ir_set_jump(ir, path->block, ir->current_block);

  for (size_t i = 0; i < LOCATION_COUNT; i++) {
    ir_id *location = &machine->state.locations[i];
    bool needs_phi = false;
    for (const struct path *path = paths->next; path; path = path->next)
      needs_phi |= path->state.locations[i] != *location;
    if (!needs_phi)
      continue;
    ir_id phi = ir_add_phi(ir, ir->current_block, ir_get_bits(ir, *location));
    for (const struct path *path = paths; path; path = path->next)
      ir_add_phi_input(ir, phi, path->block, path->state.locations[i]);
    *location = ir_complete_phi(ir, phi);
  }
  free_paths(paths);
}

// Starts a loop's header, with an incomplete phi for each variant location.
// `dominator` must dominate every block that can jump to the header.
static void open_loop(struct machine *machine, ir_block_id dominator,
                      const enum loop_variance *variances) {
  struct ir_function *ir = machine->ir;
  ir_block_id preheader = ir->current_block;
  ir->current_block = ir_add_block(ir, dominator);
  ir_set_jump(ir, preheader, ir->current_block);
  for (size_t i = 0; i < LOCATION_COUNT; i++) {
    if (variances[i] == LOOP_INVARIANT)
      continue;
    ir_id *location = &machine->state.locations[i];
    ir_id phi = ir_add_phi(ir, ir->current_block, ir_get_bits(ir, *location));
    ir_add_phi_input(ir, phi, preheader, *location);
    struct ir_value *value = &ir->values[phi];
    value->is_unknown |= variances[i] == LOOP_UNKNOWN;
    if (variances[i] == LOOP_STRIDED) {
      value->modifier = IR_PHI_STRIDED;
      value->possible_ones &= ir->values[*location].possible_ones | ~7ULL;
      value->known_ones = ir->values[*location].known_ones & 7;
    }
    *location = phi;
  }
}

// Returns the variance of a location that one iteration changes from `initial`
// to `final`, under the variance that was `assumed`.
static enum loop_variance classify_change(const struct ir_function *ir,
                                          ir_id initial, ir_id final,
                                          enum loop_variance assumed) {
  const struct ir_value *value = &ir->values[final];
  if (final == initial)
    return LOOP_INVARIANT;
  if (value->is_unknown && !ir->values[initial].is_unknown)
    return LOOP_UNKNOWN;
  // Until `initial` is a phi, the addition may have been folded.
  if (value->bits == 64 &&
      (assumed == LOOP_INVARIANT ||
       (value->opcode == IR_ADD && value->operands[0] == initial &&
        ir_is_constant(ir, value->operands[1]) &&
        ir->values[value->operands[1]].immediate % 8 == 0)))
    return LOOP_STRIDED;
  return LOOP_VARIANT;
}

// Adds a back edge from the current block to `header`.
static void close_loop(struct lifter *lifter, const struct path *header,
                       enum loop_variance *variances) {
  struct ir_function *ir = lifter->machine.ir;
  ir_set_jump(ir, ir->current_block, header->block);
  for (size_t i = 0; i < LOCATION_COUNT; i++) {
    ir_id initial = header->state.locations[i];
    ir_id source = lifter->machine.state.locations[i];
    enum loop_variance needed =
        classify_change(ir, initial, source, variances[i]);
    if (needed > variances[i]) {
      variances[i] = needed;
      lifter->must_restart = true;
    }
    if (variances[i] != LOOP_INVARIANT && !lifter->must_restart)
      ir_add_phi_input(ir, initial, ir->current_block, source);
  }
}

// Ends the current path with a jump to the basic block at `address`.
static void jump_to_block(struct lifter *lifter, struct activation *activation,
                          uint64_t address) {
  struct machine *machine = &lifter->machine;
  size_t index = find_basic_block(activation->procedure, address);
  if (index == activation->procedure->block_count) {
    set_bail_out(machine, machine->ir->current_block,
                 "is in a function with too many branches");
    return;
  }
  struct basic_block *block = &activation->procedure->blocks[index];
  struct block_progress *progress = &activation->progress[index];
  if (index > activation->current_index) {
    progress->unroll_count = 0;
  } else if (!block->variances &&
             (progress->branch_count != lifter->branch_count ||
              ++progress->unroll_count > MAX_UNROLL_COUNT)) {
    block->variances = allocate_array(LOCATION_COUNT, sizeof *block->variances);
    lifter->must_restart = true;
    return;
  } else if (progress->header) {
    if (!block->is_irreducible &&
        !ir_dominates(machine->ir, progress->header->block,
                      machine->ir->current_block))
      block->is_irreducible = lifter->must_restart = true;
    close_loop(lifter, progress->header, block->variances);
    return;
  }
  suspend_path(machine, &progress->waiting);
}

static void lift_branch(struct lifter *lifter, struct activation *activation) {
  struct machine *machine = &lifter->machine;
  struct ir_function *ir = machine->ir;
  const struct x86_instruction *instruction = &machine->instruction;
  uint64_t target = get_direct_target(instruction);
  // The opcodes of jcc are 7x and 0F 8x; loop and jrcxz are Ex.
  if (instruction->info.opcode >= 0x90) {
    reject_instruction(machine, "is not supported");
    return;
  }
  ir_id condition = read_condition(machine);
  if (ir->values[condition].is_unknown) {
    reject_instruction(machine, "depends on flags that are not modelled");
  } else if (ir_is_constant(ir, condition)) {
    jump_to_block(lifter, activation,
                  ir_equals(ir, condition, 1) ? target
                                              : instruction->next_address);
  } else {
    lifter->branch_count++;
    ir_block_id not_taken = ir_split_block(ir, condition);
    jump_to_block(lifter, activation, target);
    ir->current_block = not_taken;
    jump_to_block(lifter, activation, instruction->next_address);
  }
}

// Returns the targets in the jump table from which `target` was loaded. The
// table's layout and length are guessed.
static size_t guess_jump_targets(const struct machine *machine, ir_id target,
                                 uint64_t targets[MAX_JUMP_TARGETS]) {
  const struct ir_function *ir = machine->ir;
  const struct ir_value *value = &ir->values[target], *load = value;
  while (load->opcode == IR_ADD || load->opcode == IR_PACK)
    load = &ir->values[load->operands[0]];
  // Position-independent entries are relative to the table.
  uint64_t base =
      value->opcode == IR_ADD ? ir->values[value->operands[1]].immediate : 0;
  const char *code =
      find_segment(&machine->space, machine->instruction.address).data;
  size_t count = 0;
  for (; load->opcode == IR_LOAD && count < MAX_JUMP_TARGETS; count++) {
    uint64_t entry =
        ir_evaluate(ir, load, (uint64_t[3]){count * load->modifier});
    targets[count] = base + ir_sign_extend(entry, load->bits);
    if (find_segment(&machine->space, targets[count]).data != code)
      break;
  }
  return count;
}

// Compares `target` with each possible address. If those are only guessed, any
// other address bails out.
static void lift_indirect_jump(struct lifter *lifter,
                               struct activation *activation, ir_id target) {
  struct machine *machine = &lifter->machine;
  struct ir_function *ir = machine->ir;
  const struct x86_instruction jump = machine->instruction;
  const union machine_state state = machine->state;
  struct ir_value_set known = ir_enumerate_values(ir, target);
  uint64_t guessed[MAX_JUMP_TARGETS];
  const uint64_t *targets = known.count ? known.values : guessed;
  size_t count =
      known.count ? known.count : guess_jump_targets(machine, target, guessed);
  for (size_t i = 0; i < count && !ir->values[target].is_unknown; i++) {
    if (i + 1 == known.count) {
      lift_procedure(lifter, targets[i], activation->return_address,
                     activation->returns);
      return;
    }
    size_t first = 0;
    while (targets[first] != targets[i])
      first++;
    ir_id is_match = ir_build_immediate(ir, IR_EQUAL, target, targets[i]);
    if (first < i || ir_is_constant(ir, is_match))
      continue;
    ir_block_id otherwise = ir_split_block(ir, is_match);
    lift_procedure(lifter, targets[i], activation->return_address,
                   activation->returns);
    ir->current_block = otherwise;
    machine->instruction = jump;
    machine->state = state;
  }
  reject_instruction(machine, "has an unknown target");
}

// Returns the target of the current jump or call.
static ir_id read_target(struct machine *machine) {
  uint64_t target = get_direct_target(&machine->instruction);
  if (machine->instruction.info.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
    reject_instruction(machine, "is not supported");
  return target ? ir_build_constant(machine->ir, 64, target)
                : read_operand(machine, 0);
}

static void lift_jump(struct lifter *lifter, struct activation *activation) {
  struct machine *machine = &lifter->machine;
  ir_id target = read_target(machine);
  if (machine->rejection)
    return;
  if (get_direct_target(&machine->instruction))
    jump_to_block(lifter, activation, machine->ir->values[target].immediate);
  else
    lift_indirect_jump(lifter, activation, target);
}

bool inline_call(struct lifter *lifter, uint64_t entry,
                 uint64_t return_address) {
  struct machine *machine = &lifter->machine;
  push_value(machine, ir_build_constant(machine->ir, 64, return_address));
  if (machine->rejection)
    return false;
  struct path *returns = nullptr;
  lift_procedure(lifter, entry, return_address, &returns);
  if (returns)
    resume_paths(machine, returns);
  return returns != nullptr;
}

static bool is_reached_call(const struct lifter *lifter, uint64_t call_site) {
  for (size_t i = 0; i < lifter->reached_call_count; i++)
    if (lifter->reached_calls[i] == call_site)
      return true;
  return false;
}

bool add_reached_call(struct lifter *lifter, uint64_t call_site) {
  if (!call_site || is_reached_call(lifter, call_site))
    return false;
  RESERVE(lifter->reached_calls, lifter->reached_call_capacity,
          lifter->reached_call_count + 1);
  lifter->reached_calls[lifter->reached_call_count++] = call_site;
  return true;
}

// Returns true if `entry` is a short function, and not a PLT stub.
static bool is_small_procedure(struct lifter *lifter, uint64_t entry) {
  const struct procedure *procedure =
      get_procedure(&lifter->procedures, &lifter->machine.space, entry);
  return procedure->block_count <= SMALL_PROCEDURE_BLOCKS &&
         !procedure->has_indirect_jump;
}

// Returns true if any path returns from the call.
static bool lift_call(struct lifter *lifter, struct activation *activation) {
  struct machine *machine = &lifter->machine;
  struct ir_function *ir = machine->ir;
  ir_id target = read_target(machine);
  if (!ir_is_constant(ir, target)) {
    reject_instruction(machine, "has an unknown target");
    return false;
  }
  uint64_t entry = ir->values[target].immediate;
  uint64_t return_address = machine->instruction.next_address;
  uint64_t caller = lifter->call_site;
  uint64_t call_site = (caller + return_address) * 0x9e3779b97f4a7c15;
  if (lifter->defers_calls && ir->current_block != activation->reached_block &&
      !is_reached_call(lifter, call_site) &&
      !is_small_procedure(lifter, entry)) {
    ir->blocks[ir->current_block].deferred_call = call_site;
    reject_instruction(machine, "is a rare call in a large function");
    return false;
  }
  lifter->call_site = call_site;
  bool returns = inline_call(lifter, entry, return_address);
  lifter->call_site = caller;
  activation->reached_block = ir->current_block;
  return returns;
}

static void lift_return(struct machine *machine,
                        const struct activation *activation) {
  struct ir_function *ir = machine->ir;
  if (!ir_equals(ir, pop_value(machine), activation->return_address) ||
      machine->instruction.info.operand_count_visible) {
    reject_instruction(machine, "does not return to its caller");
    return;
  }
  // Clearing the dead frame saves phis.
  uint64_t stack_pointer = ir->values[machine->state.general[RSP]].immediate;
  ir_id zero = ir_build_constant(ir, 64, 0);
  for (size_t i = 0; i < STACK_SLOTS && STACK_BOTTOM + 8 * i < stack_pointer;
       i++)
    machine->state.stack[i] = zero;
  suspend_path(machine, activation->returns);
}

// Returns true if the path continues with the next instruction.
static bool lift_instruction(struct lifter *lifter,
                             struct activation *activation) {
  struct machine *machine = &lifter->machine;
  const ZydisDecodedInstruction *info = &machine->instruction.info;
  switch (info->meta.category) {
  case ZYDIS_CATEGORY_COND_BR:
    lift_branch(lifter, activation);
    return false;
  case ZYDIS_CATEGORY_UNCOND_BR:
    lift_jump(lifter, activation);
    return false;
  case ZYDIS_CATEGORY_RET:
    lift_return(machine, activation);
    return false;
  case ZYDIS_CATEGORY_CALL:
    return lift_call(lifter, activation);
  default:
    if ((info->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
         info->encoding != ZYDIS_INSTRUCTION_ENCODING_VEX) ||
        !(lift_vector_instruction(machine) ||
          lift_integer_instruction(machine) || lift_x87_instruction(machine)))
      reject_instruction(machine, "is not supported");
    return !machine->rejection;
  }
}

static void lift_basic_block(struct lifter *lifter,
                             struct activation *activation) {
  struct machine *machine = &lifter->machine;
  const struct procedure *procedure = activation->procedure;
  uint64_t address = procedure->blocks[activation->current_index].address;
  while (!is_over_limit(lifter)) {
    lifter->instruction_count++;
    if (!fetch_instruction(&machine->space, address, &machine->instruction)) {
      char *location = describe_address(&machine->space, address);
      machine->ir->blocks[machine->ir->current_block].bail_out_reason =
          format_string("there is no valid instruction at %s", location);
      free(location);
      return;
    }
    address = machine->instruction.next_address;
    if (!lift_instruction(lifter, activation))
      break;
    if (find_basic_block(procedure, address) < procedure->block_count) {
      jump_to_block(lifter, activation, address);
      break;
    }
  }
  if (machine->rejection)
    set_bail_out(machine, machine->ir->current_block, machine->rejection);
  machine->rejection = nullptr;
}

// Continues the current path at `entry`, and adds the paths that return to
// `*returns`.
static void lift_procedure(struct lifter *lifter, uint64_t entry,
                           uint64_t return_address, struct path **returns) {
  struct machine *machine = &lifter->machine;
  if (lifter->call_depth == MAX_CALL_DEPTH) {
    set_bail_out(machine, machine->ir->current_block, "is nested too deeply");
    return;
  }
  lifter->call_depth++;
  struct procedure *procedure =
      get_procedure(&lifter->procedures, &machine->space, entry);
  size_t count = procedure->block_count;
  struct activation activation = {
      procedure, allocate_array(count, sizeof *activation.progress),
      0,         return_address,
      returns,   machine->ir->current_block};
  ir_block_id entry_block = machine->ir->current_block;
  suspend_path(machine, &activation.progress[0].waiting);
  for (size_t index = 0; index < count && !is_over_limit(lifter);) {
    struct block_progress *progress = &activation.progress[index];
    if (!progress->waiting) {
      index++;
      continue;
    }
    const struct basic_block *block = &procedure->blocks[index];
    resume_paths(machine, progress->waiting);
    progress->waiting = nullptr;
    if (block->variances) {
      open_loop(machine,
                block->is_irreducible ? entry_block
                                      : machine->ir->current_block,
                block->variances);
      suspend_path(machine, &progress->header);
    }
    progress->branch_count = lifter->branch_count;
    activation.current_index = index;
    lift_basic_block(lifter, &activation);
    index = 0;
  }
  for (size_t index = 0; index < count; index++) {
    free_paths(activation.progress[index].waiting);
    free_paths(activation.progress[index].header);
  }
  free(activation.progress);
  lifter->call_depth--;
}
