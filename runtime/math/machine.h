// The symbolic x86-64 machine on which instructions are lifted to IR.
//
// Every register, flag and stack slot is a location that holds an IR value. The
// stack and thread pointers are constants, so that constant folding resolves
// each access to the stack or to errno to a location.
#ifndef POLYLIFT_RUNTIME_MATH_MACHINE_H
#define POLYLIFT_RUNTIME_MATH_MACHINE_H

#include "math/address_space.h"
#include "math/ir.h"

enum general_register { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI };

// The state holds the eight conditions, not the flags from which x86 derives
// them, so that a comparison and a branch become one IR comparison. In the
// order of their encoding, whose lowest bit negates them.
enum condition {
  CONDITION_OVERFLOW,
  CONDITION_BELOW,
  CONDITION_EQUAL,
  CONDITION_BELOW_OR_EQUAL,
  CONDITION_SIGN,
  CONDITION_PARITY,
  CONDITION_LESS,
  CONDITION_LESS_OR_EQUAL,
  CONDITION_COUNT,
};

enum {
  REGISTER_COUNT = 16,
  VECTOR_LANES = 4, // Of 64 bits.
  X87_REGISTER_COUNT = 8,
  X87_FIELDS = 3,
  STACK_SLOTS = 512, // Of 64 bits.
  LOCATION_COUNT = REGISTER_COUNT * (1 + VECTOR_LANES) + CONDITION_COUNT +
                   X87_REGISTER_COUNT * X87_FIELDS + 1 + STACK_SLOTS,
};

// Virtual addresses, above those of all images.
constexpr uint64_t STACK_BOTTOM = 0x7000'0000'0000;
constexpr uint64_t STACK_TOP = STACK_BOTTOM + 8 * STACK_SLOTS;
constexpr uint64_t THREAD_POINTER = 0x7100'0000'0000;

struct vector {
  ir_id lanes[VECTOR_LANES];
};

// (-1)^is_negative * significand * 2^(exponent - 63). The significand is zero
// or has its highest bit set.
struct extended_float {
  ir_id significand;
  ir_id exponent;
  ir_id is_negative;
};

union machine_state {
  struct {
    ir_id general[REGISTER_COUNT];
    struct vector vectors[REGISTER_COUNT];
    ir_id conditions[CONDITION_COUNT];
    struct extended_float x87[X87_REGISTER_COUNT]; // From the top of the stack.
    ir_id error_number; // Zero-valued until errno is written.
    ir_id stack[STACK_SLOTS];
  };
  ir_id locations[LOCATION_COUNT];
};

struct machine {
  struct ir_function *ir;
  struct address_space space;
  union machine_state state;
  struct x86_instruction instruction; // The one being lifted.
  // Why that instruction cannot be lifted, as a predicate of which it is the
  // subject, or null. While this is set, results are arbitrary values of the
  // right width.
  const char *rejection;
};

// machine.c

// Sets the state for a function's entry. Its result cannot depend on registers
// other than its arguments, or on unwritten stack slots, so those are zero.
void reset_machine(struct machine *machine);

void reject_instruction(struct machine *machine, const char *rejection);

// Makes `block` bail out because of the current instruction.
void set_bail_out(struct machine *machine, ir_block_id block,
                  const char *rejection);

// Bails out at run time unless `condition` is true.
void assume_condition(struct machine *machine, ir_id condition,
                      const char *rejection);

// Values of 8 and 16 bits are zero-extended to 32.
ir_id read_general(struct machine *machine, unsigned index, unsigned bits);
void write_general(struct machine *machine, unsigned index, unsigned bits,
                   ir_id value);
ir_id load_memory(struct machine *machine, ir_id address, unsigned bits);
void store_memory(struct machine *machine, ir_id address, unsigned bits,
                  ir_id value);

// The following take the index of an operand of the current instruction.
ir_id compute_address(struct machine *machine, unsigned operand_index);
// An immediate is extended to the instruction's operand width.
ir_id read_operand(struct machine *machine, unsigned operand_index);
void write_operand(struct machine *machine, unsigned operand_index,
                   ir_id value);

void push_value(struct machine *machine, ir_id value);
ir_id pop_value(struct machine *machine);

// Returns the condition of the current jcc, setcc or cmovcc instruction.
ir_id read_condition(struct machine *machine);

// Each of these lifts the current instruction, or returns false if it is not in
// its family.
bool lift_integer_instruction(struct machine *machine);
bool lift_vector_instruction(struct machine *machine);
bool lift_x87_instruction(struct machine *machine);

#endif
