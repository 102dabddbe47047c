"""How mpirun outlives a rank on one machine: who hears of it, what is printed, and the status."""

import re

import pytest
from conftest import BUILD, Result, Weft, Word

FATES = BUILD / "tests/tools/survival/fates"
KILLED = "was killed by SIGKILL (Killed); if nobody sent that, the system ran out of memory"


def run(weft: Weft, ranks: int, *words: Word, before: tuple[Word, ...] = ()) -> Result:
    return weft.mpirun("--with-ft", "ulfm", "-n", ranks, *before, FATES, *words)


def check_survival(result: Result, *lines: str) -> None:
    assert sorted(result.stderr.splitlines()) == sorted(f"weft: {line}" for line in lines)
    assert (result.returncode, result.stdout) == (0, "survived\n")


@pytest.mark.parametrize("options, variables", [
    ("--with-ft mpi", {}),
    ("-disable-auto-cleanup", {}),
    ("--enable-recovery", {}),
    ("", {"WEFT_MCA_mpi_ft_enable": 1}),
    ("", {"OMPI_MCA_mpi_ft_enable": 1}),
])
def test_each_way_to_ask_lets_the_job_go_on(weft: Weft, options: str, variables: dict) -> None:
    check_survival(weft.mpirun(*options.split(), "-n", 2, FATES, "kill", env=variables),
                   f"rank 1 (fates) {KILLED}")


def test_the_command_line_turns_it_off(weft: Weft) -> None:
    result = weft.mpirun("--with-ft", "no", "-n", 2, FATES, "kill",
                         env={"WEFT_MCA_mpi_ft_enable": 1})
    assert (result.returncode, result.stdout) == (137, "")


@pytest.mark.parametrize("way, line", [
    ("exit 0", "rank 3 (fates) exited with status 0 without calling MPI_Finalize"),
    ("_exit 3", "rank 3 (fates) exited with status 3 without calling MPI_Finalize"),
    ("abort_self 4", "rank 3: MPI_Abort was called with error code 4"),
])
def test_any_end_without_finalizing_is_a_death(weft: Weft, way: str, line: str) -> None:
    check_survival(run(weft, 4, *way.split()), line)


def test_a_crash_is_named_once_with_its_report(weft: Weft) -> None:
    result = run(weft, 3, "crash")
    assert (result.returncode, result.stdout) == (0, "survived\n")
    assert result.stderr.count("weft:") == 1
    assert re.match(r"weft: rank 2 \(fates\) was killed by SIGSEGV.*\n.*\n.* end_by", result.stderr)


def test_a_script_that_outlives_its_program_delays_nobody(weft: Weft) -> None:
    script = '"$@" >>out; until [ -s out ]; do sleep 0.01; done'
    result = run(weft, 3, "kill", before=("sh", "-c", f"exec 2>/dev/null; {script}", "sh"))
    assert (weft.scratch / "out").read_text() == "survived\n"
    assert (result.returncode, result.stderr.count("rank 2 (sh)")) == (0, 1), result.stderr


def test_the_status_is_that_of_the_survivors(weft: Weft) -> None:
    assert run(weft, 3, "sour", 5).returncode == 5
    result = run(weft, 3, "all")
    assert result.returncode == 137
    assert result.stderr.count(KILLED) == 3 and "no rank has survived" in result.stderr


def test_a_fatal_handler_and_an_abort_of_the_world_end_the_job(weft: Weft) -> None:
    result = run(weft, 3, "fatal")
    assert result.returncode not in (0, 137) and "MPIX_ERR_PROC_FAILED" in result.stderr
    result = run(weft, 3, "abort_world", 7)
    assert (result.returncode, result.stderr.count("weft:")) == (7, 1)


@pytest.mark.parametrize("scene", ["abort_half", "handler_half"])
def test_an_abort_ends_only_its_communicator(weft: Weft, scene: str) -> None:
    result = run(weft, 4, scene)
    assert (result.returncode, result.stdout) == (0, "survived\n")
    first, second = result.stderr.splitlines()
    assert first.startswith("weft: rank 3: MPI_")
    assert second == "weft: rank 2 (fates) was aborted by rank 3"


def test_a_death_before_mpi_init_ends_the_first_job_but_only_fails_a_spawn(weft: Weft) -> None:
    result = run(weft, 3, "unborn")
    assert result.returncode == 137 and "before MPI_Init" in result.stderr
    check_survival(run(weft, 2, "stillborn"),
                   f"before MPI_Init was over, rank 1 of spawned job 2 (fates) {KILLED}")


def test_parents_and_children_hear_of_each_other(weft: Weft) -> None:
    child = f"rank 1 of spawned job 2 (fates) {KILLED}"
    check_survival(run(weft, 2, "family"), f"rank 1 (fates) {KILLED}", child)
    check_survival(weft.run(FATES, "family", env={"WEFT_MCA_mpi_ft_enable": 1}), child)


def test_a_rank_hears_of_a_death_between_its_sessions(weft: Weft) -> None:
    check_survival(run(weft, 2, "rest"), f"rank 1 (fates) {KILLED}")


def test_a_session_ends_though_its_revocation_finds_nobody(weft: Weft) -> None:
    """With no reports, nothing but mpirun's word wakes the rank that waits."""
    check_survival(weft.mpirun("-n", 3, "--mca", "runtime_report_after", 100000, FATES,
                               "late_revocation"))


def test_survivors_that_wait_for_each_other_get_a_verdict(weft: Weft) -> None:
    result = run(weft, 3, "deadlock", before=("--mca", "runtime_report_after", 50))
    assert result.returncode == 1
    assert "rank 2 has died" in result.stderr and "0 -> 1 -> 0" in result.stderr
