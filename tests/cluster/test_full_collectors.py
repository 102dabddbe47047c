"""Verdicts, pictures and profiles on two hosts, under each launcher with and without mpirun."""

import json
import re
import time

import pytest
from conftest import Weft
from hosts import Cluster
from launches import HEADING, LATE_LINE, WAYS, Launch, check_profile, check_quiet_end, report_in
from networks import Lab
from processes import finish, read_line

pytest_plugins = ["conftest", "hosts", "networks"]

QUICKLY = {"runtime_report_after": 100}
WAITERS = r"ranks 0-2 waits? in MPI_Recv.* from rank 3 with tag 7"
# With quick reports, a verdict takes half of it.
TIME_FOR_A_VERDICT = 4
CONTAINER = ("unshare", "--pid", "--fork", "--mount-proc")
AS_A_CHILD = ("sh", "-c", '"$0" "$@"; exit')
under_prterun = pytest.mark.parametrize("launch", WAYS[:2], indirect=True)
with_mpirun = pytest.mark.parametrize("launch", WAYS[::2], indirect=True)


@pytest.fixture(params=WAYS)
def launch(request: pytest.FixtureRequest) -> Launch:
    cluster = request.getfixturevalue("slurm" if "srun" in request.param else "prrte")
    return Launch(cluster, request.param)


def test_a_deadlock_of_a_dozen_ranks_is_reported_once(launch: Launch) -> None:
    status, _, errors = finish(launch.start(12, "wrong", "receive_first"))
    cycle = " -> ".join(str(rank % 12) for rank in range(13))
    assert (status, report_in(errors)[-1]) == (1, f"the cycle of ranks: {cycle}")
    assert errors.count("weft:") == 1, errors
    assert launch.leaves_no_collector()


def test_a_deadlock_of_threads_is_reported(launch: Launch) -> None:
    status, _, errors = finish(launch.start(4, "wrong", "all_threads_receive", **QUICKLY))
    assert (status, sum("(thread 2)" in line for line in report_in(errors))) == (1, 4), errors


@pytest.mark.parametrize("profiled", [0, 1])
def test_a_deadlock_after_a_whole_host_has_left_is_reported(launch: Launch, profiled: int) -> None:
    status, _, errors = finish(launch.start_rounds("outstay", 6, mpi_profile=profiled, **QUICKLY))
    assert (status, report_in(errors)[-1]) == (1, "the cycle of ranks: 4 -> 5 -> 4")


@under_prterun
def test_a_deadlock_with_a_spawned_job_is_reported(launch: Launch) -> None:
    status, _, errors = finish(launch.start(2, "wrong", "spawn_and_receive", **QUICKLY))
    assert "rank 0 of spawned job 2 waits in MPI_Probe" in "".join(report_in(errors))
    assert status == 1
    assert launch.leaves_no_collector()


def test_a_deadlock_on_four_hosts_with_useless_interfaces_is_reported(lab: Lab) -> None:
    lab.add_hosts("alpha", "beta", "gamma", "delta")
    for host in lab.hosts:
        lab.add_useless_interface(host, "docker0")
        lab.add_useless_interface(host, "cable_missing")
    lab.join_for_launcher()
    for number, host in enumerate(lab.hosts, 1):
        lab.plug(host, "data", f"10.1.0.{number}/24", "data")
    result = lab.mpirun("--host", "beta:4,gamma:4,delta:4", "--mca", "btl_ucx_devices", "data",
                        lab.weft.program("wrong"), "skip_barrier")
    assert result.returncode == 1 and "ranks 0,2-11 waits" in report_in(result.stderr)[0]


@pytest.mark.parametrize("choice, reports", [("warn", 1), ("off", 0)])
def test_a_parameter_makes_it_a_warning_or_nothing(launch: Launch, choice: str,
                                                   reports: int) -> None:
    job = launch.start_rounds("deadlock", runtime_deadlock=choice, **QUICKLY)
    time.sleep(2 * TIME_FOR_A_VERDICT)
    assert job.poll() is None
    launch.signal("TERM", launch.launcher())
    assert finish(job)[2].count(HEADING) == reports


@pytest.mark.parametrize("program, scene", [
    ("wrong", "slow_thread"), ("wrong", "open_port"), ("patient", "last_sleeper"),
    ("patient", "slow_reduction"), ("patient", "late_session")])
@pytest.mark.parametrize("launch", WAYS[::3], indirect=True)
def test_a_wait_that_may_yet_end_is_no_deadlock(launch: Launch, program: str, scene: str) -> None:
    ranks = 2 if scene == "slow_thread" else 12
    check_quiet_end(launch.start(ranks, program, scene, **QUICKLY))


def test_a_frame_on_a_stalled_link_is_no_deadlock(lab: Lab) -> None:
    """Both ranks wait, and their collectors have a network that works."""
    lab.add_hosts("alpha", "beta")
    lab.join_for_launcher()
    for number, host in enumerate(lab.hosts, 1):
        lab.plug(host, "data", f"10.1.0.{number}/24", "data")
    job = lab.start("--host", "alpha,beta", "--mca", "runtime_report_after", 100,
                    lab.weft.program("rounds"), "wait")
    assert read_line(job) == "ready"
    lab.shell("ip link set beta-data nomaster")
    lab.weft.write("go", "")
    time.sleep(TIME_FOR_A_VERDICT + 1)
    assert job.poll() is None
    lab.shell("ip link set beta-data master data")
    check_quiet_end(job)


def test_a_job_that_is_connected_to_another_gets_no_verdict(slurm: Cluster) -> None:
    script = ('srun --mpi=pmix -w alpha -n 2 "$0" open save=port accept disconnect & '
              'srun --mpi=pmix -w beta -n 2 "$0" load=port connect load=later disconnect & '
              f'sleep {TIME_FOR_A_VERDICT + 2}; cp port later; wait')
    result = slurm.run("sh", "-c", script, slurm.weft.program("ports"),
                       env={"WEFT_MCA_runtime_report_after": 100})
    assert (result.stdout, result.stderr) == ("met as 4\n" * 2, "")


def test_a_stopped_rank_puts_the_verdict_off(launch: Launch) -> None:
    job = launch.start_rounds("deadlock", runtime_report_after=1000)
    rank = launch.pids("^[^ ]*/rounds deadlock")[-1]
    time.sleep(1.2)
    launch.signal("STOP", rank)
    time.sleep(TIME_FOR_A_VERDICT)
    assert job.poll() is None
    launch.signal("CONT", rank)
    status, _, errors = finish(job)
    assert (status, errors.count(HEADING)) == (1, 1)


@pytest.mark.parametrize("host", ["alpha", "beta"])
@pytest.mark.parametrize("signal", ["KILL", "STOP"])
def test_a_job_does_not_suffer_from_its_collector(launch: Launch, host: str, signal: str) -> None:
    job = launch.start_rounds("wait", **QUICKLY)
    launch.signal(signal, launch.collector_on(host))
    time.sleep(TIME_FOR_A_VERDICT if signal == "KILL" else 0)
    launch.weft.write("go", "")
    check_quiet_end(job)
    assert launch.leaves_no_collector()


@under_prterun
def test_ranks_in_containers_get_a_verdict(launch: Launch) -> None:
    container = (*CONTAINER, "--map-root-user", *AS_A_CHILD)
    status, _, errors = finish(launch.start_rounds("deadlock", before=container, **QUICKLY))
    assert (status, report_in(errors)[-1]) == (1, "the cycle of ranks: 0 -> 3 -> 0")


@under_prterun
def test_the_first_process_of_a_container_gets_no_child_to_wait_for(launch: Launch) -> None:
    check_quiet_end(launch.start(4, "rounds", "finalize", before=CONTAINER))


@under_prterun
def test_a_rank_without_its_collector_rules_a_verdict_out(launch: Launch) -> None:
    script = '[ $PMIX_RANK = 3 ] && export WEFT_MCA_runtime_collector=0; exec "$0" "$@"'
    job = launch.start_rounds("wait", before=("sh", "-c", script), **QUICKLY)
    time.sleep(TIME_FOR_A_VERDICT)
    launch.weft.write("go", "")
    check_quiet_end(job)


def test_a_parameter_leaves_a_job_without_collectors(launch: Launch) -> None:
    # Those of an earlier job end just after it.
    assert launch.leaves_no_collector()
    job = launch.start_rounds("wait", runtime_collector=0)
    assert launch.collectors() == []
    launch.weft.write("go", "")
    check_quiet_end(job)


@under_prterun
def test_the_port_needs_a_secret_that_no_command_line_shows(launch: Launch) -> None:
    job = launch.start_rounds("deadlock", runtime_report_after=1500)
    listeners = launch.cluster.run("ss", "-ltnpH").stdout
    (port,) = re.findall(r':(\d+) .*"mpirun"', listeners)
    callers = ("import socket, sys\n"
               "idle = [socket.create_connection(('127.0.0.1', sys.argv[1])) for _ in range(600)]\n"
               "wrong = socket.create_connection(('127.0.0.1', sys.argv[1]))\n"
               "wrong.sendall(b'x' * 16)\n"
               "print(wrong.recv(16))")
    assert launch.cluster.run("python3", "-c", callers, port).stdout == "b''\n"
    assert "WEFT_LAUNCHER_ROOT=" not in launch.cluster.run("ps", "-eww", "-o", "args").stdout
    status, _, errors = finish(job)
    assert (status, errors.count(HEADING)) == (1, 1)


def test_a_crash_is_reported_by_the_rank(launch: Launch) -> None:
    status, _, errors = finish(launch.start_rounds("crash"))
    assert re.search(r"weft: rank 3 got SIGSEGV\n  on beta, outside MPI\n(    #.*\n)*.*rounds.c",
                     errors), errors
    assert status != 0 and "SIGTERM ends" not in errors


@with_mpirun
def test_a_time_limit_shows_all_ranks_and_their_stacks(launch: Launch) -> None:
    job = launch.start_rounds("wait", before=("--timeout", 5, "--get-stack-traces"))
    status, _, errors = finish(job)
    picture = "\n".join(report_in(errors, "weft: the job passed its time limit of 5 s"))
    assert re.search(WAITERS, picture) and "rank 3 " in picture, errors
    assert "receive_from" in picture and "await_file" in picture, errors
    assert (status, errors.count("weft:")) == (110, 1)


def terminate(launch: Launch, target: str) -> None:
    """Once the ranks have posted their waits."""
    time.sleep(0.5)
    pids = {"launcher": [launch.launcher()], "ranks": launch.pids("^[^ ]*/rounds wait")}
    pids["all"] = [*pids["launcher"], *pids["ranks"], *launch.collectors()]
    launch.signal("TERM", *pids[target])


@pytest.mark.parametrize("target", ["launcher", "ranks", "all"])
def test_sigterm_shows_all_ranks_and_the_profile(launch: Launch, target: str) -> None:
    job = launch.start_rounds("wait", mpi_profile_output="profile", **QUICKLY)
    terminate(launch, target)
    status, _, errors = finish(job)
    (heading,) = re.findall("SIGTERM ends the job|ranks of the job have been killed", errors)
    assert status != 0 and re.search(WAITERS, "\n".join(report_in(errors, heading))), errors
    check_profile(launch, errors, 4)
    assert launch.leaves_no_collector()


@pytest.mark.parametrize("target", ["launcher", "ranks", "all"])
def test_sigterm_shows_what_ranks_without_a_handler_had_posted(launch: Launch, target: str) -> None:
    job = launch.start_rounds("wait", **QUICKLY)
    terminate(launch, target)
    status, _, errors = finish(job)
    (heading,) = re.findall("SIGTERM ends the job|ranks of the job have been killed", errors)
    picture = "\n".join(report_in(errors, heading))
    waiters = re.findall(r"ranks? ([\d,-]+) .*MPI_Recv.* from rank 3 with tag 7", picture)
    # Rank 2 may outlive its peers on alpha, and be woken by their loss.
    assert status != 0 and waiters in (["0-2"], ["0-1", "2"], ["0-1"]), errors
    assert launch.leaves_no_collector()


def test_a_program_meets_no_signal_and_no_handler_of_ours(launch: Launch) -> None:
    check_quiet_end(launch.start(4, "own_signals", "look"))


def test_a_handler_that_is_called_in_a_chain_ends_the_process(weft: Weft) -> None:
    result = weft.run(weft.program("own_signals"), "chain", env={"WEFT_MCA_mpi_profile": 1})
    assert result.returncode == -15 and "MPI_Barrier" in result.stderr, result.stderr


@under_prterun
def test_a_job_that_handles_sigterm_is_not_said_to_end(launch: Launch) -> None:
    job = launch.start(4, "own_signals", "go_on", mpi_profile_output="profile")
    assert read_line(job) == "ready"
    launch.signal("TERM", *launch.collectors(), *launch.pids("^[^ ]*/own_signals go_on"))
    status, _, errors = finish(job)
    assert (status, "SIGTERM" in errors, errors.count("profile.json")) == (0, False, 1), errors


@pytest.mark.parametrize("launch", WAYS[1::2], indirect=True)
def test_the_root_does_not_keep_the_standard_error_of_a_rank_that_has_left(launch: Launch) -> None:
    """Rank 0's wrapper reads to the end of it. The last two ranks wait for each other."""
    wrapper = ("sh", "-c", '[ $PMIX_RANK = 0 ] || exec "$0" "$@"; : $("$0" "$@" 2>&1); echo left')
    job = launch.start(6, "rounds", "outstay", before=wrapper, runtime_deadlock="off")
    assert read_line(job) == "left" and job.poll() is None
    launch.signal("TERM", launch.launcher())
    finish(job)


@pytest.mark.parametrize("launch", WAYS[1:2], indirect=True)
@pytest.mark.parametrize("host, words", [("alpha", "there is no profile: the collector on alpha"),
                                         ("beta", "the profile may lack the ranks on beta")])
def test_a_profiled_job_tells_of_a_lost_collector(launch: Launch, host: str, words: str) -> None:
    job = launch.start_rounds("wait", mpi_profile=1)
    launch.signal("KILL", launch.collector_on(host))
    launch.weft.write("go", "")
    status, _, errors = finish(job)
    assert (status, errors.count(words)) == (0, 1), errors


@pytest.mark.parametrize("launch", WAYS[1:2], indirect=True)
def test_valgrind_reports_nothing_of_a_job_with_collectors(launch: Launch) -> None:
    valgrind = ("valgrind", "-q", "--leak-check=full")
    job = launch.start(2, "rounds", "finalize", before=valgrind, mpi_profile_output="profile")
    status, _, errors = finish(job)
    assert (status, re.findall(r"==\d+==.*", errors)) == (0, []), errors
    check_profile(launch, errors, 2)


def test_a_trace_goes_to_standard_output_without_mpirun(weft: Weft) -> None:
    result = weft.run(weft.program("rounds"), "finalize", env={"WEFT_MCA_mpi_trace": "/dev/stdout"})
    events = json.loads(result.stdout.removeprefix("ready\n"))["traceEvents"]
    assert sum(event["name"] == "MPI_Send" for event in events) == 10


def test_the_profile_of_a_singleton_has_the_job_that_it_spawned(weft: Weft) -> None:
    result = weft.run(weft.program("rounds"), "spawn", env={"WEFT_MCA_mpi_profile_output": "all"})
    assert (result.returncode, result.stderr.count("profile of")) == (0, 1), result.stderr
    (spawned,) = json.loads((weft.scratch / "all.json").read_text())["spawned"]
    assert [rank["calls"]["MPI_Send"]["bytes"] for rank in spawned["ranks"]] == [10_000] * 2


def test_weft_ps_shows_the_ranks_of_all_hosts(launch: Launch) -> None:
    job = launch.start_rounds("wait", 12)
    root = launch.launcher() if launch.has_mpirun else launch.collector_on("alpha")
    tool = launch.weft.tool("weft_ps")
    assert re.search(rf"^ *{root} .*rounds wait", launch.cluster.run(tool).stdout, re.MULTILINE)
    shown = launch.cluster.run(tool, root).stdout
    assert re.search(r"ranks 0-10 waits? in MPI_Recv.* from rank 11 ", shown), shown
    ranks = json.loads(launch.cluster.run(tool, "--json", root).stdout)["worlds"][0]["ranks"]
    assert [rank["host"] for rank in ranks] == ["alpha"] * 6 + ["beta"] * 6
    assert {str(rank["pid"]) for rank in ranks} == set(launch.pids("^[^ ]*/rounds wait"))
    launch.weft.write("go", "")
    check_quiet_end(job)


def test_a_profile_is_exact_and_names_the_late_rank(launch: Launch) -> None:
    job = launch.start_rounds("finalize", mpi_profile_output="profile", mpi_trace="trace")
    status, _, errors = finish(job)
    check_profile(launch, errors, 4)
    words = " ".join(errors.split())
    assert re.search(rf"MPI_Allreduce at rounds.c:{LATE_LINE}\b.{{0,30}} waiting for rank 3", words)
    events = json.loads((launch.weft.scratch / "trace").read_text())["traceEvents"]
    assert (status, sum(event["name"] == "MPI_Send" for event in events)) == (0, 40)


@pytest.mark.parametrize("ending", ["abort", "error", "crash", "kill", "exit", "deadlock"])
def test_a_job_that_fails_gives_its_profile(launch: Launch, ending: str) -> None:
    status, _, errors = finish(launch.start(4, "rounds", ending, mpi_profile_output="profile"))
    assert status != 0
    check_profile(launch, errors, 4)
    assert launch.leaves_no_collector()


@with_mpirun
def test_a_job_that_passes_its_time_limit_gives_its_profile(launch: Launch) -> None:
    options = ("--timeout", 5, "--profile-output", "profile")
    status, _, errors = finish(launch.start_rounds("wait", before=options))
    assert status == 110
    check_profile(launch, errors, 4)


@pytest.mark.parametrize("ending", ["finalize", "abort", "crash", "exit"])
def test_a_profile_is_safe_before_the_ranks_end(launch: Launch, ending: str) -> None:
    """With control groups, Slurm kills a collector with its node's last rank. Here, so does Linux:
    each host's PID namespace ends with its one rank."""
    container = (*CONTAINER, *AS_A_CHILD)
    job = launch.start(2, "rounds", ending, before=container, mpi_profile_output="profile")
    check_profile(launch, finish(job)[2], 2)
