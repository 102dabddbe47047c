"""Polling follows the active peers. Sleep loses no wake-up and needs no global membarrier."""

import pytest
from conftest import Weft

# Nothing but a peer ends a sleep.
UNATTENDED = ("--mca", "runtime_report_after", 1000000000)


def test_after_an_all_to_all_a_ping_pong_polls_one_ring(weft: Weft) -> None:
    result = weft.mpirun("-n", 64, *UNATTENDED, weft.program("dozing"), "crowd", timeout=60)
    assert result.returncode == 0, result.stderr
    polled, woken = map(int, result.stdout.split())
    assert polled == 1 and woken in (62, 63)


@pytest.mark.parametrize("ranks", [2, 12])
def test_ranks_that_doze_off_as_messages_come_are_woken(weft: Weft, ranks: int) -> None:
    """Ranks that think that they have a CPU each spare their wakers the fence."""
    result = weft.mpirun("-n", ranks, *UNATTENDED, "--mca", "runtime_spin_time", 5,
                         "env", "WEFT_LAUNCHER_CPUS=64", weft.program("dozing"), "pauses")
    assert result.returncode == 0, result.stderr
    assert int(result.stdout) > 100
