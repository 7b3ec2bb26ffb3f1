#include "Workload.h"

#define KERNEL extern "C" [[clang::nvptx_kernel]] void
#define SHARED __attribute__((address_space(3)))

extern "C" SHARED unsigned Dynamic[];

static unsigned getThreadIndex() { return __nvvm_read_ptx_sreg_tid_x(); }
static unsigned getBlockSize() { return __nvvm_read_ptx_sreg_ntid_x(); }
static unsigned getBlockIndex() { return __nvvm_read_ptx_sreg_ctaid_x(); }
static unsigned getBlockCount() { return __nvvm_read_ptx_sreg_nctaid_x(); }
static unsigned getGlobalIndex() {
  return getBlockIndex() * getBlockSize() + getThreadIndex();
}

KERNEL mix(WorkloadParameters Parameters, WorkloadResult *Results) {
  Results[getGlobalIndex()] = runWorkload(Parameters, getGlobalIndex());
}

/// Each block adds up its values, through both kinds of shared memory.
KERNEL sum(const unsigned *Values, unsigned *Total) {
  [[clang::loader_uninitialized]] static SHARED unsigned Partial[32];
  Dynamic[getThreadIndex()] = Values[getGlobalIndex()];
  __syncthreads();
  int Sum = static_cast<int>(Dynamic[getBlockSize() - 1 - getThreadIndex()]);
  for (int Distance = 16; Distance; Distance /= 2)
    Sum += __nvvm_shfl_sync_down_i32(~0U, Sum, Distance, 31);
  if (getThreadIndex() % 32 == 0)
    Partial[getThreadIndex() / 32] = Sum;
  __syncthreads();
  if (getThreadIndex() < getBlockSize() / 32)
    __atomic_fetch_add(Total, Partial[getThreadIndex()], __ATOMIC_RELAXED);
}

/// In each round every thread takes the value of the next block's.
KERNEL rotate(unsigned *From, unsigned *To, unsigned *Arrivals,
              unsigned Rounds) {
  for (unsigned Round = 1; Round <= Rounds; ++Round) {
    To[getGlobalIndex()] = From[(getGlobalIndex() + getBlockSize()) %
                                (getBlockCount() * getBlockSize())];
    __syncthreads();
    if (getThreadIndex() == 0) {
      __nvvm_membar_gl();
      __atomic_fetch_add(Arrivals, 1, __ATOMIC_RELEASE);
      while (__atomic_load_n(Arrivals, __ATOMIC_ACQUIRE) <
             Round * getBlockCount())
        ;
    }
    __syncthreads();
    unsigned *Temporary = From;
    From = To;
    To = Temporary;
  }
}
