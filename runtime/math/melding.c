// The threads of a warp that take different arms execute both. Melding replaces
// an operation of each arm by one that serves both:
//
//   select(c, f(a / b), g(x / y))  becomes  select(c, f(q), g(q)),
//   where q = select(c, a, x) / select(c, b, y).
//
// A matching grows from a pair of values towards their operands, for as long as
// that saves more than its selects cost. So two inlined copies of a function
// become one, with a select of their arguments.
#include "math/dataflow.h"

#include "support/allocation.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ROUNDS = 12, MAX_TRIAL_STEPS = 400 };

// Melding a rare operation would make its operands frequent too.
constexpr float MIN_RELATIVE_FREQUENCY = 0.6f;

// As a fraction of the smaller arm's cost. The values that stay in the arms
// need registers while the melded ones execute.
constexpr float MIN_RELATIVE_GAIN = 0.25f;

// A value of the true arm and one of the false arm.
struct pair {
  ir_id ids[2];
  // The offset of a load in the false arm needs this addend.
  uint32_t addend;
  bool is_melded; // Otherwise a select chooses between them.
};

struct value_match {
  ir_id partner;
  uint32_t diamond; // In which it has that partner.
  uint32_t arm;     // In the current diamond.
  // For a value of a true arm: the partner's first two operands are exchanged.
  bool is_commuted;
  enum { UNVISITED, VISITING, VISITED } state; // For has_cycle.
  ir_id copy;
};

struct melder {
  const struct ir_function *ir;
  struct scope_tree tree;
  struct value_match *matches; // For each value.
  uint32_t diamond;
  struct pair *pairs; // Of the current diamond.
  size_t pair_count, pair_capacity;
  size_t step_count; // In the current trial.
};

static bool can_meld(const struct melder *melder, ir_id left, ir_id right) {
  const struct ir_function *ir = melder->ir;
  const struct ir_value *a = &ir->values[left], *b = &ir->values[right];
  const struct value_match *matches = melder->matches;
  float min_frequency =
      MIN_RELATIVE_FREQUENCY * melder->tree.diamonds[melder->diamond].frequency;
  return a->opcode == b->opcode && a->bits == b->bits &&
         a->modifier == b->modifier && a->table_index == b->table_index &&
         matches[left].arm == 2 * melder->diamond && !matches[left].partner &&
         matches[right].arm == 2 * melder->diamond + 1 &&
         !matches[right].partner && !a->needs_exact_nan &&
         !b->needs_exact_nan &&
         MIN(a->frequency, b->frequency) >= min_frequency &&
         ir_get_bits(ir, a->operands[0]) == ir_get_bits(ir, b->operands[0]);
}

static bool is_shared(const struct melder *melder, ir_id left, ir_id right) {
  return left == right || melder->matches[left].partner == right;
}

static bool has_select(const struct melder *melder, struct pair pair) {
  for (size_t i = 0; i < melder->pair_count; i++) {
    const struct pair *known = &melder->pairs[i];
    if (known->ids[0] == pair.ids[0] && known->ids[1] == pair.ids[1] &&
        known->addend == pair.addend && !known->is_melded)
      return true;
  }
  return false;
}

static void add_pair(struct melder *melder, struct pair pair) {
  RESERVE(melder->pairs, melder->pair_capacity, melder->pair_count + 1);
  melder->pairs[melder->pair_count++] = pair;
  for (size_t i = 0; i < 2 && pair.is_melded; i++) {
    melder->matches[pair.ids[i]].partner = pair.ids[!i];
    melder->matches[pair.ids[i]].diamond = melder->diamond;
  }
}

static void truncate_pairs(struct melder *melder, size_t count) {
  while (melder->pair_count > count) {
    const struct pair *pair = &melder->pairs[--melder->pair_count];
    for (size_t i = 0; i < 2 && pair->is_melded; i++)
      melder->matches[pair->ids[i]].partner = 0;
  }
}

static float get_select_cost(const struct melder *melder, struct pair pair) {
  const struct ir_function *ir = melder->ir;
  // An instruction has at most one immediate operand.
  bool needs_move =
      ir_is_constant(ir, pair.ids[0]) && ir_is_constant(ir, pair.ids[1]);
  int cost = (ir_get_bits(ir, pair.ids[0]) == 64 ? 2 : 1) * (1 + needs_move) +
             (pair.addend != 0);
  return (float)cost * melder->tree.diamonds[melder->diamond].frequency;
}

static int rate_similarity(const struct melder *melder, ir_id left,
                           ir_id right) {
  if (is_shared(melder, left, right) ||
      has_select(melder, (struct pair){.ids = {left, right}}))
    return 3;
  return can_meld(melder, left, right);
}

// Commuting changes only which of two NaNs propagates, and can_meld excludes
// the operations for which that matters.
static bool should_commute(const struct melder *melder, ir_id left,
                           ir_id right) {
  enum ir_opcode opcode = melder->ir->values[left].opcode;
  const ir_id *a = melder->ir->values[left].operands,
              *b = melder->ir->values[right].operands;
  return ((opcode >= IR_ADD && opcode <= IR_EQUAL) || opcode == IR_FLOAT_ADD ||
          opcode == IR_FLOAT_MULTIPLY || opcode == IR_FLOAT_FMA) &&
         rate_similarity(melder, a[0], b[1]) +
                 rate_similarity(melder, a[1], b[0]) >
             rate_similarity(melder, a[0], b[0]) +
                 rate_similarity(melder, a[1], b[1]);
}

// Returns the operands with `index` of `left`, in a true arm, and its partner.
static struct pair get_operand_pair(const struct melder *melder, ir_id left,
                                    size_t index) {
  const struct value_match *match = &melder->matches[left];
  const struct ir_value *a = &melder->ir->values[left],
                        *b = &melder->ir->values[match->partner];
  size_t right_index = match->is_commuted && index < 2 ? !index : index;
  return (struct pair){.ids = {a->operands[index], b->operands[right_index]},
                       .addend = index ? 0 : b->immediate - a->immediate};
}

static float match_operands(struct melder *melder, struct pair pair);

// Melds two values and those operands for which it is profitable. Returns the
// cost that this saves.
static float match_values(struct melder *melder, ir_id left, ir_id right) {
  const struct ir_function *ir = melder->ir;
  add_pair(melder, (struct pair){.ids = {left, right}, .is_melded = true});
  melder->matches[left].is_commuted = should_commute(melder, left, right);
  float gain = estimate_cost(ir, &ir->values[left]) *
               (ir->values[left].frequency + ir->values[right].frequency -
                melder->tree.diamonds[melder->diamond].frequency);
  for (size_t i = 0; i < 3; i++)
    gain += match_operands(melder, get_operand_pair(melder, left, i));
  return gain;
}

static float match_operands(struct melder *melder, struct pair pair) {
  ir_id left = pair.ids[0], right = pair.ids[1];
  if ((!pair.addend && is_shared(melder, left, right)) ||
      has_select(melder, pair))
    return 0;
  float select_gain = -get_select_cost(melder, pair);
  if (!pair.addend && can_meld(melder, left, right) &&
      melder->step_count++ < MAX_TRIAL_STEPS) {
    size_t pair_count = melder->pair_count;
    float gain = match_values(melder, left, right);
    if (gain >= select_gain)
      return gain;
    truncate_pairs(melder, pair_count);
  }
  add_pair(melder, pair);
  return select_gain;
}

static float run_trial(struct melder *melder, ir_id left, ir_id right) {
  struct pair pair = {.ids = {left, right}};
  float gain = has_select(melder, pair) ? get_select_cost(melder, pair) : 0;
  melder->step_count = 0;
  return gain + match_values(melder, left, right);
}

// Searches from `id`. A melded value depends on the operands of both partners.
static bool find_cycle(struct melder *melder, ir_id id) {
  ir_id partner = melder->matches[id].partner;
  struct value_match *match = &melder->matches[MAX(id, partner)];
  if (match->state != UNVISITED)
    return match->state == VISITING;
  match->state = VISITING;
  for (size_t i = 0; i < 6; i++) {
    ir_id operand = melder->ir->values[i < 3 ? id : partner].operands[i % 3];
    if (operand && find_cycle(melder, operand))
      return true;
  }
  match->state = VISITED;
  return false;
}

// Any new cycle contains one of the pairs from `first_pair` on.
static bool has_cycle(struct melder *melder, size_t first_pair) {
  for (size_t id = 0; id < melder->ir->value_count; id++)
    melder->matches[id].state = UNVISITED;
  for (size_t i = first_pair; i < melder->pair_count; i++)
    if (melder->pairs[i].is_melded &&
        find_cycle(melder, melder->pairs[i].ids[0]))
      return true;
  return false;
}

// Melds `left` with the best of `candidates`, if that saves over `min_gain`.
static float match_best_partner(struct melder *melder, ir_id left,
                                const ir_id *candidates, float min_gain) {
  size_t pair_count = melder->pair_count;
  ir_id best = 0;
  for (const ir_id *right = candidates; *right; right++) {
    if (!can_meld(melder, left, *right))
      continue;
    float gain = run_trial(melder, left, *right);
    if (gain > min_gain && !has_cycle(melder, pair_count)) {
      min_gain = gain;
      best = *right;
    }
    truncate_pairs(melder, pair_count);
  }
  return best ? run_trial(melder, left, best) : 0;
}

// Returns true if it melds anything.
static bool match_arms(struct melder *melder, uint32_t diamond) {
  size_t value_count = melder->ir->value_count, counts[2] = {};
  ir_id *arms[2] = {allocate_array(value_count, sizeof(ir_id)),
                    allocate_array(value_count, sizeof(ir_id))};
  float costs[2] = {}, gain = 0;
  melder->diamond = diamond;
  melder->pair_count = 0;
  for (ir_id id = value_count - 1; id; id--) {
    uint32_t arm =
        find_arm(&melder->tree, diamond, melder->tree.values[id].scope);
    melder->matches[id].arm = arm;
    if (arm == DEAD_SCOPE)
      continue;
    arms[arm % 2][counts[arm % 2]++] = id;
    costs[arm % 2] += estimate_cost(melder->ir, &melder->ir->values[id]);
  }
  // Large matchings get the first choice of partners.
  static const float min_gains[] = {24, 1};
  for (size_t i = 0; i < COUNT_OF(min_gains); i++)
    for (const ir_id *left = arms[0]; *left; left++)
      gain += match_best_partner(melder, *left, arms[1], min_gains[i]);
  if (gain < MIN_RELATIVE_GAIN * MIN(costs[0], costs[1]) *
                 melder->tree.diamonds[diamond].frequency)
    truncate_pairs(melder, 0);
  free(arms[0]);
  free(arms[1]);
  return melder->pair_count != 0;
}

// Returns the value of `ir` that replaces `id`.
static ir_id copy_value(struct melder *melder, struct ir_function *ir,
                        ir_id id) {
  struct value_match *match = &melder->matches[id];
  if (!id || match->copy)
    return match->copy;
  const struct ir_value *value = &melder->ir->values[id];
  ir_id operands[3];
  if (!match->partner) {
    for (size_t i = 0; i < 3; i++)
      operands[i] = copy_value(melder, ir, value->operands[i]);
    return match->copy = copy_operation(ir, value, operands, value->frequency);
  }
  if (find_arm(&melder->tree, match->diamond, melder->tree.values[id].scope) %
      2)
    return match->copy = copy_value(melder, ir, match->partner);
  const struct diamond *diamond = &melder->tree.diamonds[match->diamond];
  ir_id condition = copy_value(melder, ir, diamond->condition);
  ir_id choices[3][2];
  for (size_t i = 0; i < 3; i++) {
    struct pair pair = get_operand_pair(melder, id, i);
    for (size_t arm = 0; arm < 2; arm++)
      choices[i][arm] = copy_value(melder, ir, pair.ids[arm]);
    if (pair.addend)
      choices[i][1] =
          ir_build_immediate(ir, IR_ADD, choices[i][1], pair.addend);
  }
  for (size_t i = 0; i < 3; i++)
    operands[i] = value->operands[i]
                      ? build_gate(ir, condition, choices[i][0], choices[i][1],
                                   diamond->frequency)
                      : 0;
  return match->copy = copy_operation(ir, value, operands, diamond->frequency);
}

// Melds the innermost diamonds for which that is profitable. Returns false if
// there is none.
static bool run_round(struct dataflow *graph) {
  struct melder melder = {.ir = graph->ir,
                          .tree = compute_scopes(graph),
                          .matches = allocate_array(graph->ir->value_count,
                                                    sizeof *melder.matches)};
  bool *is_changed = allocate_array(melder.tree.diamond_count, sizeof(bool));
  for (uint32_t index = melder.tree.diamond_count - 1; index; index--)
    if (is_changed[index] || match_arms(&melder, index))
      is_changed[melder.tree.diamonds[index].scope / 2] = true;
  bool has_melded = is_changed[0];
  if (has_melded) {
    struct ir_function *ir = ir_create_function();
    // This order keeps the selects of a diamond together.
    for (ir_id id = 1; id < graph->ir->value_count; id++)
      if (melder.tree.values[id].scope != DEAD_SCOPE &&
          melder.matches[id].partner < id)
        copy_value(&melder, ir, id);
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
      graph->outputs[i] = melder.matches[graph->outputs[i]].copy;
    ir_destroy_function(graph->ir);
    graph->ir = ir;
  }
  free(is_changed);
  free(melder.matches);
  free(melder.pairs);
  free_scopes(&melder.tree);
  return has_melded;
}

void meld_arms(struct dataflow *graph) {
  for (size_t round = 0; round < MAX_ROUNDS && run_round(graph);)
    round++;
}
