// Tells the driver that the runtime needs one work queue instead of eight,
// which saves a third of the time to start and end a process.
//
// The driver reads this setting only from an environment variable. But it
// starts concurrently with the program, which must not see the variable or pass
// it to child processes. So the environment is left unchanged, and the driver's
// own import of getenv is redirected.
#ifndef POLYLIFT_RUNTIME_DEVICE_CUDA_ENVIRONMENT_H
#define POLYLIFT_RUNTIME_DEVICE_CUDA_ENVIRONMENT_H

// `handle` is the result of dlopen. A value that the user has set takes
// precedence.
void cuda_request_single_queue(void *handle);

#endif
