"""The redirect with conda-forge's libraries on a run path, and with tools that start slowly."""

from pathlib import Path

import pytest
from conftest import Weft, Word
from families import INTEL_MPI, MPICH_4, MPICH_5, MVAPICH, Family, require, run_on_weft
from test_other_mpi import SOURCES, STEPS, assert_refused, assert_sums, build, needs_other_libraries

pytestmark = needs_other_libraries
SUM: list[Word] = [STEPS, SOURCES / "sum.c", "-rdynamic", "-Wl,--disable-new-dtags"]


def test_mvapichs_library_on_a_run_path_is_replaced(weft: Weft) -> None:
    assert_sums(run_on_weft(weft, 2, MVAPICH.compile(weft, *SUM), "sum"), 2, 2)


@pytest.mark.parametrize("family", [MPICH_5, INTEL_MPI], ids=str)
def test_another_library_for_the_standard_abi_is_replaced(weft: Weft, family: Family) -> None:
    library = require(family.library_folder / "libmpi_abi.so.1")
    program = build(weft, "program", None, *SUM, f"-I{weft.prefix}/include", library,
                    f"-Wl,-rpath,{family.library_folder},--allow-shlib-undefined")
    assert_sums(run_on_weft(weft, 2, program, "sum"), 2, 2)


def test_mvapichs_launcher_in_a_rank_gets_mvapich(weft: Weft) -> None:
    result = weft.mpirun("-n", 1, *MVAPICH.launcher(2), MVAPICH.compile(weft, *SUM), "sum", "which",
                         MVAPICH.library.name, env=MVAPICH.variables)
    assert sorted(result.stdout.splitlines()) == [str(MVAPICH.library)] * 2 + ["sum 2"] * 2


def test_mpich_5_that_is_not_replaced_is_named(weft: Weft) -> None:
    assert_refused(weft.mpirun("--abi", "none", "-n", 2, MPICH_5.compile(weft, *SUM), "sum",
                               env=MPICH_5.variables), "has started MPICH itself", "--abi none")


def test_intels_wrapper_of_malloc_runs_with_intels_benchmark(weft: Weft) -> None:
    proxy = require(INTEL_MPI.library_folder / "libmpi_shm_heap_proxy.so")
    result = weft.mpirun("-n", 2, "-x", f"LD_PRELOAD={proxy}", INTEL_MPI.tool("IMB-MPI1"),
                         "Barrier", "-iter", 10)
    assert (result.returncode, result.stderr) == (0, "")
    assert "#processes = 2" in result.stdout


def test_mpich_linked_into_the_program_does_not_run_as_serial_copies(weft: Weft) -> None:
    archive = require(MPICH_4.library_folder / "libmpich.a")
    program = build(weft, "program", None, *SUM, f"-I{MPICH_4.include_folder}", archive,
                    "-lucp", "-lucs", "-lhwloc", "-lm")
    assert_refused(weft.mpirun("-n", 2, program, "sum"), "has started MPICH itself")


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_a_program_with_a_sanitizer_runs(weft: Weft, sanitizer: str) -> None:
    program = build(weft, "program", "Open MPI", *SUM, f"-fsanitize={sanitizer}")
    assert_sums(weft.mpirun("-n", 2, program, "sum"), 2, 2)


def test_valgrind_finds_no_fault_that_the_program_does_not_have(weft: Weft) -> None:
    storage: list[Word] = [SOURCES / "thread_storage.c", "-DEXPORTED"]
    program = build(weft, "program", "Open MPI", *SUM, *storage, "-DPROGRAM",
                    build(weft, "libstorage.so", None, *storage))
    assert_sums(weft.mpirun("-n", 2, require(Path("/usr/bin/valgrind")), "-q", program, "sum",
                            timeout=100), 2, 2)
