// Thread indices, warp primitives, address spaces and synchronisation.
#ifndef POLYLIFT_RUNTIME_REDUCTION_DEVICE_GRID_H
#define POLYLIFT_RUNTIME_REDUCTION_DEVICE_GRID_H

#include "../arguments.h"

#define KERNEL extern "C" [[clang::nvptx_kernel]] void

constexpr unsigned BlockSize = SUM_THREADS;
constexpr unsigned WarpSize = 32;
constexpr unsigned FullMask = ~0U;

inline unsigned getThreadIndex() { return __nvvm_read_ptx_sreg_tid_x(); }
inline unsigned getBlockIndex() { return __nvvm_read_ptx_sreg_ctaid_x(); }
inline unsigned getBlockCount() { return __nvvm_read_ptx_sreg_nctaid_x(); }

inline void syncBlock() { __syncthreads(); }
inline void syncWarp() { __nvvm_bar_warp_sync(FullMask); }
inline bool voteAllInBlock(bool Predicate) {
  return __nvvm_bar0_and(Predicate);
}
inline unsigned ballot(bool Predicate) {
  return __nvvm_vote_ballot_sync(FullMask, Predicate);
}
inline unsigned shuffleFromLane(unsigned Lane, unsigned Value) {
  return __nvvm_shfl_sync_idx_i32(FullMask, Value, Lane, WarpSize - 1);
}

/// Increments atomically, and returns the count before.
inline unsigned fetchIncrement(unsigned &Counter) {
  return __atomic_fetch_add(&Counter, 1, __ATOMIC_RELAXED);
}

template <typename T> T min(T A, T B) { return A < B ? A : B; }
template <typename T> T max(T A, T B) { return A > B ? A : B; }

/// Casts through the global address space, so that accesses use ld.global.
template <typename T> T *getGlobal(uint64_t Address) {
  return (T *)(T [[clang::address_space(1)]] *)Address;
}

/// The block's one T in shared memory.
template <typename T> T &getShared() {
  [[clang::loader_uninitialized]] static T [[clang::address_space(3)]] Storage;
  return *(T *)&Storage;
}

/// Defined in lib/Target/NVPTX/GridBarrier.ll, which generated kernels use too.
extern "C" void polylift_grid_barrier(unsigned *State, bool IsLowLatency);

/// A barrier for all threads of a cooperative launch.
class GridBarrier {
  unsigned *State;

public:
  /// `Address` is that of polylift_status::barrier.
  explicit GridBarrier(uint64_t Address)
      : State(getGlobal<unsigned>(Address)) {}

  void wait() { polylift_grid_barrier(State, /*IsLowLatency=*/false); }
};

#endif
