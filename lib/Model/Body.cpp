#include "Model/Body.h"
#include "Model/General/Allocations.h"
#include "Model/MultiplyAdd.h"
#include "Model/Operations.h"
#include "Model/Speculation.h"

using namespace llvm;

namespace polylift {

BodyBuilder::BodyBuilder(Model &M, NestAnalyses &Info, const ScalarMap &Scalars,
                         const Effect &E, Statement &S)
    : M(M), Info(Info), Scalars(Scalars), E(E), S(S), Builder(*M.BodyModule),
      Entry(Builder.addBlock()) {
  for (unsigned Dim = 0; Dim < S.getDepth(); ++Dim)
    Counters.push_back(new Argument(Entry.getInt64Ty()));
}

Value *BodyBuilder::addAccess(const Access &A) {
  S.Accesses.push_back(A);
  return Pointers.emplace_back(new Argument(Entry.getPtrTy()));
}

Value *BodyBuilder::addScalarAccess(const Value *Scalar, bool IsWrite) {
  Access A;
  A.Target = Scalars.lookup(Scalar);
  A.IsWrite = IsWrite;
  A.Type = Scalar->getType();
  A.Subscripts = {makeConstant(S.Domain, 0)};
  A.Relation = makeMap(S.Domain, A.Subscripts);
  return addAccess(A);
}

Value *BodyBuilder::emitInductionValue(PHINode &Phi, const Induction &Step) {
  Value *Stride = Entry.getInt64(Step.Constant);
  for (auto [V, Scale] : Step.ScaledTerms)
    Stride = Entry.CreateAdd(
        Stride,
        Entry.CreateMul(Entry.CreateSExt(getValue(V), Entry.getInt64Ty()),
                        Entry.getInt64(Scale)));
  Value *Start = getValue(Step.Start);
  Value *Offset = Entry.CreateMul(
      Counters[Info.Evaluator.getDepth(Phi.getParent()) - 1], Stride);
  return Phi.getType()->isPointerTy()
             ? Entry.CreatePtrAdd(Start, Offset)
             : Entry.CreateAdd(Start, Entry.CreateTrunc(Offset, Phi.getType()));
}

Value *BodyBuilder::getVariableAddress(Value *Variable) {
  return addAccess(Info.Arrays.createBaseAddressAccess(Variable, S));
}

Value *BodyBuilder::recomputeValue(Value *V) {
  if (isa<UndefValue>(V))
    return Constant::getNullValue(V->getType());
  if (isa<ConstantData>(V) || isa<ConstantAggregate>(V))
    return V;
  if (Info.Invariants.getDeclaredDepth(V))
    return getVariableAddress(V);
  if (Info.Invariants.contains(V)) {
    S.Inputs.push_back(Info.Invariants.getRepresentative(V));
    return Inputs.emplace_back(new Argument(V->getType()));
  }
  if (Scalars.contains(V))
    return Entry.CreateLoad(V->getType(), addScalarAccess(V, false));
  if (auto *Phi = dyn_cast<PHINode>(V))
    if (std::optional<Induction> Step = Info.Evaluator.matchInduction(*Phi))
      return emitInductionValue(*Phi, *Step);
  return cloneInstruction(*cast<Instruction>(V), Entry);
}

Value *BodyBuilder::getValue(Value *V) {
  if (Value *Found = ValueMap.lookup(V))
    return Found;
  Value *Result = recomputeValue(V);
  return ValueMap[V] = Result;
}

Value *BodyBuilder::emitAccessPointer(Instruction &LoadOrStore,
                                      IRBuilderBase &B) {
  Access A = Info.Arrays.createAccess(&LoadOrStore, S);
  if (A.AddressingMode == Access::Addressing::Element)
    return addAccess(A);
  Value *Original = getLoadStorePointerOperand(&LoadOrStore);
  Value *Address = getValue(Original);
  Value *Root = Info.Invariants.getRootPointer(Original);
  Value *RootCopy = getValue(Root);
  addAccess(A);
  if (A.Target->DeclaredDepth && !M.mayRollBack())
    return Address;
  const DataLayout &Layout = LoadOrStore.getDataLayout();
  if (A.Target->DeclaredDepth)
    return clampAddress(
        B, Address, Layout.getTypeStoreSize(A.Type), RootCopy,
        *cast<AllocaInst>(A.Target->Base)->getAllocationSize(Layout));

  // A row is identified by the table element that its pointer was loaded from.
  Value *Row = ConstantPointerNull::get(B.getPtrTy());
  if (auto *Load = dyn_cast<LoadInst>(RootCopy); Load && !A.Target->Base)
    Row = Load->getPointerOperand();
  return emitHookCall(
      B, hook::TranslateAddress, B.getPtrTy(),
      {RootCopy, Address, Row, B.getInt32(S.Accesses.size() - 1)});
}

void BodyBuilder::rewriteAccess(Instruction &Original, Instruction &Copy,
                                IRBuilderBase &B) {
  Copy.setOperand(Copy.getNumOperands() - 1, emitAccessPointer(Original, B));
  setLoadStoreAlignment(&Copy, S.Accesses.back().getAlignment());
}

Instruction *BodyBuilder::cloneInstruction(Instruction &I, IRBuilderBase &B) {
  Instruction *Copy = I.clone();
  bool IsAccess = isa<LoadInst, StoreInst>(I);
  auto *Call = dyn_cast<CallInst>(Copy);
  for (Use &Operand : drop_end(Copy->operands(), IsAccess || Call ? 1 : 0))
    Operand.set(getValue(Operand));
  if (Call)
    Call->setCalledFunction(M.BodyModule->getOrInsertFunction(
        Call->getCalledFunction()->getName(), Call->getFunctionType(),
        Call->getCalledFunction()->getAttributes()));
  if (isSeparateProduct(I, Info.Loops))
    Copy->setHasAllowContract(false);
  Copy->dropUnknownNonDebugMetadata();
  Copy->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
  if (IsAccess)
    rewriteAccess(I, *Copy, B);
  return B.Insert(Copy);
}

void BodyBuilder::cloneIncomingValues(PHINode &From, PHINode &To) {
  for (auto [Block, Incoming] : zip(From.blocks(), From.incoming_values()))
    if (Block == E.Block || Info.Flow.getEnclosingRegion(Block) == E.Region)
      To.addIncoming(getValue(Incoming),
                     cast<BasicBlock>(ValueMap.lookup(Block)));
}

/// Returns the cloned region's entry block. `Entry` stays unterminated, to
/// receive the values that are defined before the region.
BasicBlock *BodyBuilder::cloneRegion() {
  const NonAffineRegion &Region = *E.Region;
  BasicBlock *RegionEntry = Builder.addBlock();
  ValueMap[Region.Entry] = RegionEntry;
  for (BasicBlock *Block : Region.Blocks)
    ValueMap[Block] = Builder.addBlock();
  IRBuilder<> Exit(Builder.addBlock()), Failure(Builder.addBlock());
  emitHookCall(Failure, hook::BailOut, Failure.getVoidTy(),
               {Failure.getTrue()});
  Failure.CreateRetVoid();

  auto CloneTerminator = [&](BasicBlock *Block) {
    IRBuilder<> B(cast<BasicBlock>(ValueMap[Block]));
    Instruction *Copy = Block->getTerminator()->clone();
    for (Use &Operand : Copy->operands()) {
      auto *Target = dyn_cast<BasicBlock>(Operand);
      Operand.set(Target == Region.Exit ? Exit.GetInsertBlock()
                  : Target && !M.Nest.contains(Target)
                      ? Failure.GetInsertBlock()
                      : getValue(Operand));
    }
    Copy->dropUnknownNonDebugMetadata();
    B.Insert(Copy);
  };

  SmallVector<std::pair<PHINode *, PHINode *>, 8> PhiClones;
  CloneTerminator(Region.Entry);
  for (BasicBlock *Block : Region.Blocks) {
    IRBuilder<> B(cast<BasicBlock>(ValueMap[Block]));
    for (Instruction &I : drop_end(*Block)) {
      if (isWarning(I))
        emitHookCall(B, hook::BailOut, B.getVoidTy(), {B.getTrue()});
      if (isWarning(I) || isHint(I) || isScopedMemoryOperation(I) ||
          Info.Invariants.contains(&I))
        continue;
      auto *Phi = dyn_cast<PHINode>(&I);
      Value *Copy =
          Phi ? PhiClones.emplace_back(Phi, B.CreatePHI(I.getType(), 2)).second
              : cloneInstruction(I, B);
      ValueMap[&I] = Copy;
    }
    CloneTerminator(Block);
  }
  size_t FirstResult = PhiClones.size();
  for (PHINode *Phi : E.Phis)
    PhiClones.emplace_back(Phi, Exit.CreatePHI(Phi->getType(), 2));
  for (auto [From, To] : PhiClones)
    cloneIncomingValues(*From, *To);
  for (auto [From, To] : drop_begin(PhiClones, FirstResult))
    Exit.CreateStore(To, addScalarAccess(From, true));
  Exit.CreateRetVoid();
  if (pred_empty(Failure.GetInsertBlock()))
    Failure.GetInsertBlock()->eraseFromParent();
  return RegionEntry;
}

void BodyBuilder::finishFunction() {
  SmallVector<Argument *, 8> Arguments = Counters;
  append_range(Arguments, Pointers);
  append_range(Arguments, Inputs);
  Arguments.push_back(new Argument(Entry.getPtrTy()));
  S.Body = Builder.finish("S" + Twine(S.Index), Entry.getVoidTy(), Arguments);
}

void BodyBuilder::build() {
  if (E.Region) {
    Entry.CreateBr(cloneRegion());
    return finishFunction();
  }
  SmallVector<std::pair<Value *, Value *>, 2> LiveOuts;
  if (E.Root) {
    Instruction *Copy = cloneInstruction(*E.Root, Entry);
    if (Scalars.contains(E.Root))
      LiveOuts.emplace_back(E.Root, Copy);
  }
  for (PHINode *Phi : E.Phis)
    LiveOuts.emplace_back(Phi,
                          getValue(Phi->getIncomingValueForBlock(E.Block)));
  for (auto [Scalar, Value] : LiveOuts)
    Entry.CreateStore(Value, addScalarAccess(Scalar, true));
  Entry.CreateRetVoid();
  finishFunction();
}

} // namespace polylift
