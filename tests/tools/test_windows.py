"""Windows in whole jobs: the choice of an osc, fatal errors, and unusual starts and ends."""

import os

import pytest
from conftest import Weft

FLAVORS = ["create", "allocate"]


@pytest.mark.parametrize("flavor", FLAVORS)
def test_a_window_needs_no_launcher(weft: Weft, flavor: str) -> None:
    result = weft.run(weft.program("window_counter"), flavor, 3)
    assert (result.returncode, result.stdout, result.stderr) == (0, "3\n", "")


@pytest.mark.parametrize("flavor", FLAVORS)
def test_a_window_that_is_never_freed_keeps_its_memory(weft: Weft, flavor: str) -> None:
    result = weft.mpirun("-n", 3, weft.program("window_counter"), flavor, 5, "leak")
    assert (result.returncode, result.stdout, result.stderr) == (0, "15\n", "")


@pytest.mark.parametrize(
    ("flavor", "options", "words"),
    [
        ("allocate", [], ["osc sm serves"]),
        ("create", [], ["osc rdma serves", "sm declined", "MPI_Alloc_mem"]),
        ("allocate", ["--mca", "osc", "rdma"], ["osc rdma serves"]),
        ("allocate", ["--mca", "osc", "pt2pt"], ["osc rdma serves"]),
    ],
)
def test_explain_shows_the_choice(
    weft: Weft, flavor: str, options: list[str], words: list[str]
) -> None:
    result = weft.mpirun("-n", 2, "--explain", *options, weft.program("window_counter"), flavor, 1)
    assert result.stdout == "2\n"
    [line] = [line for line in result.stderr.splitlines() if "serves a window" in line]
    assert all(word in line for word in words), line


def test_a_window_that_no_osc_serves_says_why(weft: Weft) -> None:
    result = weft.mpirun("-n", 2, "--mca", "osc", "sm", weft.program("window_counter"), "create", 1)
    assert result.returncode != 0
    assert "no osc component serves this window; sm declined" in result.stderr


def test_an_error_is_fatal_by_default(weft: Weft) -> None:
    result = weft.mpirun("-n", 1, weft.program("window_counter"), "allocate", 1, "stray")
    assert result.returncode != 0
    assert "MPI_Put: bytes 4..8 lie outside rank 0's window of 4 bytes" in result.stderr


@pytest.mark.parametrize("flavor", FLAVORS)
@pytest.mark.parametrize("options", [[], ["--mca", "osc", "rdma", "--mca", "osc_rdma_direct", "0"]])
def test_ranks_on_one_cpu_hand_a_lock_on(weft: Weft, flavor: str, options: list[str]) -> None:
    cpu = min(os.sched_getaffinity(0))
    command = [weft.tool("mpirun"), "-n", "4", *options, weft.program("window_counter")]
    result = weft.run("taskset", "-c", cpu, *command, flavor, 2000)
    assert (result.returncode, result.stdout) == (0, "8000\n")
