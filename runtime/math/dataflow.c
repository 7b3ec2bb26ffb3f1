// If-conversion of the hot paths, and the simplifications that apply only to
// its result.
#include "math/dataflow.h"

#include "support/allocation.h"

#include <stdlib.h>
#include <string.h>

// Returns the low 32 bits of `id`, less the constant that it stores in
// `*constant`. Loads of neighbouring elements then share their offset.
static ir_id split_offset(struct ir_function *ir, ir_id id, unsigned depth,
                          uint32_t *constant) {
  const struct ir_value value = ir->values[id];
  const ir_id *operands = value.operands;
  *constant = 0;
  if (value.opcode == IR_CONSTANT) {
    *constant = value.immediate;
    return ir_build_constant(ir, 32, 0);
  }
  if (depth && (value.opcode == IR_PACK || value.opcode == IR_LOW))
    return split_offset(ir, operands[0], depth, constant);
  bool is_sum = value.opcode == IR_ADD || value.opcode == IR_SUBTRACT;
  bool is_scaled =
      (value.opcode == IR_SHIFT_LEFT || value.opcode == IR_MULTIPLY) &&
      ir_is_constant(ir, operands[1]);
  if (!depth || !(is_sum || is_scaled))
    return ir_build_resize(ir, id, 32);
  uint32_t left_constant, right_constant;
  ir_id left = split_offset(ir, operands[0], depth - 1, &left_constant);
  ir_id right = split_offset(ir, operands[1], depth - 1, &right_constant);
  ir_id folded = ir_build_immediate(ir, value.opcode,
                                    ir_build_constant(ir, 32, left_constant),
                                    right_constant);
  *constant = ir->values[folded].immediate;
  return is_sum ? ir_build_binary(ir, value.opcode, left, right)
                : ir_build_immediate(ir, value.opcode, left, right_constant);
}

// Returns an equivalent of a 64-bit operation that needs only the high halves
// of its operands, or zero.
static ir_id narrow_operation(struct ir_function *ir, enum ir_opcode opcode,
                              ir_id left, ir_id right) {
  bool is_left_zero = !(uint32_t)ir->values[left].possible_ones;
  bool is_right_zero = !(uint32_t)ir->values[right].possible_ones;
  bool is_sum = (opcode == IR_ADD && (is_left_zero || is_right_zero)) ||
                (opcode == IR_SUBTRACT && is_right_zero);
  bool is_comparison =
      (opcode == IR_LESS_UNSIGNED || opcode == IR_LESS_SIGNED) &&
      (is_right_zero || (uint32_t)ir->values[left].known_ones == UINT32_MAX);
  if (!is_sum && !is_comparison)
    return 0;
  ir_id high = ir_build_half(ir, left, 1);
  high = ir_build_binary(ir, opcode, high, ir_build_half(ir, right, 1));
  if (is_comparison)
    return high;
  return ir_build_binary(
      ir, IR_PACK, ir_build_half(ir, is_right_zero ? left : right, 0), high);
}

// Unlike ir_build_select, this keeps a 1-bit select, whose operands are needed
// only conditionally.
static ir_id build_select(struct ir_function *ir, ir_id condition,
                          ir_id if_true, ir_id if_false) {
  const struct ir_value test = ir->values[condition];
  if (test.opcode == IR_XOR && ir_equals(ir, test.operands[1], 1))
    return build_select(ir, test.operands[0], if_false, if_true);
  if (ir_get_bits(ir, if_true) != 1 || test.opcode == IR_CONSTANT ||
      if_true == if_false ||
      (ir_is_constant(ir, if_true) && ir_is_constant(ir, if_false)))
    return ir_build_select(ir, condition, if_true, if_false);
  return ir_intern_value(
      ir, (struct ir_value){.opcode = IR_SELECT,
                            .bits = 1,
                            .operands = {condition, if_true, if_false},
                            .possible_ones = 1});
}

static ir_id build_simplified(struct ir_function *ir, struct ir_value value) {
  constexpr unsigned MAX_OFFSET_DEPTH = 6;
  ir_id *operands = value.operands;
  if (value.opcode == IR_CONSTANT)
    return ir_build_constant(ir, value.bits, value.immediate);
  if (value.opcode == IR_SELECT)
    return build_select(ir, operands[0], operands[1], operands[2]);
  if (value.opcode == IR_LOW || value.opcode == IR_HIGH)
    return ir_build_half(ir, operands[0], value.opcode == IR_HIGH);
  if (value.opcode == IR_LOAD) {
    uint32_t constant;
    operands[0] = split_offset(ir, operands[0], MAX_OFFSET_DEPTH, &constant);
    value.immediate = (uint32_t)(value.immediate + constant);
  }
  ir_id narrowed =
      ir_get_bits(ir, operands[1]) == 64
          ? narrow_operation(ir, value.opcode, operands[0], operands[1])
          : 0;
  return narrowed ? narrowed : ir_build(ir, value);
}

ir_id copy_operation(struct ir_function *ir, const struct ir_value *original,
                     const ir_id operands[3], float frequency) {
  size_t first_added = ir->value_count;
  ir_id id = build_simplified(ir, ir_copy_operation(original, operands));
  for (size_t added = first_added; added < ir->value_count; added++)
    ir->values[added].frequency = frequency;
  struct ir_value *value = &ir->values[id];
  value->frequency = MAX(value->frequency, frequency);
  value->needs_exact_nan |=
      original->needs_exact_nan && value->opcode == original->opcode;
  return id;
}

ir_id build_gate(struct ir_function *ir, ir_id condition, ir_id if_true,
                 ir_id if_false, float frequency) {
  return copy_operation(ir, &(struct ir_value){.opcode = IR_SELECT},
                        (ir_id[3]){condition, if_true, if_false}, frequency);
}

struct converter {
  const struct ir_function *source;
  const struct profile *profile;
  struct ir_function *ir;
  ir_id *copies; // For each value of `source`.
  // The rest has an element for each block of `source`.
  ir_id *cold_flags; // True if the path has taken a cold edge by its end.
  ir_id *gates;      // For merge_paths.
};

// Where two branches in a row lead to one value, as for `a && b`, one select of
// a combined condition lets that value have a scope.
static ir_id merge_successors(struct ir_function *ir, ir_id condition,
                              ir_id if_true, ir_id if_false, float frequency) {
  const ir_id arms[2] = {if_true, if_false};
  for (size_t i = 0; i < 2; i++) {
    const struct ir_value inner = ir->values[arms[i]];
    for (size_t j = 0; j < 2 && inner.opcode == IR_SELECT; j++)
      if (inner.operands[1 + j] == arms[!i]) {
        ir_id terms[2];
        terms[i] = inner.operands[0];
        terms[!i] = ir_build_constant(ir, 1, j == 0);
        return build_gate(
            ir, build_gate(ir, condition, terms[0], terms[1], frequency),
            inner.operands[1], inner.operands[2], frequency);
      }
  }
  return build_gate(ir, condition, if_true, if_false, frequency);
}

// Returns the value of `phi` in the block `join`, or the cold flag if `phi` is
// zero. A block's gate is that value for the paths from the block to `join`, or
// zero if there is none.
static ir_id merge_paths(struct converter *converter, ir_block_id join,
                         ir_id phi) {
  const struct profile *profile = converter->profile;
  memset(converter->gates, 0, converter->source->block_count * sizeof(ir_id));
  for (size_t index = profile->order_indices[join]; index--;) {
    ir_block_id id = profile->order[index];
    const struct ir_block *block = &converter->source->blocks[id];
    ir_id arms[2] = {};
    for (size_t i = 0; i < 2; i++) {
      if (!is_hot_edge(profile, id, block->successors[i]))
        continue;
      if (block->successors[i] != join)
        arms[i] = converter->gates[block->successors[i]];
      else if (phi)
        arms[i] =
            converter->copies[ir_get_phi_source(converter->source, phi, id)];
      else
        arms[i] = converter->cold_flags[id];
    }
    converter->gates[id] =
        arms[0] && arms[1] && arms[0] != arms[1]
            ? merge_successors(converter->ir,
                               converter->copies[block->condition], arms[0],
                               arms[1], profile->frequencies[id])
            : arms[!arms[0]];
  }
  return converter->gates[IR_ENTRY_BLOCK];
}

// A path that takes a cold edge sets the flag, and continues on the hot edge.
static void convert_block(struct converter *converter, ir_block_id id) {
  const struct ir_function *source = converter->source;
  struct ir_function *ir = converter->ir;
  ir_id *copies = converter->copies;
  float frequency = converter->profile->frequencies[id];
  ir_id is_cold = id == IR_ENTRY_BLOCK ? ir_build_constant(ir, 1, 0)
                                       : merge_paths(converter, id, 0);
  FOR_EACH_VALUE (value, source, id)
    if (source->values[value].opcode == IR_PHI)
      copies[value] = merge_paths(converter, id, value);
  FOR_EACH_VALUE (value, source, id) {
    const struct ir_value *original = &source->values[value];
    const ir_id *operands = original->operands;
    if (original->opcode != IR_PHI)
      copies[value] =
          copy_operation(ir, original,
                         (ir_id[3]){copies[operands[0]], copies[operands[1]],
                                    copies[operands[2]]},
                         frequency);
  }
  const struct ir_block *block = &source->blocks[id];
  for (size_t i = 0; i < 2 && block->terminator == IR_BRANCH; i++)
    if (!is_hot_edge(converter->profile, id, block->successors[i])) {
      ir_id is_taken =
          ir_build_immediate(ir, IR_XOR, copies[block->condition], i);
      is_cold =
          copy_operation(ir, &(struct ir_value){.opcode = IR_OR, .bits = 1},
                         (ir_id[3]){is_cold, is_taken}, frequency);
    }
  converter->cold_flags[id] = is_cold;
}

struct dataflow convert_hot_paths(const struct ir_function *source,
                                  const struct profile *profile) {
  struct dataflow graph = {.ir = ir_create_function()};
  ir_id *copies = allocate_array(source->value_count, sizeof *copies);
  struct converter converter = {
      source,
      profile,
      graph.ir,
      copies,
      allocate_array(source->block_count, sizeof(ir_id)),
      allocate_array(source->block_count, sizeof(ir_id))};
  for (ir_id id = 1; id < source->value_count; id++)
    if (source->values[id].is_live && ir_is_constant(source, id))
      copies[id] = ir_build_constant(graph.ir, ir_get_bits(source, id),
                                     source->values[id].immediate);
  for (const ir_block_id *block = profile->order; *block; block++) {
    if (profile->frequencies[*block] == 0)
      continue;
    convert_block(&converter, *block);
    if (source->blocks[*block].terminator == IR_RETURN)
      graph.outputs[OUTPUT_IS_COLD] = converter.cold_flags[*block];
  }
  for (size_t i = 0; i < POLYLIFT_MATH_MAX_RESULTS; i++)
    graph.outputs[i] = copies[source->results[i]];
  graph.outputs[OUTPUT_ERROR_NUMBER] = copies[source->error_number];
  free(copies);
  free(converter.cold_flags);
  free(converter.gates);
  return graph;
}
