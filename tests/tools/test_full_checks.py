"""mpi_check on every one-sided operation, completion and path, and on a dozen ranks."""

import pytest
from checks import expect_changed_loan, expect_mistake, expect_silence, finish, start
from conftest import Weft, needs_ucx

BUFFERS = {
    "MPI_Put": ["origin"], "MPI_Get": ["result"], "MPI_Accumulate": ["origin"],
    "MPI_Get_accumulate": ["origin", "result"], "MPI_Fetch_and_op": ["origin", "result"],
    "MPI_Compare_and_swap": ["origin", "compare", "result"], "MPI_Rput": ["origin"],
    "MPI_Rget": ["result"], "MPI_Raccumulate": ["origin"],
    "MPI_Rget_accumulate": ["origin", "result"]}
PASSIVE = ["unlock", "unlock_all", "flush", "flush_all", "flush_local", "flush_local_all"]
NODES = ("--mca", "runtime_virtual_nodes", 2)
each_path = pytest.mark.parametrize("flavor, options", [
    ("allocate", ()), ("create", ()), ("create", ("--mca", "osc_rdma_direct", 0)),
    pytest.param("create", NODES, marks=needs_ucx),
    pytest.param("create", (*NODES, "--mca", "btl_ucx_remote_access", "always"), marks=needs_ucx)])


@each_path
@pytest.mark.parametrize("operation", BUFFERS)
def test_no_buffer_may_change_before_any_completion(
    weft: Weft, flavor: str, options: tuple[str, ...], operation: str
) -> None:
    others = ["wait"] if operation.startswith("MPI_R") else ["fence", "complete"]
    for buffer in BUFFERS[operation]:
        for completion in PASSIVE + others:
            expect_changed_loan(weft, flavor, options, operation, buffer, completion)


@each_path
def test_a_dozen_correct_ranks_pass(weft: Weft, flavor: str, options: tuple[str, ...]) -> None:
    expect_silence(start(weft, 12, "checked_windows", flavor, options=options))


@pytest.mark.usefixtures("each_transport")
def test_messages_among_a_dozen_ranks(weft: Weft) -> None:
    expect_silence(start(weft, 12, "checked_messages", "correct"))
    expect_silence(start(weft, 12, "checked_messages", "correct", env={"IN_SESSION": 1}))
    expect_mistake(start(weft, 12, "checked_messages", "lost_buffered"), "and rank 11 has")
    expect_mistake(start(weft, 12, "checked_messages", "unsafe"), "sends being buffered")


CAUSES = "checked_causes"
WRONG_TAG = ("rank 1 waits for a message from rank 0 with tag 4 on MPI_COMM_WORLD, but rank 0 "
             "sends it one with tag 3")


@pytest.mark.parametrize("scene, ints, headline", [
    ("stall_tag", 1, WRONG_TAG), ("stall_tag", 1 << 18, WRONG_TAG),
    ("stall_stray", 1, "being buffered, which MPI does not promise, or a message is never"),
    ("stall_stray", 1 << 18, "rank 0 sends 1048576 bytes, which are not buffered even without"),
    ("stall_skipped", 1, "rank 0 waits in MPI_Bcast for a collective call on MPI_COMM_WORLD, but "
                         "rank 1 has gone on to MPI_Finalize")])
def test_a_headline_says_what_is_known(weft: Weft, scene: str, ints: int, headline: str) -> None:
    first = expect_mistake(start(weft, 3, CAUSES, scene, ints)).stderr.splitlines()[0]
    assert first.startswith("weft: mpi_check: deadlock: ") and headline in first


def test_the_check_is_not_blamed_for_a_long_send_that_is_waited_for(weft: Weft) -> None:
    report = finish(start(weft, 3, CAUSES, "stall_ring_waited", 1 << 18)).stderr
    assert report.startswith("weft: deadlock: every rank") and "too long to be buffered" in report


@pytest.mark.parametrize("scene, words", [
    ("freed_send", "to rank 1 with tag 3 on MPI_COMM_WORLD was freed while the send"),
    ("freed_collective", "MPI_Ibcast on MPI_COMM_WORLD was freed while the operation"),
    ("freed_origin", "origin buffer of its MPI_Put to rank 1 on a window was freed before"),
    ("freed_result", "result buffer of its MPI_Get from rank 1 on a window was freed before"),
    ("graph_source", "graph differs: rank 0 has 1 edge to rank 1, but rank 1 has 0 from rank 0"),
    ("graph_destination", "rank 0 has 0 edges to rank 1, but rank 1 has 1 from rank 0"),
    *[(f"place_{call}", "rank 1 passes MPI_IN_PLACE")
      for call in ("allreduce", "allgather", "alltoall", "block")]])
def test_freed_buffers_and_disagreements_are_named(weft: Weft, scene: str, words: str) -> None:
    expect_mistake(start(weft, 3, CAUSES, scene), words)


@pytest.mark.usefixtures("each_transport")
def test_programs_that_resemble_those_pass(weft: Weft) -> None:
    expect_silence(start(weft, 3, CAUSES, "correct"))
