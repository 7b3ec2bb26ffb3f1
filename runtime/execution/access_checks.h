// The host's side of POLYLIFT_CHECKS_ACCESSES: gives kernels their ranges and
// records, and evaluates what they report.
#ifndef POLYLIFT_RUNTIME_EXECUTION_ACCESS_CHECKS_H
#define POLYLIFT_RUNTIME_EXECUTION_ACCESS_CHECKS_H

#include "execution/invocation.h"

enum check_result {
  CHECKS_PASSED,
  CHECKS_EXTENDED,   // The likely ranges have grown, so a retry may pass.
  CHECKS_REJECTED,   // last_error has the cause.
  CHECKS_UNREADABLE, // The device has failed.
};

// Sets the descriptor's ranges and report. The working set must be mapped.
bool access_checks_prepare(const struct invocation *invocation);

// Reads the report of a speculative invocation that has bailed out.
enum check_result access_checks_evaluate(const struct invocation *invocation);

#endif
