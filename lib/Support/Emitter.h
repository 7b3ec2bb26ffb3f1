// Structured control flow and isl expressions on top of IRBuilder, for host and
// device code alike.
#ifndef POLYLIFT_SUPPORT_EMITTER_H
#define POLYLIFT_SUPPORT_EMITTER_H

#include "Support/Isl.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IRBuilder.h"
#include <map>

namespace polylift {

/// An IR integer with C's operators. A literal takes the other operand's type.
/// Division requires non-negative operands.
class Int {
public:
  Int(llvm::IRBuilderBase &B, llvm::Value *V) : B(&B), V(V) {}
  operator llvm::Value *() const { return V; }

#define POLYLIFT_OPERATOR(NAME, CALL)                                          \
  Int NAME(Int Other) const {                                                  \
    llvm::Type *Ty = getWiderType(Other);                                      \
    llvm::Value *Left = B->CreateSExt(V, Ty);                                  \
    llvm::Value *Right = B->CreateSExt(Other.V, Ty);                           \
    return {*B, B->CALL};                                                      \
  }                                                                            \
  Int NAME(int64_t Literal) const {                                            \
    return NAME(getConstantOfSameType(Literal));                               \
  }
  POLYLIFT_OPERATOR(operator+, CreateNSWAdd(Left, Right))
  POLYLIFT_OPERATOR(operator-, CreateNSWSub(Left, Right))
  POLYLIFT_OPERATOR(operator*, CreateNSWMul(Left, Right))
  POLYLIFT_OPERATOR(operator/, CreateUDiv(Left, Right))
  POLYLIFT_OPERATOR(operator%, CreateURem(Left, Right))
  POLYLIFT_OPERATOR(operator<<, CreateShl(Left, Right))
  POLYLIFT_OPERATOR(operator>>, CreateAShr(Left, Right))
  POLYLIFT_OPERATOR(operator&, CreateAnd(Left, Right))
  POLYLIFT_OPERATOR(operator|, CreateOr(Left, Right))
  POLYLIFT_OPERATOR(operator<, CreateICmpSLT(Left, Right))
  POLYLIFT_OPERATOR(operator<=, CreateICmpSLE(Left, Right))
  POLYLIFT_OPERATOR(operator>, CreateICmpSGT(Left, Right))
  POLYLIFT_OPERATOR(operator>=, CreateICmpSGE(Left, Right))
  POLYLIFT_OPERATOR(equals, CreateICmpEQ(Left, Right))
  POLYLIFT_OPERATOR(min,
                    CreateBinaryIntrinsic(llvm::Intrinsic::smin, Left, Right))
  POLYLIFT_OPERATOR(max,
                    CreateBinaryIntrinsic(llvm::Intrinsic::smax, Left, Right))
#undef POLYLIFT_OPERATOR

  Int divideCeil(Int Divisor) const { return (*this + Divisor - 1) / Divisor; }
  Int divideCeil(int64_t Divisor) const {
    return divideCeil(getConstantOfSameType(Divisor));
  }
  Int getConstantOfSameType(int64_t Literal) const {
    return {*B, llvm::ConstantInt::getSigned(V->getType(), Literal)};
  }
  Int castToWidth(unsigned Bits) const {
    return {*B, B->CreateSExtOrTrunc(V, B->getIntNTy(Bits))};
  }
  /// Splits the value into a variable part and a constant offset.
  std::pair<Int, int64_t> splitConstantOffset() const;
  /// Uses this value as the condition.
  Int select(Int Then, Int Else) const {
    return {*B, B->CreateSelect(V, Then, Else)};
  }

private:
  llvm::Type *getWiderType(Int Other) const {
    return B->getIntNTy(std::max(V->getType()->getIntegerBitWidth(),
                                 Other.V->getType()->getIntegerBitWidth()));
  }

  llvm::IRBuilderBase *B;
  llvm::Value *V;
};

using Values = llvm::SmallVector<llvm::Value *, 4>;

class Emitter : public llvm::IRBuilder<> {
public:
  explicit Emitter(llvm::BasicBlock *Block) : IRBuilder(Block) {}
  virtual ~Emitter() = default;

  Int wrap(llvm::Value *V) { return {*this, V}; }
  Int getLiteral(int64_t Number) { return wrap(getInt64(Number)); }
  llvm::Module &getModule() const { return *GetInsertBlock()->getModule(); }
  llvm::BasicBlock *addBlock();
  llvm::AllocaInst *createVariable(llvm::Type *Ty);

  /// Convert a value of up to 8 bytes to a zero-extended i64, and back.
  llvm::Value *toBits(llvm::Value *V);
  llvm::Value *fromBits(llvm::Value *Bits, llvm::Type *Ty);

  /// Sets an isl parameter's value for the code emitted from here on.
  void defineParameter(llvm::StringRef Name, Int Value) {
    ParameterValues[Name] = Value.castToWidth(64);
  }
  void defineParameter(const isl::id &Parameter, Int Value) {
    defineParameter(Parameter.name(), Value);
  }
  Int getParameter(llvm::StringRef Name) {
    llvm::Value *Found = ParameterValues.lookup(Name);
    return wrap(Found ? Found : resolveParameter(Name));
  }
  /// Marks a value that is uniform across a launch. The host computes it and
  /// passes it as `Name`, so that threads need not.
  virtual Int computeOnHost(const llvm::Twine &Name, Int Value) = 0;
  /// The result is unspecified outside the function's domain.
  Int evaluate(const isl::pw_aff &OfParameters);
  Values evaluate(llvm::ArrayRef<isl::pw_aff> OfParameters);
  Values evaluateAt(llvm::ArrayRef<isl::pw_aff> FunctionCache,
                    llvm::ArrayRef<llvm::Value *> Point);
  Int emitSetCondition(const isl::set &Parameters);

  void emitIf(llvm::Value *Condition, llvm::function_ref<void()> Then,
              llvm::function_ref<void()> Else = nullptr);
  /// Emits a loop over [First, End) that later passes do not unroll.
  void emitLoop(Int First, Int End, Int Stride,
                llvm::function_ref<void(Int)> Body);
  void emitLoop(int Count, llvm::function_ref<void(Int)> Body) {
    Int Zero = wrap(getInt32(0));
    emitLoop(Zero, Zero + Count, Zero + 1, Body);
  }

  /// Emits loops that visit each schedule's domain, in schedule order.
  using Visitor =
      llvm::function_ref<void(unsigned, llvm::ArrayRef<llvm::Value *>)>;
  void emitScan(llvm::ArrayRef<isl::map> Schedules, Visitor Visit);

  /// Inlines `Body`, which may be in another module, and then calls `Adjust`
  /// with each instruction's copy and original.
  void inlineCopy(
      const llvm::Function &Body, llvm::ArrayRef<llvm::Value *> Arguments,
      llvm::function_ref<void(llvm::Instruction &, const llvm::Instruction &)>
          Adjust);

protected:
  /// Returns the value of a parameter that defineParameter has not set.
  virtual llvm::Value *resolveParameter(llvm::StringRef Parameter) = 0;
  /// Set while the guard has not yet bounded the parameters.
  bool MayOverflow = false;

private:
  Int emit(const isl::ast_expr &Expression);
  Int emitOperation(const isl::ast_expr &Expression);
  void emit(const isl::ast_node &Node, Visitor Visit);
  llvm::BranchInst *emitWhileLoop(Int First,
                                  llvm::function_ref<Int(Int)> EmitCondition,
                                  llvm::function_ref<Int(Int)> Body);

  llvm::StringMap<llvm::Value *> ParameterValues;
  /// Keyed by the isl object's address. Each entry keeps its object alive.
  std::map<const void *, std::pair<isl::pw_aff, isl::ast_expr>> FunctionCache;
  std::map<const void *, std::pair<isl::set, isl::ast_expr>> ConditionCache;
};

} // namespace polylift

#endif
