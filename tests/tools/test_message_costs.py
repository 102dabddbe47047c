"""What a message costs over UCX: copies, frames and bytes of header.

UCX's shared memory stands in for an adapter here. It has segments of the same size, and btl_ucx
treats it alike. tests/cluster/soft-roce counts the same things on UCX's verbs.
"""

import pytest
from conftest import Changes, Weft, Word, needs_ucx

pytestmark = needs_ucx


def costs(weft: Weft, kind: str, *options: Word, env: Changes | None = None) -> dict[str, float]:
    """One of the counts of programs/message_costs.c, for each scene."""
    result = weft.mpirun("-n", 2, "--mca", "btl", "ucx", *options, weft.program("message_costs"),
                         env=env)
    assert (result.stderr, result.returncode) == ("", 0)
    lines = map(str.split, result.stdout.splitlines())
    return {words[0]: float(words[words.index(kind) + 1]) for words in lines}


def test_a_short_message_is_copied_into_ucxs_buffer_and_out_of_it(weft: Weft) -> None:
    copies = costs(weft, "copies", env={"UCX_TLS": "sysv"})
    assert [copies[scene] for scene in ("1k", "8k", "16k", "synchronous_4k")] == [2, 2, 2, 2]


def test_short_runs_are_packed_into_ucxs_buffers_and_never_copied(weft: Weft) -> None:
    for transport in ("sysv", "tcp"):
        copies = costs(weft, "copies", env={"UCX_TLS": transport})
        assert (copies["strided_16k"], copies["strided_long"]) == (0, 0)


def test_a_long_message_that_is_got_takes_two_frames(weft: Weft) -> None:
    as_with_rdma = ("--mca", "btl_ucx_rendezvous", "always", "--mca", "btl_ucx_eager_limit", "16k")
    frames = costs(weft, "frames", *as_with_rdma)
    assert [frames[scene] for scene in ("long", "persistent", "constant")] == [2, 2, 2]


def test_a_message_has_24_bytes_of_our_header(weft: Weft) -> None:
    written = costs(weft, "socket_bytes")
    ours, ucxs = 24, 5 + 8
    # These are averages, and now and then UCX has something of its own to say.
    assert [written["16"] - 16, written["16k"] - 16384] == pytest.approx([ours + ucxs] * 2, abs=3)
