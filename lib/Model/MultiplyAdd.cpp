#include "Model/MultiplyAdd.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace polylift {

std::pair<StringRef, StringRef> getCpuAndFeatures(const Function &F) {
  return {F.getFnAttribute("target-cpu").getValueAsString(),
          F.getFnAttribute("target-features").getValueAsString()};
}

bool targetHasFma(const Function &F) {
  const Triple &Host = F.getParent()->getTargetTriple();
  if (!Host.isX86())
    return Host.isAArch64();
  // flang sets only the CPU attribute; the back end derives the features.
  auto [Cpu, Features] = getCpuAndFeatures(F);
  std::string ErrorMessage;
  std::unique_ptr<MCSubtargetInfo> Subtarget(
      TargetRegistry::lookupTarget(Host, ErrorMessage)
          ->createMCSubtargetInfo(Host, Cpu, Features));
  return Subtarget->checkFeatures("+fma") || Subtarget->checkFeatures("+fma4");
}

static bool isContractibleProduct(const Value *V) {
  return match(V, m_FMul(m_Value(), m_Value())) &&
         cast<Instruction>(V)->hasAllowContract();
}

bool hasMultiplyAdd(const Loop &L) {
  return any_of(L.blocks(), [](const BasicBlock *Block) {
    return any_of(*Block, [](const Instruction &I) {
      return match(&I, m_Intrinsic<Intrinsic::fmuladd>()) ||
             isContractibleProduct(&I);
    });
  });
}

bool isSeparateProduct(const Instruction &Product, const LoopInfo &Loops) {
  // While a body is cloned, `Product` has users that are in no block yet.
  auto IsInBlock = [](const User *U) {
    return cast<Instruction>(U)->getParent();
  };
  return isContractibleProduct(&Product) &&
         (count_if(Product.users(), IsInBlock) > 1 ||
          Loops.getLoopFor(Product.getParent())
              ->hasLoopInvariantOperands(&Product));
}

Value *lowerMultiplyAdd(IRBuilderBase &B, Instruction &I, bool HostHasFma) {
  Value *X = nullptr, *Y = nullptr, *Z = nullptr;
  if (match(&I, m_Intrinsic<Intrinsic::fmuladd>(m_Value(X), m_Value(Y),
                                                m_Value(Z))))
    return HostHasFma ? B.CreateFMA(X, Y, Z)
                      : B.CreateFAdd(B.CreateFMul(X, Y), Z);
  if (!HostHasFma || !I.hasAllowContract())
    return nullptr;
  bool Subtracts = I.getOpcode() == Instruction::FSub;
  if (!Subtracts && I.getOpcode() != Instruction::FAdd)
    return nullptr;
  // Like LLVM's DAG combiner, prefers the first operand's product.
  for (unsigned Index : {0, 1}) {
    Value *Product = I.getOperand(Index);
    if (!isContractibleProduct(Product) || !Product->hasOneUse())
      continue;
    X = cast<Instruction>(Product)->getOperand(0);
    Y = cast<Instruction>(Product)->getOperand(1);
    Z = I.getOperand(1 - Index);
    if (Value *&Negated = Index == 0 ? Z : X; Subtracts)
      Negated = B.CreateFNeg(Negated);
    return B.CreateFMA(X, Y, Z);
  }
  return nullptr;
}

SmallPtrSet<const Function *, 4> findInlinableIntoFma(const Module &Program) {
  DenseMap<std::pair<StringRef, StringRef>, bool> Targets;
  auto HasFma = [&](const Function &F) {
    auto [Entry, IsNew] = Targets.try_emplace(getCpuAndFeatures(F));
    return Entry->second = IsNew ? targetHasFma(F) : Entry->second;
  };
  SetVector<const Function *> Reached;
  for (const Function &F : Program)
    if (!F.isDeclaration() && HasFma(F))
      Reached.insert(&F);
  size_t FmaCount = Reached.size();
  for (size_t Index = 0; Index < Reached.size(); ++Index)
    for (const Instruction &I : instructions(*Reached[Index]))
      if (const auto *Call = dyn_cast<CallBase>(&I);
          Call && Call->getCalledFunction() && !Call->isNoInline())
        Reached.insert(Call->getCalledFunction());
  return {Reached.begin() + static_cast<ptrdiff_t>(FmaCount), Reached.end()};
}

Value *emitIsUnfused(IRBuilderBase &B) {
  // The square of 1 + 2^-30 rounds to 1 + 2^-29.
  Type *Double = B.getDoubleTy();
  auto *Probe = new GlobalVariable(*B.GetInsertBlock()->getModule(), Double,
                                   false, GlobalValue::PrivateLinkage,
                                   ConstantFP::get(Double, 1 + 0x1p-30),
                                   "polylift.fma_probe");
  Probe->setExternallyInitialized(true);
  Value *X = B.CreateLoad(Double, Probe);
  Value *Error =
      B.CreateIntrinsic(Intrinsic::fmuladd, {Double},
                        {X, X, ConstantFP::get(Double, -(1 + 0x1p-29))});
  return B.CreateFCmpOEQ(Error, ConstantFP::getZero(Double));
}

} // namespace polylift
