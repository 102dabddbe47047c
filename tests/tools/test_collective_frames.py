"""No short collective reaches every rank, unless only the root knows the blocks."""

from conftest import Weft, needs_ucx
from frames import frames_of, more_than_doubled

pytestmark = needs_ucx


def test_frames_at_most_double_in_a_job_four_times_as_large(weft: Weft) -> None:
    small, large = (frames_of(weft, ranks, "collective_frames", 8, "world") for ranks in (16, 64))
    grown = more_than_doubled(small, large)
    assert len(small) == 3 * 18 and {name.split(".")[1] for name in grown} <= {"scatterv"}
    assert max(large.values()) < 64
