#include "Model/Recurrences/CongruentialForm.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"
#include <set>

using namespace llvm;

namespace polylift {
namespace {

constexpr unsigned SampleCount = 16, MaxInputDepth = 16;

std::optional<uint64_t> toNatural(const Constant *C) {
  if (const auto *Integer = dyn_cast_or_null<ConstantInt>(C))
    return Integer->getValue().tryZExtValue();
  APSInt Integer(64);
  bool IsExact = false;
  const auto *Real = dyn_cast_or_null<ConstantFP>(C);
  if (!Real || Real->getValue().convertToInteger(Integer, APFloat::rmTowardZero,
                                                 &IsExact) != APFloat::opOK)
    return std::nullopt;
  return Integer.getZExtValue();
}

Constant *fromNatural(Type *Ty, uint64_t Number) {
  if (Ty->isIntegerTy())
    return ConstantInt::get(Ty,
                            APInt(64, Number).trunc(Ty->getIntegerBitWidth()));
  return Ty->isFloatingPointTy()
             ? ConstantFP::get(Ty, static_cast<double>(Number))
             : nullptr;
}

/// Runs a recurrence's slices by constant folding, with sample invariants.
class StepInterpreter {
public:
  explicit StepInterpreter(const Recurrence &R) : R(R) {}

  /// Returns the value after `State`, if it is a natural number.
  std::optional<uint64_t> getNext(uint64_t State);

private:
  Constant *getSample(Value *Invariant, unsigned Depth);
  Constant *run(const ChainLink &Link, Constant *State);

  const Recurrence &R;
  DenseMap<Value *, Constant *> Samples;
};

Constant *fold(Instruction &I, function_ref<Constant *(Value *)> GetOperand) {
  SmallVector<Constant *, 4> Operands;
  for (Value *Operand : I.operands())
    Operands.push_back(isa<Constant>(Operand) ? cast<Constant>(Operand)
                                              : GetOperand(Operand));
  return I.mayReadOrWriteMemory() || is_contained(Operands, nullptr)
             ? nullptr
             : ConstantFoldInstOperands(&I, Operands, I.getDataLayout());
}

/// Invariants that derive from one value, such as the halves of a multiplier,
/// get consistent samples.
Constant *StepInterpreter::getSample(Value *Invariant, unsigned Depth) {
  constexpr uint64_t FirstSample = 48271;
  if (Constant *Known = Samples.lookup(Invariant))
    return Known;
  auto *I = dyn_cast<Instruction>(Invariant);
  Constant *Sample = nullptr;
  if (I && !isa<PHINode>(I) && !I->mayReadOrWriteMemory() &&
      Depth < MaxInputDepth)
    Sample = fold(*I, [&](Value *V) { return getSample(V, Depth + 1); });
  if (!Sample)
    Sample =
        fromNatural(Invariant->getType(), FirstSample + 2 * Samples.size());
  return Samples[Invariant] = Sample;
}

Constant *StepInterpreter::run(const ChainLink &Link, Constant *State) {
  const Statement &S = Link.Slice;
  DenseMap<Value *, Constant *> Values = {{Link.Step.Load, State}};
  auto GetValue = [&](Value *V) {
    auto *Parameter = dyn_cast<Argument>(V);
    if (!Parameter)
      return isa<Constant>(V) ? cast<Constant>(V) : Values.lookup(V);
    size_t Input = Parameter->getArgNo() - S.getDepth() - S.Accesses.size();
    return Input < S.Inputs.size() ? getSample(S.Inputs[Input], 0) : nullptr;
  };
  // The slice has no loop.
  for (BasicBlock *Block = &S.Body->front(), *From = nullptr;;) {
    for (Instruction &I : drop_end(*Block)) {
      if (&I == Link.Step.Store)
        return GetValue(I.getOperand(0));
      auto *Phi = dyn_cast<PHINode>(&I);
      Constant *Result = Phi ? GetValue(Phi->getIncomingValueForBlock(From))
                             : fold(I, GetValue);
      Values.try_emplace(&I, Result);
    }
    auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
    std::optional<uint64_t> IsTaken =
        Branch && Branch->isConditional()
            ? toNatural(GetValue(Branch->getCondition()))
            : 1;
    if (!Branch || !IsTaken)
      return nullptr;
    From = std::exchange(Block, Branch->getSuccessor(*IsTaken ? 0 : 1));
  }
}

std::optional<uint64_t> StepInterpreter::getNext(uint64_t State) {
  Constant *Value = fromNatural(R.Written.Type, State);
  for (const ChainLink &Link : R.Links)
    Value = Value ? run(Link, Value) : nullptr;
  return toNatural(Value);
}

/// Returns true if `Link` reads only the recurrence's value and invariants.
bool isFunctionOfState(const ChainLink &Link) {
  const Statement &S = Link.Slice;
  return S.Accesses.size() == 2 && !S.hasInnerLoop() &&
         !S.maySetErrnoOrBailOut() &&
         all_of(seq(S.getDepth()),
                [&](unsigned Dim) { return S.Body->getArg(Dim)->use_empty(); });
}

/// Returns the possible moduli less one, largest first.
auto getCandidates(const Recurrence &R) {
  Type *Ty = R.Written.Type;
  unsigned Bits =
      Ty->isIntegerTy() ? Ty->getIntegerBitWidth() : Ty->getFPMantissaWidth();
  std::set<uint64_t, std::greater<>> MaxValues;
  for (unsigned Exponent = 2; Exponent <= Bits; ++Exponent)
    MaxValues.insert(maxUIntN(Exponent));
  for (const ChainLink &Link : R.Links)
    for (Instruction &I : instructions(*Link.Slice.Body))
      for (Value *Operand : I.operands()) {
        auto *Integer = dyn_cast<ConstantInt>(Operand);
        uint64_t Modulus =
            Integer ? Integer->getValue().abs().getLimitedValue()
                    : toNatural(dyn_cast<Constant>(Operand)).value_or(0);
        if (Modulus > 2 && isUIntN(std::min(Bits, 32U), Modulus))
          MaxValues.insert(Modulus - 1);
      }
  return MaxValues;
}

bool matchesSamples(StepInterpreter &Step, uint64_t First, uint64_t Second,
                    uint64_t MaxValue) {
  auto Reduce = [&](uint64_t X) {
    return MaxValue == UINT64_MAX ? X : X % (MaxValue + 1);
  };
  if (std::max(First, Second) > MaxValue)
    return false;
  uint64_t Multiplier = Reduce(Second + MaxValue + 1 - First);
  uint64_t Increment = Reduce(First + MaxValue + 1 - Multiplier);
  // A constant or the identity is more likely a clamp than a generator.
  if (Multiplier == 0 || (Multiplier == 1 && Increment == 0))
    return false;
  return all_of(seq<uint64_t>(SampleCount), [&](uint64_t Index) {
    constexpr uint64_t GoldenRatio = 0x9e3779b97f4a7c15;
    uint64_t State = MaxValue - rotl(Index * GoldenRatio, 32) % MaxValue;
    return Step.getNext(State) == Reduce(Multiplier * State + Increment);
  });
}

/// Returns true if the low `Bits` bits of the result of `Link` are an affine
/// function of those of its input.
bool isAffineInLowBits(const ChainLink &Link, unsigned Bits) {
  using namespace PatternMatch;
  SmallPtrSet<const Value *, 8> Varying = {Link.Step.Load};
  for (Instruction &I : instructions(*Link.Slice.Body)) {
    size_t VaryingCount =
        count_if(I.operands(), [&](Value *V) { return Varying.contains(V); });
    if (VaryingCount == 0 || &I == Link.Step.Store)
      continue;
    const APInt *Operand = nullptr;
    bool IsAffine =
        isa<AddOperator, SubOperator, TruncInst, ZExtInst, SExtInst>(I) ||
        (isa<MulOperator>(I) && VaryingCount == 1) ||
        match(&I, m_Shl(m_Value(), m_ConstantInt())) ||
        (match(&I, m_And(m_Value(), m_APInt(Operand))) &&
         Operand->countr_one() >= Bits) ||
        (match(&I, m_URem(m_Value(), m_APInt(Operand))) &&
         Operand->countr_zero() >= Bits);
    if (!IsAffine || I.getType()->getScalarSizeInBits() < Bits)
      return false;
    Varying.insert(&I);
  }
  return true;
}

bool isProven(const Recurrence &R, uint64_t MaxValue) {
  const StoreInst *Last = R.Links.back().Step.Store;
  return isMask_64(MaxValue) && R.Written.Type->isIntegerTy() &&
         all_of(R.Links,
                [&](const ChainLink &Link) {
                  return isAffineInLowBits(Link, bit_width(MaxValue));
                }) &&
         computeKnownBits(Last->getValueOperand(), Last->getDataLayout())
             .getMaxValue()
             .ule(MaxValue);
}

} // namespace

std::optional<CongruentialForm> findCongruentialForm(const Recurrence &R) {
  if (!all_of(R.Links, isFunctionOfState))
    return std::nullopt;
  // Zero is not a state of a multiplicative generator.
  StepInterpreter Step(R);
  std::optional<uint64_t> First = Step.getNext(1), Second = Step.getNext(2);
  if (First && Second)
    for (uint64_t MaxValue : getCandidates(R))
      if (matchesSamples(Step, *First, *Second, MaxValue))
        return CongruentialForm{MaxValue, isProven(R, MaxValue)};
  return std::nullopt;
}

} // namespace polylift
