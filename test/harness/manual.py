"""Runs the manual's commands, and checks its links.

usage: manual CHECKOUT BUILD SCRATCH

Each page gets a shell of its own, in a directory that looks like a checkout.
In a `console` block, a line that starts with `$ ` is a command, which must
succeed. The lines after it, if any, must be its output. `...` matches any text,
or alone on its line any lines. A block whose first line is a comment that holds
only a file name is written to that file.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?://|!|#) ([\w-]+\.\w+)\n")
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)
LINK = re.compile(r"\]\(([^):#]*)(?:#([^)]*))?\)")


def _matches_expected(expected: str, output: str) -> bool:
    pattern = ""
    for line in expected.splitlines():
        pieces = [re.escape(p) for p in " ".join(line.split()).split("...")]
        pattern += r"(?:.*\n)*?" if line == "..." else ".*".join(pieces) + "\n"
    lines = [" ".join(line.split()) + "\n" for line in output.splitlines()]
    return not expected or bool(re.fullmatch(pattern, "".join(lines)))


def _run_commands(text: str, directory: Path) -> Iterator[str]:
    steps: list[tuple[str, str]] = []
    for language, body in BLOCK.findall(text):
        if language == "console":
            parts = COMMAND.split(body)
            steps += zip(parts[1::2], parts[2::2])
        elif name := FILE_NAME.match(body):
            (directory / name[1]).write_text(body)
    script = "".join(f"{step[0]}\nprintf '\\0%d\\0' $?\n" for step in steps)
    results = subprocess.run(
        ["bash", "-o", "pipefail", "-c", f"exec 2>&1\n{script}"],
        cwd=directory,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=True,
    ).stdout.split("\0")
    for (command, expected), output, status in zip(
        steps, results[:-1:2], results[1::2], strict=True
    ):
        if status != "0" or not _matches_expected(expected, output):
            yield f"$ {command}\nended with status {status} after:\n{output}"


def _read_prose(page: Path) -> str:
    return BLOCK.sub("", page.read_text())


def _find_anchors(page: Path) -> list[str]:
    headings = re.findall(r"^#+ (.*)", _read_prose(page), re.MULTILINE)
    stripped = (re.sub(r"[^\w -]", "", heading) for heading in headings)
    return [heading.lower().replace(" ", "-") for heading in stripped]


def _find_broken_links(page: Path) -> Iterator[str]:
    for file, anchor in LINK.findall(re.sub("`.*?`", "", _read_prose(page))):
        target = page.parent / file if file else page
        if not target.exists():
            yield f"links to {file}, which does not exist"
        elif anchor and anchor not in _find_anchors(target):
            yield f"links to #{anchor}, which {target.name} lacks"


def main() -> None:
    checkout, build, scratch = map(Path, sys.argv[1:])
    problems = []
    pages = [*checkout.glob("*.md"), *checkout.glob("docs/**/*.md")]
    for page in sorted(pages):
        relative_path = page.relative_to(checkout)
        directory = scratch / relative_path.with_suffix("")
        directory.mkdir(parents=True)
        os.symlink(build, directory / "build")
        for name in ("bench", "examples", "test"):
            os.symlink(checkout / name, directory / name)
        page_problems = [*_run_commands(page.read_text(), directory)]
        page_problems += _find_broken_links(page)
        problems += [f"{relative_path}: {text}" for text in page_problems]
    if problems:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
