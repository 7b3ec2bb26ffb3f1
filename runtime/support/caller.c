#include "support/caller.h"

thread_local struct caller caller;
