"""Renders one HTML page, with no scripts or external resources."""

from html import escape
from pathlib import Path

from polylift_report import summary
from polylift_report.inputs import InputError, Nest, Profile, read_text

LANES = {
    "startup": "start-up",
    "jit": "JIT",
    "to_device": "to the GPU",
    "kernels": "kernels",
    "to_host": "to the host",
}
LANE_HEIGHT, LABEL_WIDTH, CHART_WIDTH, TICK_COUNT = 24, 90, 900, 5


def _render_link(text: str, nest: Nest, anchors: dict[str, str]) -> str:
    return f'<a href="#{anchors[nest.location]}">{text}</a>'


def _escape_all(cells: list[str]) -> list[str]:
    return [escape(cell) for cell in cells]


def _render_table(kind: str, headings: list[str], rows: list[list[str]]) -> str:
    """The entries of `rows` are HTML, and are not escaped here."""
    lines = [f"<tr><th>{'</th><th>'.join(headings)}</th></tr>"]
    lines += [f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows]
    return f'<table class="{kind}">' + "\n".join(lines) + "</table>"


def _render_nests(profile: Profile, anchors: dict[str, str]) -> str:
    rows = []
    for nest in summary.get_executed_nests(profile):
        location, *rest = _escape_all(summary.format_nest_row(nest))
        rows.append([_render_link(location, nest, anchors), *rest])
    return _render_table("nests", summary.COLUMNS, rows)


def _render_write_backs(profile: Profile) -> str:
    rows = [_escape_all(row) for row in summary.format_write_backs(profile)]
    if not rows:
        return ""
    return _render_table("causes", summary.WRITE_BACK_COLUMNS, rows)


def _render_timeline(profile: Profile, anchors: dict[str, str]) -> str:
    events = [event for event in profile.timeline if event.kind in LANES]
    if not events:
        return "<p>The GPU was not used.</p>"
    first = min(event.start for event in events)
    span = max(event.start + event.seconds for event in events) - first or 1
    scale, bottom = CHART_WIDTH / span, LANE_HEIGHT * len(LANES)
    top = {kind: n * LANE_HEIGHT for n, kind in enumerate(LANES)}
    parts = [f'<text y="{top[k] + 15}">{LANES[k]}</text>' for k in LANES]
    for tick in range(TICK_COUNT + 1):
        x = LABEL_WIDTH + CHART_WIDTH * tick / TICK_COUNT
        label = summary.format_duration(span * tick / TICK_COUNT)
        parts.append(
            f'<path d="M{x} 0V{bottom}"/><text x="{x}" y="{bottom + 15}" '
            f'text-anchor="middle">{label}</text>'
        )
    for event in events:
        title = event.nest.location if event.nest else LANES[event.kind]
        duration = summary.format_duration(event.seconds)
        bar = (
            f'<rect class="{event.kind}" y="{top[event.kind] + 2}" height="18" '
            f'x="{LABEL_WIDTH + (event.start - first) * scale:.1f}" '
            f'width="{max(1, event.seconds * scale):.1f}"><title>'
            f"{escape(title)}: {duration}</title></rect>"
        )
        parts.append(
            _render_link(bar, event.nest, anchors) if event.nest else bar
        )
    box = f"0 0 {LABEL_WIDTH + CHART_WIDTH + 40} {bottom + 22}"
    return f'<svg viewBox="{box}" role="img">' + "\n".join(parts) + "</svg>"


def _render_notes(nest: Nest, anchors: dict[str, str]) -> str:
    reasons = summary.format_cpu_reasons(nest)
    notes = nest.remarks + [("missed", reason) for reason in reasons]
    if nest.device_runs:
        cost = (
            f"ran on the GPU {summary.format_times(nest.device_runs)}: "
            f"{summary.format_duration(nest.kernel_seconds)} in kernels, "
            f"{summary.format_duration(nest.transfer_seconds)} in transfers"
        )
        notes.append(("offloaded", cost))
    body = "".join(f'<p class="{k}">{escape(text)}</p>' for k, text in notes)
    return f'<aside id="{anchors[nest.location]}">{body}</aside>'


def _render_source(
    path: Path, nests: list[Nest], anchors: dict[str, str]
) -> str:
    notes = {nest.line: _render_notes(nest, anchors) for nest in nests}
    try:
        lines = read_text(path).removesuffix("\n").split("\n")
        if max(notes) > len(lines):
            raise InputError(
                f"{path}: has changed, and lacks line {max(notes)}"
            )
    except InputError as error:
        listed = "".join(
            f"<p>Line {line}</p>{notes[line]}" for line in sorted(notes)
        )
        return f"<p>No source is shown. {escape(str(error))}</p>{listed}"
    return notes.get(0, "") + "\n".join(
        f'<pre data-line="{n}">{escape(text)}</pre>{notes.get(n, "")}'
        for n, text in enumerate(lines, 1)
    )


def render_page(profile: Profile, source_root: Path) -> str:
    anchors = {
        nest.location: f"nest{n}" for n, nest in enumerate(profile.nests)
    }
    files: dict[str, list[Nest]] = {}
    for nest in profile.nests:
        files.setdefault(nest.file, []).append(nest)
    advice = summary.format_advice(profile) or ["Nothing was found to change."]
    parts = [
        '<!DOCTYPE html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width">',
        "<title>PolyLift report</title>",
        f"<style>{Path(__file__).with_name('page.css').read_text()}</style>",
        "<h1>PolyLift report</h1>",
        f"<p>{escape(summary.format_totals(profile))}</p>",
        "<h2>What to change first</h2><ol>",
        *(f"<li>{escape(text)}</li>" for text in advice),
        "</ol><h2>Loop nests, by cost</h2>",
        _render_nests(profile, anchors),
        _render_write_backs(profile),
        "<h2>Timeline</h2>",
        _render_timeline(profile, anchors),
    ]
    for file, nests in files.items():
        parts.append(f"<h2>{escape(file)}</h2>")
        parts.append(_render_source(source_root / file, nests, anchors))
    return "\n".join(parts) + "\n</html>\n"
