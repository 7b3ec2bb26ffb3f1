"""Prints results as a table, with geometric means."""

import statistics
from collections.abc import Sequence

from pack.measure import Result


def _format_number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.0f}" if value >= 1000 else f"{value:.3g}"


def _format_mean_row(
    label: str, results: Sequence[Result], columns: Sequence[str]
) -> list[str]:
    """A mean over a subset of `results` is followed by the subset's size."""
    row = [f"geomean of {len(results)}{label}", ""]
    for column in columns:
        values = [r.values[column] for r in results if r.values.get(column)]
        values = [value for value in values if value > 0]
        if column == "launches" or not values:
            row.append("")
            continue
        count = "" if len(values) == len(results) else f" ({len(values)})"
        row.append(_format_number(statistics.geometric_mean(values)) + count)
    return row


def _format_status(result: Result) -> str:
    return "FAIL" if result.failures else ",".join(result.passed)


def print_table(results: Sequence[Result]) -> None:
    if not results:
        return
    columns = list(dict.fromkeys(name for r in results for name in r.values))
    rows = [["program", "passed", *columns]]
    for result in results:
        entries = [
            _format_number(result.values.get(column)) for column in columns
        ]
        rows.append([result.program.name, _format_status(result), *entries])
    # Programs that failed are left out of the means.
    passed = [result for result in results if not result.failures]
    if passed and set(columns) - {"launches"}:
        for group in filter(None, sorted({r.program.group for r in passed})):
            members = [r for r in passed if r.program.group == group]
            rows.append(_format_mean_row(f", {group}", members, columns))
        rows.append(_format_mean_row("", passed, columns))
    widths = [max(map(len, column)) for column in zip(*rows)]
    for name, *entries in rows:
        aligned = map(str.rjust, entries, widths[1:])
        print(name.ljust(widths[0]), *aligned)


def print_regions(result: Result) -> None:
    print(f"{result.program.name}:")
    for region in result.regions:
        reasons = "; ".join(each["reason"] for each in region["cpu_reasons"])
        print(
            f"  {region['file'].rpartition('/')[2]}:{region['line']}"
            f" runs {region['device_runs']} gpu, {region['cpu_runs']} cpu;"
            f" {region['launches']} launches;"
            f" {_format_number(1e3 * region['kernel_seconds'])} ms kernels,"
            f" {_format_number(1e3 * region['transfer_seconds'])} ms transfers",
            reasons,
        )
