"""Jobs under the real PRRTE in allocations of PBS, LSF and Grid Engine, which are imitated by the
variables and files that each gives to a batch script."""

import pytest
from any_launcher import WHERE, hosts_by_rank
from hosts import SCRIPTS, Cluster

pytest_plugins = ["conftest", "hosts"]


def enter(cluster: Cluster, scheduler: str) -> None:
    """Each allocation has two slots on alpha and then three on beta."""
    weft = cluster.weft
    names = "alpha\n" * 2 + "beta\n" * 3
    if scheduler == "LSF":
        weft.environment.update(LSB_JOBID="7", LSB_MCPU_HOSTS="alpha 2 beta 3")
    elif scheduler == "Grid Engine":
        text = "alpha 2 all.q@alpha UNDEFINED\nbeta 3 all.q@beta UNDEFINED\n"
        weft.environment.update(JOB_ID="7", SGE_ROOT=str(weft.scratch), ARC="lx",
                                PE_HOSTFILE=str(weft.write("nodes", text)))
    else:
        text = {"PBS": names, "edited PBS": names.replace("\n", "\r\n").strip(),
                "PBS with full names": names.replace("alpha", "alpha.site")}[scheduler]
        weft.environment.update(PBS_JOBID="7.alpha", PBS_ENVIRONMENT="PBS_BATCH",
                                PBS_NODEFILE=str(weft.write("nodes", text)))


@pytest.mark.parametrize("scheduler",
                         ["PBS", "edited PBS", "PBS with full names", "LSF", "Grid Engine"])
def test_a_job_fills_the_allocation(prrte: Cluster, scheduler: str) -> None:
    enter(prrte, scheduler)
    result = prrte.mpirun(prrte.weft.program("tour"))
    assert (result.stdout, result.returncode) == ("ranks 5, nodes 2, programs 1\n", 0), result


# Only under the first does PRRTE read the allocation too.
@pytest.mark.parametrize("scheduler", ["PBS", "LSF"])
@pytest.mark.parametrize("options, expected", [
    ("-n 3", "alpha alpha beta"),
    ("-N 1", "alpha beta"),
    ("-n 4 --map-by node", "alpha beta alpha beta"),
    ("-H beta:2", "beta beta"),
    ("-H beta:4", "beta beta beta beta"),
    ("-H beta:1,localhost:2", "beta alpha alpha"),
    ("--hostfile some", "beta beta beta"),
])
def test_ranks_go_where_asked(prrte: Cluster, scheduler: str, options: str, expected: str) -> None:
    enter(prrte, scheduler)
    prrte.weft.write("some", "beta.site\n")
    result = prrte.mpirun(*options.split(), *WHERE)
    assert hosts_by_rank(result.stdout) == expected, result.stderr


@pytest.mark.parametrize("scheduler", ["PBS", "LSF"])
def test_several_programs_share_the_slots(prrte: Cluster, scheduler: str) -> None:
    enter(prrte, scheduler)
    result = prrte.mpirun("-n", 3, *WHERE, ":", "-n", 2, *WHERE)
    assert hosts_by_rank(result.stdout) == "alpha alpha beta beta beta", result.stderr


def test_under_grid_engine_the_daemons_start_through_qrsh(prrte: Cluster) -> None:
    enter(prrte, "Grid Engine")
    log = prrte.weft.scratch / "log"
    script = f'#!/bin/sh\necho "$@" >{log}\nexec {SCRIPTS}/remote-shell "$@"\n'
    prrte.weft.write("bin/lx/qrsh", script).chmod(0o755)
    result = prrte.mpirun(*WHERE, env={"PRTE_MCA_plm_ssh_agent": None})
    assert hosts_by_rank(result.stdout) == "alpha alpha beta beta beta", result.stderr
    assert log.read_text().startswith("-inherit -nostdin -V beta ")
