#include "Model/ValueNames.h"
#include "Support/SourceNames.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace polylift {

constexpr unsigned MaxNesting = 6;

/// Returns the name of `V` without suffixes that passes add, such as `.addr.0`.
static StringRef getBaseName(const Value &V) {
  return V.getName().split('.').first;
}

static std::pair<StringRef, unsigned> splitNumericSuffix(StringRef Name) {
  StringRef Letters = Name.rtrim("0123456789");
  unsigned Number = 0;
  to_integer(Name.drop_front(Letters.size()), Number, 10);
  return {Letters, Number};
}

/// Returns true if `V` is a loop counter with a uniquing suffix. Clang numbers
/// repeated names in order, so a second loop over `i` has the counter `i4` and
/// the header `for.cond5`.
static bool isRepeatedCounter(const Value &V) {
  constexpr unsigned MaxSuffixDistance = 4;
  const auto *Phi = dyn_cast<PHINode>(&V);
  auto [Letters, Number] = splitNumericSuffix(getBaseName(V));
  if (!Phi || Number == 0)
    return false;
  unsigned Header = splitNumericSuffix(Phi->getParent()->getName()).second;
  return Header > Number && Header <= Number + MaxSuffixDistance &&
         any_of(*Phi->getFunction(), [&](const BasicBlock &Block) {
           return any_of(Block.phis(), [&](const PHINode &Other) {
             return getBaseName(Other) == Letters;
           });
         });
}

std::string getValueName(const Value *V) {
  if (isa<GlobalValue>(V))
    return StringRef(getSourceName(V->getName())).rsplit('.').second.empty()
               ? getSourceName(V->getName())
               : V->getName().rsplit('.').second.str();
  if (isa<LoadInst, CastInst, ConstantExpr>(V) ||
      V->getName().starts_with("arrayidx"))
    return getValueName(cast<User>(V)->getOperand(0));
  StringRef Name = isRepeatedCounter(*V)
                       ? splitNumericSuffix(getBaseName(*V)).first
                       : getBaseName(*V);
  return (Name.empty() ? Unnamed : Name).str();
}

static std::string describeValue(const Value *V, unsigned Nesting);

static std::string describePointer(const Value *Pointer, unsigned Nesting) {
  const auto *GEP = dyn_cast<GEPOperator>(Pointer);
  if (!GEP || Nesting > MaxNesting)
    return getValueName(Pointer);
  const Value *Base = GEP->getPointerOperand();
  std::string Text = isa<LoadInst>(Base) ? describeValue(Base, Nesting + 1)
                                         : describePointer(Base, Nesting + 1);
  if (GEP->getSourceElementType()->isStructTy() && GEP->getNumIndices() > 1)
    return Text + "." + getValueName(GEP);
  return Text + "[" +
         describeValue(GEP->getOperand(GEP->getNumOperands() - 1),
                       Nesting + 1) +
         "]";
}

static std::string describeValue(const Value *V, unsigned Nesting) {
  static const std::pair<unsigned, const char *> Symbols[] = {
      {Instruction::Add, "+"},  {Instruction::Sub, "-"},
      {Instruction::Mul, "*"},  {Instruction::SDiv, "/"},
      {Instruction::UDiv, "/"}, {Instruction::SRem, "%"},
      {Instruction::URem, "%"}, {Instruction::And, "&"}};
  if (const auto *Constant = dyn_cast<ConstantInt>(V))
    return toString(Constant->getValue(), 10, true);
  if (Nesting > MaxNesting)
    return "...";
  if (const auto *Cast = dyn_cast<CastInst>(V))
    return describeValue(Cast->getOperand(0), Nesting);
  if (const auto *Load = dyn_cast<LoadInst>(V))
    return describePointer(Load->getPointerOperand(), Nesting);
  if (const auto *Call = dyn_cast<CallBase>(V))
    return getSourceName(Call->getCalledOperand()->getName()) + "(...)";
  for (auto [Opcode, Symbol] : Symbols) {
    if (Operator::getOpcode(V) != Opcode)
      continue;
    auto DescribeOperand = [&](unsigned Index) {
      const Value *Operand = cast<User>(V)->getOperand(Index);
      std::string Text = describeValue(Operand, Nesting + 1);
      bool BindsTighter = Opcode != Instruction::Add &&
                          (Opcode != Instruction::Sub || Index == 1);
      return BindsTighter && isa<AddOperator, SubOperator>(Operand)
                 ? "(" + Text + ")"
                 : Text;
    };
    return DescribeOperand(0) + Symbol + DescribeOperand(1);
  }
  return getValueName(V);
}

std::string describeElement(const Value *Pointer) {
  return describePointer(Pointer, 0);
}

} // namespace polylift
