// Runs polylift_sum_terms or polylift_scatter_terms on a problem, inside a
// region that does nothing else. Any failure of the device ends the program.
#ifndef POLYLIFT_TEST_SUM_DEVICE_SUM_H
#define POLYLIFT_TEST_SUM_DEVICE_SUM_H

#include "inputs.h"

// Separate scalars to sum onto.
enum { SUM_SLOTS = 100 };

// Copies the problem to the device, `element_offset` elements past an aligned
// address.
void device_sum_open(const struct problem *problem, size_t element_offset);

// Sets every slot to the problem's start.
void device_sum_reset(void);

void device_sum_queue(int slot);

// Waits for the queued sums.
double device_sum_read(int slot);

// Resets, queues and reads.
double device_sum_run(void);

// Replaces the terms with their partial sums, and copies those to
// `partial_sums`. Returns the total.
double device_scan_run(void *partial_sums);

// Copies the sums and their addresses to the device, after device_sum_open.
// With `is_bin_0_separate`, bin 0 is in an allocation of its own.
void device_scatter_prepare(const struct scatter *scatter,
                            bool is_bin_0_separate);

// Scatters the terms, once, and waits.
void device_scatter_run(void);

void device_scatter_read(struct scatter *scatter);

void device_sum_close(void);

#endif
