"""Checks of one family's Fortran, for test_fortran_families.py and its full form."""

import re
from pathlib import Path

from conftest import Weft, Word
from families import MPICH_4, Family, require, run_on_weft, succeeded

SOURCES = Path(__file__).parent / "fortran"
PROFILER = SOURCES / "profiler.c"
INTERFACES = {"included": "", "used": "#define MODULE_NAME mpi\n",
              "modern": "#define MODULE_NAME mpi_f08\n#define F08\n"}
OURS = {"mpich": "libmpichfort.so.12", "openmpi": "libmpi_mpifh.so.40"}
THEIRS = re.compile(r"libmpi(fort|chfort|_mpifh|_usempi_ignore_tkr|_usempif08)\.so\.\d+")
# What no program that keeps to the standard refers to: the inner workings of their bindings.
PRIVATE = re.compile(
    r"_init|_fini|_end|_edata|__bss_start"
    r"|p?ompix?_\w+_f(08)?|ompi_intercept_\w+|mpiext_\w+_dummy|pmpi_ineighbor_alltoallv_init_f08_"
    r"|MPIR_C_\w+|mpirinitc_|P?MPI_Status_(c2f08|f082c)|_*mpi_c_interface_glue_\w+|\w+_C_status"
    r"|_*mpi_f08_types_\w+_(c2f|f2c|c2f08|f082c|assi?gn_(c|f|f08))_?")
# MPICH gives an optional datatype that its compiler lacked the value of MPI_DATATYPE_NULL.
MPICH_NO_TYPE = (0x0c000000).to_bytes(4, "little")


def program_in(weft: Weft, interfaces: list[str], descriptors: bool) -> list[Word]:
    """The compiler's arguments for a program that runs portable.F90 in each interface."""
    sources = [weft.write(f"{name}.F90", f"{INTERFACES[name]}#define INTERFACE {name}\n"
                          f'#define CALLBACKS {name}_part\n#include "{SOURCES}/portable.F90"\n')
               for name in interfaces]
    main = weft.write("main.f90", "\n".join([
        *(f"use {name}_part, only: {name}" for name in interfaces), "call MPI_Init(i)",
        *(f"call {name}()" for name in interfaces), "print '(a)', 'all is well'",
        "call MPI_Finalize(i)", "end", ""]))
    return [*sources, main, SOURCES / "portable.c", SOURCES / "duplicate_in_c.c", "-w",
            "-fallow-argument-mismatch", *["-DHAS_DESCRIPTORS"] * descriptors]


def expected_lines(ranks: int, calls_seen: int) -> list[str]:
    return ["all is well"] * ranks + [f"saw {calls_seen} {calls_seen} {calls_seen}"] * ranks


def check_program(weft: Weft, family: Family, ranks: int, *flags: str) -> None:
    """Open MPI's Fortran calls the PMPI_ functions, so its profilers have wrappers of their own."""
    interfaces = list(INTERFACES) if family.has_fortran_modules else ["included"]
    program = family.compile(weft, *program_in(weft, interfaces, family.abi == "mpich"), *flags,
                             "-DON_WEFT", *["-DBEFORE_CPTR_FORMS"] * (family == MPICH_4))
    profiler = family.compile(weft, PROFILER, "-shared", "-fPIC", output="profiler.so")
    result = run_on_weft(weft, ranks, "env", f"LD_PRELOAD={profiler}", program)
    seen = len(interfaces) if family.abi == "mpich" else 0
    assert sorted(result.stdout.splitlines()) == expected_lines(ranks, seen), result.stdout
    assert not result.stderr, result.stderr


def exports(weft: Weft, library: Path) -> dict[str, bytes | None]:
    """For a variable, its bytes as they are before the library is loaded."""
    image = library.read_bytes()
    segments = [[int(word, 16) for word in line.split()[1:5]]
                for line in succeeded(weft.run("readelf", "-lW", library)).stdout.splitlines()
                if line.split()[:1] == ["LOAD"]]
    found: dict[str, bytes | None] = {}
    for line in succeeded(weft.run("nm", "-DS", "--defined-only", library)).stdout.splitlines():
        address, *size, kind, name = line.split()
        found[name] = None
        if size and kind in "BDR":
            start, length = int(address, 16), int(size[0], 16)
            stored = [image[offset + start - base:][:length] for offset, base, _, size in segments
                      if base <= start < base + size]
            found[name] = b"".join(stored).ljust(length, b"\0")
    return found


def check_exports(weft: Weft, family: Family, private: str = "") -> None:
    """Variables have the same sizes too. Handles, and the hashes and sizes of types, are equal."""
    require(family.library)
    ours = exports(weft, weft.prefix / "lib" / f"{family.abi}-abi" / OURS[family.abi])
    prefix = "libmpi_" if family.abi == "openmpi" else ("libmpifort", "libmpichfort")
    theirs = {name: value for path in family.library_folder.glob("libmpi*")
              if THEIRS.fullmatch(path.name) and path.name.startswith(prefix)
              for name, value in exports(weft, path).items()
              if not PRIVATE.fullmatch(name) and not re.fullmatch(private, name)}
    assert "mpi_send_" in theirs
    missing = sorted(theirs.keys() - ours.keys())
    assert not missing, missing

    def essence(name: str, value: bytes | None) -> tuple[int, bytes] | None:
        is_constant = re.search("__vtab_|constants_(MOD|mp)_|types_MOD_mpi|^ompi_f08_", name)
        return None if value is None else (len(value), value[:16] if is_constant else b"")

    different = {name: (value, ours[name]) for name, value in theirs.items()
                 if essence(name, value) != essence(name, ours[name]) and value != MPICH_NO_TYPE}
    assert not different, different
