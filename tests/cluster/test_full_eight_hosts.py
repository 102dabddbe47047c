"""The MPI suites on eight hosts under PRRTE, each with a second interface that leads nowhere."""

import itertools

import pytest
from conftest import BUILD, Word, needs_ucx
from networks import Lab, joined_addresses

pytest_plugins = ["conftest", "hosts", "networks"]
pytestmark = needs_ucx

HOSTS = ("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta")
USELESS = ("docker0", "cable_missing", "dropped", "unrouted")
TIME_LIMIT = 400

# The cases that each suite's CMakeLists.txt runs on any number of ranks.
SUITES = {
    "point_to_point": "-*Huge.*:*Threads.*:*Refused.*:*Soak.*:Copies.*",
    "collective": "Reference.*:Neighbors.*:Ordering.*",
    "communicator": "-Threads.*:Scale.*:Hardware.*:BrokenHardware.*",
    "window": "-*Threads.*:*Scale.*:*Refused.*:UnevenRings.*:UcxAccess.*",
    "datatype": "Messages.*",
    "file": "-Threads.*:Mapping.*:*Memory.*:Computing.*:VerySlowWrite.*",
}


@pytest.fixture(autouse=True)
def eight_hosts(lab: Lab) -> None:
    lab.add_hosts(*HOSTS)
    lab.join_all()
    for host, kind in zip(HOSTS, itertools.cycle(USELESS)):
        lab.add_useless_interface(host, kind)


def run(lab: Lab, suite: str, *arguments: Word, ranks_on_host: int = 1) -> str:
    places = ",".join(f"{host}:{ranks_on_host}" for host in HOSTS)
    result = lab.mpirun("--host", places, "--timeout", TIME_LIMIT, "--mca", "btl_base_verbose", 2,
                        BUILD / "tests" / "mpi" / suite / f"test_{suite}", *arguments,
                        timeout=TIME_LIMIT + 30)
    complaints = [line for line in result.stderr.splitlines() if "btl" not in line]
    assert result.returncode == 0, "\n".join([result.stdout[-300:], *complaints])
    assert " UCX  " not in result.stderr
    addresses = set().union(*joined_addresses(result.stderr))
    assert addresses == {f"10.77.0.{number + 1}" for number in range(len(HOSTS))}
    return result.stdout


@pytest.mark.parametrize("suite", SUITES)
def test_a_suite_passes(lab: Lab, suite: str) -> None:
    assert "ok " in run(lab, suite, f"--gtest_filter={SUITES[suite]}", "--over-ucx")


@pytest.mark.parametrize("seed, threads, life", [(1, 1, "ipf"), (2, 2, "ipf"), (3, 1, "sespe")])
def test_mixed_calls_pass_with_two_ranks_on_each_host(
    lab: Lab, seed: int, threads: int, life: str
) -> None:
    limits = (40, 1 << 10, 16 << 10, 64 << 10, 256 << 10)
    assert run(lab, "mixed", seed, threads, life, *limits, ranks_on_host=2) == "played\n"
