// Host pages that the program has not accessed yet. Reading one maps the shared
// zero page, which makes the first write to it much slower.
#ifndef POLYLIFT_RUNTIME_SUPPORT_PAGES_H
#define POLYLIFT_RUNTIME_SUPPORT_PAGES_H

#include "support/intervals.h"

// Samples a few interior pages of a large range. The result is deterministic.
bool pages_appear_untouched(struct interval range);

// Adds to `zero_pages` whole pages of a large range that hold only zeros.
void find_zero_pages(struct interval range, struct intervals *zero_pages);

// Faults in the pages of a range that is about to be written, in one call.
void populate_pages(struct interval range);

// Returns the bytes per second at which one thread faults in new pages.
double get_page_fault_rate(void);

#endif
