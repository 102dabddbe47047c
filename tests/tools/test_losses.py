"""Connections that fail, and which failure mpirun takes for the cause."""

import ctypes
import os
import signal
import time

import pytest
from conftest import BUILD, Result, Weft, Word, needs_ucx
from processes import eventually, finish, read_line, survivors

CUTTING = BUILD / "tests" / "tools" / "losses"
SOCKET = ("--mca", "mca_base_component_path", CUTTING, "--mca", "btl", "socket")
UCX = ("--mca", "btl", "ucx")
LOSS = "lost the connection to rank 2: the cable was cut"
PROC_ABORTED = 58
PTRACE_SEIZE = 0x4206


def play(weft: Weft, scene: str, *options: Word, ranks: int = 3) -> Result:
    return weft.mpirun("-n", ranks, *SOCKET, "--mca", "coll", "basic", *options,
                       weft.program("losses"), scene, CUTTING / "mca_btl_socket.so")


def expect_to_reach_finalize(result: Result, scene: str) -> None:
    assert (result.stdout, result.returncode) == (f"{scene}\n", PROC_ABORTED), result.stderr
    assert result.stderr.count("weft:") == 1
    assert "cannot finalize, having lost the connection to rank" in result.stderr


@pytest.mark.parametrize("scene", ["pending", "later", "held", "released", "fetched", "halves"])
def test_what_depends_on_a_lost_peer_fails_and_the_rest_goes_on(weft: Weft, scene: str) -> None:
    expect_to_reach_finalize(play(weft, scene), scene)


@pytest.mark.parametrize("check", [0, 1])
def test_threads_of_a_dozen_ranks_lose_their_peers_at_any_frame(weft: Weft, check: int) -> None:
    result = play(weft, "moments", "--mca", "mpi_check", check, ranks=12)
    expect_to_reach_finalize(result, "moments")


def test_a_frame_for_a_request_that_has_ended_is_dropped(weft: Weft) -> None:
    result = play(weft, "stale")
    assert (result.stdout, result.stderr, result.returncode) == ("stale\n", "", 0)


@pytest.mark.parametrize("scene, message", [
    ("fatal", LOSS),
    ("fatal_copy", f"MPI_Recv: {LOSS} (MPI_ERR_PROC_ABORTED)"),
    ("collective", LOSS),
    ("window", LOSS),
    ("file", LOSS),
    ("freed", f"an operation failed after its request was freed: {LOSS}"),
])
def test_a_loss_that_cannot_be_returned_ends_the_job(weft: Weft, scene: str, message: str) -> None:
    result = play(weft, scene, "--mca", "runtime_deadlock", "off")
    assert (result.stdout, result.stderr) == ("", f"weft: rank 1: {message}\n")
    assert result.returncode == PROC_ABORTED


def test_a_wait_that_a_loss_may_have_stalled_ends_the_job(weft: Weft) -> None:
    result = play(weft, "circle", "--mca", "runtime_deadlock", "off",
                  "--mca", "p2p_wait_after_loss", 1)
    assert "p2p_wait_after_loss" in result.stderr and LOSS in result.stderr
    assert result.returncode == PROC_ABORTED


@pytest.mark.parametrize("btl", [
    pytest.param(SOCKET, id="socket"),
    *(pytest.param((*UCX, "--mca", "btl_ucx_eager_limit", "16k",
                    "--mca", "btl_ucx_rendezvous", use),
                   marks=needs_ucx, id=f"ucx-{use}") for use in ("always", "never")),
])
def test_a_btl_reports_a_death_that_the_launcher_misses(weft: Weft, btl: tuple[Word, ...]) -> None:
    outlive = ("sh", "-c", 'exec 2>/dev/null; "$0" death; exec sleep 60', weft.program("losses"))
    expect_to_reach_finalize(weft.mpirun("-n", 3, *btl, *outlive), "death")


@needs_ucx
def test_a_death_is_the_cause_however_late_it_can_be_reaped(weft: Weft) -> None:
    """A process that is traced cannot be reaped by its parent until its tracer has let go."""
    job = weft.start(weft.tool("mpirun"), "-n", 2, *UCX, weft.program("busy"), "messages", 60)
    witness, victim = (int(read_line(job).split()[1]) for _ in range(2))
    time.sleep(0.2)  # For the two to connect.
    if ctypes.CDLL(None).ptrace(PTRACE_SEIZE, victim, None, None) != 0:
        pytest.skip("ptrace is not allowed")
    try:
        os.kill(victim, signal.SIGKILL)
        assert eventually(lambda: not survivors([witness]))
        time.sleep(1)  # Past the time at which mpirun kills what is left.
    finally:
        os.waitpid(victim, 0)
    status, _, errors = finish(job)
    assert status == 137 and errors.count("weft:") == 1 and "killed by SIGKILL" in errors, errors


@needs_ucx
def test_a_script_gets_to_pass_on_the_death_of_its_program(weft: Weft) -> None:
    result = weft.mpirun("-n", 2, *UCX, "sh", "-c", '"$0" die; exit $?', weft.program("tour"))
    assert result.returncode == 137 and "lost the connection" not in result.stderr


def test_a_childs_failure_is_the_cause_for_a_parent_with_no_launcher(weft: Weft) -> None:
    result = weft.run(weft.program("family"), "desert")
    assert result.returncode == 7
    assert "exited with status 7" in result.stderr.splitlines()[0]
