#include "support/library.h"

#include "support/error.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/auxv.h>

void *open_library(const char *name, int flags) {
  void *(*open)(const char *, int) = nullptr;
  *(void **)&open = dlsym(RTLD_DEFAULT, "dlopen");
  return open ? open(name, flags) : nullptr;
}

bool find_symbol(void *library, const char *library_name, const char *symbol,
                 void **address) {
  *address = dlsym(library, symbol);
  return *address || set_error(REASON_NoDevice, "%s is too old: it lacks %s",
                               library_name, symbol);
}

bool is_fully_static(void) {
  const Elf64_Phdr *headers = (Elf64_Phdr *)to_pointer(getauxval(AT_PHDR));
  for (size_t i = 0; i < getauxval(AT_PHNUM); i++)
    if (headers[i].p_type == PT_INTERP)
      return false;
  return true;
}

void pin_runtime_library(void) {
  Dl_info self;
  if (dladdr((const void *)pin_runtime_library, &self))
    open_library(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}
