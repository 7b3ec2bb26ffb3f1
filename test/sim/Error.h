// The driver's result codes, and the exception that carries one to the entry
// point that returns it.
#ifndef POLYLIFT_SIM_ERROR_H
#define POLYLIFT_SIM_ERROR_H

#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>

#define SIM_RESULTS(X)                                                         \
  X(SUCCESS, 0, "no error")                                                    \
  X(ERROR_INVALID_VALUE, 1, "invalid argument")                                \
  X(ERROR_OUT_OF_MEMORY, 2, "out of memory")                                   \
  X(ERROR_NOT_INITIALIZED, 3, "the driver is not initialised")                 \
  X(ERROR_DEINITIALIZED, 4, "the driver is shutting down")                     \
  X(ERROR_NO_DEVICE, 100, "there is no device")                                \
  X(ERROR_INVALID_DEVICE, 101, "no such device")                               \
  X(ERROR_INVALID_IMAGE, 200, "invalid module image")                          \
  X(ERROR_INVALID_CONTEXT, 201, "no current context")                          \
  X(ERROR_INVALID_PTX, 218, "the PTX does not compile")                        \
  X(ERROR_UNSUPPORTED_PTX_VERSION, 222, "the PTX is newer than the driver")    \
  X(ERROR_INVALID_HANDLE, 400, "invalid handle")                               \
  X(ERROR_NOT_FOUND, 500, "no such symbol")                                    \
  X(ERROR_NOT_READY, 600, "the work has not finished")                         \
  X(ERROR_ILLEGAL_ADDRESS, 700, "illegal memory access")                       \
  X(ERROR_LAUNCH_OUT_OF_RESOURCES, 701, "too many resources")                  \
  X(ERROR_LAUNCH_TIMEOUT, 702, "the launch timed out")                         \
  X(ERROR_HOST_MEMORY_ALREADY_REGISTERED, 712, "already page-locked")          \
  X(ERROR_HOST_MEMORY_NOT_REGISTERED, 713, "not page-locked")                  \
  X(ERROR_ILLEGAL_INSTRUCTION, 715, "illegal instruction")                     \
  X(ERROR_MISALIGNED_ADDRESS, 716, "misaligned address")                       \
  X(ERROR_LAUNCH_FAILED, 719, "the kernel failed")                             \
  X(ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, 720, "the grid does not fit at once")  \
  X(ERROR_NOT_SUPPORTED, 801, "not supported")                                 \
  X(ERROR_UNKNOWN, 999, "unknown error")

enum CUresult : int {
#define SIM_ENUMERATOR(Name, Value, Text) CUDA_##Name = (Value),
  SIM_RESULTS(SIM_ENUMERATOR)
#undef SIM_ENUMERATOR
};

namespace sim {

struct Error : std::runtime_error {
  explicit Error(CUresult Code, const std::string &Message = "")
      : std::runtime_error(Message), Code(Code) {}
  CUresult Code;
};

inline void require(bool Condition, const char *Message,
                    CUresult Code = CUDA_ERROR_INVALID_VALUE) {
  if (!Condition)
    throw Error(Code, Message);
}

inline std::string formatHex(uint64_t Value) {
  char Text[24];
  std::snprintf(Text, sizeof(Text), "0x%lx", Value);
  return Text;
}

inline uint64_t alignTo(uint64_t Value, uint64_t Alignment) {
  return (Value + Alignment - 1) / Alignment * Alignment;
}

} // namespace sim

#endif
