#include "Model/Evaluator.h"
#include "Model/ValueNames.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace polylift {

constexpr int64_t MaxConstant = int64_t{1} << 40, MaxStride = int64_t{1} << 24;

static unsigned getNestDepth(const Loop &L) {
  unsigned ChildDepth = 0;
  for (const Loop *Child : L)
    ChildDepth = std::max(ChildDepth, getNestDepth(*Child));
  return ChildDepth + 1;
}

void mergeAssumptions(RangeAssumptions &Destination,
                      const RangeAssumptions &Source) {
  for (const RangeAssumption &C : Source)
    if (!is_contained(Destination, C))
      Destination.push_back(C);
}

static unsigned getBitWidth(const Value *V) {
  return V->getType()->isPointerTy() ? 64 : V->getType()->getIntegerBitWidth();
}

SymbolicEvaluator::SymbolicEvaluator(Model &M, LoopInfo &Loops,
                                     LoopInvariants &Invariants)
    : M(M), Loops(Loops), Invariants(Invariants),
      Space(makeUniverse(getNestDepth(M.Nest))) {
  // The first atoms are the loop counters.
  for (unsigned Dim = 0; Dim < getNestDepth(M.Nest); ++Dim)
    Atoms.push_back({nullptr, getDimension(Space, Dim)});
}

unsigned SymbolicEvaluator::getDepth(const BasicBlock *Block) const {
  return Loops.getLoopDepth(Block) + 1 - M.Nest.getLoopDepth();
}

Polynomial SymbolicEvaluator::getInvariantAtom(Value *V) {
  V = Invariants.getRepresentative(V);
  auto Found = find_if(Atoms, [&](const Atom &A) { return A.Invariant == V; });
  unsigned Index = Found - Atoms.begin();
  if (Found == Atoms.end())
    Atoms.push_back({V, {}});
  return {{Index}, 1};
}

Polynomial SymbolicEvaluator::getFunctionAtom(const isl::pw_aff &Function) {
  auto Found = find_if(Atoms, [&](const Atom &A) {
    return !A.Invariant && !A.Doubled &&
           A.Function.is_equal(Function).is_true();
  });
  unsigned Index = Found - Atoms.begin();
  if (Found == Atoms.end())
    Atoms.push_back({nullptr, Function});
  return {{Index}, 1};
}

Polynomial SymbolicEvaluator::getHalfAtom(const Polynomial &Doubled) {
  Atoms.push_back({nullptr, {}, Doubled});
  return {{static_cast<unsigned>(Atoms.size() - 1)}, 1};
}

bool SymbolicEvaluator::hasHalf(const Polynomial &P) const {
  return any_of(P.getTerms(), [&](const auto &Term) {
    return any_of(Term.first,
                  [&](unsigned A) { return Atoms[A].Doubled.has_value(); });
  });
}

Polynomial SymbolicEvaluator::getDoubled(const Polynomial &P) const {
  Polynomial Result = P * 2;
  for (const auto &[Factors, Coefficient] : P.getTerms())
    if (Factors.size() == 1 && Atoms[Factors[0]].Doubled)
      Result = Result + (*Atoms[Factors[0]].Doubled - Polynomial(Factors, 2)) *
                            Coefficient;
  return Result;
}

std::optional<SymbolicValue> SymbolicEvaluator::evaluateExact(Value *V,
                                                              bool Signed) {
  std::optional<SymbolicValue> Result = evaluate(V);
  if (!Result || V->getType()->isPointerTy())
    return Result;
  unsigned Width = getBitWidth(V);
  if (auto *Constant = dyn_cast<ConstantInt>(V); Constant && Width < 64) {
    if (!Signed)
      Result->Value = static_cast<int64_t>(Constant->getZExtValue());
    return Result;
  }
  int64_t SignedMax = Width == 64 ? INT64_MAX : maxIntN(Width);
  if (!Signed)
    mergeAssumptions(
        Result->Assumptions,
        {{Result->Value, 0,
          Result->IsExact || Width == 64 ? INT64_MAX : 2 * SignedMax + 1}});
  else if (!Result->IsExact && Width < 64)
    mergeAssumptions(Result->Assumptions,
                     {{Result->Value, -SignedMax - 1, SignedMax}});
  Result->IsExact = true;
  return Result;
}

std::optional<SymbolicValue>
SymbolicEvaluator::evaluateArithmetic(Instruction &I) {
  std::optional<SymbolicValue> Left = evaluate(I.getOperand(0));
  std::optional<SymbolicValue> Right = evaluate(I.getOperand(1));
  // An invariant product that is meant to wrap, as in a hash, becomes an atom.
  if (!Left || !Right ||
      (I.getOpcode() == Instruction::Mul && !I.hasNoSignedWrap() &&
       Invariants.contains(&I) &&
       std::max(std::abs(Left->Value.getConstantTerm()),
                std::abs(Right->Value.getConstantTerm())) > MaxStride))
    return std::nullopt;
  mergeAssumptions(Left->Assumptions, Right->Assumptions);
  Left->IsExact &= Right->IsExact && I.hasNoSignedWrap();
  std::optional<int64_t> Shift = Right->Value.asConstant();
  if (I.getOpcode() == Instruction::Add)
    Left->Value = Left->Value + Right->Value;
  else if (I.getOpcode() == Instruction::Sub)
    Left->Value = Left->Value - Right->Value;
  else if (I.getOpcode() == Instruction::Mul)
    Left->Value = Left->Value * Right->Value;
  else if (Shift && *Shift >= 0 && *Shift < 31)
    Left->Value = Left->Value * (int64_t{1} << *Shift);
  else
    return std::nullopt;
  return Left;
}

std::optional<SymbolicValue>
SymbolicEvaluator::evaluateDivision(Instruction &I) {
  auto *Constant = dyn_cast<ConstantInt>(I.getOperand(1));
  if (!Constant || Constant->getValue().getActiveBits() > 16 ||
      Constant->isNegative() || Invariants.contains(&I))
    return std::nullopt;
  unsigned Opcode = I.getOpcode();
  int64_t Divisor = Constant->getSExtValue();
  if (I.isShift())
    Divisor = Divisor < 16 ? int64_t{1} << Divisor : 0;
  if (Opcode == Instruction::And)
    Divisor = isMask_64(Divisor) ? Divisor + 1 : 0;
  bool Truncates = Opcode == Instruction::SDiv || Opcode == Instruction::SRem;
  std::optional<SymbolicValue> Result =
      Opcode == Instruction::And
          ? evaluate(I.getOperand(0))
          : evaluateExact(I.getOperand(0),
                          Truncates || Opcode == Instruction::AShr);
  bool Remainder = Opcode == Instruction::SRem || Opcode == Instruction::URem ||
                   Opcode == Instruction::And;
  if (Divisor == 2 && !Remainder && Result && !isAffine(Result->Value) &&
      Result->Value.isEven()) {
    Result->Value = getHalfAtom(Result->Value);
    return Result;
  }
  if (Divisor == 0 || !Result || !isAffine(Result->Value))
    return std::nullopt;

  // isl is very slow to bound a remainder such as `5*i % 64`, where neither the
  // step nor the divisor divides the other.
  for (const auto &[Atom, Coefficient] : getCoefficients(Result->Value))
    if (int64_t Step = Coefficient.getConstantTerm();
        Divisor > MaxPieces && Step != 0 && Divisor % Step != 0 &&
        Step % Divisor != 0)
      return std::nullopt;

  isl::pw_aff Dividend = toIsl(Result->Value);
  Polynomial Quotient =
      getFunctionAtom(Truncates ? Dividend.tdiv_q(makeConstant(Space, Divisor))
                                : Dividend.scale_down(Divisor).floor());
  Result->Value = Remainder ? Result->Value - Quotient * Divisor : Quotient;
  Result->IsExact = Truncates || Divisor > 1;
  return Result;
}

std::optional<SymbolicValue> SymbolicEvaluator::evaluateSelect(Instruction &I) {
  if (Invariants.contains(&I))
    return std::nullopt;
  auto *MinMax = dyn_cast<MinMaxIntrinsic>(&I);
  unsigned First = MinMax ? 0 : 1;
  std::optional<Condition> Test =
      MinMax ? evaluateComparison(MinMax->getPredicate(), I.getOperand(0),
                                  I.getOperand(1))
             : evaluateCondition(I.getOperand(0));
  std::optional<SymbolicValue> Then = evaluate(I.getOperand(First));
  std::optional<SymbolicValue> Else = evaluate(I.getOperand(First + 1));
  if (!Test || !Then || !Else || !isAffine(Then->Value) ||
      !isAffine(Else->Value))
    return std::nullopt;
  isl::pw_aff Chosen =
      toIsl(Then->Value)
          .intersect_domain(Test->TrueSet)
          .union_add(toIsl(Else->Value).subtract_domain(Test->TrueSet))
          .coalesce();
  if (toUnsigned(Chosen.n_piece()) > MaxPieces)
    return std::nullopt;
  mergeAssumptions(Then->Assumptions, Else->Assumptions);
  mergeAssumptions(Then->Assumptions, Test->Assumptions);
  return SymbolicValue{getFunctionAtom(Chosen), Then->IsExact && Else->IsExact,
                       Then->Assumptions};
}

std::optional<Induction> SymbolicEvaluator::matchInduction(PHINode &Phi) {
  Loop *L = Loops.getLoopFor(Phi.getParent());
  if (!L || L->getHeader() != Phi.getParent() || !M.Nest.contains(L) ||
      !Phi.getType()->isIntOrPtrTy())
    return std::nullopt;
  Induction Result{Phi.getIncomingValueForBlock(L->getLoopPreheader()), 0, {}};
  auto AddStep = [&](Value *Step, int64_t Scale) {
    auto *Constant = dyn_cast<ConstantInt>(Step);
    if (Constant && Constant->getValue().isSignedIntN(32))
      Result.Constant += Constant->getSExtValue() * Scale;
    else
      Result.ScaledTerms.emplace_back(Step, Scale);
    return Invariants.contains(Step);
  };

  for (Value *V = Phi.getIncomingValueForBlock(L->getLoopLatch()); V != &Phi;) {
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !L->contains(I) || !I->getType()->isIntOrPtrTy() ||
        getBitWidth(I) < getBitWidth(&Phi))
      return std::nullopt;
    unsigned Next = 0;
    if (auto *GEP = dyn_cast<GEPOperator>(I)) {
      SmallMapVector<Value *, APInt, 4> Variables;
      APInt Constant(64, 0);
      GEP->collectOffset(I->getDataLayout(), 64, Variables, Constant);
      Result.Constant += Constant.getSExtValue();
      for (auto &[Index, Scale] : Variables)
        if (!AddStep(Index, Scale.getSExtValue()))
          return std::nullopt;
    } else if (isa<AddOperator, SubOperator>(I)) {
      Next =
          isa<AddOperator>(I) && Invariants.contains(I->getOperand(0)) ? 1 : 0;
      Result.IsExact &= I->hasNoSignedWrap();
      if (!AddStep(I->getOperand(1 - Next), isa<AddOperator>(I) ? 1 : -1))
        return std::nullopt;
    } else if (isa<SExtInst, ZExtInst, TruncInst>(I)) {
      Result.IsExact = false;
    } else {
      return std::nullopt;
    }
    V = I->getOperand(Next);
  }
  return Result;
}

std::optional<SymbolicValue>
SymbolicEvaluator::evaluateInduction(std::optional<SymbolicValue> Start,
                                     const Induction &Step, PHINode &Phi) {
  if (!Start)
    return std::nullopt;
  Polynomial Stride = Step.Constant;
  for (auto [V, Scale] : Step.ScaledTerms) {
    std::optional<SymbolicValue> Term = evaluateExact(V, true);
    if (!Term)
      return std::nullopt;
    Stride = Stride + Term->Value * Scale;
    mergeAssumptions(Start->Assumptions, Term->Assumptions);
  }
  Polynomial Counter({getDepth(Phi.getParent()) - 1}, 1);
  Start->Value = Start->Value + Stride * Counter;
  Start->IsExact &= Step.IsExact;
  return Start;
}

std::optional<SymbolicValue> SymbolicEvaluator::getOffset(Value *Pointer) {
  if (Pointer == Invariants.getRootPointer(Pointer))
    return SymbolicValue{};
  if (auto *Phi = dyn_cast<PHINode>(Pointer)) {
    std::optional<Induction> Step = matchInduction(*Phi);
    return Step ? evaluateInduction(getOffset(Step->Start), *Step, *Phi)
                : std::nullopt;
  }
  auto *GEP = dyn_cast<GEPOperator>(Pointer);
  std::optional<SymbolicValue> Offset =
      GEP ? getOffset(GEP->getPointerOperand()) : std::nullopt;
  if (!Offset)
    return std::nullopt;
  SmallMapVector<Value *, APInt, 4> Variables;
  APInt Constant(64, 0);
  GEP->collectOffset(M.BodyModule->getDataLayout(), 64, Variables, Constant);
  Offset->Value = Offset->Value + Constant.getSExtValue();
  for (auto &[Index, Scale] : Variables) {
    std::optional<SymbolicValue> Term = evaluateExact(Index, true);
    if (!Term)
      return std::nullopt;
    Offset->Value = Offset->Value + Term->Value * Scale.getSExtValue();
    mergeAssumptions(Offset->Assumptions, Term->Assumptions);
  }
  return Offset->Value.exceedsLimits() ? std::nullopt : Offset;
}

std::optional<SymbolicValue>
SymbolicEvaluator::evaluateInstruction(Instruction &I) {
  std::optional<SymbolicValue> Result;
  switch (I.getOpcode()) {
  case Instruction::Add:
  case Instruction::Sub:
  case Instruction::Mul:
  case Instruction::Shl:
    return evaluateArithmetic(I);
  case Instruction::SDiv:
  case Instruction::UDiv:
  case Instruction::SRem:
  case Instruction::URem:
  case Instruction::AShr:
  case Instruction::LShr:
  case Instruction::And:
    return evaluateDivision(I);
  case Instruction::SExt:
    return evaluateExact(I.getOperand(0), true);
  case Instruction::ZExt:
    // A narrow unsigned invariant often has its top bit set.
    if (getBitWidth(I.getOperand(0)) < 32 && Invariants.contains(&I))
      return std::nullopt;
    return evaluateExact(I.getOperand(0), false);
  case Instruction::PtrToInt:
  case Instruction::Trunc:
    if (!Invariants.contains(&I) && (Result = evaluate(I.getOperand(0))))
      Result->IsExact = false;
    return Result;
  case Instruction::PHI:
    if (getLcssaOperand(&I) && M.Nest.contains(&I) && Invariants.contains(&I))
      return evaluate(getLcssaOperand(&I));
    if (std::optional<Induction> Step = matchInduction(cast<PHINode>(I)))
      return evaluateInduction(evaluate(Step->Start), *Step, cast<PHINode>(I));
    return std::nullopt;
  default:
    return isa<SelectInst, MinMaxIntrinsic>(I) ? evaluateSelect(I)
                                               : std::nullopt;
  }
}

std::optional<SymbolicValue> SymbolicEvaluator::evaluate(Value *V) {
  if (!V->getType()->isIntOrPtrTy() || getBitWidth(V) > 64 ||
      getBitWidth(V) == 1)
    return std::nullopt;
  if (Value *Alternative = SelectedOperands.lookup(V))
    return evaluate(Alternative);
  if (auto Found = Evaluated.find(V); Found != Evaluated.end())
    return Found->second;

  std::optional<SymbolicValue> Result;
  if (V->getType()->isPointerTy()) {
    Value *Root = Invariants.getRootPointer(V);
    if ((Invariants.contains(Root) || isa<AllocaInst>(Root)) &&
        (Result = getOffset(V)))
      Result->Value = Result->Value + getInvariantAtom(Root);
  } else if (auto *Constant = dyn_cast<ConstantInt>(V)) {
    Result = SymbolicValue{Constant->getSExtValue(), true, {}};
  } else if (auto *I = dyn_cast<Instruction>(V)) {
    Result = evaluateInstruction(*I);
  }
  if (Result && (Result->Value.exceedsLimits() ||
                 any_of(Result->Value.getTerms(), [](const auto &Term) {
                   return std::abs(Term.second) > MaxConstant;
                 })))
    Result.reset();
  if (!Result && !isa<ConstantInt>(V) && Invariants.contains(V))
    Result = SymbolicValue{getInvariantAtom(V), true, {}};
  return Evaluated[V] = Result;
}

bool SymbolicEvaluator::isAffine(const Polynomial &P) const {
  return !P.exceedsLimits() && !hasHalf(P) &&
         all_of(P.getTerms(), [&](const auto &Term) {
           return Term.first.size() <= 1 ||
                  none_of(Term.first, [&](unsigned A) { return isVarying(A); });
         });
}

std::map<unsigned, Polynomial>
SymbolicEvaluator::getCoefficients(const Polynomial &P) const {
  std::map<unsigned, Polynomial> Coefficients;
  for (const auto &[Factors, Coefficient] : P.getTerms()) {
    const auto *Varying =
        find_if(Factors, [&](unsigned A) { return isVarying(A); });
    if (Varying == Factors.end())
      continue;
    Monomial OtherFactors = Factors;
    OtherFactors.erase(OtherFactors.begin() + (Varying - Factors.begin()));
    Coefficients[*Varying] =
        Coefficients[*Varying] + Polynomial(OtherFactors, Coefficient);
  }
  return Coefficients;
}

isl::id SymbolicEvaluator::getParameterId(const Monomial &Factors) {
  auto [Entry, IsNew] = ParameterIds.try_emplace(Factors);
  if (!IsNew)
    return Entry->second;
  Parameter Added;
  std::string Name;
  for (unsigned Factor : Factors) {
    Added.Factors.push_back(Atoms[Factor].Invariant);
    Name += (Name.empty() ? "" : "_") + getValueName(Atoms[Factor].Invariant);
  }
  while (any_of(M.Parameters,
                [&](const Parameter &P) { return P.Id.name() == Name; }))
    Name += "'";
  Added.Id = Entry->second = makeId(Name);
  M.Parameters.push_back(Added);
  return Added.Id;
}

isl::pw_aff SymbolicEvaluator::toIsl(const Polynomial &P,
                                     const isl::set &Domain) {
  isl::pw_aff Sum = makeConstant(Domain, P.getConstantTerm());
  for (const auto &[Factors, Coefficient] : P.getTerms())
    if (!Factors.empty())
      Sum = Sum.add((isVarying(Factors.front())
                         ? Atoms[Factors.front()].Function
                         : makeParameter(Domain, getParameterId(Factors)))
                        .scale(isl::val(IslScope::getContext(), Coefficient)));
  return Sum;
}

isl::pw_aff SymbolicEvaluator::toIsl(const Polynomial &P) {
  for (const auto &[Factors, Coefficient] : P.getTerms())
    if (!Factors.empty())
      M.LargestCoefficient =
          std::max(M.LargestCoefficient, std::abs(Coefficient));
  return toIsl(P, Space);
}

isl::pw_aff SymbolicEvaluator::toParametric(const Polynomial &P) {
  return toIsl(P, makeParameterUniverse());
}

std::optional<Polynomial>
SymbolicEvaluator::toPolynomial(const isl::pw_aff &Function) const {
  if (!Function.isa_aff().is_true() ||
      Function.floor().involves_locals().is_true())
    return std::nullopt;
  isl::aff Expression = Function.as_aff();
  Polynomial Result = toInteger(Expression.constant_val()).value_or(0);
  for (const auto &[Factors, Id] : ParameterIds)
    if (int Position = isl_space_find_dim_by_id(Function.space().get(),
                                                isl_dim_param, Id.get());
        Position >= 0)
      Result =
          Result + Polynomial(Factors, isl::manage(isl_aff_get_coefficient_val(
                                                       Expression.get(),
                                                       isl_dim_param, Position))
                                           .num_si());
  return Result;
}

} // namespace polylift
