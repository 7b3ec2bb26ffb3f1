"""Reads the statistics and the build log, and joins them by source line."""

import json
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

MAX_INPUT_BYTES = 256 << 20
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
REMARK = re.compile(
    r"(.+?):(\d+):\d+: remark: (.*) \[-Rpass(-missed|-analysis|)=polylift\]"
)
REMARK_KINDS = {"": "offloaded", "-missed": "missed", "-analysis": "analysis"}


class InputError(Exception):
    pass


@dataclass
class Nest:
    """The remarks and statistics of one source line."""

    file: str
    line: int
    function: str = ""
    remarks: list[tuple[str, str]] = field(default_factory=list)
    device_runs: float = 0
    cpu_runs: float = 0
    launches: float = 0
    kernel_seconds: float = 0
    transfer_seconds: float = 0
    jit_seconds: float = 0
    bytes_moved: float = 0
    cpu_reasons: dict[str, float] = field(default_factory=dict)

    @property
    def location(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def seconds(self) -> float:
        return self.kernel_seconds + self.transfer_seconds + self.jit_seconds

    def get_remarks(self, kind: str) -> list[str]:
        return [text for each, text in self.remarks if each == kind]


@dataclass
class Event:
    kind: str
    start: float
    seconds: float
    nest: Nest | None


@dataclass
class WriteBack:
    cause: str
    count: float
    bytes_moved: float


@dataclass
class Profile:
    mode: str
    launches: float
    kernel_seconds: float
    transfer_seconds: float
    startup_seconds: float
    bytes_moved: float
    nests: list[Nest] = field(default_factory=list)
    write_backs: list[WriteBack] = field(default_factory=list)
    timeline: list[Event] = field(default_factory=list)


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_INPUT_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(text) > MAX_INPUT_BYTES:
        raise InputError(f"{path}: larger than {MAX_INPUT_BYTES >> 20} MiB")
    return text


class _Record:
    """A JSON object, whose fields are checked as they are read."""

    def __init__(self, value: Any):
        if not isinstance(value, dict):
            raise InputError(f"expected an object, not {str(value)[:20]}")
        self._fields = value

    def _get_field(self, key: str, kind: Any, type_name: str) -> Any:
        if not isinstance(self._fields.get(key), kind):
            raise InputError(f'"{key}" is missing or is not {type_name}')
        return self._fields[key]

    def get_number(self, key: str, minimum: float = 0) -> float:
        value = float(self._get_field(key, int | float, "a number"))
        if not minimum <= value < math.inf:
            raise InputError(
                f'"{key}" is {value}; expected a finite number '
                f"of at least {minimum}"
            )
        return value

    def get_string(self, key: str) -> str:
        value = self._get_field(key, str, "a string")
        return str(value.encode(errors="replace").decode())

    def has_field(self, key: str) -> bool:
        return key in self._fields

    def get_records(self, key: str) -> list["_Record"]:
        return list(map(_Record, self._get_field(key, list, "a list")))

    def sum_transferred_bytes(self) -> float:
        return sum(map(self.get_number, ["bytes_to_device", "bytes_to_host"]))


Nests = dict[tuple[str, int], Nest]


def _get_or_add_nest(nests: Nests, file: str, line: int) -> Nest:
    key = (os.path.normpath(file), line)
    return nests.setdefault(key, Nest(*key))


def _add_region(nests: Nests, region: _Record) -> Nest:
    """Sums the statistics of a nest's inlined and instantiated copies."""
    file, line = region.get_string("file"), int(region.get_number("line"))
    nest = _get_or_add_nest(nests, file, line)
    nest.function = region.get_string("function")
    nest.device_runs += region.get_number("device_runs")
    nest.cpu_runs += region.get_number("cpu_runs")
    nest.launches += region.get_number("launches")
    nest.kernel_seconds += region.get_number("kernel_seconds")
    nest.transfer_seconds += region.get_number("transfer_seconds")
    nest.jit_seconds += region.get_number("jit_seconds")
    nest.bytes_moved += region.sum_transferred_bytes()
    for each in region.get_records("cpu_reasons"):
        reason, runs = each.get_string("reason"), each.get_number("runs")
        # Files from release 0.1.0 have no tags.
        if each.has_field("tag"):
            reason += f" [{each.get_string('tag')}]"
        nest.cpu_reasons[reason] = nest.cpu_reasons.get(reason, 0) + runs
    return nest


def _parse_profile(stats: _Record, nests: Nests) -> Profile:
    profile = Profile(
        launches=stats.get_number("launches"),
        mode=stats.get_string("mode"),
        kernel_seconds=stats.get_number("device_seconds"),
        transfer_seconds=stats.get_number("transfer_seconds"),
        startup_seconds=stats.get_number("startup_seconds"),
        bytes_moved=stats.sum_transferred_bytes(),
    )
    regions = [_add_region(nests, r) for r in stats.get_records("regions")]
    for each in stats.get_records("write_backs"):
        counts = each.get_number("count"), each.get_number("bytes")
        profile.write_backs.append(WriteBack(each.get_string("cause"), *counts))
    profile.write_backs.sort(key=lambda each: -each.bytes_moved)
    for each in stats.get_records("timeline"):
        index = int(each.get_number("region", minimum=-1))
        if index >= len(regions):
            raise InputError(f"the timeline names region {index}, not listed")
        times = each.get_number("start"), each.get_number("seconds")
        nest = regions[index] if index >= 0 else None
        profile.timeline.append(Event(each.get_string("kind"), *times, nest))
    return profile


def _match_recorded_file(file: str, recorded: list[str]) -> str:
    """Clang may shorten a path; flang gives it whole, less its first slash."""
    file = os.path.normpath(file)
    if file in recorded:
        return file
    for name in recorded:
        if f"/{name}".endswith(f"/{file}") or file.endswith(f"/{name}"):
            return name
    lacks_slash = not os.path.exists(file) and os.path.exists(f"/{file}")
    return f"/{file}" if lacks_slash else file


def _add_remarks(nests: Nests, log: Path, recorded: list[str]) -> None:
    lines = COLOUR.sub("", read_text(log)).split("\n")
    found = [REMARK.fullmatch(line) for line in lines if "remark: " in line]
    if not any(found):
        raise InputError(
            f"{log}: holds no remark of PolyLift's; build with "
            "-Rpass=polylift -Rpass-missed=polylift and keep standard error"
        )
    remarks = [match.groups() for match in found if match]
    files = {remark[0] for remark in remarks}
    names = {file: _match_recorded_file(file, recorded) for file in files}
    for file, line, text, kind in remarks:
        # The link prints the final remark of a deferred loop, unless it has
        # offloaded an enclosing loop.
        if text.endswith("[DeferredToLink]"):
            continue
        nest = _get_or_add_nest(nests, names[file], int(line))
        if (REMARK_KINDS[kind], text) not in nest.remarks:
            nest.remarks.append((REMARK_KINDS[kind], text))


def load_profile(statistics: Path, logs: Sequence[Path]) -> Profile:
    nests: Nests = {}
    text = read_text(statistics)
    try:
        profile = _parse_profile(_Record(json.loads(text)), nests)
    except (InputError, ValueError, OverflowError, RecursionError) as error:
        problem = f"not a POLYLIFT_STATS file: {error}"
        raise InputError(f"{statistics}: {problem}") from None
    executed = list(nests.values())
    for log in logs:
        _add_remarks(nests, log, sorted({nest.file for nest in executed}))
    has_offload_remark = any(n.get_remarks("offloaded") for n in nests.values())
    if executed and has_offload_remark and not any(n.remarks for n in executed):
        raise InputError(
            f"the remarks are of another build than {statistics}: none is for "
            f"{executed[0].location} or any other nest that ran"
        )
    profile.nests = sorted(
        nests.values(), key=lambda n: (-n.seconds, -n.cpu_runs, n.file, n.line)
    )
    return profile
