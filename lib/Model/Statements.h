// Partitions a nest into statements.
//
// Each store and each non-affine region is one statement, which recomputes its
// operands. A value that cannot be recomputed (a phi, or a load whose memory is
// overwritten before the use) is passed in a scalar, which an additional
// statement writes.
#ifndef POLYLIFT_MODEL_STATEMENTS_H
#define POLYLIFT_MODEL_STATEMENTS_H

#include "Model/Accesses.h"

namespace polylift {

/// The analyses of one nest. Each depends on those declared before it.
struct NestAnalyses {
  NestAnalyses(Model &M, llvm::LoopInfo &Loops, llvm::DominatorTree &Dominators)
      : Loops(Loops), Invariants(M), Evaluator(M, Loops, Invariants),
        Flow(M, Loops, Dominators, Evaluator),
        Arrays(M, Invariants, Evaluator, Flow) {
    Invariants.GetExecutionContext = [this](const llvm::BasicBlock *Block) {
      return Flow.getExecutionContext(Block);
    };
  }

  llvm::LoopInfo &Loops;
  LoopInvariants Invariants;
  SymbolicEvaluator Evaluator;
  ControlFlow Flow;
  AccessAnalysis Arrays;
};

/// The side effect that defines one statement.
struct Effect {
  /// The block in which it executes.
  llvm::BasicBlock *Block;
  int Position;
  isl::set Domain;
  /// A store, a call that may set errno, or a value spilled to a scalar.
  llvm::Instruction *Root = nullptr;
  const NonAffineRegion *Region = nullptr;
  /// The phis that it assigns on exit from `Block` or `Region`.
  llvm::SmallVector<llvm::PHINode *, 2> Phis = {};
};

using ScalarMap = llvm::DenseMap<const llvm::Value *, Array *>;

/// Builds the body, accesses and inputs of a statement from its effect.
using BodyCallback =
    llvm::function_ref<void(const ScalarMap &, const Effect &, Statement &)>;

llvm::Error formStatements(Model &M, NestAnalyses &Info,
                           BodyCallback BuildBody);

} // namespace polylift

#endif
