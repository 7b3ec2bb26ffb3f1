"""Reads manifests: TOML files that list programs. docs/benchmarks.md has the
keys."""

import fnmatch
import glob
import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

STEPS = ("output", "verify", "regions", "process")


class ManifestError(Exception):
    pass


@dataclass
class Program:
    name: str
    sources: list[str]
    plain_sources: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    yardsticks: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    launcher: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=lambda: list(STEPS))
    must_launch: bool = True
    time_plain: bool = True
    functions: str = "*"
    ignore: str = ""
    tolerance: float = 0
    timer: str = ""
    group: str = ""
    reference_ms: float = 0


def _find_files(patterns: Sequence[str], directory: Path) -> list[str]:
    found = []
    for pattern in patterns:
        matches = sorted(glob.glob(pattern, root_dir=directory))
        if not matches:
            raise ManifestError(f"no file matches {pattern}")
        found += [os.path.abspath(directory / match) for match in matches]
    return found


def _merge(base: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    flags = base.get("flags", []) + more.get("flags", [])
    return base | more | {"flags": flags}


def _parse_program(keys: dict[str, Any], directory: Path) -> Program:
    program = Program(**keys)
    for step in set(program.steps) - set(STEPS):
        raise ManifestError(f"step {step} is not one of {', '.join(STEPS)}")
    program.sources = _find_files(program.sources, directory)
    program.plain_sources = _find_files(program.plain_sources, directory)
    program.inputs = _find_files(program.inputs, directory)
    program.yardsticks = {
        name: {
            "sources": _find_files(
                build.get("sources", program.sources), directory
            ),
            "flags": build.get("flags", []),
        }
        for name, build in program.yardsticks.items()
    }
    return program


def _expand_axis(entry: dict[str, Any], axis: dict[str, Any]) -> list[Any]:
    return [
        _merge(entry, keys) | {"name": f"{entry['name']}-{suffix}"}
        for suffix, keys in axis.items()
    ]


def load_programs(path: Path) -> list[Program]:
    try:
        manifest = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        defaults = manifest.get("defaults", {})
        entries = [_merge(defaults, keys) for keys in manifest["program"]]
        for axis in manifest.get("each", []):
            entries = [
                new for old in entries for new in _expand_axis(old, axis)
            ]
        return [_parse_program(keys, path.parent) for keys in entries]
    except KeyError as key:
        raise ManifestError(f"{path}: {key} is missing") from None
    except (OSError, TypeError, ValueError, ManifestError) as error:
        raise ManifestError(f"{path}: {error}") from None


def select_programs(
    programs: list[Program], patterns: Sequence[str]
) -> list[Program]:
    chosen = [
        program
        for program in programs
        if any(fnmatch.fnmatchcase(program.name, glob) for glob in patterns)
    ]
    if not chosen:
        raise ManifestError(f"no program matches {' '.join(patterns)}")
    names = [program.name for program in chosen]
    for name in {name for name in names if names.count(name) > 1}:
        raise ManifestError(f"two programs are called {name}")
    return chosen
