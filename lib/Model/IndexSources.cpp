#include "Model/IndexSources.h"
#include "Model/RuntimeChecks.h"
#include "llvm/Analysis/IteratedDominanceFrontier.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace polylift {
namespace {

/// The values of one body on which some roots depend, through operands and
/// control dependences.
class BodySlice {
public:
  explicit BodySlice(const Statement &S) : S(S), PostDominators(*S.Body) {}

  void add(Value *Root);
  /// Returns the indices of the accesses whose pointers are in the slice.
  ArrayRef<unsigned> getAccesses() const { return Accesses.getArrayRef(); }
  bool contains(const Value *V) const { return Members.contains(V); }

private:
  void addControllingBranches(BasicBlock *Block);
  void addDependences(Instruction &I);

  const Statement &S;
  PostDominatorTree PostDominators;
  SmallPtrSet<const Value *, 32> Members;
  SmallVector<Value *, 16> Worklist;
  SmallSetVector<unsigned, 8> Accesses;
};

void BodySlice::addControllingBranches(BasicBlock *Block) {
  if (!Members.insert(Block).second)
    return;
  SmallPtrSet<BasicBlock *, 1> Controlled = {Block};
  ReverseIDFCalculator Frontier(PostDominators);
  Frontier.setDefiningBlocks(Controlled);
  SmallVector<BasicBlock *, 4> Controlling;
  Frontier.calculate(Controlling);
  for (BasicBlock *Branching : Controlling)
    Worklist.push_back(Branching->getTerminator());
}

void BodySlice::addDependences(Instruction &I) {
  addControllingBranches(I.getParent());
  if (auto *Phi = dyn_cast<PHINode>(&I))
    for (BasicBlock *From : Phi->blocks())
      Worklist.push_back(From->getTerminator());
  append_range(Worklist, I.operand_values());
  for (Value *Operand : I.operand_values())
    if (auto *Call = dyn_cast<CallInst>(Operand);
        Call && Call->getCalledOperand()->getName() == hook::TranslateAddress)
      Accesses.insert(getAccessIndex(*Call));
}

void BodySlice::add(Value *Root) {
  for (Worklist.push_back(Root); !Worklist.empty();) {
    Value *V = Worklist.pop_back_val();
    if (!isa<Instruction, Argument>(V) || !Members.insert(V).second)
      continue;
    if (auto *I = dyn_cast<Instruction>(V))
      addDependences(*I);
    else if (unsigned Index = cast<Argument>(V)->getArgNo() - S.getDepth();
             Index < S.Accesses.size())
      Accesses.insert(Index);
  }
}

void addLoopExits(BodySlice &Slice, const Statement &S) {
  LoopInfo Loops{DominatorTree(*S.Body)};
  for (BasicBlock &Block : *S.Body)
    if (Loop *L = Loops.getLoopFor(&Block); L && L->isLoopExiting(&Block))
      Slice.add(Block.getTerminator());
}

/// Returns true if `Slice` loads from memory that no access describes.
bool hasUntracedLoad(const BodySlice &Slice, const Statement &S) {
  for (BasicBlock &Block : *S.Body)
    for (Instruction &I : Block) {
      Value *Pointer = getLoadStorePointerOperand(&I);
      if (!Slice.contains(&I) || !Pointer)
        continue;
      Pointer = getUnderlyingObject(Pointer, /*MaxLookup=*/0);
      if (isa<Argument>(Pointer))
        continue;
      auto *Call = dyn_cast<CallInst>(Pointer);
      if (!Call ||
          Call->getCalledOperand()->getName() != hook::TranslateAddress)
        return true;
    }
  return false;
}

/// Extends the slices of all statements through scalars and temporaries.
class NestSlice {
public:
  explicit NestSlice(Model &M) : M(M) {
    for (const Statement &S : M.Statements)
      Slices.emplace_back(S);
  }

  BodySlice &operator[](const Statement &S) { return Slices[S.Index]; }
  /// Returns false if the slice depends on more than the nest's inputs.
  bool close();

private:
  bool addWriters(const Array &Variable);

  Model &M;
  std::deque<BodySlice> Slices;
  SmallPtrSet<const Array *, 8> Traced;
};

bool NestSlice::addWriters(const Array &Variable) {
  bool HasWriter = false;
  for (AccessRef A : M.getAccessesTo(Variable)) {
    if (A->AddressingMode != Access::Addressing::Element ||
        A.Stmt->getReduction(A.Index))
      return false;
    if (!A->IsWrite)
      continue;
    Argument *Pointer = A.Stmt->getAccessPointer(A.Index);
    if (!Pointer->hasOneUse() || !isa<StoreInst>(Pointer->user_back()))
      return false;
    (*this)[*A.Stmt].add(Pointer->user_back());
    HasWriter = true;
  }
  return HasWriter;
}

bool NestSlice::close() {
  for (size_t TracedCount = SIZE_MAX;
       std::exchange(TracedCount, Traced.size()) != Traced.size();)
    for (const Statement &S : M.Statements)
      for (unsigned Index : to_vector((*this)[S].getAccesses())) {
        const Array &Source = *S.Accesses[Index].Target;
        if (Source.Kind == Array::StorageKind::Memory
                ? Source.IsWritten || Source.DeclaredDepth
                : Traced.insert(&Source).second && !addWriters(Source))
          return false;
      }
  return none_of(M.Statements, [&](const Statement &S) {
    return hasUntracedLoad((*this)[S], S);
  });
}

} // namespace

bool mayLoopOnInvalidValues(const Statement &S) {
  BodySlice Slice(S);
  addLoopExits(Slice, S);
  return hasUntracedLoad(Slice, S) ||
         any_of(Slice.getAccesses(), [&](unsigned Index) {
           const Access &A = S.Accesses[Index];
           return A.IsInspected || A.Target->IsWritten ||
                  A.Target->Kind != Array::StorageKind::Memory;
         });
}

bool markIndexSources(Model &M) {
  NestSlice Slices(M);
  for (const Statement &S : M.Statements) {
    for (CallInst *Translation : findCallsTo(*S.Body, hook::TranslateAddress))
      if (isCheckedOnDevice(M, S, S.Accesses[getAccessIndex(*Translation)]))
        Slices[S].add(Translation);
    // Such a loop bails out if it exceeds its iteration limit.
    if (S.hasInnerLoop() && mayLoopOnInvalidValues(S))
      addLoopExits(Slices[S], S);
  }
  if (!Slices.close())
    return false;

  for (Statement &S : M.Statements) {
    for (unsigned Index : Slices[S].getAccesses()) {
      Access &A = S.Accesses[Index];
      A.IsIndexSource = A.Target->Kind == Array::StorageKind::Memory;
      if (Value *Input =
              A.IsIndexSource ? A.Target->Base : A.Target->InitialValue;
          Input && !isa<Constant>(Input))
        M.AddressInputs.insert(Input);
    }
    for (auto [Index, Input] : enumerate(S.Inputs))
      if (Slices[S].contains(
              S.Body->getArg(S.getDepth() + S.Accesses.size() + Index)))
        M.AddressInputs.insert(Input);
  }
  return true;
}

bool addressVariesWithOuterLoop(AccessRef A) {
  const Statement &S = *A.Stmt;
  // Control dependences would count a condition that only skips the access.
  SetVector<Value *> Operands;
  for (CallInst *Translation : findCallsTo(*S.Body, hook::TranslateAddress))
    if (getAccessIndex(*Translation) == A.Index)
      Operands.insert(Translation->getArgOperand(1));
  for (size_t Next = 0; Next < Operands.size(); ++Next) {
    if (auto *I = dyn_cast<Instruction>(Operands[Next]))
      Operands.insert_range(I->operand_values());
    // Data-dependent control flow may choose the value of a phi.
    if (auto *Phi = dyn_cast<PHINode>(Operands[Next]))
      for (BasicBlock *From : Phi->blocks())
        if (BasicBlock *Branching = From->getSinglePredecessor();
            Branching && Branching != Phi->getParent())
          Operands.insert(Branching->getTerminator());
  }
  return Operands.contains(S.Body->getArg(0)) ||
         any_of(enumerate(S.Accesses), [&](const auto &Entry) {
           const Access &Source = Entry.value();
           return Operands.contains(S.getAccessPointer(Entry.index())) &&
                  (Source.Target->Kind != Array::StorageKind::Memory ||
                   Source.AddressingMode != Access::Addressing::Element ||
                   any_of(Source.Subscripts, [](const isl::pw_aff &Subscript) {
                     return involves(Subscript, 0);
                   }));
         });
}

} // namespace polylift
