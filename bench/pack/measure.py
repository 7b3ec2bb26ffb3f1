"""Runs one packed program, checks what it prints and takes its times."""

import fnmatch
import hashlib
import json
import os
import re
import signal
import statistics
import subprocess
import tempfile
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pack.manifest import Program

NUMBER = re.compile(r"([-+]?\d+\.\d+(?:[eE][-+]?\d+)?)")
FLOOR = re.compile(r"^floor: (\d+) operations, (\d+) bytes$", re.MULTILINE)
# An H100's peak rates, which give the roofline time in `floor ms`.
OPERATIONS_PER_SECOND = 60e12
BYTES_PER_SECOND = 3e12


class Failure(Exception):
    pass


@dataclass
class Run:
    seconds: float
    output: str
    stats: dict[str, Any] = field(default_factory=dict)


@dataclass
class Result:
    program: Program
    passed: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    values: dict[str, float] = field(default_factory=dict)
    regions: list[dict[str, Any]] = field(default_factory=list)


def _is_same_line(expected: str, actual: str, tolerance: float) -> bool:
    if expected == actual or not tolerance:
        return expected == actual
    expected_items, actual_items = (
        NUMBER.split(" ".join(s.split())) for s in (expected, actual)
    )
    if expected_items[::2] != actual_items[::2]:
        return False
    pairs = zip(
        map(float, expected_items[1::2]), map(float, actual_items[1::2])
    )
    return all(abs(a - b) <= tolerance * max(1, abs(a)) for a, b in pairs)


class Bench:
    """The builds of one program in a pack."""

    def __init__(
        self,
        pack: Path,
        program: Program,
        cache: dict[str, Any],
        time_limit: float,
    ):
        self.result = Result(program)
        self._program = program
        self._pack = pack
        self._directory = pack / "programs" / program.name
        self._cache = cache
        self._time_limit = time_limit

    def _run(self, build: str, mode: str = "auto", stats: bool = False) -> Run:
        program = self._program
        if not (self._directory / build).exists():
            raise Failure(f"the {build} build failed")
        libraries = [os.environ.get("LD_LIBRARY_PATH"), f"{self._pack}/lib"]
        variables = {
            "POLYLIFT_OFFLOAD": mode,
            "LD_LIBRARY_PATH": ":".join(filter(None, libraries)),
        }
        with tempfile.NamedTemporaryFile("r") as stats_file:
            if stats:
                variables["POLYLIFT_STATS"] = stats_file.name
            start = time.perf_counter()
            child = subprocess.Popen(
                [*program.launcher, f"./{build}", *program.arguments],
                cwd=self._directory,
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                errors="backslashreplace",
                process_group=0,
            )
            try:
                output, errors = child.communicate(timeout=self._time_limit)
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGKILL)
                child.communicate()
                raise Failure(f"{build} timed out") from None
            seconds = time.perf_counter() - start
            if child.returncode:
                tail = (errors or output)[-400:].strip()
                raise Failure(f"{build} exits with {child.returncode}: {tail}")
            recorded = Path(stats_file.name).read_text()
        return Run(seconds, output + errors, json.loads(recorded or "{}"))

    def _get_cache_key(self, build: str) -> str:
        digest = hashlib.sha256(repr(self._program.arguments).encode())
        for name in [build] + [Path(p).name for p in self._program.inputs]:
            if (self._directory / name).exists():
                digest.update((self._directory / name).read_bytes())
        return digest.hexdigest()

    def _run_median(self, build: str, repeats: int) -> Run:
        runs = [self._run(build) for _ in range(repeats)]
        return sorted(runs, key=lambda run: run.seconds)[repeats // 2]

    def get_baseline(
        self, build: str, repeats: int, may_run: bool
    ) -> Run | None:
        """Returns a timed run of a build without PolyLift, cached if known."""
        key = self._get_cache_key(build)
        if key not in self._cache and may_run:
            self._cache[key] = asdict(self._run_median(build, repeats))
        return Run(**self._cache[key]) if key in self._cache else None

    def _compare(self, expected: Run, actual: Run, name: str) -> None:
        varying = filter(None, [self._program.ignore, self._program.timer])
        ignore = "|".join(f"(?:{pattern})" for pattern in varying)
        expected_items, actual_items = (
            [
                line
                for line in run.output.splitlines()
                if not (ignore and re.search(ignore, line))
            ]
            for run in (expected, actual)
        )
        for a, b in zip(
            expected_items + ["(the end)"], actual_items + ["(the end)"]
        ):
            if not _is_same_line(a, b, self._program.tolerance):
                raise Failure(f"{name} prints {b[:80]!r}, baseline {a[:80]!r}")

    def _select_regions(self, run: Run) -> list[dict[str, Any]]:
        """Returns the regions that match `functions`; checks `must_launch`."""
        self.result.regions = regions = [
            region
            for region in run.stats.get("regions", [])
            if fnmatch.fnmatchcase(region["function"], self._program.functions)
        ]
        launches = sum(region["launches"] for region in regions)
        self.result.values["launches"] = launches
        if self._program.must_launch and not launches:
            raise Failure("launches no kernel")
        return regions

    def _parse_timer(self, run: Run) -> float | None:
        if not self._program.timer:
            return None
        found = re.search(self._program.timer, run.output, re.MULTILINE)
        if not found:
            raise Failure(f"no output matches timer {self._program.timer}")
        return float(found[1])

    def check_output(self) -> None:
        run = self._run("offloaded", "always", stats=True)
        cached = self.get_baseline("plain", 1, may_run=False)
        self._compare(cached or self._run("plain"), run, "offloaded")
        self._select_regions(run)

    def check_verify(self) -> None:
        self._select_regions(self._run("offloaded", "verify", stats=True))

    def _measure_regions(self) -> dict[str, float]:
        run = self._run("offloaded", "always", stats=True)
        regions = self._select_regions(run)
        device, transfer, jit = (
            sum(region[f"{part}_seconds"] for region in regions)
            for part in ("kernel", "transfer", "jit")
        )
        timer = self._parse_timer(run)
        region_seconds = device + transfer if timer is None else timer - jit
        if timer is not None:
            # The first region to use the device pays for starting the driver.
            users = [event["region"] for event in run.stats["timeline"]]
            first = next((index for index in users if index >= 0), None)
            if first is not None and run.stats["regions"][first] in regions:
                region_seconds -= run.stats["startup_seconds"]
        times = {
            "device ms": 1e3 * device,
            "transfer ms": 1e3 * transfer,
            "region ms": 1e3 * region_seconds,
        }
        if match := FLOOR.search(run.output):
            computing = int(match[1]) / OPERATIONS_PER_SECOND
            floor = max(computing, int(match[2]) / BYTES_PER_SECOND)
            times |= {"floor ms": 1e3 * floor, "device/floor": device / floor}
        return times

    def time_regions(self, repeats: int) -> None:
        samples = [self._measure_regions() for _ in range(repeats)]
        values = self.result.values
        for name in samples[0]:
            values[name] = statistics.median(s[name] for s in samples)
        if self._program.reference_ms and values["device ms"]:
            values["reference ms"] = self._program.reference_ms
            values["ref/device"] = values["reference ms"] / values["device ms"]

    def time_process(self, repeats: int, run_baselines: bool) -> None:
        values = self.result.values
        offloaded = self._run_median("offloaded", repeats)
        offloaded_timer = self._parse_timer(offloaded)
        values["process s"] = offloaded.seconds
        if offloaded_timer:
            values["timer s"] = offloaded_timer
        baselines = ["plain"] if self._program.time_plain else []
        for build in [*baselines, *self._program.yardsticks]:
            other = self.get_baseline(build, repeats, run_baselines)
            if not other:
                continue
            values[f"{build} s"] = other.seconds
            values[f"{build}/process"] = other.seconds / offloaded.seconds
            other_timer = self._parse_timer(other)
            if other_timer and offloaded_timer:
                values[f"{build}/timer"] = other_timer / offloaded_timer
            if build == "plain":
                self._compare(other, offloaded, "offloaded")
