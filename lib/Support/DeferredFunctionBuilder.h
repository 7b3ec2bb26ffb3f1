#ifndef POLYLIFT_SUPPORT_DEFERREDFUNCTIONBUILDER_H
#define POLYLIFT_SUPPORT_DEFERREDFUNCTIONBUILDER_H

#include "llvm/IR/Module.h"

namespace polylift {

/// Builds a function whose parameters are discovered while its body is emitted.
/// Until `finish`, they are `Argument`s without a parent.
class DeferredFunctionBuilder {
public:
  explicit DeferredFunctionBuilder(llvm::Module &M)
      : Body(llvm::Function::Create(
            llvm::FunctionType::get(llvm::Type::getVoidTy(M.getContext()),
                                    false),
            llvm::Function::InternalLinkage, "", M)) {}

  llvm::BasicBlock *addBlock() const {
    return llvm::BasicBlock::Create(Body->getContext(), "", Body);
  }

  llvm::Function *finish(const llvm::Twine &Name, llvm::Type *Result,
                         llvm::ArrayRef<llvm::Argument *> Parameters) {
    llvm::SmallVector<llvm::Type *, 16> Types;
    for (llvm::Argument *Placeholder : Parameters)
      Types.push_back(Placeholder->getType());
    llvm::Function *Final = llvm::Function::Create(
        llvm::FunctionType::get(Result, Types, false),
        llvm::Function::InternalLinkage, Name, *Body->getParent());
    Final->setDoesNotThrow();
    Final->splice(Final->end(), Body);
    Body->eraseFromParent();
    for (auto [Placeholder, Parameter] : zip(Parameters, Final->args())) {
      Placeholder->replaceAllUsesWith(&Parameter);
      Placeholder->deleteValue();
    }
    return Final;
  }

private:
  llvm::Function *Body;
};

} // namespace polylift

#endif
