// The C++ device functions that -polylift-device-source embeds. Each source is
// compiled once, however many modules call it.
#ifndef POLYLIFT_RUNTIME_DEVICE_DEVICE_SOURCE_H
#define POLYLIFT_RUNTIME_DEVICE_DEVICE_SOURCE_H

#include "device/driver.h"

struct device_source;

// Returns the entry of `*list` for `text`, adding a copy if there is none, or
// null if `text` is null. Needs the runtime lock.
struct device_source *device_source_intern(struct device_source **list,
                                           const char *name, const char *text);

// Sets `*input` to the compiled code. The first compile error is also printed.
// Does not need the runtime lock.
bool device_source_compile(const struct driver *driver,
                           struct device_source *source,
                           struct link_input *input);

#endif
