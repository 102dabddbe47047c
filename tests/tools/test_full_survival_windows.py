"""Windows whose ranks die, served in every way and with many seeds."""

import pytest
from conftest import Weft
from surviving_windows import SCENES, WAYS, Way, play_revocations, play_scenes, play_storm, ways


@pytest.mark.parametrize("way", ways(*WAYS))
def test_survivors_get_the_dead_ranks_locks_and_can_leave_every_epoch(weft: Weft, way: Way) -> None:
    play_scenes(weft, way, *SCENES, ranks=len(SCENES) + 3)


@pytest.mark.parametrize("scene", ["fence", "deserted"])
@pytest.mark.parametrize("way", ways("allocate", "create", "ucx_nodes"))
def test_finalizing_releases_those_who_wait_on_an_open_window(
    weft: Weft, way: Way, scene: str
) -> None:
    play_scenes(weft, way, scene)


# UCX's emulation of remote access may abort the target of an origin that dies.
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("way", ways(*(name for name in WAYS if name != "ucx_access")))
def test_windows_outlive_deaths_at_random_moments(weft: Weft, way: Way, seed: int) -> None:
    play_storm(weft, way, seed, threads=1 + seed % 2)


@pytest.mark.parametrize("tolerant", [0, 1])
@pytest.mark.parametrize("way", ways("allocate", "shared", "create", "ucx_nodes", "ucx_access"))
def test_a_revocation_leaves_a_whole_window_or_none(weft: Weft, way: Way, tolerant: int) -> None:
    play_revocations(weft, way, tolerant)
