"""Making and freeing communicators, and starting and ending a job, reach few ranks."""

import math

from conftest import Weft, needs_ucx
from frames import frames_of, more_than_doubled

SILENT = {"init", "groups", "duplicate", "idup", "create", "cart_and_sub", "graph",
          "dist_graph_adjacent"}


@needs_ucx
def test_four_times_the_ranks_send_at_most_twice_the_frames(weft: Weft) -> None:
    small, large = (frames_of(weft, ranks, "constructor_frames") for ranks in (16, 64))
    print({name: (small[name], large[name]) for name in small})
    assert {name for name, count in large.items() if count == 0} == SILENT
    # It parts from each peer that the rank has had, and how the questions cross is up to chance.
    assert max(small.pop("finalize"), large.pop("finalize")) <= 8 * math.log2(64)
    assert more_than_doubled(small, large) == {}
