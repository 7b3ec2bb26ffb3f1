#ifndef POLYLIFT_CODEGEN_HOST_HOSTBUILDER_H
#define POLYLIFT_CODEGEN_HOST_HOSTBUILDER_H

#include "Schedule/Plan.h"
#include "Support/Emitter.h"
#include "Support/RuntimeFunctions.h"

namespace polylift {

/// Emits host code in terms of a nest's invariants.
class HostBuilder : public Emitter {
public:
  using ValueMaterializer = std::function<llvm::Value *(llvm::Value *)>;

  /// `Invariant` makes a value of the program available at the insertion point.
  HostBuilder(llvm::BasicBlock *Block, const Model &M,
              ValueMaterializer MaterializeInvariant)
      : Emitter(Block), MaterializeInvariant(std::move(MaterializeInvariant)),
        M(M) {
    MayOverflow = true;
  }

  ValueMaterializer MaterializeInvariant;

  bool mayBailOut() const { return M.mayRollBack(); }
  llvm::Value *resolveParameter(llvm::StringRef Name) override;
  Int computeOnHost(const llvm::Twine &Name, Int Value) override {
    LaunchConstants[Name.str()] = Value.castToWidth(64);
    return Value;
  }
  /// The values passed to computeOnHost, for the next launch.
  llvm::StringMap<llvm::Value *> LaunchConstants;
  llvm::Value *emitRangeCheck(const RangeCheck &Check);
  /// Tests that no parameter can overflow 64-bit index arithmetic.
  llvm::Value *emitParameterCheck();
  llvm::Value *emitEstimate(llvm::ArrayRef<CostTerm> Sum);

  llvm::Value *getFieldAddress(llvm::Value *Record, size_t Offset) {
    return CreateConstInBoundsGEP1_64(getInt8Ty(), Record, Offset);
  }
  llvm::Value *allocateBytes(size_t Bytes);

private:
  llvm::Value *materializeFactor(llvm::Value *Factor);

  const Model &M;
};

} // namespace polylift

#endif
