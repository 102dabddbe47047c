"""Building the programs in checkers/ for a memory checker, and reading its verdict."""

import re
from pathlib import Path

from conftest import SOURCE, Result, Weft, Word
from families import succeeded

SOURCES = SOURCE / "tests" / "tools" / "checkers"
PARTS = ["messages", "partitions", "collectives", "windows", "fork", "files"]
# In ints: 16 bytes, and 1 MiB.
SHORT, LONG = 4, 262144


def build(weft: Weft, source: str, *options: Word, wrapper: str = "mpicc") -> Path:
    """The source is a file, or a folder of C files."""
    program = weft.scratch / Path(source).stem
    files = sorted((SOURCES / source).glob("*.c")) or [SOURCES / source]
    succeeded(weft.run(weft.tool(wrapper), "-g", "-w", *options, *files, "-o", program))
    return program


def assert_clean(result: Result, parts: list[str]) -> None:
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    assert result.stdout == f"{len(parts)} parts\n"


def assert_reported(result: Result, mistake: str, heading: str) -> None:
    """The first stack after the heading must have the line of mistakes.c that names the mistake."""
    lines = (SOURCES / "mistakes.c").read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1)
                if re.search(rf"; +/\*.* {mistake} .*\*/$", line)]
    stack = re.search(rf"(?:{heading}).*?\n(?:==\d+== )?(?:\n| Address)", result.stderr, re.DOTALL)
    assert result.returncode != 0 and stack, f"{mistake}\n{result.stderr}"
    assert re.search(rf"mistakes\.c:{number}\b", stack[0]), f"{mistake}\n{result.stderr}"
