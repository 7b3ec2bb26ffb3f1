#include "trace/statistics.h"

#include "support/allocation.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
  MAX_TIMELINE_ENTRIES = 10000,
  MAX_COUNTERS = 256,
  MAX_WRITTEN_INTERVALS = 4096,
};

struct statistics statistics;

// Guards the timeline and the totals that background threads update.
static pthread_mutex_t background_mutex;

static void free_counters(struct event_counter *counter) {
  while (counter) {
    struct event_counter *next = counter->next;
    free(counter->tag);
    free(counter->message);
    free(counter);
    counter = next;
  }
}

void reset_statistics(void) {
  pthread_mutex_init(&background_mutex, nullptr);
  reset_trace_clock();
  free_counters(statistics.write_backs);
  statistics = (struct statistics){.regions = statistics.regions,
                                   .timeline = statistics.timeline};
  for (auto region = statistics.regions; region; region = region->next) {
    free_counters(region->cpu_reasons);
    intervals_free(&region->last_written);
    region->cpu_reasons = nullptr;
    region->totals = (struct totals){};
  }
}

struct region_statistics *
add_region_statistics(const char *file, const char *function, uint32_t line) {
  struct region_statistics *region = allocate_array(1, sizeof *region);
  region->location =
      (struct source_location){copy_string(file), copy_string(function), line};
  struct region_statistics **link = &statistics.regions;
  for (; *link; link = &(*link)->next)
    region->index++;
  return *link = region;
}

static const struct source_location *
get_location(const struct region_statistics *region) {
  return region ? &region->location : nullptr;
}

static void add_to_timeline(const char *kind,
                            const struct region_statistics *region,
                            double start_time, double seconds, uint64_t bytes) {
  pthread_mutex_lock(&background_mutex);
  if (!statistics.timeline)
    statistics.timeline =
        allocate_array(MAX_TIMELINE_ENTRIES, sizeof *statistics.timeline);
  if (statistics.timeline_count < MAX_TIMELINE_ENTRIES)
    statistics.timeline[statistics.timeline_count++] =
        (struct timeline_entry){kind, region ? region->index : -1,
                                get_trace_time(start_time), seconds, bytes};
  pthread_mutex_unlock(&background_mutex);
}

// Beyond MAX_COUNTERS distinct messages, each tag has one counter for the rest.
static void count_event(struct event_counter **link, const char *tag,
                        const char *message, uint64_t bytes) {
  for (unsigned index = 0; *link; link = &(*link)->next) {
    if (!strcmp((*link)->message, message) && !strcmp((*link)->tag, tag))
      break;
    if (++index == MAX_COUNTERS)
      message = "others";
  }
  if (!*link) {
    *link = allocate_array(1, sizeof **link);
    (*link)->tag = copy_string(tag);
    (*link)->message = copy_string(message);
  }
  (*link)->count++;
  (*link)->bytes += bytes;
}

static double record_setup(const char *kind, double start_time,
                           double *total_seconds) {
  double seconds = get_monotonic_seconds() - start_time;
  if (is_tracing_enabled()) {
    add_to_timeline(kind, nullptr, start_time, seconds, 0);
    pthread_mutex_lock(&background_mutex);
    *total_seconds += seconds;
    pthread_mutex_unlock(&background_mutex);
  }
  return seconds;
}

void record_startup(double start_time) {
  double seconds =
      record_setup("startup", start_time, &statistics.startup_seconds);
  log_message(nullptr, "start-up took %.3f s", seconds);
}

double record_jit(double start_time, const char *jit_log) {
  double seconds =
      record_setup("jit", start_time, &statistics.totals.jit_seconds);
  bool has_log = jit_log && *jit_log;
  log_message(nullptr, "the JIT took %.3f s%s%s", seconds, has_log ? ":\n" : "",
              has_log ? jit_log : "");
  return seconds;
}

void record_cpu_invocation(struct region_statistics *region, const char *tag,
                           const char *message) {
  if (!is_tracing_enabled())
    return;
  region->totals.cpu_runs++;
  count_event(&region->cpu_reasons, tag, message, 0);
  log_message(&region->location, "on the CPU: %s", message);
}

void record_device_invocation(struct region_statistics *region,
                              const struct intervals *modified) {
  if (!is_tracing_enabled())
    return;
  region->totals.device_runs++;
  log_message(&region->location, "on the GPU");
  for (auto other = statistics.regions; other; other = other->next)
    intervals_remove_all(&other->last_written, modified);
  if (region->last_written.count > MAX_WRITTEN_INTERVALS)
    intervals_clear(&region->last_written);
  intervals_add_all(&region->last_written, modified);
}

void record_kernel_time(struct region_statistics *region, double start_time,
                        double seconds) {
  statistics.totals.kernel_seconds += seconds;
  region->totals.kernel_seconds += seconds;
  add_to_timeline("kernels", region, start_time, seconds, 0);
}

void record_launch(struct region_statistics *region, const char *kernel_name,
                   uint64_t block_count, uint32_t thread_count) {
  statistics.totals.launches++;
  if (region)
    region->totals.launches++;
  log_message(get_location(region),
              "launch %s: %" PRIu64 " blocks of %" PRIu32 " threads",
              kernel_name, block_count, thread_count);
}

void record_upload(struct region_statistics *region, double start_time,
                   uint64_t bytes) {
  if (!is_tracing_enabled())
    return;
  double seconds = get_monotonic_seconds() - start_time;
  statistics.totals.bytes_to_device += bytes;
  statistics.totals.transfer_seconds += seconds;
  if (region) {
    region->totals.bytes_to_device += bytes;
    region->totals.transfer_seconds += seconds;
  }
  add_to_timeline("to_device", region, start_time, seconds, bytes);
  log_message(get_location(region), "%" PRIu64 " bytes to the device", bytes);
}

// Charges each region for the bytes that it wrote. Returns the region with the
// largest share, or null.
static struct region_statistics *
attribute_write_back(const struct write_back_event *event, double seconds) {
  struct region_statistics *main_writer = nullptr;
  uint64_t max_bytes = 0;
  for (auto region = statistics.regions; region; region = region->next) {
    uint64_t bytes =
        event->count_bytes_in(event->transfer, &region->last_written);
    region->totals.bytes_to_host += bytes;
    region->totals.transfer_seconds +=
        seconds * (double)bytes / (double)event->bytes;
    if (bytes > max_bytes) {
      max_bytes = bytes;
      main_writer = region;
    }
  }
  return main_writer;
}

void record_write_back(const struct write_back_event *event) {
  if (!is_tracing_enabled() || !event->bytes)
    return;
  double seconds = get_monotonic_seconds() - event->start_time;
  statistics.totals.bytes_to_host += event->bytes;
  statistics.totals.transfer_seconds += seconds;
  struct region_statistics *writer =
      event->count_bytes_in ? attribute_write_back(event, seconds) : nullptr;
  count_event(&statistics.write_backs, "", event->cause, event->bytes);
  add_to_timeline("to_host", writer, event->start_time, seconds, event->bytes);
  log_message(get_location(writer), "%" PRIu64 " bytes to the host, for %s",
              event->bytes, event->cause);
}
