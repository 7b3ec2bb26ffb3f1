// Temporal blocking of stencils. Matches a time loop whose statements each
// write one point of a grid, and read the loop's output arrays only at that
// point's neighbours. StencilMapping runs several time steps in one pass over
// memory.
#include "CodeGen/Host/Launcher.h"
#include "CodeGen/Kernel/StencilMapping.h"
#include "Schedule/Strategy.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace polylift {
namespace {

constexpr unsigned MaxGridRank = 3;
constexpr int64_t MaxRadius = 4;
constexpr double MinUsefulFraction = 0.6, MaxPassCost = 240;
/// The most values that a thread keeps in registers from one row to the next.
constexpr size_t MaxLiveValues = 40;
/// Indexed by grid rank. Once memory bandwidth is not the limit, more steps
/// only widen the halo; a one-dimensional grid is limited by launch overhead.
constexpr int MaxStepsPerPass[] = {0, 8, 4, 2};

/// Points outside a statement's domain also execute it and discard the result,
/// so it must have no side effects.
bool isSpeculatable(const Statement &S) {
  return !S.IsOpaque && all_of(instructions(*S.Body), [](const Instruction &I) {
    return isa<LoadInst, StoreInst, ReturnInst>(I) ||
           isSafeToSpeculativelyExecute(&I);
  });
}

class StencilMatcher {
public:
  explicit StencilMatcher(const PlanNode &Loop) : Loop(Loop) {}
  std::optional<StencilPattern> match();

private:
  bool addField(const StatementSlice &P);
  bool addUpdate(const StatementSlice &P);
  isl::set bindToGridPoint(const isl::set &Domain,
                           ArrayRef<isl::pw_aff> Subscripts) const;
  StencilPattern::Field *findField(const Array *A) {
    auto *Found = find_if(Result.Fields,
                          [&](auto &F) { return F.WriteAccess.Target == A; });
    return Found == Result.Fields.end() ? nullptr : Found;
  }

  const PlanNode &Loop;
  StencilPattern Result;
};

const Access *getSingleWrite(const Statement &S) {
  return find_singleton<const Access>(S.Accesses, [](const Access &A, bool) {
    return A.IsWrite ? &A : nullptr;
  });
}

isl::set
StencilMatcher::bindToGridPoint(const isl::set &Domain,
                                ArrayRef<isl::pw_aff> Subscripts) const {
  return bindToParameters(Domain, Subscripts, Result.Point);
}

bool StencilMatcher::addField(const StatementSlice &P) {
  const Access *Write = getSingleWrite(*P.Stmt);
  if (!Write || Write->Target->Kind != Array::StorageKind::Memory ||
      !isSpeculatable(*P.Stmt) ||
      Write->AddressingMode != Access::Addressing::Element ||
      !Write->Relation.is_single_valued().is_true() ||
      !determines(P.Domain, Write->Subscripts, getDimensions(P.Domain)))
    return false;
  for (size_t Dim = Result.Point.size();
       Dim < Write->Subscripts.size() && Result.Fields.empty(); ++Dim)
    Result.Point.push_back(makeId("grid." + Twine(Dim)));
  if (Write->Subscripts.size() != Result.Point.size() ||
      Result.Point.size() > MaxGridRank)
    return false;

  // Every time step must write the same points.
  isl::set InIteration = bindToGridPoint(P.Domain, Write->Subscripts).params();
  isl::set InAnyIteration = projectOutParameter(InIteration, Loop.Counter);
  const Interval &Time = Result.Time;
  isl::pw_aff Counter = makeParameter(InAnyIteration, Loop.Counter);
  if (!InAnyIteration.intersect(Counter.ge_set(Time.First))
           .intersect(Counter.le_set(Time.Last))
           .is_subset(InIteration)
           .is_true())
    return false;
  if (StencilPattern::Field *Known = findField(Write->Target))
    Known->Written = Known->Written.unite(InAnyIteration).coalesce();
  else
    Result.Fields.push_back(
        {*Write, InAnyIteration, isl::set::empty(InAnyIteration.space())});
  return true;
}

bool StencilMatcher::addUpdate(const StatementSlice &P) {
  const Access &Write = *getSingleWrite(*P.Stmt);
  StencilPattern::Update New{
      {P.Stmt, bindToGridPoint(P.Domain, Write.Subscripts)},
      static_cast<unsigned>(findField(Write.Target) - Result.Fields.data()),
      {}};
  for (auto [Index, A] : enumerate(P.Stmt->Accesses)) {
    StencilPattern::Field *From = findField(A.Target);
    if (A.AddressingMode != Access::Addressing::Element ||
        (From && A.Type != From->WriteAccess.Type))
      return false;
    if (!From || A.IsWrite)
      continue;
    StencilPattern::Tap Read{static_cast<unsigned>(Index),
                             static_cast<unsigned>(From - Result.Fields.data()),
                             {}};
    for (auto [ReadSubscript, WriteSubscript] :
         zip(A.Subscripts, Write.Subscripts)) {
      std::optional<int64_t> Offset = getConstantValue(
          ReadSubscript.sub(WriteSubscript).intersect_domain(P.Domain));
      if (!Offset || std::abs(*Offset) > MaxRadius)
        return false;
      Read.Offset.push_back(static_cast<int>(*Offset));
    }
    New.Taps.push_back(Read);
    From->Read =
        From->Read
            .unite(projectOutParameter(
                bindToGridPoint(P.Domain, A.Subscripts).params(), Loop.Counter))
            .coalesce();
    From->IsCarried |=
        none_of(Result.Updates, [&](const StencilPattern::Update &Earlier) {
          return Earlier.Field == Read.Field;
        });
  }
  Result.Fields[New.Field].IsCarried |=
      any_of(Result.Updates, [&](const StencilPattern::Update &Earlier) {
        return Earlier.Field == New.Field;
      });
  Result.Updates.push_back(New);
  return true;
}

std::optional<StencilPattern> StencilMatcher::match() {
  SmallVector<const StatementSlice *, 4> Slices;
  for (const PlanNode &Inner : Loop.Body) {
    if (!Inner.Launch || Inner.Launch->StraightLine.empty() ||
        !Inner.Launch->Reductions.empty())
      return std::nullopt;
    append_range(Slices, make_pointer_range(Inner.Launch->Slices));
  }
  Result.Counter = Loop.Counter;
  Result.Time = getBounds(Loop.Range, 0);
  if (!all_of(Slices, [&](const StatementSlice *P) { return addField(*P); }) ||
      !all_of(Slices, [&](const StatementSlice *P) { return addUpdate(*P); }))
    return std::nullopt;

  isl::set AllWritten = Result.Fields.front().Written;
  for (const StencilPattern::Field &F : Result.Fields)
    AllWritten = AllWritten.unite(F.Written);
  isl::set Grid = makeUniverse(Result.Point.size());
  Grid =
      bindToGridPoint(Grid, getDimensions(Grid)).intersect_params(AllWritten);
  for (const isl::id &Coordinate : Result.Point)
    Grid = projectOutParameter(Grid, Coordinate);
  Result.Box = getBounds(Grid);
  Result.Context = Grid.params().coalesce();
  if (!all_of(Result.Box,
              [](const Interval &Range) { return hasLargeExtent(Range); }))
    return std::nullopt;
  return Result;
}

/// Returns the most time steps per pass that are profitable, or zero.
int chooseStepsPerPass(const StencilPattern &Grid) {
  for (int Steps = MaxStepsPerPass[Grid.Point.size()];
       Steps * Grid.Updates.size() > 1; --Steps)
    if (StencilMapping Pass(Grid, Steps);
        Pass.SharedBytes <=
            TargetInfo::getBaseline().getProperties().MaxSharedBytes &&
        Pass.getPassCost() <= MaxPassCost &&
        Pass.getLiveValueCount() <= MaxLiveValues &&
        Pass.getUsefulThreadCount() >= MinUsefulFraction * Pass.Threads)
      return Steps;
  return 0;
}

void addDoubleBuffers(Model &M, StencilPattern &Grid, Plan &P) {
  for (StencilPattern::Field &F : Grid.Fields) {
    if (!F.IsCarried)
      continue;
    const Array &Original = *F.WriteAccess.Target;
    F.DoubleBuffer = &M.addArray(Array::StorageKind::Temporary,
                                 Original.Name + ".buffer", Original.UnitSize);
    P.Temporaries[F.DoubleBuffer] = {false, Grid.Box, Grid.Context};
  }
}

class StencilStrategy final : public Strategy {
public:
  StencilStrategy(StencilPattern Grid, int StepsPerPass)
      : Grid(std::move(Grid)), StepsPerPass(StepsPerPass) {}

  static std::unique_ptr<Strategy> match(const PlanNode &Loop,
                                         const LoopContext &Context) {
    // The size of a double buffer must not depend on an enclosing loop.
    if (!Context.IsOutermost || !Loop.Level)
      return nullptr;
    std::optional<StencilPattern> Grid = StencilMatcher(Loop).match();
    int Steps = Grid ? chooseStepsPerPass(*Grid) : 0;
    if (Steps == 0)
      return nullptr;
    addDoubleBuffers(Context.M, *Grid, Context.P);
    return std::make_unique<StencilStrategy>(std::move(*Grid), Steps);
  }

  StringRef getName() const override { return "stencil"; }
  Fallback getFallback() const override { return Fallback::Default; }
  double getLaunchCost() const override { return BatchedLaunchCost; }

  KernelMappings createMappings(const PlanNode &) const override {
    return {std::make_shared<StencilMapping>(Grid, StepsPerPass)};
  }

  void emitLaunches(Launcher &L, const LaunchSite &Site) const override {
    L.emitBatchedLaunches(L.getKernels(*this).front(), Site);
  }

private:
  StencilPattern Grid;
  int StepsPerPass;
};

} // namespace

const StrategyInfo StencilInfo = {
    .Switch = {"stencil", "Several time steps per pass"},
    .MatchLoop = StencilStrategy::match};

} // namespace polylift
