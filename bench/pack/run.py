"""Checks and times the programs of a pack. Checks run in parallel, and timed
runs one at a time."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pack import manifest, table
from pack.measure import Bench, Failure


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--only", nargs="+", default=["*"], metavar="GLOB", help="programs")
    add("--steps", nargs="+", default=manifest.STEPS, choices=manifest.STEPS)
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("--repeats", type=int, default=1, help="report the median of these")
    add("--time-limit", type=float, default=300, help="seconds for each run")
    add(
        "--baselines",
        choices=("run", "parallel", "cached"),
        default="run",
        help="time uncached baselines one by one, all at once (quicker, "
        "but they slow each other), or not at all",
    )
    add("--cache", type=Path, help="keeps this machine's baseline runs")
    add("--json", type=Path, help="write all results here")
    add("--brief", action="store_true", help="list only what failed")
    add("--show-regions", action="store_true", help="list each region")


def run_pack(pack: Path, options: argparse.Namespace) -> bool:
    listing = json.loads((pack / "programs.json").read_text())
    programs = [manifest.Program(**keys) for keys in listing]
    cache: dict[str, Any] = {}
    if options.cache and options.cache.exists():
        cache = json.loads(options.cache.read_text())
    benches = [
        Bench(pack, program, cache, options.time_limit)
        for program in manifest.select_programs(programs, options.only)
        if set(program.steps) & set(options.steps)
    ]

    def is_selected(bench: Bench, step: str) -> bool:
        return step in options.steps and step in bench.result.program.steps

    def run_step(bench: Bench, step: str, action: Callable[[], None]) -> None:
        if not is_selected(bench, step):
            return
        try:
            action()
            if step in ("output", "verify"):
                bench.result.passed.append(step)
        except Failure as failure:
            bench.result.failures.append(f"{step}: {failure}")

    def run_checks(bench: Bench) -> None:
        run_step(bench, "output", bench.check_output)
        run_step(bench, "verify", bench.check_verify)
        timed = (
            is_selected(bench, "process") and bench.result.program.time_plain
        )
        if options.baselines == "parallel" and timed:
            # The timed step runs it again, and reports the failure.
            with suppress(Failure):
                bench.get_baseline("plain", options.repeats, may_run=True)

    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(run_checks, benches))
    repeats, baselines = options.repeats, options.baselines != "cached"
    for each in benches:
        run_step(each, "regions", lambda: each.time_regions(repeats))
        run_step(each, "process", lambda: each.time_process(repeats, baselines))
        if options.cache:
            options.cache.write_text(json.dumps(cache))

    results = [bench.result for bench in benches]
    if options.json:
        options.json.write_text(json.dumps([asdict(r) for r in results]))
    if options.show_regions:
        for result in results:
            table.print_regions(result)
    if not options.brief:
        table.print_table(results)
    failed = [result for result in results if result.failures]
    for result in failed:
        print(f"FAIL {result.program.name}: {'; '.join(result.failures)}")
    launched = sum(1 for result in results if result.values.get("launches"))
    print(
        f"{len(results) - len(failed)} of {len(results)} programs pass;"
        f" {launched} were seen to launch kernels."
    )
    return not failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    try:
        passed = run_pack(Path(__file__).parents[1], parser.parse_args())
    except manifest.ManifestError as error:
        sys.exit(f"bench: {error}")
    sys.exit(not passed)
