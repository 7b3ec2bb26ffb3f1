"""Shows what ran on the GPU, what it cost, and what to change first.

polylift-cc -O2 -Rpass=polylift -Rpass-missed=polylift prog.c 2> build.log
POLYLIFT_STATS=stats.json ./a.out
polylift-report stats.json build.log --html report.html
"""

import argparse
import signal
import sys
from pathlib import Path

from polylift_report import inputs, page, summary


def _escape_control_characters(text: str) -> str:
    """Keeps terminal escape sequences in file names and messages inert."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _truncate_lines(lines: list[str], limit: int) -> list[str]:
    if len(lines) <= limit:
        return lines
    return lines[:limit] + [f"... and {len(lines) - limit} more (see --top)"]


def _format_table(
    rows: list[list[str]], text_column_count: int, top: int
) -> list[str]:
    """The first row is the heading. Numbers follow the columns of text."""
    widths = [max(map(len, column)) for column in zip(*rows[: top + 1])]
    aligners = [str.ljust] * text_column_count + [str.rjust] * len(widths)
    lines = [
        "  ".join(f(text, n) for f, text, n in zip(aligners, row, widths))
        for row in rows
    ]
    return ["", *_truncate_lines(lines, top + 1)] if rows[1:] else []


def _format_report(profile: inputs.Profile, top: int) -> list[str]:
    lines = [summary.format_totals(profile)]
    executed = summary.get_executed_nests(profile)
    nests = [summary.COLUMNS, *map(summary.format_nest_row, executed)]
    lines += _format_table(nests, 2, top) or ["", "No nest was recorded."]
    causes = [summary.WRITE_BACK_COLUMNS, *summary.format_write_backs(profile)]
    lines += _format_table(causes, 1, top)
    advice = summary.format_advice(profile)
    if advice:
        numbered = [f"{n}. {text}" for n, text in enumerate(advice, 1)]
        lines += ["", "What to change first:", *_truncate_lines(numbered, top)]
    return lines


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("statistics", type=Path, help="a file written by POLYLIFT_STATS")
    add("logs", type=Path, nargs="*", help="the compiler's remarks")
    add("--html", type=Path, metavar="FILE", help="also write an HTML page")
    add(
        "--source-root",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="where the compiler ran (default: here)",
    )
    add("--top", type=int, default=15, metavar="N", help="lines in each list")
    options = parser.parse_intermixed_args()
    try:
        profile = inputs.load_profile(options.statistics, options.logs)
        if options.html:
            text = page.render_page(profile, options.source_root)
            options.html.write_text(text, encoding="utf-8")
    except (inputs.InputError, OSError) as error:
        sys.exit(f"polylift-report: {_escape_control_characters(str(error))}")
    for line in _format_report(profile, max(1, options.top)):
        print(_escape_control_characters(line))
