"""Scenarios in which memory has more than one address or access path."""

from generator.scenario import Scenario


def _choose_shared_mapping(s: Scenario) -> str:
    anonymous = "map_memory(0, MAP_SHARED | MAP_ANONYMOUS, -1)"
    return s.rng.choice([anonymous, "map_memory(0, MAP_SHARED, create_file())"])


def add_shared_file(s: Scenario) -> None:
    """A file is read and written directly while it is mapped."""
    offset = f"{s.sample_index} * sizeof value"
    accesses = [
        f"pread(file, &value, sizeof value, {offset});",
        f"pwrite(file, &value, sizeof value, {offset});",
        f"value = view[{s.sample_index}];",
        f"view[{s.sample_index}] = value;",
        "msync(state, BYTES, MS_ASYNC);",
    ]
    s.add_code(
        """
        static void $main(void) {
          int file = create_file();
          element value = 3, *state = map_memory(0, MAP_SHARED, file);
          volatile element *view = map_memory(0, MAP_SHARED, file);
          @time_loop
          munmap(state, BYTES);
          show_hash(map_memory(0, MAP_PRIVATE, file));
        }
        """,
        time_loop=s.make_time_loop(
            *s.make_step("state"), s.rng.choice(accesses), "SHOW(value);"
        ),
    )


def add_ring_buffer(s: Scenario) -> None:
    """A file is mapped twice, back to back, so that a window never wraps."""
    window = f"ring + step * {s.sample_index} % CAPACITY"
    s.add_code(
        """
        static void $main(void) {
          int file = create_file(), flags = MAP_PRIVATE | MAP_ANONYMOUS;
          element *ring = mmap(0, 2 * BYTES, PROT_NONE, flags, -1, 0);
          map_memory(ring, MAP_SHARED | MAP_FIXED, file);
          map_memory(ring + CAPACITY, MAP_SHARED | MAP_FIXED, file);
          @time_loop
          show_hash(ring);
        }
        """,
        time_loop=s.make_time_loop(*s.make_step(window, "i % 3")),
    )


def add_child_observer(s: Scenario) -> None:
    """A child reads and writes the array while its parent waits."""
    element = f"state[{s.sample_index}]"
    request, wait = s.rng.choice(
        [
            ('fprintf(channel, "r"); fflush(channel);', "while (!*done) {}"),
            ('write(fileno(channel), "r", 1);', "while (!*done) usleep(50);"),
        ]
    )
    s.add_code(
        f"""
        static void $main(void) {{
          element *state = {_choose_shared_mapping(s)};
          volatile element *done = {_choose_shared_mapping(s)};
          FILE *channel;
          pid_t child = fork_with_pipe(&channel, 1);
          if (!child) {{
            fgetc(channel);
            done[1] = {element};
            {element} += {s.rng.choice([0, 100])};
            atomic_thread_fence(memory_order_release);
            *done = 1;
            _exit(0);
          }}
          @time_loop
          waitpid(child, NULL, 0);
          SHOW(done[1]);
          show_hash(state);
        }}
        """,
        time_loop=s.make_time_loop(
            *s.make_step("state"),
            f"if (step == {s.event_step}) {{ {request} {wait} }}",
        ),
    )


def add_killed_child(s: Scenario) -> None:
    """A child is killed after it reports a step; the mapping has that step."""
    report = 'fprintf(channel, "r"); fflush(channel); while (opaque(1)) {}'
    s.add_code(
        f"""
        static void $main(void) {{
          element *state = {_choose_shared_mapping(s)};
          FILE *channel;
          pid_t child = fork_with_pipe(&channel, 0);
          if (!child) {{
            @time_loop
          }}
          fgetc(channel);
          kill(child, SIGKILL);
          waitpid(child, NULL, 0);
          @last_step
          show_hash(state);
        }}
        """,
        time_loop=s.make_time_loop(
            *s.make_step("state"), f"if (step == {s.event_step}) {{ {report} }}"
        ),
        last_step=s.make_step("state"),
    )


def add_memory_stream(s: Scenario) -> None:
    """Output to a stream changes a buffer that the loop reads."""
    allocation = s.declare_state()
    s.add_code("static char *$text, $buffer[CAPACITY]; static size_t $size;")
    opening = s.rng.choice(
        [
            'fmemopen($text = $buffer, CAPACITY, "w");',
            'fmemopen($text = $buffer, CAPACITY, "w"); setbuf(stream, NULL);',
            "open_memstream(&$text, &$size);"
            ' fprintf(stream, "%*d", CAPACITY, 0); rewind(stream);',
        ]
    )
    outputs = [
        'fprintf(stream, "%d,", step);',
        'fputs("text", stream);',
        "fwrite(&step, 1, 1, stream);",
        "fputc('a' + step, stream);",
    ]
    s.add_code(
        f"""
        static void $main(void) {{
          @allocation
          FILE *stream = {opening}
          @time_loop
          fclose(stream);
          show_hash($state);
        }}
        """,
        allocation=allocation,
        time_loop=s.make_time_loop(
            s.rng.choice(outputs),
            "fflush(stream);",
            *s.make_step("$state", "$text[i]"),
        ),
    )
