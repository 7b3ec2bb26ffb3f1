#include "Residency/InstrumentedClone.h"
#include "Support/Attributes.h"
#include "Support/RuntimeFunctions.h"
#include "polylift/abi.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace polylift::residency {

static bool canCloneInstruction(const Instruction &I) {
  using namespace PatternMatch;
  if (I.getType()->isTokenTy() || I.getType()->isScalableTy() ||
      any_of(I.operands(),
             [](Value *V) { return V->getType()->isScalableTy(); }))
    return false;
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return true;
  // Assembly may define labels, or emit data through directives.
  if (const auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand());
      Assembly &&
      Assembly->getAsmString().find_first_of(":.") != StringRef::npos)
    return false;
  switch (Call->getIntrinsicID()) {
  case Intrinsic::addressofreturnaddress:
  case Intrinsic::eh_dwarf_cfa:
  case Intrinsic::eh_sjlj_setjmp:
  case Intrinsic::frameaddress:
  case Intrinsic::localescape:
  case Intrinsic::returnaddress:
    return false;
  case Intrinsic::stackrestore:
    return match(Call->getArgOperand(0), m_Intrinsic<Intrinsic::stacksave>());
  default:
    return !isa<CallBrInst>(Call) && !Call->isMustTailCall() &&
           !Call->cannotDuplicate() &&
           !Call->hasFnAttr(Attribute::ReturnsTwice);
  }
}

bool canInstrument(const Function &F) {
  // Sanitizers track a variable's scope only within its own function.
  constexpr Attribute::AttrKind UnsupportedAttributes[] = {
      Attribute::OptimizeNone,      Attribute::Naked,
      Attribute::SafeStack,         Attribute::SanitizeAddress,
      Attribute::SanitizeHWAddress, Attribute::SanitizeMemTag,
      Attribute::SanitizeMemory};
  return !F.isDeclarationForLinker() && !F.hasPrologueData() &&
         !isBaseline(F) &&
         none_of(UnsupportedAttributes,
                 [&](auto Kind) { return F.hasFnAttribute(Kind); }) &&
         !hasAddressTakenBlock(F) &&
         all_of(instructions(F), canCloneInstruction);
}

AttributeList dropMemoryAttributes(LLVMContext &Context,
                                   AttributeList Attributes) {
  AttributeMask Mask;
  for (Attribute::AttrKind Kind :
       {Attribute::Memory, Attribute::NoFree, Attribute::NoSync,
        Attribute::NoCallback, Attribute::Speculatable, Attribute::NoAlias,
        Attribute::Captures, Attribute::ReadNone, Attribute::ReadOnly,
        Attribute::WriteOnly, Attribute::Initializes, Attribute::DeadOnReturn,
        Attribute::DeadOnUnwind})
    Mask.addAttribute(Kind);
  for (unsigned Index : Attributes.indexes())
    Attributes = Attributes.removeAttributesAtIndex(Context, Index, Mask);
  return Attributes;
}

Function *cloneForInstrumentation(Function &F, ValueToValueMapTy &ValueMap) {
  Function *Clone = CloneFunction(&F, ValueMap);
  Clone->setName(F.getName() + ".instrumented");
  Clone->setLinkage(GlobalValue::InternalLinkage);
  Clone->setComdat(F.getComdat());
  Clone->setAttributes(dropMemoryAttributes(F.getContext(), F.getAttributes()));
  // A separate section preserves the locality of the uninstrumented code.
  Clone->setSectionPrefix("unlikely");
  for (Instruction &I : instructions(*Clone)) {
    I.dropDbgRecords();
    for (unsigned Kind :
         {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias,
          LLVMContext::MD_invariant_load, LLVMContext::MD_DIAssignID})
      I.setMetadata(Kind, nullptr);
  }
  return Clone;
}

/// Returns the pointer that identifies which runtime instance the clones call.
static GlobalVariable *getRuntimePointer(Module &M) {
  constexpr StringLiteral Name = "polylift.runtime";
  if (GlobalVariable *Existing = M.getNamedGlobal(Name))
    return Existing;
  Constant *Thresholds =
      declareRuntimeVariable(M, runtime::polylift_min_work_threshold);
  return new GlobalVariable(M, Thresholds->getType(), /*isConstant=*/true,
                            GlobalValue::PrivateLinkage, Thresholds, Name);
}

void publishClone(Function &F, Function &Clone, bool IsFlagHandler) {
  // These features store their own data before the function entry.
  if (F.hasPrefixData() || F.hasMetadata(LLVMContext::MD_func_sanitize) ||
      F.hasMetadata(LLVMContext::MD_kcfi_type) ||
      F.hasFnAttribute("patchable-function-prefix"))
    return;
  Type *Int64Ty = Type::getInt64Ty(F.getContext());
  auto GetOffset = [&](Constant *Target) {
    return ConstantExpr::getTrunc(
        ConstantExpr::getSub(ConstantExpr::getPtrToInt(Target, Int64Ty),
                             ConstantExpr::getPtrToInt(&F, Int64Ty)),
        Type::getInt32Ty(F.getContext()));
  };
  uint64_t Size = sizeof(polylift_clone_prefix);
  uint64_t Padding = alignTo(Size, F.getAlign().valueOrOne()) - Size;
  F.setPrefixData(ConstantStruct::getAnon(
      {Constant::getNullValue(
           ArrayType::get(Type::getInt8Ty(F.getContext()), Padding)),
       ConstantInt::get(Int64Ty, IsFlagHandler ? POLYLIFT_FLAG_HANDLER_MAGIC
                                               : POLYLIFT_CLONE_MAGIC),
       GetOffset(&Clone), GetOffset(getRuntimePointer(*F.getParent()))}));
}

} // namespace polylift::residency
