"""The `loops` family: C functions with random loop nests."""

import random
from collections.abc import Callable

from generator.c_program import (
    BUFFERS,
    choose_c_flags,
    make_buffer_frame,
    make_host_step,
    make_prelude,
)
from generator.function import Function, choose_weighted
from generator.program import RandomProgram, Step
from generator.loop_patterns import PATTERNS

ELEMENTS = {
    "double": 8,
    "float": 4,
    "uint32_t": 3,
    "uint64_t": 1,
    "int32_t": 2,
    "uint8_t": 1,
    "int16_t": 1,
}
MAX_SHIFT = 3


def _make_call(f: Function) -> tuple[Step, int]:
    """Returns the step that calls `f`, and its minimum buffer length."""
    rng, may_alias = f.rng, not f.is_annotated_parallel
    buffers = rng.sample(BUFFERS, len(f.arrays))
    if may_alias and f.flip_coin(0.15):
        shift = rng.choice([0, 0, rng.randint(1, MAX_SHIFT)])
        buffers[rng.randrange(1, len(buffers))] = f"{buffers[0]} + {shift}"
    parameters, setup, element_count = list(f.parameters), list(f.setup), 0
    definitions = list(f.declarations)
    for array, buffer in zip(f.arrays, buffers):
        binding = array.bind(rng, f.index, may_alias and f.flip_coin(0.03))
        parameters += [
            (p, a.replace("@", buffer)) for p, a in binding.parameters
        ]
        setup += [line.replace("@", buffer) for line in binding.setup]
        definitions += binding.declarations
        element_count = max(element_count, binding.elements)
    formals = ", ".join(formal for formal, _ in parameters) or "void"
    actuals = ", ".join(actual for _, actual in parameters)
    prefix = rng.choice(["NOINLINE static ", "static ", ""])
    definitions += [f"{prefix}void {f.name}({formals}) {{", *f.lines, "}", ""]
    statements = [*setup, f"{f.name}({actuals});"]
    if setup:
        statements = ["{", *(f"  {line}" for line in statements), "}"]
    return Step(statements, definitions, f.name), element_count


def generate_program(
    rng: random.Random,
    weights: dict[Callable[[Function], None], int] = PATTERNS,
) -> RandomProgram:
    element = choose_weighted(rng, ELEMENTS)
    flags = choose_c_flags(rng)
    patterns = rng.choices(list(weights), list(weights.values()), k=3)
    calls = []
    for n, pattern in enumerate(patterns[: rng.choice([1, 2, 2, 3])]):
        kind = pattern.__name__.removeprefix("emit_")
        function = Function(rng, f"{kind}_{n}", element)
        pattern(function)
        calls.append(_make_call(function))
    if any("#pragma omp" in "".join(step.definitions) for step, _ in calls):
        flags.append("-fopenmp")
    capacity = max(element_count for _, element_count in calls) + MAX_SHIFT
    steps = []
    for step, _ in calls:
        steps.append(step)
        for _ in range(rng.randint(0, 2)):
            steps.append(make_host_step(rng, capacity))
    prelude = ["#include <math.h>", *make_prelude(element, capacity)]
    frame = make_buffer_frame(prelude, f"opaque({rng.randint(1, 3)})")
    return RandomProgram(".c", flags, frame, steps)
