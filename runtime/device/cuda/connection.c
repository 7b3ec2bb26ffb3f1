// Opens a GPU, and manages its context, streams and events.
#include "device/cuda/connection.h"

#include "support/error.h"

enum { MIN_ARCHITECTURE = 75 };

static thread_local const struct driver *attached_driver;
static thread_local cu_context program_context; // To restore; may be null.

static bool select_device(struct driver *driver, unsigned long rank) {
  int count = 0;
  if (!CALL_CUDA(cuDeviceGetCount, &count))
    return false;
  if (count <= 0)
    return set_error(REASON_NoDevice, "the CUDA driver finds no GPU");
  return CALL_CUDA(cuDeviceGet, &driver->ordinal, (int)(rank % count));
}

static bool get_attribute(const struct driver *driver, int attribute,
                          int *value) {
  return CALL_CUDA(cuDeviceGetAttribute, value, attribute, driver->ordinal);
}

static bool require_feature(const struct driver *driver, int attribute,
                            const char *name) {
  int is_supported = 0;
  return get_attribute(driver, attribute, &is_supported) &&
         (is_supported ||
          set_error(REASON_NoDevice, "the GPU or its driver lacks %s", name));
}

static bool check_capabilities(struct driver *driver) {
  int major = 0;
  int minor = 0;
  if (!get_attribute(driver, CU_DEVICE_MAJOR, &major) ||
      !get_attribute(driver, CU_DEVICE_MINOR, &minor))
    return false;
  driver->architecture = (10 * major) + minor;
  if (driver->architecture < MIN_ARCHITECTURE)
    return set_error(REASON_NoDevice,
                     "the GPU is sm_%d, and sm_%d is the oldest supported",
                     driver->architecture, MIN_ARCHITECTURE);
  return require_feature(driver, CU_DEVICE_VIRTUAL_MEMORY,
                         "virtual memory management") &&
         require_feature(driver, CU_DEVICE_COOPERATIVE_LAUNCH,
                         "cooperative launches") &&
         CALL_CUDA(cuDriverGetVersion, &driver->version);
}

static bool estimate_throughput(const struct driver *driver,
                                int multiprocessor_count,
                                struct device_throughput *throughput) {
  int clock_khz = 0;
  int memory_clock_khz = 0;
  int memory_bus_bits = 0;
  int float_to_double_ratio = 0;
  if (!get_attribute(driver, CU_DEVICE_CLOCK_KHZ, &clock_khz) ||
      !get_attribute(driver, CU_DEVICE_MEMORY_CLOCK_KHZ, &memory_clock_khz) ||
      !get_attribute(driver, CU_DEVICE_MEMORY_BUS_BITS, &memory_bus_bits) ||
      !get_attribute(driver, CU_DEVICE_FLOAT_TO_DOUBLE_RATIO,
                     &float_to_double_ratio))
    return false;
  // One warp instruction per cycle, which is about a quarter of the peak.
  throughput->float_rate = 32e3 * multiprocessor_count * MAX(clock_khz, 500000);
  throughput->double_rate =
      throughput->float_rate * 4 / MAX(float_to_double_ratio, 4);
  // Two transfers per cycle, at four fifths of the peak.
  double peak_bandwidth = 2e3 * memory_clock_khz * memory_bus_bits / 8;
  throughput->bandwidth = MAX(0.8 * peak_bandwidth, 5e10);
  return true;
}

static bool read_properties(const struct driver *driver,
                            struct device_properties *properties) {
  int has_watchdog = 0;
  if (!get_attribute(driver, CU_DEVICE_KERNEL_TIMEOUT, &has_watchdog))
    return false;
  properties->ordinal = driver->ordinal;
  properties->has_watchdog = has_watchdog;
  return get_attribute(driver, CU_DEVICE_PROCESSORS,
                       &properties->multiprocessor_count) &&
         get_attribute(driver, CU_DEVICE_SHARED_BYTES_OPT_IN,
                       &properties->max_shared_bytes) &&
         estimate_throughput(driver, properties->multiprocessor_count,
                             &properties->throughput);
}

static bool create_streams(struct driver *driver) {
  for (size_t i = 0; i < STREAM_COUNT; i++)
    if (!CALL_CUDA(cuStreamCreate, &driver->streams[i], CU_STREAM_NON_BLOCKING))
      return false;
  return true;
}

bool driver_open(struct driver **result, unsigned long rank,
                 struct device_properties *properties) {
  struct driver *driver = *result = allocate_array(1, sizeof *driver);
  return cuda_load_library() && CALL_CUDA(cuInit, 0) &&
         select_device(driver, rank) && check_capabilities(driver) &&
         read_properties(driver, properties) &&
         CALL_CUDA(cuDevicePrimaryCtxRetain, &driver->context,
                   driver->ordinal) &&
         driver_attach_thread(driver) && create_streams(driver);
}

bool driver_attach_thread(struct driver *driver) {
  if (attached_driver == driver)
    return true;
  driver_detach_thread();
  cu_context current = nullptr;
  if (!CALL_CUDA(cuCtxGetCurrent, &current) ||
      (current != driver->context &&
       !CALL_CUDA(cuCtxSetCurrent, driver->context)))
    return false;
  program_context = current == driver->context ? nullptr : current;
  attached_driver = driver;
  return true;
}

void driver_detach_thread(void) {
  if (attached_driver && program_context)
    cuda.cuCtxSetCurrent(program_context);
  attached_driver = nullptr;
}

bool driver_synchronize(struct driver *driver, enum driver_stream stream) {
  return CALL_CUDA(cuStreamSynchronize, driver->streams[stream]);
}

void *driver_get_native_stream(const struct driver *driver) {
  return driver->streams[MAIN_STREAM];
}

bool driver_create_event(struct driver_event **event, bool is_timed) {
  return CALL_CUDA(cuEventCreate, event,
                   is_timed ? 0 : CU_EVENT_DISABLE_TIMING);
}

bool driver_record_event(struct driver *driver, enum driver_stream stream,
                         struct driver_event *event) {
  return CALL_CUDA(cuEventRecord, event, driver->streams[stream]);
}

bool driver_wait_for_event(struct driver_event *event) {
  return CALL_CUDA(cuEventSynchronize, event);
}

bool driver_get_elapsed_seconds(struct driver_event *start,
                                struct driver_event *stop, double *seconds) {
  float milliseconds = 0;
  if (!CALL_CUDA(cuEventElapsedTime, &milliseconds, start, stop))
    return false;
  *seconds = 1e-3 * milliseconds;
  return true;
}
