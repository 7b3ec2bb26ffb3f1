#include "CrossFile/DeferredLoops.h"
#include "Frontend/LoopCounters.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace polylift {

ExternalCallFinder::ExternalCallFinder(const Module &Program)
    : LibraryTable(Program.getTargetTriple()), Libraries(LibraryTable),
      OtherCalls(
          [this](const CallBase &Call) { return isExternalCall(Call); }) {}

bool ExternalCallFinder::isExternalCall(const CallBase &Call) const {
  const Function *Callee = Call.getCalledFunction();
  return Callee && Callee->hasExternalLinkage() && !Callee->isVarArg() &&
         mayCallOtherModule(Call, Libraries) &&
         !Callee->getName().starts_with("omp_") &&
         !Callee->getName().starts_with("polylift_");
}

std::optional<SmallVector<const CallBase *>>
ExternalCallFinder::collectCalls(Query HasUnsupportedCall) {
  if (HasUnsupportedCall(OtherCalls))
    return std::nullopt;
  // A new finder has cached nothing, so it visits every call.
  SmallVector<const CallBase *> Calls;
  UnsupportedCallFinder Collector([&](const CallBase &Call) {
    Calls.push_back(&Call);
    return true;
  });
  HasUnsupportedCall(Collector);
  return Calls;
}

SmallVector<const CallBase *> ExternalCallFinder::findInLoop(const Loop &L) {
  std::optional<SmallVector<const CallBase *>> Calls = collectCalls(
      [&](UnsupportedCallFinder &Finder) { return Finder.findInLoop(L); });
  if (!Calls || Calls->empty() || !L.getStartLoc() ||
      getCounterUse(L) == CounterUse::NoCounter)
    return {};
  return *Calls;
}

std::optional<SmallVector<const CallBase *>>
ExternalCallFinder::findInFunction(const Function &F) {
  return collectCalls(
      [&](UnsupportedCallFinder &Finder) { return Finder.findInFunction(F); });
}

} // namespace polylift
