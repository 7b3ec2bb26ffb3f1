// The optimisation remarks for nests. tools/report parses their text.
#ifndef POLYLIFT_SUPPORT_REMARKS_H
#define POLYLIFT_SUPPORT_REMARKS_H

#include "Support/RejectReason.h"
#include "llvm/Analysis/LoopInfo.h"

namespace polylift {

/// The name that -Rpass=, -Rpass-missed= and -Rpass-analysis= match.
constexpr const char *RemarkPassName = "polylift";

/// Reports that the nest of \p F at \p Location is offloaded as \p Summary.
void emitOffloadedRemark(const llvm::Function &F,
                         const llvm::DebugLoc &Location,
                         llvm::StringRef Summary);

/// Reports that \p Subject stays on the CPU. The tag of \p Reason is the name
/// of the remark and the end of its text.
void emitMissedRemark(const llvm::Function &F, const llvm::DebugLoc &Location,
                      llvm::StringRef Subject, const RejectReason &Reason);

/// Reports that \p L, a loop of \p F or of its clone, stays on the CPU.
void emitMissedRemark(const llvm::Function &F, const llvm::Loop &L,
                      const RejectReason &Reason);

/// Reports that each top-level loop of \p F stays on the CPU.
void emitMissedRemarks(llvm::Function &F, const RejectReason &Reason);

} // namespace polylift

#endif
