"""Parses the comments that say what a whole-program test expects.

Each of these is a whole line of the first source file (`!` in Fortran):

  // flags: -fopenmp      added to both builds
  // arguments: 3 4       passed to both programs
  // environment: A=1     set for both programs
  // modes: never always  values of POLYLIFT_OFFLOAD, in place of the defaults
  // expect: cpu          no kernel may launch under `always`
  // expect: rollback     kernels launch, but no invocation keeps their results
  // expect: offload      the test must have a `must offload` marker

A marker ends the line of a loop, or is the whole line before it:

  // must offload          the loop runs on the device as one region
  // must stay on the CPU  no region that starts there runs on the device

`must offload in HEADER` stands for any loop of that header, such as the one in
std::transform. `must offload as panel, contraction` also requires a launch of
each of those kernel variants. The markers of included files do not count.
"""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

Region = dict[str, Any]


class Launch(NamedTuple):
    file: str
    line_number: int
    variant: str


MARKER = re.compile(
    r"(?://|!)(?: .*)? must (?:stay on the CPU|(?P<offload>offload)"
    r"(?: in (?P<header>\S+\.h))?(?: as (?P<variants>[a-z, ]+))?)$"
)
DIRECTIVE = re.compile(r"\s*(#\s*pragma|!\$omp)", re.IGNORECASE)


class Failure(Exception):
    """A build failed, or a run did not meet an expectation."""


@dataclass(frozen=True)
class Marker:
    file_name: str
    # The loop's line, then the lines of its directives. Empty for a header.
    line_numbers: list[int]
    must_offload: bool
    variants: set[str]

    def __str__(self) -> str:
        return ":".join([self.file_name, *map(str, self.line_numbers[:1])])

    def matches(self, file: str, line_number: int) -> bool:
        is_same_line = line_number in self.line_numbers or not self.line_numbers
        return Path(file).name == self.file_name and is_same_line

    def check_regions(self, regions: list[Region]) -> None:
        matching = [r for r in regions if self.matches(r["file"], r["line"])]
        is_offloaded = any(region["device_runs"] for region in matching)
        if is_offloaded and not self.must_offload:
            raise Failure(f"{self} ran on the device; expected the CPU")
        if self.must_offload and not is_offloaded:
            summary = "".join(
                f"\n{Path(r['file']).name}:{r['line']}: {r['device_runs']} "
                f"device runs, CPU reasons {r['cpu_reasons']}"
                for r in regions
            )
            raise Failure(f"{self} did not run on the device{summary}")

    def check_variants(self, launches: list[Launch]) -> None:
        launched = {
            launch.variant
            for launch in launches
            if self.matches(launch.file, launch.line_number)
        }
        if missing := self.variants - launched:
            raise Failure(
                f"{self} launched the variants {sorted(launched)}; "
                f"expected also {sorted(missing)}"
            )


def _find_markers(source: Path) -> Iterator[Marker]:
    lines = ["", *source.read_text().splitlines()]
    for number, line in enumerate(lines):
        match = MARKER.search(line)
        if not match:
            continue
        variants = set(re.findall(r"\w+", match["variants"] or ""))
        if match["header"]:
            yield Marker(match["header"], [], True, variants)
        else:
            is_whole_line = not line[: match.start()].strip()
            loop = number + 1 if is_whole_line else number
            # A directive's region is located at the directive.
            earlier = range(max(number - 2, 0), number)
            directives = [n for n in earlier if DIRECTIVE.match(lines[n])]
            line_numbers = [loop, *directives]
            must_offload = bool(match["offload"])
            yield Marker(source.name, line_numbers, must_offload, variants)


class Expectations:
    def __init__(self, sources: list[Path]):
        self._text = sources[0].read_text()
        self.flags = self._get_words("flags")
        self.arguments = self._get_words("arguments")
        self.variables = dict(
            word.split("=", 1) for word in self._get_words("environment")
        )
        self.modes = self._get_words("modes")
        expect = " ".join(self._get_words("expect"))
        if expect not in ("", "offload", "rollback", "cpu"):
            raise Failure(
                f"expect is '{expect}'; expected offload, rollback or cpu"
            )
        self.must_roll_back = expect == "rollback"
        self.forbids_launches = expect == "cpu"
        self.markers = [m for source in sources for m in _find_markers(source)]
        has_offload_marker = any(m.must_offload for m in self.markers)
        if expect == "offload" and not has_offload_marker:
            raise Failure("`expect: offload` needs a `must offload` marker")

    def _get_words(self, name: str) -> list[str]:
        pattern = rf"^(?://|!) {name}: *(.*?)\s*$"
        match = re.search(pattern, self._text, re.MULTILINE)
        return shlex.split(match[1]) if match else []

    def needs_statistics(self) -> bool:
        return any([self.forbids_launches, self.must_roll_back, self.markers])

    def needs_variants(self) -> bool:
        return any(marker.variants for marker in self.markers)

    def check_regions(self, regions: list[Region]) -> None:
        launch_count = sum(region["launches"] for region in regions)
        if self.forbids_launches and launch_count:
            raise Failure(f"{launch_count} kernels launched; expected none")
        device_run_count = sum(region["device_runs"] for region in regions)
        if self.must_roll_back and (device_run_count or not launch_count):
            raise Failure(
                f"{launch_count} kernels launched in {device_run_count} device "
                "runs; expected launches that are all rolled back"
            )
        for marker in self.markers:
            marker.check_regions(regions)
