#ifndef POLYLIFT_TARGET_NVPTX_NVPTXTARGETINFO_H
#define POLYLIFT_TARGET_NVPTX_NVPTXTARGETINFO_H

#include "Target/TargetInfo.h"

namespace polylift::nvptx {

/// Returns the NVIDIA architectures that get an image, oldest first.
llvm::ArrayRef<const TargetInfo *> getArchitectures();

} // namespace polylift::nvptx

#endif
