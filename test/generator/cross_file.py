"""Loops that call functions of a second file, in C and in Fortran.

The harness compiles the source again with SECOND_FILE for the callees.
"""

import random

from generator.c_program import (
    BUFFERS,
    choose_c_flags,
    make_buffer_frame,
    make_host_step,
    make_prelude,
)
from generator.program import (
    Frame,
    RandomProgram,
    Step,
    choose_optimization_level,
    split_lines,
)
from harness import machine

CAPACITY = 600


def make_expression(rng: random.Random, leaves: list[str], depth: int) -> str:
    """An expression that is valid in both languages."""
    if depth == 0:
        return rng.choice(leaves)
    a, b, c = (
        make_expression(rng, leaves, rng.randrange(depth)) for _ in range(3)
    )
    return rng.choice(
        [
            f"({a} * {b} + {c})",
            f"({c} - {a} * {b})",
            f"({a} * {b})",
            f"({a} + {b})",
            f"({a} / (2 + {b} * {b}))",
            f"sin({a})",
        ]
    )


def make_c_step(rng: random.Random, number: int) -> Step:
    kind = rng.choice(["value", "pointer", "static", "carried", "neighbour"])
    name = f"{kind}_{number}"
    inner = make_expression(rng, ["x", "y", "0.3f"], 2)
    leaves = ["x", "y", f"{name}_inner(y, x)", f"{name}_table[i % 3]"]
    leaves += [f"pow(x * x + 1, {rng.choice(['y', '2'])})"]
    if kind in ("static", "carried"):
        leaves += [f"{name}_state"] * 3
    result = make_expression(rng, leaves, 2)
    effect = {
        "pointer": "data[i] = x - y;",
        "carried": f"{name}_state = x - {name}_state / 2;",
        "neighbour": "data[i + 1] += x / 2;",
    }.get(kind, "")
    parameters = "element x, element y, element *data, int i"
    argument = rng.choice(["b[i]", "b[i] * b[i]", "2", "-1", "0.5f"])
    definitions = f"""
        element {name}_callee({parameters});
        void {name}_set(element value);
        #ifdef SECOND_FILE
        {rng.choice(["static", ""])} element {name}_state;
        static const element {name}_table[] = {{0.7f, -1.1f, 0.2f}};
        void {name}_set(element value) {{ {name}_state = value; }}
        {rng.choice(["static", ""])} element {name}_inner(element x, element y)
        {{ return {inner}; }}
        element {name}_callee({parameters}) {{
          {effect}
          return {result};
        }}
        #else
        NOINLINE static void {name}(element *a, element *b, int count) {{
          {name}_set(RANDOM_ELEMENT());
          for (int i = 0; i < count; i++)
            a[i] = {name}_callee(b[i], {argument}, b, i) / 8 + a[i] / 2;
        }}
        #endif
        """
    a, b = rng.choice(BUFFERS), rng.choice(BUFFERS)
    call = f"{name}({a}, {b}, opaque({rng.randrange(CAPACITY)}));"
    return Step([call], split_lines(definitions), name)


def generate_c_program(rng: random.Random) -> RandomProgram:
    prelude = make_prelude(rng.choice(["float", "double"]), CAPACITY)
    frame = make_buffer_frame(["#include <tgmath.h>", *prelude], "opaque(2)")
    frame = Frame(
        frame.prelude,
        ["#ifndef SECOND_FILE", *frame.main_start],
        [*frame.main_end, "#endif"],
    )
    steps = []
    for number in range(rng.randint(2, 4)):
        steps += [make_c_step(rng, number), make_host_step(rng, CAPACITY)]
    return RandomProgram(".c", choose_c_flags(rng), frame, steps)


def make_fortran_step(rng: random.Random, number: int) -> Step:
    kind = rng.choice(["external", "common", "saved"])
    name = f"{kind}_{number}"
    leaves = ["x", "y", *["state"] * (kind != "external")]
    result = make_expression(rng, leaves, rng.randint(1, 2))
    # flang does not fuse across parentheses.
    if rng.random() < 0.7 and "sin" not in result and "/" not in result:
        result = result.replace("(", "").replace(")", "")
    definitions = f"""
        #ifdef SECOND_FILE
        real(8) function {name}_callee(x, y)
          real(8) :: x, y, state
          {"save state; data state /0.5d0/" if kind == "saved" else ""}
          {"common /shared/ state" if kind == "common" else ""}
          {"state = x - state / 2" if kind == "saved" else ""}
          {name}_callee = {result}
        end function
        #else
        subroutine {name}(a, b, n)
          real(8) :: a(n), b(n), {name}_callee
          do i = 1, n
            a(i) = {name}_callee(a(i) * b(i), b(i)) + a(i)
          end do
        end subroutine
        #endif
        """
    a, b = rng.sample(["a", "b"], 2)
    call = f"call {name}({a}, {b}, {rng.randrange(CAPACITY)})"
    return Step([call], split_lines(definitions), name)


def make_section_step(rng: random.Random, number: int) -> Step:
    """Passes sections that may need a copy to an explicit-shape dummy."""
    name = f"section_{number}"
    section, extent, dimension = rng.choice(
        [(":, i", "1", "2")] * 3 + [("i, :", "2", "1")]
    )
    definitions = f"""
        #ifdef SECOND_FILE
        subroutine {name}_callee(x, y, n)
          real(8), intent(in) :: x(n)
          real(8) :: y(n)
          do k = 2, n
            y(k) = y(k - 1) / 2 + x(k) / 4
          end do
        end subroutine
        #else
        subroutine {name}(a, b, first, stride)
          integer :: first, stride
          real(8) :: a(20, 30), b(20, 30)
          call run_loop(a(first::stride, :), b(first:, :))
        contains
          subroutine run_loop(x, y)
            real(8) :: x(:, :), y(:, :)
            interface
              subroutine {name}_callee(x, y, n)
                real(8), intent(in) :: x(n)
                real(8) :: y(n)
              end subroutine
            end interface
            n = size(x, {extent})
            do i = 1, size(x, {dimension})
              call {name}_callee(x({section}), y({section}), n)
            end do
          end subroutine
        end subroutine
        #endif
        """
    a, b = rng.sample(["a", "b"], 2)
    bounds = f"{rng.choice([1, 1, 4, 20])}, {rng.choice([1, 1, 1, 2])}"
    call = f"call {name}({a}, {b}, {bounds})"
    return Step([call], split_lines(definitions), name)


def generate_fortran_program(rng: random.Random) -> RandomProgram:
    main_start = f"""
        #ifndef SECOND_FILE
        program cross_file
          real(8) :: a({CAPACITY}), b({CAPACITY}), state
          common /shared/ state
          call random_init(.true., .true.)
          call random_number(a)
          call random_number(b)
          call random_number(state)
        """
    main_end = ["  print '(4z17)', a, b", "end program", "#endif"]
    flags = [choose_optimization_level(rng), "-cpp"]
    if rng.random() < 0.6 and machine.has_x86_64_v3():
        # flang may fuse either product of a sum.
        flags += ["-march=x86-64-v3", "-ffp-contract=off"]
    steps = [make_fortran_step(rng, n) for n in range(rng.randint(2, 4))]
    steps.append(make_section_step(rng, len(steps)))
    frame = Frame([], split_lines(main_start), main_end)
    return RandomProgram(".f90", flags, frame, steps)


def generate_program(rng: random.Random) -> RandomProgram:
    is_fortran = rng.random() < 0.25
    return (generate_fortran_program if is_fortran else generate_c_program)(rng)
