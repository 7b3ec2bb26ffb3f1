#include "Target/NVPTX/NVPTXTargetInfo.h"
#include "Support/Emitter.h"
#include "Target/NVPTX/Ptx.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace polylift::nvptx {
namespace {

constexpr unsigned WarpSize = 32;

constexpr char GridBarrierSource[] =
#include "GridBarrier.inc"
    ;

class NVPTXTargetInfo final : public TargetInfo {
public:
  /// `PtxFeature` selects the oldest PTX version that supports the
  /// architecture, so that old drivers accept the image.
  NVPTXTargetInfo(StringRef Name, unsigned Version, StringRef PtxFeature,
                  unsigned MaxSharedBytes)
      : TargetInfo({.Name = Name,
                    .Format = POLYLIFT_IMAGE_PTX,
                    .Version = Version,
                    .WarpSize = WarpSize,
                    .MaxSharedBytes = MaxSharedBytes,
                    .MaxConstantBytes = 64 * 1024,
                    .MaxParameterBytes = 4000,
                    .HasAsyncCopy = Version >= 80,
                    .HasMatrixMultiply = Version >= 90}),
        PtxFeature(PtxFeature) {}

  unsigned getAddressSpace(MemorySpace Space) const override {
    switch (Space) {
    case MemorySpace::Global:
      return NVPTXAS::ADDRESS_SPACE_GLOBAL;
    case MemorySpace::Shared:
      return NVPTXAS::ADDRESS_SPACE_SHARED;
    case MemorySpace::Constant:
      return NVPTXAS::ADDRESS_SPACE_CONST;
    }
    llvm_unreachable("unknown memory space");
  }

  Value *emitThreadIndex(IRBuilderBase &B) const override {
    return B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_tid_x, {});
  }

  Value *emitBlockIndex(IRBuilderBase &B) const override {
    return B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_ctaid_x, {});
  }

  Value *emitBlockCount(IRBuilderBase &B) const override {
    return B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_nctaid_x, {});
  }

  void emitBarrier(IRBuilderBase &B) const override {
    B.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all,
                      {B.getInt32(0)});
  }

  Value *emitBarrierOr(IRBuilderBase &B, Value *Condition) const override {
    return B.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_red_or_aligned_all,
                             {B.getInt32(0), Condition});
  }

  void emitGridBarrier(Emitter &E, Value *State) const override {
    // The parser needs value names, which clang's context discards.
    LLVMContext &Context = E.getContext();
    bool DiscardsNames = Context.shouldDiscardValueNames();
    Context.setDiscardValueNames(false);
    SMDiagnostic Diagnostic;
    std::unique_ptr<Module> Library =
        parseAssemblyString(GridBarrierSource, Diagnostic, Context);
    Context.setDiscardValueNames(DiscardsNames);
    assert(Library && "GridBarrier.ll does not parse");
    E.inlineCopy(*Library->getFunction("polylift_grid_barrier"),
                 {State, /*is_low_latency=*/E.getTrue()},
                 [](Instruction &, const Instruction &) {});
  }

  SyncScope::ID getDeviceScope(LLVMContext &Context) const override {
    return Context.getOrInsertSyncScopeID("device");
  }

  Value *emitShuffle(IRBuilderBase &B, Value *V, Value *Lane) const override {
    return B.CreateIntrinsic(
        Intrinsic::nvvm_shfl_sync_idx_i32,
        {B.getInt32(~0U), V, Lane, B.getInt32(WarpSize - 1)});
  }

  Value *getSharedMemory(Module &Code) const override {
    Type *Bytes = ArrayType::get(Type::getInt8Ty(Code.getContext()), 0);
    return Code.getOrInsertGlobal("shared", Bytes, [&] {
      auto *Shared = new GlobalVariable(
          Code, Bytes, false, GlobalValue::ExternalLinkage, nullptr, "shared",
          nullptr, GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_SHARED);
      Shared->setAlignment(Align(16));
      return Shared;
    });
  }

  void emitAsyncCopy(IRBuilderBase &B, Value *Destination, Value *Source,
                     unsigned Bytes) const override {
    assert(getProperties().HasAsyncCopy && (Bytes == 8 || Bytes == 16));
    B.CreateIntrinsic(
        Bytes == 8 ? Intrinsic::nvvm_cp_async_ca_shared_global_8
                   : Intrinsic::nvvm_cp_async_cg_shared_global_16,
        {Destination, B.CreateAddrSpaceCast(
                          Source, B.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL))});
  }

  void emitAsyncWait(IRBuilderBase &B, unsigned Pending) const override {
    B.CreateIntrinsic(Intrinsic::nvvm_cp_async_commit_group, {});
    B.CreateIntrinsic(Intrinsic::nvvm_cp_async_wait_group,
                      {B.getInt32(Pending)});
  }

  Values emitMatrixMultiplyAdd(IRBuilderBase &B, ArrayRef<Value *> Rows,
                               ArrayRef<Value *> Columns,
                               ArrayRef<Value *> Sums) const override {
    assert(getProperties().HasMatrixMultiply);
    SmallVector<Value *, 10> Operands(Rows);
    append_range(Operands, Columns);
    append_range(Operands, Sums);
    Value *Packed =
        B.CreateIntrinsic(Intrinsic::nvvm_mma_m16n8k8_row_col_f64, Operands);
    Values Result;
    for (unsigned Index = 0; Index < Sums.size(); ++Index)
      Result.push_back(B.CreateExtractValue(Packed, Index));
    return Result;
  }

  Value *emitApproximateReciprocal(IRBuilderBase &B, Value *V) const override {
    return B.CreateIntrinsic(V->getType()->isFloatTy()
                                 ? Intrinsic::nvvm_rcp_approx_ftz_f
                                 : Intrinsic::nvvm_rcp_approx_ftz_d,
                             {V});
  }

  std::unique_ptr<Module> createModule(LLVMContext &Context) const override {
    return createDeviceModule(Context);
  }

  void markKernel(Function &F, unsigned Threads,
                  unsigned BlocksPerProcessor) const override {
    F.setLinkage(GlobalValue::ExternalLinkage);
    F.setCallingConv(CallingConv::PTX_Kernel);
    F.setConvergent();
    F.addFnAttr("nvvm.maxntid", utostr(Threads));
    if (BlocksPerProcessor)
      F.addFnAttr("nvvm.minctasm", utostr(BlocksPerProcessor));
  }

  Expected<std::string> emitImage(Module &Code) const override {
    return compileToPtx(Code, getProperties().Name, PtxFeature);
  }

private:
  StringRef PtxFeature;
};

} // namespace

ArrayRef<const TargetInfo *> getArchitectures() {
  static const NVPTXTargetInfo Turing("sm_75", 75, "+ptx63", 64 * 1024);
  static const NVPTXTargetInfo Hopper("sm_90", 90, "+ptx78", 99 * 1024);
  static const TargetInfo *const All[] = {&Turing, &Hopper};
  return All;
}

} // namespace polylift::nvptx
