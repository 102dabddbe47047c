"""Fortran for the families that the quick CI lacks, and harder ways to link and load it."""

import re
import shutil

import pytest
from conftest import Weft
from families import (DEBIAN_LIBRARIES, INTEL_MPI, MPICH_4, MPICH_5, MVAPICH, OPEN_MPI_4,
                      OPEN_MPI_5, Family, require, run_on_weft, succeeded)
from fortran_families import INTERFACES, SOURCES, check_exports, check_program, program_in


@pytest.mark.parametrize("family", [MPICH_5, MVAPICH], ids=str)
def test_each_interface_runs_under_a_preloaded_profiler(weft: Weft, family: Family) -> None:
    check_program(weft, family, 4)


@pytest.mark.parametrize("family", [MPICH_4, OPEN_MPI_4, OPEN_MPI_5], ids=str)
def test_a_program_that_is_not_relocatable(weft: Weft, family: Family) -> None:
    check_program(weft, family, 12, "-O2", "-fno-pie", "-no-pie")


@pytest.mark.parametrize("family", [OPEN_MPI_4, OPEN_MPI_5], ids=str)
def test_the_program_passes_on_the_real_library(weft: Weft, family: Family) -> None:
    """Not on MPICH 4.0, whose mpi_f08 counts requests from 0, nor on MVAPICH, which does not
    give its handler the class that the program expects."""
    program = family.compile(weft, *program_in(weft, list(INTERFACES), False))
    assert family.run(weft, 2, program).stdout == "all is well\n" * 2


@pytest.mark.parametrize("family", [MPICH_5, MVAPICH], ids=str)
def test_each_public_export_of_the_real_library_is_there(weft: Weft, family: Family) -> None:
    check_exports(weft, family)


def test_a_lacking_extension_is_refused_by_name(weft: Weft) -> None:
    result = weft.mpirun("-n", 1, MPICH_5.compile(weft, SOURCES / "extensions.f90"))
    assert (result.returncode != 0, result.stdout) == (True, "refused\n")
    assert re.search("MPIX_Threadcomm_start: .*ERR_UNSUPPORTED_OPERATION", result.stderr)


def test_each_public_export_of_intel_s_library_is_there(weft: Weft) -> None:
    check_exports(weft, INTEL_MPI, private=r"(?i)__I_MPI.*|\w+\._|\w+_toint_*|\w+_f08_proxy")


def test_sections_as_intel_s_compiler_describes_them(weft: Weft) -> None:
    folder = require(INTEL_MPI.library).parent
    succeeded(weft.run("gcc", SOURCES / "intel_sections.c", folder / "libmpifort.so.12",
                       INTEL_MPI.library, f"-Wl,-rpath,{folder}"))
    assert INTEL_MPI.run(weft, 1, "./a.out").stdout == "0 1 0 3 0 9 0 11 "
    assert run_on_weft(weft, 1, "./a.out").stdout == "0 1 0 3 0 9 0 11 "


@pytest.mark.parametrize("family", [MPICH_4, OPEN_MPI_4, OPEN_MPI_5], ids=str)
@pytest.mark.parametrize("interface", ["mpi", "mpi_f08"])
def test_libraries_opened_locally_share_the_sentinels(weft: Weft, family: Family,
                                                      interface: str) -> None:
    handle = "type(name)" if interface == "mpi_f08" else "integer"
    weft.write("opening.h", f"#define HANDLE(name) {handle}\nuse {interface}\nimplicit none\n")
    for library in ("first.so", "second.so"):
        family.compile(weft, SOURCES / "sentinels.F90", "-I.", "-w", "-shared", "-fPIC",
                       "-DBEFORE_MPI_4_1", output=library)
    program = family.compile(weft, SOURCES / "open_libraries.c", output="a.out")
    assert run_on_weft(weft, 2, program, "./first.so", "./second.so").stdout == "all is well\n"


@pytest.mark.parametrize("name, data", [("xdlu", "LU"), ("xzllt", "LLT"), ("xsqr", "QR")])
def test_scalapack_for_open_mpi_passes_its_checks(weft: Weft, name: str, data: str) -> None:
    folder = DEBIAN_LIBRARIES / "scalapack" / "openmpi-tests"
    shutil.copy(require(folder / f"{data}.dat"), weft.scratch)
    output = run_on_weft(weft, 4, folder / name).stdout
    assert re.search(r" [1-9]\d* tests completed and passed", output)
    assert " 0 tests completed and failed" in output
