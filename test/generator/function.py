"""One function under construction: its loops, arrays and expressions.

Integer values are computed in unsigned types and no float becomes an integer,
so no expression has undefined behaviour. Float constants have few bits, so a
multiply-add of constants is exact whether or not clang folds it.
"""

import random
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from generator.arrays import VIEWS, Array, Index

INDEX_TYPES = {"int": 6, "long": 2, "unsigned": 1, "size_t": 2}
MAX_SIZE_BY_DEPTH = {1: 3000, 2: 70, 3: 20, 4: 9}


def choose_weighted(rng: random.Random, weights: dict[str, int]) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]


class Function:
    def __init__(self, rng: random.Random, name: str, element: str):
        self.rng = rng
        self.name = name
        self.element = element
        self.is_real = element in ("float", "double")
        self.index = choose_weighted(rng, INDEX_TYPES)
        self.lines: list[str] = []
        self.arrays: list[Array] = []
        self.parameters: list[tuple[str, str]] = []
        self.declarations: list[str] = []
        # Statements of the caller, run before each call.
        self.setup: list[str] = []
        # The source says that iterations are independent, so nothing may alias.
        self.is_annotated_parallel = False
        self._view = choose_weighted(rng, VIEWS)
        # Some nests should span several tiles.
        self._scale = 2 if self.flip_coin(0.1) else 1
        self._depth = 1
        self._name_count = 0

    def flip_coin(self, probability: float) -> bool:
        return self.rng.random() < probability

    def make_name(self, prefix: str) -> str:
        self._name_count += 1
        return f"{prefix}{self._name_count}"

    def emit(self, *lines: str) -> None:
        self.lines += ["  " * self._depth + line for line in lines]

    @contextmanager
    def open_block(self, header: str) -> Iterator[None]:
        self.emit(header + " {")
        self._depth += 1
        yield
        self._depth -= 1
        self.emit("}")

    def make_size(self, depth: int, maximum: int | None = None) -> Index:
        """Returns a loop bound for a nest of `depth` loops."""
        value = self.rng.randint(
            3, (maximum or MAX_SIZE_BY_DEPTH[depth]) * self._scale
        )
        if self.flip_coin(0.15):
            return Index.convert(value)
        name = self.make_name("n")
        self.parameters.append((f"{self.index} {name}", f"opaque({value})"))
        return Index(name, value, value)

    def make_array(self, rank: int, view: str | None = None) -> Array:
        view = view or (self._view if self.flip_coin(0.8) else "flat")
        if view == "rows" and rank not in (2, 3):
            view = "flat"
        name = f"{'abcdefghpq'[len(self.arrays)]}{self.name.split('_')[-1]}"
        self.arrays.append(Array(name, self.element, rank, view))
        return self.arrays[-1]

    def make_table(self, count: int, fill: str, bound: int) -> str:
        """Declares `count` integers, which macro `fill` sets below `bound`."""
        name = self.make_name("table")
        kind = self.rng.choice(["int", "int", "unsigned", "long", "short"])
        storage = f"{self.name}_{name}"
        self.declarations.append(f"static {kind} {storage}[{count}];")
        statement = f"{fill}({storage}, {count}, {bound});"
        if self.flip_coin(0.6):
            self.declarations.append(f"static int {storage}_uses;")
            statement = f"if (!{storage}_uses++) {statement}"
        self.setup.append(statement)
        self.parameters.append((f"const {kind} *{name}", storage))
        return name

    @contextmanager
    def open_loop(
        self, first: Index | int, end: Index | int, regular: bool = False
    ) -> Iterator[Index]:
        """Counts over [first, end), upward and operand one if regular."""
        first, end = Index.convert(first), Index.convert(end)
        i = self.make_name("i")
        start = f"for ({self.index} {i} ="
        form = 1.0 if regular else self.rng.random()
        if form < 0.06:
            step = self.rng.randint(2, 3)
            header = f"{start} {first}; {i} < {end}; {i} += {step})"
        elif form < 0.14 and self.index in ("int", "long"):
            header = f"{start} {end - 1}; {i} >= {first}; {i}--)"
        elif form < 0.12:
            header = f"{start} {end}; {i}-- > {first};)"
        elif form < 0.22 and end.low > 0:
            header = f"{start} {first}; {i} <= {end - 1}; {i}++)"
        else:
            header = f"{start} {first}; {i} < {end}; {i}++)"
        with self.open_block(header):
            yield Index(i, first.low, max(first.low, end.high - 1))

    @contextmanager
    def open_nest(
        self, sizes: Sequence[Index], halo: int = 0, regular: bool = False
    ) -> Iterator[tuple[Index, ...]]:
        with ExitStack() as loops:
            counters: list[Index] = []
            for size in sizes:
                first, end = Index.convert(halo), size - halo
                if counters and self.flip_coin(0.06):
                    first = counters[-1]
                elif counters and self.flip_coin(0.06):
                    end = counters[-1] + 1
                loop = self.open_loop(first, end, regular)
                counters.append(loops.enter_context(loop))
            yield tuple(counters)

    def make_constant(self) -> str:
        if not self.is_real:
            return f"{self.rng.choice([1, 2, 3, 7, 255, 40503])}u"
        suffix = "f" if self.element == "float" else ""
        return self.rng.choice(["0.5", "0.25", "0.75", "1.5", "-0.5"]) + suffix

    def make_scalar(self) -> str:
        name = self.make_name("s")
        value = "random_real()" if self.is_real else "random_bits()"
        self.parameters.append((f"{self.element} {name}", value))
        return name

    def get_math_name(self, name: str) -> str:
        return name + ("f" if self.element == "float" else "")

    def apply(self, a: str, operator: str, b: str) -> str:
        if operator in "<>":
            return f"({a} {operator} {b} ? {a} : {b})"
        if self.is_real or self.element in ("uint32_t", "uint64_t"):
            return f"({a} {operator} {b})"
        return f"({self.element})((uint32_t){a} {operator} {b})"

    def divide(self, a: str, b: str) -> str:
        return self.apply(a, "/", b if self.is_real else f"({b} | 1u)")

    def combine(self, a: str, b: str) -> str:
        form = self.rng.random()
        if form < 0.08 and len(a + b) < 100:
            return self.apply(a, self.rng.choice("<>"), b)
        if not self.is_real:
            if form < 0.14:
                return self.apply(a, self.rng.choice("/%"), f"({b} | 1u)")
            if form < 0.2:
                return self.apply(a, ">>", f"({b} & 7)")
            return self.apply(a, self.rng.choice("+++--**^|&"), b)
        if form < 0.14:
            return f"({a} / ({self.get_math_name('fabs')}({b}) + 1))"
        if form < 0.18:
            sqrt, fabs = map(self.get_math_name, ["sqrt", "fabs"])
            return f"({a} + {sqrt}({fabs}({b})))"
        return self.apply(a, self.rng.choice("+++--**"), b)

    def make_value(self, *terms: str) -> str:
        """Returns an expression that uses each of `terms`."""
        pool = list(terms)
        while len(pool) > 1:
            self.rng.shuffle(pool)
            pool.append(self.combine(pool.pop(), pool.pop()))
        if self.flip_coin(0.5):
            operand = (
                self.make_scalar()
                if self.flip_coin(0.4)
                else self.make_constant()
            )
            return self.apply(pool[0], self.rng.choice("**+"), operand)
        return pool[0]

    def make_condition(self, counters: Sequence[Index], *terms: str) -> str:
        i, j = self.rng.choice(counters), self.rng.choice(counters)
        choices = [f"{i} % {self.rng.randint(2, 3)} != 0"]
        choices.append(f"{i} {self.rng.choice(['>', '!='])} {i.high // 2}")
        if i != j:
            choices.append(f"{i} {self.rng.choice(['<', '>=', '!='])} {j}")
        for term in terms:
            choices.append(f"{term} > 0" if self.is_real else f"{term} & 4")
        return self.rng.choice(choices)

    def emit_update(self, target: str, value: str, operator: str = "+") -> None:
        self.emit(f"{target} = {self.apply(target, operator, value)};")

    def declare_result(self, initial: str, kind: str | None = None) -> str:
        """Declares a scalar that is live after the nest."""
        name, kind = self.make_name("r"), kind or self.element
        self.emit(f"{kind} {name} = {initial};")
        return name

    def emit_print(self, name: str) -> None:
        self.emit(f"SHOW({name});")
