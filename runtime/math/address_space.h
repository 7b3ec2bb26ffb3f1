// The loaded ELF objects, as translated code sees them.
//
// Translated code computes with virtual addresses, which do not depend on
// address-space layout randomisation. The generated code is therefore the same
// in every run, and the device driver's cache of compiled code applies to it.
#ifndef POLYLIFT_RUNTIME_MATH_ADDRESS_SPACE_H
#define POLYLIFT_RUNTIME_MATH_ADDRESS_SPACE_H

#include "math/decoder.h"

#include <link.h>

enum { MAX_IMAGES = 8 };

struct image {
  const char *path; // Empty for the main program.
  uint64_t load_bias;
  uint64_t virtual_bias;
  const Elf64_Phdr *headers;
  size_t header_count;
};

// Starts zeroed. Images are added when an address first refers to them.
struct address_space {
  struct image images[MAX_IMAGES];
  size_t image_count;
};

struct segment {
  const struct image *image; // Null if there is no such segment.
  const char *data;
  uint64_t address; // Virtual.
  size_t bytes;
  uint32_t flags; // PF_R, PF_W and PF_X.
};

// Returns zero if `host_address` is in no loaded object.
uint64_t get_virtual_address(struct address_space *space,
                             uint64_t host_address);

// Returns the loaded segment that contains the virtual `address`.
struct segment find_segment(const struct address_space *space,
                            uint64_t address);

// Reads up to 8 bytes at the virtual `address`, and converts a pointer to a
// virtual address. Returns false if the program could change those bytes.
bool read_constant_memory(struct address_space *space, uint64_t address,
                          size_t bytes, uint64_t *value);

// Returns false if there is no valid instruction at the virtual `address`.
bool fetch_instruction(const struct address_space *space, uint64_t address,
                       struct x86_instruction *instruction);

// Returns "file+offset" for the virtual `address`. The caller frees it.
char *describe_address(const struct address_space *space, uint64_t address);

#endif
