#include "math/procedure.h"

#include "support/allocation.h"

#include <stdlib.h>

// Limits the recursion depth and the time for a pathological function. The
// lifter bails out where it would leave the blocks found.
enum { MAX_BLOCKS = 1024, MAX_BLOCK_INSTRUCTIONS = 4096 };

struct code_range {
  uint64_t begin;
  uint64_t last; // The address of the instruction that ends the range.
  uint64_t successors[2];
  bool is_visited;
};

struct discovery {
  const struct address_space *space;
  struct procedure *procedure;
  struct code_range ranges[MAX_BLOCKS];
  size_t range_count;
};

uint64_t get_direct_target(const struct x86_instruction *instruction) {
  const ZydisDecodedOperand *operand = &instruction->operands[0];
  return instruction->info.operand_count_visible &&
                 operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
                 operand->imm.is_relative
             ? instruction->next_address + operand->imm.value.u
             : 0;
}

static struct code_range *find_range(struct discovery *discovery,
                                     uint64_t begin) {
  for (size_t i = 0; i < discovery->range_count; i++)
    if (discovery->ranges[i].begin == begin)
      return &discovery->ranges[i];
  return nullptr;
}

static void add_range(struct discovery *discovery, uint64_t begin) {
  if (begin && discovery->range_count < MAX_BLOCKS &&
      !find_range(discovery, begin))
    discovery->ranges[discovery->range_count++].begin = begin;
}

// Extends `range` to the first jump, return or trap.
static void scan_range(struct discovery *discovery, struct code_range *range) {
  struct x86_instruction instruction = {.next_address = range->begin};
  for (size_t count = 0; count < MAX_BLOCK_INSTRUCTIONS; count++) {
    range->last = instruction.next_address;
    if (!fetch_instruction(discovery->space, range->last, &instruction))
      return;
    ZydisInstructionCategory category = instruction.info.meta.category;
    if (category == ZYDIS_CATEGORY_COND_BR)
      range->successors[1] = instruction.next_address;
    if (category == ZYDIS_CATEGORY_COND_BR ||
        category == ZYDIS_CATEGORY_UNCOND_BR) {
      range->successors[0] = get_direct_target(&instruction);
      discovery->procedure->has_indirect_jump |= !range->successors[0];
      return;
    }
    if (category == ZYDIS_CATEGORY_RET ||
        category == ZYDIS_CATEGORY_INTERRUPT ||
        instruction.info.mnemonic == ZYDIS_MNEMONIC_UD2)
      return;
  }
}

// Makes each range that contains the start of another fall through to it.
static void split_ranges(struct discovery *discovery) {
  for (size_t i = 0; i < discovery->range_count; i++)
    for (size_t j = 0; j < discovery->range_count; j++) {
      struct code_range *range = &discovery->ranges[i];
      uint64_t begin = discovery->ranges[j].begin;
      if (begin > range->begin && begin <= range->last)
        *range = (struct code_range){range->begin, begin - 1, {begin}, false};
    }
}

// Fills the procedure's blocks in postorder from the end of the array. Returns
// the new number of unfilled ones.
static size_t order_ranges(struct discovery *discovery, uint64_t begin,
                           size_t remaining) {
  struct code_range *range = find_range(discovery, begin);
  if (!range || range->is_visited)
    return remaining;
  range->is_visited = true;
  for (size_t i = 0; i < 2; i++)
    remaining = order_ranges(discovery, range->successors[i], remaining);
  discovery->procedure->blocks[remaining - 1].address = begin;
  return remaining - 1;
}

struct procedure *get_procedure(struct procedure **procedures,
                                const struct address_space *space,
                                uint64_t entry) {
  for (struct procedure *known = *procedures; known; known = known->next)
    if (known->blocks[0].address == entry)
      return known;
  struct procedure *procedure = allocate_array(1, sizeof *procedure);
  struct discovery *discovery = allocate_array(1, sizeof *discovery);
  discovery->space = space;
  discovery->procedure = procedure;
  discovery->ranges[discovery->range_count++].begin = entry;
  for (size_t i = 0; i < discovery->range_count; i++) {
    scan_range(discovery, &discovery->ranges[i]);
    for (size_t j = 0; j < 2; j++)
      add_range(discovery, discovery->ranges[i].successors[j]);
  }
  split_ranges(discovery);

  size_t count = discovery->range_count;
  procedure->blocks = allocate_array(count, sizeof *procedure->blocks);
  size_t unused_count = order_ranges(discovery, entry, count);
  procedure->block_count = count - unused_count;
  for (size_t i = 0; i < procedure->block_count; i++)
    procedure->blocks[i] = procedure->blocks[i + unused_count];
  free(discovery);
  procedure->next = *procedures;
  return *procedures = procedure;
}

size_t find_basic_block(const struct procedure *procedure, uint64_t address) {
  size_t index = 0;
  while (index < procedure->block_count &&
         procedure->blocks[index].address != address)
    index++;
  return index;
}

void destroy_procedures(struct procedure *procedures) {
  while (procedures) {
    struct procedure *next = procedures->next;
    for (size_t i = 0; i < procedures->block_count; i++)
      free(procedures->blocks[i].variances);
    free(procedures->blocks);
    free(procedures);
    procedures = next;
  }
}
