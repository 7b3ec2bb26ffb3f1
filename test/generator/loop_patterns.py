"""Each function here emits one kind of loop nest. Many of the nests are serial,
which PolyLift must detect."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack

from generator.arrays import Array, Index
from generator.function import Function

Counters = tuple[Index, ...]


def _make_sizes(f: Function, depths: Sequence[int]) -> list[Index]:
    depth = f.rng.choice(depths)
    return [f.make_size(depth) for _ in range(depth)]


def _shuffle(f: Function, point: Counters, probability: float) -> Counters:
    return (
        tuple(f.rng.sample(point, len(point)))
        if f.flip_coin(probability)
        else point
    )


def _shift(f: Function, point: Counters, radius: int = 1) -> Counters:
    offsets = [0, *range(-radius, radius + 1)]
    return tuple(i + f.rng.choice(offsets) for i in point)


def _maybe_open_condition(
    f: Function, scope: ExitStack, point: Counters, *terms: str
) -> None:
    if f.flip_coin(0.25):
        scope.enter_context(
            f.open_block(f"if ({f.make_condition(point, *terms)})")
        )


def emit_pointwise(f: Function) -> None:
    sizes = _make_sizes(f, [1, 1, 2, 2, 3, 4])
    a, b, c, d = (f.make_array(len(sizes)) for _ in range(4))
    with f.open_nest(sizes) as point, ExitStack() as scope:
        counter = f"({f.element}){f.rng.choice(point)}"
        value = f.make_value(b[_shuffle(f, point, 0.2)], c[point], counter)
        f.emit(f"{f.element} t = {value};")
        _maybe_open_condition(f, scope, point, "t")
        value = f.make_value("t", a[point]) if f.flip_coin(0.5) else "t"
        f.emit(f"{a[point]} = {value};")
        if f.flip_coin(0.4):
            f.emit(f"{d[point]} = {f.make_value('t', a[point])};")


def emit_near_miss(f: Function) -> None:
    """A pointwise nest with one detail that may carry a dependence."""
    sizes = _make_sizes(f, [1, 2, 2, 3])
    a, b = f.make_array(len(sizes)), f.make_array(len(sizes))
    carried = f.declare_result("1")
    with f.open_nest(sizes, halo=1) as point:
        i, rest = point[0], point[1:]
        reversed_index = sizes[0] - 1 - i
        first = f.rng.choice(
            [reversed_index, i // 2, i * 2, Index.convert(1), i + 1]
        )
        kind = f.rng.randrange(6)
        if kind == 0:
            f.emit(
                f"{a[point]} = {f.make_value(a[_shift(f, point)], b[point])};"
            )
        elif kind == 1:
            f.emit(f"{a[point]} = {f.make_value(a[(first, *rest)], b[point])};")
        elif kind == 2:
            f.emit(f"{a[(first, *rest)]} = {f.make_value(a[point], b[point])};")
        elif kind == 3:
            f.emit(f"{a[point]} = {f.make_value(carried, b[point])};")
            condition = f.make_condition(point, b[point])
            f.emit(f"if ({condition}) {carried} = {b[point]};")
        elif kind == 4:
            f.emit_update(carried, b[point])
            f.emit(f"{a[point]} = {carried};")
        else:
            f.emit(f"{a[point]} = {f.make_value(b[point])};")
            f.emit(
                f"if ({b[point]} > {a[point]} && {i} > {i.high // 2}) break;"
            )
    f.emit_print(carried)


def emit_stencil(f: Function) -> None:
    sizes = _make_sizes(f, [1, 2, 2, 3])
    # Only wide grids and long loops take several steps in a pass.
    is_long = f.flip_coin(0.4)
    if is_long and len(sizes) == 2:
        sizes = [f.make_size(2, maximum=9), f.make_size(2, maximum=220) + 70]
    radius = (
        2 if min(size.low for size in sizes) > 4 and f.flip_coin(0.3) else 1
    )
    a, b, weights = (f.make_array(len(sizes)) for _ in range(3))

    def emit_sweep(target: Array, source: Array) -> None:
        with f.open_nest(sizes, halo=radius, regular=f.flip_coin(0.7)) as point:
            count = f.rng.randint(2, 5)
            terms = [source[_shift(f, point, radius)] for _ in range(count)]
            terms += [weights[point]] * f.flip_coin(0.3)
            f.emit(f"{target[point]} = {f.make_value(*terms)};")

    with ExitStack() as scope:
        if f.flip_coin(0.7):
            scope.enter_context(
                f.open_loop(0, f.make_size(1, maximum=24 if is_long else 7))
            )
        kind = f.rng.randrange(4)
        emit_sweep(a, a if kind == 0 else b)
        if kind == 1:
            with f.open_nest(sizes, halo=radius) as point:
                f.emit(f"{b[point]} = {a[point]};")
        elif kind == 2:
            emit_sweep(b, a)
        if f.flip_coin(0.2):
            with f.open_nest(sizes[1:]) as face:
                f.emit(f"{b[(0, *face)]} = {a[(sizes[0] - 2, *face)]};")


def emit_contraction(f: Function) -> None:
    batched = f.flip_coin(0.2)
    sizes = [f.make_size(3, maximum=20 if batched else 60) for _ in range(3)]
    c, a, b = (f.make_array(2 + batched) for _ in range(3))
    add, multiply = list(f.rng.choice(["+*", "+*", "+*", "-*", "<+", ">*"]))

    def make_term(i: Index, j: Index, k: Index) -> str:
        left = a[(*batch, *_shuffle(f, (i, k), 0.3))]
        right = b[(*batch, *_shuffle(f, (k, j), 0.3))]
        if f.flip_coin(0.3):
            left = f.apply(f.make_scalar(), "*", left)
        return f.apply(left, multiply, right)

    with f.open_nest([f.make_size(4)] * batched) as batch:
        if f.flip_coin(0.4):
            with f.open_nest(sizes, regular=f.flip_coin(0.7)) as point:
                i, j, k = _shuffle(f, point, 0.7)
                f.emit_update(c[(*batch, i, j)], make_term(i, j, k), add)
            return
        with f.open_nest(sizes[:2], regular=f.flip_coin(0.7)) as (i, j):
            entry = c[(*batch, i, j)]
            total = "sum" if f.flip_coin(0.5) else entry
            declare = f"{f.element} " * (total == "sum")
            initial = f.rng.choice(["0", f.make_value(entry)])
            f.emit(f"{declare}{total} = {initial};")
            with f.open_nest(
                [f.make_size(4, maximum=4)] * f.flip_coin(0.15)
            ) as shifts:
                with f.open_loop(
                    0, i + 1 if f.flip_coin(0.2) else sizes[2]
                ) as k:
                    shifted = k + shifts[0] if shifts else k
                    f.emit_update(total, make_term(i, j, shifted), add)
            if total == "sum" or f.flip_coin(0.3):
                f.emit(f"{entry} = {f.make_value(total, entry)};")


def emit_matrix_vector(f: Function) -> None:
    matrix, x, y, z = (
        f.make_array(2),
        f.make_array(1),
        f.make_array(1),
        f.make_array(1),
    )
    with f.open_loop(0, f.make_size(2, maximum=150)) as i:
        if f.flip_coin(0.5):
            f.emit(f"{y[i]} = 0;")
        columns = f.make_size(2, maximum=150)
        with f.open_loop(0, columns) as j:
            entry = matrix[_shuffle(f, (i, j), 0.3)]
            f.emit_update(y[i], f.apply(entry, "*", x[j]))
            if f.flip_coin(0.3):
                f.emit_update(z[j], f.apply(entry, "*", x[i]))
        if f.flip_coin(0.3):
            with f.open_loop(0, columns) as j:
                f.emit_update(z[j], f.apply(matrix[i, j], "*", y[i]))


def emit_recurrence(f: Function) -> None:
    a, b, x = f.make_array(2), f.make_array(2), f.make_array(1)
    kind = f.rng.randrange(4)
    if kind < 2:
        tables = f.rng.sample([a, b], kind + 1)
        with f.open_nest(
            [f.make_size(2, maximum=90), f.make_size(2, maximum=90)], halo=1
        ) as (i, j):
            earlier = [(i, j - 1), *((i - 1, j + d) for d in (-1, 0, 1))]
            for table in tables:
                neighbours = f.rng.sample(earlier, f.rng.randint(1, 3))
                terms = [f.rng.choice(tables)[point] for point in neighbours]
                extra = f.rng.choice([x[i], x[j], b[i, j], b[j, i]])
                with ExitStack() as scope:
                    _maybe_open_condition(f, scope, (i, j), extra)
                    f.emit(f"{table[i, j]} = {f.make_value(*terms, extra)};")
    elif kind == 2:
        sizes = [f.make_size(2, maximum=50), f.make_size(2, maximum=50)]
        with (
            f.open_loop(0, f.make_size(3, maximum=10)),
            f.open_nest(sizes, halo=1) as point,
        ):
            terms = [a[_shift(f, point)] for _ in range(f.rng.randint(2, 4))]
            value = f.make_value(*terms, *[b[point]] * f.flip_coin(0.5))
            f.emit(f"{a[point]} = {value};")
    else:
        with f.open_nest([f.make_size(3, maximum=36)] * 3) as (k, i, j):
            f.emit_update(a[i, j], f.apply(a[i, k], "+", a[k, j]), "<")


def emit_line_solve(f: Function) -> None:
    a, b = f.make_array(2), f.make_array(2)
    with f.open_loop(0, f.make_size(2, maximum=40)) as i:
        with f.open_loop(2, f.make_size(2, maximum=200)) as j:
            for target in f.rng.sample([a, b], f.rng.randint(1, 2)):
                earlier = target[i, j - f.rng.randint(1, 2)]
                value = f.make_value(a[i, j], b[i, j - 1])
                f.emit(f"{target[i, j]} = {f.divide(value, earlier)};")


def emit_factorisation(f: Function) -> None:
    n, a, x = f.make_size(3, maximum=56), f.make_array(2), f.make_array(1)
    first, kind = f.rng.choice([0, 0, 1]), f.rng.randrange(4)

    def make_access(*point: Index) -> str:
        return a[_shift(f, point) if f.flip_coin(0.06) else point]

    if kind < 2:
        columns = f.make_size(3, maximum=70) if f.flip_coin(0.3) else n
        with f.open_loop(first, n) as k, f.open_loop(k + 1, n) as i:
            factor = a[i, k] if kind else f.make_name("factor")
            declared = "" if kind else f"{f.element} "
            value = f.make_value(a[i, k], make_access(k, k))
            f.emit(f"{declared}{factor} = {value};")
            with f.open_loop(k + f.rng.choice([1, 1, 1, 0, 2]), columns) as j:
                f.emit_update(
                    a[i, j], f.apply(factor, "*", make_access(k, j)), "-"
                )
    elif kind == 2:
        with f.open_loop(first, n) as i, f.open_loop(first, i + 1) as j:
            with f.open_loop(first, j) as k:
                other = make_access(*_shuffle(f, (j, k), 0.5))
                f.emit_update(
                    a[i, j], f.apply(make_access(i, k), "*", other), "-"
                )
            f.emit(f"{a[i, j]} = {f.make_value(a[i, j], make_access(j, j))};")
    else:
        with f.open_loop(first, n) as i:
            with f.open_loop(first, i) as j:
                f.emit_update(x[i], f.apply(a[i, j], "*", x[j]), "-")
            f.emit(f"{x[i]} = {f.make_value(x[i], a[i, i])};")


def emit_affine(f: Function) -> None:
    """Any tree of loops, with any affine subscripts."""
    sizes = [f.make_size(3, maximum=14) for _ in range(2)]
    arrays = [
        f.make_array(f.rng.randint(1, 3)) for _ in range(f.rng.randint(3, 5))
    ]
    scalar = f.declare_result("1")

    def make_subscript(i: Index, point: Counters) -> Index:
        if f.flip_coin(0.75):
            return i
        j = f.rng.choice(point)
        return f.rng.choice(
            [i + 1, i - 1, i + j, i - j, i * 2, sizes[0] - i, Index.convert(2)]
        )

    def make_element(point: Counters) -> str:
        if f.flip_coin(0.05):
            return scalar
        array = f.rng.choice(arrays)
        rank = len(array.extents)
        chosen = _shuffle(f, point * rank if len(point) < rank else point, 0.3)[
            :rank
        ]
        return array[tuple(make_subscript(i, point) for i in chosen)]

    def emit_loop_tree(outer: Counters) -> None:
        first = f.rng.choice([*map(Index.convert, (0, 0, 0, 1)), *outer])
        end = f.rng.choice([*sizes, *sizes, *outer])
        with f.open_loop(first, end) as i:
            point = (*outer, i)
            for _ in range(f.rng.choice([1, 1, 2, 2, 3])):
                if f.flip_coin([0.8, 0.4, 0][len(outer)]):
                    emit_loop_tree(point)
                    continue
                with ExitStack() as scope:
                    _maybe_open_condition(f, scope, point)
                    target = make_element(point)
                    terms = [
                        make_element(point) for _ in range(f.rng.randint(1, 2))
                    ]
                    terms += [target] * f.flip_coin(0.4)
                    f.emit(f"{target} = {f.make_value(*terms)};")

    emit_loop_tree(())
    f.emit_print(scalar)


def emit_reduction(f: Function) -> None:
    sizes = _make_sizes(f, [1, 1, 2, 3])
    a, b, out = (f.make_array(len(sizes)) for _ in range(3))
    kinds = ["+", "+", "+", "-", "*", "<", ">", "count", "arg"]
    kinds += ["norm"] if f.is_real else list("^|&")
    chosen = f.rng.choices(kinds, k=f.rng.choice([1, 1, 2, 3]))
    totals = [
        f.declare_result("0", "long")
        if kind == "count"
        else f.declare_result(f.make_constant())
        for kind in chosen
    ]
    index = f.declare_result("0", f.index)
    with f.open_nest(sizes) as point:
        if f.flip_coin(0.3):
            f.emit(f"{out[point]} = {f.make_value(a[point], b[point])};")
        for kind, total in zip(chosen, totals):
            term = f.rng.choice(
                [
                    a[point],
                    f.apply(a[point], "*", b[point]),
                    f.make_value(a[point], b[point]),
                ]
            )
            with ExitStack() as scope:
                _maybe_open_condition(f, scope, point, b[point])
                if kind == "count":
                    f.emit(f"{total} += {a[point]} < {b[point]};")
                elif kind == "arg":
                    test = f.rng.choice(["<", ">", "<=", ">="])
                    with f.open_block(f"if ({term} {test} {total})"):
                        f.emit(f"{total} = {term};", f"{index} = {point[0]};")
                elif kind == "norm":
                    size = f"{f.get_math_name('fabs')}({term})"
                    f.emit(
                        f"{total} = {f.get_math_name('fmax')}({total}, {size});"
                    )
                else:
                    f.emit_update(total, term, kind)
                    if f.flip_coin(0.3):
                        f.emit_update(total, b[point], kind)
    for name in [*totals, index]:
        f.emit_print(name)


def emit_gather(f: Function) -> None:
    n, length = f.make_size(1), f.make_size(1)
    a, b = f.make_array(1), f.make_array(1)
    with f.open_loop(0, n) as i:
        index = f.rng.choice([(i + 3) % length, i // 3, (i * 5) % n])
        if f.flip_coin(0.6):
            table = f.make_table(n.high, "FILL_RANDOM", length.high)
            index = Index(f"{table}[{i}]", 0, length.high - 1)
        source = a if f.flip_coin(0.1) else b
        f.emit(f"{a[i]} = {f.make_value(source[index], b[i])};")


def emit_sparse_rows(f: Function) -> None:
    rows, columns = f.make_size(2, maximum=300), f.make_size(1)
    values, x, y = f.make_array(1), f.make_array(1), f.make_array(1)
    entries = rows.high * 8
    starts = f.make_table(rows.high + 1, "FILL_RISING", entries)
    column = f.make_table(entries, "FILL_RANDOM", columns.high)
    with f.open_loop(0, rows) as i:
        f.emit(f"{f.element} sum = 0;")
        first, end = (
            Index(f"({f.index}){starts}[{row}]", 0, entries - 1)
            for row in (i, i + 1)
        )
        with f.open_loop(first, end, regular=True) as k:
            source = y if f.flip_coin(0.1) else x
            index = Index(f"{column}[{k}]", 0, columns.high - 1)
            f.emit_update("sum", f.apply(values[k], "*", source[index]))
        f.emit(f"{y[i]} = sum;")


def emit_scatter(f: Function) -> None:
    n, bins = f.make_size(1), f.make_size(2, maximum=200)
    a, b = f.make_array(1), f.make_array(1)
    table = f.make_table(n.high, "FILL_RANDOM", bins.high)
    with f.open_loop(0, n) as i:
        entry = a[Index(f"{table}[{i}]", 0, bins.high - 1)]
        if f.flip_coin(0.2):
            f.emit(f"{entry} = {f.make_value(b[i])};")
        else:
            operator = f.rng.choice("++++<>*")
            f.emit_update(entry, f.rng.choice(["1", b[i]]), operator)
        if f.flip_coin(0.4):
            with ExitStack() as scope:
                _maybe_open_condition(f, scope, (i,), b[i])
                half = Index(f"{table}[{i}] / 2", 0, bins.high - 1)
                f.emit_update(a[half], f.make_value(b[i]), f.rng.choice("+-"))


def emit_opaque_body(f: Function) -> None:
    sizes = _make_sizes(f, [1, 2])
    a, b = f.make_array(len(sizes)), f.make_array(len(sizes))
    last = f.declare_result("0")
    kind = f.rng.randrange(5)
    shared_scratch = f.flip_coin(0.5)
    if shared_scratch:
        f.emit(f"{f.element} scratch[4];")
    with f.open_nest(sizes) as point:
        f.emit(f"{f.element} t = {b[point]};")
        if kind == 0:
            condition = "t > -0.5 && t < 2" if f.is_real else "t & 3"
            with f.open_block(
                f"for (int step = 0; step < 9 && ({condition}); step++)"
            ):
                f.emit(f"t = {f.make_value('t', a[point])};")
        elif kind == 1:
            helper, type_name = f"{f.name}_helper", f.element
            inline = f.rng.choice(["", "NOINLINE "])
            f.declarations.append(
                f"{inline}static {type_name} "
                f"{helper}({type_name} x, {type_name} y) "
                f"{{ return x < y ? {f.combine('x', 'y')} : y; }}"
            )
            f.emit(f"t = {helper}(t, {a[point]});")
        elif kind == 2:
            if not shared_scratch:
                f.emit(f"{f.element} scratch[4];")
            with f.open_block("for (int k = 0; k < 4; k++)"):
                f.emit(f"scratch[k] = {f.make_value('t', f'({f.element})k')};")
            value = f.make_value("scratch[1]", f"scratch[{point[-1]} % 4]")
            f.emit(f"t = {value};")
        elif kind == 3:
            with f.open_block(f"switch ({point[0]} % 4)"):
                f.emit(f"case 0: t = {f.make_value('t', a[point])}; break;")
                f.emit("case 1: continue;")
                f.emit(f"case 2: t = {f.make_value('t', 't')};")
        else:
            limit = point[0].high + (-1 if f.flip_coin(0.1) else 1)
            f.parameters.append((f"{f.index} limit", f"opaque({limit})"))
            f.emit(f"if ({point[0]} > limit) exit(3);")
        f.emit(f"{a[point]} = t;")
        if f.flip_coin(0.4):
            guard = f"if ({f.make_condition(point, 't')}) " * f.flip_coin(0.4)
            f.emit(f"{guard}{last} = t;")
    f.emit_print(last)


def emit_row_copy(f: Function) -> None:
    rows, width = f.make_size(2), f.make_size(2)
    a, b = f.make_array(2, "flat"), f.make_array(2, "flat")
    f.is_annotated_parallel = True
    size = f"{width} * sizeof({f.element})"
    with f.open_loop(0, rows) as i:
        if f.flip_coin(0.5):
            f.emit(f"memcpy(&{a[i, 0]}, &{b[i, 0]}, {size});")
        else:
            f.emit(f"memset(&{a[i, 0]}, 0, {size});")
        with f.open_loop(0, width) as j:
            f.emit(f"{b[i, j]} = {f.make_value(a[i, j], b[i, j])};")


def emit_openmp(f: Function) -> None:
    sizes = _make_sizes(f, [1, 2, 3])
    a, b = f.make_array(len(sizes)), f.make_array(len(sizes))
    f.is_annotated_parallel = True
    count = f.declare_result("0", "long")
    clauses = f.rng.choice(["", " schedule(dynamic)", " simd"])
    shared = f.rng.randint(1, len(sizes))
    clauses += f" collapse({shared}) reduction(+ : {count})"
    f.emit(f"#pragma omp parallel for{clauses}")
    with (
        f.open_nest(sizes[:shared], f.rng.randint(0, 1), regular=True) as outer,
        f.open_nest(sizes[shared:]) as rest,
    ):
        point = (*outer, *rest)
        f.emit(f"{a[point]} = {f.make_value(a[point], b[_shift(f, point)])};")
        if f.flip_coin(0.5):
            f.emit(f"{count} += {a[point]} < {b[point]};")
    f.emit_print(count)


PATTERNS: dict[Callable[[Function], None], int] = {
    emit_pointwise: 4,
    emit_near_miss: 3,
    emit_stencil: 4,
    emit_contraction: 4,
    emit_matrix_vector: 2,
    emit_recurrence: 3,
    emit_line_solve: 1,
    emit_factorisation: 2,
    emit_affine: 5,
    emit_reduction: 4,
    emit_gather: 2,
    emit_sparse_rows: 1,
    emit_scatter: 1,
    emit_opaque_body: 3,
    emit_row_copy: 1,
    emit_openmp: 2,
}
