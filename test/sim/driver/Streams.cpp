// Entry points for streams and events.
#include "driver/Driver.h"

using namespace sim;

CUresult cuCtxSynchronize() {
  return runEntryPoint(__func__,
                       [](Driver &D) { D.getCurrentContext().finishAll(); });
}

CUresult cuStreamCreate(CUstream *Handle, unsigned) {
  return runEntryPoint(__func__, [&](Driver &D) {
    checkedDeref(Handle) = D.getCurrentContext().Streams.add({});
  });
}

CUresult cuStreamDestroy_v2(CUstream Handle) {
  return runEntryPoint(__func__, [&](Driver &D) {
    D.getCurrentContext().Streams.remove(Handle);
  });
}

CUresult cuStreamSynchronize(CUstream Handle) {
  return runEntryPoint(__func__, [&](Driver &D) {
    D.getCurrentContext().finishUpTo(
        D.getCurrentContext().getStream(Handle).LastWork);
  });
}

/// Returns CUDA_ERROR_NOT_READY once, and runs the work so that polling ends.
static void poll(Context &Queue, uint64_t Work) {
  bool WasFinished = !Queue.Pending.contains(Work);
  Queue.finishUpTo(Work);
  require(WasFinished, "", CUDA_ERROR_NOT_READY);
}

CUresult cuStreamQuery(CUstream Handle) {
  return runEntryPoint(__func__, [&](Driver &D) {
    poll(D.getCurrentContext(),
         D.getCurrentContext().getStream(Handle).LastWork);
  });
}

CUresult cuStreamWaitEvent(CUstream Handle, CUevent Awaited, unsigned) {
  return runEntryPoint(__func__, [&](Driver &D) {
    const Event &E = D.Events[Awaited];
    D.getCurrentContext().enqueue(Handle,
                                  [Source = E.RecordedIn, Work = E.Work] {
                                    if (Source)
                                      Source->finishUpTo(Work);
                                  });
  });
}

CUresult cuEventCreate(CUevent *Handle, unsigned Flags) {
  return runEntryPoint(__func__, [&](Driver &D) {
    checkedDeref(Handle) =
        D.Events.add({.Timed = !(Flags & CU_EVENT_DISABLE_TIMING)});
  });
}

CUresult cuEventDestroy_v2(CUevent Handle) {
  return runEntryPoint(__func__, [&](Driver &D) { D.Events.remove(Handle); });
}

CUresult cuEventRecord(CUevent Handle, CUstream Queue) {
  return runEntryPoint(__func__, [&](Driver &D) {
    std::shared_ptr<Event> E = D.Events.getShared(Handle);
    E->Work = D.getCurrentContext().enqueue(
        Queue, [E] { E->Time = std::chrono::steady_clock::now(); });
    E->RecordedIn = &D.getCurrentContext();
  });
}

CUresult cuEventSynchronize(CUevent Handle) {
  return runEntryPoint(__func__, [&](Driver &D) {
    if (const Event &E = D.Events[Handle]; E.RecordedIn)
      E.RecordedIn->finishUpTo(E.Work);
  });
}

CUresult cuEventQuery(CUevent Handle) {
  return runEntryPoint(__func__, [&](Driver &D) {
    if (const Event &E = D.Events[Handle]; E.RecordedIn)
      poll(*E.RecordedIn, E.Work);
  });
}

CUresult cuEventElapsedTime(float *Milliseconds, CUevent Start, CUevent End) {
  return runEntryPoint(__func__, [&](Driver &D) {
    for (const Event &E : {D.Events[End], D.Events[Start]}) {
      require(E.Timed && E.RecordedIn, "the event holds no time",
              CUDA_ERROR_INVALID_HANDLE);
      poll(*E.RecordedIn, E.Work);
    }
    checkedDeref(Milliseconds) = std::chrono::duration<float, std::milli>(
                                     D.Events[End].Time - D.Events[Start].Time)
                                     .count();
  });
}

CUresult cuEventElapsedTime_v2(float *Milliseconds, CUevent Start,
                               CUevent End) {
  return cuEventElapsedTime(Milliseconds, Start, End);
}
