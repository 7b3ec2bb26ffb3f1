// Translates small assembly functions, for the instructions and control flow
// that other versions of libm use, and for code that must be refused.
#include "device_function.h"

#include "support/error.h"

#include <stdlib.h>

enum { SAMPLE_COUNT = 600, SKIPPED = 77 };

enum expectation { TOTAL, PARTIAL, REFUSED };

struct test_case {
  const char *name;
  const char *code;
  enum expectation expectation;
  const char *reason; // A part of the error message, if it is refused.
};

// Each function has two arguments, in xmm0 and xmm1 and also in rax and rcx. It
// returns rax.
#define DEFINE(name, body, ...)                                                \
  __asm__(".pushsection .text\n.intel_syntax noprefix\ncode_" #name ":\n"      \
          "movq rax,xmm0; movq rcx,xmm1; xor edx,edx\n" body "\nret\n"         \
          ".att_syntax\n.popsection");                                         \
  extern const char code_##name[];
#define LIST(name, body, ...) {#name, code_##name, __VA_ARGS__},

// Accumulates conditions in rdx, without changing the flags.
#define SAVE(condition)                                                        \
  ";set" #condition " sil; movzx esi,sil; lea rdx,[rsi+2*rdx]"
#define SAVE_ALL SAVE(o) SAVE(b) SAVE(e) SAVE(a) SAVE(s) SAVE(l) SAVE(g)
#define MIX ";rol rdx,29; xor rax,rdx; xor edx,edx;"
#define FLAGS(instruction) instruction SAVE_ALL MIX
// Fills both lanes of xmm0 and xmm1 with integers, and hashes xmm0 into rax.
#define VECTOR(instructions)                                                   \
  "movq xmm0,rax; movq xmm1,rcx; lea r8,[rax+4*rcx]; pinsrq xmm0,r8,1;"        \
  "sub r8,rcx; pinsrq xmm1,r8,1; mov [rsp-16],rcx; mov "                       \
  "[rsp-8],r8;" instructions ";movq rdx,xmm0" MIX "pextrq rdx,xmm0,1" MIX
// Replaces both arguments by `double` values of moderate magnitude.
#define NUMBERS                                                                \
  "mov rdx,0x87ffffffffffffff; and rax,rdx; and rcx,rdx;"                      \
  "mov rdx,0x3c00000000000000; add rax,rdx; add rcx,rdx; xor edx,edx;"         \
  "movq xmm0,rax; movq xmm1,rcx; mov [rsp-8],rax; mov [rsp-16],rcx;"
// Computes in extended precision, and returns both parts of the result.
#define X87(instructions)                                                      \
  NUMBERS "fld qword ptr [rsp-8]; fld qword ptr [rsp-16];" instructions        \
          ";fst qword ptr [rsp-8]; fsub qword ptr [rsp-8];"                    \
          "fstp qword ptr [rsp-16]; mov rax,[rsp-8]; mov rdx,[rsp-16]" MIX
#define READ_ONLY(data)                                                        \
  ".pushsection .rodata\n.balign 8\n" data "\n.popsection\n"

// clang-format off
#define TEST_CASES(X)                                                          \
  X(sums, FLAGS("add rax,rcx") FLAGS("sub eax,ecx") FLAGS("cmp rax,rcx")       \
    FLAGS("neg rax") FLAGS("cmp rcx,rax; adc rax,rcx")                         \
    FLAGS("cmp ecx,eax; sbb eax,ecx") FLAGS("cmp rcx,rax; inc rax")            \
    FLAGS("cmp rcx,rax; dec eax") FLAGS("cmp rcx,-1"), TOTAL, "")              \
  X(partial_registers, FLAGS("add al,cl") FLAGS("sub ax,cx")                   \
    FLAGS("cmp ah,-3") FLAGS("xor ah,cl") FLAGS("test cl,0x81") "not ch;"      \
    "movsx rdx,cx" MIX "movsx edx,ch" MIX "movsxd rdx,ecx" MIX "xchg eax,ecx;" \
    "sar cl,3; add rax,rcx; cdq" MIX "cqo" MIX "cwde; cdqe", TOTAL, "")        \
  X(shifts, "mov rdx,rax; shl rdx,cl" MIX "mov edx,eax; sar edx,cl" MIX        \
    "shr rax,1" SAVE(c) SAVE(e) MIX "shl eax,7" SAVE(c) SAVE(s) MIX            \
    "shld rax,rcx,cl; shrd rax,rcx,37; ror rax,cl; rorx rdx,rax,9" MIX         \
    "shrx rdx,rax,rcx" MIX "sarx edx,eax,ecx" MIX "shlx rdx,rax,rcx" MIX       \
    "bzhi rdx,rax,rcx" MIX "andn rdx,rax,rcx" MIX, TOTAL, "")                  \
  X(bit_tests, "bt rax,rcx" SAVE(c) MIX "btc rax,63; bts eax,ecx; btr rax,rcx;"\
    "lzcnt rdx,rcx" MIX "tzcnt edx,ecx" MIX "or rcx,512; bsr rdx,rcx" MIX      \
    "bsf rdx,rcx" MIX, TOTAL, "")                                              \
  X(products, "imul rax,rcx" SAVE(o) MIX "imul edx,ecx,-77" MIX "mul rcx" MIX  \
    "imul ecx" MIX "mov rdx,rcx; mulx rdx,rax,rax" MIX                         \
    "shr rcx,20; or rcx,1; div rcx" MIX, TOTAL, "")                            \
  X(shuffles, VECTOR("shufps xmm0,xmm1,0x9c") VECTOR("shufpd xmm0,xmm1,1")     \
    VECTOR("mov [rsp-24],r8; pshufd xmm0,[rsp-24],0x4b")                       \
    VECTOR("unpcklps xmm0,xmm1")                                               \
    VECTOR("vunpckhpd xmm0,xmm1,xmm0") VECTOR("movshdup xmm0,xmm1")            \
    VECTOR("movddup xmm0,[rsp-8]") VECTOR("movhlps xmm0,xmm1")                 \
    VECTOR("movlhps xmm0,xmm1") VECTOR("movhpd xmm0,[rsp-8]")                  \
    VECTOR("movhps [rsp-8],xmm0; movlps xmm0,[rsp-8]")                         \
    VECTOR("insertps xmm0,xmm1,0x91") VECTOR("blendps xmm0,xmm1,6")            \
    VECTOR("movss xmm0,xmm1") VECTOR("vmovsd xmm0,xmm1,xmm0")                  \
    VECTOR("movss xmm0,[rsp-12]") VECTOR("movq xmm0,xmm1")                     \
    VECTOR("vinsertf128 ymm0,ymm0,xmm1,1; vpermilpd ymm0,ymm0,6;"              \
           "vextractf128 xmm0,ymm0,1; vzeroupper"), TOTAL, "")                 \
  X(vector_logic, VECTOR("andnps xmm0,xmm1") VECTOR("paddq xmm0,xmm1")         \
    VECTOR("psubd xmm0,xmm1") VECTOR("vpsrlq xmm0,xmm1,33")                    \
    VECTOR("pslld xmm0,5") VECTOR("pcmpeqd xmm0,xmm1")                         \
    VECTOR("movaps xmm2,xmm1; not r8; movq xmm1,r8; blendvps xmm1,xmm2;"       \
           "movaps xmm0,xmm1") VECTOR("vblendvpd xmm0,xmm0,xmm1,xmm1")         \
    VECTOR("movmskps edx,xmm1" MIX), TOTAL, "")                                \
  X(comparisons, "ucomisd xmm0,xmm1" SAVE_ALL SAVE(p) MIX                      \
    VECTOR("cmpnlepd xmm0,xmm1") VECTOR("vcmpps xmm0,xmm0,xmm1,12")            \
    VECTOR("vcmpsd xmm0,xmm0,xmm1,25") VECTOR("minpd xmm0,xmm1")               \
    VECTOR("maxss xmm0,xmm1"), TOTAL, "")                                      \
  X(conversions, "cvttsd2si edx,xmm0" MIX "cvtsd2si rdx,xmm0" MIX              \
    "cvtsd2si edx,xmm1" MIX "cvttss2si rdx,xmm1" MIX                           \
    VECTOR("cvttpd2dq xmm0,xmm1") VECTOR("cvtdq2pd xmm0,xmm1")                 \
    VECTOR("cvtsi2ss xmm0,rcx") VECTOR("cvtsi2sd xmm0,dword ptr [rsp-8]"),     \
    TOTAL, "")                                                                 \
  X(rounding, NUMBERS "roundsd xmm2,xmm0,9; roundsd xmm3,xmm1,10;"             \
    "roundsd xmm4,xmm1,11; vfnmsub231sd xmm2,xmm3,xmm0; roundsd xmm5,xmm0,4;"  \
    "vfmsub213sd xmm2,xmm4,xmm5; movq rax,xmm2", TOTAL, "")                    \
  X(x87_sum, X87("faddp"), PARTIAL, "")                                        \
  X(x87_product, X87("fmulp"), PARTIAL, "")                                    \
  X(x87_quotient, X87("fxch; fdivrp"), PARTIAL, "")                            \
  X(x87_cancellation, X87("fld st(1); fdiv st,st(1); fmulp; fsubp"), PARTIAL, "")\
  X(loop_with_swap, "mov r8d,eax; and r8d,31;"                                 \
    "1: xchg rax,rcx; dec r8d; jns 1b", TOTAL, "")                             \
  X(irreducible_loop, "mov r8d,eax; and r8d,15; test cl,1; jz 2f;"             \
    "1: add rax,rcx; 2: rol rax,3; dec r8d; jns 1b", TOTAL, "")                \
  X(indexed_stack, "mov [rsp-16],rax; mov [rsp-8],rcx; and eax,1; and ecx,1;"  \
    "not qword ptr [rsp+8*rax-16]; mov rax,[rsp+8*rcx-16]", TOTAL, "")         \
  X(jump_table, READ_ONLY("9: .long 1f-9b, 2f-9b, 3f-9b, 1f-9b")               \
    "and ecx,3; lea r8,[rip+9b]; movsxd rcx,dword ptr [r8+4*rcx]; add rcx,r8;" \
    "jmp rcx; 1: inc rax; 2: neg rax; 3:", TOTAL, "")                          \
  X(narrow_table, READ_ONLY("9: .byte 1, 200, 3, 4, 5, 6, 7, 255, 9, 8, 7, 6") \
    "and ecx,1; lea r8,[rip+9b]; movsx eax,byte ptr [r8+rcx];"                 \
    "movzx edx,word ptr [r8+2*rcx+4]" MIX "mov rdx,[r8+4*rcx]" MIX, TOTAL, "") \
  X(speculative_load, READ_ONLY("9: .quad 11, 22, 33, 44")                     \
    "lea r8,[rip+9b]; test cl,1; jz 1f; and ecx,3; 1: cmp rcx,3; ja 2f;"       \
    "mov rax,[r8+8*rcx]; 2:", TOTAL, "")                                       \
  X(melded_loads, READ_ONLY("9: .quad 2, 3, 5, 7, 11, 13, 17, 19, 23, 29")     \
    "lea r8,[rip+9b]; mov edx,ecx; and edx,3; test rax,rax; js 1f;"            \
    "imul rax,[r8+8*rdx+8]; add rax,[r8+8*rdx]; jmp 2f;"                       \
    "1: neg rdx; imul rax,[r8+8*rdx+72]; add rax,[r8+8*rdx+64]; 2:", TOTAL, "")\
  X(melded_divisions, NUMBERS "ucomisd xmm0,xmm1; ja 1f; addsd xmm0,xmm1;"     \
    "divsd xmm0,xmm1; mulsd xmm0,xmm1; jmp 2f; 1: divsd xmm1,xmm0;"            \
    "subsd xmm0,xmm1; 2: movq rax,xmm0", TOTAL, "")                            \
  X(cold_path, "mov rdx,rax; shr rdx,52; and edx,0x7ff; test cl,1; jz 2f;"     \
    "cmp edx,1040; jb 1f; rol rcx,7; 1: add rax,rcx; 2: xor rax,rcx", TOTAL, "")\
  X(rare_instruction, "test rax,rax; jnz 1f; rdtsc; 1:", PARTIAL, "")          \
  X(common_instruction, "rdtsc", REFUSED, "`rdtsc` at the program+0x")         \
  X(variable_read, "mov rax,[rip+call_count]", REFUSED, "reads writable")      \
  X(variable_write, "mov [rip+call_count],rax", REFUSED, "outside its stack")  \
  X(rounding_mode, "mov dword ptr [rsp-4],0x7f80; ldmxcsr [rsp-4]", REFUSED,   \
    "changes the floating-point mode")                                         \
  X(exception_flags, "stmxcsr [rsp-4]; mov eax,[rsp-4]", REFUSED,              \
    "depends on flags")                                                        \
  X(parity_flag, "test al,al; jp 1f; inc rax; 1:", REFUSED, "not modelled")    \
  X(recursion, "call code_recursion", REFUSED, "nested too deeply")            \
  X(infinite_loop, "1: jmp 1b", REFUSED, "does not terminate")                 \
  X(wrong_translation, "mov rax,rsp", REFUSED, "the translation returns")
// clang-format on

[[gnu::used]] static uint64_t call_count;

TEST_CASES(DEFINE)
static const struct test_case test_cases[] = {TEST_CASES(LIST)};

static const struct math_signature signature = {"test", "dd", "l"};

// Returns how many divisions the translation of `code` contains.
static size_t count_divisions(const char *code) {
  const struct ir_function *ir =
      translate_math_function(&signature, (uintptr_t)code)->ir;
  ir_block_id *order = ir_order_blocks(ir);
  size_t count = 0;
  for (const ir_block_id *block = order; *block; block++)
    FOR_EACH_VALUE(id, ir, *block)
  count += ir->values[id].opcode == IR_FLOAT_DIVIDE;
  free(order);
  return count;
}

static bool run_case(const struct test_case *test, struct batch *batch) {
  struct device_function function;
  if (!load_device_function(&function, &signature, (uintptr_t)test->code,
                            false)) {
    printf("%s: %s\n", test->name, last_error.message);
    return test->expectation == REFUSED &&
           strstr(last_error.message, test->reason);
  }
  struct comparison comparison = {};
  for (enum sample_kind kind = 0; kind < SAMPLE_KIND_COUNT; kind++)
    compare_samples(&function, batch, kind, 1000, SAMPLE_COUNT, &comparison);
  return test->expectation == (function.may_bail_out ? PARTIAL : TOTAL) &&
         comparison.mismatch_count == 0 &&
         comparison.bail_out_count < comparison.sample_count / 50;
}

int main(void) {
  if (!__builtin_cpu_supports("bmi2") || !__builtin_cpu_supports("fma"))
    return SKIPPED;
  use_device();
  struct batch batch = create_batch(SAMPLE_COUNT);
  int status = EXIT_SUCCESS;
  for (size_t i = 0; i < COUNT_OF(test_cases); i++)
    if (!run_case(&test_cases[i], &batch)) {
      printf("FAILED: %s\n", test_cases[i].name);
      status = EXIT_FAILURE;
    }
  if (status == EXIT_SUCCESS && count_divisions(code_melded_divisions) != 1) {
    puts("FAILED: melded_divisions has several divisions; expected 1");
    status = EXIT_FAILURE;
  }
  // Code that is refused must never have been called.
  return call_count == 0 ? status : EXIT_FAILURE;
}
