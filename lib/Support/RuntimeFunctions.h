// Declares the runtime's functions and variables in IR, with the symbol names
// and types that polylift/RuntimeFunctions.def gives them in C.
#ifndef POLYLIFT_SUPPORT_RUNTIMEFUNCTIONS_H
#define POLYLIFT_SUPPORT_RUNTIMEFUNCTIONS_H

#include "polylift/abi.h"
#include "llvm/IR/IRBuilder.h"

namespace polylift {

namespace runtime {

enum Function {
#define POLYLIFT_FUNCTION(Result, Name, ...) Name,
#include "polylift/RuntimeFunctions.def"
};

enum Variable {
#define POLYLIFT_VARIABLE(Type, Name) Name,
#define POLYLIFT_THREAD_LOCAL(Type, Name) Name,
#include "polylift/RuntimeFunctions.def"
};

} // namespace runtime

llvm::StringRef getSymbolName(runtime::Function Callee);
llvm::FunctionType *getFunctionType(llvm::LLVMContext &Context,
                                    runtime::Function Callee);

/// Returns the function whose name in C is `Name`.
std::optional<runtime::Function> findRuntimeFunction(llvm::StringRef Name);

/// Returns the runtime function that `V` calls, if `V` is such a call.
std::optional<runtime::Function> getCalledRuntimeFunction(const llvm::Value &V);

/// Emits a nounwind call. `Arguments` must have the declared types.
llvm::CallInst *callRuntime(llvm::IRBuilderBase &B, runtime::Function Callee,
                            llvm::ArrayRef<llvm::Value *> Arguments = {});

llvm::GlobalVariable *declareRuntimeVariable(llvm::Module &Program,
                                             runtime::Variable Variable);

/// Returns the IR type of a polylift_inspector.
llvm::FunctionType *getInspectorType(llvm::LLVMContext &Context);

} // namespace polylift

#endif
