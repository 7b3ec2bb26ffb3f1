#include "Frontend/Candidates.h"
#include "CrossFile/Recording.h"
#include "Frontend/ArithmeticIntensity.h"
#include "Frontend/OpenMP/ParallelRegion.h"
#include "Model/MultiplyAdd.h"
#include "Model/Operations.h"
#include "Support/Attributes.h"
#include "Support/Options.h"
#include "Support/SourceNames.h"

using namespace llvm;

namespace polylift {

bool isFallbackLoop(const Loop &L) {
  return getBooleanLoopAttribute(&L, FallbackLoop);
}

std::optional<RejectReason> checkAnnotation(const Function &F) {
  if (!isAnnotatedCpuOnly(F))
    return std::nullopt;
  return RejectReason(RejectTag::MarkedCpuOnly,
                      "its function is marked `polylift_cpu`");
}

CandidateFilter::CandidateFilter(Module &Program, UnsupportedCallFinder &Calls)
    : Calls(Calls),
      ExternalCalls(isRecorded(Program)
                        ? std::make_unique<ExternalCallFinder>(Program)
                        : nullptr),
      OffloadsLowIntensityLoops(options::AllLoops ||
                                mayBeNumericalModule(Program)),
      InlinableIntoFma(findInlinableIntoFma(Program)) {}

std::optional<RejectReason>
CandidateFilter::checkFunction(const Function &F, const LoopInfo &Loops) const {
  if (std::optional<RejectReason> Reason = checkAnnotation(F))
    return Reason;
  if (F.hasOptNone())
    return RejectReason(RejectTag::NotOptimized,
                        "its function is not optimised");
  if (hasAddressTakenBlock(F))
    return RejectReason(RejectTag::AddressTakenLabel,
                        "its function takes the address of a label");
  if (InlinableIntoFma.contains(&F) &&
      any_of(Loops.getLoopsInPreorder(),
             [](const Loop *L) { return hasMultiplyAdd(*L); }))
    return RejectReason(
        RejectTag::FmaDependsOnInlining,
        "its function rounds differently if it is inlined into a caller "
        "with FMA; give it that caller's target, or make it `noinline`");
  return std::nullopt;
}

std::optional<RejectReason>
CandidateFilter::checkIntensity(const Loop &L) const {
  if (OffloadsLowIntensityLoops || !hasLowArithmeticIntensity(L))
    return std::nullopt;
  return RejectReason(RejectTag::LowArithmeticIntensity,
                      "it is an integer loop of low arithmetic intensity in a "
                      "file with little array arithmetic; if its data is on "
                      "the GPU, pass -mllvm -polylift-all-loops");
}

std::optional<RejectReason> CandidateFilter::checkCalls(const Loop &L) const {
  const CallBase *Call = Calls.findInLoop(L);
  if (!Call)
    return std::nullopt;
  if (startsParallelRegion(*Call))
    return RejectReason(
        RejectTag::ContainsParallelRegion,
        "it contains a parallel region, which is analysed separately");
  if (ExternalCalls && !ExternalCalls->findInLoop(L).empty())
    return RejectReason::fromError(
        reject(RejectTag::DeferredToLink, Call->getDebugLoc(),
               "the loop calls `" +
                   getSourceName(Call->getCalledOperand()->getName()) +
                   "`, which is not defined in this file; the link step "
                   "tries the loop again"));
  return RejectReason::fromError(checkOperation(*Call));
}

bool CandidateFilter::hasCandidate(const LoopInfo &Loops) const {
  return any_of(Loops.getLoopsInPreorder(), [&](const Loop *L) {
    return !isFallbackLoop(*L) && !checkIntensity(*L) && !Calls.findInLoop(*L);
  });
}

} // namespace polylift
