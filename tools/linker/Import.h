#ifndef POLYLIFT_LINKER_IMPORT_H
#define POLYLIFT_LINKER_IMPORT_H

#include "LinkInputs.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace llvm {
class GlobalValue;
} // namespace llvm

namespace polylift {

/// Globals of recorded modules, by the object that defines them.
using GlobalsByObject =
    llvm::MapVector<InputObject *, llvm::SetVector<const llvm::GlobalValue *>>;

/// What one object's deferred loops need from other objects.
class ImportPlan {
public:
  ImportPlan(const LinkInputs &Inputs, InputObject &Caller,
             llvm::LLVMContext &Context)
      : Inputs(&Inputs), Caller(&Caller), Context(&Context) {}

  /// Adds the function \p Name and its callees. The error is a relative clause
  /// that says why it cannot be imported.
  llvm::Error addFunction(llvm::StringRef Name);

  /// Copies the functions into \p Program, a copy of the caller's module.
  llvm::Error importInto(llvm::Module &Program) const;

  /// The static variables that the functions share with their own files.
  const GlobalsByObject &getSharedStatics() const { return SharedStatics; }

private:
  llvm::Error addDefinition(InputObject &Owner, const llvm::GlobalValue &Root);
  llvm::Error addReference(InputObject &Owner, const llvm::GlobalValue &Global);

  const LinkInputs *Inputs;
  InputObject *Caller;
  llvm::LLVMContext *Context;
  GlobalsByObject Copies, SharedStatics;
};

/// Gives \p Statics, of the module of \p Owner, hidden symbols in its copy
/// \p Program.
void exportStatics(llvm::Module &Program, const InputObject &Owner,
                   llvm::ArrayRef<const llvm::GlobalValue *> Statics);

} // namespace polylift

#endif
