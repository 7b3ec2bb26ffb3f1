// A loop that recovers its indices from one counter with `/` and `%` has no
// affine subscript, so it is split into a loop over rows and one over columns.
// Clang and flang lower OpenMP's `collapse` to such a loop too.
#include "Frontend/Canonical/TripCount.h"
#include "Model/Dependences.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace polylift {
namespace {

/// A value decomposed into a constant and variable factors, ignoring overflow
/// and conversions. Preconditions check what is derived from it.
struct Product {
  explicit Product(const SCEV *Expression) { multiplyBy(Expression); }
  void multiplyBy(const SCEV *Expression) {
    if (const auto *Number = dyn_cast<SCEVConstant>(Expression))
      Constant *= Number->getAPInt().sextOrTrunc(64);
    else if (isa<SCEVIntegralCastExpr, SCEVMulExpr>(Expression))
      for (const SCEV *Operand : Expression->operands())
        multiplyBy(Operand);
    else
      Variables.push_back(Expression);
  }
  /// Returns nothing if `Divisor` is not a factor of this product.
  std::optional<Product> divideBy(const Product &Divisor) const {
    Product Quotient = *this;
    for (const SCEV *Variable : Divisor.Variables) {
      auto *Factor = find(Quotient.Variables, Variable);
      if (Factor == Quotient.Variables.end())
        return std::nullopt;
      Quotient.Variables.erase(Factor);
    }
    if (!Divisor.Constant.isStrictlyPositive() ||
        Constant.srem(Divisor.Constant) != 0)
      return std::nullopt;
    Quotient.Constant = Constant.sdiv(Divisor.Constant);
    return Quotient;
  }
  const SCEV *getWideValue(ScalarEvolution &Evolution) const {
    const SCEV *Result = Evolution.getConstant(Constant);
    for (const SCEV *Variable : Variables)
      Result = Evolution.getMulExpr(
          Result, Evolution.getNoopOrSignExtend(Variable, Result->getType()));
    return Result;
  }

  APInt Constant{64, 1};
  SmallVector<const SCEV *, 4> Variables;
};

/// A quotient or remainder of a division by an invariant.
struct Division {
  Instruction *Result;
  Value *Dividend;
  const SCEV *Divisor;
  bool IsRemainder;
};

/// Returns the divisions of `L`, including remainders spelled `x - x / d * d`.
SmallVector<Division, 8> findDivisions(NestRewriter &R, const Loop &L) {
  ScalarEvolution &Evolution = R.getEvolution();
  SmallVector<Division, 8> Divisions;
  SmallVector<Instruction *, 8> Differences;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      if (!I.getType()->isIntegerTy(32) && !I.getType()->isIntegerTy(64))
        continue;
      if (I.getOpcode() == Instruction::Sub)
        Differences.push_back(&I);
      if (I.isIntDivRem() && R.getNest().isLoopInvariant(I.getOperand(1)))
        Divisions.push_back({&I, I.getOperand(0),
                             Evolution.getSCEV(I.getOperand(1)),
                             match(&I, m_IRem(m_Value(), m_Value()))});
    }
  for (Division Quotient : to_vector(Divisions)) {
    if (Quotient.IsRemainder)
      continue;
    const SCEV *Remainder = Evolution.getMinusSCEV(
        Evolution.getSCEV(Quotient.Dividend),
        Evolution.getMulExpr(Evolution.getSCEV(Quotient.Result),
                             Quotient.Divisor));
    for (Instruction *I : Differences)
      if (Evolution.getSCEV(I) == Remainder)
        Divisions.push_back({I, Quotient.Dividend, Quotient.Divisor, true});
  }
  return Divisions;
}

bool feedsStoreAddress(Value *V) {
  SmallSetVector<Value *, 16> Slice;
  Slice.insert(V);
  for (size_t Next = 0; Next < Slice.size(); ++Next)
    for (User *U : Slice[Next]->users()) {
      if (isa<StoreInst>(U) && getLoadStorePointerOperand(U) == Slice[Next])
        return true;
      if (U->getType()->isIntOrPtrTy() && !isa<LoadInst>(U))
        Slice.insert(U);
    }
  return false;
}

/// Restricts the normalized `L` to `ColumnCount` iterations, and nests it in a
/// new loop of `RowCount`. Returns the counter of the new loop.
PHINode *addRowLoop(const Loop &L, PHINode &Column, Value *RowCount,
                    Value *ColumnCount) {
  BasicBlock *Inner = L.getHeader(), *Entry = L.getLoopPreheader();
  auto *ExitBranch = cast<BranchInst>(Inner->getTerminator());
  BasicBlock *Exit = ExitBranch->getSuccessor(1);
  MDNode *Properties = L.getLoopID();
  auto CreateBlock = [&](const char *Name) {
    return BasicBlock::Create(Inner->getContext(), Name, Inner->getParent(),
                              Inner);
  };
  BasicBlock *Outer = CreateBlock("row"), *Start = CreateBlock("row.start"),
             *Next = CreateBlock("row.next");
  Entry->getTerminator()->replaceSuccessorWith(Inner, Outer);
  ExitBranch->setSuccessor(1, Next);
  Inner->replacePhiUsesWith(Entry, Start);
  Exit->replacePhiUsesWith(Inner, Outer);

  IRBuilder<> B(Outer);
  B.SetCurrentDebugLocation(ExitBranch->getDebugLoc());
  PHINode *Row = nullptr;
  for (PHINode &InnerPhi : Inner->phis()) {
    PHINode *OuterPhi = B.CreatePHI(InnerPhi.getType(), 2, InnerPhi.getName());
    OuterPhi->addIncoming(InnerPhi.getIncomingValueForBlock(Start), Entry);
    if (&InnerPhi == &Column) {
      Row = OuterPhi;
      continue;
    }
    InnerPhi.setIncomingValueForBlock(Start, OuterPhi);
    for (PHINode &Result : Exit->phis())
      Result.replaceUsesOfWith(&InnerPhi, OuterPhi);
    OuterPhi->addIncoming(&InnerPhi, Next);
  }
  B.CreateCondBr(B.CreateICmpSLT(Row, RowCount), Start, Exit);
  B.SetInsertPoint(Start);
  B.CreateBr(Inner);
  B.SetInsertPoint(Next);
  Row->addIncoming(B.CreateNSWAdd(Row, B.getInt64(1)), Next);
  B.CreateBr(Outer)->setMetadata(LLVMContext::MD_loop, Properties);

  B.SetInsertPoint(ExitBranch->getSuccessor(0)->getFirstInsertionPt());
  Value *FlatIndex = B.CreateNSWAdd(B.CreateNSWMul(Row, ColumnCount), &Column);
  Column.replaceUsesWithIf(FlatIndex,
                           [&](Use &U) { return U.getUser() != FlatIndex; });
  B.SetInsertPoint(ExitBranch);
  ExitBranch->setCondition(B.CreateICmpSLT(&Column, ColumnCount));
  B.SetInsertPoint(L.getLoopLatch()->getTerminator());
  Column.setIncomingValueForBlock(L.getLoopLatch(),
                                  B.CreateNSWAdd(&Column, B.getInt64(1)));
  return Row;
}

class LoopSplitter {
public:
  LoopSplitter(NestRewriter &R, Loop &L)
      : R(R), L(L), Evolution(R.getEvolution()),
        Divisions(findDivisions(R, L)) {}
  bool run();

private:
  /// A division whose dividend is Rows * ColumnCount + the column, and whose
  /// divisor is Ratio * ColumnCount.
  struct Replacement {
    Division Original;
    Value *Ratio;
    /// The remainder that is the dividend, or nothing for the counter.
    std::optional<size_t> Parent;
  };

  bool isCounter(Value *V) const;
  std::optional<Product> chooseColumnCount(const Product &Total) const;
  Value *emitCheckedQuotient(const SCEV *Dividend, const Product &Quotient);
  SmallVector<Replacement, 8> findReplacements(const Product &Columns);

  NestRewriter &R;
  Loop &L;
  ScalarEvolution &Evolution;
  SmallVector<Division, 8> Divisions;
  Value *ColumnCount = nullptr;
};

bool LoopSplitter::isCounter(Value *V) const {
  const SCEVAddRecExpr *Recurrence = R.getAffineRecurrence(V, L);
  return Recurrence && Recurrence->getStart()->isZero() &&
         Recurrence->getOperand(1)->isOne();
}

/// Returns the smallest divisor of the counter, if splitting by it is useful.
std::optional<Product>
LoopSplitter::chooseColumnCount(const Product &Total) const {
  bool IsAnnotated = getBooleanLoopAttribute(&L, ParallelLoopAttribute);
  std::optional<Product> Smallest;
  bool IsRequired = false, IsUseful = false;
  for (const Division &D : Divisions) {
    Product Divisor(D.Divisor);
    // The model divides by constants itself.
    if (!isCounter(D.Dividend) ||
        (Divisor.Variables.empty() &&
         Divisor.Constant.sle(IsAnnotated ? MaxShortTripCount : UINT16_MAX)))
      continue;
    IsRequired |= feedsStoreAddress(D.Result);
    IsUseful |= IsAnnotated || feedsAddress(D.Result);
    if (!Smallest || Smallest->divideBy(Divisor))
      Smallest = Divisor;
  }
  // The guard fails if the last row is partial. That is acceptable only for a
  // loop that is not provably parallel otherwise.
  return IsRequired || (IsUseful && Total.divideBy(*Smallest)) ? Smallest
                                                               : std::nullopt;
}

/// Emits `Quotient`, and requires that `Dividend` is its product with the
/// column count.
Value *LoopSplitter::emitCheckedQuotient(const SCEV *Dividend,
                                         const Product &Quotient) {
  Instruction *Entry = R.getEntryPoint();
  const SCEV *Result = Quotient.getWideValue(Evolution);
  R.requireRange(Result, 1, INT32_MAX, Entry);
  R.requireEqual(
      R.emit(Evolution.getMulExpr(Result, Evolution.getSCEV(ColumnCount)),
             Entry),
      R.emit(Evolution.getNoopOrSignExtend(Dividend, Result->getType()),
             Entry));
  return R.emit(Result, Entry);
}

SmallVector<LoopSplitter::Replacement, 8>
LoopSplitter::findReplacements(const Product &Columns) {
  SmallVector<Replacement, 8> Found;
  auto AddDivisions = [&](std::optional<size_t> Parent) {
    for (const Division &D : Divisions)
      if (Parent ? match(D.Dividend, m_ZExtOrSExtOrSelf(m_Specific(
                                         Found[*Parent].Original.Result)))
                 : isCounter(D.Dividend))
        if (std::optional<Product> Ratio = Product(D.Divisor).divideBy(Columns))
          Found.push_back({D, emitCheckedQuotient(D.Divisor, *Ratio), Parent});
  };
  AddDivisions(std::nullopt);
  for (size_t Index = 0; Index < Found.size(); ++Index)
    if (Found[Index].Original.IsRemainder)
      AddDivisions(Index);
  return Found;
}

bool LoopSplitter::run() {
  std::optional<TripCount> Count =
      Divisions.empty() ? std::nullopt : TripCount::analyze(R, L);
  if (!Count || !Count->isInvariant() || !Count->getUnitStepCount() ||
      !Count->canNormalize())
    return false;
  Product Total(Count->getUnitStepCount());
  std::optional<Product> Columns = chooseColumnCount(Total);
  if (!Columns)
    return false;

  Instruction *Entry = R.getEntryPoint();
  const SCEV *Iterations = Count->emit();
  R.requireRange(Columns->getWideValue(Evolution), 1, INT32_MAX, Entry);
  ColumnCount = R.emit(Columns->getWideValue(Evolution), Entry);
  std::optional<Product> Rows = Total.divideBy(*Columns);
  if (!Rows) {
    Value *Dividend = R.emit(Iterations, Entry);
    Rows = Product(Evolution.getSCEV(
        IRBuilder<>(Entry).CreateSDiv(Dividend, ColumnCount)));
  }
  Value *RowCount = emitCheckedQuotient(Iterations, *Rows);
  SmallVector<Replacement, 8> Replacements = findReplacements(*Columns);
  if (any_of(Replacements, [](const Replacement &Entry) {
        return Entry.Original.Result->getType()->isIntegerTy(32);
      }))
    R.requireRange(Iterations, 0, INT32_MAX, Entry);

  Count->normalize(Iterations);
  PHINode *Column = R.getCounter(L);
  PHINode *Row = addRowLoop(L, *Column, RowCount, ColumnCount);
  SmallVector<Value *, 8> RowParts;
  for (auto &[Original, Ratio, Parent] : Replacements) {
    IRBuilder<> B(Original.Result);
    Value *Part = Parent ? RowParts[*Parent] : Row;
    Value *Result =
        RowParts.emplace_back(Original.IsRemainder ? B.CreateSRem(Part, Ratio)
                                                   : B.CreateSDiv(Part, Ratio));
    if (Original.IsRemainder)
      Result = B.CreateNSWAdd(B.CreateNSWMul(Result, ColumnCount), Column);
    Original.Result->replaceAllUsesWith(
        B.CreateTrunc(Result, Original.Result->getType()));
  }
  return true;
}

} // namespace

bool rewriteFlatIndex(NestRewriter &R, Loop &L) {
  return !separatesTileFromPoints(L) && LoopSplitter(R, L).run();
}

} // namespace polylift
