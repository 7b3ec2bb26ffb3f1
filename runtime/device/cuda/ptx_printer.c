// Each IR value has an untyped register of its own. Every floating-point
// instruction names its rounding mode, which keeps the JIT from fusing it.
#include "device/cuda/ptx_printer.h"

#include "support/allocation.h"

#include <inttypes.h>
#include <stdlib.h>

#define POOL_PREFIX "polylift_constants_"

struct printer {
  FILE *stream;
  const struct ir_function *ir;
  const struct math_signature *signature;
  const size_t *table_numbers;
  uint32_t *register_numbers; // For each value; see number_pooled_constants.
};

struct operand_text {
  char text[24];
};

static char get_register_class(unsigned bits) {
  return bits == 1 ? 'p' : bits == 32 ? 'r' : 'd';
}

static struct operand_text format_temporary(unsigned bits, size_t index) {
  struct operand_text temporary;
  sprintf(temporary.text, "%%f%u_%u", bits, (unsigned)index);
  return temporary;
}

// An instruction has room for only the high half of a `double`. Any other takes
// two moves, or one load from constant memory.
static bool is_pooled_constant(const struct ir_value *value) {
  return value->opcode == IR_CONSTANT && value->bits == 64 &&
         (uint32_t)value->immediate;
}

static struct operand_text format_operand(const struct printer *printer,
                                          ir_id id, bool is_float) {
  const struct ir_value *value = &printer->ir->values[id];
  struct operand_text operand;
  if (value->opcode != IR_CONSTANT)
    sprintf(operand.text, "%%%c%" PRIu32, get_register_class(value->bits),
            printer->register_numbers[id]);
  else if (!is_float)
    sprintf(operand.text, "%#" PRIx64, value->immediate);
  else if (value->bits == 32)
    sprintf(operand.text, "0f%08" PRIX64, value->immediate);
  else
    sprintf(operand.text, "0d%016" PRIX64, value->immediate);
  return operand;
}

// How a floating-point instruction reads an operand. The JIT folds `neg` and
// `abs` into the instruction, unlike the bitwise operations that x86 uses. They
// differ only in a NaN's bits.
struct float_operand {
  ir_id source;
  bool is_absolute;
  bool is_negated;
  bool is_in_memory; // A constant that is not an immediate.
};

static struct float_operand get_float_operand(const struct ir_function *ir,
                                              const struct ir_value *user,
                                              size_t index) {
  struct float_operand operand = {.source = user->operands[index]};
  if (!operand.source || user->opcode < IR_FLOAT_TO_INTEGER)
    return operand;
  const struct ir_value *value = &ir->values[operand.source];
  uint64_t sign = (uint64_t)1 << (value->bits - 1);
  if (value->opcode == IR_XOR && ir_equals(ir, value->operands[1], sign)) {
    operand.is_negated = true;
    value = &ir->values[operand.source = value->operands[0]];
  }
  if (value->opcode == IR_AND && ir_equals(ir, value->operands[1], ~sign)) {
    operand.is_absolute = true;
    operand.source = value->operands[0];
  }
  if (user->opcode == IR_FLOAT_FMA && index != 1)
    operand.is_negated ^=
        (user->modifier & (index ? IR_NEGATE_ADDEND : IR_NEGATE_PRODUCT)) != 0;
  operand.is_in_memory = is_pooled_constant(value);
  return operand;
}

static bool needs_temporary(struct float_operand operand) {
  return operand.is_absolute || operand.is_negated || operand.is_in_memory;
}

// Sets the temporary of each floating-point operand of `user` that needs one.
static void print_float_operands(const struct printer *printer,
                                 const struct ir_value *user) {
  for (size_t i = 0; i < 3; i++) {
    struct float_operand operand = get_float_operand(printer->ir, user, i);
    if (!needs_temporary(operand))
      continue;
    unsigned bits = ir_get_bits(printer->ir, operand.source);
    struct operand_text source = format_operand(printer, operand.source, true);
    struct operand_text temporary = format_temporary(bits, i);
    if (operand.is_in_memory) {
      fprintf(printer->stream,
              "ld.const.b64 %s,[" POOL_PREFIX "%s+%" PRIu32 "];\n",
              temporary.text, printer->signature->name,
              8 * printer->register_numbers[operand.source]);
      source = temporary;
    }
    if (operand.is_absolute) {
      fprintf(printer->stream, "abs.f%u %s,%s;\n", bits, temporary.text,
              source.text);
      source = temporary;
    }
    if (operand.is_negated)
      fprintf(printer->stream, "neg.f%u %s,%s;\n", bits, temporary.text,
              source.text);
  }
}

static struct operand_text format_float_operand(const struct printer *printer,
                                                const struct ir_value *user,
                                                size_t index) {
  struct float_operand operand = get_float_operand(printer->ir, user, index);
  return needs_temporary(operand)
             ? format_temporary(ir_get_bits(printer->ir, operand.source), index)
             : format_operand(printer, operand.source, true);
}

// Prints `pattern` as a line about the value `id`, replacing:
//   $d        its register          $w  its width
//   $a $b $c  its operands          $s  its first operand's width
//   $A $B $C  its floating-point operands
//   $m        `modifier`
static void print_pattern(const struct printer *printer, ir_id id,
                          const char *pattern, const char *modifier) {
  const struct ir_value *value = &printer->ir->values[id];
  FILE *stream = printer->stream;
  for (const char *next = pattern; *next; next++) {
    if (*next != '$') {
      putc_unlocked(*next, stream);
      continue;
    }
    char code = *++next;
    if (code == 'w' || code == 's')
      fprintf(stream, "%u",
              ir_get_bits(printer->ir, code == 'w' ? id : value->operands[0]));
    else if (code == 'm')
      fputs(modifier, stream);
    else if (code == 'd')
      fputs(format_operand(printer, id, false).text, stream);
    else if (code < 'a')
      fputs(format_float_operand(printer, value, code - 'A').text, stream);
    else
      fputs(format_operand(printer, value->operands[code - 'a'], false).text,
            stream);
  }
  putc_unlocked('\n', stream);
}

static const char *get_pattern(const struct ir_function *ir,
                               const struct ir_value *value) {
  bool is_predicate = value->bits == 1;
  switch (value->opcode) {
  case IR_LOW:
    return "cvt.u32.u64 $d,$a;";
  case IR_HIGH:
    return "mov.b64 {%t32,$d},$a;";
  case IR_PACK:
    return "mov.b64 $d,{$a,$b};";
  case IR_SELECT:
    return "selp.b$w $d,$b,$c,$a;";
  case IR_ADD:
    return "add.s$w $d,$a,$b;";
  case IR_MULTIPLY:
    return "mul.lo.s$w $d,$a,$b;";
  case IR_MULTIPLY_HIGH_UNSIGNED:
    return "mul.hi.u$w $d,$a,$b;";
  case IR_MULTIPLY_HIGH_SIGNED:
    return "mul.hi.s$w $d,$a,$b;";
  case IR_AND:
    return is_predicate ? "and.pred $d,$a,$b;" : "and.b$w $d,$a,$b;";
  case IR_OR:
    return is_predicate ? "or.pred $d,$a,$b;" : "or.b$w $d,$a,$b;";
  case IR_XOR:
    if (ir_equals(ir, value->operands[1], UINT64_MAX))
      return is_predicate ? "not.pred $d,$a;" : "not.b$w $d,$a;";
    return is_predicate ? "xor.pred $d,$a,$b;" : "xor.b$w $d,$a,$b;";
  case IR_EQUAL:
    return "setp.eq.b$s $d,$a,$b;";
  case IR_LESS_UNSIGNED:
    return "setp.lt.u$s $d,$a,$b;";
  case IR_LESS_SIGNED:
    return "setp.lt.s$s $d,$a,$b;";
  case IR_SUBTRACT:
    return "sub.s$w $d,$a,$b;";
  case IR_DIVIDE_UNSIGNED:
    return "div.u$w $d,$a,$b;";
  case IR_SHIFT_LEFT:
    return "shl.b$w $d,$a,$b;";
  case IR_SHIFT_RIGHT_UNSIGNED:
    return "shr.u$w $d,$a,$b;";
  case IR_SHIFT_RIGHT_SIGNED:
    return "shr.s$w $d,$a,$b;";
  case IR_COUNT_LEADING_ZEROS:
    return "clz.b$s $d,$a;";
  case IR_INTEGER_TO_FLOAT:
    return "cvt.rn.f$w.s$s $d,$a;";
  case IR_FLOAT_TO_INTEGER:
    return "cvt.rzi.s$w.f$s $d,$A;";
  case IR_FLOAT_COMPARE:
    return "setp.$m.f$s $d,$A,$B;";
  case IR_FLOAT_ADD:
    return "add.rn.f$w $d,$A,$B;";
  case IR_FLOAT_SUBTRACT:
    return "sub.rn.f$w $d,$A,$B;";
  case IR_FLOAT_MULTIPLY:
    return "mul.rn.f$w $d,$A,$B;";
  case IR_FLOAT_DIVIDE:
    // Error paths compute x / x and x / 0, and a division takes long to
    // compile.
    if (value->operands[0] == value->operands[1])
      return value->bits == 64
                 ? "fma.rn.f64 $d,$A,0d0000000000000000,0d3FF0000000000000;\n"
                   "setp.eq.f64 %t1,$A,0d0000000000000000;\n"
                   "@%t1 mov.b64 $d,0xfff8000000000000;"
                 : "fma.rn.f32 $d,$A,0f00000000,0f3F800000;\n"
                   "setp.eq.f32 %t1,$A,0f00000000;\n"
                   "@%t1 mov.b32 $d,0xffc00000;";
    if (ir_equals(ir, value->operands[1], 0))
      return value->bits == 64 ? "mul.rn.f64 $d,$A,0d7FF0000000000000;"
                               : "mul.rn.f32 $d,$A,0f7F800000;";
    return "div.rn.f$w $d,$A,$B;";
  case IR_FLOAT_SQRT:
    return "sqrt.rn.f$w $d,$A;";
  case IR_FLOAT_FMA:
    return "fma.rn.f$w $d,$A,$B,$C;";
  case IR_FLOAT_ROUND:
    return "cvt.$m.f$w.f$w $d,$A;";
  case IR_FLOAT_CONVERT:
    return value->bits == 64 ? "cvt.f64.f32 $d,$A;" : "cvt.rn.f32.f64 $d,$A;";
  default:
    return nullptr;
  }
}

static const char *get_modifier(const struct ir_value *value) {
  static const char relations[][4] = {"",    "lt",  "eq",  "le",  "gt",
                                      "ne",  "ge",  "num", "nan", "ltu",
                                      "equ", "leu", "gtu", "neu", "geu"};
  static const char roundings[][4] = {"rni", "rmi", "rpi", "rzi"};
  return value->opcode == IR_FLOAT_ROUND ? roundings[value->modifier]
                                         : relations[value->modifier];
}

// Replaces a NaN result of the value `id` by the one that x86 gives.
static void print_nan_correction(const struct printer *printer, ir_id id) {
  const struct ir_value *value = &printer->ir->values[id];
  bool is_double = value->bits == 64;
  if (value->opcode == IR_FLOAT_CONVERT) {
    print_pattern(printer, id,
                  is_double ? "setp.nan.f32 %t1,$a,$a;\n"
                              "cvt.s64.s32 %t64,$a;\n"
                              "shl.b64 %t64,%t64,29;\n"
                              "@%t1 or.b64 $d,%t64,0x7ff8000000000000;"
                            : "setp.nan.f64 %t1,$a,$a;\n"
                              "mov.b64 {%t32,%u32},$a;\n"
                              "shf.l.wrap.b32 %t32,%t32,%u32,3;\n"
                              "or.b32 %u32,%u32,0x7fffffff;\n"
                              "and.b32 %t32,%t32,%u32;\n"
                              "@%t1 or.b32 $d,%t32,0x7fc00000;",
                  "");
    return;
  }
  print_pattern(printer, id, "setp.nan.f$w %t1,$d,$d;\n@%t1 mov.b$w $d,$m;",
                is_double ? "0xfff8000000000000" : "0xffc00000");
  static const char patterns[][56] = {
      "setp.nan.f$w %t1,$A,$A;\n@%t1 or.b$w $d,$a,$m;",
      "setp.nan.f$w %t1,$B,$B;\n@%t1 or.b$w $d,$b,$m;",
      "setp.nan.f$w %t1,$C,$C;\n@%t1 or.b$w $d,$c,$m;"};
  for (size_t i = 3; i--;) {
    ir_id operand = value->operands[i];
    if (operand && ir_may_be_nan(printer->ir, operand) &&
        (i == 0 || operand != value->operands[0]))
      print_pattern(printer, id, patterns[i],
                    is_double ? "0x8000000000000" : "0x400000");
  }
}

static void print_load(const struct printer *printer, ir_id id) {
  const struct ir_value *value = &printer->ir->values[id];
  int64_t displacement = (int64_t)value->immediate;
  fprintf(printer->stream, "add.s64 %%t64,%%table%u,%s;\n", value->table_index,
          format_operand(printer, value->operands[0], false).text);
  if (displacement != (int32_t)displacement) {
    fprintf(printer->stream, "add.s64 %%t64,%%t64,%" PRId64 ";\n",
            displacement);
    displacement = 0;
  }
  fprintf(printer->stream, "ld.global.nc.u%u %s,[%%t64+%" PRId64 "];\n",
          8 * value->modifier, format_operand(printer, id, false).text,
          displacement);
}

static void print_value(const struct printer *printer, ir_id id) {
  const struct ir_value *value = &printer->ir->values[id];
  const char *pattern = get_pattern(printer->ir, value);
  print_float_operands(printer, value);
  if (pattern)
    print_pattern(printer, id, pattern, get_modifier(value));
  else if (value->opcode == IR_LOAD)
    print_load(printer, id);
  else if (value->opcode == IR_ARGUMENT)
    fprintf(printer->stream, "mov.b%u %s,%%" ARGUMENT_PREFIX "%" PRIu64 ";\n",
            value->bits, format_operand(printer, id, false).text,
            value->immediate);
  if (value->needs_exact_nan)
    print_nan_correction(printer, id);
}

// The phis of a block take their values at once. So if one is the source of
// another, the sources first go to temporaries: the register after each phi's.
static void print_phi_moves(const struct printer *printer, ir_block_id from,
                            ir_block_id to) {
  const struct ir_function *ir = printer->ir;
  bool needs_temporaries = false;
  FOR_EACH_VALUE (id, ir, to)
    if (ir->values[id].opcode == IR_PHI) {
      ir_id source = ir_get_phi_source(ir, id, from);
      needs_temporaries |= source != id && ir->values[source].block == to &&
                           ir->values[source].opcode == IR_PHI;
    }
  for (unsigned pass = 0; pass <= needs_temporaries; pass++)
    FOR_EACH_VALUE (id, ir, to) {
      if (ir->values[id].opcode != IR_PHI)
        continue;
      unsigned bits = ir_get_bits(ir, id);
      char class = get_register_class(bits);
      uint32_t number = printer->register_numbers[id];
      fprintf(printer->stream, "mov.%s %%%c%" PRIu32 ",",
              bits == 1    ? "pred"
              : bits == 32 ? "b32"
                           : "b64",
              class, number + (needs_temporaries && pass == 0));
      if (pass == 1)
        fprintf(printer->stream, "%%%c%" PRIu32 ";\n", class, number + 1);
      else
        fprintf(printer->stream, "%s;\n",
                format_operand(printer, ir_get_phi_source(ir, id, from), false)
                    .text);
    }
}

static void print_return(const struct printer *printer) {
  const struct ir_function *ir = printer->ir;
  size_t result_count = strlen(printer->signature->results);
  for (size_t i = 0; i <= result_count; i++) {
    ir_id id = i == result_count ? ir->error_number : ir->results[i];
    fprintf(printer->stream, "mov.b%u %%" RESULT_PREFIX "%zu,%s;\n",
            ir_get_bits(ir, id), i, format_operand(printer, id, false).text);
  }
  fputs("bra END;\n", printer->stream);
}

// All blocks that bail out share BAIL_OUT_LABEL, which has the number zero.
static ir_block_id get_label(const struct ir_function *ir, ir_block_id block) {
  return ir->blocks[block].terminator == IR_BAIL_OUT ? 0 : block;
}

static void print_block(const struct printer *printer, ir_block_id id,
                        ir_block_id next_label) {
  const struct ir_function *ir = printer->ir;
  const struct ir_block *block = &ir->blocks[id];
  fprintf(printer->stream, "L%" PRIu32 ":\n", id);
  FOR_EACH_VALUE (value, ir, id)
    print_value(printer, value);
  if (block->terminator == IR_RETURN) {
    print_return(printer);
    return;
  }
  ir_block_id target = get_label(ir, block->successors[0]);
  if (block->terminator == IR_BRANCH) {
    ir_block_id otherwise = get_label(ir, block->successors[1]);
    bool is_negated = target == next_label;
    fprintf(printer->stream, "@%s%s bra L%" PRIu32 ";\n", is_negated ? "!" : "",
            format_operand(printer, block->condition, false).text,
            is_negated ? otherwise : target);
    target = is_negated ? target : otherwise;
  } else if (target) {
    print_phi_moves(printer, id, target);
  }
  if (target != next_label)
    fprintf(printer->stream, "bra L%" PRIu32 ";\n", target);
}

// Numbers the registers of each class consecutively, and declares them.
static void declare_registers(const struct printer *printer) {
  const struct ir_function *ir = printer->ir;
  uint32_t counts[3] = {1, 1, 1};
  for (ir_id id = 1; id < ir->value_count; id++) {
    const struct ir_value *value = &ir->values[id];
    if (!value->is_live || value->opcode == IR_CONSTANT)
      continue;
    printer->register_numbers[id] = counts[value->bits / 32];
    counts[value->bits / 32] += value->opcode == IR_PHI ? 2 : 1;
  }
  fprintf(printer->stream,
          ".reg .pred %%t1,%%p<%" PRIu32 ">;\n"
          ".reg .b32 %%t32,%%u32,%%f32_<3>,%%r<%" PRIu32 ">;\n"
          ".reg .b64 %%t64,%%f64_<3>,%%table<%d>,%%d<%" PRIu32 ">;\n",
          counts[0], counts[1], IR_MAX_TABLES, counts[2]);
  for (unsigned i = 0; i < ir->table_count; i++)
    fprintf(printer->stream, "mov.u64 %%table%u," TABLE_PREFIX "%zu;\n", i,
            printer->table_numbers[i]);
}

// Numbers the constants that floating-point instructions load, from 1. Returns
// the number of each value, or zero.
static uint32_t *number_pooled_constants(const struct ir_function *ir) {
  uint32_t *numbers = allocate_array(ir->value_count, sizeof *numbers);
  for (ir_id id = 1; id < ir->value_count; id++)
    for (size_t i = 0; i < 3 && ir->values[id].is_live; i++) {
      struct float_operand operand = get_float_operand(ir, &ir->values[id], i);
      numbers[operand.source] |= operand.is_in_memory;
    }
  uint32_t count = 0;
  for (ir_id id = 1; id < ir->value_count; id++)
    if (numbers[id])
      numbers[id] = ++count;
  return numbers;
}

void print_math_constants(FILE *stream, const struct math_function *function) {
  const struct ir_function *ir = function->ir;
  uint32_t *numbers = number_pooled_constants(ir);
  fprintf(stream, ".const .align 8 .b64 " POOL_PREFIX "%s[]={0",
          function->signature->name);
  for (ir_id id = 1; id < ir->value_count; id++)
    if (numbers[id])
      fprintf(stream, ",%#" PRIx64, ir->values[id].immediate);
  fputs("};\n", stream);
  free(numbers);
}

void print_math_body(FILE *stream, const struct math_function *function,
                     const size_t table_numbers[IR_MAX_TABLES]) {
  const struct ir_function *ir = function->ir;
  struct printer printer = {stream, ir, function->signature, table_numbers,
                            number_pooled_constants(ir)};
  fputs("{\n", stream);
  declare_registers(&printer);
  ir_block_id *order = ir_order_blocks(ir);
  size_t count = 0;
  for (const ir_block_id *block = order; *block; block++)
    if (get_label(ir, *block))
      order[count++] = *block;
  order[count] = UINT32_MAX; // The last block falls through to no label.
  for (size_t i = 0; i < count; i++)
    print_block(&printer, order[i], order[i + 1]);
  fputs("END:\n}\n", stream);
  free(order);
  free(printer.register_numbers);
}
