// Emits a kernel's checks under POLYLIFT_CHECKS_ACCESSES.
//
// A range check has no branch, so that loads still overlap. An access that
// misses is redirected to the polylift_check_report, and the thread reports its
// first miss when it exits: later ones may follow from the zeros that it read.
#ifndef POLYLIFT_CODEGEN_KERNEL_ACCESSCHECKER_H
#define POLYLIFT_CODEGEN_KERNEL_ACCESSCHECKER_H

#include "CodeGen/Kernel/KernelBuilder.h"

namespace polylift {

class AccessChecker {
public:
  /// `B` must be at the start of its kernel.
  AccessChecker(KernelBuilder &B, const Model &M);

  /// Takes over `Translation`, a call of `hook::TranslateAddress` for an
  /// instance of `S` in iteration `Iteration` of the outermost loop. Returns
  /// false if the access needs no check.
  bool addTranslation(llvm::CallInst &Translation, const Statement &S,
                      llvm::Value *Iteration);
  /// Replaces those calls. Every block of the kernel must have its terminator.
  void lowerTranslations();

  /// Returns whether this thread has missed.
  llvm::Value *emitHasMissed();
  /// Reports this thread's miss, if it has one, and bails out for it.
  void emitMissReport();

private:
  struct Site {
    llvm::CallInst *Translation;
    const Access *Checked;
    llvm::Value *Iteration;
  };
  /// The fields of a polylift_range.
  struct Range {
    llvm::Value *Begin, *Size, *DeviceBegin, *Records;
  };

  llvm::Value *toPointer(llvm::Value *DeviceAddress);
  llvm::Value *getReportAddress(size_t Offset);
  Range getOnlyRange(const Array &Target);
  Range emitRangeSearch(const Array &Target, llvm::Value *Address);
  void emitAtomicMax(llvm::Value *Pointer, llvm::Value *V);
  void emitRecord(llvm::Value *Record, llvm::Value *Iteration, bool IsWrite);
  void noteMiss(llvm::Value *IsInside, llvm::Value *Address, uint32_t Tag);
  llvm::Value *emitCheck(const Site &Where);

  KernelBuilder &B;
  const Model &M;
  llvm::SmallVector<Site, 8> Sites;
  /// Variables. The tag has the footprint's index above the access's size.
  llvm::Value *HasMissed, *MissAddress, *MissTag;
};

} // namespace polylift

#endif
