// Decodes x86-64 instructions with Zydis.
#ifndef POLYLIFT_RUNTIME_MATH_DECODER_H
#define POLYLIFT_RUNTIME_MATH_DECODER_H

#include <Zydis/Decoder.h>
#include <stddef.h>
#include <stdint.h>

struct x86_instruction {
  uint64_t address;
  uint64_t next_address;
  ZydisDecodedInstruction info;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

// Loads the decoder once, or records an error.
bool x86_load_decoder(void);

// Decodes the instruction in the first `bytes` bytes at `code`, as if it were
// at `address`. Returns false if it is invalid.
bool x86_decode(const char *code, size_t bytes, uint64_t address,
                struct x86_instruction *instruction);

const char *x86_get_mnemonic(const struct x86_instruction *instruction);

#endif
