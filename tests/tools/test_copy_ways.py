"""The three ways in which btl_shm copies a long message."""

import re
from typing import NamedTuple

import pytest
from conftest import Weft, Word

KIB = 1024
WINDOW = 256 * KIB


class Copied(NamedTuple):
    """Bytes, summed over the ranks."""

    twice: int
    once: int
    streamed: int
    in_cells: int


def run(weft: Weft, ranks: int, way: str, *scene: Word, options: tuple[Word, ...] = ()) -> Copied:
    result = weft.mpirun("-n", ranks, "--mca", "btl", "shm", "--mca", "btl_shm_copy", way,
                         "--mca", "btl_base_verbose", 3, *options,
                         weft.program("long_messages"), *scene)
    assert result.returncode == 0, result.stderr
    patterns = (r"(\d+) bytes by two copies", r"(\d+) by one from", r"streamed (\d+) bytes",
                r"put (\d+) bytes in a cell")
    return Copied(*(sum(map(int, re.findall(each, result.stderr))) for each in patterns))


@pytest.mark.parametrize("way", ["cached", "streaming", "single"])
@pytest.mark.parametrize("ranks, scene", [(2, "sizes"), (12, "sizes"), (3, "threads")])
def test_each_way_carries_every_size(weft: Weft, way: str, ranks: int, scene: str) -> None:
    copied = run(weft, ranks, way, scene)
    assert copied.twice + copied.once > ranks * 2048 * KIB
    assert (copied.twice > 0, copied.streamed > 0) == (way != "single", way == "streaming")


def test_every_way_is_tried_by_default(weft: Weft) -> None:
    copied = run(weft, 2, "auto", "repeated", 150, 100_000)
    assert copied.twice + copied.once == 2 * 150 * 100_000
    assert min(copied) > 0


@pytest.mark.parametrize("size", [800, 9000, 50_000])
def test_replies_travel_in_cells(weft: Weft, size: int) -> None:
    assert run(weft, 2, "auto", "repeated", 50, size).in_cells > 2 * 40 * size


@pytest.mark.parametrize("ranks, scene", [(12, "sizes"), (4, "threads")])
def test_cells_pass_among_many_ranks(weft: Weft, ranks: int, scene: str) -> None:
    weft.environment["PRETEND_CPUS"] = "64"
    assert run(weft, ranks, "auto", scene).in_cells > 0


@pytest.mark.parametrize("way, streamed", [("cached", 0), ("streaming", 12 * 300_000)])
def test_packed_frames_are_streamed_too(weft: Weft, way: str, streamed: int) -> None:
    assert run(weft, 12, way, "packed", 1, 300_000).streamed == streamed


def test_packed_frames_try_every_way_by_default(weft: Weft) -> None:
    assert 0 < run(weft, 2, "auto", "packed", 1, 8_000_000).streamed < 2 * 8_000_000


def test_ranks_that_share_cpus_copy_once(weft: Weft) -> None:
    options = ("--mca", "mpi_yield_when_idle", "true")
    assert run(weft, 2, "auto", "repeated", 12, 100_000, options=options) == (0, 2_400_000, 0, 0)


@pytest.mark.parametrize("large_rings, size, announced", [
    (8, 64 * KIB, False), (8, 64 * KIB + 1, True), (0, 8 * KIB, False), (0, 8 * KIB + 1, True)])
def test_the_eager_limit_follows_the_ring(
    weft: Weft, large_rings: int, size: int, announced: bool
) -> None:
    options = ("--mca", "btl_shm_large_rings", large_rings)
    assert run(weft, 2, "single", "repeated", 1, size, options=options).once == announced * 2 * size


def test_a_receiver_finishes_what_an_absent_sender_began(weft: Weft) -> None:
    assert run(weft, 2, "cached", "absent", 1, 3_000_001)[:2] == (WINDOW, 3_000_001 - WINDOW)


@pytest.mark.parametrize("count, size", [(40, 300_000), (5000, 9000)])
def test_messages_that_hold_the_stage_do_not_hold_up_later_ones(
    weft: Weft, count: int, size: int
) -> None:
    options = ("--mca", "btl_shm_large_rings", 0)
    copied = run(weft, 2, "cached", "reversed", count, size, options=options)
    assert copied.twice + copied.once == 2 * count * size
    assert copied.twice > 0


def test_a_message_longer_than_the_caches_arrives_whole(weft: Weft) -> None:
    assert run(weft, 2, "streaming", "repeated", 4, 9_000_001).twice > 0
