"""The `ordered` family: loops whose result depends on the order of their
iterations. Each function here returns the body of a C function that takes the
buffers `a`, `b` and `c` and the trip count `n`. Some loops are serial."""

import random
from collections.abc import Callable

from generator.c_program import (
    BUFFERS,
    choose_c_flags,
    make_buffer_frame,
    make_host_step,
    make_prelude,
)
from generator.program import RandomProgram, Step, indent_lines, split_lines

TRIP_COUNTS = [0, 1, 2, 17, 255, 256, 257, 700, 1500, 4097, 9000]
# Each buffer has this many elements for each iteration.
ELEMENTS_PER_ITERATION = 4
MARGIN = 64


def _make_condition(rng: random.Random, index: str = "i") -> str:
    return rng.choice(
        [
            f"b[{index}] > c[{index}]",
            f"b[{index}] < c[{index} + 1] && c[{index}] > c[0]",
            f"a[{index}] > b[{index}]",
            f"b[{index}] > b[1] || c[{index}] == c[{index} + 1]",
        ]
    )


def _make_term(rng: random.Random, index: str = "i") -> str:
    return rng.choice(
        [f"b[{index}]", f"b[{index}] * c[{index}]", f"(c[{index}] - 3)", "3"]
    )


def _make_loop(rng: random.Random) -> str:
    """Returns loop headers that give `i` values below `n`."""
    return rng.choice(
        [
            "for (int i = 0; i < n; i++)",
            "for (long i = 0; i < n; i++)",
            "for (unsigned i = 1; i < n; i++)",
            "for (int i = n - 1; i >= 0; i--)",
            "for (int i = 2; i < n; i += 3)",
            "for (int r = 0; r < n / 19; r++) "
            "for (int i = 19 * r; i < 19 * r + 19; i++)",
            "for (int r = 0, m = opaque(23); r < n / 23; r++) "
            "for (int s = 0, i = r * m; s < m; s++, i++)",
            "for (int r = 0; r < n / 40; r++) for (int i = 0; i <= r; i++)",
        ]
    )


def _make_variable(rng: random.Random, kind: str, initial: str) -> list[str]:
    """Returns a declaration, and the variable in a register or in memory."""
    if rng.random() < 0.6:
        return [f"{kind} v = {initial};", "v"]
    return [f"static {kind} cell[2]; cell[1] = {initial};", "cell[1]"]


def make_generator(rng: random.Random) -> str:
    kind, step = rng.choice(
        [
            ("uint64_t", "@ = @ * 6364136223846793005u + 1442695040888963407u"),
            ("uint64_t", "@ = (@ * 25214903917u + 11) & 0xffffffffffff"),
            ("uint32_t", "@ = @ * 1664525 + (uint32_t)n"),
            ("uint32_t", "@ = (@ * 1103515245 + 12345) % 2147483648u"),
            ("uint32_t", "@ = (uint64_t)@ * 48271 % 2147483647"),
            ("uint16_t", "@ = @ * 25173u + 13849"),
            ("long", "@ = (@ * 9301 + 49297) % 233280"),
            ("int", "@ = 16807 * (@ % 127773) - 2836 * (@ / 127773), "
                    "@ += @ < 0 ? 2147483647 : 0"),
            ("double", "@ = @ * 69069 + 1, "
                       "@ -= 0x1p32 * (double)(long)(@ * 0x1p-32)"),
            ("uint32_t", "@ = (@ * 1664525 + 1013904223) % 1000003"),
            ("uint64_t", "@ ^= @ << 13, @ ^= @ >> 7"),
            ("long", "@ = @ == 77 ? 5 : (@ * 141 + 28411) % 134456"),
        ]
    )  # fmt: skip
    seed = f"opaque({rng.choice([0, 1, 77, 12345, 2000000011])})"
    declaration, state = _make_variable(rng, kind, seed)
    step = step.replace("@", state)
    draw = f"(element)((uint64_t){state} % 1000)"
    body = rng.choice(
        [
            f"{step}; a[i] = {draw};",
            f"a[i] += {draw}; {step};",
            f"{step}; a[i] = {draw}; {step}; c[i] = {draw} + b[i];",
            f"{step}; if ({draw} < 400) total += {draw} * b[i];",
            f"{step}; if ({draw} < 400) a[count++] = b[i];",
            f"{step}; c[1] = {draw}; if ({draw} < 40) a[2] = b[i];",
            f"if ({_make_condition(rng)}) {step}; a[i] = {draw};",
        ]
    )
    return f"""
        {declaration}
        element total = 0;
        int count = 0;
        {_make_loop(rng)} {{ {body} }}
        SHOW({state}), SHOW(total), SHOW(count);"""


def make_scan(rng: random.Random) -> str:
    declaration, total = _make_variable(rng, "element", "b[0]")
    update, second = (
        rng.choice(["", "", f"if ({_make_condition(rng)}) "])
        + f"{total} {rng.choice('++++-')}= {_make_term(rng)};"
        for _ in range(2)
    )
    body = rng.choice(
        [
            f"{update} a[i] = {total};",
            f"a[i] = {total} * c[i]; {update}",
            f"{update} a[i] = {total}; {second} c[i] = {total};",
            f"{update} if ({total} > b[i]) a[i] = {total};",
            f"c[i] = b[i] * 2; {update} a[i] = {total};",
            f"{update} c[i + 1] = {total};",
            f"{update} a[i] = {total}; if (b[i] > c[i]) {total} = 0;",
        ]
    )
    return f"""
        {declaration}
        {_make_loop(rng)} {{ {body} }}
        SHOW({total});"""


def make_scan_in_place(rng: random.Random) -> str:
    body = rng.choice(
        [
            "a[i + 1] += a[i];",
            "a[i] += a[i + 1];",
            f"a[i + 1] = a[i] + {_make_term(rng)};",
            f"a[i + 1] = a[i] + {_make_term(rng)} - {_make_term(rng)};",
            "a[i + 1] = a[i]; a[i + 1] += b[i];",
            "a[i + 1] = a[i] + b[i]; c[i] = a[i] * a[i + 1];",
            "c[i] = a[i] + b[i] * b[i]; a[i + 1] = c[i] + b[i + 1];",
            "a[2 * i + 2] = a[2 * i] + a[2 * i + 1];",
            "a[i + 2] = a[i] + b[i];",
            "a[i + 1] = b[i] - a[i];",
            "a[i + 1] = a[i] + b[i]; a[i] = c[i];",
        ]
    )
    return f"{_make_loop(rng)} {{ {body} }}"


def make_compaction(rng: random.Random) -> str:
    test = _make_condition(rng)
    kind = rng.choice(["int", "int", "long", "unsigned", "size_t"])
    declaration, k = _make_variable(rng, kind, rng.choice(["0", "opaque(3)"]))
    body = rng.choice(
        [
            f"if ({test}) a[{k}++] = b[i];",
            f"if ({test}) a[++{k}] = c[i] * b[i];",
            f"if ({test}) a[{k}++] = a[i];",
            f"if ({test}) a[2 * {k}] = b[i], a[2 * {k} + 1] = i, {k}++;",
            f"a[{k}++] = b[i]; if ({test}) a[{k}++] = c[i];",
            f"if ({test}) a[{k}++] = b[i]; if (c[i] > c[2]) a[{k}++] = c[i];",
            f"if ({test}) a[i] = c[{k}++];",
            f"if ({test}) a[2 * n - {k}++] = b[i];",
            f"if ({test}) *next++ = b[i];",
            f"if ({test}) *--last = b[i]; else *next++ = c[i];",
            f"a[{k}] = b[i]; {k} += {test};",
            f"if ({test}) a[{k}] = b[i], a[{k} + 1] = c[i], {k}++;",
            f"if ({test}) a[{k}++] += b[i];",
        ]
    )
    return f"""
        {declaration}
        element *next = a, *last = a + 3 * n;
        {_make_loop(rng)} {{ {body} }}
        SHOW({k}), SHOW(next - a), SHOW(last - a);"""


def make_search(rng: random.Random) -> str:
    test = rng.choice(
        [
            "b[i] == key",
            "b[i] == key && c[i] > c[0]",
            "b[i] == key || c[i] == key",
            "a[i] == key",
            "b[i] == key || i == 300",
        ]
    )
    leave = rng.choice(
        [
            "break;",
            "{ found = i; break; }",
            "{ found = i, total = c[i]; goto done; }",
            "{ a[0] = c[i], found = 1; break; }",
        ]
    )
    effects = [
        "",
        "",
        "a[i] += b[i] * c[i];",
        "a[i + 1] = c[i];",
        "total += c[i];",
        "count += b[i] > c[i];",
        "last = c[i];",
        "if (c[i] == key) { found = -3; break; }",
        "element t = b[i] + a[i]; a[i] = c[i]; if (t == key) break;",
    ]
    before, after = rng.sample(effects, 2)
    return f"""
        element key = {rng.choice("abb")}[opaque(n * {rng.randrange(7)} / 5)];
        element total = 1, last = 2;
        long found = -1, count = 0;
        {_make_loop(rng)} {{ {before} if ({test}) {leave} {after} }}
        count += 7;
        done: SHOW(found), SHOW(total), SHOW(count), SHOW(last);"""


def make_pair_sums(rng: random.Random) -> str:
    sign = rng.choice("+-")
    update = rng.choice(
        [
            f"a[i] += d; a[j] {sign}= d;",
            f"a[2 * j] {sign}= d * c[j]; a[2 * i + 1] += d; total += d;",
            f"own += d; a[j] {sign}= d;",
            f"total {sign}= d * c[j];",
            "if (d > c[j]) total += d;",
            "total += d; a[i] = total;",
            "a[j] += d * a[i];",
        ]
    )
    skip = rng.choice(["", "if (b[j] > c[i]) continue;"])
    inner = rng.choice(
        ["k = 4 * i; k < 4 * i + length[i]", "k = 3 * i; k < 3 * i + 3"]
    )
    return f"""
        static int length[CAPACITY], neighbour[CAPACITY];
        FILL_RANDOM(length, n, 5);
        FILL_RANDOM(neighbour, 4 * n, {rng.choice(["n", "n", "1 + n / 99"])});
        element total = c[0];
        for (int i = 0; i < n; i++) {{
          element own = 0;
          for (int {inner}; k++) {{
            int j = neighbour[k];
            {skip}
            element d = b[i] - b[j];
            {update}
          }}
          {"a[i] += own;" if "own" in update else ""}
        }}
        SHOW(total);"""


def make_bucket_scatter(rng: random.Random) -> str:
    body = rng.choice(
        [
            "a[offset[key[i]]++] = b[i];",
            "a[--offset[key[i] + 1]] = b[i];",
            "int k = key[i]; a[offset[k]] = b[i]; offset[k] += 1;",
            "if (b[i] > c[i]) a[offset[key[i]]++] = c[i];",
            "a[i] = offset[key[i]]++;",
            "a[i] = offset[key[i]] += 3;",
            "a[i] = offset[key[i]]++ + offset[0];",
        ]
    )
    buckets = rng.choice([1, 7, 300, 5000])
    return f"""
        static int key[CAPACITY];
        static {rng.choice(["int", "unsigned", "long"])} offset[{buckets + 1}];
        memset(offset, 0, sizeof offset);
        FILL_RANDOM(key, n, {buckets});
        for (int i = 0; i < n; i++) offset[key[i] + 1]++;
        for (int i = 0; i < {buckets}; i++) offset[i + 1] += offset[i];
        offset[0] += {rng.choice([0, 0, 0, 1])};
        for (int i = 0; i < n; i++) {{ {body} }}
        SHOW(offset[0]), SHOW(offset[{buckets // 2}]);"""


KINDS: list[Callable[[random.Random], str]] = [
    make_generator,
    make_scan,
    make_scan_in_place,
    make_compaction,
    make_search,
    make_pair_sums,
    make_bucket_scatter,
]


def generate_program(rng: random.Random) -> RandomProgram:
    element = rng.choice(["double", "double", "float", "uint32_t", "uint64_t"])
    trip_count = rng.choice(TRIP_COUNTS + TRIP_COUNTS[4:])
    capacity = ELEMENTS_PER_ITERATION * trip_count + MARGIN
    steps = []
    for n, make_body in enumerate(rng.choices(KINDS, k=3)):
        name = f"{make_body.__name__.removeprefix('make_')}_{n}"
        buffers = rng.sample(BUFFERS, 3)
        if rng.random() < 0.1:
            buffers[rng.choice([1, 2])] = f"{buffers[0]} + {rng.randrange(2)}"
        definitions = [
            f"NOINLINE static void {name}"
            "(element *a, element *b, element *c, int n) {",
            *indent_lines(split_lines(make_body(rng))),
            "}",
        ]
        call = f"{name}({', '.join(buffers)}, opaque({trip_count}));"
        steps.append(Step([call], definitions, name))
        steps.append(make_host_step(rng, capacity))
    frame = make_buffer_frame(
        make_prelude(element, capacity), f"opaque({rng.randint(1, 2)})"
    )
    return RandomProgram(".c", choose_c_flags(rng), frame, steps)
