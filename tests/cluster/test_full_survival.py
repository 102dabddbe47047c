"""Jobs on two hosts that outlive a rank: under mpirun, and under prterun alone."""

import json
import re
from subprocess import Popen

import pytest
from conftest import BUILD, Word, needs_ucx
from hosts import Cluster, use_prrte
from launches import Launch, report_in
from networks import Lab
from processes import finish, read_line
from silence import SHORT, wire

pytest_plugins = ["conftest", "hosts", "networks"]
FATES = BUILD / "tests/tools/survival/fates"
RECOVERY = ("--runtime-options", "recoverable,notifyerrors")


@pytest.fixture(params=["mpirun prterun", "prterun"])
def launch(prrte: Cluster, request: pytest.FixtureRequest) -> Launch:
    return Launch(prrte, request.param)


def start(launch: Launch, scene: str, **parameters: Word) -> Popen[str]:
    options = ("--with-ft", "ulfm") if launch.has_mpirun else RECOVERY
    if not launch.has_mpirun:
        parameters["mpi_ft_enable"] = 1
    return launch.cluster.start(*launch.words(4), *options, FATES, *scene.split(),
                                env={f"WEFT_MCA_{name}": it for name, it in parameters.items()})


def named_in(errors: str) -> list[str]:
    return sorted(re.findall(r"^weft: (rank \d+(?: of spawned job \d+)?) on \w+ ", errors, re.M))


@pytest.mark.parametrize("scene, dead", [
    ("kill", ["rank 3"]),
    ("first", ["rank 0"]),
    ("exit 3", ["rank 3"]),
    ("crash", ["rank 3"]),
    ("rest", ["rank 1"]),
    ("abort_half", ["rank 2"]),
    ("family", ["rank 1 of spawned job 2", "rank 3"]),
    ("late_revocation", []),
])
def test_the_job_goes_on_and_each_death_is_named_once(launch: Launch, scene: str,
                                                      dead: list[str]) -> None:
    status, output, errors = finish(start(launch, scene))
    assert (status, output, named_in(errors)) == (0, "survived\n", dead), errors
    assert launch.leaves_no_collector()


def test_a_spawned_job_that_cannot_start_is_an_error_for_its_parents(launch: Launch) -> None:
    status, output, errors = finish(start(launch, "stillborn"))
    assert (status, output) == (0, "survived\n"), errors


@pytest.mark.parametrize("scene, wanted, words", [
    ("sour 5", 5, "rank 3 on beta"),
    ("abort_world 7", 7, "MPI_Abort was called with error code 7"),
    ("fatal", 101, "MPIX_ERR_PROC_FAILED"),
    ("parricide", 6, "weft: rank 0 of spawned job 2: "),
])
def test_a_job_that_fails_says_so(launch: Launch, scene: str, wanted: int, words: str) -> None:
    status, _, errors = finish(start(launch, scene))
    assert status == wanted and words in errors, errors
    assert launch.leaves_no_collector()


def test_a_death_before_mpi_init_ends_the_job(launch: Launch) -> None:
    status, _, errors = finish(start(launch, "unborn"))
    assert "a rank has died before MPI_Init was over" in errors and "exited with" not in errors
    assert status == (137 if launch.has_mpirun else 16), errors


def test_a_crash_is_named_once(launch: Launch) -> None:
    _, _, errors = finish(start(launch, "crash"))
    assert re.findall(r"^weft: .*", errors, re.M) == ["weft: rank 3 on beta was killed by SIGSEGV"]
    assert "\n    #0 " in errors


def test_a_spawn_is_not_taken_for_the_job_that_has_just_ended(prrte: Cluster) -> None:
    """With root and child both away from prterun, about one answer in five is an old one."""
    result = prrte.mpirun("--with-ft", "ulfm", "--host", "alpha:1,beta:4", "-n", 2, FATES,
                          "succession", 30)
    assert (result.returncode, result.stdout) == (0, "survived\n"), result.stderr
    assert set(re.findall(r"spawned job \d+ on (\w+) ", result.stderr)) == {"beta"}


def test_a_spawn_of_a_missing_program_leaves_the_status_alone(prrte: Cluster) -> None:
    status, output, errors = finish(start(Launch(prrte, "mpirun prterun"), "spawn_nothing"))
    assert (status, output) == (0, "survived\n"), errors


def run_script(prrte: Cluster, options: tuple[str, ...], script: str) -> tuple[int, str, str]:
    """The program is its $0."""
    words = Launch(prrte, "mpirun prterun").words(4)
    return finish(prrte.start(*words, *options, "sh", "-c", script, FATES))


with_and_without = pytest.mark.parametrize("options", [(), ("--with-ft", "ulfm")])


@with_and_without
@pytest.mark.parametrize("absent", ["1", "2", "[23]"])
def test_a_rank_that_never_calls_mpi_init_ends_the_job(prrte: Cluster, options: tuple[str, ...],
                                                       absent: str) -> None:
    status, _, errors = run_script(prrte, options,
                                   f'case $PMIX_RANK in {absent}) exit 0; esac; exec "$0" quiet')
    assert status == 16, errors
    assert re.search(f"rank {absent} exited without calling MPI_Init", errors), errors


def test_a_late_rank_that_has_closed_its_output_is_waited_for(prrte: Cluster) -> None:
    status, output, errors = run_script(
        prrte, (), 'case $PMIX_RANK in [13]) exec >late 2>&1; sleep 5; esac; exec "$0" quiet')
    assert (status, output) == (0, "survived\n"), errors


@with_and_without
def test_a_script_runs_one_program_after_another(prrte: Cluster, options: tuple[str, ...]) -> None:
    status, output, errors = run_script(prrte, options, '"$0" quiet && "$0" quiet && "$0" quiet')
    assert (status, output) == (0, 3 * "survived\n"), errors


def test_no_program_follows_one_that_has_lost_a_rank(prrte: Cluster) -> None:
    status, _, errors = run_script(prrte, ("--with-ft", "ulfm"), '"$0" kill; "$0" linger')
    assert status == 1 and "lost a rank cannot start another MPI program" in errors, errors


def test_mpirun_judges_the_exits_that_prrte_cannot(prrte: Cluster) -> None:
    launch = Launch(prrte, "mpirun prterun")
    assert finish(start(launch, "_exit 3"))[:2] == (0, "survived\n")
    status, _, errors = finish(start(launch, "all"))
    assert (status, len(named_in(errors))) == (137, 4) and "no rank has survived" in errors


def test_survivors_that_wait_for_each_other_get_a_verdict(launch: Launch) -> None:
    status, _, errors = finish(start(launch, "deadlock", runtime_report_after=100))
    assert status == 1
    assert report_in(errors)[-2:] == ["rank 3 has died", "the cycle of ranks: 0 -> 1 -> 2 -> 0"]


def test_a_profile_has_the_dead_rank(launch: Launch) -> None:
    status, _, errors = finish(start(launch, "first", mpi_profile_output="profile"))
    ranks = json.loads((launch.weft.scratch / "profile.json").read_text())["ranks"]
    assert (status, [rank["state"] for rank in ranks]) == (0, ["dead"] + 3 * ["finalized"]), errors


def test_a_session_ends_without_the_option_though_a_peer_has_gone(launch: Launch) -> None:
    job = launch.cluster.start(*launch.words(4), FATES, "late_revocation",
                               env={"WEFT_MCA_runtime_report_after": 100000})
    assert finish(job)[:2] == (0, "survived\n")


def test_the_loss_of_a_daemon_ends_the_job(prrte: Cluster) -> None:
    launch = Launch(prrte, "mpirun prterun")
    job = start(launch, "linger")
    assert read_line(job) == "ready"
    launch.signal("KILL", *launch.pids("^[^ ]*prted "))
    status, _, errors = finish(job)
    assert status != 0 and "lost its daemon on one of the hosts" in errors, errors


def test_so_does_the_loss_of_its_remote_shell(prrte: Cluster) -> None:
    launch = Launch(prrte, "mpirun prterun")
    job = start(launch, "linger")
    assert read_line(job) == "ready"
    (prterun,) = launch.pids("^[^ ]*prterun ")
    launch.signal("KILL", prrte.run("pgrep", "--parent", prterun, "--oldest").stdout.strip())
    status, output, errors = finish(job)
    assert "A daemon failed to report back" in output
    assert status != 0 and "lost its daemon on one of the hosts" in errors, errors


def test_a_prterun_that_will_not_recover_is_found_out(prrte: Cluster) -> None:
    job = prrte.start(*Launch(prrte, "prterun").words(4), FATES, "late_revocation",
                      env={"WEFT_MCA_mpi_ft_enable": 1})
    status, _, errors = finish(job)
    assert (status, errors.count("--runtime-options recoverable,notifyerrors")) == (0, 1)


def test_srun_is_said_to_be_unable(slurm: Cluster) -> None:
    result = slurm.mpirun("--with-ft", "ulfm", "-n", 4, FATES, "late_revocation")
    assert (result.returncode, result.stderr.count("ends the job when a rank dies")) == (0, 1)


@needs_ucx
@pytest.mark.parametrize("lab", ["built_with"], indirect=True)
def test_only_one_end_of_a_cut_cable_survives(lab: Lab) -> None:
    wire(lab)
    job = lab.start("--with-ft", "ulfm", "-H", "alpha,beta", *SHORT, FATES, "cut")
    assert read_line(job) == "ready"
    lab.shell("ip link set beta-eth1 nomaster")
    status, output, errors = finish(job)
    assert (status, output) == (0, "survived\n"), errors
    assert errors.count("was killed because rank") == 1


def test_prterun_serves_in_a_slurm_allocation(slurm: Cluster) -> None:
    use_prrte(slurm.weft)
    result = slurm.mpirun("--with-ft", "ulfm", "--mca", "runtime_launcher", "prterun", "-n", 4,
                          FATES, "kill")
    assert (result.returncode, result.stdout) == (0, "survived\n"), result.stderr


def test_open_mpis_words_for_prterun_serve_too(prrte: Cluster) -> None:
    prterun, *words = Launch(prrte, "prterun").words(4)
    result = prrte.run(prterun, "--personality", "ompi", "--with-ft", "ulfm", *words, FATES, "kill")
    assert (result.returncode, result.stdout) == (0, "survived\n"), result.stderr
    assert named_in(result.stderr) == ["rank 3"]
