"""Rank files, lists of CPUs and limits on this machine. tests/unit/placement has larger ones."""

import os
import socket

import pytest
from conftest import Changes, Weft

# The real CPUs 0 and 1, as two packages, whatever they are.
MACHINE: Changes = {"HWLOC_SYNTHETIC": "package:2 core:1 pu:1", "HWLOC_THISSYSTEM": 1}
SHOW_CPUS = ("sh", "-c", "echo $PMIX_RANK $(grep Cpus_allowed_list /proc/self/status)")
FILES = {
    "ranks": "rank 0=localhost slot=1\nrank 1=localhost slot=0\n",
    "Relative": "rank 1=+n0 slot=0-1\nrank 0=+n0 slot=1:0\n",
    "twice": "localhost\nlocalhost\n",
    "bound": "localhost:2 binding=user:1,0\n",
    "limited": "localhost slots=1 max_slots=2# two\n",
}

pytestmark = pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0),
                                reason="CPUs 0 and 1 may not be used")


def run(weft: Weft, options: str) -> tuple[str, str]:
    """Each rank's CPUs, and what went to standard error."""
    for name, text in FILES.items():
        weft.write(name, text)
    result = weft.run("taskset", "-c", "0,1", weft.tool("mpirun"), *options.split(), *SHOW_CPUS,
                      env=MACHINE)
    assert result.returncode == (0 if result.stdout else 2), result.stderr
    return " ".join(line.split()[-1] for line in sorted(result.stdout.splitlines())), result.stderr


@pytest.mark.parametrize("options, cpus", [
    ("--rankfile ranks", "1 0"),
    ("-n 1 -rf ranks", "1"),
    ("--map-by rankfile:FILE=Relative", "1 0-1"),
    ("-rf ranks --map-by core:OVERSUBSCRIBE --bind-to core", "1 0"),
    ("-rf ranks --bind-to none", "0-1 0-1"),
    ("--map-by pe-list=1,0:ordered", "1 0"),
    ("-n 2 --bind-to cpu-list:ordered --cpu-list 1,0", "1 0"),
    ("-n 2 --bind-to cpu-list --cpu-list 1", "1 1"),
    ("-bind-to user:1,0+1", "1 0-1"),
    ("-f bound -bind-to none", "1 0"),
    ("--map-by seq --hostfile twice", "0 1"),
    ("--mca rmaps seq -H localhost:3,localhost", "0 1"),
    ("--npersocket 2 --bysocket", "0 0 1 1"),
    ("-n 2 --map-by socket --rank-by core", "0 1"),
    ("-n 1 --bind-to-core --bynode", "0"),
    ("-n 2 --map-by node:NOOVERSUBSCRIBE", "0 1"),
    ("-n 3 --oversubscribe --bind-to core", "0 1 0"),
    ("-n 3 -perhost 2", "0-1 0-1 0-1"),
    ("-n 1 --bind-to socket true : -n 1 --bind-to package", "1"),
    ("-n 2 -rr", "0 1"),
    ("--host localhost:2,127.0.0.1:0,elsewhere:0", "0 1"),
    ("-n 2 -f limited", "0 1"),
    ("-H localhost:2 --map-by core:PE=2", "0-1"),
])
def test_ranks_get_the_cpus_that_were_asked_for(weft: Weft, options: str, cpus: str) -> None:
    assert run(weft, options) == (cpus, "")


@pytest.mark.parametrize("options, complaint", [
    ("-n 3 --bind-to core", "cannot bind 3 ranks to 1 core each"),
    ("-n 3 --nooversubscribe", "3 ranks do not fit the 2 slots"),
    ("-n 2 -H localhost --map-by :nooversubscribe", "2 ranks do not fit the 1 slots"),
    ("-n 3 -f limited", "whose max_slots is 2"),
    ("-n 3 -N 2", "at 2 to a host"),
    ("-H localhost:0", "every host has 0 slots"),
    ("--nolocal", "nolocal leaves no host"),
    ("-H +n1", "there is no host +n1"),
    ("-n 3 -rf ranks", "has no line for rank 2"),
    ("-rf ranks --cpu-set 0", "rank 0, slot=1: core 1 of the machine has the CPUs 1, but only 0"),
    ("-rf ranks -H elsewhere", "names localhost, which is not among the job's hosts"),
    ("-rf ranks --rank-by node", "numbers the ranks itself"),
    ("-n 3 --map-by seq -f twice", "a host for each of 3 ranks, but 2 are listed"),
    ("--bind-to core true : --bind-to none", "cannot be both core and none"),
    ("--cpu-set 0 true : --cpu-list 1", "--cpu-set is for the whole job"),
    ("--bind-to-core true : --bind-to-none", "cannot be both core and none"),
    ("--npersocket 1 --bycore", "both by ppr:1:package and by core"),
    ("--display topo", "knows map, bindings and allocation"),
])
def test_a_placement_that_cannot_be_met_starts_no_rank(weft: Weft, options: str,
                                                       complaint: str) -> None:
    cpus, errors = run(weft, options)
    assert cpus == "" and complaint in errors and errors.count("\n") == 1


@pytest.mark.parametrize("content", [
    b"\xef\xbb\xbf# mine\r\n\r\n\tRank\t1 = localhost  slot = 0# last\r\nrank 0=localhost slots=1",
    b"/* two\nranks */ rank 0=localhost slot=1:* // first\nrank 1=localhost slot=0, 0\n",
    FILES["ranks"].encode("utf-16"),
])
def test_rank_files_as_people_save_them(weft: Weft, content: bytes) -> None:
    (weft.scratch / "saved").write_bytes(content)
    assert run(weft, "-rf saved") == ("1 0", "")


@pytest.mark.parametrize("option, text, complaint", [
    ("-rf", "rank 0=a slot=0\nrank 0=a slot=1\n", "bad:2: rank 0 has a line already"),
    ("-rf", "rank 0=a\n", "bad:1: a line reads 'rank N=HOST slot=CORES'"),
    ("-rf", "rank 0=a slot=2-1\n", "bad:1: a slot's cores must be a list of numbers"),
    ("-rf", "rank 0=a slot=0 1\n", "bad:1: cannot use '1' after the slot"),
    ("-f", "a binding=cores\n", "bad:1: binding=cores: "),
    ("-f", "a slots=2 max_slots=1\n", "bad:1: max_slots is less than slots"),
])
def test_a_wrong_line_is_named(weft: Weft, option: str, text: str, complaint: str) -> None:
    weft.write("bad", text)
    assert complaint in run(weft, f"{option} bad")[1]


@pytest.mark.parametrize("options, line", [
    ("-rf ranks --display map,allocation", "rank 1 is bound to CPUs 0 on {}"),
    ("-n 1 -print-rank-map", "rank 0 is not bound on {}"),
    ("-n 1 --cpu-set 1 --map-by core:DISPLAY", "rank 0 is bound only to the job's CPUs 1 on {}"),
    ("-n 1 --display-allocation", "host {} has 2 slots"),
])
def test_the_layout_is_displayed(weft: Weft, options: str, line: str) -> None:
    assert f"weft: {line.format(socket.gethostname())}\n" in run(weft, options)[1]


def test_ranks_that_were_told_to_share_a_cpu_know_it(weft: Weft) -> None:
    result = weft.mpirun("-bind-to", "user:1,1", "printenv", "WEFT_LAUNCHER_CPUS")
    assert result.stdout == "1\n1\n"
