#include "execution/process.h"

#include "coherence/coherence.h"
#include "device/kernel_timer.h"
#include "execution/entry.h"
#include "execution/program.h"
#include "execution/verify.h"
#include "memory/device_memory.h"
#include "policy/placement.h"
#include "policy/work_threshold.h"
#include "support/error.h"
#include "support/threads.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_forked_child;

static void prepare_fork(void) {
  enter_runtime();
  coherence_flush(get_device_context(), "fork");
  driver_detach_thread(); // The child must not call the driver.
}

static void resume_in_child(void) {
  static const struct rejection forked = {
      REASON_ForkedChild, "the driver is unusable in a forked child"};
  struct device_context *device = get_device_context();
  is_forked_child = true;
  reset_lock_waiters();
  module_cache_init(device);
  reset_statistics();
  if (device_was_requested(device))
    device_disable(device, &forked);
  publish_work_threshold(device);
  leave_runtime();
}

static void shut_down_device(void) {
  static const struct rejection exiting = {REASON_ProgramExiting,
                                           "the program is exiting"};
  struct device_context *device = get_device_context();
  enter_runtime();
  module_cache_stop_threads(device);
  coherence_flush(device, "exit");
  detect_device_reset(device);
  kernel_timer_collect(device);
  device_disable(device, &exiting);
  publish_work_threshold(device);
  leave_runtime();
}

// Exit and fork-preparation handlers run in reverse order of registration.
// These therefore run before the driver's own, while the device is still
// usable.
static bool finish_opening(struct device_context *device) {
  if (!device_memory_init(device))
    return false;
  atexit(shut_down_device);
  pthread_atfork(prepare_fork, leave_runtime, leave_runtime);
  return true;
}

// Two runtimes in one process must not overwrite each other's statistics.
static void disambiguate_statistics_path(void) {
  char *path = settings.statistics_path;
  if (path && program_has_other_runtime()) {
    settings.statistics_path = format_string("%s.libraries", path);
    free(path);
  }
}

static bool has_started(void) { return settings.mode_name; }

void start_runtime(void) {
  if (has_started())
    return;
  read_settings();
  disambiguate_statistics_path();
  record_cpu_affinity();
  reset_statistics();
  struct device_context *device = get_device_context();
  device->on_open = finish_opening;
  module_cache_init(device);
  placement_init(device);
  pthread_atfork(prepare_fork, leave_runtime, resume_in_child);
}

// Weak, so that the compiler neither inlines it nor binds the call locally.
[[gnu::weak]] void polylift_start(void) {
  enter_runtime();
  start_runtime();
  leave_runtime();
}

static void write_statistics_file(void) {
  const char *path = settings.statistics_path;
  // A child's statistics must not replace its parent's.
  if (!path || (is_forked_child && !strstr(path, "%p")))
    return;
  int descriptor = create_output_file(path, 0);
  FILE *file = descriptor < 0 ? nullptr : fdopen(descriptor, "w");
  if (file)
    write_statistics_json(file);
  if (!file || fclose(file) != 0)
    dprintf(STDERR_FILENO, "polylift: cannot write POLYLIFT_STATS '%s': %s\n",
            path, strerror(errno));
}

[[gnu::constructor(101)]] static void on_load(void) { polylift_start(); }

[[gnu::destructor(101)]] static void on_unload(void) {
  if (!has_started())
    return; // Another copy of the runtime has served the process.
  enter_runtime();
  shut_down_device();
  write_statistics_file();
  unsigned mismatch_count = verify_get_mismatch_count();
  leave_runtime();
  if (mismatch_count) {
    fflush(nullptr);
    exit_with_error("verify: the device and the CPU differed in %u run%s",
                    mismatch_count, mismatch_count == 1 ? "" : "s");
  }
}
