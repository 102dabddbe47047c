"""Reading the allocations of PBS, LSF, Grid Engine and Flux. prterun is a stand-in here;
tests/cluster runs the real one."""

import re
import socket

import pytest
from conftest import Changes, Result, Weft
from test_hand_over import ALLOCATION as SLURM
from test_hand_over import install, launch

FILES = ("PBS_NODEFILE", "LSB_DJOB_HOSTFILE", "PE_HOSTFILE")
THREE_HOSTS = {
    "PBS_NODEFILE": "b.site\nb.site\na\nc\nb.site\nc\n",
    "LSB_MCPU_HOSTS": "b.site 3 a 1 c 2 ",
    "LSB_DJOB_HOSTFILE": "b.site\nb.site\nb.site\na\nc\nc\n",
    "LSB_HOSTS": "b.site b.site b.site a c c",
    "PE_HOSTFILE": "b.site 2 all.q@b.site UNDEFINED\na 1 all.q@a <NULL>\n"
                   "b.site 1 long.q@b.site 0,0\nc 2 all.q@c 0,0:0,1\n",
}


def allocation(weft: Weft, variable: str, text: str) -> Changes:
    return {variable: weft.write("nodes", text) if variable in FILES else text}


def hand_over(weft: Weft, line: str, variable: str = "PBS_NODEFILE", text: str | None = None,
              **more: str) -> Result:
    install(weft, "prterun")
    env = allocation(weft, variable, THREE_HOSTS[variable] if text is None else text)
    return launch(weft, line, "/bin/echo", "here", env={**env, **more})


def hosts_in(result: Result) -> list[str]:
    assert result.returncode == 0, result.stderr
    return re.findall(r"--host (\S+)", result.stdout)


@pytest.mark.parametrize("variable", THREE_HOSTS)
def test_the_allocation_gives_the_hosts_and_their_slots(weft: Weft, variable: str) -> None:
    assert hosts_in(hand_over(weft, "", variable)) == ["b.site:3,a:1,c:2"]


@pytest.mark.parametrize("variable", FILES)
def test_a_file_that_was_edited_reads_the_same(weft: Weft, variable: str) -> None:
    text = "\ufeff" + THREE_HOSTS[variable].replace("\n", " \r\n\r\n\t").strip()
    assert hosts_in(hand_over(weft, "", variable, text)) == ["b.site:3,a:1,c:2"]


@pytest.mark.parametrize("line, expected", [
    ("-H c,B:2", ["c:1,b.site:2"]),
    ("-H a.site:4", ["a:4"]),
    ("-H b,b.site", ["b.site:2"]),
    ("--hostfile some", ["c:2,b.site:1"]),
    ("--hostfile nodes", ["b.site:3,a:1,c:2"]),
    ("-n 2 first : -n 3", ["b.site:2", "b.site:1,a:1,c:1"]),
    ("-H c:2 first : -n 1", ["c:2", "b.site:1"]),
])
def test_named_hosts_choose_among_them(weft: Weft, line: str, expected: list[str]) -> None:
    weft.write("some", "c\nb slots=1\n")
    assert hosts_in(hand_over(weft, line)) == expected


@pytest.mark.parametrize("host", ["d", "b.elsewhere", "bb"])
def test_a_host_outside_the_allocation_is_refused(weft: Weft, host: str) -> None:
    result = hand_over(weft, f"-H a,{host}", "PE_HOSTFILE")
    assert (result.returncode, result.stdout) == (2, "")
    assert (f"'{host}' is not in this Grid Engine allocation, for which PE_HOSTFILE names "
            "b.site, a, c") in result.stderr


@pytest.mark.parametrize("variable, text, message", [
    ("PBS_NODEFILE", "", "it names no hosts"),
    ("PBS_NODEFILE", "a\nb 2\n", "nodes:2: a line holds one host's name"),
    ("PBS_NODEFILE", "a:2\n", "nodes:1: a line holds one host's name"),
    ("LSB_DJOB_HOSTFILE", "a\n-b\n", "nodes:2: '-b' is not a host name"),
    ("LSB_MCPU_HOSTS", "a 2 b", "not a list of 'HOST SLOTS' pairs"),
    ("LSB_MCPU_HOSTS", "a 2 b many", "pair 2: the slots of b must be a whole number"),
    ("LSB_HOSTS", " ", "it names no hosts"),
    ("PE_HOSTFILE", "a\n", "nodes:1: a line starts with 'HOST SLOTS'"),
    ("PE_HOSTFILE", "a all.q@a 2\n", "nodes:1: the slots of a must be a whole number"),
])
def test_a_malformed_allocation_is_named(weft: Weft, variable: str, text: str,
                                         message: str) -> None:
    result = hand_over(weft, "", variable, text)
    assert (result.returncode, result.stdout) == (2, "")
    assert f"allocation in {variable}: " in result.stderr and message in result.stderr


def test_a_missing_file_is_named_unless_it_is_not_needed(weft: Weft) -> None:
    env = {"PBS_NODEFILE": "absent"}
    result = launch(weft, "-n 2 /bin/echo here", env=env)
    assert (result.returncode, result.stdout) == (2, "")
    assert "cannot read absent: No such file" in result.stderr
    for options in ("--mca runtime_launcher local -n 2", "-H localhost:2"):
        assert launch(weft, f"{options} /bin/echo here", env=env).stdout == "here\n" * 2


@pytest.mark.parametrize("line, ranks", [("", 5), ("-n 7", 7), ("--hostfile here", 5)])
def test_an_allocation_of_this_machine_alone_is_run_here(weft: Weft, line: str, ranks: int) -> None:
    weft.write("here", "localhost\n")
    name = socket.gethostname()
    assert hand_over(weft, line, "LSB_MCPU_HOSTS", f"{name} 5").stdout == "here\n" * ranks


def test_this_machine_goes_by_its_own_name(weft: Weft) -> None:
    name = socket.gethostname()
    assert hosts_in(hand_over(weft, "", "LSB_HOSTS", f"{name}.site b")) == [f"{name}:1,b:1"]


def test_a_ranks_own_mpirun_stays_on_its_host(weft: Weft) -> None:
    line = f"-H localhost {weft.tool('mpirun')} -n 2"
    assert hand_over(weft, line).stdout == "here\n" * 2


def test_slurm_comes_before_the_node_file_of_its_wrappers(weft: Weft) -> None:
    install(weft, "srun")
    assert launch(weft, "program", env={**SLURM, "PBS_NODEFILE": "absent"}).stdout[:5] == "srun "


def test_thousands_of_hosts_fit_the_command_line(weft: Weft) -> None:
    names = [f"node{number:05}.cluster.example.org" for number in range(5000)]
    result = hand_over(weft, "", text="".join(f"{name}\n" * 20 for name in names))
    assert ",".join(hosts_in(result)) == ",".join(f"{name}:20" for name in names)


@pytest.mark.parametrize("line, variable, text, expected", [
    ("", "PBS_NODEFILE", "a\nb\n", []),
    ("", "PBS_NODEFILE", "a\nb", ["ras ^pbs", "plm ^tm"]),
    ("", "LSB_HOSTS", "a b", ["ras ^lsf,gridengine"]),
    ("--prtemca ras lsf", "LSB_HOSTS", "a b", ["ras lsf"]),
])
def test_prrte_reads_only_what_it_needs_and_can(weft: Weft, line: str, variable: str, text: str,
                                                expected: list[str]) -> None:
    output = hand_over(weft, line, variable, text).stdout
    assert re.findall(r"--prtemca ((?:ras|plm) \S+)", output) == expected
    assert "--host a:1,b:1" in output


FLUX = {"FLUX_URI": "local:///absent", "LSB_HOSTS": "outer allocation"}


@pytest.mark.parametrize("script, more, message", [
    ('[ "$*" = "getattr size" ] && echo 4', {}, "Flux allocation of 4 nodes"),
    ("echo 1", {"FLUX_JOB_NNODES": 2}, "Flux allocation of 2 nodes"),
    ("exit 1", {}, "'flux getattr size' does not tell"),
])
def test_flux_with_several_nodes_is_refused(weft: Weft, script: str, more: Changes,
                                            message: str) -> None:
    install(weft, "flux", script)
    result = launch(weft, "-n 2 /bin/echo here", env={**FLUX, **more})
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr and "flux run -o pmi=pmix" in result.stderr


@pytest.mark.parametrize("nodes, line", [(1, "-n 2"), (4, "-H localhost:2")])
def test_under_flux_one_node_is_used_only_if_that_is_meant(weft: Weft, nodes: int,
                                                           line: str) -> None:
    install(weft, "flux", f"echo {nodes}")
    assert launch(weft, f"{line} /bin/echo here", env=FLUX).stdout == "here\n" * 2
