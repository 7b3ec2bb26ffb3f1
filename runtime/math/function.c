// Applies the calling convention, and repeats the lifter's pass until its
// result is valid.
//
// Inlining every call makes a few functions too large: tgamma reaches lgamma's
// code for negative arguments six times, and remainder is recursive. Those get
// only the calls that sample arguments reach.
#include "math/function.h"

#include "math/lifter.h"
#include "math/samples.h"
#include "support/allocation.h"
#include "support/error.h"

#include <stdlib.h>

enum {
  MAX_EAGER_INSTRUCTIONS = 4000, // With every call inlined.
  MAX_INSTRUCTIONS = 20000,
  MAX_PASSES = 96,
  EXPLORATION_SAMPLE_COUNT = 256, // Of each kind.
};

// The caller's frame has a slot for each result that is stored.
static ir_id get_result_address(struct ir_function *ir, size_t index) {
  return ir_build_constant(ir, 64, STACK_TOP - 8 * (index + 1));
}

// Follows the System V calling convention.
static void pass_arguments(struct machine *machine,
                           const struct math_signature *signature) {
  struct ir_function *ir = machine->ir;
  union machine_state *state = &machine->state;
  static const enum general_register integer_registers[] = {RDI, RSI, RDX, RCX};
  size_t integer_count = 0, vector_count = 0;
  for (size_t i = 0; signature->arguments[i]; i++) {
    char type = signature->arguments[i];
    ir_id argument = ir_build(ir, (struct ir_value){.opcode = IR_ARGUMENT,
                                                    .bits = get_type_bits(type),
                                                    .immediate = i});
    *(is_integer_type(type)
          ? &state->general[integer_registers[integer_count++]]
          : &state->vectors[vector_count++].lanes[0]) =
        ir_build_resize(ir, argument, 64);
  }
  for (size_t i = 0; signature->results[i]; i++)
    if (is_stored_result(signature->results[i]))
      state->general[integer_registers[integer_count++]] =
          get_result_address(ir, i);
  state->general[RSP] = get_result_address(ir, POLYLIFT_MATH_MAX_RESULTS - 1);
}

static void return_results(struct machine *machine,
                           const struct math_signature *signature) {
  struct ir_function *ir = machine->ir;
  for (size_t i = 0; signature->results[i]; i++) {
    char type = signature->results[i];
    ir_id location = is_stored_result(type)
                         ? load_memory(machine, get_result_address(ir, i), 64)
                     : is_integer_type(type)
                         ? machine->state.general[RAX]
                         : machine->state.vectors[i].lanes[0];
    ir->results[i] = ir_build_resize(ir, location, get_type_bits(type));
    if (ir->values[ir->results[i]].is_unknown) {
      set_bail_out(machine, ir->current_block,
                   "returns a value that depends on flags");
      return;
    }
  }
  ir->error_number = machine->state.error_number;
  ir->blocks[ir->current_block].terminator = IR_RETURN;
}

// Returns true if the samples reach a deferred call.
static bool explore_calls(struct lifter *lifter,
                          const struct math_signature *signature) {
  struct ir_function *ir = lifter->machine.ir;
  struct ir_register *registers =
      allocate_array(ir->value_count, sizeof *registers);
  bool has_new_call = false;
  for (enum sample_kind kind = 0; kind < SAMPLE_KIND_COUNT; kind++)
    for (size_t index = 0; index < EXPLORATION_SAMPLE_COUNT; index++) {
      uint64_t arguments[POLYLIFT_MATH_MAX_ARGUMENTS];
      generate_sample(signature, kind, index, arguments);
      has_new_call |= add_reached_call(
          lifter,
          ir_interpret(ir, arguments, registers, nullptr).deferred_call);
    }
  free(registers);
  return has_new_call;
}

// Returns true if the resulting IR is final.
static bool run_pass(struct lifter *lifter,
                     const struct math_signature *signature, uint64_t entry) {
  struct machine *machine = &lifter->machine;
  lifter->must_restart = false;
  lifter->instruction_count = 0;
  lifter->instruction_limit =
      lifter->defers_calls ? MAX_INSTRUCTIONS : MAX_EAGER_INSTRUCTIONS;
  ir_destroy_function(machine->ir);
  machine->ir = ir_create_function();
  reset_machine(machine);
  pass_arguments(machine, signature);
  // Any address outside the images will do as the return address.
  if (inline_call(lifter, entry, STACK_TOP))
    return_results(machine, signature);
  if (is_over_limit(lifter))
    lifter->defers_calls = true;
  if (is_over_limit(lifter) || lifter->must_restart)
    return false;
  ir_eliminate_dead_code(machine->ir);
  return !lifter->defers_calls || !explore_calls(lifter, signature);
}

struct ir_function *lift_function(const struct math_signature *signature,
                                  uint64_t host_address) {
  if (!x86_load_decoder())
    return nullptr;
  struct lifter *lifter = allocate_array(1, sizeof *lifter);
  uint64_t entry = get_virtual_address(&lifter->machine.space, host_address);
  bool is_final = false;
  for (size_t pass = 0; !is_final && pass < MAX_PASSES &&
                        lifter->instruction_count <= MAX_INSTRUCTIONS;
       pass++)
    is_final = run_pass(lifter, signature, entry);

  struct ir_function *ir = lifter->machine.ir;
  destroy_procedures(lifter->procedures);
  free(lifter->reached_calls);
  free(lifter);
  if (is_final)
    return ir;
  ir_destroy_function(ir);
  set_error(REASON_MathNotTranslated,
            "it needs more than %d instructions or %d passes", MAX_INSTRUCTIONS,
            MAX_PASSES);
  return nullptr;
}
