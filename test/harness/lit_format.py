"""lit's shell tests, followed by ptxas on all the PTX that they wrote."""

import glob
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import lit.formats
import lit.Test
import lit.TestRunner


def _find_outputs(stem: Path) -> list[Path]:
    return list(stem.parent.glob(glob.escape(stem.name) + "*"))


def _find_ptx_files(stem: Path) -> list[Path]:
    found = [
        p for p in _find_outputs(stem) if p.suffix == ".ptx" and p.is_file()
    ]
    for output in filter(Path.is_dir, _find_outputs(stem)):
        found += filter(Path.is_file, output.rglob("*.ptx"))
    return found


class PtxCheckedTest:
    """Runs `commands`, if any, before each file's own RUN lines."""

    def __init__(self, ptxas: str | None, commands: Sequence[str] = ()):
        self._ptxas = ptxas
        self._shell = lit.formats.ShTest(preamble_commands=list(commands))

    def with_commands(self, commands: Sequence[str]) -> "PtxCheckedTest":
        return PtxCheckedTest(self._ptxas, commands)

    def with_levels(self, levels: Sequence[str]) -> "PtxCheckedTest":
        """Returns the format for whole programs, which need no RUN line."""
        checks = [f'%check-program "%s" {level}' for level in levels]
        return self.with_commands(checks)

    def getTestsForPath(self, *arguments: Any) -> Any:
        return self._shell.getTestsForPath(*arguments)

    def getTestsInDirectory(self, *arguments: Any) -> Any:
        return self._shell.getTestsInDirectory(*arguments)

    def execute(self, test: Any, lit_config: Any) -> Any:
        stem = Path(lit.TestRunner.getTempPaths(test)[1] + ".tmp")
        for old_output in _find_outputs(stem):
            if old_output.is_dir():
                shutil.rmtree(old_output)
            else:
                old_output.unlink()
        Path(f"{stem}.ptx").mkdir(parents=True)

        result = self._shell.execute(test, lit_config)
        if result.code != lit.Test.PASS or not self._ptxas:
            return result
        path_by_text = {
            path.read_text(): path for path in _find_ptx_files(stem)
        }
        for text, path in path_by_text.items():
            target = re.findall(r"^\.target (\w+)", text, re.MULTILINE)
            command = [self._ptxas, str(path), "-o", "/dev/null"]
            command += [f"-arch={name}" for name in target]
            command += ["--compile-only"] if ".extern .func" in text else []
            ptxas = subprocess.run(command, capture_output=True, text=True)
            if ptxas.returncode:
                message = f"ptxas rejects {path}:\n{ptxas.stderr}"
                return lit.Test.Result(lit.Test.FAIL, message)
        return result
