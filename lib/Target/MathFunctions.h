// The interface between statement bodies and the functions of polylift/math.h.
// A body calls a declaration named `polylift.math.<host name>`, which has the
// device function's signature and no side effects. The target replaces it
// before code generation.
#ifndef POLYLIFT_TARGET_MATHFUNCTIONS_H
#define POLYLIFT_TARGET_MATHFUNCTIONS_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"

namespace polylift {

constexpr llvm::StringLiteral MathFunctionPrefix = "polylift.math.";

/// Marks a call whose result may be approximate and whose status is unused.
constexpr llvm::StringLiteral ApproximateAttribute = "polylift-approximate";

struct MathFunction {
  /// As polylift/math.h lists them.
  llvm::StringLiteral Name, Arguments, Results;

  /// Returns null if polylift/math.h does not list `Name`.
  static const MathFunction *find(llvm::StringRef Name);
  /// Returns null unless `Callee` is a `polylift.math.*` declaration.
  static const MathFunction *findForCallee(const llvm::Value &Callee);

  static bool isStoredResult(char Letter) { return llvm::isUpper(Letter); }
  bool hasStoredResults() const { return isStoredResult(Results.back()); }

  /// Returns the host function's type.
  llvm::FunctionType *getHostType(llvm::LLVMContext &Context) const;
  /// The same, but with every result returned, as by LLVM's intrinsics.
  llvm::FunctionType *getValueType(llvm::LLVMContext &Context) const;
  /// Returns the device function's type, which also returns a status.
  llvm::FunctionType *getDeviceType(llvm::LLVMContext &Context) const;

  llvm::FunctionCallee declareHostFunction(llvm::Module &Program) const {
    return Program.getOrInsertFunction(Name, getHostType(Program.getContext()));
  }
};

} // namespace polylift

#endif
