// A kernel's faults must be detected and described, and must be sticky.
#include "tests/Test.h"

/// The kernel's parameter points to 64 bytes.
static void checkFault(const std::string &Body, CUresult Code,
                       const std::string &Report, unsigned Threads = 1) {
  startDevice();
  CUdeviceptr Data = upload(std::vector<char>(64));
  checkResult(__FILE__, __LINE__,
              run(loadKernel(makeKernelText(Body)), {1, Threads}, Data), Code);
  CHECK(wasReported(Report));
  checkResult(__FILE__, __LINE__, cuMemAlloc_v2(&Data, 8), Code);
}

TEST(writePastTheEnd) {
  checkFault("mad.wide.u32 l0, r0, 4, l0; st.global.b32 [l0], 0;",
             CUDA_ERROR_ILLEGAL_ADDRESS, "4-byte write of offset 64", 32);
  CHECK(wasReported(
      "'st.global.b32' on line 7 in kernel, block (0,0,0), thread (16,0,0)"));
}

TEST(readBeforeTheStart) {
  checkFault("ld.b8 r1, [l0+-1];", CUDA_ERROR_ILLEGAL_ADDRESS, "offset -1");
}

TEST(nullPointer) {
  checkFault("mov.b64 l1, 0; ld.b32 r1, [l1];", CUDA_ERROR_ILLEGAL_ADDRESS,
             "0x0, which is not device memory");
}

TEST(pastSharedMemory) {
  checkFault(".shared .align 4 .b8 s[16]; ld.shared.b32 r1, [s+16];",
             CUDA_ERROR_ILLEGAL_ADDRESS, "offset 16 in shared memory");
}

TEST(pastLocalMemory) {
  checkFault(".local .b32 a; st.local.b32 [a+4], 0;",
             CUDA_ERROR_ILLEGAL_ADDRESS, "offset 4 in local memory");
}

TEST(wrongStateSpace) {
  checkFault(".shared .b32 s; cvta.shared.u64 l1, s; ld.global.b32 r1, [l1];",
             CUDA_ERROR_ILLEGAL_ADDRESS, "shared memory");
}

TEST(misalignedScalar) {
  checkFault("ld.b64 l1, [l0+4];", CUDA_ERROR_MISALIGNED_ADDRESS,
             "misaligned 8-byte read");
}

TEST(misalignedVector) {
  checkFault("st.v2.b64 [l0+8], {0, 0};", CUDA_ERROR_MISALIGNED_ADDRESS,
             "misaligned 16-byte write");
}

TEST(unknownInstruction) {
  checkFault("frobnicate.b32 r1, r0;", CUDA_ERROR_ILLEGAL_INSTRUCTION,
             "unknown instruction: 'frobnicate.b32'");
}

TEST(unknownModifier) {
  checkFault("add.sideways.s32 r1, r0, r0;", CUDA_ERROR_ILLEGAL_INSTRUCTION,
             "unknown instruction");
}

TEST(instructionNewerThanItsTarget) {
  startDevice();
  CHECK_FAILS(
      run(loadKernel(makeKernelText("cp.async.wait_all;", "", 75)), {}, 0L),
      ILLEGAL_INSTRUCTION);
}

TEST(trap) { checkFault("trap;", CUDA_ERROR_LAUNCH_FAILED, "trap"); }

TEST(divergentBarrier) {
  checkFault("setp.lt.u32 p0, r0, 5; @p0 bar.sync 0; @!p0 bar.sync 0;",
             CUDA_ERROR_LAUNCH_FAILED, "different barriers", 32);
}

TEST(barriersThatCannotComplete) {
  checkFault("shr.u32 r1, r0, 5; bar.sync r1;", CUDA_ERROR_LAUNCH_FAILED,
             "deadlock", 64);
}

TEST(shuffleThatALaneSkips) {
  checkFault("setp.ne.u32 p0, r0, 5; @p0 shfl.sync.idx.b32 r1, r0, 0, 31, -1; "
             "bar.sync 0;",
             CUDA_ERROR_LAUNCH_FAILED, "deadlock", 32);
}

TEST(laneOutsideItsMask) {
  checkFault("bar.warp.sync 1;", CUDA_ERROR_ILLEGAL_INSTRUCTION,
             "the mask leaves out this lane", 2);
}

TEST(mmaInPartOfAWarp) {
  checkFault("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {l1, l2}, {l0}, "
             "{l0}, {l0, l0};",
             CUDA_ERROR_ILLEGAL_INSTRUCTION, "whole warp", 31);
}

TEST(useAfterFree) {
  startDevice();
  CUfunction Kernel = loadKernel(makeKernelText("st.b8 [l0], 1;"));
  CUdeviceptr Data = upload<char>({0});
  CHECK_OK(run(Kernel, {}, Data));
  CHECK_OK(cuMemFree_v2(Data));
  CHECK_FAILS(run(Kernel, {}, Data), ILLEGAL_ADDRESS);
}

TEST(hostPointerOnTheDevice) {
  startDevice();
  char OnHost = 0;
  CHECK_FAILS(run(loadKernel(makeKernelText("st.b8 [l0], 1;")), {}, &OnHost),
              ILLEGAL_ADDRESS);
  CHECK(OnHost == 0);
}
