"""MPI_Comm_spawn, under mpirun and with no launcher."""

import os
import resource

import pytest
from conftest import Result, Weft
from processes import eventually

pytestmark = pytest.mark.usefixtures("each_transport")


def lines_of(result: Result) -> list[str]:
    assert (result.returncode, result.stderr) == (0, "")
    return sorted(result.stdout.splitlines())


def test_the_first_traffic_can_be_a_merge(weft: Weft) -> None:
    result = weft.mpirun("-n", 1, weft.program("family"), "merge")
    assert lines_of(result) == ["child of 2", "parent of 2"]


def test_a_program_with_no_launcher_uses_our_own(weft: Weft) -> None:
    for name in ("mpiexec", "mpirun"):
        weft.write(f"other/{name}", "#!/bin/sh\ntouch $HOME/ran\n").chmod(0o755)
    env = {"PATH": f"{weft.scratch}/other:{os.environ['PATH']}", "TMPDIR": weft.scratch}
    result = weft.run(weft.program("family"), "merge", env=env)
    assert lines_of(result) == ["child of 2", "parent of 2"]
    assert os.listdir(weft.scratch) == ["other"]
    assert eventually(lambda: weft.run("pgrep", "-f", f"{weft.prefix}/bin/mpirun --serve-singl[e]",
                                       ).returncode == 1)


def expect_flat_after(weft: Weft, spawns: int) -> None:
    result = weft.mpirun(
        "-n", 1, weft.program("family"), "repeat", spawns, timeout=100,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)),
    )
    assert (result.returncode, result.stderr) == (0, "")
    early, late = ([int(word) for word in line.split()] for line in result.stdout.splitlines())
    assert all(after <= before + 4 for before, after in zip(early, late)), result.stdout


def test_spawning_again_and_again_keeps_nothing(weft: Weft) -> None:
    expect_flat_after(weft, 40)


def test_disconnected_children_finalize_without_their_parents(weft: Weft) -> None:
    assert lines_of(weft.mpirun("-n", 3, weft.program("family"), "part")) == []


def test_three_generations_need_only_finalize(weft: Weft) -> None:
    result = weft.mpirun("-n", 1, weft.program("family"), "descend", 1)
    assert lines_of(result) == ["generation 1", "generation 2", "generation 3"]


def test_ranks_that_did_not_spawn_meet_the_children_through_their_leader(weft: Weft) -> None:
    result = weft.mpirun("-n", 3, weft.program("family"), "introduce")
    assert lines_of(result) == ["child of 5"] * 2 + ["parent of 5"] * 3


def test_each_program_gets_its_arguments_and_hints(weft: Weft) -> None:
    assert lines_of(weft.mpirun("-n", 2, weft.program("family"), "describe")) == [
        "0 of 3, program 0, 'a b;$c', none, stayed",
        "1 of 3, program 0, 'a b;$c', none, stayed",
        "2 of 3, program 1, '', red, moved",
    ]


@pytest.mark.parametrize("command, reason", [
    (["absent"], "cannot run 'absent'"),
    (["true"], "before MPI_Init was over, rank 0 of spawned job 2 (true) exited"),
    (["sh", "-c", "kill -SEGV $$"], "killed by SIGSEGV"),
])
def test_a_failed_spawn_is_an_error_and_no_more(weft: Weft, command: list[str],
                                                reason: str) -> None:
    *errors, met = lines_of(weft.mpirun("-n", 2, weft.program("family"), "attempt", *command))
    assert met == "child of 3" and len(errors) == 2
    assert all(reason in line and line.endswith("(MPI_ERR_SPAWN)") for line in errors)


def test_a_childs_bad_parameter_fails_only_the_spawn(weft: Weft) -> None:
    family = weft.program("family")
    result = weft.mpirun("-n", 1, family, "attempt", "env", "WEFT_MCA_btl=pigeon", family, "merge")
    assert result.returncode == 0 and "pigeon" in result.stderr
    assert "(MPI_ERR_SPAWN)" in result.stdout and "child of 2" in result.stdout


def test_disconnecting_finishes_freed_requests(weft: Weft) -> None:
    result = weft.mpirun("-n", 1, "--mca", "btl_shm_single_copy", 0, weft.program("family"),
                         "let_go")
    assert lines_of(result) == []


def test_a_program_that_a_rank_runs_is_a_job_of_its_own(weft: Weft) -> None:
    family = weft.program("family")
    result = weft.mpirun("-n", 2, family, "nest", family, "merge")
    assert lines_of(result) == ["child of 2", "parent of 2"]


def test_a_childs_failure_ends_every_job(weft: Weft) -> None:
    result = weft.mpirun("-n", 2, weft.program("family"), "desert")
    assert result.returncode == 7
    assert "rank 0 of spawned job 2 (family) exited with status 7" in result.stderr
