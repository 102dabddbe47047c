"""One-sided calls that fail half way, because a component does."""

import pytest
from conftest import BUILD, Weft

FAILING = BUILD / "tests" / "tools" / "windows"


@pytest.mark.parametrize(
    ("scene", "ranks"),
    [("fetches", 2), ("description", 2), ("retries", 2), ("all_locks", 4), ("tree", 4),
     ("notices", 8)],
)
def test_a_failed_call_leaves_its_memory_alone_and_the_window_usable(
    weft: Weft, scene: str, ranks: int
) -> None:
    result = weft.mpirun(
        "-n", ranks, "--mca", "mca_base_component_path", FAILING, "--mca", "btl", "socket",
        "--mca", "osc_rdma_direct", "false", "--mca", "coll", "basic",
        "--mca", "coll_basic_few_ranks", 1,
        weft.program("window_failures"), FAILING / "mca_btl_socket.so", scene,
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, f"{scene}\n", "")


def test_an_active_message_that_can_never_fit_is_an_internal_error(weft: Weft) -> None:
    result = weft.mpirun("-n", 2, "--mca", "mca_base_component_path", FAILING,
                         "--mca", "osc", "greedy", weft.program("window_counter"), "create", 1)
    assert result.returncode != 0
    assert "frame of 100000 bytes can never be sent: btl shm carries at most 65536" in result.stderr
    assert "MPI_ERR_INTERN" in result.stderr
