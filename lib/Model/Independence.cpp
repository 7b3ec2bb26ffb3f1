#include "Model/Independence.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace llvm;

namespace polylift {

static bool coversAccess(const IndependenceCheck &Check, const Statement &S,
                         const Access &A) {
  return Check.Target == A.Target && is_contained(S.Loops, Check.Loop);
}

bool hasIndependenceCheck(const Model &M, const Statement &S, const Access &A) {
  return any_of(M.IndependenceChecks, [&](const IndependenceCheck &Check) {
    return coversAccess(Check, S, A);
  });
}

static unsigned getDimension(const Statement &S, const Loop *L) {
  return find(S.Loops, L) - S.Loops.begin();
}

unsigned getElementShift(const Model &M, const Array &Target) {
  Align Smallest(16);
  for (const Statement &S : M.Statements)
    for (const Access &A : S.Accesses)
      if (A.Target == &Target)
        Smallest = std::min(Smallest, A.getAlignment());
  return Log2(Smallest);
}

void emitAccessRecord(IRBuilderBase &B, const Model &M, const Statement &S,
                      const Access &A, Value *Address) {
  for (auto [Index, Check] : enumerate(M.IndependenceChecks))
    if (coversAccess(Check, S, A))
      emitHookCall(
          B, hook::RecordAccess, B.getVoidTy(),
          {B.getInt64(Index), S.Inspector->getArg(getDimension(S, Check.Loop)),
           Address,
           B.getInt32(M.BodyModule->getDataLayout().getTypeStoreSize(A.Type)),
           B.getInt32(getElementShift(M, *A.Target)), B.getInt32(A.IsWrite)});
}

bool inspectorUsesDimension(const Statement &S, unsigned Dim) {
  return !S.Inspector->getArg(Dim)->use_empty() ||
         any_of(enumerate(S.Accesses), [&](const auto &Entry) {
           return !S.Inspector->getArg(S.getDepth() + Entry.index())
                       ->use_empty() &&
                  any_of(Entry.value().Subscripts,
                         [&](const isl::pw_aff &Subscript) {
                           return involves(Subscript, Dim);
                         });
         });
}

void assignScopes(Model &M) {
  // A hash collision or an omitted dimension can only add false conflicts.
  constexpr uint64_t HashFactor = 0x9e3779b97f4a7c15;
  SmallVector<std::tuple<CallInst *, const Statement *, size_t>, 8> Calls;
  SmallVector<SmallBitVector, 2> OuterDimensions(M.IndependenceChecks.size());
  for (const Statement &S : M.Statements) {
    if (!S.Inspector)
      continue;
    for (CallInst *Call : findCallsTo(*S.Inspector, hook::RecordAccess)) {
      size_t Index = cast<ConstantInt>(Call->getArgOperand(0))->getZExtValue();
      auto [Target, Checked] = M.IndependenceChecks[Index];
      SmallBitVector &Outer = OuterDimensions[Index];
      Outer.resize(getDimension(S, Checked));
      for (unsigned Dim : seq<unsigned>(Outer.size()))
        if (inspectorUsesDimension(S, Dim) &&
            !is_contained(M.IndependenceChecks,
                          IndependenceCheck{Target, S.Loops[Dim]}))
          Outer.set(Dim);
      Calls.emplace_back(Call, &S, Index);
    }
  }
  for (auto [Call, S, Index] : Calls) {
    IRBuilder<> B(Call);
    Value *Scope = Call->getArgOperand(0);
    for (unsigned Dim : OuterDimensions[Index].set_bits())
      Scope = B.CreateMul(
          B.CreateAdd(Scope, B.CreateShl(S->Inspector->getArg(Dim), 8)),
          B.getInt64(HashFactor));
    Call->setArgOperand(0, Scope);
  }
}

} // namespace polylift
