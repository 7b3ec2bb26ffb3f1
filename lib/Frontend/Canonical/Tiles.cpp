// Loops that are tiled by a size known only at run time. The bound of a point
// loop, `min(start + size, n)`, is not affine because `start` is a product of
// the size and a counter.
//
// If the tile loop serves only to start one point loop, it is reduced to a
// single tile, and the model checks that this reverses no dependence. Otherwise
// the extent of a tile becomes a choice between two invariants.
#include "Frontend/Canonical/TripCount.h"
#include "Model/Preconditions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace polylift {
namespace {

/// min(Full, Limit), where the difference of the two shrinks by `Size` in each
/// iteration of the tile loop.
struct TileBound {
  Instruction *Minimum;
  const SCEV *Full, *Limit, *Size;
};

std::optional<TileBound> matchTileBound(NestRewriter &R, const Loop &Tiles,
                                        Instruction &I) {
  if (!isa<SelectInst, PHINode, MinMaxIntrinsic>(I) ||
      !(I.getType()->isIntegerTy(32) || I.getType()->isIntegerTy(64)))
    return std::nullopt;
  ScalarEvolution &Evolution = R.getEvolution();
  const SCEV *Minimum = Evolution.getSCEV(&I);
  if (!isa<SCEVSMinExpr, SCEVUMinExpr>(Minimum) ||
      Minimum->operands().size() != 2)
    return std::nullopt;
  for (unsigned Side : {0, 1}) {
    const auto *Moving = dyn_cast<SCEVAddRecExpr>(Minimum->operands()[Side]);
    const SCEV *Fixed = Minimum->operands()[1 - Side];
    if (!Moving || Moving->getLoop() != &Tiles || !Moving->isAffine() ||
        isa<SCEVConstant>(Moving->getOperand(1)) ||
        !all_of(Moving->operands(),
                [&](const SCEV *Term) { return R.isInvariant(Term); }) ||
        !R.isInvariant(Fixed))
      continue;
    // min(size, n - start), or min(start + size, n).
    const SCEV *Step = Moving->getOperand(1);
    if (isa<SCEVConstant>(Evolution.getAddExpr(Fixed, Step)))
      return TileBound{&I, Fixed, Moving, Evolution.getNegativeSCEV(Step)};
    return TileBound{&I, Moving, Fixed, Step};
  }
  return std::nullopt;
}

/// Rewrites the exit test `i < start + size && i < n` of `L` to use a minimum.
bool mergeExitTests(NestRewriter &R, const Loop &L) {
  auto *Branch = dyn_cast<BranchInst>(L.getHeader()->getTerminator());
  Value *Variable = nullptr, *First = nullptr, *Second = nullptr;
  CmpPredicate Predicate, Other;
  if (!Branch || !Branch->isConditional() ||
      !match(
          Branch->getCondition(),
          m_LogicalAnd(m_ICmp(Predicate, m_Value(Variable), m_Value(First)),
                       m_ICmp(Other, m_Deferred(Variable), m_Value(Second)))) ||
      static_cast<CmpInst::Predicate>(Predicate) !=
          static_cast<CmpInst::Predicate>(Other) ||
      !(ICmpInst::isLT(Predicate) || ICmpInst::isLE(Predicate)) ||
      !Variable->getType()->isIntegerTy())
    return false;
  IRBuilder<> B(Branch);
  auto *Minimum = dyn_cast<Instruction>(B.CreateBinaryIntrinsic(
      CmpInst::isSigned(Predicate) ? Intrinsic::smin : Intrinsic::umin, First,
      Second));
  for (const Loop *Tiles = L.getParentLoop(); Minimum && Tiles;
       Tiles = Tiles->getParentLoop())
    if (matchTileBound(R, *Tiles, *Minimum)) {
      Branch->setCondition(B.CreateICmp(Predicate, Variable, Minimum));
      return true;
    }
  return false;
}

class TileRewriter {
public:
  TileRewriter(NestRewriter &R, Loop &Tiles, const TripCount &Count,
               const TileBound &Bound)
      : R(R), Evolution(R.getEvolution()), Tiles(Tiles), Count(Count),
        Bound(Bound) {}
  void run();

private:
  const SCEV *getFirstValue(const SCEV *Term) const;
  const SCEV *emitCheckedLength(const SCEV *TileCount);
  Loop *findPointLoop(Instruction &Extent) const;
  bool dependsOnlyOnPoint(const Loop &Points, Instruction &Extent) const;
  bool canReorder(const Loop &Points) const;

  NestRewriter &R;
  ScalarEvolution &Evolution;
  Loop &Tiles;
  const TripCount &Count;
  TileBound Bound;
};

/// Returns `Term` in the first tile, as an i64.
const SCEV *TileRewriter::getFirstValue(const SCEV *Term) const {
  const auto *Recurrence = dyn_cast<SCEVAddRecExpr>(Term);
  return Evolution.getNoopOrSignExtend(
      Recurrence ? Recurrence->getStart() : Term,
      Type::getInt64Ty(Term->getType()->getContext()));
}

/// Returns the total length of the tiles, and requires that they cover it
/// exactly and that no bound wraps.
const SCEV *TileRewriter::emitCheckedLength(const SCEV *TileCount) {
  Instruction *Entry = R.getEntryPoint();
  int64_t Max =
      Bound.Size->getType()->isIntegerTy(32) ? INT32_MAX / 2 : int64_t{1} << 48;
  const SCEV *Size = getFirstValue(Bound.Size);
  const SCEV *Full = getFirstValue(Bound.Full);
  const SCEV *Limit = getFirstValue(Bound.Limit);
  const SCEV *Length =
      Evolution.getAddExpr(Evolution.getMinusSCEV(Limit, Full), Size);
  R.requireRange(Size, 1, INT32_MAX / 2, Entry);
  R.requireRange(Evolution.getMinusSCEV(Full, Size), -1, Max, Entry);
  R.requireRange(Limit, 0, Max, Entry);
  R.requireRange(Length, 1, Max, Entry);
  const SCEV *Last =
      Evolution.getMinusSCEV(Length, Evolution.getOne(Size->getType()));
  Value *Dividend = R.emit(Evolution.getAddExpr(Last, Size), Entry);
  Value *Divisor = R.emit(Size, Entry);
  R.requireEqual(IRBuilder<>(Entry).CreateSDiv(Dividend, Divisor),
                 R.emit(TileCount, Entry));
  return Length;
}

/// Returns the loop that has `Extent` iterations, if it contains all the side
/// effects of the tile loop.
Loop *TileRewriter::findPointLoop(Instruction &Extent) const {
  for (Loop *Points : drop_begin(Tiles.getLoopsInPreorder())) {
    std::optional<TripCount> PointCount = TripCount::analyze(R, *Points);
    const SCEV *Iterations =
        PointCount ? PointCount->getUnitStepCount() : nullptr;
    if (!Iterations ||
        Evolution.getTruncateOrSignExtend(Iterations, Extent.getType()) !=
            Evolution.getSCEV(&Extent))
      continue;
    bool HasOtherEffects = any_of(Tiles.blocks(), [&](BasicBlock *Block) {
      return (!Points->contains(Block) || Block == Points->getHeader()) &&
             any_of(*Block, [](Instruction &I) {
               return (I.mayHaveSideEffects() || I.mayReadFromMemory()) &&
                      !isa<AssumeInst, LifetimeIntrinsic, LoadInst>(I);
             });
    });
    return HasOtherEffects ? nullptr : Points;
  }
  return nullptr;
}

/// Returns true if the tile's index and `Extent` affect only the exit tests of
/// the two loops, and values of the form start + point counter.
bool TileRewriter::dependsOnlyOnPoint(const Loop &Points,
                                      Instruction &Extent) const {
  auto IsPoint = [&](Instruction *I) {
    const SCEVAddRecExpr *Point = R.getAffineRecurrence(I, Points);
    const auto *Start =
        Point ? dyn_cast<SCEVAddRecExpr>(Point->getStart()) : nullptr;
    return Start && Point->getOperand(1)->isOne() &&
           Start->getLoop() == &Tiles && Start->isAffine() &&
           Start->getOperand(1) == Bound.Size;
  };
  auto IsInPoints = [&](User *U) {
    return Points.contains(cast<Instruction>(U));
  };
  SmallSetVector<Instruction *, 16> Slice;
  Slice.insert(&Extent);
  for (const Loop *L : {static_cast<const Loop *>(&Tiles), &Points})
    for (PHINode &Phi : L->getHeader()->phis())
      if (R.getRecurrence(&Phi, *L))
        Slice.insert(&Phi);
  for (size_t Next = 0; Next < Slice.size(); ++Next) {
    Instruction *I = Slice[Next];
    if ((IsPoint(I) && all_of(I->users(), IsInPoints)) || isa<AssumeInst>(I) ||
        I == Tiles.getHeader()->getTerminator() ||
        I == Points.getHeader()->getTerminator())
      continue;
    if (I->getParent() == Count.getExit() || !I->getType()->isIntegerTy() ||
        I->mayHaveSideEffects())
      return false;
    for (User *U : I->users())
      Slice.insert(cast<Instruction>(U));
  }
  return true;
}

/// Returns true if the model can check the reordering, since only memory
/// carries values between the iterations concerned.
bool TileRewriter::canReorder(const Loop &Points) const {
  for (const Loop *L = &Points; L != Tiles.getParentLoop();
       L = L->getParentLoop())
    if (!all_of(L->getHeader()->phis(), [&](PHINode &Phi) {
          return R.getRecurrence(&Phi, *L) != nullptr;
        }))
      return false;
  return true;
}

void TileRewriter::run() {
  Instruction *Entry = R.getEntryPoint();
  Instruction *Header = &*Tiles.getHeader()->getFirstInsertionPt();
  Type *Ty = Bound.Minimum->getType();
  const SCEV *TileCount = Count.emit();
  const SCEV *Length = emitCheckedLength(TileCount);
  Value *Size = R.emit(Bound.Size, Entry);
  Value *Offset =
      R.emit(Evolution.getMinusSCEV(Bound.Full, Bound.Size), Header);

  // The extent is opaque to scalar evolution until it is chosen.
  IRBuilder<> B(Header);
  auto *Extent = cast<Instruction>(B.CreateFreeze(Size));
  Value *End = B.CreateAdd(Offset, Extent);
  Evolution.forgetValue(Bound.Minimum);
  Bound.Minimum->replaceAllUsesWith(End);
  RecursivelyDeleteTriviallyDeadInstructions(Bound.Minimum);
  Evolution.forgetAllLoops();

  Loop *Points = findPointLoop(*Extent);
  unsigned Distance =
      Points ? Points->getLoopDepth() - Tiles.getLoopDepth() : 0;
  if (Points && dependsOnlyOnPoint(*Points, *Extent) && canReorder(*Points)) {
    // These loads will no longer be repeated for each tile.
    for (BasicBlock *Block : Tiles.blocks())
      for (Instruction &I : *Block)
        if (isa<LoadInst>(I) && !Points->contains(Block))
          requireReadOnly(I, R.getLoops().getLoopDepth(Block) -
                                 Tiles.getLoopDepth());
    addStringMetadataToLoop(Points, precondition::TileDistance.data(),
                            Distance);
    Extent->replaceAllUsesWith(
        R.emit(Evolution.getTruncateOrNoop(Length, Ty), Entry));
    SmallVector<PHINode *, 2> Inductions;
    for (PHINode &Phi : Tiles.getHeader()->phis())
      if (R.getRecurrence(&Phi, Tiles))
        Inductions.push_back(&Phi);
    for (PHINode *Phi : Inductions) {
      Phi->replaceAllUsesWith(
          Phi->getIncomingValueForBlock(Tiles.getLoopPreheader()));
      Phi->eraseFromParent();
    }
    return Count.replaceExitTest(B.getInt64(1));
  }

  const SCEV *LastTile =
      Evolution.getMinusSCEV(TileCount, Evolution.getOne(B.getInt64Ty()));
  const SCEV *LastExtent = Evolution.getMinusSCEV(
      Length, Evolution.getMulExpr(LastTile, getFirstValue(Bound.Size)));
  B.SetInsertPoint(Extent);
  Extent->replaceAllUsesWith(B.CreateSelect(
      B.CreateICmpSLT(R.getCounter(Tiles), R.emit(LastTile, Entry)), Size,
      R.emit(Evolution.getTruncateOrNoop(LastExtent, Ty), Entry)));
  Count.replaceExitTest(R.emit(TileCount, Entry));
}

} // namespace

bool separatesTileFromPoints(const Loop &L) {
  return any_of(L.getLoopsInPreorder(), [&](const Loop *Points) {
    std::optional<int> Distance =
        getOptionalIntLoopAttribute(Points, precondition::TileDistance);
    return Distance && Points->getLoopDepth() - *Distance <= L.getLoopDepth();
  });
}

bool rewriteTiles(NestRewriter &R, Loop &L) {
  if (mergeExitTests(R, L))
    return true;
  std::optional<TripCount> Count =
      L.isInnermost() ? std::nullopt : TripCount::analyze(R, L);
  if (!Count || !Count->isInvariant())
    return false;
  for (BasicBlock *Block : drop_begin(L.blocks()))
    for (Instruction &I : *Block)
      if (std::optional<TileBound> Bound = matchTileBound(R, L, I)) {
        TileRewriter(R, L, *Count, *Bound).run();
        return true;
      }
  return false;
}

} // namespace polylift
