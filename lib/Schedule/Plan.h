// How a nest runs on the device: sequential loops around kernels, the strategy
// for each, and the storage of temporaries.
//
// Entering a loop or a thread binds an isl parameter to its counter, so a set
// inside it describes one iteration or one thread.
#ifndef POLYLIFT_SCHEDULE_PLAN_H
#define POLYLIFT_SCHEDULE_PLAN_H

#include "Model/Model.h"

namespace polylift {

struct DependenceGraph;
class Strategy;

/// A subset of a statement's domain.
struct StatementSlice {
  Statement *Stmt;
  isl::set Domain;
  /// The thread that runs each instance. The last coordinate varies fastest.
  Affs ThreadCoords = {};
  /// In a coarsened kernel, the loop level along which a thread has several
  /// points.
  unsigned CoarsenedLevel = 0;
};

/// A slice with one instance for each value of the parameters in `Context`.
struct StatementInstance {
  StatementInstance(Statement *Stmt, const isl::set &Domain)
      : Stmt(Stmt), Context(Domain.params().coalesce()),
        Counters(solveForParameters(Domain, getDimensions(Domain))) {}

  Statement *Stmt;
  isl::set Context;
  Affs Counters;
};

/// The elements that an access in a SerialLoop visits, by thread and iteration.
struct AccessStream {
  enum class StreamKind {
    /// The same element in every iteration, so kept in a register.
    Invariant,
    /// Read, and not written earlier in the kernel.
    Loaded,
    Stored,
    /// Reads what stream `Source` stored `Distance` iterations earlier.
    Carried,
  };
  StreamKind Kind;
  llvm::SmallVector<AccessRef, 2> Users;
  Affs Subscripts;
  unsigned Source = 0, Distance = 0;
  /// Invariant: the prologue and the epilogue use the register too.
  bool SpansKernel = false;
  /// The threads that load the register from memory, and that store it.
  isl::set LoadingThreads = {}, StoringThreads = {};

  const Access &getAccess() const { return *Users.front(); }
  unsigned getElementBytes() const;
  bool isWritten() const;
  bool dependsOn(const isl::id &Counter) const;
  /// Returns true if consecutive values of `Counter` give adjacent elements.
  bool isContiguousIn(const isl::id &Counter) const;
};

/// A kernel in which each thread runs one perfectly nested serial loop.
struct SerialLoop {
  /// The counter of the innermost loop, and those of any loops around it.
  isl::id Counter;
  llvm::SmallVector<isl::id, 2> OuterCounters;
  /// The values of the thread and loop counters at which `Body` runs.
  isl::set Domain;
  /// The threads that run at least one iteration.
  isl::set ActiveThreads;
  llvm::SmallVector<StatementInstance, 2> Prologue, Body, Epilogue;
  llvm::SmallVector<AccessStream, 4> Streams;

  /// Projects `Counter`, and `OuterCounters` from index `First`, out of `Set`.
  isl::set projectOutCounters(isl::set Set, size_t First = 0) const;
  /// Returns the operation count of one iteration.
  double getIterationCost() const;
  /// Returns true if threads that are adjacent in `ThreadCounter` access
  /// adjacent elements.
  bool isCoalesced(const isl::id &ThreadCounter) const;
};

/// A reduction whose instances are distributed over a kernel's threads.
struct ParallelReduction {
  Statement *Stmt;
  const Reduction *Info;
  /// Its instances, and those of the reductions that share its term list.
  isl::set Domain;
  llvm::SmallVector<Interval, 4> Box;
  /// The subscripts of each variable.
  llvm::SmallVector<Affs, 2> Targets;
  /// Ordered: `Domain` fills `Box`, so the kernel writes every term.
  bool IsDense = true;
  /// Ordered: the subscripts of the first term and factor, if both are already
  /// contiguous in the program's arrays.
  llvm::SmallVector<Affs, 2> InPlaceOperands = {};
  /// Scattered sums into one array are consecutive in Kernel::Reductions and
  /// share a term list. Each instance has `TermCount` entries in it, of which
  /// this reduction's start at `FirstTerm`.
  unsigned TermCount = Info->TermCount, FirstTerm = 0;
  bool IsFused = Info->IsFused;

  const ParallelReduction &getListOwner() const {
    return this[-static_cast<int>(FirstTerm)];
  }
};

struct Kernel {
  llvm::SmallVector<StatementSlice, 2> Slices;
  /// The parameter for each thread dimension.
  llvm::SmallVector<isl::id, 3> Counters;
  /// The threads that have work, and their bounding box.
  isl::set Threads;
  llvm::SmallVector<Interval, 4> Box;
  /// The parameters for which `Threads` is not empty.
  isl::set Context;
  /// A thread's instances in execution order. Empty if a thread has loops.
  llvm::SmallVector<StatementInstance, 2> StraightLine;
  /// Accesses that may read what the kernel wrote.
  llvm::SmallVector<AccessRef, 4> DependentReads;
  llvm::SmallVector<ParallelReduction, 1> Reductions;
  /// The nesting depth of a thread's long loops.
  unsigned SerialDepth = 0;

  /// Set by a strategy that keeps the loop's streams in registers.
  std::optional<SerialLoop> Serial;
  /// Set by a strategy that depends on the order of the thread dimensions.
  bool HasFixedThreadOrder = false;
  /// Threads that differ in the first dimension read the same rows, so their
  /// blocks should be consecutive.
  bool FirstSharesRows = false;

  unsigned getRank() const { return Slices.front().ThreadCoords.size(); }
  bool writesTo(const Array &Target) const;
  /// Returns its statement that is a whole iteration, or null.
  const Statement *getIterationStatement() const;
  /// Returns the values of `Counters` at which a thread has work.
  isl::set getActiveThreads() const {
    return bindToParameters(Threads, getDimensions(Threads), Counters).params();
  }
  /// Makes thread dimension `Dim` the last, keeping the order of the others.
  void moveDimToEnd(unsigned Dim);
};

/// The iterations in one block of a factorisation, and the side of a panel
/// tile.
constexpr int64_t PanelWidth = 32;

/// The chosen strategy, then its fallbacks. The last accepts every problem
/// size.
using StrategyList = llvm::SmallVector<std::shared_ptr<const Strategy>, 2>;

/// A kernel if `Launch` is set, and otherwise a sequential loop around `Body`.
struct PlanNode {
  std::optional<Kernel> Launch;
  StrategyList Strategies;
  /// The next node must wait for this one and those before it.
  bool NeedsBarrier = true;

  isl::id Counter;
  /// The counter's values, of which the loop visits every `Stride`-th.
  isl::set Range;
  int64_t Stride = 1;
  /// The loop level of the original nest that this loop is, if any.
  std::optional<unsigned> Level;
  /// Set if the loop is one piece of a distributed panel: that piece.
  std::shared_ptr<const DependenceGraph> PanelPiece;
  std::vector<PlanNode> Body;

  const Strategy &getStrategy() const { return *Strategies.front(); }
  /// Returns true if `Body` consists of kernels that have neither long serial
  /// loops nor parallel reductions.
  bool hasOnlyShortKernels() const;
};
using PlanNodes = std::vector<PlanNode>;

/// The loops around a node, outermost first.
using EnclosingLoops = llvm::ArrayRef<const PlanNode *>;

/// The allocation of a temporary.
struct Storage {
  /// Each thread has a copy, in registers or local memory.
  bool IsPrivate = false;
  /// The box to allocate. Contracted dimensions have null bounds.
  llvm::SmallVector<Interval, 4> Bounds;
  /// The parameters for which it is used.
  isl::set Context;
};

/// Factor * product(Extents) for the parameters in `Context`, and zero for
/// others.
struct CostTerm {
  double Factor;
  Affs Extents;
  isl::set Context;
};

struct Plan {
  PlanNodes Body;
  llvm::MapVector<const Array *, Storage> Temporaries;
  /// The terms of each field of polylift_cost.
  std::vector<CostTerm> Work, Span, Traffic, Launches;

  /// Returns null unless `A` is a temporary.
  const Storage *getStorage(const Array &A) const {
    const auto *Found = Temporaries.find(&A);
    return Found == Temporaries.end() ? nullptr : &Found->second;
  }
  void print(llvm::raw_ostream &OS) const;
  /// Returns one line for the remark.
  std::string getSummary() const;
};

/// Calls `Visit` with each node in and below `Nodes`, in preorder.
void forEachNode(
    llvm::ArrayRef<PlanNode> Nodes,
    llvm::function_ref<void(const PlanNode &, EnclosingLoops)> Visit);
void forEachKernel(
    llvm::ArrayRef<PlanNode> Nodes,
    llvm::function_ref<void(const Kernel &, EnclosingLoops)> Visit);

/// Plans `M`, to which it may add statements and temporaries. Rejects a nest
/// with too little parallelism.
llvm::Expected<Plan> makePlan(Model &M);

} // namespace polylift

#endif
