// Hooks for allocation. Freed memory is invalidated, since a later write-back
// would corrupt its next owner. Memory that is allocated with contents is
// invalidated too, since the device's copy of an array also covers the gaps
// around it.
#include "execution/program.h"
#include "hooks/instrumentation.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// A program's own allocator is uninstrumented, and only it knows the size
// of its blocks.
static bool is_malloc_standard;
static bool is_new_standard;

static void identify_allocators(void) {
  // Every form of operator new and delete that has a hook.
  static const char *const operators[] = {"_Znwm",
                                          "_Znam",
                                          "_ZdlPv",
                                          "_ZdaPv",
                                          "_ZdlPvm",
                                          "_ZdaPvm",
                                          "_ZnwmSt11align_val_t",
                                          "_ZnamSt11align_val_t",
                                          "_ZdlPvSt11align_val_t",
                                          "_ZdaPvSt11align_val_t",
                                          "_ZdlPvmSt11align_val_t",
                                          "_ZdaPvmSt11align_val_t"};
  int saved_errno = errno;
  const void *heap_library =
      program_find_library((const void *)malloc_usable_size);
  const void *cxx_library =
      program_find_symbol_library("_ZSt17__throw_bad_allocv");
  is_malloc_standard =
      heap_library &&
      program_find_library((const void *)malloc) == heap_library &&
      program_find_library((const void *)free) == heap_library;
  is_new_standard = is_malloc_standard;
  for (size_t i = 0; i < sizeof operators / sizeof *operators; i++) {
    const void *library = program_find_symbol_library(operators[i]);
    is_new_standard &=
        library && (library == cxx_library || library == heap_library);
  }
  errno = saved_errno;
}

// Returns whether data is still on the device.
static bool enter_allocator(const char *cause, const bool *is_standard) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!may_have_resident_data())
    return false;
  pthread_once(&once, identify_allocators);
  if (!*is_standard)
    polylift_on_uninstrumented_code(cause);
  return *is_standard;
}

void polylift_on_malloc(const char *cause) {
  enter_allocator(cause, &is_malloc_standard);
}

void polylift_on_free(const char *cause, void *block) {
  if (block && enter_allocator(cause, &is_malloc_standard))
    polylift_invalidate_range(block, malloc_usable_size(block));
}

void polylift_on_realloc(const char *cause, void *block) {
  if (enter_allocator(cause, &is_malloc_standard) && block)
    prepare_host_write(block, malloc_usable_size(block));
}

// When operator new fails it calls the program's handler and throws, with no
// hook on either path. A trial allocation predicts that failure.
void polylift_on_new(const char *cause, size_t bytes) {
  if (!enter_allocator(cause, &is_new_standard))
    return;
  int saved_errno = errno;
  void *volatile trial = malloc(bytes);
  errno = saved_errno;
  if (!trial)
    polylift_on_uninstrumented_code(cause);
  free(trial);
}

void polylift_on_delete(const char *cause, void *block) {
  if (block && enter_allocator(cause, &is_new_standard))
    polylift_invalidate_range(block, malloc_usable_size(block));
}

// Other mappings can alias or replace memory that is already in use.
void polylift_on_mmap(const char *cause, int64_t flags) {
  if (!(flags & MAP_ANONYMOUS) || (flags & (MAP_FIXED | MAP_SHARED)))
    polylift_on_uninstrumented_code(cause);
}

// Writes back, since the contents may persist in a file or in another process.
void polylift_on_munmap(void *address, size_t bytes) {
  size_t page = (size_t)getpagesize();
  polylift_on_write(address, (bytes + page - 1) / page * page);
}

void polylift_after_allocation(void *block, size_t count, size_t size) {
  if (!may_have_resident_data())
    return;
  if (block && block != MAP_FAILED) {
    polylift_invalidate_range(block, count * size);
  } else if (block || errno == ENOMEM) {
    // The failure's errno is later than any kernel's.
    int error_number = errno;
    polylift_on_errno_write();
    errno = error_number;
  }
}
