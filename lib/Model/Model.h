// The polyhedral model of one loop nest: statements over integer sets, their
// array accesses, and the assumptions under which the model is valid. See
// docs/internals/model.md.
#ifndef POLYLIFT_MODEL_MODEL_H
#define POLYLIFT_MODEL_MODEL_H

#include "Support/Isl.h"
#include "polylift/abi.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/IVDescriptors.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include <deque>

namespace polylift {

/// Loops with at most this trip count are not distributed over threads.
constexpr int64_t MaxShortTripCount = 16;

/// Returns true if the extent of `Function` over `Domain`, or of `Range`, may
/// exceed `MaxShortTripCount`.
bool hasLargeExtent(const isl::set &Domain, const isl::pw_aff &Function);
bool hasLargeExtent(const Interval &Range);

/// An isl parameter: a product of integers that are invariant in the nest.
struct Parameter {
  isl::id Id;
  llvm::SmallVector<llvm::Value *, 2> Factors;
};

/// A run-time check that sum(Scale * Range) is within [Min, Max] for parameters
/// in `Context`.
struct RangeCheck {
  struct Term {
    isl::pw_aff Scale;
    Interval Range;
  };
  isl::set Context;
  llvm::SmallVector<Term, 2> Terms;
  int64_t Min, Max;
  /// It belongs to a precondition of a canonical nest.
  bool IsPrecondition = false;
};

/// An invariant load that the host executes once, before the nest.
struct Preload {
  /// The parameters for which the nest must execute the load, provided that the
  /// first `PrecedingCheckCount` range checks pass. Null if unknown, in which
  /// case the address is probed first.
  isl::set Context;
  size_t PrecedingCheckCount = 0;
};

struct Array {
  enum class StorageKind {
    /// Memory that the program addresses.
    Memory,
    /// An SSA value passed between statements or iterations.
    Scalar,
    /// Live only during the nest; the plan assigns its storage.
    Temporary,
  };
  StorageKind Kind = StorageKind::Memory;
  unsigned Index = 0;
  std::string Name;
  /// The stride of the innermost dimension, in bytes.
  int64_t UnitSize = 1;
  bool IsWritten = false;
  /// Written, with some address that is not affine in the loop counters.
  bool IsIrregular = false;

  /// Memory: the base pointer, or null if it is not invariant in the nest.
  llvm::Value *Base = nullptr;
  /// For rows reached through a pointer table: that table.
  const Array *RowTable = nullptr;
  /// Memory with a base: the stride of each dimension, in bytes.
  Affs Strides;
  /// Arrays that may alias this one exactly, with the same base and strides.
  llvm::SmallVector<const Array *, 2> AllowedAliases;

  /// Scalar: its type, its live-in value, and the exit phis that use it.
  llvm::Type *Type = nullptr;
  llvm::Value *InitialValue = nullptr;
  llvm::SmallVector<llvm::PHINode *, 1> LiveOutPhis;

  /// The loop depth of a variable declared inside the nest, otherwise 0.
  unsigned DeclaredDepth = 0;
  /// True if the contents are not live-out.
  bool IsDeadAfterNest = false;
  /// Temporary: the number of leading dimensions that are loop counters.
  unsigned ExpandedDepth = 0;
  /// Temporary: each copy is accessed in a loop with a large trip count.
  bool IsAccumulator = false;
  /// It is read both before and after a scan, so cannot stay in registers.
  bool SpansKernels = false;
};

struct Access {
  enum class Addressing {
    /// The body receives a pointer to the element at `Subscripts`.
    Element,
    /// The body receives the array's address and computes offsets.
    BaseAddress,
    /// The body computes the address.
    Computed,
  };
  Array *Target = nullptr;
  Addressing AddressingMode = Addressing::Element;
  bool IsWrite = false;
  /// Each instance accesses every element that `Relation` maps it to.
  bool IsMustAccess = true;
  /// The accessed range is known only at run time; see RuntimeChecks.h.
  bool IsInspected = false;
  /// An inspected address depends on the value that it reads.
  bool IsIndexSource = false;
  /// It conflicts with no other such access in a different iteration, although
  /// their relations overlap.
  bool IsDisjointAcrossIterations = false;
  /// Set for an atomic update, which commutes with others of that operation.
  std::optional<llvm::AtomicRMWInst::BinOp> AtomicOperation;
  llvm::Type *Type = nullptr;
  /// Maps each instance to the array units that it may access.
  isl::map Relation;
  Affs Subscripts;
  /// The original load or store; null for a synthesized access.
  llvm::Instruction *Inst = nullptr;

  /// Returns an alignment that is valid for every element, on host and device.
  llvm::Align getAlignment() const;
};

/// The accesses through which a statement reduces its instances to one value.
struct Reduction {
  enum class Category {
    /// `Operation` is associative and commutative.
    Unordered,
    /// An in-order floating-point sum. The body outputs `TermCount` terms, each
    /// followed by a factor if `IsFused`.
    Ordered,
    /// An arg-min/max or last-value reduction. The body outputs whether this
    /// instance updated the variables.
    ArgMinMax,
    /// As `Ordered` with one term, added to a data-dependent element. The body
    /// outputs that element's address after the factor.
    Scattered,
    /// A sum that replaces each term with the partial sum that includes it.
    Scan,
    /// Adds `Increment` to a data-dependent element, and stores that element's
    /// previous value. The body outputs the element's address.
    FetchAdd,
  };
  struct Variable {
    unsigned Read, Write;
  };
  Category Kind = Category::Unordered;
  /// `ArgMinMax` has the key, then the payloads. Other kinds have one variable.
  llvm::SmallVector<Variable, 2> Variables;
  llvm::RecurKind Operation{};
  unsigned TermCount = 0;
  bool IsFused = false;
  /// Ordered: the indices of the reads that are the only term and its factor.
  /// Empty unless these are loaded directly. Scan: the same, never empty.
  /// FetchAdd: the index of the write of the previous value.
  llvm::SmallVector<unsigned, 2> DirectOperands;
  int64_t Increment = 0;
  /// Ordered, Scattered: set if the number of terms depends on data, to the
  /// scalar that holds it. The body then appends its terms to the lists itself.
  /// It finds that number at `OutputSlot`, then each `TermList`'s address.
  const Array *DynamicTermCount = nullptr;
  /// ArgMinMax: the variables are updated if `new UpdatePredicate old` holds
  /// for the key, or always if it is unset.
  std::optional<llvm::CmpInst::Predicate> UpdatePredicate;
  /// The first 8-byte slot of this reduction in the body's reduction output.
  unsigned OutputSlot = 0;

  /// Returns true if kernels only record the terms, which the runtime adds in
  /// program order.
  bool preservesOrder() const {
    return Kind != Category::Unordered && Kind != Category::ArgMinMax;
  }
};

struct OpaqueIteration;

struct Statement {
  unsigned Index = 0;
  /// The iteration domain. Each loop counts from zero in steps of one.
  isl::set Domain;
  llvm::SmallVector<const llvm::Loop *, 4> Loops;
  /// The counters, offset to match the source's induction variables.
  Affs Coordinates;
  /// The textual position at each loop level: `getDepth() + 1` entries.
  llvm::SmallVector<int, 4> Order;
  llvm::SmallVector<Access, 8> Accesses;
  llvm::SmallVector<Reduction, 1> Reductions;
  llvm::SmallVector<llvm::Value *, 4> Inputs;
  /// Takes the counters, one pointer per access, `Inputs`, and a pointer to the
  /// reduction output.
  llvm::Function *Body = nullptr;
  /// The slice of `Body` that computes the inspected addresses. May be null.
  llvm::Function *Inspector = nullptr;
  /// The body is a non-affine region: its control flow depends on data.
  bool IsOpaque = false;
  /// Set if that region is a whole iteration, in the general tier.
  std::shared_ptr<const OpaqueIteration> Iteration;
  /// The estimated operation count of one instance.
  double Cost = 1;
  llvm::DebugLoc Location;

  unsigned getDepth() const { return Loops.size(); }
  llvm::Argument *getAccessPointer(unsigned AccessIndex) const {
    return Body->getArg(getDepth() + AccessIndex);
  }
  llvm::Argument *getReductionOutput() const {
    return Body->getArg(Body->arg_size() - 1);
  }
  /// Returns true if the body contains a loop.
  bool hasInnerLoop() const;
  /// Returns true if the body calls `hook::SetErrno` or `hook::BailOut`.
  bool maySetErrnoOrBailOut() const;
  unsigned getOutputSlotCount() const;
  const Reduction *getReduction(unsigned AccessIndex) const;
};

struct AccessRef {
  Statement *Stmt;
  unsigned Index;
  Access &operator*() const { return Stmt->Accesses[Index]; }
  Access *operator->() const { return &Stmt->Accesses[Index]; }
  bool operator==(const AccessRef &) const = default;
};

/// Pairs of instances, in program order, that access the same array unit with
/// at least one write.
struct Dependence {
  AccessRef Source, Sink;
  isl::map Pairs;
  /// `Source` and `Sink` update the same reduction.
  bool IsReduction = false;
};

/// A range of an array that the runtime must upload or write back.
struct Footprint {
  const Array *Target;
  polylift_access_kind Kind;
  unsigned Flags;
  llvm::Type *Type;
  /// Unless inspected: a strided box, which is empty outside `Context`.
  isl::set Context;
  llvm::SmallVector<Interval, 4> Bounds;
  llvm::SmallVector<int64_t, 4> Steps;
  /// If inspected: the access.
  std::optional<AccessRef> InspectedAccess;
};

/// A run-time check that iterations of `Loop` do not conflict in `Target`, for
/// a loop whose subscripts do not prove it.
struct IndependenceCheck {
  const Array *Target;
  const llvm::Loop *Loop;
  bool operator==(const IndependenceCheck &) const = default;
};

struct Model {
  explicit Model(llvm::Loop &Nest);

  llvm::Loop &Nest;
  /// The nest's only exit block that is not on an error path.
  llvm::BasicBlock *Exit = nullptr;
  /// Owns the statements' bodies and inspectors.
  std::unique_ptr<llvm::Module> BodyModule;

  std::deque<Array> Arrays;
  std::deque<Statement> Statements;
  std::vector<Dependence> Dependences;
  std::vector<Footprint> Footprints;

  std::vector<Parameter> Parameters;
  /// The largest coefficient of any counter or parameter. The guard checks that
  /// their products fit in 64 bits.
  int64_t LargestCoefficient = 1;
  std::vector<RangeCheck> RangeChecks;
  llvm::SmallVector<IndependenceCheck, 2> IndependenceChecks;
  /// Under POLYLIFT_REUSES_CHECKS: the invariants, other than parameters, on
  /// which the checked addresses depend.
  llvm::SetVector<llvm::Value *> AddressInputs;
  /// The parameters for which dependences exist that the model omits.
  isl::set InvalidContext;
  llvm::MapVector<llvm::LoadInst *, Preload> Preloads;
  /// Maps each invariant inside the nest to its value-numbering representative.
  llvm::DenseMap<llvm::Value *, llvm::Value *> Representatives;
  /// If the nest can exit early, its likely trip count. Otherwise null.
  isl::pw_aff ExpectedTripCount;
  /// polylift_region_flags.
  unsigned Flags = 0;
  /// True if the host function's target has a fused multiply-add.
  bool HostHasFma;

  /// Returns true if kernels may compute with values that the serial program
  /// would never see, before the invocation is rolled back.
  bool mayRollBack() const {
    return Flags & (POLYLIFT_MAY_BAIL_OUT | POLYLIFT_CHECKS_ACCESSES);
  }
  Array &addArray(Array::StorageKind Kind, std::string Name, int64_t UnitSize);
  Statement &addStatement();
  /// Adds a statement that copies one element per instance of `Domain`. The
  /// caller sets its `Order`.
  Statement &addCopy(const isl::set &Domain, Access From, Access To);
  llvm::SmallVector<AccessRef, 8> getAccessesTo(const Array &Target);
  void print(llvm::raw_ostream &OS) const;
};

/// Placeholder functions that bodies call and that each code generator lowers.
namespace hook {
/// ptr (ptr root, ptr address, ptr row, i32 access): translates a host address.
constexpr llvm::StringLiteral TranslateAddress = "polylift.translate_address";
/// void (i1 condition, i32 value): sets errno.
constexpr llvm::StringLiteral SetErrno = "polylift.errno";
/// void (i1 condition): requests rollback and re-execution on the CPU.
constexpr llvm::StringLiteral BailOut = "polylift.bail_out";
/// i1 (): returns true if any thread is known to have bailed out.
constexpr llvm::StringLiteral HasBailedOut = "polylift.has_bailed_out";
/// polylift_record_access without its first argument.
constexpr llvm::StringLiteral RecordAccess = "polylift.record_access";
} // namespace hook

llvm::CallInst *emitHookCall(llvm::IRBuilderBase &B, llvm::StringRef Name,
                             llvm::Type *Result,
                             llvm::ArrayRef<llvm::Value *> Arguments);
llvm::SmallVector<llvm::CallInst *, 8> findCallsTo(llvm::Function &F,
                                                   llvm::StringRef Name);

/// Returns the index in its statement of the access that `Translation`, a call
/// of `hook::TranslateAddress`, belongs to.
unsigned getAccessIndex(const llvm::CallInst &Translation);

/// Returns the number of loops that enclose both `A` and `B`.
unsigned getCommonDepth(const Statement &A, const Statement &B);

} // namespace polylift

#endif
