"""Asserts a Python expression over the fields of a POLYLIFT_STATS file."""

import json
import sys
from pathlib import Path


def main() -> None:
    file, expression = sys.argv[1:]
    text = Path(file).read_text()
    if not eval(expression, json.loads(text)):
        sys.exit(f"{expression} is false of {file}:\n{text}")


if __name__ == "__main__":
    main()
