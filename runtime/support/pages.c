#include "support/pages.h"

#include "support/allocation.h"
#include "support/mappings.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MIN_SAMPLED_BYTES (8 * MIB)
#define SMALL_PAGE_RATE 3e9
#define HUGE_PAGE_RATE 1e10

// The "present" and "swapped" bits of a /proc/self/pagemap entry.
#define HAS_CONTENT ((uint64_t)3 << 62)

static bool is_page_absent(uint64_t page) {
  unsigned char status = 0;
  return mincore(to_pointer(page), 1, &status) == 0 && !(status & 1);
}

bool pages_appear_untouched(struct interval range) {
  uint64_t bytes = interval_get_size(range);
  if (bytes < MIN_SAMPLED_BYTES)
    return false;
  for (uint64_t quarter = 1; quarter < 4; quarter++)
    if (!is_page_absent(
            round_down(range.begin + (quarter * (bytes / 4)), PAGE_BYTES)))
      return false;
  return true;
}

static void add_absent_pages(int pagemap, struct interval pages,
                             struct intervals *absent) {
  enum { BATCH_SIZE = 4096 };
  uint64_t *entries = allocate_array(BATCH_SIZE, sizeof *entries);
  uint64_t first_absent = pages.begin;
  uint64_t page = pages.begin;
  while (page < pages.end) {
    size_t count = MIN((pages.end - page) / PAGE_BYTES, BATCH_SIZE);
    size_t bytes = count * sizeof *entries;
    if (pread(pagemap, entries, bytes, page / PAGE_BYTES * sizeof *entries) !=
        (ssize_t)bytes)
      break;
    for (size_t i = 0; i < count; i++, page += PAGE_BYTES) {
      if (!(entries[i] & HAS_CONTENT))
        continue;
      if (page - first_absent >= MIB)
        intervals_add(absent, (struct interval){first_absent, page});
      first_absent = page + PAGE_BYTES;
    }
  }
  intervals_add(absent, (struct interval){first_absent, page});
  free(entries);
}

// An absent page reads as zeros only in a private anonymous mapping.
void find_zero_pages(struct interval range, struct intervals *zero_pages) {
  if (!pages_appear_untouched(range) || !refresh_mappings())
    return;
  int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  if (pagemap < 0)
    return;
  struct interval whole_pages = {round_up(range.begin, PAGE_BYTES),
                                 round_down(range.end, PAGE_BYTES)};
  FOR_EACH_INSIDE (pages, &mappings.anonymous, whole_pages)
    add_absent_pages(pagemap, pages, zero_pages);
  close(pagemap);
}

void populate_pages(struct interval range) {
  uint64_t begin = round_up(range.begin, PAGE_BYTES);
  if (interval_get_size(range) >= 64 * KIB && is_page_absent(begin))
    madvise(to_pointer(begin), range.end - begin, MADV_POPULATE_WRITE);
}

double get_page_fault_rate(void) {
  static double rate;
  if (!rate) {
    char policy[16] = "";
    FILE *file = fopen("/sys/kernel/mm/transparent_hugepage/enabled", "re");
    bool has_huge_pages = file && fgets(policy, sizeof policy, file) &&
                          strstr(policy, "[always]");
    rate = has_huge_pages ? HUGE_PAGE_RATE : SMALL_PAGE_RATE;
    if (file)
      fclose(file);
  }
  return rate;
}
