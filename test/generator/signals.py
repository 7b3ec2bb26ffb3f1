"""Scenarios in which a signal handler interrupts a time loop.

What they print does not depend on when an asynchronous signal arrives.
"""

from dataclasses import dataclass

from generator.scenario import Scenario


@dataclass(frozen=True)
class Trigger:
    """Statements that make `signal` arrive after the event's step."""

    signal: str
    setup: str = ""
    at_event: str = ""
    in_handler: str = ""
    cleanup: str = ""


TIMER = Trigger("SIGALRM", setup="set_timer(400);", cleanup="set_timer(0);")
TRIGGERS = [
    TIMER,
    Trigger("SIGUSR1", at_event="raise(SIGUSR1);"),
    Trigger(
        "SIGSEGV",
        setup="$page = map_memory(0, MAP_PRIVATE | MAP_ANONYMOUS, -1);"
        " mprotect($page, BYTES, PROT_NONE);",
        at_event="*(volatile element *)$page = 1;",
        in_handler="mprotect($page, BYTES, PROT_READ | PROT_WRITE);",
    ),
    Trigger(
        "SIGTERM",
        setup="pid_t parent = getpid(), child = fork_with_pipe(&$channel, 1);"
        " if (!child) _exit(fgetc($channel) < 0 || kill(parent, SIGTERM));",
        at_event='fprintf($channel, "%d", step); fflush($channel);',
        cleanup="waitpid(child, NULL, 0);",
    ),
]


def _add_program(
    s: Scenario,
    trigger: Trigger,
    handler: list[str],
    results: list[str],
    waits: bool = True,
) -> None:
    """Unless `waits`, the time loop repeats until the handler leaves it."""
    allocation = s.declare_state()
    s.add_code(
        """
        static volatile sig_atomic_t $completed, $is_handled, $is_violated;
        static element $checkpoint[CAPACITY], *$page;
        static sigjmp_buf $target;
        static FILE *$channel;
        static int $file;
        static void $handle(int number) {
          @handler
        }
        """,
        handler=handler,
    )
    body = [*s.make_step("$state"), "$completed = $completed + 1;"]
    if waits:
        wait = f"{trigger.at_event} while (!$is_handled) {{}}"
        body.append(f"if (step == {s.event_step}) {{ {wait} }}")
    installations = [
        f"signal({trigger.signal}, $handle);",
        f"sigaction({trigger.signal}, &(struct sigaction)"
        "{.sa_handler = $handle, .sa_flags = SA_RESTART}, NULL);",
    ]
    has_jump = any("siglongjmp" in line for line in handler)
    s.add_code(
        f"""
        NOINLINE static void $run(void) {{
          @time_loop
        }}
        static void $main(void) {{
          @allocation
          $file = create_file();
          {s.rng.choice(installations)}
          @setup
          {"if (!sigsetjmp($target, 1)) " * has_jump}{"for (;;) " * (not waits)}
            $run();
          @cleanup
          @results
          @last_step
          show_hash($state);
        }}
        """,
        time_loop=s.make_time_loop(*body),
        allocation=allocation,
        setup=trigger.setup,
        cleanup=trigger.cleanup,
        results=results,
        last_step=s.make_step("$state"),
    )


def _add_event(
    s: Scenario,
    actions: list[str],
    results: list[str],
    triggers: list[Trigger] = TRIGGERS,
) -> None:
    """The handler runs `actions` once, while the loop waits at its event."""
    trigger = s.rng.choice(triggers)
    handler = [
        f"if ($is_handled || $completed != {s.event_step}) return;",
        "$is_handled = 1;",
        *actions,
        trigger.in_handler,
    ]
    _add_program(s, trigger, handler, results)


def add_flag_handler(s: Scenario) -> None:
    _add_event(s, [], ["SHOW($is_handled);"])


def add_checkpoint(s: Scenario) -> None:
    index = s.sample_index
    action, restore = s.rng.choice(
        [
            (f"$checkpoint[0] = $state[{index}];", ""),
            (f"$checkpoint[0] = $state[{index}]; $state[{index}] = 50;", ""),
            ("memcpy($checkpoint, $state, BYTES);", ""),
            (
                "write($file, $state, BYTES);",
                "pread($file, $checkpoint, BYTES, 0);",
            ),
        ]
    )
    _add_event(s, [action], [restore, "show_hash($checkpoint);"])


def add_jump(s: Scenario) -> None:
    # A jump must not interrupt fflush, which is not async-signal-safe.
    triggers = [each for each in TRIGGERS if "fflush" not in each.at_event]
    _add_event(s, ["siglongjmp($target, 1);"], ["show_hash($state);"], triggers)


def _make_invariant_check(index: str) -> str:
    return f"$is_violated |= $state[{index}] < $completed;"


def add_invariant(s: Scenario) -> None:
    """A timer's handler checks an element at arbitrary points of the loop."""
    handler = [
        _make_invariant_check(str(s.sample_index)),
        f"$is_handled = $completed >= {s.event_step};",
    ]
    _add_program(s, TIMER, handler, ["SHOW($is_violated);"])


def add_interruption(s: Scenario) -> None:
    """A timer's handler jumps out of the loop at an arbitrary point."""
    handler = [
        f"if ($is_handled || $completed < {s.event_step}) return;",
        "$is_handled = 1;",
        "siglongjmp($target, 1);",
    ]
    results = [
        "for (int i = 0; i < CAPACITY; i++)",
        f"  {_make_invariant_check('i')}",
        "SHOW($is_violated);",
        "memset($state, 0, BYTES);",
    ]
    _add_program(s, TIMER, handler, results, waits=False)
