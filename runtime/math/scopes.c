// Recovers structured control flow from a dataflow graph: a value that only one
// operand of a select needs belongs to that arm of the select's diamond.
#include "math/dataflow.h"

#include "support/allocation.h"

#include <stdlib.h>

static uint32_t get_depth(const struct scope_tree *tree, uint32_t scope) {
  return tree->diamonds[scope / 2].depth;
}

static void add_use(struct scope_tree *tree, ir_id id, uint32_t scope) {
  if (!id)
    return;
  struct value_scope *value = &tree->values[id];
  for (uint32_t other = value->scope; other != DEAD_SCOPE && other != scope;)
    if (get_depth(tree, other) > get_depth(tree, scope))
      other = tree->diamonds[other / 2].scope;
    else
      scope = tree->diamonds[scope / 2].scope;
  value->scope = scope;
}

static uint32_t find_or_add_diamond(struct scope_tree *tree, ir_id select,
                                    ir_id condition) {
  const struct value_scope *value = &tree->values[select];
  for (uint32_t index = tree->diamond_count - 1; index; index--) {
    const struct diamond *diamond = &tree->diamonds[index];
    if (diamond->scope == value->scope && diamond->condition == condition)
      return index;
  }
  tree->diamonds[tree->diamond_count] = (struct diamond){
      value->scope, get_depth(tree, value->scope) + 1, condition, select, 0};
  return tree->diamond_count++;
}

struct scope_tree compute_scopes(const struct dataflow *graph) {
  const struct ir_function *ir = graph->ir;
  struct scope_tree tree = {
      allocate_array(ir->value_count, sizeof *tree.values),
      allocate_array(ir->value_count, sizeof *tree.diamonds), 1};
  for (size_t i = 0; i < OUTPUT_COUNT; i++)
    add_use(&tree, graph->outputs[i], ROOT_SCOPE);
  for (ir_id id = ir->value_count - 1; id; id--) {
    const struct ir_value *value = &ir->values[id];
    uint32_t scope = tree.values[id].scope, index = 0;
    if (scope == DEAD_SCOPE)
      continue;
    if (value->opcode < IR_LOAD)
      tree.values[id].scope = ROOT_SCOPE;
    if (value->opcode == IR_SELECT) {
      index = find_or_add_diamond(&tree, id, value->operands[0]);
      tree.values[id].diamond = index;
      tree.diamonds[index].frequency =
          MAX(tree.diamonds[index].frequency, value->frequency);
    }
    for (uint32_t i = 0; i < 3; i++)
      add_use(&tree, value->operands[i],
              index && i ? 2 * index + i - 1 : scope);
  }
  return tree;
}

void free_scopes(struct scope_tree *tree) {
  free(tree->values);
  free(tree->diamonds);
}

uint32_t find_arm(const struct scope_tree *tree, uint32_t diamond,
                  uint32_t scope) {
  while (scope / 2 > diamond)
    scope = tree->diamonds[scope / 2].scope;
  return scope / 2 == diamond ? scope : DEAD_SCOPE;
}

float estimate_cost(const struct ir_function *ir,
                    const struct ir_value *value) {
  float word_count =
      MAX(value->bits, ir_get_bits(ir, value->operands[0])) == 64 ? 2 : 1;
  switch (value->opcode) {
  case IR_CONSTANT:
  case IR_ARGUMENT:
  case IR_LOW:
  case IR_HIGH:
  case IR_PACK:
    return 0;
  case IR_LOAD:
    return 6;
  case IR_INTEGER_TO_FLOAT:
  case IR_FLOAT_TO_INTEGER:
  case IR_FLOAT_ROUND:
  case IR_FLOAT_CONVERT:
    return 4;
  case IR_DIVIDE_UNSIGNED:
  case IR_FLOAT_DIVIDE:
  case IR_FLOAT_SQRT:
    return 14 * word_count;
  default:
    return word_count;
  }
}
