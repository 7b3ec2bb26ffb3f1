// Computes the iteration domain of each block of a nest.
//
// The dominators of a loop's latch execute in every iteration. If the control
// flow between two of them depends on data, or contains a loop whose trip count
// does, the blocks between them form one non-affine region.
#ifndef POLYLIFT_MODEL_CONTROLFLOW_H
#define POLYLIFT_MODEL_CONTROLFLOW_H

#include "Model/Evaluator.h"
#include "llvm/IR/Dominators.h"

namespace polylift {

/// Extends from the terminator of `Entry` to the phis of `Exit`, inclusive.
struct NonAffineRegion {
  llvm::BasicBlock *Entry, *Exit;
  llvm::SmallVector<llvm::BasicBlock *, 8> Blocks;
};

/// Returns true if `Block` leads only to an exception or to program
/// termination.
bool isErrorPath(const llvm::BasicBlock &Block);

class ControlFlow {
public:
  ControlFlow(Model &M, llvm::LoopInfo &Loops, llvm::DominatorTree &Dominators,
              SymbolicEvaluator &Evaluator)
      : M(M), Loops(Loops), Dominators(Dominators), Evaluator(Evaluator) {}

  llvm::Error analyze();
  /// Makes one non-affine region of the blocks of `L` that follow `Entry`, the
  /// empty block after its exit test.
  void collapseIteration(const llvm::Loop &L, llvm::BasicBlock *Entry);

  /// Returns the blocks in a topological order in which each loop is
  /// contiguous.
  llvm::ArrayRef<llvm::BasicBlock *> getBlocks() const { return Blocks; }
  /// The result is exact outside non-affine regions, and a superset inside.
  isl::set getDomain(const llvm::BasicBlock *Block) const {
    return Domains.lookup(Block);
  }
  isl::set getDomain(const llvm::BasicBlock *From,
                     const llvm::BasicBlock *To) const {
    return EdgeDomains.lookup({From, To});
  }
  isl::set getExecutionContext(const llvm::BasicBlock *Block) const;
  const NonAffineRegion *
  getEnclosingRegion(const llvm::BasicBlock *Block) const {
    return EnclosingRegions.lookup(Block);
  }
  const NonAffineRegion *
  getRegionStartingAt(const llvm::BasicBlock *Entry) const {
    return RegionsByEntry.lookup(Entry);
  }

private:
  /// A loop's exit test, and the iterations that reach it and that continue.
  struct IterationSpace {
    llvm::BasicBlock *ExitingBlock = nullptr, *Exit = nullptr;
    isl::set Reached, Passed;
  };

  IterationSpace computeIterationSpace(llvm::Loop &L, const isl::set &Entry);
  bool analyzeLoop(llvm::Loop &L, const isl::set &Entry, bool MustExecute);
  bool computeBranchDomains(llvm::BasicBlock &Block);
  bool computeSwitchDomains(llvm::SwitchInst &Switch);
  void addNonAffineRegion(llvm::BasicBlock *Entry, llvm::BasicBlock *Exit,
                          size_t LaterBlockCount = 0);
  bool isErrorExit(llvm::BasicBlock *Target) const;

  Model &M;
  llvm::LoopInfo &Loops;
  llvm::DominatorTree &Dominators;
  SymbolicEvaluator &Evaluator;
  llvm::SmallVector<llvm::BasicBlock *, 32> Blocks;
  llvm::DenseMap<const llvm::BasicBlock *, isl::set> Domains;
  llvm::DenseMap<std::pair<const llvm::BasicBlock *, const llvm::BasicBlock *>,
                 isl::set>
      EdgeDomains;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 32> MustExecuteBlocks;
  std::deque<NonAffineRegion> Regions;
  llvm::DenseMap<const llvm::BasicBlock *, const NonAffineRegion *>
      EnclosingRegions, RegionsByEntry;
  bool HasOtherExits = false, HasUncheckedPrecondition = false;
  /// A block that exits the nest early, other than to an error path.
  const llvm::BasicBlock *EarlyExit = nullptr;
};

} // namespace polylift

#endif
