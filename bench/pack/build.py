"""Builds programs into a pack: a directory that runs on any x86-64 Linux host
with Python 3.11. Ninja builds it, so a new plugin rebuilds no baseline."""

import dataclasses
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from pack.manifest import Program

LLVM = Path("/usr/lib/llvm-22")
# By suffix. A program is linked by the first of these that it uses.
COMPILERS = {
    ".cu": ("nvcc", ""),
    ".f90": ("flang", "polylift-fc"),
    ".cpp": ("clang++", "polylift-c++"),
    ".c": ("clang", "polylift-cc"),
}
# nvcc takes none of clang's flags. Newer GPUs compile the embedded PTX.
NVCC_FLAGS = ["-O3", "-arch=sm_75", "-gencode=arch=compute_90,code=sm_90"]
RULES = """\
rule compile
  command = $words
  description = $label
  depfile = $out.d
rule run
  command = $words
  description = $label
"""
RUNNER = """\
#!/usr/bin/env python3
from pack.run import main

main()
"""


def _escape(path: object) -> str:
    return str(path).replace("$", "$$").replace(" ", "$ ").replace(":", "$:")


def _get_language(source: str) -> str:
    suffix = Path(source).suffix.lower()
    return {".cc": ".cpp", ".cxx": ".cpp", ".f": ".f90"}.get(suffix, suffix)


class _NinjaFile:
    def __init__(self, build: Path, work: Path):
        self._build = build
        self._work = work
        self._edges: dict[Path, str] = {}
        search = f"{os.environ.get('CUDA_HOME', '/usr/local/cuda')}/bin"
        self._nvcc = shutil.which("nvcc") or shutil.which("nvcc", path=search)

    def _get_compiler(self, language: str, offloaded: bool) -> Path:
        compiler, driver = COMPILERS[language]
        if language == ".cu":
            return Path(self._nvcc or compiler)
        if offloaded:
            return self._build / "bin" / driver
        return LLVM / "bin" / compiler

    def _add_edge(
        self, rule: str, output: Path, inputs: list[Path], words: list[str]
    ) -> None:
        self._edges[output] = (
            f"build {_escape(output)}: {rule} {' '.join(map(_escape, inputs))}"
            f"\n  words = {_escape(shlex.join([*words, '-o', str(output)]))}"
            f"\n  label = {_escape('/'.join(output.parts[-2:]))}\n"
        )

    def _compile(self, source: str, flags: list[str], offloaded: bool) -> Path:
        language = _get_language(source)
        words = [str(self._get_compiler(language, offloaded)), "-c", source]
        flags = NVCC_FLAGS if language == ".cu" else flags
        words += [flag for flag in flags if not flag.startswith(("-l", "-L"))]
        # Named by its command, so that programs share identical objects.
        digest = hashlib.sha256(repr(words).encode()).hexdigest()[:10]
        output = self._work / f"{Path(source).stem}.{digest}.o"
        inputs = [Path(source)]
        if offloaded:
            inputs.append(self._build / "lib" / "PolyLift.so")
        if language == ".f90":
            self._add_edge("run", output, inputs, words)
        else:
            words += ["-MD", "-MF", f"{output}.d"]
            self._add_edge("compile", output, inputs, words)
        return output

    def add(
        self,
        output: Path,
        sources: Sequence[str],
        plain_sources: Sequence[str],
        flags: list[str],
    ) -> bool:
        """Returns false if the program needs nvcc and there is none."""
        offloaded = output.name == "offloaded"
        used = {_get_language(source) for source in [*sources, *plain_sources]}
        for suffix in used - set(COMPILERS):
            sys.exit(f"bench: no compiler for {suffix} files")
        if ".cu" in used and not self._nvcc:
            return False
        objects = [self._compile(s, flags, offloaded) for s in sources]
        objects += [self._compile(s, flags, False) for s in plain_sources]
        language = next(suffix for suffix in COMPILERS if suffix in used)
        linker = self._get_compiler(language, offloaded)
        flags = NVCC_FLAGS if language == ".cu" else flags
        words = [str(linker), *map(str, objects), *flags, "-lm"]
        if offloaded:
            objects.append(self._build / "lib" / "libpolylift.a")
        self._add_edge("run", output, objects, words)
        return True

    def run(self, jobs: int) -> bool:
        text = RULES + "".join(self._edges.values())
        (self._work / "build.ninja").write_text(text)
        # Delete the outputs that failed, so that no old version is measured.
        command = ["ninja", "-C", str(self._work), "-k0", f"-j{jobs}"]
        built = subprocess.run([*command, "--quiet"]).returncode == 0
        if not built:
            stale = subprocess.run(
                [*command, "-n"], capture_output=True, text=True
            ).stdout
            for output in self._edges:
                if f"] {'/'.join(output.parts[-2:])}\n" in stale:
                    output.unlink(missing_ok=True)
        return built


def build_pack(
    programs: list[Program], build: Path, pack: Path, jobs: int
) -> bool:
    """Returns whether everything built. The rest of the pack still runs."""
    work = pack / "objects"
    work.mkdir(parents=True, exist_ok=True)
    ninja = _NinjaFile(build, work)
    for program in programs:
        directory = pack / "programs" / program.name
        directory.mkdir(parents=True, exist_ok=True)
        for file in program.inputs:
            shutil.copy(file, directory)
        common = program.plain_sources
        ninja.add(
            directory / "offloaded", program.sources, common, program.flags
        )
        if {"output", "process"} & set(program.steps):
            ninja.add(
                directory / "plain", program.sources, common, program.flags
            )
        if "process" not in program.steps:
            program.yardsticks = {}
        for name, other in list(program.yardsticks.items()):
            sources, flags = other["sources"], program.flags + other["flags"]
            if not ninja.add(directory / name, sources, common, flags):
                print(f"bench: no nvcc, so no {name} build of {program.name}")
                del program.yardsticks[name]

    listing = [dataclasses.asdict(program) for program in programs]
    (pack / "programs.json").write_text(json.dumps(listing, indent=1))
    shutil.copytree(
        Path(__file__).parent,
        pack / "pack",
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    (pack / "run").write_text(RUNNER)
    (pack / "run").chmod(0o755)
    (pack / "lib").mkdir(exist_ok=True)
    shutil.copy(LLVM / "lib" / "libomp.so.5", pack / "lib")
    return ninja.run(jobs)


def create_archive(programs: list[Program], pack: Path, file: Path) -> None:
    """Compresses well, since every program holds the same runtime."""
    members = ["run", "pack", "lib", "programs.json"]
    members += [f"programs/{program.name}" for program in programs]
    command = ["tar", "-C", str(pack), "-I", "xz -1", "-cf", str(file)]
    subprocess.run(command + members, check=True)
