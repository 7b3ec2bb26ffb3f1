#include "Support/PassRunner.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace polylift {

RemarkSuppressor::RemarkSuppressor(LLVMContext &Context)
    : Context(Context), Saved(Context.getDiagnosticHandler()) {
  Context.setDiagnosticHandler(std::make_unique<DiagnosticHandler>());
}

// A linker's handler prints every remark that the context does not filter out.
RemarkSuppressor::~RemarkSuppressor() {
  Context.setDiagnosticHandler(std::move(Saved), /*RespectFilters=*/true);
}

LoopAnalyses::LoopAnalyses(Function &F)
    : Dominators(F), Loops(Dominators),
      LibraryTable(F.getParent()->getTargetTriple()), Libraries(LibraryTable),
      Assumptions(F), Evolution(F, Libraries, Assumptions, Dominators, Loops) {}

void verifyAfter([[maybe_unused]] StringRef Pass,
                 [[maybe_unused]] const Module &Program) {
#ifndef NDEBUG
  if (verifyModule(Program, &errs()))
    reportFatalInternalError("polylift: invalid IR after the " + Pass +
                             " pass");
#endif
}

PassRunner::PassRunner(TargetMachine *Target)
    : Builder(std::make_unique<PassBuilder>(Target)) {
  Builder->registerModuleAnalyses(Modules);
  Builder->registerCGSCCAnalyses(CallGraphs);
  Builder->registerFunctionAnalyses(Functions);
  Builder->registerLoopAnalyses(Loops);
  Builder->crossRegisterProxies(Loops, Functions, CallGraphs, Modules);
}

PassRunner::~PassRunner() = default;

void PassRunner::run(Function &F, StringRef Pipeline) {
  RemarkSuppressor Suppressor(F.getContext());
  FunctionPassManager Manager;
  cantFail(Builder->parsePassPipeline(Manager, Pipeline));
  Manager.run(F, Functions);
  Functions.clear();
}

void PassRunner::run(Module &M, StringRef Pipeline) {
  RemarkSuppressor Suppressor(M.getContext());
  ModulePassManager Manager;
  cantFail(Builder->parsePassPipeline(Manager, Pipeline));
  Manager.run(M, Modules);
  Modules.clear();
}

} // namespace polylift
