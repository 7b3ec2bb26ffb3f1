// Array data-flow analysis on sections. Only the first access to an address
// matters. Writes in earlier loops are united and subtracted from all the later
// reads at once; only a write and a read in the same inner loop are compared as
// a pair.
#include "Model/General/Coverage.h"
#include "Model/General/SubscriptTests.h"

using namespace llvm;

namespace polylift {
namespace {

class CoverageAnalysis {
public:
  CoverageAnalysis(const ArraySummary &Summary, const Loop &L,
                   NestAnalyses &Info)
      : Info(Info), Depth(Info.Evaluator.getDepth(L.getHeader())) {
    for (const Section &S : Summary.Sections)
      if (S.RepeatDepth < Depth)
        (S.IsWrite ? Writes : Reads).push_back(&S);
  }

  std::optional<isl::set> findExposedContext(ArrayRef<const Section *> Checked);
  bool isLikelyCovered();
  bool hasUniformWrites(const isl::set &Domain) const;

  SmallVector<const Section *, 8> Reads, Writes;

private:
  unsigned getCommonDepth(const Section &A, const Section &B) const;
  isl::map getEarlierWrites(const Section &Read, const Section &Write) const;

  NestAnalyses &Info;
  unsigned Depth;
};

unsigned CoverageAnalysis::getCommonDepth(const Section &A,
                                          const Section &B) const {
  const Loop *L = Info.Loops.getLoopFor(A.Block);
  while (!L->contains(B.Block))
    L = L->getParentLoop();
  return Info.Evaluator.getDepth(L->getHeader());
}

/// Maps each instance of `Read` to the elements that `Write` has written before
/// it in the same iteration.
isl::map CoverageAnalysis::getEarlierWrites(const Section &Read,
                                            const Section &Write) const {
  isl::map All = isl::map::from_domain_and_range(
      makeUniverse(Info.Evaluator.getDepth(Read.Block)),
      makeUniverse(Info.Evaluator.getDepth(Write.Block)));
  unsigned Common = getCommonDepth(Read, Write);
  isl::map Earlier = Write.LastPosition < Read.FirstPosition
                         ? equateLeadingDimensions(All, Common)
                         : isl::map::empty(All.space());
  for (unsigned Dim = Depth; Dim < Common; ++Dim)
    Earlier = Earlier.unite(equateLeadingDimensions(All, Dim).order_lt(
        isl::dim::out, static_cast<int>(Dim), isl::dim::in,
        static_cast<int>(Dim)));
  return Earlier.coalesce().apply_range(Write.Relation);
}

/// Returns the parameters for which must-writes do not cover `Checked`, or
/// nothing if that rules out long trip counts.
std::optional<isl::set>
CoverageAnalysis::findExposedContext(ArrayRef<const Section *> Checked) {
  // The reads that follow each set of writes in earlier loops.
  std::map<std::vector<unsigned>, isl::map> Batches;
  for (const Section *Read : Checked) {
    if (Read->Relation.is_null())
      return std::nullopt;
    Section Exposed = *Read;
    std::vector<unsigned> Preceding;
    for (auto [Index, Write] : enumerate(Writes)) {
      if (!Write->IsMustAccess)
        continue;
      if (getCommonDepth(*Read, *Write) > Depth)
        Exposed.Relation =
            Exposed.Relation.subtract(getEarlierWrites(*Read, *Write))
                .coalesce();
      else if (Write->LastPosition < Read->FirstPosition)
        Preceding.push_back(Index);
    }
    isl::map &Batch = Batches[Preceding];
    Batch = uniteNullable(Batch, Exposed.getRelationAt(Depth));
  }

  isl::set Context = isl::set::empty(makeParameterUniverse().space());
  for (const auto &[Preceding, Batch] : Batches) {
    isl::map Written = isl::map::empty(Batch.space());
    for (unsigned Index : Preceding)
      Written = Written.unite(Writes[Index]->getRelationAt(Depth));
    Context = Context.unite(Batch.subtract(Written.coalesce()).params())
                  .remove_divs()
                  .coalesce();
  }
  if (isEmpty(Context))
    return Context;
  isl::set Valid = Context.complement().coalesce();
  SmallPtrSet<const BasicBlock *, 8> Visited;
  if (Valid.is_null() || any_of(Checked, [&](const Section *Read) {
        return Visited.insert(Read->Block).second &&
               !keepsLongLoops(Read->Relation.domain(), Valid);
      }))
    return std::nullopt;
  return Context;
}

/// Returns true if a run-time check of the reads is likely to pass.
bool CoverageAnalysis::isLikelyCovered() {
  auto IsMayAccess = [](const Section *S) { return !S->IsMustAccess; };
  if (Writes.empty() || Reads.empty() ||
      Reads.front()->FirstPosition < Writes.front()->FirstPosition)
    return false;
  // Alternative branches or a permutation may write every element.
  if (count_if(Writes, IsMayAccess) > 1 ||
      any_of(Writes, [](const Section *S) { return S->Relation.is_null(); }))
    return true;
  SmallVector<const Section *, 8> MustReads = Reads;
  erase_if(MustReads, IsMayAccess);
  return MustReads.size() < Reads.size() && findExposedContext(MustReads);
}

bool CoverageAnalysis::hasUniformWrites(const isl::set &Domain) const {
  isl::set Elements;
  isl::map MustWritten;
  for (const Section *Write : Writes) {
    if (Write->Relation.is_null())
      return false;
    Elements = uniteNullable(Elements, Write->Relation.range());
    if (Write->IsMustAccess)
      MustWritten = uniteNullable(MustWritten, Write->getRelationAt(Depth));
  }
  return !MustWritten.is_null() &&
         isl::map::from_domain_and_range(Domain, Elements)
             .is_subset(MustWritten)
             .is_true();
}

} // namespace

std::optional<Coverage> analyzeCoverage(const ArraySummary &Summary,
                                        const Loop &L, const isl::set &Domain,
                                        NestAnalyses &Info) {
  CoverageAnalysis Analysis(Summary, L, Info);
  if (std::optional<isl::set> Context =
          Analysis.findExposedContext(Analysis.Reads))
    return Coverage{*Context, Analysis.hasUniformWrites(Domain)};
  if (Analysis.isLikelyCovered())
    return Coverage{};
  return std::nullopt;
}

} // namespace polylift
