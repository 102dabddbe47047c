"""Deaths under mpirun on one machine, in numbers, and as the tools show them."""

import json
import re
import signal
import time
from pathlib import Path

import pytest
from conftest import Weft
from families import require
from processes import read_line
from test_survival_launcher import FATES, KILLED, run


def test_a_rank_that_dies_right_after_mpi_init_takes_nobody_with_it(weft: Weft) -> None:
    for _ in range(30):
        result = run(weft, 12, "kill")
        assert (result.returncode, result.stderr) == (0, f"weft: rank 11 (fates) {KILLED}\n")


def test_a_death_at_any_moment_of_starting_or_ending_hangs_nobody(weft: Weft) -> None:
    """The delays cover a whole short job. Odd rounds kill a program behind its script."""
    own = 'if [ $PMIX_RANK = $1 ]; then (sleep $2; kill -9 $$) & fi; shift 2; exec "$@"'
    behind = 'if [ $PMIX_RANK = $1 ]; then set -- timeout --foreground --preserve-status ' \
             '-s KILL "${@:2}"; else shift 2; fi; "$@"'
    start = time.monotonic()
    assert run(weft, 6, "quiet").returncode == 0
    length = time.monotonic() - start
    outcomes = set()
    for step in range(1, 81):
        wrapper = ("bash", "-c", behind if step % 2 else own, "bash", step % 6,
                   f"{length * step / 64:.4f}")
        result = run(weft, 6, "quiet", before=wrapper)
        assert result.returncode == 0 or "MPI_Init" in result.stderr, (step, result)
        assert result.returncode >= 0
        outcomes.add(result.returncode == 0)
    assert outcomes == {False, True}


def test_a_file_or_an_exported_variable_lets_the_job_go_on(weft: Weft) -> None:
    tuned = ("--tune", weft.write("tune", "-mca mpi_ft_enable 1\n"))
    for options in (tuned, ("-x", "WEFT_MCA_mpi_ft_enable=1")):
        assert weft.mpirun(*options, "-n", 2, FATES, "kill").returncode == 0


def test_mpirun_bears_many_clients_that_die_together(weft: Weft) -> None:
    """PMIx deals with a lost client a second later, so the run must last longer than that."""
    result = weft.mpirun("--with-ft", "ulfm", "-n", 2, FATES, "mayflies", 60, timeout=120,
                         env={"MALLOC_PERTURB_": 165})
    assert (result.returncode, result.stdout) == (0, "survived\n"), result.stderr[-2000:]
    lines = result.stderr.splitlines()
    assert len(lines) == len(set(lines)) == 180 and all(KILLED in line for line in lines)


@pytest.mark.parametrize("scene", ["mayflies", "mixed_spawners"])
def test_the_memory_of_dead_children_is_unmapped(weft: Weft, scene: str) -> None:
    result = run(weft, 1, scene, 12)
    assert (result.returncode, result.stdout) == (0, "survived\n"), result.stderr[-500:]
    assert result.stderr.count(KILLED) == 36


def script(text: str) -> tuple[str, ...]:
    """In `text`, $0 is the program."""
    return ("sh", "-c", text)


def test_a_death_in_the_second_program_of_a_script_is_noticed(weft: Weft) -> None:
    twice = script("$0 quiet && $0 kill")
    for _ in range(10):
        result = run(weft, 3, before=twice)
        assert (result.returncode, result.stdout) == (0, "survived\n" * 2), result.stderr
    result = weft.mpirun("-n", 3, *twice, FATES)
    assert result.returncode == 137 and "has finalized" not in result.stderr


def test_a_script_cannot_bring_a_dead_rank_back(weft: Weft) -> None:
    retry = script("$0 kill || $0 quiet")
    refusal = "weft: rank 2: MPI cannot start, since an earlier program of this rank has ended"
    for _ in range(10):
        result = run(weft, 3, before=retry)
        assert (result.returncode, result.stdout) == (0, "survived\n"), result.stderr
        assert refusal in result.stderr
    result = weft.mpirun("-n", 3, *retry, FATES)
    assert result.returncode == 1 and refusal in result.stderr
    result = weft.mpirun("-n", 1, *retry, FATES)
    assert (result.returncode, result.stdout) == (0, "survived\n")


def test_a_script_that_hides_a_kill_does_not_lend_it_its_status(weft: Weft) -> None:
    result = weft.mpirun("-n", 2, *script("$0 kill; true"), FATES)
    assert result.returncode == 1
    assert "weft: rank 1 (sh) has ended, but its program did not call MPI_Fin" in result.stderr


def test_a_death_inside_mpi_init_gives_the_job_its_status(weft: Weft) -> None:
    result = run(weft, 3, "in_init")
    assert result.returncode == 128 + signal.SIGALRM
    assert "before MPI_Init was over" in result.stderr


@pytest.mark.parametrize("wrapper", [(), script('$0 "$@"; exit')], ids=["bare", "script"])
@pytest.mark.parametrize("number, status", [(signal.SIGSEGV, 139), (signal.SIGABRT, 134),
                                            (signal.SIGKILL, 0)])
def test_a_crash_after_finalizing_fails_the_job_but_ends_nobody(
        weft: Weft, wrapper: tuple[str, ...], number: int, status: int) -> None:
    result = run(weft, 3, "finalized", int(number), before=wrapper)
    assert (result.returncode, result.stdout) == (status, "survived\n")
    assert result.stderr.count("weft: rank 2") == 1


def test_mpirun_warns_if_only_its_ranks_have_the_option(weft: Weft) -> None:
    result = weft.mpirun("-n", 3, "env", "WEFT_MCA_mpi_ft_enable=1", FATES, "quiet")
    assert (result.returncode, result.stderr.count("but not for mpirun")) == (0, 1)


def test_valgrind_has_nothing_to_say_of_the_option(weft: Weft) -> None:
    valgrind = require(Path("/usr/bin/valgrind"))
    result = weft.mpirun("--with-ft", "ulfm", "-n", 2, valgrind, "-q", FATES, "quiet", timeout=120)
    assert (result.returncode, result.stdout, result.stderr) == (0, "survived\n", "")


def test_survivors_hear_of_a_crash_while_the_rank_still_exists(weft: Weft) -> None:
    """Only then is it said to have crashed. Afterwards it was killed by a signal."""
    result = run(weft, 3, "fatal_crash")
    assert "MPI_Recv: rank 2 has crashed" in result.stderr, result.stderr


def test_a_program_whose_script_is_killed_is_killed_too(weft: Weft) -> None:
    script = '"$@" & if [ $PMIX_RANK = 1 ]; then read word <gate; kill -9 $$; fi; wait $!'
    weft.run("mkfifo", "gate")
    job = weft.start(weft.tool("mpirun"), "--with-ft", "ulfm", "-n", 2, "sh", "-c", script, "sh",
                     FATES, "cut")
    assert read_line(job) == "ready"
    (weft.scratch / "gate").write_text("go\n")
    assert job.communicate(timeout=20) == ("survived\n", f"weft: rank 1 (sh) {KILLED}\n")
    assert job.returncode == 0


def test_weft_ps_and_the_last_picture_show_the_dead_rank(weft: Weft) -> None:
    job = weft.start(weft.tool("mpirun"), "--with-ft", "ulfm", "-n", 3, FATES, "linger")
    assert read_line(job) == "ready"
    (world,) = json.loads(weft.run(weft.tool("weft_ps"), "--json", job.pid).stdout)["worlds"]
    assert [rank["stage"] for rank in world["ranks"]] == ["in_mpi", "in_mpi", "dead"]
    assert "rank 2 has died" in weft.run(weft.tool("weft_ps"), job.pid).stdout
    job.terminate()
    errors = job.communicate(timeout=20)[1]
    assert "  rank 2 has died" in errors and errors.count("was killed") == 1
    assert job.returncode == 143


def test_a_profile_ends_for_a_rank_when_it_dies(weft: Weft) -> None:
    result = run(weft, 3, "first", before=("--profile-output", "profile"))
    assert result.returncode == 0 and re.search("[Rr]ank 0 died outside MPI", result.stderr)
    dead, *others = json.loads((weft.scratch / "profile.json").read_text())["ranks"]
    assert [rank["state"] for rank in (dead, *others)] == ["dead", "finalized", "finalized"]
    assert dead["started"] + dead["seconds"] < others[0]["started"] + others[0]["seconds"] - 0.25


@pytest.mark.parametrize("scene", ["timed_kill", "family", "abort_half"])
def test_no_verdict_comes_while_word_of_a_death_is_due(weft: Weft, scene: str) -> None:
    result = run(weft, 4, scene, before=("--mca", "runtime_report_after", 10))
    assert result.returncode == 0 and "deadlock" not in result.stderr


def test_a_prterun_that_is_too_old_is_refused(weft: Weft) -> None:
    old = weft.write("prterun", "#!/bin/sh\necho 'prterun (PRRTE) 2.0.2'\n")
    old.chmod(0o755)
    result = run(weft, 2, "kill", before=("--mca", "runtime_launcher", "prterun",
                                          "--mca", "runtime_prterun", old))
    assert result.returncode == 1 and "install PRRTE 3 or later" in result.stderr
