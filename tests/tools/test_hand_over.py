"""When mpirun hands a job over, and in what words. The launchers here are stand-ins that start
nothing; tests/cluster runs the real ones."""

import re
import signal
from pathlib import Path

import pytest
from conftest import Changes, Result, Weft, Word

ALLOCATION = {
    "SLURM_JOB_ID": 7,
    "SLURM_JOB_NODELIST": "node[1-3]",
    "SLURM_JOB_CPUS_PER_NODE": "4(x3)",
    "SLURM_TASKS_PER_NODE": "4(x3)",
}


def install(weft: Weft, name: str, script: str = 'echo "${0##*/}" "$@"') -> Path:
    path = weft.write(f"launchers/{name}", f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def launch(weft: Weft, line: str, *more: Word, env: Changes | None = None) -> Result:
    """Runs mpirun with nothing in PATH but the stand-ins."""
    variables = {"PATH": weft.scratch / "launchers", **(env or {})}
    return weft.mpirun(*line.split(), *more, env=variables)


@pytest.mark.parametrize(
    "line, expected",
    [
        ("-H a:2,b", ["--map-by slot:oversubscribe --bind-to none", "--host a:2,b:1 /"]),
        ("-hosts a,b -ppn 2 -n 3", ["--map-by ppr:2:node:oversubscribe", "--host a:1,b:1 -n 3"]),
        ("-H a:4 --map-by socket", ["slot:oversubscribe --bind-to none", "--map-by=package"]),
        ("-H a --map-by ppr:2:numa:PE=3", ["--map-by ppr:2:numa:over", "=ppr:2:numa:pe=3 "]),
        ("-H a:8 --map-by core:PE=4", ["--map-by slot:pe=4:oversubscribe --stdin"]),
        ("-H a --bind-to hwthread --report-bindings", [":hwtcpus", "=hwthread", "bindings"]),
        ("-H a:2,b:0,c:* --nooversubscribe", ["--map-by slot --bind-to", "--host a:2,c:* /"]),
        ("-hosts a,b -rr -n 3", ["--map-by seq:", "--host a,b,a -n 3"]),
        ("-H a --prtemca x y --stdin none -l", ["--prtemca x y", "--stdin none"]),
    ],
)
def test_options_in_prteruns_words(weft: Weft, line: str, expected: list[str]) -> None:
    install(weft, "prterun")
    output = launch(weft, line, "program").stdout
    assert [words for words in expected if words not in output] == [], output


@pytest.mark.parametrize(
    "line, expected",
    [
        ("", "--mpi=pmix --distribution=block:block --input=0"),
        ("-n 2 --map-by node", "--ntasks=2 --nodes=2 --distribution=cyclic"),
        ("-n 13", "--ntasks=13 --nodes=3 --distribution=block:block --overcommit"),
        ("-N 2", "--ntasks-per-node=2 --ntasks=6 --nodes=3"),
        ("--map-by ppr:1:socket:PE=2", "--ntasks-per-node=2 --ntasks=6 --nodes=3"),
        ("--bind-to l2cache", "--whole --cpu-bind=none"),
        ("-ppn 2 -n 7", "--nodelist=node1,node1,node2,node2,node3,node3,node1 "),
        ("-H +n2,+n0", "--nodelist=node3,node1 "),
        ("-H b:2,a -n 4", "--ntasks=4 --distribution=arbitrary --nodelist=b,b,a,b "),
        ("-H b:2,a:3 --map-by node", "--nodelist=b,a,b,a,a "),
    ],
)
def test_options_in_sruns_words(weft: Weft, line: str, expected: str) -> None:
    install(weft, "prterun")
    install(weft, "srun")
    install(weft, "scontrol", "printf 'node%s\\n' 1 2 3")
    install(weft, "sinfo", "printf 'node%s 2 2 1\\n' 1 2 3")
    output = launch(weft, line, "program", env=ALLOCATION).stdout
    assert output.startswith("srun --kill-on-bad-exit=1") and expected in output


HOST_FILES = {"uneven": "b:1\na:2\n", "turns": "a\nb\na\nb\n", "wide": "a slots=1\nb slots=4\n",
              "other": "c slots=1\nb slots=1\n"}


@pytest.mark.parametrize("line, hosts", [
    ("-machinefile uneven -n 6", "b,a,a,b,a,a"),
    ("-f turns", "a,b,a,b"),
    ("--hostfile turns", "a:2,b:2"),
    ("-f wide --map-by node -n 3", "a,b,b,b:2"),
    ("-f wide --map-by core:span -n 5", "a,b,b,b,b"),
    ("--hostfile wide x : --hostfile wide x : --hostfile other x : --hostfile other",
     "a:1 b:1 c:1 b:1"),
])
def test_ranks_take_a_host_file_as_its_family_does(weft: Weft, line: str, hosts: str) -> None:
    install(weft, "prterun")
    for name, text in HOST_FILES.items():
        weft.write(name, text)
    assert re.findall(r"--host (\S+)", launch(weft, line, "x").stdout) == hosts.split()


def test_ranks_for_each_package_follow_nodes_that_differ(weft: Weft) -> None:
    install(weft, "srun")
    install(weft, "scontrol", "printf 'node%s\\n' 1 2 3")
    install(weft, "sinfo", "printf 'node%s %s 2 1\\n' 1 1 2 2 3 1")
    output = launch(weft, "--map-by ppr:1:socket program", env=ALLOCATION).stdout
    assert "--nodelist=node1,node2,node2,node3 " in output


def test_a_long_rank_file_travels_in_few_words(weft: Weft) -> None:
    install(weft, "prterun")
    weft.write("ranks", "".join(f"rank {n}=n{n // 4} slot={n % 4}\n" for n in range(4000)))
    words = launch(weft, "-rf ranks program").stdout.split()
    assert [word for word in words if word.startswith("--own-binding")] == [
        f"--own-binding={core},{3996 + core},4,slot={core}" for core in range(4)]


@pytest.mark.parametrize(
    "line, message",
    [
        ("--map-by socket --rank-by span", "srun cannot rank by span"),
        ("-n 13 --nooversubscribe", "do not fit the allocation's slots, 4(x3)"),
        ("-H a,b -N 2 -n 5", "need 3 hosts, but there are 2"),
        ("--map-by ppr:1:numa", "srun cannot map by ppr:1:numa"),
        ("-N 2 -n 7", "need 4 hosts, but the allocation has 3"),
        ("-H a -n 1000000", "too many ranks to list"),
        ("-H a first :", "name hosts for every program or for none"),
        ("--mca runtime_launcher local -H a", "'a' is another machine"),
    ],
)
def test_what_cannot_be_carried_is_refused(weft: Weft, line: str, message: str) -> None:
    install(weft, "srun")
    result = launch(weft, line, "program", env=ALLOCATION)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    "text", ["a slots=2\nb slots=3\nc\n", "\ufeff# rack 1\r\na:2\r\n\r\n\tb:3 # new\r\nc"]
)
def test_both_families_of_host_file_mean_the_same(weft: Weft, text: str) -> None:
    install(weft, "prterun")
    assert " --host a:2,b:3,c:* " in launch(weft, "-f", weft.write("hosts", text), "x").stdout


@pytest.mark.parametrize("hosts", [64, 65])
def test_prterun_starts_every_daemon_itself(weft: Weft, hosts: int) -> None:
    install(weft, "prterun")
    output = launch(weft, "-H", ",".join(f"n{host}" for host in range(hosts)), "x").stdout
    assert ("--prtemca plm_ssh_no_tree_spawn 1" in output) == (hosts == 65)


@pytest.mark.parametrize("options", ["", "-l"])
def test_prteruns_false_alarms_are_dropped(weft: Weft, options: str) -> None:
    alarm = ("[a:7] PRTE ERROR: A message is attempting to be sent to a process whose contact "
             "information is unknown in file {} at line 217\n")
    idle, real = alarm.format("iof_hnp.c"), alarm.format("rml_send.c")
    install(weft, "prterun", f"printf '{idle}[rank] begun {idle}and ended\n{real}' >&2")
    assert launch(weft, f"-H a {options} x").stderr == f"[rank] begun and ended\n{real}"


def test_inherited_values_stay_off_the_command_line(weft: Weft) -> None:
    install(weft, "prterun")
    env = {"TOKEN": "private", "SSH_AUTH_SOCK": "socket"}
    output = launch(weft, "-H a -x TOKEN -x NEW=1 program", env=env).stdout
    assert " -x TOKEN " in output and " -x NEW=1 " in output
    assert "private" not in output and "SSH_AUTH_SOCK" not in output


@pytest.mark.parametrize("env", [{}, ALLOCATION])
def test_with_no_launcher_it_says_what_to_install(weft: Weft, env: Changes) -> None:
    result = launch(weft, "-H localhost,far program", env=env)
    assert "'far' is another machine" in result.stderr and "Install PRRTE" in result.stderr
    assert result.returncode == 127


def test_prterun_can_be_named_and_chosen_inside_an_allocation(weft: Weft) -> None:
    install(weft, "srun")
    line = "--mca runtime_launcher prterun --mca runtime_prterun"
    result = launch(weft, line, install(weft, "other", "exit 9"), "program", env=ALLOCATION)
    assert result.returncode == 9


def test_an_allocation_of_this_machine_alone_is_run_here(weft: Weft) -> None:
    install(weft, "srun")
    env = {**ALLOCATION, "SLURM_JOB_NODELIST": "localhost", "SLURM_TASKS_PER_NODE": 3}
    assert launch(weft, "/bin/echo here", env=env).stdout == "here\n" * 3


def test_the_time_limit_holds_under_another_launcher(weft: Weft) -> None:
    install(weft, "prterun", "exec /bin/sleep 60")
    assert launch(weft, "--timeout 1 -H a program").returncode == 110


def test_signals_reach_the_other_launcher(weft: Weft) -> None:
    script = "trap 'echo USR1' USR1; echo ready; while :; do sleep 0.02; done"
    prterun = ("--mca", "runtime_prterun", install(weft, "prterun", script))
    job = weft.start(weft.tool("mpirun"), *prterun, "-H", "a", "program")
    assert job.stdout.readline() == "ready\n"
    job.send_signal(signal.SIGUSR1)
    assert job.stdout.readline() == "USR1\n"
    job.terminate()
    assert job.wait(10) == 128 + signal.SIGTERM


def test_a_prterun_that_hangs_after_an_abort_is_killed(weft: Weft) -> None:
    install(weft, "prterun",
            "echo 'prterun has exited due to process rank 3' >&2; exec /bin/sleep 100")
    result = launch(weft, "-H a:2,b", "program")
    assert result.returncode == 1 and "does not stop, and is killed" in result.stderr
