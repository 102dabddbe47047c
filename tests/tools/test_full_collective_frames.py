"""On any communicator, the frames of a collective grow only where each carries a long block."""

from conftest import Weft, needs_ucx
from frames import frames_of, more_than_doubled

pytestmark = needs_ucx


def grown_with(weft: Weft, block: int) -> dict[str, tuple[int, int]]:
    small, large = (frames_of(weft, ranks, "collective_frames", block) for ranks in (16, 64))
    return more_than_doubled(small, large)


def test_frames_of_short_calls_at_most_double_unless_only_the_root_knows_the_blocks(
        weft: Weft) -> None:
    assert {name.split(".")[1] for name in grown_with(weft, 8)} <= {"scatterv"}


def test_only_calls_with_a_kilobyte_for_each_rank_send_a_frame_to_each(weft: Weft) -> None:
    most = {"scatter": 15, "scatterv": 60, "alltoall": 60}
    for name, (_, frames) in grown_with(weft, 1024).items():
        # A return of credit may come on top.
        assert frames <= most.get(name.split(".")[1], 0) * 1.1, name


def test_frames_of_long_broadcasts_reductions_and_scans_at_most_double(weft: Weft) -> None:
    assert grown_with(weft, 1 << 20) == {}
