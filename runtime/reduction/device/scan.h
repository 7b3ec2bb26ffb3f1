// Prefixes of a sequence of functions of the running sum, by a Fenwick tree in
// shared memory. A node has `apply`, `isExactFrom` and `compose`.
#ifndef POLYLIFT_RUNTIME_REDUCTION_DEVICE_SCAN_H
#define POLYLIFT_RUNTIME_REDUCTION_DEVICE_SCAN_H

#include "grid.h"
#include "real.h"

/// The running sum at some term.
struct PrefixSum {
  Real Sum;
  /// Whether the serial loop is known to have that sum there.
  bool IsFinal;
};

template <typename Node> struct PrefixTree {
  /// Starts with the leaves. Once built, node I is the composition of the
  /// leaves up to I, as many as the lowest set bit of I + 1.
  Node Nodes[BlockSize];

  /// The whole block calls this, having written a leaf each.
  void build(unsigned Count) {
    for (unsigned Half = 1; 2 * Half <= Count; Half *= 2) {
      syncBlock();
      unsigned I = (getThreadIndex() + 1) * 2 * Half - 1;
      if (I < Count)
        Nodes[I] = compose(Nodes[I - Half], Nodes[I]);
    }
    syncBlock();
  }

  /// Applies the first \p Count leaves to \p From.
  PrefixSum advance(PrefixSum From, unsigned Count) const {
    for (unsigned LeafIndex = 0; LeafIndex < Count;) {
      LeafIndex += 1U << (31 - __builtin_clz(Count - LeafIndex));
      const Node &Next = Nodes[LeafIndex - 1];
      From = {Next.apply(From.Sum), From.IsFinal && Next.isExactFrom(From.Sum)};
    }
    return From;
  }
};

/// The sum of a range of terms, in no particular order.
struct UnorderedSum {
  Real Value;
  Real apply(Real Sum) const { return Sum + Value; }
  bool isExactFrom(Real) const { return false; }
};

inline UnorderedSum compose(UnorderedSum First, UnorderedSum Second) {
  return {First.Value + Second.Value};
}

template <typename Node> struct ScanTrees {
  PrefixTree<Node> ThreadTree, BlockTree;
};

/// Composes each block's nodes, and stores all blocks' results as the leaves of
/// every block's BlockTree.
template <typename Node>
void publishBlockNodes(ScanTrees<Node> &Scan, const Node &Own, Node *Published,
                       GridBarrier &Grid) {
  syncBlock();
  Scan.ThreadTree.Nodes[getThreadIndex()] = Own;
  Scan.ThreadTree.build(BlockSize);
  if (getThreadIndex() == 0)
    Published[getBlockIndex()] = Scan.ThreadTree.Nodes[BlockSize - 1];
  Grid.wait();
  if (getThreadIndex() < getBlockCount())
    Scan.BlockTree.Nodes[getThreadIndex()] = Published[getThreadIndex()];
}

struct Starts {
  Real BlockStart;
  PrefixSum ThreadStart;
};

template <typename Node>
Starts findStarts(ScanTrees<Node> &Scan, Real Initial) {
  Scan.BlockTree.build(getBlockIndex());
  PrefixSum Block = Scan.BlockTree.advance({Initial, true}, getBlockIndex());
  PrefixSum Thread = Scan.ThreadTree.advance(Block, getThreadIndex());
  syncBlock();
  return {Block.Sum, Thread};
}

#endif
