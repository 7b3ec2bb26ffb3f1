"""A time loop that something outside it observes, and the code around it.

Every step adds 1 to each element, so an observer can check what it reads
against the number of completed steps. In the C text, `$` stands for the
scenario's name.
"""

import random
import re

from generator.c_program import make_extra_work
from generator.program import (
    EXTRA_WORK_STEP_COUNT,
    Step,
    indent_lines,
    split_lines,
)

ROW_LENGTH = 32
# A whole number of pages for every element type.
CAPACITY = 1024


class Scenario:
    def __init__(self, rng: random.Random, name: str, has_extra_work: bool):
        self.rng = rng
        self._name = name
        self._has_extra_work = has_extra_work
        self._lines: list[str] = []
        self.step_count = rng.randint(4, 9)
        if has_extra_work:
            self.step_count = EXTRA_WORK_STEP_COUNT
        # The step after which a one-time event occurs.
        self.event_step = self.step_count - rng.randint(0, 2)
        self.sample_index = rng.randrange(CAPACITY)

    def add_code(self, text: str, **blocks: str | list[str]) -> None:
        """Appends text, with each line `@name` replaced by blocks[name]."""
        for line in split_lines(text):
            if match := re.fullmatch(r"( *)@(\w+)", line):
                block = blocks[match[2]]
                inserted = [block] if isinstance(block, str) else block
                self._lines += [match[1] + each for each in inserted if each]
            else:
                self._lines.append(line)

    def declare_state(self) -> str:
        """Declares $state; returns the statement that allocates it."""
        allocations = [
            "",
            "$state = calloc(CAPACITY, sizeof(element));",
            "$state = map_memory(0, MAP_PRIVATE | MAP_ANONYMOUS, -1);",
        ]
        allocation = self.rng.choice(allocations)
        declarator = "*$state" if allocation else "$state[CAPACITY]"
        self.add_code(f"static element {declarator};")
        return allocation

    def make_step(self, array: str, increment: str = "1") -> list[str]:
        """Statements that add increment, a function of i, to each array[i]."""
        body = [f"data[i] += {increment};"]
        if self._has_extra_work:
            body += make_extra_work("data[i]")
        loop = ["for (int i = 0; i < count; i++) {", *indent_lines(body), "}"]
        if self.rng.random() < 0.25:
            loop[0] = f"for (int i = row; i < row + {ROW_LENGTH}; i++) {{"
            rows = f"for (int row = 0; row < count; row += {ROW_LENGTH})"
            loop = [rows, *indent_lines(loop)]
        count = self.rng.choice(["CAPACITY", "opaque(CAPACITY)"])
        if self.rng.random() < 0.5:
            variables = [f"element *data = {array};", f"int count = {count};"]
            return ["{", *indent_lines(variables + loop), "}"]
        function = f"$advance{len(self._lines)}"
        prefix = self.rng.choice(["NOINLINE static", "static"])
        self.add_code(
            f"""
            {prefix} void {function}(element *data, int count) {{
              @loop
            }}
            """,
            loop=loop,
        )
        return [f"{function}({array}, {count});"]

    def make_time_loop(self, *body: str) -> list[str]:
        """A loop whose variable `step` counts from 1 to step_count."""
        end = f"opaque({self.step_count})"
        header = self.rng.choice(
            [
                f"for (int step = 1, end = {end}; step <= end; step++) {{",
                f"for (int step = 1; step <= {end}; step++) {{",
            ]
        )
        return [header, *indent_lines(list(body)), "}"]

    def finish(self) -> Step:
        """The step that calls $main, which the scenario must have defined."""
        lines = [line.replace("$", f"{self._name}_") for line in self._lines]
        return Step([f"{self._name}_main();"], [*lines, ""], self._name)
