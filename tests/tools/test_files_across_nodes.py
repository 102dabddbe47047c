"""What calls on a file send between nodes."""

from conftest import Weft, needs_ucx
from frames import frames_of, more_than_doubled

pytestmark = needs_ucx


def test_no_call_sends_over_twice_as_much_with_four_times_the_ranks(weft: Weft) -> None:
    small, large = (frames_of(weft, ranks, "file_frames") for ranks in (16, 64))
    assert small["write_all"] > 0
    assert more_than_doubled(small, large) == {}


def test_the_shared_pointer_outlasts_a_rank_0_that_never_closes(weft: Weft) -> None:
    result = weft.mpirun("-n", 4, "--mca", "runtime_virtual_nodes", 2, weft.program("unclosed_log"))
    assert result.returncode == 0, result.stderr
    assert sorted((weft.scratch / "log").read_text()) == list("abcd")
