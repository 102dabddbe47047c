"""make_wrappers.py FILE: writes each function as C that calls its PMPI_ twin, and notes success."""

import sys
from pathlib import Path

from binding_table import SYMBOLS, Symbol


def wrapper(symbol: Symbol) -> str:
    """It is weak, so that a program may be a profiler itself."""
    arguments = ", ".join(p.name for p in symbol.parameters if p.kind_name != "...")
    call = f"P{symbol.name}({arguments})"
    note = f'note_call("{symbol.name}", &noted);'
    if symbol.function.result or symbol.name == "MPI_Abort":
        body = f"{note} return {call};"
    else:
        body = f"int outcome = {call}; if (outcome == MPI_SUCCESS) {{ {note} }} return outcome;"
    return f"__attribute__((weak)) {symbol.prototype()} {{ static atomic_bool noted; {body} }}\n"


if __name__ == "__main__":
    wrappers = "".join(wrapper(symbol) for symbol in SYMBOLS if not symbol.large)
    Path(sys.argv[1]).write_text('#include <mpi-ext.h>\n\n#include "note.h"\n\n' + wrappers)
