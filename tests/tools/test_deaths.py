"""A rank that dies inside MPI_Init or MPI_Finalize is named, and mpirun outlives it."""

import os
import signal
import time
from subprocess import Popen

import pytest
from conftest import Weft, needs_ucx
from deaths import STRICT_HEAP, expect_rank_0_to_be_named
from processes import eventually, finish, read_line, state_of, survivors

# It outlives its program until the test makes a file, so until then mpirun ends nobody.
SCRIPT = ('exec 3>&2 2>/dev/null; ("$@" 2>&3) & echo $PMIX_RANK $!; wait $!; status=$?; '
          'until [ -e go.$PMIX_RANK ]; do sleep 0.01; done; exit $status')


def start(weft: Weft, ranks: int, stops: int, **pauses: str) -> tuple[Popen[str], dict[int, int]]:
    """Returns mpirun and the programs' pids, once `stops` of them have stopped."""
    mpirun = weft.start(weft.tool("mpirun"), "-n", ranks, "sh", "-c", SCRIPT, "wrapper",
                        weft.program("dying"), "directed", env=STRICT_HEAP | pauses)
    lines = [read_line(mpirun).split() for _ in range(ranks + stops)]
    pids = {int(rank): int(pid) for rank, pid in lines}
    assert eventually(lambda: [state_of(pid) for pid in pids.values()].count("T") == stops)
    return mpirun, pids


def kill(*pids: int) -> None:
    for pid in pids:
        os.kill(pid, signal.SIGKILL)
    assert eventually(lambda: all(state_of(pid) == "X" for pid in pids))


def await_idleness(*pids: int) -> None:
    """Too short a wait could only hide a fault."""
    for _ in range(10):
        time.sleep(0.02)
        assert eventually(lambda: all(state_of(pid) in "SXZ" for pid in pids))


def stop(mpirun: Popen[str]) -> None:
    mpirun.send_signal(signal.SIGSTOP)
    threads = [int(name) for name in os.listdir(f"/proc/{mpirun.pid}/task")]
    assert eventually(lambda: all(state_of(thread) == "T" for thread in threads))


def expect_verdict(weft: Weft, mpirun: Popen[str]) -> None:
    await_idleness(mpirun.pid)
    weft.write("go.0", "")
    assert finish(mpirun) == (
        137, "", "weft: rank 0 (sh) exited with status 137 without calling MPI_Finalize\n")


@pytest.mark.parametrize("exchange", [1, 2])
@pytest.mark.parametrize("moment", ["commit", "committed"])
def test_a_death_in_an_exchange_is_named(weft: Weft, moment: str, exchange: int) -> None:
    expect_rank_0_to_be_named(weft, 4, moment, exchange)


def test_survivors_wait_for_a_script_however_slow(weft: Weft) -> None:
    mpirun, pids = start(weft, 3, 1, BEFORE_COMMIT="0")
    await_idleness(pids[1], pids[2])
    kill(pids[0])
    await_idleness(pids[1], pids[2])
    assert len(survivors(pids.values())) == 2
    expect_verdict(weft, mpirun)


def test_a_fence_that_a_death_has_failed_is_not_blamed(weft: Weft) -> None:
    weft.environment["USE_FENCE"] = "01"
    expect_rank_0_to_be_named(weft, 2, "commit", 1)


def test_ranks_that_would_never_meet_say_so(weft: Weft) -> None:
    result = weft.mpirun("-n", 3, weft.program("dying"), "directed", env={"USE_FENCE": 1})
    assert result.returncode == 16 and "rank 1 runs another version of Weft" in result.stderr


def test_a_late_rank_is_not_taken_for_another_version(weft: Weft) -> None:
    script = '[ $PMIX_RANK = 1 ] && sleep 2.5 && unset WEFT_LAUNCHER_PID; exec "$0" directed'
    result = weft.mpirun("-n", 3, "sh", "-c", script, weft.program("dying"))
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("fence", ["", "012"])
def test_a_second_death_after_others_have_begun_to_wait(weft: Weft, fence: str) -> None:
    mpirun, pids = start(weft, 3, 3, BEFORE_COMMIT="012", USE_FENCE=fence)
    kill(pids[0])
    await_idleness(mpirun.pid)
    os.kill(pids[1], signal.SIGCONT)
    await_idleness(pids[1])
    kill(pids[2])
    if fence:
        # Rank 1's fence fails, and the scripts are too slow to give a better cause.
        status, _, errors = finish(mpirun)
        assert status == 16 and "cannot meet the other ranks" in errors
    else:
        expect_verdict(weft, mpirun)


def test_deaths_that_mpirun_finds_all_at_once(weft: Weft) -> None:
    mpirun, pids = start(weft, 6, 1, BEFORE_COMMIT="0")
    await_idleness(*(pids[rank] for rank in range(1, 6)))
    stop(mpirun)
    for rank in range(6):
        kill(pids[rank])
    mpirun.send_signal(signal.SIGCONT)
    expect_verdict(weft, mpirun)


def test_a_death_before_the_greeting_is_answered(weft: Weft) -> None:
    mpirun, pids = start(weft, 3, 3, BEFORE_GREETING="0", AFTER_GREETING="0", BEFORE_INIT="12")
    stop(mpirun)
    os.kill(pids[0], signal.SIGCONT)
    assert eventually(lambda: state_of(pids[0]) == "T")
    kill(pids[0])
    mpirun.send_signal(signal.SIGCONT)
    assert read_line(mpirun) == f"0 {pids[0]}"
    await_idleness(mpirun.pid)
    for rank in (1, 2):
        os.kill(pids[rank], signal.SIGCONT)
    await_idleness(pids[1], pids[2])
    expect_verdict(weft, mpirun)


@needs_ucx
@pytest.mark.parametrize("call", ["finalize", "send"])
def test_a_death_after_parting_is_named(weft: Weft, call: str) -> None:
    weft.environment["WEFT_MCA_btl"] = "ucx"
    expect_rank_0_to_be_named(weft, 2, "parted", call)
