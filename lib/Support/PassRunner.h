#ifndef POLYLIFT_SUPPORT_PASSRUNNER_H
#define POLYLIFT_SUPPORT_PASSRUNNER_H

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/CGSCCPassManager.h"
#include "llvm/Analysis/LoopAnalysisManager.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PassManager.h"
#include <memory>

namespace llvm {
class PassBuilder;
class TargetMachine;
} // namespace llvm

namespace polylift {

/// Discards remarks while in scope, so that users see none about private
/// copies.
class RemarkSuppressor {
public:
  explicit RemarkSuppressor(llvm::LLVMContext &Context);
  ~RemarkSuppressor();

private:
  llvm::LLVMContext &Context;
  std::unique_ptr<llvm::DiagnosticHandler> Saved;
};

/// The analyses that LLVM's loop utilities need, outside a pass manager.
struct LoopAnalyses {
  explicit LoopAnalyses(llvm::Function &F);

  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
  llvm::TargetLibraryInfoImpl LibraryTable;
  llvm::TargetLibraryInfo Libraries;
  llvm::AssumptionCache Assumptions;
  llvm::ScalarEvolution Evolution;
};

/// With assertions enabled, aborts if `Pass` has left `Program` invalid.
void verifyAfter(llvm::StringRef Pass, const llvm::Module &Program);

/// Runs LLVM passes outside the compiler's own pipeline.
class PassRunner {
public:
  explicit PassRunner(llvm::TargetMachine *Target = nullptr);
  ~PassRunner();

  /// `Pipeline` is in `opt -passes=` syntax.
  void run(llvm::Function &F, llvm::StringRef Pipeline);
  void run(llvm::Module &M, llvm::StringRef Pipeline);

private:
  std::unique_ptr<llvm::PassBuilder> Builder;
  llvm::LoopAnalysisManager Loops;
  llvm::FunctionAnalysisManager Functions;
  llvm::CGSCCAnalysisManager CallGraphs;
  llvm::ModuleAnalysisManager Modules;
};

} // namespace polylift

#endif
