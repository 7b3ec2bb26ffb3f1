// NVRTC, which is loaded on first use, and the toolkit that it belongs to.
#ifndef POLYLIFT_RUNTIME_DEVICE_CUDA_NVRTC_H
#define POLYLIFT_RUNTIME_DEVICE_CUDA_NVRTC_H

#include "device/driver.h"

// Reads the toolkit's libcudadevrt.a. The caller frees input->name and
// input->data.
bool cuda_read_device_runtime(struct link_input *input);

#endif
