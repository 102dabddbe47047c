"""Windows whose ranks die."""

import pytest
from conftest import Weft
from surviving_windows import SCENES, WAYS, Way, play_revocations, play_scenes, play_storm, ways


@pytest.mark.parametrize("way", ways("allocate", "dynamic", "messages"))
def test_survivors_get_the_dead_ranks_locks_and_can_leave_every_epoch(weft: Weft, way: Way) -> None:
    play_scenes(weft, way, *SCENES, ranks=len(SCENES) + 3)


@pytest.mark.parametrize("way", ways("shared", "create", "ucx_nodes"))
def test_windows_of_two_threads_outlive_deaths_at_random_moments(weft: Weft, way: Way) -> None:
    play_storm(weft, way, seed=1, threads=2, ranks=6)


@pytest.mark.parametrize("tolerant", [0, 1])
def test_a_revocation_leaves_a_whole_window_or_none(weft: Weft, tolerant: int) -> None:
    play_revocations(weft, WAYS["dynamic"], tolerant, ranks=5)
