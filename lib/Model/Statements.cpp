#include "Model/Statements.h"
#include "Model/Operations.h"
#include "Model/ValueNames.h"
#include "Support/RejectReason.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace llvm;

namespace polylift {
namespace {

constexpr size_t MaxStatements = 256;

class StatementFinder {
public:
  StatementFinder(Model &M, NestAnalyses &Info, BodyCallback BuildBody)
      : M(M), Info(Info), BuildBody(BuildBody) {}
  Error run();

private:
  /// The gap between positions, for statements that later stages insert.
  static constexpr int Spacing = 2;

  void findEffects();
  void addEdgeEffects(BasicBlock *From, int Position);
  bool isCarried(PHINode &Phi) {
    return getLcssaOperand(&Phi)
               ? !Info.Invariants.contains(getLcssaOperand(&Phi))
               : !Info.Evaluator.matchInduction(Phi);
  }
  SetVector<Instruction *> getRequiredValues(const Effect &E);
  bool canRepeatLoad(LoadInst &Load, const Effect &Consumer) const;
  void spillOverwrittenLoads();
  void addUnusedCallEffects();
  void findLiveBlocks();
  bool doLiveRangesOverlap(PHINode *A, PHINode *B);
  Error createScalars();
  void groupSimultaneousCopies();
  isl::pw_aff getCoordinate(const Loop &L, unsigned Dim);
  void addStatement(const Effect &E);

  Model &M;
  NestAnalyses &Info;
  BodyCallback BuildBody;
  std::vector<Effect> Effects;
  DenseMap<const Instruction *, int> Positions;
  SetVector<PHINode *> Phis;
  /// Values computed from memory that is overwritten before their use.
  SetVector<Instruction *> SpilledValues;
  DenseMap<PHINode *, SmallPtrSet<BasicBlock *, 8>> LiveIn;
  ScalarMap Scalars;
};

void StatementFinder::addEdgeEffects(BasicBlock *From, int Position) {
  if (const NonAffineRegion *Region = Info.Flow.getRegionStartingAt(From)) {
    Effect E{From, Position, Info.Flow.getDomain(From), nullptr, Region};
    for (PHINode &Phi : Region->Exit->phis())
      if (isCarried(Phi))
        E.Phis.push_back(&Phi);
    Phis.insert_range(E.Phis);
    Effects.push_back(E);
    return;
  }
  for (BasicBlock *To :
       SetVector<BasicBlock *>(succ_begin(From), succ_end(From)))
    for (PHINode &Phi : To->phis())
      if (isCarried(Phi)) {
        Phis.insert(&Phi);
        Effects.push_back({From,
                           Position,
                           Info.Flow.getDomain(From, To),
                           nullptr,
                           nullptr,
                           {&Phi}});
      }
}

void StatementFinder::findEffects() {
  int Position = 0;
  for (BasicBlock *Block : Info.Flow.getBlocks()) {
    for (Instruction &I : *Block)
      Positions[&I] = Position += Spacing;
    if (Info.Flow.getEnclosingRegion(Block))
      continue;
    for (Instruction &I : *Block)
      if (isa<StoreInst>(I))
        Effects.push_back(
            {Block, Positions[&I], Info.Flow.getDomain(Block), &I});
    addEdgeEffects(Block, Position);
    Position += Spacing * static_cast<int>(MaxStatements);
  }
}

/// Returns the instructions that `E` recomputes or reads from scalars.
SetVector<Instruction *> StatementFinder::getRequiredValues(const Effect &E) {
  unsigned Depth = Info.Evaluator.getDepth(E.Block);
  SetVector<Instruction *> Required;
  auto Require = [&](Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    if (I && M.Nest.contains(I) && !Info.Invariants.contains(I) &&
        !(E.Region && Info.Flow.getEnclosingRegion(I->getParent()) == E.Region))
      Required.insert(I);
  };
  auto RequireOperands = [&](Instruction &I) {
    bool HasSubscripts =
        Info.Arrays.getArray(&I) && Info.Arrays.hasSubscripts(&I, Depth);
    for (Value *Operand : drop_end(I.operands(), HasSubscripts ? 1 : 0))
      Require(Operand);
  };

  if (E.Root)
    RequireOperands(*E.Root);
  if (E.Region) {
    RequireOperands(*E.Block->getTerminator());
    for (BasicBlock *Block : E.Region->Blocks)
      for (Instruction &I : *Block)
        RequireOperands(I);
  }
  for (PHINode *Phi : E.Phis)
    for (auto [From, Incoming] : zip(Phi->blocks(), Phi->incoming_values()))
      if (From == E.Block ||
          (E.Region && Info.Flow.getEnclosingRegion(From) == E.Region))
        Require(Incoming);

  for (size_t Next = 0; Next < Required.size(); ++Next) {
    Instruction *I = Required[Next];
    if (auto *Phi = dyn_cast<PHINode>(I)) {
      if (std::optional<Induction> Step = Info.Evaluator.matchInduction(*Phi))
        Require(Step->Start);
    } else if (!SpilledValues.contains(I)) {
      RequireOperands(*I);
    }
  }
  return Required;
}

/// Returns true if repeating `Load` at `Consumer` yields the same value.
bool StatementFinder::canRepeatLoad(LoadInst &Load,
                                    const Effect &Consumer) const {
  const Array *Target = Info.Arrays.getArray(&Load);
  if (!Target->IsWritten)
    return true;
  // The outermost loop that contains `Consumer` but not `Load`.
  const Loop *InterveningLoop = nullptr;
  for (const Loop *L = Info.Loops.getLoopFor(Consumer.Block);
       !L->contains(&Load); L = L->getParentLoop())
    InterveningLoop = L;
  return none_of(Positions, [&](const auto &Entry) {
    auto [I, Position] = Entry;
    return isa<StoreInst>(I) && Info.Arrays.getArray(I) == Target &&
           ((Position > Positions.lookup(&Load) &&
             Position < Consumer.Position) ||
            (InterveningLoop && InterveningLoop->contains(I)));
  });
}

void StatementFinder::spillOverwrittenLoads() {
  auto CreateSpillEffect = [&](Instruction *I) {
    return Effect{I->getParent(), Positions[I],
                  Info.Flow.getDomain(I->getParent()), I};
  };
  for (size_t Next = 0; Next < Effects.size(); ++Next)
    for (Instruction *I : getRequiredValues(Effects[Next])) {
      auto *Load = dyn_cast<LoadInst>(I);
      if (!Load || SpilledValues.contains(Load) ||
          canRepeatLoad(*Load, Effects[Next]))
        continue;
      // Spill the end of the load's single-use chain, to avoid recomputing it.
      while (I->hasOneUse() &&
             isa<BinaryOperator, UnaryOperator>(I->user_back()) &&
             I->user_back()->getParent() == I->getParent() &&
             canRepeatLoad(*Load, CreateSpillEffect(I->user_back())))
        I = I->user_back();
      if (SpilledValues.insert(I))
        Effects.push_back(CreateSpillEffect(I));
    }
}

/// A call must set errno even in iterations that do not use its result.
void StatementFinder::addUnusedCallEffects() {
  SmallPtrSet<Instruction *, 8> Covered;
  for (const Effect &E : Effects)
    for (Instruction *I : getRequiredValues(E))
      if (maySetErrno(*I) &&
          Info.Loops.getLoopFor(I->getParent()) ==
              Info.Loops.getLoopFor(E.Block) &&
          Info.Flow.getDomain(I->getParent()).is_subset(E.Domain).is_true())
        Covered.insert(I);
  for (BasicBlock *Block : Info.Flow.getBlocks())
    for (Instruction &I : *Block)
      if (maySetErrno(I) && !Covered.contains(&I) &&
          !Info.Flow.getEnclosingRegion(Block))
        Effects.push_back(
            {Block, Positions[&I], Info.Flow.getDomain(Block), &I});
}

void StatementFinder::findLiveBlocks() {
  for (const Effect &E : Effects)
    for (Instruction *I : getRequiredValues(E)) {
      auto *Phi = dyn_cast<PHINode>(I);
      if (!Phis.contains(Phi))
        continue;
      SmallVector<BasicBlock *, 8> Worklist = {E.Block};
      while (!Worklist.empty()) {
        BasicBlock *Block = Worklist.pop_back_val();
        if (Block != Phi->getParent() && LiveIn[Phi].insert(Block).second)
          append_range(Worklist, predecessors(Block));
      }
    }
}

bool StatementFinder::doLiveRangesOverlap(PHINode *A, PHINode *B) {
  return A->getParent() == B->getParent() ||
         LiveIn[A].contains(B->getParent()) ||
         LiveIn[B].contains(A->getParent());
}

/// Creates the scalars, coalescing related phis whose live ranges are disjoint.
Error StatementFinder::createScalars() {
  findLiveBlocks();
  EquivalenceClasses<PHINode *> Variables;
  for (PHINode *Phi : Phis)
    Variables.insert(Phi);
  for (PHINode *Phi : Phis) {
    // Follow copies through the phis inside non-affine regions too.
    SetVector<Value *> Sources(Phi->op_begin(), Phi->op_end());
    for (size_t Next = 0; Next < Sources.size(); ++Next) {
      auto *Other = dyn_cast<PHINode>(Sources[Next]);
      if (Other && Info.Flow.getEnclosingRegion(Other->getParent()))
        Sources.insert_range(Other->incoming_values());
      if (Phis.contains(Other) &&
          none_of(Variables.members(Phi), [&](PHINode *A) {
            return any_of(Variables.members(Other), [&](PHINode *B) {
              return doLiveRangesOverlap(A, B);
            });
          }))
        Variables.unionSets(Other, Phi);
    }
  }

  SmallVector<Instruction *, 16> ScalarValues(Phis.begin(), Phis.end());
  append_range(ScalarValues, SpilledValues);
  for (Instruction *I : ScalarValues) {
    auto *Phi = dyn_cast<PHINode>(I);
    Instruction *Leader = Phi ? Variables.getLeaderValue(Phi) : I;
    uint64_t Size = I->getDataLayout().getTypeAllocSize(I->getType());
    if (Size > 8 || I->getType()->isAggregateType())
      return reject(RejectTag::UnsupportedType, I->getDebugLoc(),
                    "`" + getValueName(I) +
                        "` is carried through the loop and "
                        "is wider than 8 bytes");
    if (!Scalars.contains(Leader)) {
      Array &New = M.addArray(Array::StorageKind::Scalar, getValueName(Leader),
                              static_cast<int64_t>(Size));
      New.Type = I->getType();
      New.IsWritten = New.IsDeadAfterNest = true;
      Scalars[Leader] = &New;
    }
    Array *Scalar = Scalars.lookup(Leader);
    Scalars[I] = Scalar;
    if (Phi && Phi->getParent() == M.Nest.getHeader())
      Scalar->InitialValue =
          Phi->getIncomingValueForBlock(M.Nest.getLoopPreheader());
    if (Phi && Phi->getParent() == M.Exit) {
      Scalar->LiveOutPhis.push_back(Phi);
      Scalar->IsDeadAfterNest = false;
    }
  }
  return Error::success();
}

/// The phis of an edge are a parallel copy, so a phi that reads another's
/// scalar must share its statement. Also removes copies of a scalar to itself.
void StatementFinder::groupSimultaneousCopies() {
  auto IsEdge = [](const Effect &E) { return !E.Root && !E.Region; };
  erase_if(Effects, [&](const Effect &E) {
    return IsEdge(E) &&
           Scalars.lookup(E.Phis[0]) ==
               Scalars.lookup(E.Phis[0]->getIncomingValueForBlock(E.Block));
  });
  auto Reads = [&](const Effect &Reader, const Effect &Writer) {
    return any_of(getRequiredValues(Reader), [&](Instruction *I) {
      return any_of(Writer.Phis, [&](PHINode *Phi) {
        return Scalars.lookup(Phi) == Scalars.lookup(I);
      });
    });
  };
  for (size_t First = 0; First < Effects.size(); ++First)
    for (size_t Second = First + 1; Second < Effects.size(); ++Second) {
      Effect &A = Effects[First], &B = Effects[Second];
      if (!IsEdge(A) || !IsEdge(B) || A.Block != B.Block)
        continue;
      B.Position = std::max(B.Position, A.Position + Spacing);
      if (A.Phis[0]->getParent() == B.Phis[0]->getParent() &&
          (Reads(A, B) || Reads(B, A))) {
        append_range(A.Phis, B.Phis);
        Effects.erase(Effects.begin() + static_cast<ptrdiff_t>(Second));
        Second = First;
      }
    }
}

isl::pw_aff StatementFinder::getCoordinate(const Loop &L, unsigned Dim) {
  for (int64_t Step : {1, -1})
    for (PHINode &Phi : L.getHeader()->phis()) {
      std::optional<SymbolicValue> Variable = Info.Evaluator.evaluate(&Phi);
      if (!Variable || !Info.Evaluator.isAffine(Variable->Value))
        continue;
      isl::pw_aff Increasing = Info.Evaluator.toIsl(Variable->Value * Step);
      if (getCoefficient(Increasing, Dim) == 1)
        return Increasing;
    }
  return getDimension(Info.Evaluator.getSpace(), Dim);
}

void StatementFinder::addStatement(const Effect &E) {
  Statement &S = M.addStatement();
  S.Order = {E.Position};
  for (const Loop *L = Info.Loops.getLoopFor(E.Block); M.Nest.contains(L);
       L = L->getParentLoop()) {
    S.Loops.insert(S.Loops.begin(), L);
    S.Order.insert(S.Order.begin(), Positions.lookup(&L->getHeader()->front()));
  }
  S.Domain = truncateDimensions(E.Domain, S.getDepth()).remove_redundancies();
  for (auto [Dim, L] : enumerate(S.Loops))
    S.Coordinates.push_back(
        truncateDimensions(getCoordinate(*L, Dim), S.getDepth()));
  S.IsOpaque = E.Region != nullptr;
  S.Location = E.Root ? E.Root->getDebugLoc() : S.Loops.back()->getStartLoc();
  BuildBody(Scalars, E, S);
}

Error StatementFinder::run() {
  findEffects();
  if (Effects.size() > MaxStatements)
    return reject(RejectTag::TooManyStatements, {},
                  "the nest has more than " + Twine(MaxStatements) +
                      " statements; split it");
  addUnusedCallEffects();
  spillOverwrittenLoads();
  if (Error Err = createScalars())
    return Err;
  groupSimultaneousCopies();
  stable_sort(Effects, [](const Effect &A, const Effect &B) {
    return A.Position < B.Position;
  });
  for (const Effect &E : Effects)
    if (!isEmpty(E.Domain))
      addStatement(E);
  return Error::success();
}

} // namespace

Error formStatements(Model &M, NestAnalyses &Info, BodyCallback BuildBody) {
  return StatementFinder(M, Info, BuildBody).run();
}

} // namespace polylift
