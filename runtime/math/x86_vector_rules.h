// For x86_vector.c: how each SSE, AVX and FMA mnemonic is lifted.
#ifndef POLYLIFT_RUNTIME_MATH_X86_VECTOR_RULES_H
#define POLYLIFT_RUNTIME_MATH_X86_VECTOR_RULES_H

#include "math/decoder.h"
#include "math/ir.h"

enum vector_family : uint8_t {
  UNSUPPORTED,
  // The first group computes each element from the sources' elements.
  ARITHMETIC, // `detail` is the ir_opcode, as for the next two.
  AND_NOT,
  SHIFT,
  SQUARE_ROOT,
  ROUND,
  MINIMUM_OR_MAXIMUM, // `detail` is the ir_relation that selects the first.
  COMPARE,
  FMA, // `detail` is an fma_order plus a set of ir_fma_negation.
  BLEND,
  VARIABLE_BLEND,
  CONVERT, // `detail` is a conversion.
  // The second group rearranges elements.
  UNPACK, // `detail` is 1 for the high elements.
  SHUFFLE,
  PERMUTE,
  DUPLICATE, // `detail` is 1 for the odd elements.
  BROADCAST,
  // The rest have operands of their own kinds.
  MOVE,
  MOVE_SCALAR,
  MOVE_HALF, // `detail` is 2 * the source's lane + the destination's.
  MOVE_SIGNS,
  EXTRACT,
  INSERT,
  INSERT_FLOAT,
  CONVERT_TO_GENERAL, // `detail` is a conversion.
  COMPARE_TO_FLAGS,
};

// Which operands are the factors and which is the addend.
enum fma_order { ORDER_132 = 0, ORDER_213 = 4, ORDER_231 = 8, ORDER_MASK = 12 };

enum conversion { FROM_FLOAT, FROM_INTEGER, TRUNCATE, ROUND_TO_INTEGER };

struct vector_rule {
  enum vector_family family;
  uint8_t detail;
  uint8_t bits; // Of an element of the result.
  bool is_scalar;
  uint8_t source_bits; // Of a conversion; zero for the operand's size.
};

// clang-format off
#define RULE(name, ...) [ZYDIS_MNEMONIC_##name] = {__VA_ARGS__, .source_bits = 0}
#define WITH_VEX(name, family, detail, bits, is_scalar)                        \
  RULE(name, family, detail, bits, is_scalar),                                 \
  RULE(V##name, family, detail, bits, is_scalar)
#define PACKED(name, family, detail, bits)                                     \
  WITH_VEX(name, family, detail, bits, false)
#define PS_PD(name, family, detail)                                            \
  PACKED(name##PS, family, detail, 32), PACKED(name##PD, family, detail, 64)
#define SS_SD(name, family, detail)                                            \
  WITH_VEX(name##SS, family, detail, 32, true),                                \
  WITH_VEX(name##SD, family, detail, 64, true)
#define ALL_FORMS(...) PS_PD(__VA_ARGS__), SS_SD(__VA_ARGS__)
#define FMA_FORMS(name, detail)                                                \
  RULE(name##PS, FMA, detail, 32, false), RULE(name##PD, FMA, detail, 64, false), \
  RULE(name##SS, FMA, detail, 32, true), RULE(name##SD, FMA, detail, 64, true)
#define FMA_ORDERS(name, negation)                                             \
  FMA_FORMS(name##132, ORDER_132 | (negation)),                                \
  FMA_FORMS(name##213, ORDER_213 | (negation)),                                \
  FMA_FORMS(name##231, ORDER_231 | (negation))
#define CONVERSION(name, ...)                                                  \
  [ZYDIS_MNEMONIC_##name] = {__VA_ARGS__}, [ZYDIS_MNEMONIC_V##name] = {__VA_ARGS__}

static const struct vector_rule vector_rules[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
  ALL_FORMS(ADD, ARITHMETIC, IR_FLOAT_ADD),
  ALL_FORMS(SUB, ARITHMETIC, IR_FLOAT_SUBTRACT),
  ALL_FORMS(MUL, ARITHMETIC, IR_FLOAT_MULTIPLY),
  ALL_FORMS(DIV, ARITHMETIC, IR_FLOAT_DIVIDE),
  ALL_FORMS(SQRT, SQUARE_ROOT, 0),
  ALL_FORMS(ROUND, ROUND, 0),
  ALL_FORMS(MIN, MINIMUM_OR_MAXIMUM, IR_IS_LESS),
  ALL_FORMS(MAX, MINIMUM_OR_MAXIMUM, IR_IS_GREATER),
  ALL_FORMS(CMP, COMPARE, 0),
  FMA_ORDERS(VFMADD, 0),
  FMA_ORDERS(VFMSUB, IR_NEGATE_ADDEND),
  FMA_ORDERS(VFNMADD, IR_NEGATE_PRODUCT),
  FMA_ORDERS(VFNMSUB, IR_NEGATE_PRODUCT | IR_NEGATE_ADDEND),
  PS_PD(AND, ARITHMETIC, IR_AND),   PACKED(PAND, ARITHMETIC, IR_AND, 64),
  PS_PD(OR, ARITHMETIC, IR_OR),     PACKED(POR, ARITHMETIC, IR_OR, 64),
  PS_PD(XOR, ARITHMETIC, IR_XOR),   PACKED(PXOR, ARITHMETIC, IR_XOR, 64),
  PS_PD(ANDN, AND_NOT, IR_AND),     PACKED(PANDN, AND_NOT, IR_AND, 64),
  PACKED(PADDD, ARITHMETIC, IR_ADD, 32),
  PACKED(PADDQ, ARITHMETIC, IR_ADD, 64),
  PACKED(PSUBD, ARITHMETIC, IR_SUBTRACT, 32),
  PACKED(PSUBQ, ARITHMETIC, IR_SUBTRACT, 64),
  PACKED(PCMPEQD, ARITHMETIC, IR_EQUAL, 32),
  PACKED(PSLLD, SHIFT, IR_SHIFT_LEFT, 32),
  PACKED(PSLLQ, SHIFT, IR_SHIFT_LEFT, 64),
  PACKED(PSRLD, SHIFT, IR_SHIFT_RIGHT_UNSIGNED, 32),
  PACKED(PSRLQ, SHIFT, IR_SHIFT_RIGHT_UNSIGNED, 64),
  PS_PD(BLEND, BLEND, 0),           PS_PD(BLENDV, VARIABLE_BLEND, 0),
  CONVERSION(CVTSS2SD, CONVERT, FROM_FLOAT, 64, true, 32),
  CONVERSION(CVTSD2SS, CONVERT, FROM_FLOAT, 32, true, 64),
  CONVERSION(CVTPS2PD, CONVERT, FROM_FLOAT, 64, false, 32),
  CONVERSION(CVTPD2PS, CONVERT, FROM_FLOAT, 32, false, 64),
  CONVERSION(CVTSI2SS, CONVERT, FROM_INTEGER, 32, true, 0),
  CONVERSION(CVTSI2SD, CONVERT, FROM_INTEGER, 64, true, 0),
  CONVERSION(CVTDQ2PS, CONVERT, FROM_INTEGER, 32, false, 32),
  CONVERSION(CVTDQ2PD, CONVERT, FROM_INTEGER, 64, false, 32),
  CONVERSION(CVTTPS2DQ, CONVERT, TRUNCATE, 32, false, 32),
  CONVERSION(CVTTPD2DQ, CONVERT, TRUNCATE, 32, false, 64),
  CONVERSION(CVTTSS2SI, CONVERT_TO_GENERAL, TRUNCATE, 0, true, 32),
  CONVERSION(CVTTSD2SI, CONVERT_TO_GENERAL, TRUNCATE, 0, true, 64),
  CONVERSION(CVTSS2SI, CONVERT_TO_GENERAL, ROUND_TO_INTEGER, 0, true, 32),
  CONVERSION(CVTSD2SI, CONVERT_TO_GENERAL, ROUND_TO_INTEGER, 0, true, 64),
  PS_PD(UNPCKL, UNPACK, 0),         PS_PD(UNPCKH, UNPACK, 1),
  PACKED(PUNPCKLDQ, UNPACK, 0, 32), PACKED(PUNPCKLQDQ, UNPACK, 0, 64),
  PACKED(PUNPCKHDQ, UNPACK, 1, 32), PACKED(PUNPCKHQDQ, UNPACK, 1, 64),
  PS_PD(SHUF, SHUFFLE, 0),          PACKED(PSHUFD, PERMUTE, 0, 32),
  RULE(VPERMILPS, PERMUTE, 0, 32, false),
  RULE(VPERMILPD, PERMUTE, 0, 64, false),
  PACKED(MOVDDUP, DUPLICATE, 0, 64),
  PACKED(MOVSLDUP, DUPLICATE, 0, 32),
  PACKED(MOVSHDUP, DUPLICATE, 1, 32),
  RULE(VBROADCASTSS, BROADCAST, 0, 32, false),
  RULE(VBROADCASTSD, BROADCAST, 0, 64, false),
  PS_PD(MOVA, MOVE, 0),             PS_PD(MOVU, MOVE, 0),
  PACKED(MOVDQA, MOVE, 0, 64),      PACKED(MOVDQU, MOVE, 0, 64),
  WITH_VEX(MOVD, MOVE, 0, 32, true),
  WITH_VEX(MOVQ, MOVE, 0, 64, true),
  SS_SD(MOV, MOVE_SCALAR, 0),
  PS_PD(MOVL, MOVE_HALF, 0),        PS_PD(MOVH, MOVE_HALF, 1),
  PACKED(MOVLHPS, MOVE_HALF, 1, 64), PACKED(MOVHLPS, MOVE_HALF, 2, 64),
  PS_PD(MOVMSK, MOVE_SIGNS, 0),
  PACKED(EXTRACTPS, EXTRACT, 0, 32),
  PACKED(PEXTRD, EXTRACT, 0, 32),   PACKED(PEXTRQ, EXTRACT, 0, 64),
  PACKED(PINSRD, INSERT, 0, 32),    PACKED(PINSRQ, INSERT, 0, 64),
  PACKED(INSERTPS, INSERT_FLOAT, 0, 32),
  RULE(VEXTRACTF128, EXTRACT, 0, 128, false),
  RULE(VINSERTF128, INSERT, 0, 128, false),
  SS_SD(COMI, COMPARE_TO_FLAGS, 0), SS_SD(UCOMI, COMPARE_TO_FLAGS, 0),
};
// clang-format on

#endif
