"""mpi_check on every one-sided operation, completion and path, and on a dozen ranks."""

import pytest
from checks import expect_changed_loan, expect_mistake, expect_silence, start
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
    expect_mistake(start(weft, 12, "checked_messages", "unsafe"), "sends are buffered")
