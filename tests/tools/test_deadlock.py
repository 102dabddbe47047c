"""Deadlock reports, and waits that are none. A test's jobs run at once, as they mostly sleep."""

import os
import signal
import time
from subprocess import Popen

import pytest
from conftest import BUILD, Weft, Word
from processes import finish, read_pids

HEADING = "weft: deadlock: every rank waits in MPI, and nothing can wake any of them"
MOODY = BUILD / "tests" / "tools" / "waits"
WITH_MOODY = ("--mca", "mca_base_component_path", MOODY, "--mca", "btl", "socket")


def start(weft: Weft, ranks: int, scene: str, *options: Word) -> Popen[str]:
    return weft.start(weft.tool("mpirun"), *options, "-n", ranks, weft.program("wrong"), scene)


def start_patient(weft: Weft, ranks: int, words: list[Word], *options: Word) -> Popen[str]:
    """With quick reports, a false verdict comes well within the seconds that a scene takes."""
    return weft.start(weft.tool("mpirun"), "--mca", "runtime_report_after", 100, *options,
                      "-n", ranks, weft.program("patient"), *words)


def report_of(process: Popen[str]) -> list[str]:
    status, _, errors = finish(process)
    heading, *lines = errors.splitlines()
    assert (status, heading) == (1, HEADING), errors
    return [line.strip() for line in lines]


@pytest.mark.usefixtures("each_transport")
def test_a_report_says_who_waits_for_what(weft: Weft) -> None:
    receiving = start(weft, 3, "receive_first")
    sending = start(weft, 2, "send_first")
    skipping = start(weft, 4, "skip_barrier")
    threads = start(weft, 2, "all_threads_receive")
    family = start(weft, 1, "spawn_and_receive")
    assert report_of(receiving) == [
        *(f"rank {rank} waits in MPI_Recv for a message from rank {(rank + 1) % 3} with tag 7 on "
          "MPI_COMM_WORLD" for rank in range(3)),
        "the cycle of ranks: 0 -> 1 -> 2 -> 0",
    ]
    assert report_of(sending)[1:3] == [
        "rank 1 waits in MPI_Waitall for its message to rank 0 with tag 3 on MPI_COMM_WORLD to be "
        "received",
        "rank 0 holds unmatched messages: 4 bytes from rank 1 with tag 3 on MPI_COMM_WORLD",
    ]
    assert report_of(skipping) == [
        "each of ranks 0,2-3 waits in MPI_Barrier for the other ranks of MPI_COMM_WORLD",
        "rank 1 waits in MPI_Finalize for the other ranks",
        "the cycle of ranks: 0 -> 1 -> 0",
    ]
    assert all("waits in MPI_Recv" in line and line.endswith(f"(thread {number})")
               for number, line in enumerate(report_of(threads)[:2], 1))
    parent, child, *_ = report_of(family)
    assert "from rank 0 of spawned job 2 " in parent
    assert child.startswith("rank 0 of spawned job 2 waits in MPI_Probe")


def test_a_report_counts_the_messages_on_a_hundred_thousand_communicators(weft: Weft) -> None:
    job = start(weft, 2, "many_unmatched", "--mca", "p2p_eager_credit", "64m")
    assert "each of ranks 0-1 holds 99984 more unmatched messages" in report_of(job)


@pytest.mark.usefixtures("each_transport")
def test_a_wait_that_may_yet_end_is_no_deadlock(weft: Weft) -> None:
    scenes = ("slow_rank", "slow_thread", "masked_thread", "open_port")
    jobs = [start(weft, 2, scene) for scene in scenes]
    assert [finish(job) for job in jobs] == [(0, "", "")] * 4


@pytest.mark.usefixtures("each_transport")
def test_a_thread_or_a_rank_that_is_held_up_is_no_deadlock(weft: Weft) -> None:
    scenes = {"first_sleeper": 2, "last_sleeper": 12, "slow_reduction": 3, "late_session": 3}
    jobs = {scene: start_patient(weft, ranks, [scene]) for scene, ranks in scenes.items()}
    assert {scene: finish(job) for scene, job in jobs.items()} == dict.fromkeys(jobs, (0, "", ""))


def test_a_component_that_takes_its_time_is_no_deadlock(weft: Weft) -> None:
    moods = {"mca_btl_socket.so": ["retry", "deaf", "hold", "fetch", "put", "get", "atomic"],
             "mca_coll_relay.so": ["hook", "thread"]}
    jobs = {mood: start_patient(weft, 3, [mood, MOODY / file], *WITH_MOODY)
            for file in moods for mood in moods[file]}
    assert ({mood: finish(job) for mood, job in jobs.items()} ==
            {mood: (0, f"{mood}\n", "") for mood in jobs})


def test_idle_components_do_not_hide_a_deadlock(weft: Weft) -> None:
    plugins = start(weft, 4, "skip_barrier", *WITH_MOODY)
    nonblocking = start(weft, 12, "skip_reduction")
    assert report_of(plugins)[0].startswith("each of ranks 0,2-3 waits in MPI_Barrier")
    assert report_of(nonblocking)[0].startswith("each of ranks 0,2-11 waits in MPI_Wait")


def test_a_stopped_rank_puts_the_verdict_off(weft: Weft) -> None:
    job = start(weft, 2, "show_pid_and_receive", "--mca", "runtime_report_after", 100)
    pid = read_pids(job, 2)[0]
    time.sleep(0.15)
    os.kill(pid, signal.SIGSTOP)
    time.sleep(2)
    assert job.poll() is None
    os.kill(pid, signal.SIGCONT)
    assert len(report_of(job)) == 3


def test_a_parameter_makes_it_a_warning_or_nothing(weft: Weft) -> None:
    warning, silent = (start(weft, 2, "receive_first", "--mca", "runtime_deadlock", choice,
                             "--timeout", 5) for choice in ("warn", "off"))
    for job, headings in ((warning, 1), (silent, 0)):
        status, _, errors = finish(job)
        assert (status, errors.count(HEADING)) == (110, headings)
        assert "time limit of 5 s\n  rank 0 waits in MPI_Recv" in errors


def test_a_time_limit_tells_the_busy_from_the_blocked(weft: Weft) -> None:
    job = start(weft, 2, "slow_rank", "--timeout", 2)
    assert [line.split(" (")[0] for line in finish(job)[2].splitlines()[1:]] == [
        "  rank 0 is outside MPI",
        "  rank 1 waits in MPI_Recv for a message from rank 0 with tag 7 on MPI_COMM_WORLD",
    ]
