#ifndef POLYLIFT_FRONTEND_CANONICAL_TRIPCOUNT_H
#define POLYLIFT_FRONTEND_CANONICAL_TRIPCOUNT_H

#include "Frontend/Canonical/NestRewriter.h"

namespace polylift {

/// The trip count of a loop whose header compares an induction variable with a
/// bound. Unlike scalar evolution's, it allows a step of unknown sign and stays
/// a polynomial in outer counters, since it may rely on preconditions.
class TripCount {
public:
  /// Returns nothing unless every other exit of `L` is an error path.
  static std::optional<TripCount> analyze(NestRewriter &R, llvm::Loop &L);

  bool hasConstantStep() const { return llvm::isa<llvm::SCEVConstant>(Step); }
  bool isInvariant() const { return R.isInvariant(Distance); }
  /// Returns the trip count in the induction variable's type, if the step is
  /// one and the loop is not empty. Returns null for other steps.
  const llvm::SCEV *getUnitStepCount() const;
  llvm::BasicBlock *getExit() const;

  /// Adds the preconditions, and returns the trip count as an i64.
  const llvm::SCEV *emit() const;
  /// Makes the loop exit when its counter reaches the i64 `Count`.
  void replaceExitTest(llvm::Value *Count) const;

  /// Returns true if `normalize` applies.
  bool canNormalize() const;
  /// Expresses the induction variables by the loop's counter, and their exit
  /// values by `Count`, which is the result of `emit`. The header then has only
  /// phis and the exit test, and its first successor is the body.
  void normalize(const llvm::SCEV *Count) const;

private:
  TripCount(NestRewriter &R, llvm::Loop &L) : R(R), L(L) {}
  llvm::BranchInst *getBranch() const {
    return llvm::cast<llvm::BranchInst>(L.getHeader()->getTerminator());
  }

  NestRewriter &R;
  llvm::Loop &L;
  const llvm::SCEV *Start = nullptr, *Step = nullptr, *Bound = nullptr;
  /// The number of values from `Start` to `Bound` that pass the exit test.
  const llvm::SCEV *Distance = nullptr;
  bool IsSigned = true, IsAscending = true, IsInclusive = false;
  /// The loop continues while its variable differs from `Bound`.
  bool IsInequality = false;
};

} // namespace polylift

#endif
