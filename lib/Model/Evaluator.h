// Evaluates integers and addresses to polynomials in counters and invariants.
//
// Strides stay symbolic (`i * n` is an ordinary term), so that the result can
// be delinearized. Overflow is handled lazily: a polynomial equals its value
// modulo 2^width, and where the exact value matters (at an extension or a
// comparison) a range assumption is added for the guard to check.
#ifndef POLYLIFT_MODEL_EVALUATOR_H
#define POLYLIFT_MODEL_EVALUATOR_H

#include "Model/Invariants.h"
#include "Model/Polynomial.h"

namespace polylift {

/// A condition or subscript with more pieces is treated as non-affine.
constexpr unsigned MaxPieces = 8;

struct RangeAssumption {
  Polynomial Value;
  int64_t Min, Max;
  bool operator==(const RangeAssumption &) const = default;
};
using RangeAssumptions = llvm::SmallVector<RangeAssumption, 1>;
void mergeAssumptions(RangeAssumptions &Destination,
                      const RangeAssumptions &Source);

struct SymbolicValue {
  Polynomial Value;
  /// `Value` equals the signed value exactly, not only modulo 2^width.
  bool IsExact = true;
  RangeAssumptions Assumptions;
};

struct Condition {
  isl::set TrueSet;
  RangeAssumptions Assumptions;
};

/// A phi equal to Start + counter * (Constant + sum(value * scale)), where the
/// sum is over `ScaledTerms`.
struct Induction {
  llvm::Value *Start;
  int64_t Constant = 0;
  llvm::SmallVector<std::pair<llvm::Value *, int64_t>, 1> ScaledTerms;
  bool IsExact = true;
};

class SymbolicEvaluator {
public:
  SymbolicEvaluator(Model &M, llvm::LoopInfo &Loops,
                    LoopInvariants &Invariants);

  /// Returns the universe of all results: one dimension per loop level.
  const isl::set &getSpace() const { return Space; }
  /// Returns the loop depth of `Block`, which is 1 in the nest's outermost
  /// loop.
  unsigned getDepth(const llvm::BasicBlock *Block) const;

  /// Returns true if `Block` is inside the loop that defines `I`.
  bool isInScope(const llvm::Instruction &I,
                 const llvm::BasicBlock &Block) const {
    const llvm::Loop *L = Loops.getLoopFor(I.getParent());
    return !L || L->contains(&Block);
  }

  std::optional<SymbolicValue> evaluate(llvm::Value *V);
  /// Returns the byte offset of `Pointer` from its root pointer.
  std::optional<SymbolicValue> getOffset(llvm::Value *Pointer);
  /// Returns the offset for each outcome of up to `MaxChoiceDepth`
  /// data-dependent choices, or nothing if any outcome cannot be evaluated.
  llvm::SmallVector<SymbolicValue, 1>
  getAlternativeOffsets(llvm::Value *Pointer, unsigned MaxChoiceDepth = 3);
  std::optional<Condition> evaluateCondition(llvm::Value *V);
  std::optional<Condition>
  evaluateComparison(llvm::CmpInst::Predicate Predicate, llvm::Value *Left,
                     llvm::Value *Right);
  /// Returns the iterations of loop level `Dim` in which its exit test `V`
  /// equals `ContinueValue`.
  std::optional<Condition>
  evaluateLoopCondition(llvm::Value *V, bool ContinueValue, unsigned Dim);
  std::optional<Induction> matchInduction(llvm::PHINode &Phi);

  /// Adds run-time checks that `Assumptions` hold throughout `Domain`. Returns
  /// false if one cannot be checked. The check of a product of two counters is
  /// imprecise, and needs `AllowsProducts`.
  bool addRangeChecks(const RangeAssumptions &Assumptions,
                      const isl::set &Domain, bool AllowsProducts = false);

  /// Returns a varying atom for a value that depends on data. Sets that involve
  /// it must not enter the model.
  unsigned addUnknownAtom() {
    Atoms.push_back(
        {nullptr,
         makeParameter(Space, makeId("unknown." + llvm::Twine(Atoms.size())))});
    return Atoms.size() - 1;
  }
  bool isVarying(unsigned Atom) const { return !Atoms[Atom].Invariant; }
  bool isAffine(const Polynomial &P) const;
  isl::pw_aff toIsl(const Polynomial &P);
  /// Converts `P`, which has only invariant atoms, to a function of parameters.
  isl::pw_aff toParametric(const Polynomial &P);
  /// The inverse of `toParametric`, for a single expression without divisions.
  std::optional<Polynomial> toPolynomial(const isl::pw_aff &Function) const;
  /// Returns 2 * `P`, in which halves such as `i*(i + 1)/2` are multiplied out.
  Polynomial getDoubled(const Polynomial &P) const;
  /// Returns the coefficient of each varying atom in `P`, omitting other terms.
  std::map<unsigned, Polynomial> getCoefficients(const Polynomial &P) const;

private:
  struct Atom {
    llvm::Value *Invariant;
    isl::pw_aff Function;
    /// For half of an even, non-affine polynomial: that polynomial.
    std::optional<Polynomial> Doubled = {};
  };

  bool hasHalf(const Polynomial &P) const;
  Polynomial getHalfAtom(const Polynomial &Doubled);
  Polynomial getInvariantAtom(llvm::Value *V);
  Polynomial getFunctionAtom(const isl::pw_aff &Function);
  isl::id getParameterId(const Monomial &Factors);
  isl::pw_aff toIsl(const Polynomial &P, const isl::set &Domain);

  llvm::Instruction *findChoice(llvm::Value *V);
  std::optional<SymbolicValue> evaluateInstruction(llvm::Instruction &I);
  std::optional<SymbolicValue> evaluateExact(llvm::Value *V, bool Signed);
  std::optional<SymbolicValue> evaluateArithmetic(llvm::Instruction &I);
  std::optional<SymbolicValue> evaluateDivision(llvm::Instruction &I);
  std::optional<SymbolicValue> evaluateSelect(llvm::Instruction &I);
  std::optional<SymbolicValue>
  evaluateInduction(std::optional<SymbolicValue> Start, const Induction &Step,
                    llvm::PHINode &Phi);
  std::optional<SymbolicValue>
  evaluateDifference(llvm::Value *Left, llvm::Value *Right, bool Signed);

  Model &M;
  llvm::LoopInfo &Loops;
  LoopInvariants &Invariants;
  isl::set Space;
  std::vector<Atom> Atoms;
  std::map<Monomial, isl::id> ParameterIds;
  llvm::DenseMap<llvm::Value *, std::optional<SymbolicValue>> Evaluated;
  /// The operand that `getAlternativeOffsets` assumes for each select or phi.
  llvm::DenseMap<llvm::Value *, llvm::Value *> SelectedOperands;
  std::vector<std::pair<RangeAssumption, isl::set>> Checked;
};

} // namespace polylift

#endif
