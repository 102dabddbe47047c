"""Windows whose ranks die."""

import pytest
from conftest import Weft
from surviving_windows import SCENES, Way, play_scenes, play_storm, ways


@pytest.mark.parametrize("way", ways("allocate", "dynamic", "messages"))
def test_survivors_get_the_dead_ranks_locks_and_can_leave_every_epoch(weft: Weft, way: Way) -> None:
    play_scenes(weft, way, *SCENES, ranks=len(SCENES) + 3)


@pytest.mark.parametrize("way", ways("shared", "create", "ucx_nodes"))
def test_windows_of_two_threads_outlive_deaths_at_random_moments(weft: Weft, way: Way) -> None:
    play_storm(weft, way, seed=1, threads=2, ranks=6)
