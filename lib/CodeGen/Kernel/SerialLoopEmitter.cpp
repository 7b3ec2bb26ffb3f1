#include "CodeGen/Kernel/SerialLoopEmitter.h"
#include "CodeGen/Kernel/IntervalPredicate.h"
#include "CodeGen/Layout.h"

using namespace llvm;

namespace polylift {

Int emitHasMinTripCount(Emitter &E, const Kernel &K, int64_t MinTripCount) {
  isl::set Iterations = K.Serial->Domain;
  for (const isl::id &Counter :
       concat<const isl::id>(K.Counters, K.Serial->OuterCounters))
    Iterations = projectOutParameter(Iterations, Counter);
  return E.emitSetCondition(
             projectOutParameter(Iterations, K.Serial->Counter)) &
         (emitExtent(E, getParameterBounds(Iterations, K.Serial->Counter)) >=
          MinTripCount);
}

SerialLoopEmitter::SerialLoopEmitter(KernelBuilder &B, const Kernel &K,
                                     unsigned Index)
    : B(B), K(K), Index(Index) {
  for (const AccessStream &S : K.Serial->Streams)
    Registers.push_back(B.createVariable(S.getAccess().Type));
}

Value *SerialLoopEmitter::getAddress(const AccessStream &S) {
  return B.getElementAddress(*S.getAccess().Target, B.evaluate(S.Subscripts));
}

void SerialLoopEmitter::emitInstance(const StatementInstance &I,
                                     AccessOverrides Pointers, bool InLoop) {
  Pointers.resize(I.Stmt->Accesses.size());
  for (const AccessStream &S : K.Serial->Streams)
    for (AccessRef User : S.Users)
      if (User.Stmt == I.Stmt && (InLoop || S.SpansKernel))
        Pointers[User.Index] = getRegister(
            S.Kind == AccessStream::StreamKind::Carried && S.Distance == 0
                ? K.Serial->Streams[S.Source]
                : S);
  B.emitStatement(*I.Stmt, B.evaluate(I.Counters), Pointers);
}

void SerialLoopEmitter::emitInvariantLoads(bool SpansKernel) {
  for (const AccessStream &S : K.Serial->Streams) {
    if (S.Kind != AccessStream::StreamKind::Invariant ||
        S.SpansKernel != SpansKernel)
      continue;
    // An inactive point may still execute the body, and must not read poison.
    B.CreateStore(Constant::getNullValue(S.getAccess().Type), getRegister(S));
    B.emitIf(B.emitSetCondition(S.LoadingThreads), [&] {
      B.CreateStore(B.emitLoad(S.getAccess(), getAddress(S)), getRegister(S));
    });
  }
}

void SerialLoopEmitter::emitPrefetch() {
  B.PointIndex = Index;
  emitInvariantLoads(true);
  for (const StatementInstance &I : K.Serial->Prologue) {
    Prefetched.emplace_back();
    B.emitIf(B.emitSetCondition(I.Context),
             [&] { Prefetched.back() = B.emitPrefetch(K, I); });
  }
}

void SerialLoopEmitter::emitPrologue() {
  B.PointIndex = Index;
  AccessOverrides *Loaded = Prefetched.data();
  B.emitGuarded(K.Serial->Prologue, [&](const StatementInstance &I) {
    emitInstance(I, *Loaded++);
  });
  emitInvariantLoads(false);
}

void SerialLoopEmitter::emitIteration() {
  for (const StatementInstance &I : K.Serial->Body)
    emitInstance(I, {}, true);
}

void SerialLoopEmitter::emitFinalStores(bool SpansKernel) {
  for (const AccessStream &S : K.Serial->Streams)
    if (S.isWritten() && S.SpansKernel == SpansKernel &&
        (S.Kind == AccessStream::StreamKind::Invariant ||
         B.isPrivate(*S.getAccess().Target)))
      B.emitIf(B.emitSetCondition(S.StoringThreads), [&] {
        B.emitStore(S.getAccess(),
                    B.CreateLoad(S.getAccess().Type, getRegister(S)),
                    getAddress(S));
      });
}

void SerialLoopEmitter::emitEpilogue() {
  B.PointIndex = Index;
  emitFinalStores(false);
  B.emitGuarded(K.Serial->Epilogue,
                [&](const StatementInstance &I) { emitInstance(I, {}); });
  emitFinalStores(true);
}

} // namespace polylift
