#include "support/host_memory.h"

#include "polylift/abi.h"
#include "support/error.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

// The kernel does the reading, so an unreadable page gives EFAULT and not a
// signal. The raw system call bypasses the sanitizers' interceptor, which would
// reject bytes between the program's objects.
static long read_mapped_prefix(void *to, uint64_t address, size_t bytes) {
  struct iovec local = {to, bytes};
  struct iovec remote = {to_pointer(address), bytes};
  return syscall(SYS_process_vm_readv, (long)gettid(), &local, 1L, &remote, 1L,
                 0L);
}

bool read_if_mapped(char *to, uint64_t address, size_t bytes) {
  for (size_t offset = 0; offset < bytes;) {
    long count =
        read_mapped_prefix(to + offset, address + offset, bytes - offset);
    if (count > 0)
      offset += (size_t)count;
    else if (errno == EFAULT)
      offset = round_up(address + offset + 1, PAGE_BYTES) - address;
    else
      return set_error(REASON_DeviceFailure, "process_vm_readv failed: %s",
                       strerror(errno));
  }
  return true;
}

bool is_mapped(struct interval range) {
  uint64_t first_page = round_down(range.begin, PAGE_BYTES);
  return syscall(SYS_msync, first_page, range.end - first_page,
                 (long)MS_ASYNC) == 0;
}

// Returns zero if the word is unreadable.
static uint64_t probe_word(uint64_t address) {
  uint64_t word = 0;
  return read_mapped_prefix(&word, address, sizeof word) == sizeof word ? word
                                                                        : 0;
}

// In glibc, the word before a block is its chunk's size, with flags in the low
// bits. malloc_usable_size would trust that word, and could fault.
uint64_t guess_heap_block_size(uint64_t address) {
  enum { ALIGNMENT = 16, WORD_BYTES = 8, FLAG_MASK = 7 };
  enum { PREVIOUS_IN_USE = 1, IS_MAPPED = 2 };
  uint64_t header = address % ALIGNMENT ? 0 : probe_word(address - WORD_BYTES);
  uint64_t size = header & ~(uint64_t)FLAG_MASK;
  if (size <= ALIGNMENT || size % ALIGNMENT || size >> POLYLIFT_WINDOW_SHIFT)
    return 0;
  if (header & IS_MAPPED)
    return (address - ALIGNMENT + size) % PAGE_BYTES ? 0 : size - ALIGNMENT;
  uint64_t next_header = probe_word(address - WORD_BYTES + size);
  return next_header % ALIGNMENT <= FLAG_MASK &&
                 (next_header & PREVIOUS_IN_USE) &&
                 !(next_header >> POLYLIFT_WINDOW_SHIFT)
             ? size - WORD_BYTES
             : 0;
}

const void *polylift_probe_address(const void *address, size_t bytes) {
  alignas(16) static const char zeros[16];
  char copy[sizeof zeros];
  int saved_errno = errno;
  long count = read_mapped_prefix(copy, (uintptr_t)address, bytes);
  // If the system call is forbidden, zeros could replace a readable value.
  if (count < 0 && errno != EFAULT)
    exit_with_error("process_vm_readv failed: %s", strerror(errno));
  errno = saved_errno;
  return count == (long)bytes ? address : zeros;
}
