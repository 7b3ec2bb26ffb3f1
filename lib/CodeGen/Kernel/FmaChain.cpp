#include "CodeGen/Kernel/FmaChain.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace polylift {

static const AccessStream *findStream(const SerialLoop &Serial,
                                      const Value *V) {
  const auto *Pointer =
      dyn_cast_or_null<Argument>(getLoadStorePointerOperand(V));
  for (const AccessStream &S : Serial.Streams)
    for (AccessRef User : S.Users)
      if (User.Stmt->getAccessPointer(User.Index) == Pointer)
        return &S;
  return nullptr;
}

/// Returns true if `V` depends only on inputs and on loaded streams that are
/// independent of `Counter`.
static bool isInvariantAlong(const SerialLoop &Serial, const Value *V,
                             const isl::id &Counter) {
  if (const AccessStream *S = findStream(Serial, V))
    return S->Kind == AccessStream::StreamKind::Loaded &&
           !S->dependsOn(Counter);
  if (const auto *Parameter = dyn_cast<Argument>(V))
    return Parameter->getArgNo() >= Serial.Body.front().Stmt->getDepth();
  return isa<Constant>(V) ||
         (isa<BinaryOperator, UnaryOperator, CastInst>(V) &&
          all_of(cast<User>(V)->operands(), [&](const Value *Operand) {
            return isInvariantAlong(Serial, Operand, Counter);
          }));
}

std::optional<FmaChain> FmaChain::find(const Kernel &K) {
  const SerialLoop &Serial = *K.Serial;
  const Statement &S = *Serial.Body.front().Stmt;
  auto Writes = make_filter_range(
      enumerate(S.Accesses), [](const auto &A) { return A.value().IsWrite; });
  if (Serial.Body.size() > 1 || !hasSingleElement(Writes) ||
      !(*Writes.begin()).value().Type->isDoubleTy())
    return std::nullopt;
  auto *Store = cast<StoreInst>(
      S.getAccessPointer((*Writes.begin()).index())->user_back());
  FmaChain Chain{&S, findStream(Serial, Store), nullptr, nullptr};
  Value *Old = nullptr;
  if (!match(Store->getValueOperand(),
             m_Intrinsic<Intrinsic::fma>(
                 m_Value(Chain.Row), m_Value(Chain.Column), m_Value(Old))) ||
      findStream(Serial, Old) != Chain.Sum)
    return std::nullopt;
  for (int Attempt = 0; Attempt < 2; ++Attempt) {
    if (isInvariantAlong(Serial, Chain.Row, K.Counters.back()) &&
        isInvariantAlong(Serial, Chain.Column, K.Counters[K.getRank() - 2]))
      return Chain;
    std::swap(Chain.Row, Chain.Column);
  }
  return std::nullopt;
}

Value *FmaChain::emitFactor(
    KernelBuilder &B, const SerialLoop &Serial, Value *Factor,
    function_ref<Value *(const AccessStream &)> Operand) const {
  if (const AccessStream *From = findStream(Serial, Factor))
    return Operand(*From);
  if (auto *Parameter = dyn_cast<Argument>(Factor))
    return B.getInput(Stmt->Inputs[Parameter->getArgNo() - Stmt->getDepth() -
                                   Stmt->Accesses.size()]);
  if (isa<Constant>(Factor))
    return Factor;
  Instruction *Copy = cast<Instruction>(Factor)->clone();
  for (Use &Next : Copy->operands())
    Next.set(emitFactor(B, Serial, Next, Operand));
  Copy->clearSubclassOptionalData();
  return B.Insert(Copy);
}

} // namespace polylift
