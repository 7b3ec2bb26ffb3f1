// Bounds the accesses that a conditionally incremented counter indexes.
//
// Each path through a statement is executed symbolically, with values of the
// form scale * counter + offset. That gives the counter's increment on the
// path, and the bytes accessed. If these lie within the interval that the
// increment steps over, no other iteration accesses them.
#include "Model/Recurrences/Recurrence.h"
#include "llvm/IR/Operator.h"
#include <map>
#include <numeric>

using namespace llvm;

namespace polylift {
namespace {

constexpr unsigned MaxPathCount = 256;
/// Keeps products of constants far from overflow.
constexpr int64_t MaxConstant = 1 << 16;

/// Scale * counter + Offset. A pointer is relative to its root.
struct LinearValue {
  int64_t Scale = 0;
  Polynomial Offset;

  LinearValue operator+(const LinearValue &Other) const {
    return {Scale + Other.Scale, Offset + Other.Offset};
  }
  LinearValue operator*(int64_t Factor) const {
    return {Scale * Factor, Offset * Factor};
  }
  bool operator==(const LinearValue &) const = default;
};

std::optional<int64_t> getConstant(const Polynomial &P) {
  std::optional<int64_t> Term = P.asConstant();
  return Term && *Term >= -MaxConstant && *Term <= MaxConstant ? Term
                                                               : std::nullopt;
}

/// A range of integers, initially empty.
struct Bounds {
  int64_t Min = INT32_MAX, Max = INT32_MIN;
  void include(int64_t X) {
    Min = std::min(Min, X);
    Max = std::max(Max, X);
  }
};

/// One execution of an access.
struct AccessedBytes {
  AccessRef Ref;
  std::optional<LinearValue> Address;
  /// How far the counter has advanced in the iteration, before the statement.
  int64_t MaxAdvance;
  /// The increment that follows; unset until a path stores the counter.
  std::optional<Bounds> Increment;
};

/// An extension, which is exact if its operand is within [Min, Max].
struct Extension {
  LinearValue Operand;
  int64_t Min, Max;
  bool operator==(const Extension &) const = default;
};

class CounterAnalysis {
public:
  CounterAnalysis(const RecurrenceContext &Context, const Recurrence &R)
      : M(Context.M), Evaluator(Context.Info.Evaluator), R(R) {}
  bool run();

private:
  struct Path {
    DenseMap<Value *, LinearValue> Values;
    SmallDenseMap<Value *, bool, 4> Conditions;
    SmallPtrSet<BasicBlock *, 8> Visited;
    SmallVector<AccessedBytes, 2> Accessed;
  };

  std::optional<Polynomial> evaluateInvariant(Value *V);
  std::optional<LinearValue> getValue(const Path &P, Value *V);
  std::optional<LinearValue> evaluate(const Path &P, Instruction &I);
  bool enterBlock(Path P, BasicBlock *From, BasicBlock *Block);
  bool execute(Path P, Instruction *First);
  bool analyzeStatement(Statement &S);
  isl::pw_aff toIsl(const LinearValue &V, const isl::pw_aff &Advance);
  bool boundArray(Array &Target);

  Model &M;
  SymbolicEvaluator &Evaluator;
  const Recurrence &R;
  Polynomial Initial;
  /// The number of iterations before each.
  isl::pw_aff Iteration;
  /// The largest magnitude of one iteration's increment, so far.
  int64_t MaxAdvance = 0;
  Bounds AllIncrements;
  SmallVector<AccessedBytes, 8> Accessed;
  SmallVector<Extension, 2> Extensions;

  /// The state for the current statement.
  Statement *Current = nullptr;
  LoopInfo Loops;
  Bounds Increments;
  unsigned PathCount = 0;
};

std::optional<Polynomial> CounterAnalysis::evaluateInvariant(Value *V) {
  std::optional<SymbolicValue> Result =
      V->getType()->isPointerTy()   ? Evaluator.getOffset(V)
      : V->getType()->isIntegerTy() ? Evaluator.evaluate(V)
                                    : std::nullopt;
  if (!Result ||
      !Evaluator.addRangeChecks(Result->Assumptions, Evaluator.getSpace()))
    return std::nullopt;
  return Result->Value;
}

std::optional<LinearValue> CounterAnalysis::getValue(const Path &P, Value *V) {
  if (auto Found = P.Values.find(V); Found != P.Values.end())
    return Found->second;
  if (auto *Constant = dyn_cast<ConstantInt>(V))
    return LinearValue{0, Polynomial(Constant->getSExtValue())};
  auto *Parameter = dyn_cast<Argument>(V);
  size_t Input = Parameter ? Parameter->getArgNo() - Current->getDepth() -
                                 Current->Accesses.size()
                           : SIZE_MAX;
  if (Input < Current->Inputs.size())
    if (std::optional<Polynomial> Value =
            evaluateInvariant(Current->Inputs[Input]))
      return LinearValue{0, *Value};
  return std::nullopt;
}

std::optional<LinearValue> CounterAnalysis::evaluate(const Path &P,
                                                     Instruction &I) {
  if (!I.getType()->isIntOrPtrTy() ||
      !isa<SelectInst, BinaryOperator, CastInst, GetElementPtrInst>(I))
    return std::nullopt;
  if (auto Known = P.Conditions.find(I.getOperand(0));
      Known != P.Conditions.end() && isa<SelectInst, ZExtInst>(I))
    return isa<ZExtInst>(I) ? LinearValue{0, Polynomial(Known->second)}
                            : getValue(P, I.getOperand(Known->second ? 1 : 2));
  std::optional<LinearValue> Left = getValue(P, I.getOperand(0));
  if (!Left || isa<SelectInst>(I))
    return std::nullopt;

  if (auto *GEP = dyn_cast<GEPOperator>(&I)) {
    SmallMapVector<Value *, APInt, 4> Indices;
    APInt Constant(64, 0);
    GEP->collectOffset(I.getDataLayout(), 64, Indices, Constant);
    Left->Offset = Left->Offset + Polynomial(Constant.getSExtValue());
    for (auto &[Index, Size] : Indices) {
      std::optional<LinearValue> Term = getValue(P, Index);
      if (!Term || !Index->getType()->isIntegerTy(64) ||
          Size.abs().ugt(MaxConstant))
        return std::nullopt;
      Left = *Left + *Term * Size.getSExtValue();
    }
    return Left;
  }
  if (isa<SExtInst, ZExtInst>(I)) {
    unsigned Bits = I.getOperand(0)->getType()->getIntegerBitWidth();
    Extension Needed{*Left, isa<SExtInst>(I) ? minIntN(Bits) : 0,
                     maxIntN(Bits)};
    if (Bits < 32)
      return std::nullopt;
    if (!is_contained(Extensions, Needed))
      Extensions.push_back(Needed);
    return Left;
  }
  std::optional<LinearValue> Right =
      isa<BinaryOperator>(I) ? getValue(P, I.getOperand(1)) : std::nullopt;
  if (!Right)
    return std::nullopt;
  auto *Disjoint = dyn_cast<PossiblyDisjointInst>(&I);
  if (isa<AddOperator, SubOperator>(I) || (Disjoint && Disjoint->isDisjoint()))
    return *Left + *Right * (isa<SubOperator>(I) ? -1 : 1);
  if (isa<MulOperator>(I) && Right->Scale)
    std::swap(Left, Right);
  std::optional<int64_t> Factor =
      Right->Scale ? std::nullopt : getConstant(Right->Offset);
  if (Factor && isa<MulOperator>(I))
    return *Left * *Factor;
  if (Factor && isa<ShlOperator>(I) && *Factor >= 0 && *Factor < 16)
    return *Left * (int64_t{1} << *Factor);
  return std::nullopt;
}

/// A path passes through a loop once, with unknown values in its header.
bool CounterAnalysis::enterBlock(Path P, BasicBlock *From, BasicBlock *Block) {
  if (!P.Visited.insert(Block).second)
    return true;
  if (!Loops.isLoopHeader(Block))
    for (PHINode &Phi : Block->phis())
      if (std::optional<LinearValue> Incoming =
              getValue(P, Phi.getIncomingValueForBlock(From)))
        P.Values[&Phi] = *Incoming;
  return ++PathCount <= MaxPathCount &&
         execute(std::move(P), &*Block->getFirstNonPHIIt());
}

/// Executes all paths from `First`. Returns false if an increment is unknown.
bool CounterAnalysis::execute(Path P, Instruction *First) {
  BasicBlock *Block = First->getParent();
  for (Instruction &I : make_range(First->getIterator(), Block->end())) {
    auto *Branch = dyn_cast<BranchInst>(&I);
    bool IsChoice =
        (Branch && Branch->isConditional()) ||
        (isa<SelectInst, ZExtInst>(I) && I.getType()->isIntOrPtrTy() &&
         !I.getType()->isIntegerTy(1) &&
         I.getOperand(0)->getType()->isIntegerTy(1));
    if (IsChoice && P.Conditions.try_emplace(I.getOperand(0), true).second) {
      if (++PathCount > MaxPathCount || !execute(P, &I))
        return false;
      P.Conditions[I.getOperand(0)] = false;
    }
    if (Branch && IsChoice)
      return enterBlock(
          P, Block,
          Branch->getSuccessor(P.Conditions[I.getOperand(0)] ? 0 : 1));

    auto *Pointer = dyn_cast_or_null<Argument>(getLoadStorePointerOperand(&I));
    unsigned Index = Pointer ? Pointer->getArgNo() - Current->getDepth() : ~0U;
    auto *Call = dyn_cast<CallInst>(&I);
    if (Index < Current->Accesses.size() &&
        Current->Accesses[Index].Target == R.Written.Target) {
      if (isa<LoadInst>(I)) {
        P.Values[&I] = {1, {}};
        continue;
      }
      std::optional<LinearValue> Stored = getValue(P, I.getOperand(0));
      std::optional<int64_t> Increment = Stored && Stored->Scale == 1
                                             ? getConstant(Stored->Offset)
                                             : std::nullopt;
      if (!Increment)
        return false;
      Increments.include(*Increment);
      for (AccessedBytes &Bytes : P.Accessed)
        Bytes.Increment = Bounds{*Increment, *Increment};
    } else if (Call &&
               Call->getCalledOperand()->getName() == hook::TranslateAddress) {
      AccessedBytes Bytes{{Current, getAccessIndex(*Call)}, {}, MaxAdvance, {}};
      if (Loops.getLoopFor(Block))
        Accessed.push_back(Bytes);
      Bytes.Address = getValue(P, Call->getArgOperand(1));
      P.Accessed.push_back(Bytes);
    } else if (std::optional<LinearValue> Result = evaluate(P, I)) {
      if (std::abs(Result->Scale) <= MaxConstant &&
          !Result->Offset.exceedsLimits())
        P.Values[&I] = *Result;
    }
  }
  if (succ_empty(Block))
    append_range(Accessed, P.Accessed);
  return all_of(successors(Block),
                [&](BasicBlock *Next) { return enterBlock(P, Block, Next); });
}

bool CounterAnalysis::analyzeStatement(Statement &S) {
  Current = &S;
  Loops = LoopInfo(DominatorTree(*S.Body));
  Increments = {};
  PathCount = 0;
  if (!execute(Path(), &S.Body->front().front()))
    return false;
  if (Increments.Min > Increments.Max)
    return true;
  for (AccessedBytes &Bytes : Accessed)
    if (!Bytes.Increment)
      Bytes.Increment = Increments;
  AllIncrements.include(Increments.Min);
  AllIncrements.include(Increments.Max);
  MaxAdvance += std::max(Increments.Max, -Increments.Min);
  return true;
}

/// Returns `V` after the counter has advanced by the magnitude `Advance`.
isl::pw_aff CounterAnalysis::toIsl(const LinearValue &V,
                                   const isl::pw_aff &Advance) {
  return Evaluator.toParametric(Initial * V.Scale + V.Offset)
      .insert_domain(R.getWriter().Domain.space())
      .add(Advance.scale(AllIncrements.Min < 0 ? -V.Scale : V.Scale));
}

/// Returns true if it bounded the inspected accesses to `Target`.
bool CounterAnalysis::boundArray(Array &Target) {
  const DataLayout &Layout = M.BodyModule->getDataLayout();
  auto GetSize = [&](AccessRef A) {
    return static_cast<int64_t>(Layout.getTypeStoreSize(A->Type));
  };
  SmallVector<AccessRef, 8> All = M.getAccessesTo(Target);
  SmallVector<AccessedBytes, 8> Own(
      make_filter_range(Accessed, [&](const AccessedBytes &Bytes) {
        return Bytes.Ref->Target == &Target && Bytes.Ref->IsInspected;
      }));
  if (Own.empty() || !Target.Base || Target.Strides.size() != 1 ||
      !all_of(Own, [&](const AccessedBytes &Bytes) {
        return Bytes.Address && Bytes.Address->Scale &&
               Bytes.Address->Scale == Own[0].Address->Scale &&
               getConstant(Bytes.Address->Offset - Own[0].Address->Offset);
      }))
    return false;
  if (all_of(All, [&](AccessRef A) {
        return any_of(
            Own, [&](const AccessedBytes &Bytes) { return Bytes.Ref == A; });
      })) {
    Target.UnitSize = 0;
    for (AccessRef A : All)
      Target.UnitSize = std::gcd(Target.UnitSize, GetSize(A));
    Target.Strides = {makeConstant(makeParameterUniverse(), Target.UnitSize)};
  }

  // Accesses are disjoint if one origin is valid for all their intervals.
  Bounds HighestOrigins, LowestOrigins;
  for (const AccessedBytes &Bytes : Own) {
    int64_t Offset =
        (Bytes.Address->Offset - Own[0].Address->Offset).getConstantTerm();
    Bounds Increment = Bytes.Increment.value_or(Bounds{0, 0});
    for (int64_t Step : {Increment.Min, Increment.Max}) {
      Step *= Bytes.Address->Scale;
      HighestOrigins.include(Offset - std::min<int64_t>(Step, 0));
      LowestOrigins.include(Offset + GetSize(Bytes.Ref) -
                            std::max<int64_t>(Step, 0));
    }
    Bytes.Ref->Relation = isl::map::empty(Bytes.Ref->Relation.space());
  }
  for (const AccessedBytes &Bytes : Own) {
    const isl::set &Domain = Bytes.Ref.Stmt->Domain;
    isl::pw_aff Low = toIsl(*Bytes.Address, makeConstant(Domain, 0));
    isl::pw_aff High =
        toIsl(*Bytes.Address,
              Iteration.scale(MaxAdvance).add_constant(Bytes.MaxAdvance));
    if ((Bytes.Address->Scale < 0) != (AllIncrements.Min < 0))
      std::swap(Low, High);
    isl::map AtLeast = isl::map::lex_le(makeUniverse(1).space());
    auto GetUnit = [&](const isl::pw_aff &Byte) {
      return makeMap(Domain, {Byte.scale_down(Target.UnitSize).floor()});
    };
    Access &A = *Bytes.Ref;
    A.Relation = A.Relation
                     .unite(GetUnit(Low).apply_range(AtLeast).intersect(
                         GetUnit(High.add_constant(GetSize(Bytes.Ref) - 1))
                             .apply_range(AtLeast.reverse())))
                     .coalesce();
    A.IsInspected = false;
    A.IsDisjointAcrossIterations = LowestOrigins.Max <= HighestOrigins.Min;
  }
  return true;
}

bool CounterAnalysis::run() {
  const Statement &Writer = R.getWriter();
  std::optional<Polynomial> Start =
      evaluateInvariant(R.Written.Target->InitialValue);
  if (!Start)
    return false;
  Initial = *Start;
  Iteration = makeConstant(Writer.Domain, 0);
  for (auto [Dim, Range] : enumerate(getBounds(Writer.Domain))) {
    std::optional<int64_t> Last = Dim ? getMaximum(Range.Last) : 0;
    if (!Last || *Last > MaxConstant)
      return false;
    Iteration =
        Iteration.scale(*Last + 1).add(getDimension(Writer.Domain, Dim));
  }

  std::map<int, Statement *> Users;
  for (AccessRef A : getOverlappingAccesses(M, R.Written))
    if (A.Stmt->Loops == Writer.Loops &&
        A.Stmt->Domain.is_subset(Writer.Domain).is_true())
      Users[A.Stmt->Order.back()] = A.Stmt;
  if (!all_of(make_second_range(Users),
              [&](Statement *S) { return analyzeStatement(*S); }) ||
      MaxAdvance == 0 || (AllIncrements.Min < 0 && AllIncrements.Max > 0))
    return false;
  bool HasBounds = false;
  for (Array &Target : M.Arrays)
    HasBounds |= boundArray(Target);
  if (!HasBounds)
    return false;
  for (const Extension &E : Extensions) {
    RangeCheck Check{Writer.Domain.params(), {}, E.Min, E.Max};
    for (const isl::pw_aff &Advance :
         {makeConstant(Writer.Domain, 0),
          Iteration.add_constant(1).scale(MaxAdvance)}) {
      Check.Terms = {{makeConstant(makeParameterUniverse(), 1),
                      getRange(Writer.Domain, toIsl(E.Operand, Advance))}};
      M.RangeChecks.push_back(Check);
    }
  }
  return true;
}

} // namespace

bool boundCounterAccesses(const RecurrenceContext &Context,
                          const Recurrence &R) {
  return R.Written.Target->InitialValue && R.Written.Type->isIntOrPtrTy() &&
         any_of(getOverlappingAccesses(Context.M, R.Written),
                [](AccessRef A) {
                  return any_of(A.Stmt->Accesses, [](const Access &Other) {
                    return Other.IsInspected;
                  });
                }) &&
         CounterAnalysis(Context, R).run();
}

} // namespace polylift
