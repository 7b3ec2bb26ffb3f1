#include "Target/TargetInfo.h"
#include "Target/NVPTX/NVPTXTargetInfo.h"

using namespace llvm;

namespace polylift {

ArrayRef<const TargetInfo *> TargetInfo::getArchitectures() {
  return nvptx::getArchitectures();
}

} // namespace polylift
