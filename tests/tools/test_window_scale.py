"""What a window sends and keeps at 16 and at 64 ranks, four to a node."""

import pytest
from conftest import Weft, needs_ucx
from frames import frames_of, more_than_doubled

pytestmark = needs_ucx


@pytest.mark.parametrize("remote_access", ["never", "always"])
def test_no_call_reaches_every_rank(weft: Weft, remote_access: str) -> None:
    weft.environment["WEFT_MCA_btl_ucx_remote_access"] = remote_access
    small, large = (frames_of(weft, ranks, "window_frames") for ranks in (16, 64))
    assert more_than_doubled(small, large) == {}
    # A repeated lock costs only its operations, and a rank has five neighbours in the tree.
    assert large["lock_all_again"] == large["put_flush_all"] > 0
    assert large["exclusive_lock_again"] <= large["shared_lock_by_all"]
    assert large["lock_all_by_all"] <= large["lock_all_again"] + 5
    # A long put is one operation of the btl, or else a record, a message and a receipt.
    assert large["long_put_flush"] == (1 if remote_access == "always" else 3)


def test_a_window_takes_no_memory_for_ranks_that_it_does_not_use(weft: Weft) -> None:
    small, large = (frames_of(weft, ranks, "window_bytes")["bytes"] for ranks in (16, 64))
    assert 0 < large < small + 48 * 8
