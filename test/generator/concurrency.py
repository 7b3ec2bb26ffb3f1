"""The `concurrency` family: C programs with threads, signals and shared
mappings around their time loops."""

import random

from generator import c_program, mappings, signals, threads
from generator.program import (
    EXTRA_WORK_PROBABILITY,
    Frame,
    RandomProgram,
    read_input,
)
from generator.scenario import CAPACITY, Scenario

SCENARIOS = [
    threads.add_handover,
    threads.add_join,
    threads.add_barrier,
    threads.add_cancellation,
    signals.add_flag_handler,
    signals.add_checkpoint,
    signals.add_jump,
    signals.add_invariant,
    signals.add_interruption,
    mappings.add_shared_file,
    mappings.add_ring_buffer,
    mappings.add_child_observer,
    mappings.add_killed_child,
    mappings.add_memory_stream,
]


def generate_program(rng: random.Random) -> RandomProgram:
    has_extra_work = rng.random() < EXTRA_WORK_PROBABILITY
    steps = []
    # One scenario's handler or mapping can keep another's loops on the CPU.
    for index in range(rng.choice([1, 1, 1, 2])):
        add_scenario = rng.choice(SCENARIOS)
        name = f"{add_scenario.__name__.removeprefix('add_')}_{index}"
        scenario = Scenario(rng, name, has_extra_work)
        add_scenario(scenario)
        steps.append(scenario.finish())
    element = rng.choice(["double", "double", "float"])
    prelude = c_program.make_prelude(element, CAPACITY)
    prelude.append(read_input("concurrency.h"))
    frame = Frame(prelude, ["int main(void) {"], ["}"])
    flags = [*c_program.choose_c_flags(rng), "-pthread"]
    return RandomProgram(
        ".c", flags, frame, steps, has_extra_work=has_extra_work
    )
