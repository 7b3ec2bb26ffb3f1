#include "device/kernel_timer.h"

#include "support/error.h"

static void collect_pair(struct kernel_timer *timer, struct event_pair *pair) {
  double seconds = 0;
  if (pair->region && driver_wait_for_event(pair->stop) &&
      driver_get_elapsed_seconds(pair->start, pair->stop, &seconds)) {
    double start_time = MAX(pair->queue_time, timer->busy_until);
    timer->busy_until = start_time + seconds;
    record_kernel_time(pair->region, start_time, seconds);
  }
  pair->region = nullptr;
}

static bool create_event_once(struct driver_event **event) {
  return *event || driver_create_event(event, /*is_timed=*/true);
}

void kernel_timer_start(struct device_context *device,
                        struct region_statistics *region) {
  struct event_pair *pair = &device->timer->pairs[device->timer->next_index];
  if (!settings.statistics_path || pair->region)
    return;
  struct error saved_error = last_error;
  if (create_event_once(&pair->start) && create_event_once(&pair->stop) &&
      driver_record_event(device->driver, MAIN_STREAM, pair->start)) {
    pair->region = region;
    pair->queue_time = get_monotonic_seconds();
  }
  last_error = saved_error;
}

void kernel_timer_stop(struct device_context *device) {
  struct kernel_timer *timer = device->timer;
  struct event_pair *pair = &timer->pairs[timer->next_index];
  if (!pair->region)
    return;
  struct error saved_error = last_error;
  if (!driver_record_event(device->driver, MAIN_STREAM, pair->stop))
    pair->region = nullptr;
  timer->next_index = (timer->next_index + 1) % EVENT_PAIR_COUNT;
  collect_pair(timer, &timer->pairs[timer->next_index]);
  last_error = saved_error;
}

void kernel_timer_collect(struct device_context *device) {
  struct kernel_timer *timer = device->timer;
  if (!settings.statistics_path || !device_is_open(device))
    return;
  struct error saved_error = last_error;
  if (driver_attach_thread(device->driver))
    for (size_t i = 0; i < EVENT_PAIR_COUNT; i++)
      collect_pair(timer,
                   &timer->pairs[(timer->next_index + i) % EVENT_PAIR_COUNT]);
  last_error = saved_error;
}
