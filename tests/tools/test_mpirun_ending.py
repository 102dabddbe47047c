"""How jobs end: exit statuses, signals, time limits, and what is left afterwards."""

import os
import signal
from subprocess import Popen

import pytest
from conftest import Weft
from processes import eventually, finish, read_line, read_pids, state_of, survivors

FOREVER = "sleep=60000"


def start(weft: Weft, *steps: str, options: str = "") -> tuple[Popen[str], list[int]]:
    """Two ranks, once both have reached their `pid` step."""
    process = weft.start(
        weft.tool("mpirun"), "-n", 2, *options.split(), weft.program("steps"), *steps
    )
    return process, read_pids(process, 2)


@pytest.mark.parametrize(
    ("steps", "status", "message"),
    [
        ("init 1:exit=3 barrier", 3, "rank 1 (steps) exited with status 3"),
        ("init 2:exit=0 barrier", 1, "rank 2 (steps) exited with status 0 without calling MPI_Fin"),
        ("init 1:raise=9 barrier", 137, "rank 1 (steps) was killed by SIGKILL"),
        ("init 1:abort=7 barrier", 7, "rank 1"),
        ("init 1:abort=256 barrier", 1, "256"),
        ("init 1:abort=-1 barrier", 255, "rank 1"),
        ("init abort=5", 5, "MPI_Abort"),
        ("1:exit=0 init", 1, "rank 1 (steps) exited without calling MPI_Init"),
        ("1:sleep=100 1:exit=0 init", 1, "rank 1 (steps) exited without calling MPI_Init"),
        (f"ignore=15 init barrier 0:exit=4 {FOREVER}", 4, "rank 0 (steps)"),
        (f"2:exit=6 {FOREVER}", 6, "rank 2 (steps)"),
    ],
)
def test_the_first_failure_decides_and_gets_the_one_message(
    weft: Weft, steps: str, status: int, message: str
) -> None:
    result = weft.mpirun("-n", 3, weft.program("steps"), *steps.split())
    assert result.returncode == status
    assert message in result.stderr and result.stderr.count("\n") == 1


def test_a_status_after_finalize_lets_the_others_finish(weft: Weft) -> None:
    steps = "init finalize 1:exit=3 sleep=100 pid".split()
    result = weft.mpirun("-n", 2, weft.program("steps"), *steps)
    assert result.returncode == 3 and result.stdout.strip().isdigit()


def test_a_ranks_last_words_come_before_the_verdict(weft: Weft) -> None:
    result = weft.mpirun("-n", 1, "sh", "-c", "printf oops >&2; exit 2")
    assert result.stderr == "oops\nweft: rank 0 (sh) exited with status 2\n"


def test_a_detached_child_does_not_hold_up_the_end(weft: Weft) -> None:
    result = weft.mpirun("-n", 1, "sh", "-c", "sleep 60 & echo $!")
    child = int(result.stdout)
    assert result.returncode == 0 and survivors([child]) == [child]
    os.kill(child, signal.SIGKILL)


def test_a_failure_also_ends_what_wrapper_scripts_started(weft: Weft) -> None:
    result = weft.mpirun("-n", 1, "sh", "-c", "trap '' TERM; sleep 60 & echo $!; exit 1")
    assert eventually(lambda: not survivors([int(result.stdout)]))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_ranks_get_the_same_signal_once_and_time_to_handle_it(weft: Weft, number: int) -> None:
    process, _ = start(weft, f"trap={number:d}", "init", "pid", "sleep=600")
    # As from a terminal, to the whole group.
    os.killpg(process.pid, number)
    status, output, _ = finish(process)
    assert (status, output) == (128 + number, f"got {number:02d}\n" * 2)


def test_a_user_signal_ends_nothing(weft: Weft) -> None:
    process, _ = start(weft, "trap=10", "init", "pid", "sleep=600", "finalize")
    process.send_signal(signal.SIGUSR1)
    assert finish(process) == (0, "got 10\n" * 2, "")


def test_ranks_that_ignore_the_signal_are_killed(weft: Weft) -> None:
    process, pids = start(weft, "ignore=15", "pid", FOREVER, options="--kill-after 0")
    process.terminate()
    assert finish(process)[0] == 143 and not survivors(pids)


def test_a_second_interrupt_cuts_the_grace_short(weft: Weft) -> None:
    process, pids = start(weft, "trap=2", "pid", FOREVER, options="--kill-after 60")
    process.send_signal(signal.SIGINT)
    assert read_line(process) == "got 02"

    def insist() -> bool:
        process.send_signal(signal.SIGINT)
        return process.poll() is not None

    assert eventually(insist) and process.returncode == 130 and not survivors(pids)


def test_the_job_stops_and_continues_with_mpirun(weft: Weft) -> None:
    process, pids = start(weft, "pid", FOREVER)
    everyone = [process.pid, *pids]
    process.send_signal(signal.SIGTSTP)
    assert eventually(lambda: all(state_of(pid) == "T" for pid in everyone))
    process.send_signal(signal.SIGCONT)
    assert eventually(lambda: all(state_of(pid) == "S" for pid in everyone))


@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", '"$@"; true', "wrapper"]])
def test_killing_mpirun_leaves_no_rank_and_no_file(weft: Weft, wrapper: list[str]) -> None:
    steps = [weft.program("steps"), "init", "barrier", "pid", FOREVER]
    process = weft.start(
        weft.tool("mpirun"), "-n", 2, *wrapper, *steps, env={"TMPDIR": weft.scratch}
    )
    pids = read_pids(process, 2)
    for pid in pids:
        with open(f"/proc/{pid}/maps") as mappings:
            assert "/dev/shm/" not in mappings.read()
    process.kill()
    assert eventually(lambda: not survivors(pids))
    assert os.listdir(weft.scratch) == []


def test_a_time_limit_ends_the_job_even_if_nobody_reads_its_output(weft: Weft) -> None:
    by_option = weft.start(weft.tool("mpirun"), "--timeout", 1, "-n", 2, "sleep", 60)
    by_variable = weft.start(weft.tool("mpiexec"), "-n", 1, "yes", env={"MPIEXEC_TIMEOUT": 1})
    assert finish(by_option) == (110, "", "weft: the job passed its time limit of 1 s\n")
    assert by_variable.wait(20) == 110
