"""Deaths and revocations in the calls that connect jobs, and the example that replaces a rank."""

import os
import re
import signal

import pytest
from conftest import BUILD, Weft
from meeting_deaths import die_at_a_port, die_in_a_join, die_in_a_spawn
from processes import finish
from surviving import survive

HEAT = BUILD / "examples" / "heat"


@pytest.mark.parametrize("case, lines", [
    ("accept_revoked", ["revoked"] * 4),
    ("accept_bereaved", ["failed"] * 3),
    ("lose_a_child", ["failed"] * 4),
    ("revoke_one_side", ["revoked"] * 4),
])
def test_a_meeting_that_cannot_happen_is_an_error(weft: Weft, case: str, lines: list[str]) -> None:
    result = survive(weft, 4, "meetings", case)
    assert (result.returncode, result.stdout.splitlines()) == (0, lines), result.stderr


def test_the_root_of_a_spawn_dies(weft: Weft) -> None:
    die_in_a_spawn(weft, (), 6)


def test_a_rank_under_another_launcher_dies(weft: Weft) -> None:
    die_at_a_port(weft, (), 2)


def test_a_joined_process_dies(weft: Weft) -> None:
    die_in_a_join(weft, (), 1)


def heat_after(weft: Weft, *victims: int) -> tuple[int, str]:
    """The job is halted for the killing, so that it can neither end nor recover meanwhile."""
    job = weft.start(weft.tool("mpirun"), "--with-ft", "ulfm", "-n", 4, HEAT, 1500)
    assert job.stdout is not None
    processes: dict[int, int] = {}
    while len(processes) < 4:
        line = job.stdout.readline()
        assert line
        if found := re.match(r"Rank (\d) is process (\d+)", line):
            processes[int(found[1])] = int(found[2])
    for number, ranks in (signal.SIGSTOP, processes), (signal.SIGKILL, victims):
        for rank in ranks:
            os.kill(processes[rank], number)
    for rank in set(processes) - set(victims):
        os.kill(processes[rank], signal.SIGCONT)
    output = job.stdout.read()
    return finish(job)[0], output


def test_the_example_replaces_ranks_and_gets_the_same_answer(weft: Weft) -> None:
    plain = weft.mpirun("-n", 4, HEAT, 1500)
    answer = next(line for line in plain.stdout.splitlines() if line.startswith("After 1500"))
    status, output = heat_after(weft, 0, 2)
    assert status == 0 and answer in output.splitlines()
    assert sorted(re.findall(r"Rank (\d) is now process", output)) == ["0", "2"]


def test_the_example_says_when_a_checkpoint_is_lost(weft: Weft) -> None:
    status, output = heat_after(weft, 1, 2)
    assert status == 1 and "Rank 1 and the holder of its checkpoint have died together" in output
