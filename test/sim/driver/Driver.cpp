#include "driver/Driver.h"

#include <pthread.h>

namespace sim {

/// Never destroyed: exit handlers and other threads may outlive destructors.
static Driver &getDriver() {
  static Driver &Instance = *[] {
    pthread_atfork([] { getDriver().Lock.lock(); },
                   [] { getDriver().Lock.unlock(); },
                   [] {
                     getDriver().Forked = getDriver().Initialised;
                     getDriver().Lock.unlock();
                   });
    return new Driver;
  }();
  return Instance;
}

ContextStack &getContextStack() {
  static thread_local ContextStack Stack;
  return Stack;
}

Context::Stream &Context::getStream(CUstream Handle) {
  // Null, CU_STREAM_LEGACY and CU_STREAM_PER_THREAD.
  return std::bit_cast<uintptr_t>(Handle) <= 2 ? DefaultStream
                                               : Streams[Handle];
}

uint64_t Context::enqueue(CUstream Handle, std::function<void()> Action) {
  constexpr size_t QueueDepth = 1024;
  Stream &Queue = getStream(Handle);
  if (Pending.size() == QueueDepth)
    finishUpTo(Pending.begin()->first);
  Pending[++Queued] = {&Queue, std::move(Action)};
  return Queue.LastWork = Queued;
}

void Context::finishUpTo(uint64_t Last) {
  std::vector<uint64_t> Needed;
  if (auto Awaited = Pending.find(Last); Awaited != Pending.end()) {
    bool NeedsAll = false;
    for (auto Each = std::reverse_iterator(std::next(Awaited));
         Each != Pending.rend(); ++Each) {
      NeedsAll |= Each->second.Queue == &DefaultStream;
      if (NeedsAll || Each->second.Queue == Awaited->second.Queue)
        Needed.push_back(Each->first);
    }
  }
  try {
    for (; !Needed.empty() && !Fault; Needed.pop_back())
      if (auto Next = Pending.extract(Needed.back()))
        Next.mapped().Action();
  } catch (const Error &Failure) {
    Fault = Failure.Code;
    throw;
  }
  require(!Fault, "", Fault);
}

void Context::finishAll() {
  while (!Pending.empty())
    finishUpTo(Pending.begin()->first);
  require(!Fault, "", Fault);
}

Context &Driver::getContext(int Device) {
  require(static_cast<size_t>(Device) < Contexts.size(), "",
          CUDA_ERROR_INVALID_DEVICE);
  return Contexts[Device];
}

Context &Driver::getCurrentContext() {
  const ContextStack &Stack = getContextStack();
  require(Stack.Depth && Stack.Items[Stack.Depth - 1]->Retains,
          "this thread has no current context", CUDA_ERROR_INVALID_CONTEXT);
  Context &Current = *Stack.Items[Stack.Depth - 1];
  require(!Current.Fault, "", Current.Fault);
  return Current;
}

void Driver::finishAllContexts() {
  for (Context &Each : Contexts)
    if (!Each.Fault)
      Each.finishAll();
}

static bool isKernelFault(CUresult Code) {
  return Code == CUDA_ERROR_ILLEGAL_ADDRESS ||
         Code == CUDA_ERROR_ILLEGAL_INSTRUCTION ||
         Code == CUDA_ERROR_MISALIGNED_ADDRESS ||
         Code == CUDA_ERROR_LAUNCH_TIMEOUT || Code == CUDA_ERROR_LAUNCH_FAILED;
}

static void injectFailure(Driver &D, const char *Name) {
  CUresult Forced = CUDA_SUCCESS;
  for (FailureRule &Rule : D.Config.Failures)
    if (CUresult Code = Rule.apply(Name))
      Forced = Code;
  if (isKernelFault(Forced))
    D.getCurrentContext().Fault = Forced;
  require(!Forced, "", Forced);
}

CUresult runEntryPoint(const char *Name,
                       const std::function<void(Driver &)> &Body,
                       Requirement Level) {
  Driver &D = getDriver();
  std::scoped_lock Guard(D.Lock);
  CUresult Result = CUDA_SUCCESS;
  try {
    require(!D.Forked, "called in a forked child", CUDA_ERROR_NOT_INITIALIZED);
    require(D.Initialised || Level == Requirement::Nothing,
            "called before cuInit", CUDA_ERROR_NOT_INITIALIZED);
    injectFailure(D, Name);
    if (Level == Requirement::Context)
      D.getCurrentContext();
    Body(D);
  } catch (const Error &Failure) {
    if (*Failure.what())
      std::fprintf(stderr, "polylift-sim: %s: %s\n", Name, Failure.what());
    Result = Failure.Code;
  } catch (const std::bad_alloc &) {
    Result = CUDA_ERROR_OUT_OF_MEMORY;
  }
  if (D.Config.Trace)
    std::fprintf(stderr, "polylift-sim: %s = %d\n", Name, Result);
  return Result;
}

} // namespace sim
