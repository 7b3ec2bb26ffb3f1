// On-stack replacement: a running uninstrumented function resumes in its
// instrumented clone.
#ifndef POLYLIFT_RESIDENCY_RESUME_H
#define POLYLIFT_RESIDENCY_RESUME_H

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace polylift::residency {

class HookEmitter;
class OffloadReachabilityAnalysis;

bool canResume(const llvm::Function &F);

struct ResumePoints {
  /// The blocks before which the function tests whether to resume.
  llvm::SmallVector<llvm::BasicBlock *> Blocks;
  /// The region calls that no resume point follows.
  llvm::SmallVector<llvm::CallBase *> SkippedRegions;
};

/// Selects the resume points of \p F, and splits blocks so that each point has
/// a single predecessor.
ResumePoints insertResumePoints(llvm::Function &F,
                                const OffloadReachabilityAnalysis &Reachability,
                                llvm::FunctionAnalysisManager &Analyses);

/// Moves the blocks of \p Clone into a new function, and returns it. \p Clone
/// enters that function at the start, and \p Original at any of \p Points. Of
/// the instructions added to \p Clone, only a stacksave may be live across a
/// point.
llvm::Function *makeResumable(llvm::Function &Original, llvm::Function &Clone,
                              llvm::ArrayRef<llvm::BasicBlock *> Points,
                              llvm::ValueToValueMapTy &ValueMap,
                              HookEmitter &Runtime);

/// Returns true if a resumable clone of \p F, whose allocas no longer share
/// stack slots, could overflow a stack that \p F fits in.
bool exceedsStackGrowthLimit(llvm::Function &F);

} // namespace polylift::residency

#endif
