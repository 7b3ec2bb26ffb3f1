// The CUDA implementation of `struct driver`.
#ifndef POLYLIFT_RUNTIME_DEVICE_CUDA_CONNECTION_H
#define POLYLIFT_RUNTIME_DEVICE_CUDA_CONNECTION_H

#include "device/cuda/api.h"
#include "device/driver.h"

struct driver {
  cu_context context; // The GPU's primary context.
  cu_stream streams[STREAM_COUNT];
  int ordinal;
  int architecture; // 90 for sm_90.
  int version;      // 13000 for CUDA 13.0.
};

#endif
