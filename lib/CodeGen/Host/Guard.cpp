// Emits the code that a region adds to its own function: the hoisted
// invariants, one comparison, one call, and the phis that merge the device's
// results with the loop's.
#include "CodeGen/Host/HostBuilder.h"
#include "CodeGen/Host/RegionFunction.h"
#include "Frontend/MathCalls.h"
#include "Model/MultiplyAdd.h"
#include "Support/Attributes.h"
#include "Support/Options.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include <cmath>

using namespace llvm;

namespace polylift {
namespace {

/// The inline cost of a guard's calls roughly cancels that of the rest of the
/// guard, so that inlining decisions do not change.
constexpr StringLiteral InlineCost = "call-inline-cost",
                        GuardInlineBonus = "-25";

class GuardWriter {
public:
  GuardWriter(const Model &M, const Numbering &Numbers, BasicBlock *Before)
      : M(M), Numbers(Numbers),
        B(Before, M, [this](Value *V) { return hoist(V); }) {
    B.SetCurrentDebugLocation(M.Nest.getStartLoc());
  }

  PHINode *write(const Plan &P, const RegionFunction &Region,
                 BasicBlock *Preheader, bool MayGainFma,
                 Value *PrecedingOutcome);

private:
  Value *hoist(Value *V);
  bool isStatementInput(Value *V) const {
    return any_of(M.Statements, [&](const Statement &S) {
      return is_contained(S.Inputs, M.Representatives.lookup_or(V, V));
    });
  }
  Value *getSafePreloadAddress(LoadInst &Load, Value *Address);
  Int emitWorkThresholdCheck(ArrayRef<CostTerm> Work);
  void emitUnlikelyBranch(Value *Condition, BasicBlock *Unlikely,
                          BasicBlock *Likely) {
    B.CreateCondBr(Condition, Unlikely, Likely,
                   MDBuilder(B.getContext()).createUnlikelyBranchWeights());
  }
  /// Keeps a call that takes the scalar slots from blocking inlining or tail
  /// calls.
  Value *annotateCall(CallInst *Call, unsigned SlotsArgumentIndex) {
    Call->addFnAttr(
        Attribute::get(B.getContext(), InlineCost, GuardInlineBonus));
    Call->getCalledFunction()->addParamAttr(
        SlotsArgumentIndex,
        Attribute::getWithCaptureInfo(B.getContext(), CaptureInfo::none()));
    return Call;
  }
  void mergeResults(BasicBlock *Done, Value *ScalarSlots, Value *Outcome,
                    Value *Descriptor);

  const Model &M;
  const Numbering &Numbers;
  HostBuilder B;
  DenseMap<Value *, Value *> Hoisted;
};

/// Returns `Address`, or the address of zeros if the nest may skip the load and
/// `Address` may be invalid.
Value *GuardWriter::getSafePreloadAddress(LoadInst &Load, Value *Address) {
  const Preload &Info = M.Preloads.find(&Load)->second;
  if (Info.Context.is_null())
    return callRuntime(
        B, runtime::polylift_probe_address,
        {Address,
         B.getInt64(Load.getDataLayout().getTypeStoreSize(Load.getType()))});
  if (makeParameterUniverse().is_subset(Info.Context).is_true())
    return Address;
  Value *IsExecuted = B.emitSetCondition(Info.Context);
  for (const RangeCheck &Check :
       ArrayRef(M.RangeChecks).take_front(Info.PrecedingCheckCount))
    IsExecuted = B.CreateAnd(IsExecuted, B.emitRangeCheck(Check));
  auto *Zeros = cast<GlobalVariable>(
      createStringConstant(B.getModule(), std::string(8, '\0')));
  Zeros->setAlignment(std::max(Load.getAlign(), Align(8)));
  return B.CreateSelect(IsExecuted, Address, Zeros);
}

Value *GuardWriter::hoist(Value *V) {
  V = M.Representatives.lookup_or(V, V);
  if (isa<Constant>(V))
    return V;
  if (Value *Known = Hoisted.lookup(V))
    return Known;
  Value *Result = V;
  if (!M.Nest.isLoopInvariant(V)) {
    Instruction *Copy = cast<Instruction>(V)->clone();
    Copy->dropUBImplyingAttrsAndMetadata({LLVMContext::MD_tbaa});
    Copy->dropPoisonGeneratingAnnotations();
    for (Use &Operand : Copy->operands())
      Operand.set(hoist(Operand));
    if (auto *Load = dyn_cast<LoadInst>(V))
      Copy->setOperand(0, getSafePreloadAddress(*Load, Copy->getOperand(0)));
    if (Copy->isIntDivRem()) {
      // Where the division would trap, the nest does not execute it, so any
      // safe divisor is correct.
      Int Divisor = B.wrap(Copy->getOperand(1));
      Value *Minimum = B.getInt(
          APInt::getSignedMinValue(Copy->getType()->getScalarSizeInBits()));
      Int Traps = Divisor.equals(0);
      if (Copy->getOpcode() == Instruction::SDiv ||
          Copy->getOpcode() == Instruction::SRem)
        Traps = Traps | (Divisor.equals(-1) &
                         B.wrap(Minimum).equals(B.wrap(Copy->getOperand(0))));
      Copy->setOperand(1,
                       Traps.select(Divisor.getConstantOfSameType(1), Divisor));
    }
    Result = B.Insert(Copy);
  }
  // A value that the nest never uses may be poison.
  if (!V->getType()->isPointerTy())
    Result = B.CreateFreeze(Result);
  return Hoisted[V] = Result;
}

/// Emits an approximate test in as few instructions as possible, since the
/// shortest loops pay for it. Either result is safe if the nest does not run or
/// does not terminate.
Int GuardWriter::emitWorkThresholdCheck(ArrayRef<CostTerm> Work) {
  double Minimum = 1 << (POLYLIFT_THRESHOLD_COUNT - 1);
  for (const CostTerm &Term : Work)
    Minimum = std::min(Minimum, Term.Factor);
  int Unit = std::ilogb(std::max(Minimum, 1.0));

  Value *Total = B.getLiteral(0);
  for (const CostTerm &Term : Work) {
    double Units = std::clamp(std::ldexp(Term.Factor, -Unit), 1.0, 1e9);
    Value *Product = B.getLiteral(static_cast<int64_t>(Units));
    for (const isl::pw_aff &Extent : Term.Extents)
      Product = B.CreateMul(Product, B.evaluate(Extent));
    if (Work.size() > 1)
      Product = B.emitSetCondition(Term.Context)
                    .select(B.wrap(Product), B.getLiteral(0));
    Total = B.CreateAdd(Total, Product);
  }
  Value *Thresholds = declareRuntimeVariable(
      B.getModule(), runtime::polylift_min_work_threshold);
  LoadInst *Threshold = B.CreateLoad(
      B.getInt32Ty(), B.getFieldAddress(Thresholds, Unit * sizeof(int32_t)));
  Threshold->setNoSanitizeMetadata();
  return B.wrap(B.CreateFreeze(Total)) >= B.wrap(Threshold);
}

void GuardWriter::mergeResults(BasicBlock *Done, Value *ScalarSlots,
                               Value *Outcome, Value *Descriptor) {
  BasicBlock *Join = M.Exit->splitBasicBlock(M.Exit->getFirstNonPHIIt());
  M.Exit->getTerminator()->eraseFromParent();
  ArrayRef<const Array *> Results =
      Numbers.ScalarSlots.getArrayRef().take_front(Numbers.ResultCount);
  SmallVector<std::pair<PHINode *, PHINode *>, 4> Merges;
  B.SetInsertPoint(Done);
  for (PHINode &FromLoop : M.Exit->phis()) {
    const auto *Scalar = find_if(Results, [&](const Array *A) {
      return is_contained(A->LiveOutPhis, &FromLoop);
    });
    Value *FromDevice =
        Scalar == Results.end()
            ? hoist(FromLoop.getIncomingValue(0))
            : B.fromBits(B.CreateLoad(
                             B.getInt64Ty(),
                             B.getFieldAddress(ScalarSlots,
                                               8 * (Scalar - Results.begin()))),
                         FromLoop.getType());
    PHINode *Merged = PHINode::Create(FromLoop.getType(), 2, FromLoop.getName(),
                                      Join->begin());
    FromLoop.replaceAllUsesWith(Merged);
    Merged->addIncoming(FromDevice, Done);
    Merges.emplace_back(Merged, &FromLoop);
  }
  B.CreateBr(Join);

  B.SetInsertPoint(M.Exit);
  BasicBlock *Monitored = B.addBlock();
  emitUnlikelyBranch(B.wrap(Outcome).equals(POLYLIFT_MONITORED), Monitored,
                     Join);
  B.SetInsertPoint(Monitored);
  for (auto [Index, Scalar] : enumerate(Results))
    B.CreateStore(B.toBits(Scalar->LiveOutPhis.front()),
                  B.getFieldAddress(ScalarSlots, 8 * Index));
  annotateCall(
      callRuntime(B, runtime::polylift_end_cpu_loop, {Descriptor, ScalarSlots}),
      1);
  B.CreateBr(Join);
  for (auto [Merged, FromLoop] : Merges)
    for (BasicBlock *From : {M.Exit, Monitored})
      Merged->addIncoming(FromLoop, From);
}

PHINode *GuardWriter::write(const Plan &P, const RegionFunction &Region,
                            BasicBlock *Preheader, bool MayGainFma,
                            Value *PrecedingOutcome) {
  BasicBlock *Entry = B.GetInsertBlock();
  if (PrecedingOutcome) {
    BasicBlock *Next = B.addBlock();
    emitUnlikelyBranch(B.wrap(PrecedingOutcome).equals(POLYLIFT_CHECK_FAILED),
                       Next, Preheader);
    B.SetInsertPoint(Next);
  }
  Int HasEnoughWork = emitWorkThresholdCheck(P.Work);
  if (MayGainFma)
    HasEnoughWork = HasEnoughWork & B.wrap(emitIsUnfused(B));
  BasicBlock *GuardBlock = B.GetInsertBlock(), *Done = B.addBlock(),
             *OffloadBlock = B.addBlock();
  emitUnlikelyBranch(HasEnoughWork, OffloadBlock, Preheader);

  B.SetInsertPoint(OffloadBlock);
  Value *IsRewritten = emitPowerRewriteCheck(B, M.Nest, [&](Value *V) {
    return isStatementInput(V) ? hoist(V) : nullptr;
  });
  if (IsRewritten) {
    BasicBlock *Next = B.addBlock();
    emitUnlikelyBranch(IsRewritten, Preheader, Next);
    B.SetInsertPoint(Next);
  }
  Value *ScalarSlots = B.allocateBytes(8 * Numbers.ScalarSlots.size());
  SmallVector<Value *, 16> Arguments = {ScalarSlots};
  for (Value *V : Region.Arguments)
    Arguments.push_back(hoist(V));
  Value *OffloadOutcome = annotateCall(B.CreateCall(Region.Code, Arguments), 0);
  B.CreateCondBr(B.wrap(OffloadOutcome).equals(POLYLIFT_DONE), Done, Preheader);

  PHINode *Outcome =
      PHINode::Create(B.getInt32Ty(), 2, "outcome", Preheader->begin());
  Outcome->addIncoming(B.getInt32(POLYLIFT_NOT_RUN), GuardBlock);
  if (PrecedingOutcome)
    Outcome->addIncoming(B.getInt32(POLYLIFT_NOT_RUN), Entry);
  if (IsRewritten)
    Outcome->addIncoming(B.getInt32(POLYLIFT_NOT_RUN), OffloadBlock);
  Outcome->addIncoming(OffloadOutcome, B.GetInsertBlock());
  mergeResults(Done, ScalarSlots, Outcome, Region.Descriptor);
  return Outcome;
}

} // namespace

Expected<PHINode *> insertOffload(Model &M, const Plan &P,
                                  const DeviceCode &Device,
                                  const NestSource &Source,
                                  PassRunner &Optimizer) {
  Numbering Numbers(M);
  // The program changes from here on, so isl must not hit its limit. The
  // remaining work only generates code for sets that are already computed.
  if (Error Err = checkWorkLimit())
    return Err;
  IslScope::removeWorkLimit();

  RegionFunction Region = generateRegion(M, P, Device, Numbers, Source);
  Optimizer.run(*Region.Code, "early-cse,dce");
  if (options::Dump.isSet(options::Stage::Host))
    errs() << *Region.Code;
  if (Error Err = checkWorkLimit())
    return Err;
  BasicBlock *Before = M.Nest.getLoopPreheader();
  BasicBlock *Preheader = Before->splitBasicBlock(Before->getTerminator());
  Before->getTerminator()->eraseFromParent();
  bool MayGainFma = Source.IsPreLink && !M.HostHasFma && hasMultiplyAdd(M.Nest);
  PHINode *Outcome =
      GuardWriter(M, Numbers, Before)
          .write(P, Region, Preheader, MayGainFma, Source.PrecedingOutcome);
  for (Loop *L : M.Nest.getLoopsInPreorder())
    addStringMetadataToLoop(L, FallbackLoop.data(), 1);
  return Outcome;
}

} // namespace polylift
