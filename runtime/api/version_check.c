// Explains why code from another version of PolyLift does not link or run.
// Symbol names carry POLYLIFT_ABI_VERSION, so such code never reaches this
// runtime's functions.
#include "polylift/abi.h"
#include "support/error.h"

#include <dlfcn.h>

#define MISMATCH_MESSAGE                                                       \
  "this file was compiled by another version of PolyLift; recompile it"

static_assert(POLYLIFT_ABI_VERSION <= 9, "extend the list of versions below");

// GNU ld and gold print a .gnu.warning.SYMBOL section beside each reference to
// SYMBOL. Every file with a region or a clone refers to the work threshold.
__asm__(".macro warn_on_reference symbol\n"
        ".pushsection .gnu.warning.\\symbol\n"
        ".asciz \"" MISMATCH_MESSAGE "\"\n"
        ".popsection\n"
        ".endm\n"
        "warn_on_reference polylift_work_floor\n"
        ".irpc version, 23456789\n"
        ".if \\version != " POLYLIFT_STRINGIZE(
            POLYLIFT_ABI_VERSION) "\n"
                                  "warn_on_reference "
                                  "polylift_min_work_threshold_abi_v\\version\n"
                                  ".endif\n"
                                  ".endr");

// A shared library of ABI version 1 names no SOVERSION, so the loader gives it
// this runtime. These symbols take it as far as its first call, which reports
// the mismatch.
int32_t polylift_work_floor[POLYLIFT_THRESHOLD_COUNT];
thread_local int polylift_engaged;

[[noreturn]] void polylift_begin(void) {
  Dl_info caller = {.dli_fname = "a library"};
  dladdr(__builtin_return_address(0), &caller);
  exit_with_error("%s: " MISMATCH_MESSAGE, caller.dli_fname);
}
[[noreturn, gnu::alias("polylift_begin")]] void polylift_decline(void);
[[noreturn, gnu::alias("polylift_begin")]] void polylift_peek(void);
