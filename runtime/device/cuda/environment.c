#include "device/cuda/environment.h"

#include "support/common.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

static char *get_driver_variable(const char *name) {
  char *value = getenv(name);
  return value || strcmp(name, "CUDA_DEVICE_MAX_CONNECTIONS") ? value : "1";
}

// glibc has relocated the entries that hold addresses.
static uint64_t get_dynamic_entry(const struct link_map *library, int64_t tag) {
  for (const ElfW(Dyn) *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag)
      return entry->d_un.d_val;
  return 0;
}

// Returns the address of the entry for `name` in the global offset table, or
// zero.
static uint64_t find_import(const struct link_map *library, const char *name) {
  const char *names = to_pointer(get_dynamic_entry(library, DT_STRTAB));
  const ElfW(Sym) *symbols = (void *)get_dynamic_entry(library, DT_SYMTAB);
  const ElfW(Rela) *imports = (void *)get_dynamic_entry(library, DT_JMPREL);
  size_t count = get_dynamic_entry(library, DT_PLTRELSZ) / sizeof *imports;
  for (size_t i = 0; i < count; i++)
    if (!strcmp(names + symbols[ELF64_R_SYM(imports[i].r_info)].st_name, name))
      return library->l_addr + imports[i].r_offset;
  return 0;
}

void cuda_request_single_queue(void *handle) {
  struct link_map *library = nullptr;
  uint64_t entry = dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0
                       ? find_import(library, "getenv")
                       : 0;
  if (!entry)
    return;
  char *(*replacement)(const char *) = get_driver_variable;
  struct iovec from = {&replacement, sizeof replacement};
  struct iovec to = {to_pointer(entry), sizeof replacement};
  char *page = to_pointer(round_down(entry, PAGE_BYTES));
  // The first attempt fails if the linker has made the table read-only.
  if (process_vm_writev(gettid(), &from, 1, &to, 1, 0) < 0 && errno == EFAULT &&
      mprotect(page, PAGE_BYTES, PROT_READ | PROT_WRITE) == 0) {
    memcpy(to.iov_base, from.iov_base, from.iov_len);
    mprotect(page, PAGE_BYTES, PROT_READ);
  }
}
