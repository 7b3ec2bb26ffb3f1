#ifndef POLYLIFT_MODEL_ACCESSES_H
#define POLYLIFT_MODEL_ACCESSES_H

#include "Model/ControlFlow.h"

namespace polylift {

/// Groups a nest's loads and stores into arrays, and computes their subscripts.
///
/// An array is all memory addressed from one root pointer. Pointers loaded from
/// a table (`rows[i][j]`) form one array whose outer subscripts are the
/// table's.
class AccessAnalysis {
public:
  AccessAnalysis(Model &M, LoopInvariants &Invariants,
                 SymbolicEvaluator &Evaluator, ControlFlow &Flow)
      : M(M), Invariants(Invariants), Evaluator(Evaluator), Flow(Flow) {}

  /// Finds the arrays. Every subscript is unknown until `findSubscripts`.
  llvm::Error findArrays();
  void findSubscripts();

  /// Returns the loads and stores of `Target`, in program order.
  llvm::ArrayRef<llvm::Instruction *> getUses(const Array &Target) const {
    return UsesByArray.find(&Target)->second;
  }

  Array *getArray(const llvm::Instruction *LoadOrStore) const {
    return References.lookup(LoadOrStore).Target;
  }
  /// Returns the access of `LoadOrStore` within statement `S`.
  Access createAccess(llvm::Instruction *LoadOrStore, const Statement &S) const;
  /// Returns an access that only passes the address of `Variable` to `S`.
  Access createBaseAddressAccess(llvm::Value *Variable, const Statement &S);
  /// Returns true if the address of `LoadOrStore` is an affine function of the
  /// outer `Depth` counters.
  bool hasSubscripts(const llvm::Instruction *LoadOrStore,
                     unsigned Depth) const;

private:
  struct Reference {
    Array *Target = nullptr;
    /// An entry is null if that subscript is not affine.
    Affs Subscripts;
    /// The possible subscripts, if they are a data-dependent choice among a
    /// few.
    llvm::SmallVector<Affs, 0> Alternatives;
    /// In a packed array: the subscripts that any access may have.
    isl::set PackedRange;
    bool isComplete() const;
  };

  Array &getOrCreateArray(llvm::Value *Root);
  void findSubscripts(Array &Target, llvm::ArrayRef<llvm::Instruction *> Uses);
  bool findPackedSubscripts(Array &Target,
                            llvm::ArrayRef<llvm::Instruction *> Uses);
  void noteIrregularAccesses(Array &Target,
                             llvm::ArrayRef<llvm::Instruction *> Uses);
  bool mayPointToVariable(const llvm::Instruction &LoadOrStore) const;
  llvm::Error checkPointers();

  Model &M;
  LoopInvariants &Invariants;
  SymbolicEvaluator &Evaluator;
  ControlFlow &Flow;
  llvm::DenseMap<const llvm::Instruction *, Reference> References;
  /// Keyed by root pointer, or for rows by their table.
  llvm::DenseMap<const void *, Array *> Arrays;
  llvm::DenseMap<const Array *, llvm::SmallVector<llvm::Instruction *, 8>>
      UsesByArray;
};

int64_t getAccessSize(const llvm::Instruction *LoadOrStore);

/// Returns true if the strides in `Subscript` do not divide each other, as in
/// `31*i + 50*j`. isl can take minutes to compute dependences for those.
bool hasInterleavedStrides(const Polynomial &Subscript,
                           const SymbolicEvaluator &Evaluator);

/// Returns the sizes of the aggregate types that `Pointer` indexes variably.
llvm::SmallVector<int64_t, 2> getRowSizes(llvm::Value *Pointer,
                                          const llvm::DataLayout &Layout);

} // namespace polylift

#endif
