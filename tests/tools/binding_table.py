"""The table of MPI functions, for tests that go through all of it."""

import sys
from pathlib import Path

BINDINGS = Path(__file__).parents[2] / "framework" / "bindings"
sys.path.insert(0, str(BINDINGS))

from generator.model import Parameter, Symbol  # noqa: E402
from generator.reader import read_table  # noqa: E402

__all__ = ["BINDINGS", "SYMBOLS", "Parameter", "Symbol"]

SYMBOLS = read_table(BINDINGS / "table").symbols
