#ifndef POLYLIFT_TARGET_NVPTX_LOADHOISTING_H
#define POLYLIFT_TARGET_NVPTX_LOADHOISTING_H

#include "Support/PassRunner.h"

namespace polylift::nvptx {

/// Unrolls the kernels' inner loops, and hoists the loads of those that contain
/// a division or square root.
void unrollLoops(llvm::Module &Code, PassRunner &Optimizer);

} // namespace polylift::nvptx

#endif
