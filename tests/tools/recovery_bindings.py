"""One program that survives a death, in each binding. For test_survival_bindings.py and its full
form. A family of None is Weft itself."""

from pathlib import Path

from conftest import Weft, Word
from families import Family, run_on_weft, succeeded
from surviving import SURVIVAL

C_PROGRAM = Path(__file__).parent / "survival" / "any_header.c"
FORTRAN_PROGRAM = Path(__file__).parent / "fortran" / "recovery.F90"
INTERFACES = {"mpif.h": ["-fallow-argument-mismatch"],
              "mpi": ["-DMODULE_NAME=mpi", "-DEXTENSION_NAME=mpi_ext"],
              "mpi_f08": ["-DMODULE_NAME=mpi_f08", "-DEXTENSION_NAME=mpi_f08_ext", "-DF08"]}


def compiled(weft: Weft, family: Family | None, source: Path, *flags: str) -> str:
    if family is not None:
        return family.compile(weft, source, *flags)
    if source == C_PROGRAM:
        return str(SURVIVAL / source.stem)
    succeeded(weft.run(weft.tool("mpifort"), source, *flags, timeout=100))
    return "./a.out"


def expect_survivors(weft: Weft, ranks: int, *words: Word, **variables: str) -> None:
    assert run_on_weft(weft, ranks, *words, env=variables).stdout == "survived\n" * (ranks - 1)


def check_c(weft: Weft, family: Family | None, ranks: int) -> None:
    expect_survivors(weft, ranks, "--with-ft", "ulfm", compiled(weft, family, C_PROGRAM))


def check_fortran(weft: Weft, family: Family | None, interface: str, *flags: str) -> None:
    program = compiled(weft, family, FORTRAN_PROGRAM, "-w", *INTERFACES[interface], *flags)
    expect_survivors(weft, 3, "--with-ft", "ulfm", program)
