// Registers, memory and operands of the symbolic machine.
#include "math/machine.h"

#include "support/allocation.h"

#include <errno.h>
#include <stdlib.h>

static_assert(sizeof(union machine_state) == LOCATION_COUNT * sizeof(ir_id));

// Where glibc's thread control block holds the stack protector's canary.
enum { CANARY_OFFSET = 0x28 };

void reset_machine(struct machine *machine) {
  struct ir_function *ir = machine->ir;
  union machine_state *state = &machine->state;
  ir_id zero = ir_build_constant(ir, 64, 0);
  for (size_t i = 0; i < LOCATION_COUNT; i++)
    state->locations[i] = zero;
  for (size_t i = 0; i < CONDITION_COUNT; i++)
    state->conditions[i] = ir_build_unknown(ir, 1);
  state->error_number = ir_build_constant(ir, 32, 0);
  for (size_t i = 0; i < X87_REGISTER_COUNT; i++)
    state->x87[i] = (struct extended_float){zero, state->error_number,
                                            ir_build_constant(ir, 1, 0)};
  machine->rejection = nullptr;
}

void reject_instruction(struct machine *machine, const char *rejection) {
  if (!machine->rejection)
    machine->rejection = rejection;
}

void set_bail_out(struct machine *machine, ir_block_id block,
                  const char *rejection) {
  char *location =
      describe_address(&machine->space, machine->instruction.address);
  machine->ir->blocks[block].bail_out_reason =
      format_string("`%s` at %s %s", x86_get_mnemonic(&machine->instruction),
                    location, rejection);
  free(location);
}

void assume_condition(struct machine *machine, ir_id condition,
                      const char *rejection) {
  struct ir_function *ir = machine->ir;
  const struct ir_value *value = &ir->values[condition];
  if (value->known_ones ||
      (value->assumed_in &&
       ir_dominates(ir, value->assumed_in, ir->current_block)))
    return;
  if (!value->possible_ones || value->is_unknown) {
    reject_instruction(machine, rejection);
    return;
  }
  set_bail_out(machine, ir_split_block(ir, condition), rejection);
  ir->values[condition].assumed_in = ir->current_block;
}

// Returns `bits` bits of the 64-bit `word`, from the bit `offset`, which is a
// multiple of `bits`.
static ir_id extract_field(struct ir_function *ir, ir_id word, unsigned offset,
                           unsigned bits) {
  if (bits == 64)
    return word;
  ir_id half = ir_build_half(ir, word, offset / 32);
  return ir_build_immediate(
      ir, IR_AND,
      ir_build_immediate(ir, IR_SHIFT_RIGHT_UNSIGNED, half, offset % 32),
      ir_get_mask(bits));
}

// Returns `word` with that field replaced by the low bits of `field`.
static ir_id insert_field(struct ir_function *ir, ir_id word, unsigned offset,
                          unsigned bits, ir_id field) {
  if (bits == 64)
    return field;
  ir_id halves[2] = {ir_build_half(ir, word, 0)};
  halves[1] = ir_build_half(ir, word, 1);
  uint64_t mask = ir_get_mask(bits) << offset % 32;
  ir_id kept = ir_build_immediate(ir, IR_AND, halves[offset / 32], ~mask);
  ir_id shifted = ir_build_immediate(ir, IR_SHIFT_LEFT, field, offset % 32);
  halves[offset / 32] = ir_build_binary(
      ir, IR_OR, kept, ir_build_immediate(ir, IR_AND, shifted, mask));
  return ir_build_binary(ir, IR_PACK, halves[0], halves[1]);
}

ir_id read_general(struct machine *machine, unsigned index, unsigned bits) {
  return extract_field(machine->ir, machine->state.general[index], 0, bits);
}

void write_general(struct machine *machine, unsigned index, unsigned bits,
                   ir_id value) {
  ir_id *location = &machine->state.general[index];
  *location = bits >= 32 ? ir_build_resize(machine->ir, value, 64)
                         : insert_field(machine->ir, *location, 0, bits, value);
}

static ir_id reject_value(struct machine *machine, unsigned bits,
                          const char *rejection) {
  reject_instruction(machine, rejection);
  return ir_build_constant(machine->ir, MAX(bits, 32), 0);
}

static bool is_on_stack(uint64_t address, unsigned bits) {
  return address >= STACK_BOTTOM && address <= STACK_TOP - bits / 8;
}

static ir_id load_from_stack(struct machine *machine, uint64_t address,
                             unsigned bits) {
  struct ir_function *ir = machine->ir;
  if (bits == 64 && address % 8 == 4) {
    ir_id low = load_from_stack(machine, address, 32);
    return ir_build_binary(ir, IR_PACK, low,
                           load_from_stack(machine, address + 4, 32));
  }
  if (address % (bits / 8))
    return reject_value(machine, bits, "reads a misaligned stack slot");
  return extract_field(ir, machine->state.stack[(address - STACK_BOTTOM) / 8],
                       address % 8 * 8, bits);
}

static void store_to_stack(struct machine *machine, uint64_t address,
                           unsigned bits, ir_id value) {
  struct ir_function *ir = machine->ir;
  ir_id *slot = &machine->state.stack[(address - STACK_BOTTOM) / 8];
  if (bits == 64 && address % 8 == 4)
    for (unsigned i = 0; i < 2; i++)
      store_to_stack(machine, address + 4 * i, 32, ir_build_half(ir, value, i));
  else if (address % (bits / 8))
    reject_instruction(machine, "writes a misaligned stack slot");
  else
    *slot = insert_field(ir, *slot, address % 8 * 8, bits, value);
}

static ir_id load_from_constant_address(struct machine *machine,
                                        uint64_t address, unsigned bits) {
  uint64_t value = 0;
  if (is_on_stack(address, bits))
    return load_from_stack(machine, address, bits);
  // The thread control block starts with its own address. Any constant will do
  // as the canary.
  if (bits == 64 &&
      (address == THREAD_POINTER || address == THREAD_POINTER + CANARY_OFFSET))
    value = THREAD_POINTER;
  else if (!read_constant_memory(&machine->space, address, bits / 8, &value))
    reject_instruction(machine, "reads writable memory");
  return ir_build_constant(machine->ir, MAX(bits, 32), value);
}

// Returns the segment into which the pointer `id` points, judging by the
// constants from which it is derived. Clears `*is_certain` if it may also be
// derived from something else.
static struct segment find_pointer_segment(const struct machine *machine,
                                           ir_id id, unsigned depth,
                                           bool *is_certain) {
  const struct ir_function *ir = machine->ir;
  const struct ir_value *value = &ir->values[id];
  if (value->opcode == IR_CONSTANT)
    return find_segment(&machine->space, value->immediate);
  struct segment segment = {};
  if (depth-- == 0)
    return segment;
  if (value->opcode == IR_ADD || value->opcode == IR_SUBTRACT) {
    for (size_t i = value->opcode == IR_ADD ? 2 : 1; i-- && !segment.image;) {
      bool is_operand_certain = true;
      segment = find_pointer_segment(machine, value->operands[i], depth,
                                     &is_operand_certain);
      *is_certain &= is_operand_certain || !segment.image;
    }
  } else if (value->opcode == IR_SELECT) {
    segment =
        find_pointer_segment(machine, value->operands[1], depth, is_certain);
    *is_certain &=
        find_pointer_segment(machine, value->operands[2], depth, is_certain)
            .data == segment.data;
  } else if (value->opcode == IR_PHI) {
    *is_certain &= value->modifier != IR_PHI_INCOMPLETE;
    FOR_EACH_PHI_INPUT (index, ir, id) {
      struct segment input = find_pointer_segment(
          machine, ir->phi_inputs[index].source, depth, is_certain);
      if (index == value->immediate)
        segment = input;
      *is_certain &= input.data == segment.data;
    }
  }
  return segment;
}

// Returns the index of `segment` among the function's tables.
static unsigned add_table(struct machine *machine, struct segment segment) {
  struct ir_function *ir = machine->ir;
  for (unsigned index = 0; index < ir->table_count; index++)
    if (ir->tables[index].data == segment.data)
      return index;
  if (ir->table_count == IR_MAX_TABLES) {
    reject_instruction(machine, "indexes too many segments");
    return 0;
  }
  ir->tables[ir->table_count] = (struct ir_table){segment.data, segment.bytes};
  return ir->table_count++;
}

// The extent of a table is unknown, so its whole segment stands for it. Pointer
// arithmetic in a valid program stays within the table.
static ir_id load_from_table(struct machine *machine, ir_id address,
                             unsigned bits) {
  constexpr unsigned MAX_SEARCH_DEPTH = 6;
  struct ir_function *ir = machine->ir;
  bool is_certain = true;
  struct segment segment =
      find_pointer_segment(machine, address, MAX_SEARCH_DEPTH, &is_certain);
  if (!segment.image || segment.flags & PF_W || segment.bytes < 8 ||
      segment.address % 8)
    return reject_value(machine, bits, "indexes memory that is not read-only");

  const struct ir_value *sum = &ir->values[address];
  ir_id index = address;
  uint64_t displacement = -segment.address, bytes = bits / 8;
  if (sum->opcode == IR_ADD && ir_is_constant(ir, sum->operands[1])) {
    index = sum->operands[0];
    displacement += ir->values[sum->operands[1]].immediate;
  }
  if (bits == 64 && (displacement | ir->values[index].possible_ones) % 8 == 4) {
    ir_id low = load_from_table(machine, address, 32);
    ir_id next = ir_build_immediate(ir, IR_ADD, address, 4);
    return ir_build_binary(ir, IR_PACK, low,
                           load_from_table(machine, next, 32));
  }
  ir_id misalignment = ir_build_immediate(ir, IR_AND, index, bytes - 1);
  assume_condition(
      machine,
      ir_build_immediate(ir, IR_EQUAL, misalignment, -displacement % bytes),
      "reads a misaligned table element");
  if (!is_certain)
    assume_condition(
        machine,
        ir_build_immediate(ir, IR_LESS_UNSIGNED,
                           ir_build_immediate(ir, IR_ADD, index, displacement),
                           segment.bytes - bytes + 1),
        "reads outside the segment of its table");
  return ir_build(ir,
                  (struct ir_value){.opcode = IR_LOAD,
                                    .bits = MAX(bits, 32),
                                    .modifier = bytes,
                                    .table_index = add_table(machine, segment),
                                    .operands = {index},
                                    .immediate = displacement});
}

static bool is_scalar_width(unsigned bits) {
  return bits == 8 || bits == 16 || bits == 32 || bits == 64;
}

// Returns the values of `address` if all are on the stack, or an empty set.
static struct ir_value_set
enumerate_stack_addresses(const struct ir_function *ir, ir_id address,
                          unsigned bits) {
  struct ir_value_set set = ir_enumerate_values(ir, address);
  for (size_t i = 0; i < set.count; i++)
    if (!is_on_stack(set.values[i], bits))
      set.count = 0;
  return set;
}

ir_id load_memory(struct machine *machine, ir_id address, unsigned bits) {
  struct ir_function *ir = machine->ir;
  if (!is_scalar_width(bits))
    return reject_value(machine, 64, "has an unsupported operand size");
  if (ir_is_constant(ir, address))
    return load_from_constant_address(machine, ir->values[address].immediate,
                                      bits);
  const struct ir_value choice = ir->values[address];
  if (choice.opcode == IR_SELECT && ir_is_constant(ir, choice.operands[1]) &&
      ir_is_constant(ir, choice.operands[2])) {
    ir_id if_true = load_memory(machine, choice.operands[1], bits);
    return ir_build_select(ir, choice.operands[0], if_true,
                           load_memory(machine, choice.operands[2], bits));
  }
  struct ir_value_set slots = enumerate_stack_addresses(ir, address, bits);
  if (!slots.count)
    return load_from_table(machine, address, bits);
  ir_id value = load_from_stack(machine, slots.values[0], bits);
  for (size_t i = 1; i < slots.count; i++) {
    ir_id is_match = ir_build_immediate(ir, IR_EQUAL, address, slots.values[i]);
    value = ir_build_select(
        ir, is_match, load_from_stack(machine, slots.values[i], bits), value);
  }
  return value;
}

// Returns true if storing `value` at `address` sets errno to an error number.
static bool is_errno_store(const struct ir_function *ir, ir_id address,
                           unsigned bits, ir_id value) {
  // errno is at the same offset in every thread.
  uint64_t offset = (uintptr_t)&errno - (uintptr_t)__builtin_thread_pointer();
  if (bits != 32 || !ir_equals(ir, address, THREAD_POINTER + offset) ||
      ir->values[value].is_unknown)
    return false;
  struct ir_value_set numbers = ir_enumerate_values(ir, value);
  for (size_t i = 0; i < numbers.count; i++)
    if ((int32_t)numbers.values[i] <= 0)
      return false;
  return numbers.count != 0;
}

void store_memory(struct machine *machine, ir_id address, unsigned bits,
                  ir_id value) {
  struct ir_function *ir = machine->ir;
  if (is_errno_store(ir, address, bits, value)) {
    machine->state.error_number = value;
    return;
  }
  struct ir_value_set slots = enumerate_stack_addresses(ir, address, bits);
  if (!slots.count || !is_scalar_width(bits)) {
    reject_instruction(machine, "writes to memory outside its stack");
    return;
  }
  for (size_t i = 0; i < slots.count; i++) {
    ir_id is_match = ir_build_immediate(ir, IR_EQUAL, address, slots.values[i]);
    ir_id previous = load_from_stack(machine, slots.values[i], bits);
    store_to_stack(machine, slots.values[i], bits,
                   ir_build_select(ir, is_match, value, previous));
  }
}

struct register_field {
  unsigned index;
  unsigned offset;
  unsigned bits; // Zero unless it is part of a general register.
};

static struct register_field get_register_field(ZydisRegister name) {
  if (name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15)
    return (struct register_field){name - ZYDIS_REGISTER_RAX, 0, 64};
  if (name >= ZYDIS_REGISTER_EAX && name <= ZYDIS_REGISTER_R15D)
    return (struct register_field){name - ZYDIS_REGISTER_EAX, 0, 32};
  if (name >= ZYDIS_REGISTER_AX && name <= ZYDIS_REGISTER_R15W)
    return (struct register_field){name - ZYDIS_REGISTER_AX, 0, 16};
  if (name >= ZYDIS_REGISTER_AL && name <= ZYDIS_REGISTER_BL)
    return (struct register_field){name - ZYDIS_REGISTER_AL, 0, 8};
  if (name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH)
    return (struct register_field){name - ZYDIS_REGISTER_AH, 8, 8};
  if (name >= ZYDIS_REGISTER_SPL && name <= ZYDIS_REGISTER_R15B)
    return (struct register_field){name - ZYDIS_REGISTER_SPL + RSP, 0, 8};
  return (struct register_field){};
}

static ir_id read_register(struct machine *machine, ZydisRegister name) {
  struct register_field field = get_register_field(name);
  if (!field.bits)
    return reject_value(machine, 64, "reads an unsupported register");
  return extract_field(machine->ir, machine->state.general[field.index],
                       field.offset, field.bits);
}

ir_id compute_address(struct machine *machine, unsigned operand_index) {
  struct ir_function *ir = machine->ir;
  const struct x86_instruction *instruction = &machine->instruction;
  const ZydisDecodedOperandMem *memory =
      &instruction->operands[operand_index].mem;
  if (instruction->info.address_width != 64 ||
      memory->segment == ZYDIS_REGISTER_GS)
    return reject_value(machine, 64, "has an unsupported addressing mode");
  uint64_t displacement = (uint64_t)memory->disp.value;
  if (memory->segment == ZYDIS_REGISTER_FS &&
      memory->type != ZYDIS_MEMOP_TYPE_AGEN)
    displacement += THREAD_POINTER;
  if (memory->base == ZYDIS_REGISTER_RIP)
    return ir_build_constant(ir, 64, displacement + instruction->next_address);
  ir_id address = ir_build_constant(ir, 64, displacement);
  if (memory->base != ZYDIS_REGISTER_NONE)
    address = ir_build_binary(ir, IR_ADD, read_register(machine, memory->base),
                              address);
  if (memory->index == ZYDIS_REGISTER_NONE)
    return address;
  return ir_build_binary(
      ir, IR_ADD, address,
      ir_build_immediate(ir, IR_SHIFT_LEFT,
                         read_register(machine, memory->index),
                         __builtin_ctz(memory->scale)));
}

ir_id read_operand(struct machine *machine, unsigned operand_index) {
  const ZydisDecodedOperand *operand =
      &machine->instruction.operands[operand_index];
  unsigned width = machine->instruction.info.operand_width;
  switch (operand->type) {
  case ZYDIS_OPERAND_TYPE_REGISTER:
    return read_register(machine, operand->reg.value);
  case ZYDIS_OPERAND_TYPE_MEMORY:
    return load_memory(machine, compute_address(machine, operand_index),
                       operand->size);
  case ZYDIS_OPERAND_TYPE_IMMEDIATE:
    return ir_build_constant(machine->ir, MAX(width, 32),
                             operand->imm.value.u & ir_get_mask(width));
  default:
    return reject_value(machine, 64, "has an unsupported operand");
  }
}

void write_operand(struct machine *machine, unsigned operand_index,
                   ir_id value) {
  const ZydisDecodedOperand *operand =
      &machine->instruction.operands[operand_index];
  if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
    store_memory(machine, compute_address(machine, operand_index),
                 operand->size, value);
    return;
  }
  struct register_field field = get_register_field(operand->reg.value);
  ir_id *location = &machine->state.general[field.index];
  if (!field.bits)
    reject_instruction(machine, "writes an unsupported register");
  else if (field.offset)
    *location = insert_field(machine->ir, *location, 8, 8, value);
  else
    write_general(machine, field.index, field.bits, value);
}

void push_value(struct machine *machine, ir_id value) {
  ir_id *stack_pointer = &machine->state.general[RSP];
  *stack_pointer =
      ir_build_immediate(machine->ir, IR_SUBTRACT, *stack_pointer, 8);
  store_memory(machine, *stack_pointer, 64, value);
}

ir_id pop_value(struct machine *machine) {
  ir_id *stack_pointer = &machine->state.general[RSP];
  ir_id value = load_memory(machine, *stack_pointer, 64);
  *stack_pointer = ir_build_immediate(machine->ir, IR_ADD, *stack_pointer, 8);
  return value;
}

ir_id read_condition(struct machine *machine) {
  unsigned code = machine->instruction.info.opcode & 15;
  return ir_build_immediate(machine->ir, IR_XOR,
                            machine->state.conditions[code / 2], code % 2);
}
