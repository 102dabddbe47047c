"""Other threads get into MPI while one is in the program's code, or in a slow library."""

import pytest
from conftest import Weft, Word, needs_ucx

CALLBACKS = {"reduction", "large reduction", "attribute copy", "attribute delete", "error handler",
             "request query", "request free", "request cancel", "file extent", "file read",
             "file write", "event", "events dropped", "event free"}
COMPONENTS = {f"mca_{name}.so" for name in ("btl_shm", "dt_engine", "coll_basic", "coll_shm",
                                            "coll_hierarchy", "osc_rdma", "io_posix", "dpm_socket")}
LAYOUTS = [pytest.param([], id="shm"),
           pytest.param(["--mca", "btl", "ucx"], id="ucx", marks=needs_ucx),
           pytest.param(["--mca", "runtime_virtual_nodes", 2], id="nodes", marks=needs_ucx)]


def lines_of(weft: Weft, *command: Word) -> set[str]:
    result = weft.run(*command)
    assert (result.returncode, result.stderr) == (0, "")
    return set(result.stdout.splitlines())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_callback_runs_with_the_gate_open(weft: Weft, layout: list[Word]) -> None:
    assert lines_of(weft, weft.tool("mpirun"), "-n", 12, *layout, weft.program("callbacks"),
                    "file") == CALLBACKS


@pytest.mark.usefixtures("each_transport")
@pytest.mark.parametrize("scene, ranks", [
    ("crowd", 12), ("bystander", 2), ("hand_over", 4), ("passive_target", 2)])
def test_a_users_reduction_holds_up_nothing_else(weft: Weft, scene: str, ranks: int) -> None:
    result = weft.mpirun("-n", ranks, "--mca", "osc_rdma_direct", "false",
                         weft.program("reducers"), scene)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_lone_process_sets_up_with_the_gate_open(weft: Weft) -> None:
    expected = COMPONENTS | {"hwloc_topology_load", "posix_spawn", "PMIx_Init", "PMIx_Spawn"}
    assert expected - lines_of(weft, weft.program("slow_set_up"), "file") == set()


@needs_ucx
def test_a_job_starts_and_opens_the_network_with_the_gate_open(weft: Weft) -> None:
    expected = COMPONENTS | {"PMIx_Init", "PMIx_Commit", "PMIx_Spawn", "libucp.so.0"}
    assert expected - lines_of(weft, weft.tool("mpirun"), "-n", 2, weft.program("slow_set_up"),
                               "file", "WEFT_MCA_btl=ucx") == set()
