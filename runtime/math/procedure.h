// The control-flow graph of the machine code that direct jumps reach from one
// entry address. It determines only the order in which code is lifted.
#ifndef POLYLIFT_RUNTIME_MATH_PROCEDURE_H
#define POLYLIFT_RUNTIME_MATH_PROCEDURE_H

#include "math/machine.h"

// What the lifter has learnt about a location at the header of a loop.
enum loop_variance : uint8_t {
  LOOP_INVARIANT,
  LOOP_STRIDED, // Each iteration adds a multiple of 8, as to a table pointer.
  LOOP_VARIANT,
  LOOP_UNKNOWN, // It comes to depend on an IR_UNKNOWN.
};

struct basic_block {
  uint64_t address;
  // For the header of a loop that is not unrolled, an element for each
  // location. Otherwise null.
  enum loop_variance *variances;
  bool is_irreducible; // Its loop can be entered without passing through it.
};

struct procedure {
  struct procedure *next;
  struct basic_block *blocks; // In reverse postorder, so the entry is first.
  size_t block_count;
  bool has_indirect_jump;
};

// Returns the target of a direct jump or call, and otherwise zero.
uint64_t get_direct_target(const struct x86_instruction *instruction);

// Returns the procedure at `entry` from the list `*procedures`, to which it
// adds it if necessary.
struct procedure *get_procedure(struct procedure **procedures,
                                const struct address_space *space,
                                uint64_t entry);

// Returns the index of the block that starts at `address`, or block_count.
size_t find_basic_block(const struct procedure *procedure, uint64_t address);

void destroy_procedures(struct procedure *procedures);

#endif
