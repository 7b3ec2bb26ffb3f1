"""Subscripts, and the representations of an array in C.

The generator knows every size, so it knows the range of each subscript. An
array is given its extents once all its subscripts are written, which keeps
every access in bounds however random it is.
"""

import math
import random
from dataclasses import dataclass, field

VIEWS = {
    "flat": 6,
    "fixed": 3,
    "vla": 2,
    "struct": 2,
    "global": 1,
    "fields": 1,
    "rows": 1,
}


@dataclass(frozen=True)
class Index:
    """An integer expression whose value lies from low to high."""

    text: str
    low: int
    high: int

    @staticmethod
    def convert(value: "Index | int") -> "Index":
        if isinstance(value, Index):
            return value
        return Index(str(value), value, value)

    def __str__(self) -> str:
        return self.text

    def parenthesize(self) -> str:
        return f"({self})" if " " in self.text else self.text

    def __add__(self, other: "Index | int") -> "Index":
        if other == 0:
            return self
        if isinstance(other, int) and other < 0:
            return self - -other
        b = Index.convert(other)
        text = f"{self} + {b.parenthesize()}"
        return Index(text, self.low + b.low, self.high + b.high)

    def __sub__(self, other: "Index | int") -> "Index":
        if other == 0:
            return self
        b = Index.convert(other)
        text = f"{self} - {b.parenthesize()}"
        return Index(text, self.low - b.high, self.high - b.low)

    def __mul__(self, operand: int) -> "Index":
        return Index(
            f"{operand} * {self.parenthesize()}",
            self.low * operand,
            self.high * operand,
        )

    def __floordiv__(self, operand: int) -> "Index":
        text = f"{self.parenthesize()} / {operand}"
        return Index(text, self.low // operand, self.high // operand)

    def __mod__(self, operand: "Index") -> "Index":
        return Index(
            f"{self.parenthesize()} % {operand.parenthesize()}",
            0,
            operand.high - 1,
        )


@dataclass
class Binding:
    """How a function accesses an array. `@` stands for the caller's buffer."""

    parameters: list[tuple[str, str]] = field(default_factory=list)
    declarations: list[str] = field(default_factory=list)
    setup: list[str] = field(default_factory=list)
    elements: int = 0


class Array:
    def __init__(self, name: str, element: str, rank: int, view: str):
        self.name = name
        self.element = element
        self.view = view
        self.extents = [1] * rank

    def __getitem__(self, key: Index | int | tuple[Index | int, ...]) -> str:
        given = key if isinstance(key, tuple) else (key,)
        subscripts = [Index.convert(each) for each in given]
        subscripts = [each + max(0, -each.low) for each in subscripts]
        assert len(subscripts) == len(self.extents)
        for d, each in enumerate(subscripts):
            self.extents[d] = max(self.extents[d], each.high + 1)
        if self.view in ("fixed", "vla", "rows"):
            return self.name + "".join(f"[{each}]" for each in subscripts)
        flat = subscripts[0]
        for d, each in enumerate(subscripts[1:], 1):
            extent = self._format_extent(d)
            text = f"{flat.parenthesize()} * {extent} + {each.parenthesize()}"
            flat = Index(text, 0, 0)
        if self.view == "struct":
            return f"{self.name}->data[{flat}]"
        if self.view == "fields":
            return f"{self.name}[{flat}].y"
        return f"{self.name}[{flat}]"

    def _format_extent(self, d: int) -> str:
        if self.view == "struct":
            return f"{self.name}->n{d}"
        return f"{self.name}_n{d}"

    def bind(
        self, rng: random.Random, index: str, may_self_overlap: bool
    ) -> Binding:
        name, element, view = self.name, self.element, self.view
        extents = [n + rng.choice([0, 0, 0, 1, 3]) for n in self.extents]
        binding = Binding(elements=math.prod(extents))
        if may_self_overlap and view in ("flat", "struct", "global", "rows"):
            # Rows that overlap: legal, but no longer independent.
            extents[-1] = max(1, extents[-1] - rng.randint(1, 4))
        sizes = [
            (f"{index} {name}_n{d}", f"opaque({n})")
            for d, n in enumerate(extents[1:], 1)
        ]
        if view == "flat":
            binding.parameters = [(f"{element} *{name}", "@"), *sizes]
        elif view == "fixed":
            rest = "".join(f"[{n}]" for n in extents[1:])
            binding.parameters = [(f"{element} (*{name}){rest}", "(void *)(@)")]
        elif view == "vla":
            rest = "".join(f"[{name}_n{d}]" for d in range(1, len(extents)))
            pointer = (f"{element} (*{name}){rest}", "(void *)(@)")
            binding.parameters = [*sizes, pointer]
        elif view == "fields":
            pointer = (f"struct point *{name}", "(void *)(@)")
            binding.parameters = [pointer, *sizes]
            binding.elements *= 3
        elif view == "struct":
            members = "".join(f" {index} n{d};" for d in range(1, len(extents)))
            values = ", ".join(["@"] + [value for _, value in sizes])
            binding.declarations = [
                f"struct {name} {{ {element} *data;{members} }};"
            ]
            argument = f"&(struct {name}){{{values}}}"
            binding.parameters = [(f"struct {name} *{name}", argument)]
        elif view == "global":
            for declaration, value in [(f"{element} *{name}", "@"), *sizes]:
                binding.declarations.append(f"{declaration};")
                variable = declaration.split()[-1].lstrip("*")
                binding.setup.append(f"{variable} = {value};")
        else:
            self._bind_rows(binding, extents)
        return binding

    def _bind_rows(self, binding: Binding, extents: list[int]) -> None:
        next_level = "(@)"
        for d in range(len(extents) - 1, 0, -1):
            table, count = f"{self.name}_rows{d}", math.prod(extents[:d])
            stars = "*" * (len(extents) - d)
            binding.setup += [
                f"{self.element} {stars}{table}[{count}];",
                f"for (long r = 0; r < opaque({count}); r++)",
                f"  {table}[r] = {next_level} + r * {extents[d]};",
            ]
            next_level = table
        pointer = f"{self.element} {'*' * len(extents)}{self.name}"
        binding.parameters = [(pointer, next_level)]
