#include "Model/Model.h"
#include "Model/MultiplyAdd.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace polylift {

bool hasLargeExtent(const Interval &Range) {
  return getMaximum(Range.getExtent()).value_or(INT64_MAX) > MaxShortTripCount;
}

bool hasLargeExtent(const isl::set &Domain, const isl::pw_aff &Function) {
  return hasLargeExtent(getRange(Domain, Function));
}

Align Access::getAlignment() const {
  if (!Inst)
    return Align(Target->UnitSize);
  const DataLayout &Layout = Inst->getDataLayout();
  Align Known = getLoadStoreAlignment(Inst);
  // A field of a packed struct may still be naturally aligned.
  if (!Target->IsWritten && Known < Layout.getABITypeAlign(Type))
    Known = std::max(
        Known, getKnownAlignment(getLoadStorePointerOperand(Inst), Layout));
  return commonAlignment(Known, Layout.getTypeStoreSize(Type));
}

bool Statement::hasInnerLoop() const {
  return !LoopInfo(DominatorTree(*Body)).empty();
}

bool Statement::maySetErrnoOrBailOut() const {
  return !findCallsTo(*Body, hook::SetErrno).empty() ||
         !findCallsTo(*Body, hook::BailOut).empty();
}

unsigned Statement::getOutputSlotCount() const {
  unsigned Slots = 1;
  for (const Reduction &R : Reductions)
    Slots = std::max(Slots, R.OutputSlot +
                                (R.DynamicTermCount ? 4 : 2 * R.TermCount + 1));
  return Slots;
}

const Reduction *Statement::getReduction(unsigned AccessIndex) const {
  for (const Reduction &R : Reductions)
    for (auto [Read, Write] : R.Variables)
      if (Read == AccessIndex || Write == AccessIndex)
        return &R;
  return nullptr;
}

Model::Model(Loop &Nest)
    : Nest(Nest), BodyModule(std::make_unique<Module>(
                      "bodies", Nest.getHeader()->getContext())),
      InvalidContext(isl::set::empty(makeParameterUniverse().space())),
      HostHasFma(targetHasFma(*Nest.getHeader()->getParent())) {
  BodyModule->setDataLayout(Nest.getHeader()->getDataLayout());
}

Array &Model::addArray(Array::StorageKind Kind, std::string Name,
                       int64_t UnitSize) {
  Array &New = Arrays.emplace_back();
  New.Kind = Kind;
  New.Index = Arrays.size() - 1;
  New.Name = std::move(Name);
  New.UnitSize = UnitSize;
  return New;
}

Statement &Model::addStatement() {
  Statement &New = Statements.emplace_back();
  New.Index = Statements.size() - 1;
  return New;
}

Statement &Model::addCopy(const isl::set &Domain, Access From, Access To) {
  Statement &Copy = addStatement();
  Copy.Domain = Domain;
  Copy.Loops.resize(getRank(Domain));
  Copy.Coordinates = getDimensions(Domain);
  Copy.Cost = 2;
  From.IsWrite = false;
  To.IsWrite = To.Target->IsWritten = true;
  for (Access *Operand : {&From, &To}) {
    Operand->Relation = Operand->Relation.intersect_domain(Domain);
    Copy.Accesses.push_back(*Operand);
  }

  IRBuilder<> B(BodyModule->getContext());
  SmallVector<Type *> Arguments(Copy.getDepth(), B.getInt64Ty());
  Arguments.append(3, B.getPtrTy());
  Copy.Body = Function::Create(
      FunctionType::get(B.getVoidTy(), Arguments, false),
      Function::InternalLinkage, "S" + Twine(Copy.Index), *BodyModule);
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", Copy.Body));
  Align Alignment = From.getAlignment();
  B.CreateAlignedStore(
      B.CreateAlignedLoad(To.Type, Copy.getAccessPointer(0), Alignment),
      Copy.getAccessPointer(1), Alignment);
  B.CreateRetVoid();
  return Copy;
}

SmallVector<AccessRef, 8> Model::getAccessesTo(const Array &Target) {
  SmallVector<AccessRef, 8> Found;
  for (Statement &S : Statements)
    for (auto [Index, A] : enumerate(S.Accesses))
      if (A.Target == &Target)
        Found.push_back({&S, static_cast<unsigned>(Index)});
  return Found;
}

static void printStatement(raw_ostream &OS, const Statement &S) {
  OS << "  " << (S.IsOpaque ? "opaque " : "") << "statement S" << S.Index << " "
     << S.Domain << "\n";
  for (auto [Index, A] : enumerate(S.Accesses)) {
    OS << "    " << (A.IsMustAccess ? "" : "may ")
       << (S.getReduction(Index) ? "reduce " : "")
       << (A.AtomicOperation ? "update "
           : A.IsWrite       ? "write "
                             : "read ")
       << A.Target->Name << " " << A.Relation.gist_domain(S.Domain)
       << (A.IsInspected ? " inspected" : "") << "\n";
  }
}

void Model::print(raw_ostream &OS) const {
  static constexpr const char *Kinds[] = {"array", "scalar", "temporary"};
  for (const Array &A : Arrays) {
    OS << "  " << Kinds[static_cast<int>(A.Kind)] << " " << A.Name;
    for (const isl::pw_aff &Stride : A.Strides)
      OS << " " << Stride;
    OS << "\n";
  }
  for (const Statement &S : Statements)
    printStatement(OS, S);
  OS << "  " << RangeChecks.size() << " range checks, " << Preloads.size()
     << " preloads\n";
}

CallInst *emitHookCall(IRBuilderBase &B, StringRef Name, Type *Result,
                       ArrayRef<Value *> Arguments) {
  SmallVector<Type *> Types;
  for (Value *Argument : Arguments)
    Types.push_back(Argument->getType());
  Module &M = *B.GetInsertBlock()->getModule();
  return B.CreateCall(
      M.getOrInsertFunction(Name, FunctionType::get(Result, Types, false)),
      Arguments);
}

SmallVector<CallInst *, 8> findCallsTo(Function &F, StringRef Name) {
  SmallVector<CallInst *, 8> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I))
      if (Call->getCalledOperand()->getName() == Name)
        Calls.push_back(Call);
  return Calls;
}

unsigned getAccessIndex(const CallInst &Translation) {
  return cast<ConstantInt>(Translation.getArgOperand(3))->getZExtValue();
}

unsigned getCommonDepth(const Statement &A, const Statement &B) {
  if (&A == &B)
    return A.getDepth();
  unsigned Depth = 0;
  while (Depth < A.getDepth() && Depth < B.getDepth() &&
         A.Order[Depth] == B.Order[Depth])
    ++Depth;
  return Depth;
}

} // namespace polylift
