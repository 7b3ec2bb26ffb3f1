#include "Model/ControlFlow.h"
#include "Frontend/SearchNest.h"
#include "Model/Preconditions.h"
#include "Support/RejectReason.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopIterator.h"

using namespace llvm;

namespace polylift {

constexpr unsigned MaxErrorPathBlocks = 16, MaxCases = 8;

/// Returns true if every path from `Block` terminates the program or throws
/// within `Budget` blocks.
static bool neverReturns(const BasicBlock *Block, unsigned Budget) {
  if (isa<UnreachableInst>(Block->getTerminator()))
    return true;
  if (const auto *Invoke = dyn_cast<InvokeInst>(Block->getTerminator()))
    return Budget > 0 && neverReturns(Invoke->getNormalDest(), Budget - 1);
  unsigned SuccessorCount = succ_size(Block);
  return SuccessorCount > 0 && Budget >= SuccessorCount &&
         all_of(successors(Block), [&](const BasicBlock *Next) {
           return neverReturns(Next, (Budget - 1) / SuccessorCount);
         });
}

bool isErrorPath(const BasicBlock &Block) {
  return Block.isEHPad() || neverReturns(&Block, MaxErrorPathBlocks);
}

/// Returns true if dimension `Dim` of `Domain` has an upper bound.
static bool isBounded(const isl::set &Domain, unsigned Dim) {
  return isl::manage(
             isl_set_dim_has_upper_bound(Domain.get(), isl_dim_set, Dim))
      .is_true();
}

/// Returns true if `Constraint` involves parameters and adds a second integer
/// division to `Domain`, which makes every later isl operation on it very slow.
static bool hasCostlyDivisions(const isl::set &Domain,
                               const isl::set &Constraint) {
  return Constraint
             .involves_dims(isl::dim::param, 0,
                            toUnsigned(Constraint.dim(isl::dim::param)))
             .is_true() &&
         Constraint.involves_locals().is_true() &&
         any_of(getBasicSets(Domain.intersect(Constraint)),
                [](const isl::basic_set &Piece) {
                  return toUnsigned(Piece.dim(isl::dim::div)) > 1;
                });
}

bool ControlFlow::isErrorExit(BasicBlock *Target) const {
  return !M.Nest.contains(Target) && Target != M.Exit && isErrorPath(*Target);
}

isl::set ControlFlow::getExecutionContext(const BasicBlock *Block) const {
  if (Block == M.Nest.getHeader())
    return makeParameterUniverse();
  if (HasOtherExits || !MustExecuteBlocks.contains(Block))
    return {};
  return getDomain(Block).params().coalesce();
}

ControlFlow::IterationSpace
ControlFlow::computeIterationSpace(Loop &L, const isl::set &Entry) {
  unsigned Dim = Evaluator.getDepth(L.getHeader()) - 1;
  isl::set All = Entry.lower_bound_si(isl::dim::set, Dim, 0);
  // Maps an iteration to the later ones in the same execution of `L`.
  isl::map LaterIterations =
      equateLeadingDimensions(isl::map::from_domain_and_range(
                                  Evaluator.getSpace(), Evaluator.getSpace()),
                              Dim)
          .order_lt(isl::dim::in, static_cast<int>(Dim), isl::dim::out,
                    static_cast<int>(Dim));

  for (BasicBlock *Block : L.blocks()) {
    auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
    if (!Branch || !L.isLoopExiting(Block) || Loops.getLoopFor(Block) != &L ||
        !Dominators.dominates(Block, L.getLoopLatch()))
      continue;
    bool ContinueValue = L.contains(Branch->getSuccessor(0));
    BasicBlock *Exit = Branch->getSuccessor(ContinueValue ? 1 : 0);
    if (&L != &M.Nest && Loops.getLoopFor(Exit) != L.getParentLoop())
      continue;
    std::optional<Condition> Continues = Evaluator.evaluateLoopCondition(
        Branch->getCondition(), ContinueValue, Dim);
    if (!Continues)
      continue;
    isl::set Exiting = All.subtract(Continues->TrueSet);
    isl::set Reached = All.subtract(Exiting.apply(LaterIterations)).coalesce();
    isl::set Passed = Reached.intersect(Continues->TrueSet).coalesce();
    if (isBounded(Passed, Dim) &&
        Evaluator.addRangeChecks(Continues->Assumptions, Reached))
      return {Block, Exit, Reached, Passed};
  }
  return {nullptr, nullptr, All, All};
}

bool ControlFlow::computeSwitchDomains(SwitchInst &Switch) {
  BasicBlock *Block = Switch.getParent();
  isl::set Remaining = getDomain(Block);
  MapVector<BasicBlock *, isl::set> SuccessorDomains;
  auto AddDomain = [&](BasicBlock *To, const isl::set &Domain) {
    SuccessorDomains[To] = SuccessorDomains[To].is_null()
                               ? Domain
                               : SuccessorDomains[To].unite(Domain).coalesce();
  };
  if (Switch.getNumCases() > MaxCases)
    return false;
  for (auto Case : Switch.cases()) {
    std::optional<Condition> Test = Evaluator.evaluateComparison(
        CmpInst::ICMP_EQ, Switch.getCondition(), Case.getCaseValue());
    if (!Test || !Evaluator.addRangeChecks(Test->Assumptions, getDomain(Block)))
      return false;
    AddDomain(Case.getCaseSuccessor(), Remaining.intersect(Test->TrueSet));
    Remaining = Remaining.subtract(Test->TrueSet).coalesce();
  }
  AddDomain(Switch.getDefaultDest(), Remaining);
  for (auto &[To, Domain] : SuccessorDomains)
    EdgeDomains[{Block, To}] = Domain;
  return true;
}

/// Computes the domain of each edge out of `Block`. Returns false if the branch
/// depends on data.
bool ControlFlow::computeBranchDomains(BasicBlock &Block) {
  isl::set Domain = getDomain(&Block);
  for (BasicBlock *Next : successors(&Block))
    EdgeDomains[{&Block, Next}] = Domain;
  if (Block.getUniqueSuccessor())
    return true;
  if (auto *Switch = dyn_cast<SwitchInst>(Block.getTerminator()))
    return computeSwitchDomains(*Switch);
  auto *Branch = cast<BranchInst>(Block.getTerminator());
  std::optional<Condition> Test =
      Evaluator.evaluateCondition(Branch->getCondition());
  if (!Test || hasCostlyDivisions(Domain, Test->TrueSet) ||
      !Evaluator.addRangeChecks(Test->Assumptions, Domain))
    return false;
  EdgeDomains[{&Block, Branch->getSuccessor(0)}] =
      Domain.intersect(Test->TrueSet).coalesce();
  EdgeDomains[{&Block, Branch->getSuccessor(1)}] =
      Domain.subtract(Test->TrueSet).coalesce();
  return true;
}

/// The region ends before the last `LaterBlockCount` of `Blocks`.
void ControlFlow::addNonAffineRegion(BasicBlock *Entry, BasicBlock *Exit,
                                     size_t LaterBlockCount) {
  auto First = std::next(find(Blocks, Entry));
  NonAffineRegion &New = Regions.emplace_back(
      NonAffineRegion{Entry, Exit, {First, Blocks.end() - LaterBlockCount}});
  for (BasicBlock *Block : New.Blocks) {
    EnclosingRegions[Block] = &New;
    RegionsByEntry.erase(Block);
  }
  RegionsByEntry[Entry] = &New;
}

void ControlFlow::collapseIteration(const Loop &L, BasicBlock *Entry) {
  addNonAffineRegion(Entry, L.getHeader(),
                     find_if(reverse(Blocks), [&](BasicBlock *Block) {
                       return L.contains(Block);
                     }) - Blocks.rbegin());
}

/// Computes the domains in `L`. Returns true if its iteration space is exact.
bool ControlFlow::analyzeLoop(Loop &L, const isl::set &Entry,
                              bool MustExecute) {
  BasicBlock *Header = L.getHeader();
  // A load of the bound in the header executes whenever the loop is entered.
  Domains[Header] = Entry;
  if (MustExecute)
    MustExecuteBlocks.insert(Header);
  IterationSpace Iterations = computeIterationSpace(L, Entry);
  if (&L == &M.Nest)
    M.Exit = Iterations.Exit;
  SmallVector<Loop::Edge, 4> Exits;
  L.getExitEdges(Exits);
  auto *EarlyEdge = find_if(Exits, [&](const Loop::Edge &Edge) {
    return Edge.first != Iterations.ExitingBlock && !isErrorExit(Edge.second);
  });
  bool IsCounted = Iterations.ExitingBlock && EarlyEdge == Exits.end();
  if (&L == &M.Nest && !IsCounted) {
    EarlyExit = Iterations.ExitingBlock ? EarlyEdge->first : nullptr;
    return false;
  }
  MustExecute &= IsCounted;
  MustExecuteBlocks.erase(Header);

  LoopBlocksRPO Order(&L);
  Order.perform(&Loops);
  isl::set DominatorDomain = Iterations.Reached;
  BasicBlock *LastDominator = nullptr;
  // IsDataDependent: control flow since LastDominator depends on data.
  // MayHaveFailed: an error exit guards the rest of the iteration.
  bool IsDataDependent = false, MayHaveFailed = false, IsPastExitTest = false;
  for (BasicBlock *Block : Order) {
    Loop *Inner = Loops.getLoopFor(Block);
    if (Inner != &L) {
      if (Inner->getHeader() != Block || Inner->getParentLoop() != &L)
        continue;
      isl::set InnerEntry = getDomain(Inner->getLoopPreheader());
      IsDataDependent |=
          !analyzeLoop(*Inner, InnerEntry, MustExecute && !IsDataDependent);
      continue;
    }

    if (Dominators.dominates(Block, L.getLoopLatch())) {
      if (!MayHaveFailed) {
        if (IsDataDependent)
          addNonAffineRegion(LastDominator, Block);
        LastDominator = Block;
        IsDataDependent = false;
      }
      Domains[Block] = DominatorDomain;
    } else {
      isl::set Domain = isl::set::empty(Evaluator.getSpace().space());
      for (BasicBlock *From : predecessors(Block)) {
        Loop *ExitedLoop = Loops.getLoopFor(From);
        while (ExitedLoop != &L && ExitedLoop->getParentLoop() != &L)
          ExitedLoop = ExitedLoop->getParentLoop();
        Domain = Domain.unite(ExitedLoop == &L
                                  ? getDomain(From, Block)
                                  : getDomain(ExitedLoop->getLoopPreheader()));
      }
      Domains[Block] = Domain.coalesce();
    }
    Blocks.push_back(Block);
    // Preloads in later blocks are valid only after these checks.
    if (!addRangePreconditions(M, *Block, getDomain(Block), Evaluator))
      HasUncheckedPrecondition = true;
    if (MustExecute && !IsDataDependent)
      MustExecuteBlocks.insert(Block);

    if (Block == Iterations.ExitingBlock) {
      for (BasicBlock *Next : successors(Block))
        EdgeDomains[{Block, Next}] =
            Next == Iterations.Exit
                ? DominatorDomain.subtract(Iterations.Passed).coalesce()
                : Iterations.Passed;
      DominatorDomain = Iterations.Passed;
      IsPastExitTest = true;
    } else {
      IsDataDependent |= !computeBranchDomains(*Block);
      if (L.isLoopExiting(Block)) {
        IsDataDependent = MayHaveFailed = true;
        IsCounted &= IsPastExitTest;
      }
    }
  }
  if (IsDataDependent)
    addNonAffineRegion(LastDominator, Header);
  return IsCounted;
}

Error ControlFlow::analyze() {
  LoopBlocksRPO Order(&M.Nest);
  Order.perform(&Loops);
  if (containsIrreducibleCFG<BasicBlock *>(Order, Loops) ||
      any_of(M.Nest.getLoopsInPreorder(),
             [](Loop *L) { return !L->isLoopSimplifyForm(); }))
    return reject(RejectTag::IrreducibleControlFlow, {},
                  "a `goto` jumps into the middle of a loop");

  SmallVector<Loop::Edge, 4> Exits;
  M.Nest.getExitEdges(Exits);
  HasOtherExits = Exits.size() > 1 || getExpectedTripCount(M.Nest);
  if (analyzeLoop(M.Nest, Evaluator.getSpace(), true) &&
      M.Exit->getSinglePredecessor()) {
    M.Flags |= HasOtherExits ? POLYLIFT_MAY_BAIL_OUT : 0;
    return HasUncheckedPrecondition ? rejectCanonicalNest() : Error::success();
  }
  if (EarlyExit)
    return reject(RejectTag::EarlyExit,
                  EarlyExit->getTerminator()->getDebugLoc(),
                  "the loop can end early, so later iterations depend on this "
                  "test");
  return reject(RejectTag::UnknownTripCount, {},
                "the number of iterations is not known when the loop "
                "starts; use a bound that the loop does not modify");
}

} // namespace polylift
