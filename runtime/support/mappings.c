#include "support/mappings.h"

#include "support/allocation.h"
#include "support/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct mappings mappings;

struct mapping {
  struct interval addresses;
  uint64_t offset;
  uint64_t inode;
  unsigned major;
  unsigned minor;
  char sharing;
};

static bool parse_mapping(const char *line, struct mapping *mapping) {
  return sscanf(line,
                "%" SCNx64 "-%" SCNx64 " %*3c%c %" SCNx64 " %x:%x %" SCNu64,
                &mapping->addresses.begin, &mapping->addresses.end,
                &mapping->sharing, &mapping->offset, &mapping->major,
                &mapping->minor, &mapping->inode) == 7;
}

static bool have_common_pages(const struct mapping *a,
                              const struct mapping *b) {
  return a->inode == b->inode && a->major == b->major && a->minor == b->minor &&
         a->offset < b->offset + interval_get_size(b->addresses) &&
         b->offset < a->offset + interval_get_size(a->addresses);
}

static void add_shared_mapping(const struct mapping *earlier,
                               const struct mapping *mapping) {
  intervals_add(&mappings.shared, mapping->addresses);
  for (; earlier != mapping; earlier++) {
    if (have_common_pages(earlier, mapping)) {
      intervals_add(&mappings.aliased, earlier->addresses);
      intervals_add(&mappings.aliased, mapping->addresses);
    }
  }
}

bool refresh_mappings(void) {
  FILE *file = fopen("/proc/self/maps", "re");
  if (!file)
    return set_error(REASON_UnknownMappings, "cannot read /proc/self/maps: %s",
                     strerror(errno));
  intervals_clear(&mappings.anonymous);
  intervals_clear(&mappings.shared);
  intervals_clear(&mappings.aliased);
  struct mapping *shared = nullptr;
  size_t shared_count = 0;
  size_t shared_capacity = 0;
  char *line = nullptr;
  size_t line_capacity = 0;
  struct mapping mapping;
  while (getline(&line, &line_capacity, file) > 0 &&
         parse_mapping(line, &mapping)) {
    if (mapping.sharing == 's') {
      RESERVE(shared, shared_capacity, shared_count + 1);
      shared[shared_count] = mapping;
      add_shared_mapping(shared, &shared[shared_count++]);
    } else if (mapping.inode == 0) {
      intervals_add(&mappings.anonymous, mapping.addresses);
    }
  }
  bool is_complete = feof(file);
  free(line);
  free(shared);
  fclose(file);
  return is_complete ||
         set_error(REASON_UnknownMappings, "cannot parse /proc/self/maps");
}
