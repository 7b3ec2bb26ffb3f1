#include "CodeGen/Host/HostBuilder.h"

using namespace llvm;

namespace polylift {

/// Leaves room for sums of terms, and for the tiles' own arithmetic.
constexpr double MaxTerm = 0x1p56;

Value *HostBuilder::materializeFactor(Value *Factor) {
  Value *V = MaterializeInvariant(Factor);
  return V->getType()->isPointerTy() || V->getType()->isIntegerTy(1)
             ? toBits(V)
             : CreateSExt(V, getInt64Ty());
}

Value *HostBuilder::resolveParameter(StringRef Name) {
  const Parameter &Found = *find_if(
      M.Parameters, [&](const Parameter &P) { return P.Id.name() == Name; });
  Value *Product = materializeFactor(Found.Factors.front());
  for (Value *Factor : drop_begin(Found.Factors))
    Product = CreateMul(Product, materializeFactor(Factor));
  return Product;
}

Value *HostBuilder::emitParameterCheck() {
  double MaxParameter = MaxTerm / static_cast<double>(M.LargestCoefficient);
  Value *IsInRange = getTrue();
  for (const Parameter &P : M.Parameters) {
    if (P.Factors.size() == 1 && P.Factors[0]->getType()->isIntegerTy() &&
        P.Factors[0]->getType()->getIntegerBitWidth() <= 32 &&
        MaxParameter > INT32_MAX)
      continue;
    Value *Product = ConstantFP::get(getDoubleTy(), 1);
    for (Value *Factor : P.Factors)
      Product = CreateFMul(
          Product, CreateSIToFP(materializeFactor(Factor), getDoubleTy()));
    IsInRange = CreateAnd(
        IsInRange, CreateFCmpOLT(CreateUnaryIntrinsic(Intrinsic::fabs, Product),
                                 ConstantFP::get(getDoubleTy(), MaxParameter)));
  }
  return IsInRange;
}

Value *HostBuilder::emitRangeCheck(const RangeCheck &Check) {
  Int Minimum = getLiteral(0).castToWidth(128), Maximum = Minimum;
  for (const RangeCheck::Term &Term : Check.Terms) {
    Int Scale = evaluate(Term.Scale).castToWidth(128);
    Int First = Scale * evaluate(Term.Range.First);
    Int Last = Scale * evaluate(Term.Range.Last);
    Minimum = Minimum + First.min(Last);
    Maximum = Maximum + First.max(Last);
  }
  return CreateSelect(emitSetCondition(Check.Context),
                      (Minimum >= Check.Min) & (Maximum <= Check.Max),
                      getTrue());
}

Value *HostBuilder::emitEstimate(ArrayRef<CostTerm> Sum) {
  Value *Zero = ConstantFP::getZero(getDoubleTy()), *Total = nullptr;
  for (const CostTerm &Term : Sum) {
    Value *Product = ConstantFP::get(getDoubleTy(), Term.Factor);
    for (const isl::pw_aff &Extent : Term.Extents)
      Product =
          CreateFMul(Product, CreateSIToFP(evaluate(Extent), getDoubleTy()));
    Product = CreateSelect(emitSetCondition(Term.Context), Product, Zero);
    Total = Total ? CreateFAdd(Total, Product) : Product;
  }
  return Total ? CreateFreeze(Total) : Zero;
}

Value *HostBuilder::allocateBytes(size_t Bytes) {
  return createVariable(
      ArrayType::get(getInt64Ty(), std::max<size_t>(divideCeil(Bytes, 8), 1)));
}

} // namespace polylift
