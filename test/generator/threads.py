"""Scenarios in which threads share an array or are cancelled."""

from generator.scenario import Scenario

# A declaration, and statements that wait for turn `turn` and that end it.
HANDOVERS = [
    (
        "static pthread_mutex_t $mutex = PTHREAD_MUTEX_INITIALIZER;"
        " static pthread_cond_t $changed = PTHREAD_COND_INITIALIZER;"
        " static int $turn;",
        "pthread_mutex_lock(&$mutex);"
        " while ($turn != turn) pthread_cond_wait(&$changed, &$mutex);",
        "$turn++; pthread_cond_broadcast(&$changed);"
        " pthread_mutex_unlock(&$mutex);",
    ),
    (
        "static atomic_int $turn;",
        "while (atomic_load_explicit(&$turn, memory_order_acquire) != turn)"
        " sched_yield();",
        "atomic_store_explicit(&$turn, turn + 1, memory_order_release);",
    ),
    (
        "static atomic_int $turn;",
        "while (atomic_load_explicit(&$turn, memory_order_relaxed) != turn)"
        " sched_yield(); atomic_thread_fence(memory_order_acquire);",
        "atomic_thread_fence(memory_order_release);"
        " atomic_fetch_add_explicit(&$turn, 1, memory_order_relaxed);",
    ),
]


def _add_main(s: Scenario, allocation: str, statements: list[str]) -> None:
    s.add_code(
        """
        static void $main(void) {
          pthread_t threads[2];
          @allocation
          @statements
          show_hash($state);
        }
        """,
        allocation=allocation,
        statements=statements,
    )


def _make_create(index: int) -> str:
    arguments = f"&threads[{index}], NULL, $work, (void *){index}"
    return f"REQUIRE(pthread_create({arguments}) == 0);"


def _make_join(index: int) -> str:
    return f"REQUIRE(pthread_join(threads[{index}], NULL) == 0);"


def add_handover(s: Scenario) -> None:
    """Two threads take turns with the array."""
    allocation = s.declare_state()
    declaration, acquire, release = s.rng.choice(HANDOVERS)
    s.add_code(declaration)
    s.add_code(
        f"""
        static void *$work(void *index) {{
          for (int turn = (intptr_t)index; turn < 3; turn += 2) {{
            {acquire}
            SHOW($state[{s.sample_index}]);
            $state[turn] = 0;
            @time_loop
            {release}
          }}
          return NULL;
        }}
        """,
        time_loop=s.make_time_loop(*s.make_step("$state")),
    )
    second = s.rng.choice(
        [["$work((void *)1);"], [_make_create(1), _make_join(1)]]
    )
    _add_main(s, allocation, [_make_create(0), *second, _make_join(0)])


def add_join(s: Scenario) -> None:
    """The array passes to each thread at its creation, and back at its end."""
    allocation = s.declare_state()
    s.add_code(
        """
        static void *$work(void *index) {
          @time_loop
          @leave
        }
        """,
        time_loop=s.make_time_loop(*s.make_step("$state")),
        leave=s.rng.choice(["return NULL;", "pthread_exit(NULL);"]),
    )
    between = s.rng.choice([s.make_step("$state"), ["SHOW($state[5]++);"]])
    first, second = ([_make_create(n), _make_join(n)] for n in range(2))
    _add_main(s, allocation, first + between + second)


def add_barrier(s: Scenario) -> None:
    """Two threads run at once, and exchange their arrays at a barrier."""
    allocation = s.declare_state()
    s.add_code(
        """
        static element $other[CAPACITY];
        static pthread_barrier_t $barrier;
        """
    )
    array = "(step + (intptr_t)index) % 2 ? $state : $other"
    s.add_code(
        """
        static void *$work(void *index) {
          @time_loop
          return NULL;
        }
        """,
        time_loop=s.make_time_loop(
            *s.make_step(array), "pthread_barrier_wait(&$barrier);"
        ),
    )
    statements = ["pthread_barrier_init(&$barrier, NULL, 2);", _make_create(0)]
    statements += ["$work((void *)1);", _make_join(0), "show_hash($other);"]
    _add_main(s, allocation, statements)


def add_cancellation(s: Scenario) -> None:
    """The request arrives at one step, and takes effect at a known point."""
    allocation = s.declare_state()
    is_asynchronous = s.rng.random() < 0.3
    request_step = s.rng.choice([1, s.event_step])
    s.add_code(
        f"""
        static atomic_int $phase;
        static element $saved;
        static void $save(void *unused) {{ $saved = $state[{s.sample_index}]; }}
        """
    )
    phase = "atomic_load_explicit(&$phase, memory_order_relaxed)"
    pause = [
        f"if (step == {request_step}) {{",
        "  atomic_store_explicit(&$phase, 1, memory_order_relaxed);",
        f"  while ({phase} != {3 if is_asynchronous else 2}) {{}}",
        "}",
    ]
    kind = "ASYNCHRONOUS" if is_asynchronous else "DEFERRED"
    s.add_code(
        """
        NOINLINE static void $run(void) {
          @time_loop
          pthread_testcancel();
        }
        """,
        time_loop=s.make_time_loop(*s.make_step("$state"), *pause),
    )
    s.add_code(
        f"""
        static void *$work(void *index) {{
          pthread_cleanup_push($save, NULL);
          pthread_setcanceltype(PTHREAD_CANCEL_{kind}, NULL);
          $run();
          pthread_cleanup_pop(0);
          return NULL;
        }}
        """
    )
    statements = [_make_create(0), "while (!$phase) usleep(100);"]
    statements += ["pthread_cancel(threads[0]);", "$phase = 2;", _make_join(0)]
    statements += ["SHOW($saved);", *s.make_step("$state")]
    _add_main(s, allocation, statements)
