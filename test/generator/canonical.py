"""The `canonical` family: loops that the frontend rewrites before it models
them. Sizes, steps and aliasing often violate a rewrite's preconditions."""

import random
from collections.abc import Callable
from contextlib import ExitStack

from generator import loops
from generator.arrays import Index
from generator.function import Function
from generator.program import RandomProgram


def _make_parameter(f: Function, low: int, high: int) -> Index:
    """Returns an invariant that is an argument, or is loaded from memory."""
    value, name = f.rng.randint(low, high), f.make_name("p")
    if f.flip_coin(0.75):
        f.parameters.append((f"{f.index} {name}", f"opaque({value})"))
        return Index(name, value, value)
    argument = f"&({f.index}){{opaque({value})}}"
    f.parameters.append((f"const {f.index} *{name}", argument))
    return Index(f"{name}[0]", value, value)


def _multiply(a: Index, b: Index) -> Index:
    text = f"{a.parenthesize()} * {b.parenthesize()}"
    return Index(text, a.low * b.low, a.high * b.high)


def emit_runtime_step(f: Function) -> None:
    n, step = f.make_size(1), _make_parameter(f, 1, 7)
    first = _make_parameter(f, 0, 9)
    a, b = f.make_array(1), f.make_array(1)
    name = f.declare_result("0", f.index)
    headers = [
        f"{name} = {first}; {name} < {n}; {name} += {step}",
        f"{name} = {first}; {name} <= {n}; {name} += {step}",
        f"{name} = {n}; {name} >= {step}; {name} -= {step}",
    ]
    i = Index(name, 0, n.high)
    with f.open_block(f"for ({f.rng.choice(headers)})"):
        other = f.rng.choice([i, i, i + 1, i + step])
        f.emit(f"{a[i]} = {f.make_value(a[other], b[i])};")
    f.emit_print(name)


def _format_point_loop(
    f: Function, start: str, size: Index, end: Index
) -> tuple[str, Index]:
    """Returns a loop over one tile, and the index that it covers."""
    i, full, rest = f.make_name("i"), f"{start} + {size}", f"{end} - {start}"
    index = Index(i, 1, end.high - 1)
    form = f.rng.randrange(3)
    if form == 0:
        test = f"{i} < {full} && {i} < {end}"
    elif form == 1:
        test = f"{i} < ({full} < {end} ? {full} : {end})"
    else:
        test = f"{i} < ({size} < {rest} ? {size} : {rest})"
        index, start = Index(f"{start} + {i}", 1, end.high - 1), "0"
    return f"for ({f.index} {i} = {start}; {test}; {i}++)", index


def emit_tiles(f: Function) -> None:
    depth = f.rng.choice([1, 2, 2])
    ends = [f.make_size(depth) for _ in range(depth)]
    size = _make_parameter(f, 2, 24)
    a, b = f.make_array(depth), f.make_array(depth)
    total = f.declare_result("1")
    with ExitStack() as scope:
        starts = [f.make_name("tile") for _ in ends]
        for t, end in f.rng.sample(list(zip(starts, ends)), depth):
            header = f"for ({f.index} {t} = 1; {t} < {end}; {t} += {size})"
            scope.enter_context(f.open_block(header))
        operands = [f"({f.element}){starts[0]}", a[(1,) * depth], "1", "1"]
        f.emit(f"{f.element} t = {f.rng.choice(operands + ['1'] * 3)};")
        point = []
        for start, end in zip(starts, ends):
            header, index = _format_point_loop(f, start, size, end)
            scope.enter_context(f.open_block(header))
            point.append(index)
        offsets = [-1, 0, 1] if f.flip_coin(0.5) else [0]
        other = a[tuple(i + f.rng.choice(offsets) for i in point)]
        value = f.make_value(other, b[tuple(point)], "t")
        f.emit(f"{a[tuple(point)]} = {value};")
        if f.flip_coin(0.15):
            f.emit_update(total, b[tuple(point)])
    f.emit_print(total)


def emit_flat_index(f: Function) -> None:
    nx, ny, nz = (_make_parameter(f, 1, 20) for _ in range(3))
    count = _multiply(_multiply(nx, ny), nz)
    if f.flip_coin(0.3):
        count = _make_parameter(f, max(1, count.low - 1), count.low)
    a, b, c = f.make_array(3), f.make_array(3), f.make_array(1)
    plane = f"({nx} * {ny})"
    with f.open_loop(0, count, regular=f.flip_coin(0.8)) as cell:
        rest = f.rng.choice([f"{cell} % {plane}", f"({cell} - z * {plane})"])
        z = f.rng.choice([f"{cell} / {plane}", f"{cell} / {nx} / {ny}"])
        y = f.rng.choice([f"{cell} / {nx} % {ny}", f"{rest} / {nx}"])
        x = f.rng.choice(
            [f"{cell} % {nx}", f"{rest} % {nx}", f"{rest} - y * {nx}"]
        )
        f.emit(f"{f.index} z = {z}, y = {y}, x = {x};")
        point = [Index(v, 0, n.high - 1) for v, n in zip("zyx", (nz, ny, nx))]
        target = f.rng.sample(point, 3)
        other = tuple(i + f.rng.choice([0, 0, 0, 1]) for i in target)
        value = f.make_value(a[other], b[tuple(point)], c[cell])
        f.emit(f"{a[tuple(target)]} = {value};")


def emit_previous_values(f: Function) -> None:
    n = f.make_size(1)
    a, b, c = (f.make_array(1) for _ in range(3))
    newer, older = f.declare_result("3"), f.declare_result(b[0])
    index = Index(f.declare_result(str(n - 1), f.index), 0, n.high - 1)
    sign = f.declare_result(f.rng.choice(["1", "opaque(1)"]), "int")
    with f.open_loop(0, n) as i:
        terms = [newer, older, b[index], c[index], f"({f.element}){sign}"]
        f.emit(f"{f.element} t = {f.rng.choice([a, b, b, c])[i]};")
        f.emit(f"{a[i]} = {f.make_value(*f.rng.sample(terms, 3))};")
        source = f.rng.choice(["t", "t", f.make_value("t", b[i]), a[i]])
        update = f.rng.choice([f"-{sign}", f"1 - {sign}", f"{sign} ^ 3", "0"])
        f.emit(f"{older} = {newer}, {newer} = {source};")
        f.emit(f"{index} = {i}, {sign} = {update};")
    for name in (newer, older, str(index), sign):
        if f.flip_coin(0.4):
            f.emit_print(name)


def emit_nested_counter(f: Function) -> None:
    n, m = f.make_size(2), _make_parameter(f, 0, 40)
    a, b = f.make_array(1), f.make_array(2)
    size = 3 * (n.high + 2) * (max(n.high, m.high) + 2)
    start = f.rng.choice(["1", "opaque(3)"])
    k = Index(f.declare_result(start, f.index), 1, size)
    with f.open_loop(0, n, regular=f.flip_coin(0.8)) as i:
        zero = Index.convert(0)
        first, end = f.rng.choice(
            [(zero, m), (zero, i), (zero, i + 1), (i, n), (i + 2, n), (i, m)]
        )
        with f.open_loop(first, end, regular=f.flip_coin(0.8)) as j:
            packed = Index(f"{i} * ({i} + 1) / 2 + {j}", 0, size)
            target = packed if f.flip_coin(0.25) else k
            other = f.rng.choice([target, target, target, target + 1, k - 1])
            f.emit(f"{a[target]} = {f.make_value(a[other], b[i, j])};")
            f.emit(f"{k} += {f.rng.choice([1, 1, 1, 2])};")
        if f.flip_coin(0.2):
            f.emit(f"{k}++;")
    f.emit_print(k.text)


def emit_swapped_buffers(f: Function) -> None:
    n, period = f.make_size(1, maximum=600), f.rng.choice([2, 2, 3])
    arrays = [f.make_array(1, "flat") for _ in range(period)]
    for array in arrays:
        array.extents[0] = n.high + 1
    storage = f.rng.choice(["", "", "static "])
    pointers = [f.make_name("field") for _ in arrays]
    f.emit(f"{storage}{f.element} *{', *'.join(pointers)}, *oldest;")
    f.emit(*(f"{p} = {a.name};" for p, a in zip(pointers, arrays)))
    uses_parity = period == 2 and f.flip_coin(0.3)
    with f.open_loop(0, _make_parameter(f, 0, 9)) as step:
        if uses_parity:
            parity = f.rng.choice([f"{step} % 2", f"{step} & 1"])
            for pointer, (x, y) in zip(pointers, (arrays, arrays[::-1])):
                f.emit(f"{pointer} = {parity} ? {x.name} : {y.name};")
        with f.open_loop(1, n) as i:
            terms = [f"{p}[{i + f.rng.randint(-1, 1)}]" for p in pointers[1:]]
            terms += [f"{pointers[0]}[{i}]", f"({f.element}){step}"]
            f.emit(f"{pointers[0]}[{i}] = {f.make_value(*terms[:3])};")
        if not uses_parity:
            chain = ["oldest", *pointers, "oldest"]
            f.emit(*(f"{x} = {y};" for x, y in zip(chain, chain[1:])))
    f.emit_print(f"{pointers[0]}[1]")


def emit_escaped_index(f: Function) -> None:
    rows, columns = f.make_size(2), _make_parameter(f, 0, 70)
    a, b = f.make_array(2), f.make_array(2)
    i = Index(f"{f.name}_i", 0, rows.high)
    j = Index(f"{f.name}_j", 0, columns.high)
    f.declarations.append(f"{f.index} {i}, {j};")
    with (
        f.open_block(f"for ({i} = 0; {i} < {rows}; {i}++)"),
        f.open_block(f"for ({j} = 0; {j} < {columns}; {j}++)"),
    ):
        other = a[i + f.rng.choice([0, 0, 1]), j + f.rng.choice([0, 0, 1])]
        f.emit(f"{a[i, j]} = {f.make_value(other, b[i, j])};")
    f.emit("fflush(stdout);")
    f.emit_print(i.text)
    f.emit_print(j.text)


def emit_grid_transfer(f: Function) -> None:
    """Interpolates to the even and odd rows of a finer grid."""
    sizes = [f.make_size(2, maximum=30) for _ in range(2)]
    fine, coarse = f.make_array(2), f.make_array(2)
    with f.open_nest(sizes) as (i, j):
        for _ in range(f.rng.randint(1, 3)):
            row = i * 2 + f.rng.randint(0, 2)
            target = fine[row, j * 2 + f.rng.randint(0, 1)]
            f.emit(f"{target} = {f.make_value(target, coarse[i, j])};")


def emit_single_loop(f: Function) -> None:
    """One loop with a pivot, a mirror, a long lag or a run-time distance."""
    n, distance = f.make_size(1), _make_parameter(f, 0, 6)
    a, b, c = (f.make_array(1) for _ in range(3))
    with f.open_loop(0, n, regular=f.flip_coin(0.8)) as i:
        lag = f.rng.choice([1, 32, 100])
        pivot = f.rng.choice([n // 2, Index.convert(0), distance])
        pairs = [(i, pivot), (i, n - 1 - i), (i + lag, i), (i, i + 1)]
        target, source = f.rng.choice([*pairs, (i + 3, i + distance)])
        f.emit(f"{f.element} t = {f.make_value(a[source], b[i])};")
        if f.flip_coin(0.3):
            f.emit(
                f"if ({f.make_condition([i], b[i])})",
                f"  {c[i]} = {a[source]};",
                f"else {a[target]} = {f.make_value(c[i], b[i])};",
            )
        else:
            f.emit(f"{a[target]} = t;")
            if f.flip_coin(0.5):
                other = f.rng.choice([a[i + 1], c[i]])
                f.emit(f"{other} = {f.make_value('t', other)};")


def emit_aliased_time_loop(f: Function) -> None:
    """Updates in place through two pointers, which fails the outer guard."""
    n = f.make_size(1, maximum=600)
    state, flux = f.make_array(1, "flat"), f.make_array(1, "flat")
    shift = f.rng.choice([0, 0, 1])
    f.emit(f"{f.element} *next = {state.name} + opaque({shift});")
    with f.open_loop(0, _make_parameter(f, 1, 5)):
        with f.open_loop(1, n) as i:
            f.emit(f"{flux[i]} = {f.make_value(state[i - 1], state[i + 1])};")
        with f.open_loop(1, n) as i:
            f.emit_update(f"next[{i}]", f.make_value(flux[i], flux[i + 1]))


PATTERNS: dict[Callable[[Function], None], int] = {
    emit_runtime_step: 2,
    emit_tiles: 3,
    emit_flat_index: 2,
    emit_previous_values: 3,
    emit_nested_counter: 3,
    emit_swapped_buffers: 2,
    emit_escaped_index: 1,
    emit_grid_transfer: 1,
    emit_single_loop: 4,
    emit_aliased_time_loop: 1,
}


def generate_program(rng: random.Random) -> RandomProgram:
    return loops.generate_program(rng, PATTERNS)
