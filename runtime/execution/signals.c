#include "execution/signals.h"

#include "execution/program.h"
#include "support/caller.h"
#include "support/error.h"
#include "support/futex.h"
#include "support/threads.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// Another thread can install a handler while this one has data on the device.
#define RESCAN_NANOSECONDS 50000000

enum { TRAMPOLINE_COUNT = 32 };

// Each trampoline is bound to one action permanently, since a thread that saves
// it may install or call it much later.
static struct sigaction originals[TRAMPOLINE_COUNT];
static int original_count;
static _Atomic uint64_t intercepted; // A bit for each signal.
static int64_t next_scan; // Zero unless the handlers have been scanned.
static thread_local _Atomic uint64_t deferred
    __attribute__((tls_model("initial-exec")));

// The driver is not async-signal-safe, so a dedicated thread does the
// write-backs that trampolines request.
static struct {
  bool is_running;
  void (*write_back)(void);
  atomic_uint requested;
  atomic_uint completed;
  atomic_uint timeout_count;
  atomic_int timed_out[NSIG]; // The thread to which to send each signal again.
} writer;

static uint64_t get_bit(int number) { return (uint64_t)1 << (number - 1); }

static const uint64_t fault_signals = 1 << (SIGSEGV - 1) | 1 << (SIGBUS - 1) |
                                      1 << (SIGFPE - 1) | 1 << (SIGILL - 1);
static const uint64_t synchronous_signals =
    fault_signals | 1 << (SIGABRT - 1) | 1 << (SIGTRAP - 1);

void signals_resend_timed_out(void) {
  for (int number = 1; number < NSIG; number++) {
    int thread = atomic_exchange(&writer.timed_out[number], 0);
    if (thread)
      tgkill(getpid(), thread, number);
  }
}

static void *serve_write_backs(void *unused) {
  for (;;) {
    unsigned request = writer.requested;
    if (request == writer.completed) {
      futex_wait(&writer.requested, request, nullptr);
      continue;
    }
    writer.write_back();
    writer.completed = request;
    futex_wake_all(&writer.completed);
  }
  return unused;
}

static unsigned request_write_back(void) {
  unsigned request = ++writer.requested;
  futex_wake_all(&writer.requested);
  return request;
}

// Times out since the interrupted code may hold a lock that the write-back
// needs, such as malloc's. Each timeout in a row doubles the next, since the
// cause may instead be a long kernel.
static bool wait_for_write_back(unsigned request) {
  unsigned timeout_count = writer.timeout_count;
  struct timespec timeout = {.tv_sec = 1L << timeout_count};
  for (unsigned seen; (int)((seen = writer.completed) - request) < 0;)
    if (futex_wait(&writer.completed, seen, &timeout) == -ETIMEDOUT) {
      writer.timeout_count = timeout_count + 1;
      return false;
    }
  writer.timeout_count = 0;
  return true;
}

// Returns null unless `action` has a trampoline for its handler.
static const struct sigaction *find_original(const struct sigaction *action);
static void restore_action(int number);

// Another thread has replaced the trampoline by a handler that calls it.
static void call_original(const struct sigaction *original, int number,
                          siginfo_t *info, void *context) {
  // This call cannot be postponed, so only a likely deadlock ends the wait.
  enum { MAX_TIMEOUT_COUNT = 6 };
  for (int i = 0; i < MAX_TIMEOUT_COUNT && !holds_runtime_lock(); i++)
    if (wait_for_write_back(request_write_back()))
      break;
  if (original->sa_flags & SA_SIGINFO)
    original->sa_sigaction(number, info, context);
  else
    original->sa_handler(number);
}

static void prepare_delivery(int number, siginfo_t *info, ucontext_t *context) {
  // The instruction runs again on return, and so raises a fault again itself.
  bool is_fault = (fault_signals & get_bit(number)) && info->si_code > 0;
  bool is_in_runtime = holds_runtime_lock();
  if (is_in_runtime && !is_fault && number != SIGABRT) {
    sigaddset(&context->uc_sigmask, number);
    deferred |= get_bit(number);
  } else if (is_in_runtime) {
    restore_action(number);
  } else if (wait_for_write_back(request_write_back())) {
    if (!(intercepted & get_bit(number))) // Another thread has installed it.
      restore_action(number);
  } else if (!is_fault) {
    writer.timed_out[number] = gettid();
    request_write_back();
    return;
  }
  if (!is_fault)
    call_kernel(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, info);
}

static void handle_signal(int index, int number, siginfo_t *info,
                          void *context) {
  struct sigaction current;
  sigaction(number, nullptr, &current);
  if (find_original(&current))
    prepare_delivery(number, info, context);
  else
    call_original(&originals[index], number, info, context);
}

#define DEFINE_TRAMPOLINE(index)                                               \
  static void run_trampoline_##index(int number, siginfo_t *info,              \
                                     void *context) {                          \
    handle_signal(index, number, info, context);                               \
  }
#define NAME_TRAMPOLINE(index) run_trampoline_##index,
// clang-format off
#define EIGHT(X, high) X(high##0) X(high##1) X(high##2) X(high##3) \
                       X(high##4) X(high##5) X(high##6) X(high##7)
#define FOR_EACH_OCTAL_INDEX(X) EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03)
// clang-format on

FOR_EACH_OCTAL_INDEX(DEFINE_TRAMPOLINE)
static void (*const trampolines[TRAMPOLINE_COUNT])(int, siginfo_t *, void *) = {
    FOR_EACH_OCTAL_INDEX(NAME_TRAMPOLINE)};

static const struct sigaction *find_original(const struct sigaction *action) {
  for (int i = 0; i < TRAMPOLINE_COUNT; i++)
    if (action->sa_sigaction == trampolines[i])
      return &originals[i];
  return nullptr;
}

static void restore_action(int number) {
  struct sigaction action;
  if (sigaction(number, nullptr, &action) == 0 && find_original(&action))
    sigaction(number, find_original(&action), nullptr);
}

static bool needs_trampoline(const struct sigaction *action) {
  struct polylift_clone_prefix prefix;
  return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN &&
         !(program_read_prefix((const void *)action->sa_handler, &prefix) &&
           prefix.magic == POLYLIFT_FLAG_HANDLER_MAGIC);
}

static bool are_equal(const struct sigaction *a, const struct sigaction *b) {
  return a->sa_handler == b->sa_handler && a->sa_flags == b->sa_flags &&
         memcmp(&a->sa_mask, &b->sa_mask, NSIG / CHAR_BIT) == 0;
}

static bool install_trampoline(int number, struct sigaction action) {
  int index = 0;
  while (index < original_count && !are_equal(&originals[index], &action))
    index++;
  if (index == TRAMPOLINE_COUNT)
    return set_error(REASON_SignalNotIntercepted,
                     "the program has used more than %d signal handlers",
                     index);
  if (!writer.is_running && !spawn_thread(serve_write_backs, nullptr))
    return set_error(REASON_SignalNotIntercepted,
                     "cannot start a thread for the handler of signal %d",
                     number);
  writer.is_running = true;
  if (index == original_count)
    originals[original_count++] = action;
  action.sa_sigaction = trampolines[index];
  action.sa_flags &= ~(SA_RESETHAND | SA_NODEFER);
  action.sa_flags |= SA_SIGINFO;
  sigfillset(&action.sa_mask);
  sigaction(number, &action, nullptr);
  return true;
}

static sigset_t make_set(uint64_t bits) {
  sigset_t set;
  sigemptyset(&set);
  for (; bits; bits &= bits - 1)
    sigaddset(&set, __builtin_ctzll(bits) + 1);
  return set;
}

// A handler that jumps must not leave the lock held and a trampoline in place,
// which would defer its signal for ever. So the signals are blocked while their
// handlers change.
static void defer_signals(uint64_t bits) {
  sigset_t set = make_set(bits);
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, &set, &blocked);
  for (int number = 1; number < NSIG; number++)
    if ((bits & get_bit(number)) && !sigismember(&blocked, number))
      deferred |= get_bit(number);
}

void signals_unblock_deferred(void) {
  if (!atomic_load_explicit(&deferred, memory_order_relaxed))
    return;
  sigset_t set = make_set(atomic_exchange(&deferred, 0));
  pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
}

bool signals_intercept(void (*write_back)(void)) {
  static struct sigaction actions[NSIG];
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  int64_t now = (time.tv_sec * 1000000000) + time.tv_nsec;
  if (now < next_scan)
    return true;
  if (!writer.is_running)
    writer.write_back = write_back;
  uint64_t found = 0;
  for (int number = 1; number < NSIG; number++)
    if (sigaction(number, nullptr, &actions[number]) == 0 &&
        needs_trampoline(&actions[number]))
      found |= get_bit(number);
  if (found)
    defer_signals(found);
  intercepted |= found;
  bool installed = true;
  for (int number = 1; installed && number < NSIG; number++)
    if ((found & get_bit(number)) && !find_original(&actions[number]))
      installed = install_trampoline(number, actions[number]);
  if (!installed)
    return false;
  signals_unblock_deferred();
  next_scan = now + RESCAN_NANOSECONDS;
  return true;
}

void signals_restore(void) {
  next_scan = 0;
  if (intercepted)
    defer_signals(intercepted);
  for (; intercepted; intercepted &= intercepted - 1)
    restore_action(__builtin_ctzll(intercepted) + 1);
}

bool signals_may_interrupt(void) { return intercepted & ~synchronous_signals; }
