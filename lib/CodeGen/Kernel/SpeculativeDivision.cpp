#include "CodeGen/Kernel/SpeculativeDivision.h"
#include <cmath>

using namespace llvm;

namespace polylift {

bool isSpeculatableDivision(const Instruction &I) {
  return I.getOpcode() == Instruction::FDiv &&
         (I.getType()->isFloatTy() || I.getType()->isDoubleTy());
}

static Value *emitReciprocal(IRBuilderBase &B, const TargetInfo &Target,
                             Value *Divisor) {
  Type *Ty = Divisor->getType();
  Value *Approximation = Target.emitApproximateReciprocal(B, Divisor);
  if (Ty->isFloatTy())
    return Approximation;
  // One cubic iteration refines the hardware's 20 bits to 53.
  Value *Error =
      B.CreateFMA(B.CreateFNeg(Divisor), Approximation, ConstantFP::get(Ty, 1));
  return B.CreateFMA(Approximation, B.CreateFMA(Error, Error, Error),
                     Approximation);
}

/// Returns zero or a power of two that is at most half the distance from `X` to
/// either adjacent value.
static Value *emitHalfUlp(IRBuilderBase &B, Value *X) {
  Type *Ty = X->getType();
  int Precision = Ty->getFPMantissaWidth();
  // Slightly less than 2^-Precision, since the spacing halves below a power of
  // two.
  double Scale = std::ldexp(1 - std::ldexp(1, 1 - Precision), -Precision);
  Type *Bits = B.getIntNTy(Ty->getScalarSizeInBits());
  Value *Exponent = B.CreateAnd(
      B.CreateBitCast(B.CreateFMul(X, ConstantFP::get(Ty, Scale)), Bits),
      B.CreateBitCast(ConstantFP::getInfinity(Ty), Bits));
  return B.CreateBitCast(Exponent, Ty);
}

SpeculativeQuotient emitSpeculativeDivision(IRBuilderBase &B,
                                            const TargetInfo &Target,
                                            Value *Dividend, Value *Divisor) {
  auto EmitRemainder = [&](Value *Operand) {
    return B.CreateFMA(B.CreateFNeg(Divisor), Operand, Dividend);
  };
  auto Abs = [&](Value *Operand) {
    return B.CreateUnaryIntrinsic(Intrinsic::fabs, Operand);
  };
  Value *Reciprocal = emitReciprocal(B, Target, Divisor);
  Value *Estimate = B.CreateFMul(Dividend, Reciprocal);
  Value *Refined = B.CreateFMA(EmitRemainder(Estimate), Reciprocal, Estimate);
  // Each side is rounded once and rounding is monotonic, so the exact quotient
  // is within half an ulp even if a side underflows or overflows.
  Value *IsExact =
      B.CreateFCmpOLT(Abs(EmitRemainder(Refined)),
                      B.CreateFMul(Abs(Divisor), emitHalfUlp(B, Refined)));

  // A zero dividend is common, and the refinement would lose the quotient's
  // sign.
  Value *Zero = ConstantFP::getZero(Dividend->getType());
  Value *DividendIsZero = B.CreateFCmpOEQ(Dividend, Zero);
  return {
      B.CreateSelect(DividendIsZero, Estimate, Refined),
      B.CreateSelect(DividendIsZero, B.CreateFCmpOEQ(Estimate, Zero), IsExact)};
}

} // namespace polylift
