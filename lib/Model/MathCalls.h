// Recognises calls of the host's math functions, and lowers them to the calls
// of Target/MathFunctions.h.
#ifndef POLYLIFT_MODEL_MATHCALLS_H
#define POLYLIFT_MODEL_MATHCALLS_H

#include "Model/Model.h"
#include "Target/MathFunctions.h"
#include "llvm/IR/IRBuilder.h"

namespace polylift {

/// Precedes the name of a function with stored results, to name a declaration
/// that returns them instead. See Frontend/MathCalls.h.
constexpr llvm::StringLiteral ValueFormPrefix = "polylift.value.";

/// Marks a call whose result on the host depends on whether a loop is unrolled.
constexpr llvm::StringLiteral UnrollDependentAttribute =
    "polylift-unroll-dependent";

/// Returns the function that a call of `Callee` executes on the host, or null.
const MathFunction *findMathFunction(const llvm::Function &Callee);

bool isSquareRoot(const llvm::Function &Callee);

/// Returns true if `lowerMathCall` supports `I`.
bool isMathCall(const llvm::Instruction &I);

bool maySetErrno(const llvm::Instruction &I);

/// Emits the device's form of `I`, with its effect on errno, and returns its
/// result.
llvm::Value *lowerMathCall(Model &M, llvm::IRBuilderBase &B,
                           llvm::Instruction &I);

/// Returns true if the lowered `Body` has a `polylift.math.*` call.
bool callsMathFunction(const llvm::Function &Body);

/// Emits a call of the host's function. `Arguments` and the returned results
/// have the types of `getValueType`.
llvm::SmallVector<llvm::Value *, 2>
emitHostMathCall(llvm::IRBuilderBase &B, const MathFunction &Math,
                 llvm::ArrayRef<llvm::Value *> Arguments);

/// Replaces the `polylift.math.*` calls in `Program` by the host's functions.
void lowerMathCallsForHost(llvm::Module &Program);

} // namespace polylift

#endif
