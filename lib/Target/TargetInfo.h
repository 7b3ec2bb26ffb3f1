// The interface to a GPU back end. Code outside lib/Target uses no intrinsic,
// address-space number or architecture name of any vendor.
#ifndef POLYLIFT_TARGET_TARGETINFO_H
#define POLYLIFT_TARGET_TARGETINFO_H

#include "polylift/abi.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace polylift {

class Emitter;

enum class MemorySpace { Global, Shared, Constant };

/// The shape of TargetInfo::emitMatrixMultiplyAdd: M, N and K.
constexpr int MmaRows = 16, MmaColumns = 8, MmaSteps = 8;

/// One GPU architecture. Grids and blocks are one-dimensional.
class TargetInfo {
public:
  struct Properties {
    llvm::StringRef Name;
    polylift_image_format Format;
    /// polylift_image::architecture. Later architectures have higher values.
    unsigned Version;
    unsigned WarpSize;
    /// The limits that hold on every device that can run the image.
    unsigned MaxSharedBytes, MaxConstantBytes, MaxParameterBytes;
    /// Whether emitAsyncCopy and emitMatrixMultiplyAdd are available.
    bool HasAsyncCopy, HasMatrixMultiply;
  };

  /// Returns the supported architectures, oldest first.
  static llvm::ArrayRef<const TargetInfo *> getArchitectures();
  /// Returns the architecture whose image runs on every supported device.
  static const TargetInfo &getBaseline() { return *getArchitectures().front(); }

  explicit TargetInfo(const Properties &Props) : Props(Props) {}
  virtual ~TargetInfo() = default;

  const Properties &getProperties() const { return Props; }
  virtual unsigned getAddressSpace(MemorySpace Space) const = 0;

  /// Each returns an i32.
  virtual llvm::Value *emitThreadIndex(llvm::IRBuilderBase &B) const = 0;
  virtual llvm::Value *emitBlockIndex(llvm::IRBuilderBase &B) const = 0;
  virtual llvm::Value *emitBlockCount(llvm::IRBuilderBase &B) const = 0;

  /// Emits a barrier for the threads of a block.
  virtual void emitBarrier(llvm::IRBuilderBase &B) const = 0;
  /// Emits a barrier that returns whether `Condition` is true in any thread.
  virtual llvm::Value *emitBarrierOr(llvm::IRBuilderBase &B,
                                     llvm::Value *Condition) const = 0;
  /// Emits a barrier for all threads of a cooperative launch. `State` points to
  /// polylift_status::barrier.
  virtual void emitGridBarrier(Emitter &E, llvm::Value *State) const = 0;
  /// Returns the scope of atomic operations that all blocks observe.
  virtual llvm::SyncScope::ID
  getDeviceScope(llvm::LLVMContext &Context) const = 0;
  /// Returns the i32 `V` of lane `Lane`. The whole warp must execute it.
  virtual llvm::Value *emitShuffle(llvm::IRBuilderBase &B, llvm::Value *V,
                                   llvm::Value *Lane) const = 0;

  /// Returns the start of the block's shared memory, aligned to 16 bytes.
  virtual llvm::Value *getSharedMemory(llvm::Module &Code) const = 0;
  /// Starts copying `Bytes` (8 or 16) from global to shared memory. Both
  /// addresses must be aligned to `Bytes`.
  virtual void emitAsyncCopy(llvm::IRBuilderBase &B, llvm::Value *Destination,
                             llvm::Value *Source, unsigned Bytes) const = 0;
  /// Closes a group of asynchronous copies, and waits until at most `Pending`
  /// groups are incomplete.
  virtual void emitAsyncWait(llvm::IRBuilderBase &B,
                             unsigned Pending) const = 0;

  /// Returns `Sums` + `Rows` x `Columns` in double precision, computed by a
  /// warp with the bits of an in-order chain of fused multiply-adds.
  ///
  /// With g = lane / 4 and t = lane % 4, each lane holds:
  ///   Rows[n], n < 4:    row g + 8 (n % 2) at step t + 4 (n / 2)
  ///   Columns[n], n < 2: column g at step t + 4 n
  ///   Sums[n], n < 4:    row g + 8 (n / 2), column 2 t + n % 2
  virtual llvm::SmallVector<llvm::Value *, 4>
  emitMatrixMultiplyAdd(llvm::IRBuilderBase &B,
                        llvm::ArrayRef<llvm::Value *> Rows,
                        llvm::ArrayRef<llvm::Value *> Columns,
                        llvm::ArrayRef<llvm::Value *> Sums) const = 0;

  /// Returns 1 / `V` to at least 20 bits, for a `float` or `double`.
  virtual llvm::Value *emitApproximateReciprocal(llvm::IRBuilderBase &B,
                                                 llvm::Value *V) const = 0;

  virtual std::unique_ptr<llvm::Module>
  createModule(llvm::LLVMContext &Context) const = 0;
  /// Makes `F` an entry point for blocks of at most `Threads` threads. Unless
  /// zero, `BlocksPerProcessor` blocks must fit on a multiprocessor.
  virtual void markKernel(llvm::Function &F, unsigned Threads,
                          unsigned BlocksPerProcessor) const = 0;
  /// Optimises `Code`, and returns the image that the driver loads. Afterwards
  /// `Code` declares the functions of polylift/math.h that the image imports.
  virtual llvm::Expected<std::string> emitImage(llvm::Module &Code) const = 0;

private:
  Properties Props;
};

} // namespace polylift

#endif
