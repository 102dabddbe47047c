"""The library as programs see it: its symbols, its header, and how a mistake ends a job."""

import os
import re

import pytest
from conftest import Weft


def test_every_function_of_the_abi_is_exported_and_nothing_else(weft: Weft) -> None:
    header = (weft.prefix / "include" / "mpi.h").read_text()
    declared = set(re.findall(r"^\w+ (MPI_\w+)\(", header, re.MULTILINE))
    conversions = {name for name in declared if re.search(r"_(c|f|f08)2(c|f|f08)$", name)}
    names = declared - conversions
    # The standard ABI's own totals.
    assert len(names) == 664
    assert sum(name.endswith("_c") for name in names) == 161
    variables = re.findall(r"\*(MPI_F\w+_IGNORE)", header)
    extensions = (weft.prefix / "include" / "mpi-ext.h").read_text()
    with_twins = set(re.findall(r"P(MPIX_\w+)\(", extensions))
    inquiries = set(re.findall(r"(MPIX_\w+)\(", extensions)) - with_twins
    declared |= with_twins
    listing = weft.run("nm", "-D", "--defined-only", weft.prefix / "lib" / "libmpi_abi.so.1").stdout
    exported = {name: kind for _, kind, name in map(str.split, listing.splitlines())}
    # The adapters for other ABIs define the usual names themselves, and call us by private ones.
    assert exported == ({name: "W" for name in declared} | {"P" + name: "T" for name in declared}
                        | {"weft_" + name: "T" for name in names | with_twins}
                        | {"weft_MPI_refuse": "T", "weft_MPI_serve_other_abi": "T"}
                        | {name: "T" for name in inquiries} | {name: "D" for name in variables})


@pytest.mark.parametrize("language, standard", [("c", "c99"), ("c++", "c++11")])
def test_the_header_is_strictly_valid(weft: Weft, language: str, standard: str) -> None:
    source = """
        #include <mpi.h>
        #include <mpi.h>
        #if MPI_VERSION != 5 || MPI_ANY_SOURCE != -1
        #error
        #endif
        typedef char status_is_eight_ints[sizeof(MPI_Status) == 8 * sizeof(int) ? 1 : -1];
        struct MPI_ABI_Comm* world = MPI_COMM_WORLD;
    """
    result = weft.run(os.environ.get("CC", "cc"), "-x", language, f"-std={standard}", "-pedantic",
                      "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-I", weft.prefix / "include",
                      "-", input=source)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_profiler_sees_the_programs_calls_and_no_others(weft: Weft) -> None:
    result = weft.mpirun("-n", 2, weft.program("profiled"))
    assert sorted(result.stdout.splitlines()) == [
        "rank 0: sum 84, sends 1, barriers 1, level 2",
        "rank 1: sum 84, sends 0, barriers 1, level 2"]


@pytest.mark.parametrize("name", ["FUNNELED", "SERIALIZED", "MULTIPLE"])
def test_any_thread_learns_the_phase_and_the_thread_level(weft: Weft, name: str) -> None:
    level = {"FUNNELED": 1024, "SERIALIZED": 2048, "MULTIPLE": 4096}[name]
    result = weft.mpirun("-n", 1, weft.program("phases"), level)
    assert (result.returncode, result.stdout.splitlines()) == (0, [
        *["before: initialized 0, finalized 0"] * 2,
        f"provided {level}",
        f"during: initialized 1, finalized 0, level {level}, main 1",
        f"during: initialized 1, finalized 0, level {level}, main 0",
        *["after: initialized 1, finalized 1"] * 2])


@pytest.mark.parametrize("mistake, status, line", [
    ("rank", 6, "MPI_Send: argument 'dest' is 5, but the ranks are 0 to 1 (MPI_ERR_RANK)"),
    ("aborting", 4, "MPI_Send: argument 'tag' is -7, but may not be negative (MPI_ERR_TAG)"),
    ("freed", 3, "MPI_Sendrecv: argument 'recvtype' has been freed (MPI_ERR_TYPE)"),
    ("wrong_kind", 5, "MPI_Barrier: argument 'comm' (0x209) is no communicator; it looks like the "
                      "handle of some datatype (MPI_ERR_COMM)"),
    ("no_object", 3, "MPI_Type_size: argument 'datatype' is MPI_DATATYPE_NULL (MPI_ERR_TYPE)"),
    ("own", 16, "MPI_Comm_call_errhandler: the program raised error 16384: the mesh is tangled "
                "(the program's class 16384)"),
])
def test_a_mistake_ends_the_job_with_one_line(weft: Weft, mistake: str, status: int,
                                              line: str) -> None:
    result = weft.mpirun("-n", 2, weft.program("mistakes"), mistake)
    assert (result.returncode, result.stdout) == (status, "")
    assert result.stderr == f"weft: rank 1: {line}\n"


@pytest.mark.parametrize("when, call", [("before", "MPI_Init"), ("after", "MPI_Finalize")])
def test_a_call_outside_mpi_says_so(weft: Weft, when: str, call: str) -> None:
    result = weft.run(weft.program("mistakes"), when)
    assert (result.returncode, result.stdout) == (16, "")
    assert re.fullmatch(f"weft: .*MPI_Comm_rank: .*{call}.*\n", result.stderr)


@pytest.mark.parametrize("mistake, error_class", [("before", 16), ("rank", 6), ("after", 16)])
def test_the_initial_handler_can_return(weft: Weft, mistake: str, error_class: int) -> None:
    result = weft.mpirun("-n", 1, "--mca", "mpi_initial_errhandler", "mpi_errors_return",
                         weft.program("mistakes"), mistake)
    assert (result.returncode, result.stdout) == (0, f"survived {error_class}\n")
