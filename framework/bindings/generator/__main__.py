"""python3 -m generator TABLE INCLUDE GENERATED: writes headers to INCLUDE, more to GENERATED."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from . import abi, abi_domains, fortran_extensions, fortran_library, fortran_modules
from .abi_description import Abi, read_abis
from .bindings import declarations, definitions, unsupported_list
from .c_extensions import extension_header
from .c_header import mpi_header
from .model import TableError
from .reader import read_table

ABI_FOLDER = Path(__file__).parents[1] / "abi"


def generate(table_folder: Path, include: Path, generated: Path) -> None:
    table = read_table(table_folder)
    files = {include / "mpi.h": mpi_header(table), include / "mpi-ext.h": extension_header(table),
             generated / "unsupported_functions.hpp": unsupported_list(table)}
    for folder, functions in table.folders.items():
        files[generated / "calls" / f"{folder}.hpp"] = declarations(functions)
        files[generated / "symbols" / f"{folder}.cpp"] = definitions(folder, functions)
    write_all(files)


def generate_adapters(table_folder: Path, include: Path, generated: Path) -> None:
    """Fortran, and other libraries' ABIs."""
    table = read_table(table_folder)
    abis = read_abis(ABI_FOLDER, table)
    for name, other in abis.items():
        write_all({generated / "abi" / name / "mpi.h": abi_domains.header(other),
                   generated / "abi" / name / "domains.hpp": abi_domains.domains(other),
                   generated / "abi" / name / "symbols.cpp": abi.symbols(other)})
    for family in (Abi("weft", table), *abis.values()):
        write_all({generated / "fortran" / family.name / name: lines
                   for name, lines in fortran_library.files(family).items()})
    write_all({generated / "fortran" / "modules.f90": [*fortran_modules.modules(table),
                                                       *fortran_extensions.modules(table)],
               include / "mpif.h": fortran_modules.include_file(table),
               include / "mpif-ext.h": fortran_extensions.include_file(table)})


def write_all(files: dict[Path, list[str]]) -> None:
    for path, lines in files.items():
        write_if_changed(path, "\n".join(lines) + "\n")


def write_if_changed(path: Path, text: str) -> None:
    """An untouched file keeps its time, so nothing that includes it is compiled again."""
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("table", "include", "generated"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--adapters", action="store_true", help=generate_adapters.__doc__)
    options = parser.parse_args()
    try:
        generate(options.table, options.include, options.generated)
        if options.adapters:
            generate_adapters(options.table, options.include, options.generated)
    except (TableError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
