// Presents a nest with early exits to the model as a counted loop.
//
// While the stages run, each early exit branches to the latch, and header phis
// carry its live-outs to the end of the loop. Model/Recurrences/FirstExit.cpp
// keeps later iterations from running. The exits are then put back, so the CPU
// still stops at the first.
#ifndef POLYLIFT_FRONTEND_SEARCHNEST_H
#define POLYLIFT_FRONTEND_SEARCHNEST_H

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include <memory>

namespace polylift {

class SearchNest {
public:
  /// Removes the early exits of `Nest`. Returns null if it cannot.
  static std::unique_ptr<SearchNest> create(llvm::Loop &Nest,
                                            llvm::LoopInfo &Loops,
                                            llvm::DominatorTree &Dominators);
  /// Puts the exits back. `HasGuard` tells whether the nest was offloaded.
  void restore(bool HasGuard);

private:
  /// A live-out: its value at the counted exit, and at each early one. A null
  /// value is not used after that exit.
  struct Result {
    llvm::Value *Counted;
    llvm::SmallVector<llvm::Value *, 2> Early;
    /// The choice between them, in the header.
    llvm::Instruction *Choice = nullptr;
  };

  SearchNest(llvm::Loop &Nest, llvm::LoopInfo &Loops,
             llvm::DominatorTree &Dominators)
      : Nest(Nest), Loops(Loops), Dominators(Dominators),
        Header(Nest.getHeader()) {}

  void redirectExits(llvm::ArrayRef<llvm::Loop::Edge> Edges);
  void mergeHeaderValues();
  llvm::PHINode *addPayload(llvm::Value *Initial,
                            llvm::ArrayRef<llvm::Value *> Early);
  llvm::PHINode *addResultPhi(Result &R, llvm::Value *Payload);
  llvm::PHINode *findCarrier(Result &R) const;
  void addTripCountHistory();

  llvm::Loop &Nest;
  llvm::LoopInfo &Loops;
  llvm::DominatorTree &Dominators;
  llvm::BasicBlock *Header, *OldLatch = nullptr, *Latch = nullptr,
                            *Exit = nullptr;
  /// A block on each early exit's edge.
  llvm::SmallVector<llvm::BasicBlock *, 2> ExitBlocks;
  /// The first tells which exit was taken: zero for the counted one.
  llvm::SmallVector<Result, 4> Results;
  llvm::SmallVector<llvm::PHINode *, 4> Payloads;
  llvm::LoadInst *HistoryLoad = nullptr;
  llvm::StoreInst *HistoryStore = nullptr;
};

/// Returns the value that estimates the trip count of `Nest` while it is a
/// SearchNest, and otherwise null. It is also the initial value of a header phi
/// that becomes nonzero at an early exit.
llvm::Value *getExpectedTripCount(const llvm::Loop &Nest);

} // namespace polylift

#endif
