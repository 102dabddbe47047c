"""Collectives in whole jobs: the choice of components, and what waiting costs."""

import os

import pytest
from conftest import Result, Weft, Word, needs_ucx

TWO_NODES = ("--mca", "runtime_virtual_nodes", 2)


def run_job(weft: Weft, *options: Word, mode: str = "", ranks: int = 2) -> Result:
    return weft.mpirun("-n", ranks, *options, weft.program("collectives"), mode)


def cpu_seconds(result: Result) -> list[float]:
    assert result.returncode == 0, result.stderr
    return [float(line) for line in result.stdout.split()]


def test_explain_says_which_component_serves_what(weft: Weft) -> None:
    result = run_job(weft, "--explain")
    lines = [line for line in result.stderr.splitlines() if "coll for MPI_COMM_WORLD" in line]
    assert len(lines) == 1, result.stderr
    assert "shm (priority 50) serves barrier, broadcast" in lines[0]
    assert "basic (priority 10) serves every collective" in lines[0]


@needs_ucx
def test_explain_says_why_shm_declines(weft: Weft) -> None:
    result = run_job(weft, "--explain", *TWO_NODES)
    assert "shm declines: its ranks are on several nodes" in result.stderr


@needs_ucx
@pytest.mark.parametrize("two_levels, served", [("true", "barrier"), ("false", "nothing")])
def test_hierarchy_follows_the_switch_of_basic(weft: Weft, two_levels: str, served: str) -> None:
    result = run_job(weft, "--explain", *TWO_NODES, "--mca", "coll_basic_two_levels", two_levels,
                     ranks=4)
    assert result.returncode == 0 and f"hierarchy (priority 40) serves {served}" in result.stderr


@needs_ucx
def test_a_deadlock_in_either_level_names_the_programs_communicator(weft: Weft) -> None:
    result = run_job(weft, *TWO_NODES, mode="absent", ranks=6)
    assert result.returncode != 0
    assert ("each of ranks 0-4 waits in MPI_Allreduce for the other ranks of MPI_COMM_WORLD"
            in result.stderr), result.stderr


@needs_ucx
@pytest.mark.parametrize("mode", ["shorter", "longer"])
def test_a_broadcast_that_is_long_on_only_some_ranks_is_explained(weft: Weft, mode: str) -> None:
    result = run_job(weft, *TWO_NODES, mode=mode, ranks=4)
    assert result.returncode != 0 and "matching amounts of data" in result.stderr, result.stderr


@pytest.mark.parametrize("listed", ["^basic,shm", "shm"])
def test_without_a_component_the_error_names_the_framework(weft: Weft, listed: str) -> None:
    result = run_job(weft, "--mca", "coll", listed)
    assert result.returncode != 0
    assert "MPI_Barrier: no component of the coll framework" in result.stderr


def test_ranks_in_different_collectives_are_told_so(weft: Weft) -> None:
    result = run_job(weft, mode="mismatch")
    assert result.returncode != 0
    assert "a barrier" in result.stderr and "an allreduce of 4 bytes" in result.stderr


@pytest.mark.parametrize("components", ["basic", "basic,shm"])
def test_on_one_cpu_a_step_costs_no_time_slice(weft: Weft, components: str) -> None:
    one_cpu = {min(os.sched_getaffinity(0))}
    result = weft.mpirun(
        *("-n", 4, "--mca", "coll", components, weft.program("collectives"), "steps"),
        preexec_fn=lambda: os.sched_setaffinity(0, one_cpu),
        timeout=100,
    )
    spent = cpu_seconds(result)
    # Spinning away a time slice in each of the 6,000 steps would take a rank over 4 seconds.
    assert len(spent) == 4 and max(spent) < 1.5


def test_ranks_sleep_while_one_is_late(weft: Weft) -> None:
    spent = cpu_seconds(run_job(weft, mode="late"))
    assert len(spent) == 2 and max(spent) < 0.1


@pytest.mark.usefixtures("each_transport")
def test_a_nonblocking_call_may_cross_a_blocking_one_unless_checked(weft: Weft) -> None:
    crossing = (weft.program("reducers"), "crossing")
    result = weft.mpirun("-n", 12, *crossing)
    assert (result.returncode, result.stderr) == (0, "")
    checked = weft.mpirun("-n", 2, "--mca", "mpi_check", 1, *crossing)
    assert checked.returncode != 0
    assert "calls MPI_Iallreduce" in checked.stderr and "calls MPI_Barrier" in checked.stderr


def test_persistent_collectives_with_one_tag_are_never_active_together(weft: Weft) -> None:
    job, lap = ("-n", 2, weft.program("tags_come_round")), 2**21
    assert weft.mpirun(*job, lap - 2, "together").returncode == 0
    assert weft.mpirun(*job, lap - 1).returncode == 0
    result = weft.mpirun(*job, lap - 1, "together")
    assert result.returncode != 0 and "have the same tag" in result.stderr
