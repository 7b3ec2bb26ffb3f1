// Integer operations at the current instruction's operand width, and the flags
// that they set.
#ifndef POLYLIFT_RUNTIME_MATH_X86_FLAGS_H
#define POLYLIFT_RUNTIME_MATH_X86_FLAGS_H

#include "math/machine.h"

unsigned get_width(const struct machine *machine);

ir_id build_zero(struct machine *machine);

// Clears the bits above the operand width of an 8-bit or 16-bit result.
ir_id truncate_result(struct machine *machine, ir_id value);

// Sign-extends the low `from_bits` bits of `value` to `to_bits`, 32 or 64.
ir_id extend_sign(struct ir_function *ir, ir_id value, unsigned from_bits,
                  unsigned to_bits);

ir_id extend_operand(struct machine *machine, ir_id value);

// `position` has 32 bits.
ir_id test_bit(struct ir_function *ir, ir_id value, ir_id position);

// Derives the conditions from the flags. A flag that is zero becomes unknown,
// as parity always does.
void set_flags(struct machine *machine, ir_id carry, ir_id zero, ir_id sign,
               ir_id overflow);

void set_result_flags(struct machine *machine, ir_id result, ir_id carry,
                      ir_id overflow);

// Returns left + right + carry or left - right - carry, and sets the flags.
ir_id lift_sum(struct machine *machine, enum ir_opcode opcode, ir_id left,
               ir_id right, ir_id carry);

#endif
