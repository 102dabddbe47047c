"""What mpi_check finds in messages, windows and collectives, and what it lets pass.

Jobs that mostly sleep run side by side.
"""

import pytest
from checks import IMPATIENT, expect_changed_loan, expect_mistake, expect_silence, finish, start
from conftest import Weft, needs_ucx

MESSAGES = "checked_messages"
LONG = 1 << 20
IN_SESSION = {"IN_SESSION": 1}
BUFFERING = "either the program relies on sends being buffered"
EARLY_END = "relies on a collective call ending before every rank has made it"


@pytest.mark.parametrize("scene, size, place", [
    ("lost", 4, "MPI_COMM_WORLD"),
    ("lost", LONG, "MPI_COMM_WORLD"),
    ("lost_waited", 4, "MPI_COMM_WORLD"),
    ("lost_freed", LONG, "MPI_COMM_WORLD"),
    ("lost_pending", 4, "MPI_COMM_WORLD"),
    ("lost_buffered", LONG, "MPI_COMM_WORLD"),
    ("lost_after_probe", 4, "MPI_COMM_WORLD"),
    ("lost_on_freed", 4, "the freed communicator 'rows'"),
    ("lost_on_disconnected", 4, "the freed communicator 'rows'"),
])
def test_a_message_that_is_never_received_is_named(
    weft: Weft, scene: str, size: int, place: str
) -> None:
    expect_mistake(start(weft, 3, MESSAGES, scene, size),
                   f"never received: rank 0 sent {size} bytes with tag 3 on {place}, and rank 2 ")


def test_so_is_one_to_the_rank_itself_or_to_another_job(weft: Weft) -> None:
    expect_mistake(start(weft, 1, MESSAGES, "lost_buffered"), "rank 0 sent 4", "and rank 0 has")
    expect_mistake(start(weft, 1, MESSAGES, "lost_in_child"), "never received: rank 0 of job")


def test_so_is_one_in_a_session_even_if_its_receiver_has_left(weft: Weft) -> None:
    for job in [start(weft, 2, MESSAGES, scene, options=IMPATIENT, env=IN_SESSION)
                for scene in ("lost", "lost_on_disconnected", "lost_late")]:
        expect_mistake(job, "never received: rank 0 sent 4 bytes with tag 3", "and rank 1 has")


def test_a_deadlock_that_buffering_would_hide_is_put_down_to_that(weft: Weft) -> None:
    cases = [(3, "unsafe", 4), (1, "unsafe", LONG), (2, "unsafe_waited", 4),
             (2, "unsafe_persistent", 4), (2, "unsafe_exchange", 4)]
    sends = [start(weft, ranks, MESSAGES, scene, size) for ranks, scene, size in cases]
    collectives = [start(weft, 2, MESSAGES, scene) for scene in ("early_blocking", "early_waited")]
    ordinary = start(weft, 2, "wrong", "send_first")
    for job in sends:
        result = expect_mistake(job, "post the receives first", "with tag 3 on MPI_COMM_WORLD")
        assert BUFFERING in result.stderr.splitlines()[0]
    for job in collectives:
        assert EARLY_END in expect_mistake(job, "rank 1 waits in MPI_Recv").stderr.splitlines()[0]
    report = finish(ordinary).stderr
    assert report.startswith("weft: deadlock: every rank") and "mpi_check" not in report


def test_with_no_verdict_the_program_is_warned_and_runs_on(weft: Weft) -> None:
    blind = (*IMPATIENT, "--mca", "runtime_deadlock", "off")
    alone = {"WEFT_MCA_mpi_check": 1, "WEFT_MCA_mpi_check_patience": 300}
    to_rank = " has waited 0.3 s for its message to rank "
    to_others = " has waited 0.3 s for the other ranks of MPI_COMM_WORLD to call "
    for job, call, cause in [
        (start(weft, 2, MESSAGES, "unsafe_polled", options=IMPATIENT), "MPI_Test", BUFFERING),
        (start(weft, 2, MESSAGES, "unsafe_with_thread", options=IMPATIENT), "MPI_Send", BUFFERING),
        (start(weft, 2, MESSAGES, "unsafe_persistent", options=blind), "MPI_Wait", BUFFERING),
        (weft.start(weft.program(MESSAGES), "unsafe", LONG, env=alone), "MPI_Send", BUFFERING),
        (start(weft, 2, MESSAGES, "early_polled", options=IMPATIENT), "MPI_Test", EARLY_END),
        (start(weft, 2, MESSAGES, "early_blocking", options=blind), "MPI_Bcast", EARLY_END),
    ]:
        result = finish(job)
        warnings = result.stderr.splitlines()
        assert result.returncode == 0 and 1 <= len(warnings) <= 2, (job.args, result.stderr)
        assert call + (to_rank if cause == BUFFERING else to_others) in result.stderr
        assert cause in result.stderr


@pytest.mark.usefixtures("each_transport")
def test_correct_messages_pass(weft: Weft) -> None:
    for job in [start(weft, 3, MESSAGES, "correct"), start(weft, 1, MESSAGES, "correct", LONG),
                start(weft, 3, MESSAGES, "correct", env=IN_SESSION)]:
        expect_silence(job)


def test_a_checked_job_works_with_one_that_is_not(weft: Weft) -> None:
    expect_silence(weft.start(weft.tool("mpirun"), "-n", 1, weft.program(MESSAGES),
                              "unchecked_child", env={"WEFT_MCA_mpi_check": 1}))


BY_MESSAGES = ("--mca", "osc_rdma_direct", 0)


@pytest.mark.parametrize("flavor, options, operation, buffer, completion", [
    ("allocate", (), "MPI_Put", "origin", "fence"),
    ("allocate", (), "MPI_Accumulate", "origin", "complete"),
    ("allocate", (), "MPI_Fetch_and_op", "origin", "flush"),
    ("allocate", (), "MPI_Compare_and_swap", "compare", "flush_local"),
    ("allocate", (), "MPI_Rput", "origin", "wait"),
    ("create", (), "MPI_Get_accumulate", "result", "unlock"),
    ("create", (), "MPI_Raccumulate", "origin", "flush_all"),
    ("create", BY_MESSAGES, "MPI_Get", "result", "unlock_all"),
    ("create", BY_MESSAGES, "MPI_Rget", "result", "wait"),
    ("create", BY_MESSAGES, "MPI_Rget_accumulate", "origin", "flush_local_all"),
])
def test_a_local_buffer_may_not_change_before_completion(
    weft: Weft, flavor: str, options: tuple[str, ...], operation: str, buffer: str, completion: str
) -> None:
    expect_changed_loan(weft, flavor, options, operation, buffer, completion)


@pytest.mark.parametrize("flavor, options", [
    ("allocate", ()), ("create", BY_MESSAGES),
    pytest.param("create", ("--mca", "runtime_virtual_nodes", 2), marks=needs_ucx)])
def test_correct_one_sided_operations_pass(weft: Weft, flavor: str, options: tuple[str]) -> None:
    expect_silence(start(weft, 2, "checked_windows", flavor, options=options))


@pytest.mark.parametrize("scene, words", [
    ("inter_call", ["on communicator 'halves' differ", "rank 1 (0 in its group) calls MPI_Bcast",
                    "calls MPI_Barrier"]),
    ("inter_root", ["root differs", "rank 1 (0 in its group) passes 1"]),
    ("inter_two_roots", ["MPI_Ibcast", "rank 2 (1 in its group) passes MPI_ROOT", "passes 0"]),
    ("inter_own_rank", ["rank 0 (0 in its group) passes 0", "the root must pass MPI_ROOT"]),
    ("inter_count", ["rank 1 (0 in its group) sends 3 (12 bytes)", "receives 2 (8 bytes)"]),
    ("inter_type", ["sends MPI_INT, but rank 1 (0 in its group) receives MPI_FLOAT"]),
    ("inter_operation", ["rank 1 (0 in its group) passes MPI_MAX", "passes MPI_SUM"]),
    ("inter_cuts", ["MPI_Reduce_scatter", "count differs", "rank 1 (0 in", "rank 3 (1 in"]),
    ("grid_of_one", ["in block 1", "rank 0 sends 1 (4 bytes), but rank 0 receives 2 (8 bytes)"]),
    ("grid_of_two", ["MPI_Neighbor_alltoallv", "count differs", "rank 0 ", "rank 1 "]),
    ("neighbour_twice", ["in block 2", "rank 0 sends MPI_FLOAT, but rank 1 receives MPI_INT"]),
    ("receiving_side", ["MPI_Igather", "sends MPI_INT, but rank 2 receives MPI_FLOAT"]),
    ("varying_count", ["rank 3 sends 1 (4 bytes), but rank 1 receives 2 (8 bytes)"]),
    ("persistent_count", ["MPI_Scatterv_init", "rank 3 sends 1 (4 bytes), but rank 1 receives 2"]),
    ("changed_buffer", ["rank 1: ", "send buffer of MPI_Iallreduce on MPI_COMM_WORLD was changed"]),
    ("changed_at_second_start", ["rank 1: ", "send buffer of MPI_Bcast_init"]),
    ("overlapping_results", ["of MPI_Iscan", "overlaps that of the pending MPI_Iallgather"]),
    ("overlapping_receive", ["of MPI_Bcast", "overlaps that of the pending receive", "tag 5"]),
])
def test_collectives_must_agree(weft: Weft, scene: str, words: list[str]) -> None:
    expect_mistake(start(weft, 4, "checked_collectives", scene), *words)


def test_correct_collectives_pass_and_stay_nonblocking(weft: Weft) -> None:
    expect_silence(start(weft, 4, "checked_collectives"))
