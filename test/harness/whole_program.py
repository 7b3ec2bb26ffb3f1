"""Checks that a program built with PolyLift behaves as its baseline does.

Output and exit status must match under `always`, `verify` and `auto`, and
under `auto` with no GPU. These runs have no statistics, which would disable
the guard's fast path; one more run under `always` collects them.
expectations.py lists the comments that change the runs or add checks.
"""

import argparse
import difflib
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import machine
from harness.expectations import Expectations, Failure, Launch, Region

COMPILERS = {
    ".c": ("clang", "polylift-cc"),
    ".cpp": ("clang++", "polylift-c++"),
    ".f90": ("flang", "polylift-fc"),
}


class BaselineFailure(Failure):
    """The baseline build fails or is nondeterministic: a test defect."""


@dataclass(frozen=True)
class Toolchain:
    build: Path
    llvm: Path
    simulate: bool
    timeout_seconds: float

    @staticmethod
    def add_options(parser: argparse.ArgumentParser) -> None:
        default_build = Path(__file__).resolve().parents[2] / "build"
        add = parser.add_argument
        add("--build", type=Path, default=default_build)
        add("--llvm", type=Path, default=machine.LLVM)
        add("--simulate", action="store_true", help="use the simulated GPU")
        add("--timeout", type=float, default=300, help="seconds per command")

    @staticmethod
    def from_options(options: argparse.Namespace) -> "Toolchain":
        build = options.build.resolve()
        return Toolchain(build, options.llvm, options.simulate, options.timeout)

    def run_command(
        self,
        command: Sequence[object],
        variables: dict[str, str],
        directory: Path | None = None,
    ) -> subprocess.CompletedProcess[str]:
        words = [str(word) for word in command]
        with subprocess.Popen(
            words,
            env={"OMP_NUM_THREADS": "4", **os.environ, **variables},
            cwd=directory,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="backslashreplace",
            start_new_session=True,
        ) as process:
            try:
                output = process.communicate(timeout=self.timeout_seconds)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                mode = variables.get("POLYLIFT_OFFLOAD")
                raise Failure(
                    f"timed out after {self.timeout_seconds} s"
                    f"{f' under {mode}' if mode else ''}\n{shlex.join(words)}"
                ) from None
        return subprocess.CompletedProcess(words, process.returncode, *output)


class Program:
    """Two builds of the same sources, in files whose names start with stem."""

    def __init__(
        self,
        toolchain: Toolchain,
        sources: Sequence[Path],
        flags: Sequence[str],
        stem: Path,
        arguments: Sequence[str] = (),
        variables: dict[str, str] | None = None,
        dumps_kernels: bool = False,
    ):
        self._toolchain = toolchain
        self._sources = sources
        self._stem = stem.resolve()
        self._arguments = arguments
        self._variables = variables or {}
        language = sources[0].suffix
        compiler, driver = COMPILERS[language]
        if language == ".f90":
            self._get_path("modules").mkdir(exist_ok=True)
            flags = [*flags, "-module-dir", str(self._get_path("modules"))]
        try:
            baseline = toolchain.llvm / "bin" / compiler
            self._build("baseline", [baseline, *flags])
            self._expected = self._run("baseline", {})
            if self._expected.returncode < 0 and not self._expected.stderr:
                raise Failure(f"killed by signal {-self._expected.returncode}")
        except Failure as failure:
            raise BaselineFailure(f"the baseline failed: {failure}") from None
        self._get_path("ptx").mkdir(exist_ok=True)
        dump = ["-mllvm", f"-polylift-dump-ptx={self._get_path('ptx')}"]
        if dumps_kernels:
            dump += ["-mllvm", "-polylift-dump=kernels"]
        self._diagnostics = self._build(
            "offloaded", [toolchain.build / "bin" / driver, *flags, *dump]
        )

    def _get_path(self, suffix: str) -> Path:
        return Path(f"{self._stem}.{suffix}")

    def _build(self, name: str, command: Sequence[object]) -> str:
        """Returns the compiler's standard error."""
        compiler, *flags = command
        inputs = list(self._sources)
        commands = []
        if "SECOND_FILE" in inputs[0].read_text():
            inputs.append(self._get_path(f"{name}.o"))
            second_file = [inputs[0], "-DSECOND_FILE", "-c", "-w"]
            commands.append([*second_file, *flags, "-o", inputs[-1]])
        commands.append([*inputs, *flags, "-lm", "-o", self._get_path(name)])
        diagnostics = ""
        for arguments in commands:
            result = self._toolchain.run_command([compiler, *arguments], {})
            if result.returncode:
                words = shlex.join(result.args)
                raise Failure(f"the build failed\n{words}\n{result.stderr}")
            diagnostics += result.stderr
        return diagnostics

    def _run(
        self, name: str, variables: dict[str, str]
    ) -> subprocess.CompletedProcess[str]:
        command = [self._get_path(name), *self._arguments]
        directory = self._stem.parent
        variables = self._variables | variables
        return self._toolchain.run_command(command, variables, directory)

    def check_determinism(self, run_count: int) -> None:
        expected = (self._expected.returncode, self._expected.stdout)
        for _ in range(run_count):
            run = self._run("baseline", {})
            if (run.returncode, run.stdout) != expected:
                raise BaselineFailure("the baseline's output varies among runs")

    def compare_run(self, mode: str, **variables: str) -> None:
        """Compares a run under POLYLIFT_OFFLOAD=mode with the baseline's."""
        label = " with ".join([mode, *variables])
        variables["POLYLIFT_OFFLOAD"] = mode
        if self._toolchain.simulate:
            variables["LD_LIBRARY_PATH"] = f"{self._toolchain.build}/lib/sim"
        actual, expected = self._run("offloaded", variables), self._expected
        statuses = (actual.returncode, expected.returncode)
        if statuses[0] != statuses[1] or actual.stdout != expected.stdout:
            lines = [run.stdout.splitlines(True) for run in (expected, actual)]
            diff = difflib.unified_diff(
                lines[0], lines[1], "baseline", mode, n=0
            )
            raise Failure(
                f"differs under {label}\n"
                f"exit status {statuses[0]}, baseline {statuses[1]}\n"
                f"{''.join(diff)[:2000]}{actual.stderr}"
            )
        if actual.stderr and not expected.stderr:
            raise Failure(f"prints to stderr under {label}\n{actual.stderr}")

    def collect_regions(self, mode: str, **variables: str) -> list[Region]:
        """Calls compare_run with statistics enabled; returns their regions."""
        path = self._get_path(f"{mode}.json")
        path.unlink(missing_ok=True)
        self.compare_run(mode, POLYLIFT_STATS=str(path), **variables)
        if not path.exists():
            raise Failure(f"wrote no statistics file under {mode}")
        return list(json.loads(path.read_text())["regions"])

    def parse_launches(self, log: Path) -> list[Launch]:
        """Joins a POLYLIFT_LOG file with the build's dump of its kernels."""
        pattern = r"(?m)^kernel (\S+): (\w+)$"
        variants = dict(re.findall(pattern, self._diagnostics))
        pattern = r"(?m)^polylift: \S+ (.+):(\d+): launch (\S+):"
        return [
            Launch(file, int(line), variants[kernel])
            for file, line, kernel in re.findall(pattern, log.read_text())
            if kernel in variants
        ]


def check_program(toolchain: Toolchain, words: list[str], stem: Path) -> None:
    sources = [Path(w) for w in words if Path(w).suffix in COMPILERS]
    expectations = Expectations(sources)
    flags = [w for w in words if Path(w) not in sources] + expectations.flags
    arguments, variables = expectations.arguments, expectations.variables
    # The variant depends on the device's size, which only the simulator fixes.
    checks_variants = toolchain.simulate and expectations.needs_variants()
    program = Program(
        toolchain, sources, flags, stem, arguments, variables, checks_variants
    )
    for mode in expectations.modes or ["always", "verify", "auto"]:
        program.compare_run(mode)
    if not expectations.modes:
        program.compare_run("auto", CUDA_VISIBLE_DEVICES="")
    if checks_variants:
        log = Path(f"{stem}.log")
        regions = program.collect_regions("always", POLYLIFT_LOG=str(log))
        expectations.check_regions(regions)
        launches = program.parse_launches(log)
        for marker in expectations.markers:
            marker.check_variants(launches)
    elif expectations.needs_statistics():
        expectations.check_regions(program.collect_regions("always"))
    elif not expectations.modes:
        # The test's RUN lines may read the file, if the program writes it.
        program.compare_run("always", POLYLIFT_STATS=f"{stem}.always.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    Toolchain.add_options(parser)
    parser.add_argument("--stem", type=Path, required=True)
    parser.add_argument("words", nargs="+", help="sources, then flags")
    options = parser.parse_args()
    toolchain = Toolchain.from_options(options)
    try:
        check_program(toolchain, options.words, options.stem.resolve())
    except Failure as failure:
        sys.exit(f"{shlex.join(options.words)}: {failure}")


if __name__ == "__main__":
    main()
