"""Many killed ranks, and a long mix of work. WEFT_SOAK_SECONDS makes that longer."""

import os

import pytest
from conftest import Weft
from test_faults import kill_a_rank


@pytest.mark.usefixtures("each_transport")
def test_a_hundred_killed_ranks_are_each_named(weft: Weft) -> None:
    for seed in range(100):
        kill_a_rank(weft, seed)


def test_a_long_mix_of_work_keeps_memory_and_descriptors_flat(weft: Weft) -> None:
    seconds = int(os.environ.get("WEFT_SOAK_SECONDS", 60))
    result = weft.mpirun("-n", 8, weft.program("busy"), "mix", seconds, timeout=seconds + 60)
    assert (result.returncode, result.stderr) == (0, "")
    rows = [[int(word) for word in line.split()] for line in result.stdout.splitlines()]
    for rank in range(8):
        early, late = (row[1:] for row in rows if row[0] == rank and len(row) == 3)
        assert late[0] <= early[0] + 2048 and late[1] <= early[1] + 2, result.stdout
