"""Crash reports, and what mpi_check finds."""

import platform
import re
import signal

import pytest
from conftest import Weft


def test_a_crash_names_rank_host_call_and_place(weft: Weft) -> None:
    result = weft.mpirun("-n", 2, weft.program("wrong"), "bad_buffer")
    first, second, *frames = result.stderr.splitlines()
    assert result.returncode == 128 + signal.SIGSEGV
    assert first.startswith("weft: rank 1 (wrong) was killed by SIGSEGV")
    assert second.startswith(f"  on {platform.node()}, inside MPI_Send, touching the address 0x1")
    assert re.search(r"#\d+ bad_buffer at \S*wrong.c:\d+", frames[-2]) and " main " in frames[-1]


def test_a_signal_to_a_sleeping_rank_names_the_call_that_waits(weft: Weft) -> None:
    result = weft.mpirun("-n", 1, "--mca", "runtime_deadlock", "off", weft.program("wrong"),
                         "aborted_asleep")
    assert result.returncode == 128 + signal.SIGABRT
    assert f"  on {platform.node()}, inside MPI_Recv\n" in result.stderr


def test_a_backtrace_starts_at_the_fault(weft: Weft) -> None:
    result = weft.mpirun("-n", 1, weft.program("wrong"), "bad_pointer")
    assert re.search(r"#0 bad_pointer at \S*wrong.c:\d+\n +#1 main", result.stderr), result.stderr


@pytest.mark.parametrize("scene", ["exhaust_with_types", "exhaust_with_requests"])
@pytest.mark.parametrize("limit", [250000, 300000])
def test_running_out_of_memory_names_the_limit(weft: Weft, scene: str, limit: int) -> None:
    result = weft.mpirun("-n", 1, "sh", "-c", f'ulimit -v {limit}; exec "$0" {scene}',
                         weft.program("wrong"))
    assert "ulimit -v" in result.stderr and "MPI_ERR_NO_MEM" in result.stderr, result.stderr


def test_a_stack_overflow_is_reported_with_no_launcher(weft: Weft) -> None:
    result = weft.run(weft.program("wrong"), "overflow")
    assert result.returncode == -signal.SIGSEGV
    assert "outside MPI" in result.stderr and "#0 descend" in result.stderr


def test_the_programs_own_handler_stays(weft: Weft) -> None:
    result = weft.mpirun("-n", 2, weft.program("wrong"), "bad_buffer", "handled")
    assert result.returncode == 41 and "#0" not in result.stderr


@pytest.mark.parametrize("scene, words", [
    ("other_call", ["rank 0 calls MPI_Barrier", "rank 1 calls MPI_Bcast"]),
    ("other_root", ["MPI_Ibcast", "root differs", "rank 0 passes 0", "rank 1 passes 1"]),
    ("other_count", ["count differs", "rank 0 passes 2 (8 bytes)", "rank 1 passes 3 (12 bytes)"]),
    ("other_block", ["MPI_Gatherv", "rank 1 sends 2 (8 bytes), but rank 0 receives 3 (12 bytes)"]),
    ("other_operation", ["rank 0 passes MPI_SUM", "rank 1 passes MPI_MAX"]),
    ("other_type", ["rank 0 sent MPI_FLOAT, but rank 1 receives MPI_INT", "tag 7"]),
    ("other_member", ["MPI_FLOAT", "MPI_INT", "element 1"]),
    ("changed_buffer", ["rank 1:", "was changed while the send was in flight"]),
    ("overlap", ["rank 1:", "tag 2", "overlaps that of the pending receive", "tag 1"]),
])
def test_checking_ends_the_job_at_a_mistake(weft: Weft, scene: str, words: list[str]) -> None:
    result = weft.mpirun("-n", 2, "--mca", "mpi_check", 1, weft.program("wrong"), scene)
    assert result.returncode != 0
    assert [word for word in words if word not in result.stderr] == [], result.stderr


def test_checking_warns_of_leaks(weft: Weft) -> None:
    result = weft.mpirun("-n", 1, "--mca", "mpi_check", 1, weft.program("wrong"), "leak")
    assert (result.returncode, result.stderr) == (0, (
        "weft: rank 0: mpi_check: leaked at MPI_Finalize: 1 request (one for a message from rank 0 "
        "with tag 5 on MPI_COMM_WORLD), 1 datatype\n"))
