#ifndef POLYLIFT_RESIDENCY_PRIVATEMEMORY_H
#define POLYLIFT_RESIDENCY_PRIVATEMEMORY_H

#include "llvm/ADT/DenseMap.h"

namespace llvm {
class Value;
} // namespace llvm

namespace polylift::residency {

/// Identifies memory that needs no hooks, because it is constant or because its
/// address cannot escape to a region.
class PrivateMemory {
public:
  bool contains(const llvm::Value *Address);

private:
  llvm::DenseMap<const llvm::Value *, bool> Cache;
};

} // namespace polylift::residency

#endif
