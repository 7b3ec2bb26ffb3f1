#include "math/translation.h"

#include "math/fast_path.h"
#include "math/function.h"
#include "math/samples.h"
#include "support/allocation.h"
#include "support/error.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fpu_control.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <xmmintrin.h>

enum { TYPICAL_SAMPLE_COUNT = 64, WIDE_SAMPLE_COUNT = 64 };

struct translation {
  struct translation *next;
  uint64_t host_address;
  struct math_function function;
};

// The mutex also guards the decoder.
static pthread_mutex_t translations_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct translation *translations;

static const struct math_signature signatures[] = {
#define X(name, arguments, results) {#name, arguments, results},
    POLYLIFT_MATH_FUNCTIONS(X)
#undef X
};

const struct math_signature *find_math_signature(const char *name) {
  for (size_t i = 0; i < COUNT_OF(signatures); i++)
    if (strcmp(signatures[i].name, name) == 0)
      return &signatures[i];
  return nullptr;
}

// The host function is called only with arguments for which the translation
// returns, so the call has no side effect other than on errno.
static bool check_samples(const struct math_signature *signature,
                          struct ir_function *ir, uint64_t host_address,
                          enum sample_kind kind, size_t count) {
  struct ir_register *registers =
      allocate_array(ir->value_count, sizeof *registers);
  bool is_valid = true;
  for (size_t index = 0; is_valid && index < count; index++) {
    uint64_t arguments[POLYLIFT_MATH_MAX_ARGUMENTS];
    generate_sample(signature, kind, index, arguments);
    struct ir_outcome actual = ir_interpret(ir, arguments, registers, nullptr);
    if (actual.bail_out_reason) {
      is_valid =
          kind != SAMPLE_TYPICAL ||
          set_error(REASON_MathNotTranslated, "%s", actual.bail_out_reason);
      continue;
    }
    struct ir_outcome expected =
        call_host_function(signature, host_address, arguments);
    if (!are_outcomes_equivalent(signature, actual, expected))
      is_valid =
          set_error(REASON_MathNotTranslated,
                    "for the first argument %#" PRIx64 " the translation "
                    "returns %#" PRIx64 " with errno %d; expected %#" PRIx64
                    " with errno %d",
                    arguments[0], actual.results[0], actual.error_number,
                    expected.results[0], expected.error_number);
  }
  free(registers);
  return is_valid;
}

// Returns true if `address` is a PLT entry for a function of glibc. That is the
// address of a function that position-dependent code takes.
static bool is_plt_entry_for_glibc(const char *name, uint64_t address) {
  Dl_info info;
  const Elf64_Sym *symbol = nullptr;
  return dladdr1(to_pointer(address), &info, (void **)&symbol,
                 RTLD_DL_SYMENT) &&
         symbol && symbol->st_shndx == SHN_UNDEF &&
         dladdr(dlsym(RTLD_NEXT, name), &info) &&
         (strstr(info.dli_fname, "/libm.so") ||
          strstr(info.dli_fname, "/libc.so"));
}

// A PLT slot is bound by its first call, and flang's runtime calls libm through
// the program's PLT. Other functions are not called before they are translated,
// because a preloaded replacement may have side effects.
static void bind_plt_slots(const struct math_signature *signature,
                           uint64_t host_address) {
  if (!strstr(signature->name, POLYLIFT_MATH_FORTRAN_PREFIX) &&
      !is_plt_entry_for_glibc(signature->name, host_address))
    return;
  for (size_t index = 0; index < count_edge_samples(signature); index++) {
    uint64_t arguments[POLYLIFT_MATH_MAX_ARGUMENTS];
    generate_sample(signature, SAMPLE_EDGE, index, arguments);
    call_host_function(signature, host_address, arguments);
  }
}

// Not inlined, so that no arithmetic moves out of the default environment.
[[gnu::noinline]] static struct ir_function *
lift_and_check(const struct math_signature *signature, uint64_t host_address) {
  bind_plt_slots(signature, host_address);
  struct ir_function *ir = lift_function(signature, host_address);
  // The edge samples also set needs_exact_nan, which add_fast_path reads.
  size_t edge_count = count_edge_samples(signature);
  if (ir &&
      check_samples(signature, ir, host_address, SAMPLE_EDGE, edge_count)) {
    add_fast_path(ir, signature);
    if (check_samples(signature, ir, host_address, SAMPLE_TYPICAL,
                      TYPICAL_SAMPLE_COUNT) &&
        check_samples(signature, ir, host_address, SAMPLE_WIDE,
                      WIDE_SAMPLE_COUNT) &&
        check_samples(signature, ir, host_address, SAMPLE_EDGE, edge_count))
      return ir;
  }
  ir_destroy_function(ir);
  return nullptr;
}

static struct ir_function *
lift_in_default_environment(const struct math_signature *signature,
                            uint64_t host_address) {
  int saved_errno = errno;
  unsigned saved_mxcsr = _mm_getcsr();
  char saved_x87_environment[28];
  fpu_control_t default_control_word = _FPU_DEFAULT;
  __asm__ volatile("fnstenv %0" : "=m"(saved_x87_environment));
  _FPU_SETCW(default_control_word);
  _mm_setcsr(_MM_MASK_MASK);

  struct ir_function *ir = lift_and_check(signature, host_address);
  if (!ir)
    set_error(REASON_MathNotTranslated, "cannot translate `%s`: %s",
              signature->name, last_error.message);

  _mm_setcsr(saved_mxcsr);
  __asm__ volatile("fldenv %0" : : "m"(saved_x87_environment));
  errno = saved_errno;
  return ir;
}

static const struct math_function *
find_or_add_translation(const struct math_signature *signature,
                        uint64_t host_address) {
  for (auto known = translations; known; known = known->next)
    if (known->host_address == host_address &&
        known->function.signature == signature)
      return &known->function;
  const struct ir_function *ir =
      lift_in_default_environment(signature, host_address);
  if (!ir)
    return nullptr;
  struct translation *added = allocate_array(1, sizeof *added);
  *added = (struct translation){
      translations, host_address, {signature, ir, ir_may_bail_out(ir)}};
  translations = added;
  return &added->function;
}

const struct math_function *
translate_math_function(const struct math_signature *signature,
                        uint64_t host_address) {
  pthread_mutex_lock(&translations_mutex);
  const struct math_function *function =
      find_or_add_translation(signature, host_address);
  pthread_mutex_unlock(&translations_mutex);
  return function;
}
