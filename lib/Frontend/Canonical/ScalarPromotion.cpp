#include "Frontend/Canonical/ScalarPromotion.h"
#include "Frontend/Canonical/NestRewriter.h"
#include "Model/Preconditions.h"
#include "Support/RuntimeFunctions.h"
#include "llvm/Analysis/BasicAliasAnalysis.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/ScopedNoAliasAA.h"
#include "llvm/Analysis/TypeBasedAliasAnalysis.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace polylift {

constexpr size_t MaxPromotedVariables = 16;

/// Returns true if `Access` loads part of an address, or stores a value of the
/// kind that a loop index has.
static bool isIndexAccess(Instruction *Access) {
  auto *Store = dyn_cast<StoreInst>(Access);
  if (!Store)
    return feedsAddress(Access);
  Value *Stored = Store->getValueOperand();
  if (auto *Increment = dyn_cast<BinaryOperator>(Stored))
    Stored = Increment->getOperand(0);
  return isa<PHINode>(Stored) && feedsAddress(Stored);
}

/// Returns the base of the address of `Access`, and its constant offset.
static std::pair<Value *, int64_t> splitAddress(Value *Access) {
  APInt Offset(64, 0);
  Value *Base =
      getLoadStorePointerOperand(Access)->stripAndAccumulateConstantOffsets(
          cast<Instruction>(Access)->getDataLayout(), Offset, true);
  return {Base, Offset.getSExtValue()};
}

/// Returns false if an alias of `Variable` has no invariant address.
static bool findPossibleAliases(PromotedVariable &Variable, const Loop &Nest,
                                AAResults &Aliases) {
  for (BasicBlock *Block : Nest.blocks())
    for (Instruction &I : *Block) {
      if (!I.mayReadOrWriteMemory() || is_contained(Variable.Accesses, &I) ||
          none_of(Variable.Accesses, [&](Instruction *Access) {
            return isModOrRefSet(
                Aliases.getModRefInfo(&I, MemoryLocation::get(Access)));
          }))
        continue;
      if (!isa<LoadInst, StoreInst>(I) ||
          !Nest.isLoopInvariant(splitAddress(&I).first) ||
          splitAddress(&I).first == Variable.Base)
        return false;
      if (none_of(Variable.PossibleAliases, [&](Instruction *Other) {
            return splitAddress(Other) == splitAddress(&I) &&
                   getLoadStoreType(Other) == getLoadStoreType(&I);
          }))
        Variable.PossibleAliases.push_back(&I);
    }
  return true;
}

SmallVector<PromotedVariable, 2> findPromotableVariables(const Loop &Nest) {
  Function &F = *Nest.getHeader()->getParent();
  MapVector<std::tuple<Value *, int64_t, Type *>, SmallVector<Instruction *, 4>>
      Locations;
  for (BasicBlock *Block : Nest.blocks())
    for (Instruction &I : *Block) {
      if (!isa<LoadInst, StoreInst>(I) || I.isVolatile() || I.isAtomic() ||
          !getLoadStoreType(&I)->isIntOrPtrTy() ||
          getLoadStoreType(&I)->getScalarSizeInBits() > 64)
        continue;
      auto [Base, Offset] = splitAddress(&I);
      if (Nest.isLoopInvariant(Base))
        Locations[{Base, Offset, getLoadStoreType(&I)}].push_back(&I);
    }
  SmallVector<PromotedVariable, 2> Variables;
  for (auto &[Location, Accesses] : Locations)
    if (any_of(Accesses, IsaPred<StoreInst>) && any_of(Accesses, isIndexAccess))
      Variables.push_back({std::get<0>(Location), std::get<1>(Location),
                           std::get<2>(Location), Accesses});
  if (Variables.empty() || Variables.size() > MaxPromotedVariables)
    return {};

  TargetLibraryInfoImpl LibraryTable(F.getParent()->getTargetTriple());
  TargetLibraryInfo Libraries(LibraryTable);
  AssumptionCache Assumptions(F);
  BasicAAResult Basic(F.getDataLayout(), F, Libraries, Assumptions);
  TypeBasedAAResult TypeBased(/*UsingTypeSanitizer=*/false);
  ScopedNoAliasAAResult Scoped;
  AAResults Aliases(Libraries);
  Aliases.addAAResult(Basic);
  Aliases.addAAResult(TypeBased);
  Aliases.addAAResult(Scoped);
  erase_if(Variables, [&](PromotedVariable &Variable) {
    return !findPossibleAliases(Variable, Nest, Aliases);
  });
  return Variables;
}

static Value *emitInvariantAddress(IRBuilderBase &B, Value *Access) {
  auto [Base, Offset] = splitAddress(Access);
  return B.CreatePtrAdd(Base, B.getInt64(Offset));
}

void requireNoAliases(const PromotedVariable &Variable,
                      ValueToValueMapTy &Copies, Function &F) {
  IRBuilder<> B(F.getEntryBlock().getTerminator());
  auto IsBefore = [&](Instruction *Lower, Instruction *Upper) {
    Value *End = B.CreatePtrAdd(emitInvariantAddress(B, Copies[Lower]),
                                B.getInt64(F.getDataLayout().getTypeStoreSize(
                                    getLoadStoreType(Lower))));
    return B.CreateICmpULE(End, emitInvariantAddress(B, Copies[Upper]));
  };
  for (Instruction *Other : Variable.PossibleAliases) {
    Value *IsBelow = IsBefore(Variable.Accesses.front(), Other);
    requireTrue(
        B, B.CreateOr(IsBelow, IsBefore(Other, Variable.Accesses.front())));
  }
}

Value *promoteVariable(const PromotedVariable &Variable,
                       ValueToValueMapTy &Copies, Function &F,
                       BasicBlock &Exit) {
  SmallVector<Instruction *, 4> Accesses;
  for (Instruction *Original : Variable.Accesses)
    Accesses.push_back(cast<Instruction>(Copies[Original]));
  IRBuilder<> B(F.getEntryBlock().getTerminator());
  LoadInst *Initial = B.CreateAlignedLoad(
      Variable.Type, emitInvariantAddress(B, Accesses.front()), Align(1));
  Initial->setMetadata(precondition::Invariant,
                       MDNode::get(F.getContext(), {}));

  SSAUpdater Updater;
  LoadAndStorePromoter Promoter(
      SmallVector<const Instruction *, 4>(Accesses.begin(), Accesses.end()),
      Updater, Variable.Base->getName());
  Updater.AddAvailableValue(&F.getEntryBlock(), Initial);
  // The promoter rewrites this load like the nest's own.
  B.SetInsertPoint(Exit.getTerminator());
  Value *Final = B.CreateFreeze(Accesses.emplace_back(
      B.CreateLoad(Variable.Type, Initial->getPointerOperand())));
  Promoter.run(Accesses);
  Value *Result = cast<Instruction>(Final)->getOperand(0);
  cast<Instruction>(Final)->eraseFromParent();
  return Result;
}

static Value *emitAddress(IRBuilderBase &B, const PromotedVariable &Variable) {
  return B.CreatePtrAdd(Variable.Base, B.getInt64(Variable.Offset));
}

Value *emitProbedLoad(const PromotedVariable &Variable,
                      Instruction *InsertBefore) {
  IRBuilder<> B(InsertBefore);
  const DataLayout &Layout = InsertBefore->getDataLayout();
  Value *Address = emitAddress(B, Variable);
  if (!isDereferenceablePointer(Address, Variable.Type, Layout))
    Address = callRuntime(
        B, runtime::polylift_probe_address,
        {Address, B.getInt64(Layout.getTypeStoreSize(Variable.Type))});
  return B.CreateAlignedLoad(Variable.Type, Address, Align(1));
}

void emitFinalStore(const PromotedVariable &Variable, Value *Final,
                    Instruction *InsertBefore) {
  IRBuilder<> B(InsertBefore);
  if (!isa<AllocaInst>(Variable.Base))
    B.SetInsertPoint(SplitBlockAndInsertIfThen(
        B.CreateFreeze(
            B.CreateICmpNE(Final, emitProbedLoad(Variable, InsertBefore))),
        InsertBefore, false));
  B.CreateAlignedStore(Final, emitAddress(B, Variable), Align(1));
}

} // namespace polylift
