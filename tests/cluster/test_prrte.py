"""Jobs on two hosts under PRRTE."""

import os

import pytest
from any_launcher import WHERE, AnyLauncher, hosts_by_rank
from conftest import SAMPLES
from hosts import Cluster
from placements import QuickPlacements
from test_other_mpi import needs_other_libraries, program_for, weft_program

pytest_plugins = ["conftest", "hosts"]


class TestThroughMpirun(AnyLauncher, QuickPlacements):
    @pytest.fixture
    def cluster(self, prrte: Cluster) -> Cluster:
        return prrte


def test_ranks_run_under_prterun_itself(prrte: Cluster) -> None:
    prterun = prrte.weft.environment["WEFT_MCA_runtime_prterun"]
    options = ("--allow-run-as-root", "--host", "alpha:2,beta:2", "--bind-to", "none")
    result = prrte.run(prterun, *options, prrte.weft.program("tour"))
    assert (result.stdout, result.returncode) == ("ranks 4, nodes 2, programs 1\n", 0)


@pytest.mark.parametrize("ranks, late", [("*", 0), ("*", 3), ("3", "none"), ("0", "none")])
def test_a_wrong_parameter_under_prterun_itself_is_told_once(prrte: Cluster, ranks: str,
                                                             late: int | str) -> None:
    prterun = prrte.weft.environment["WEFT_MCA_runtime_prterun"]
    options = ("--allow-run-as-root", "--host", "alpha:2,beta:2", "--bind-to", "none")
    script = f'case $PMIX_RANK in {ranks}) export WEFT_MCA_runtime_spin_time=soon;; esac; exec "$0"'
    script = f'[ "$PMIX_RANK" = {late} ] && sleep 2.5; {script}'
    result = prrte.run(prterun, *options, "sh", "-c", script, prrte.weft.program("tour"))
    told = [line for line in result.stderr.splitlines() if "soon" in line]
    assert len(told) == 1 and "runtime_spin_time" in told[0], result.stderr
    assert result.returncode != 0


@pytest.mark.parametrize(("places", "groups"), [("alpha:4", "0000"), ("alpha:2,beta:2", "0022")])
def test_ranks_in_containers_share_memory(prrte: Cluster, places: str, groups: str) -> None:
    container = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "--uts"]
    rename = ["sh", "-c", 'hostname "box$PMIX_RANK" && exec "$0"']
    prterun = prrte.weft.environment["WEFT_MCA_runtime_prterun"]
    options = ("--allow-run-as-root", "--host", places, "--bind-to", "none")
    result = prrte.run(prterun, *options, *container, *rename, prrte.weft.program("contained"))
    expected = [f"{rank} {group} 1" for rank, group in enumerate(groups)]
    assert (sorted(result.stdout.splitlines()), result.returncode) == (expected, 0), result.stderr


@pytest.mark.parametrize("text", ["alpha slots=1\nbeta slots=2\n", "alpha:1\r\nbeta:2\r\n"])
def test_either_family_of_host_file(prrte: Cluster, text: str) -> None:
    result = prrte.mpirun("--hostfile", prrte.weft.write("hosts", text), *WHERE)
    assert hosts_by_rank(result.stdout) == "alpha beta beta"


def test_a_sites_settings_for_open_mpi_reach_the_ranks_and_not_prterun(prrte: Cluster) -> None:
    env = {"OMPI_MCA_plm": "slurm", "OMPI_MCA_ess": "pmi", "OMPI_MCA_oob_tcp_if_include": "absent0"}
    result = prrte.mpirun("-H", "alpha,beta", "printenv", *env, env=env)
    assert (sorted(result.stdout.split()), result.returncode) == (sorted([*env.values()] * 2), 0)


def test_a_daemon_starts_ranks_on_the_thread_that_reaps_them(prrte: Cluster) -> None:
    """Otherwise it now and then misses the end of a short rank, and the job hangs."""
    if not os.path.exists("/proc/thread-self/children"):
        pytest.skip("this kernel does not list a thread's children")
    result = prrte.mpirun("-H", "beta", "sh", "-c", "grep -w $$ /proc/$PPID/task/$PPID/children")
    assert result.returncode == 0, result.stderr


def test_binding_is_carried(prrte: Cluster) -> None:
    assert prrte.mpirun("-H", "beta", "--bind-to", "hwthread", "nproc").stdout == "1\n"
    cpu = max(os.sched_getaffinity(0))
    result = prrte.mpirun("-H", "beta", "--cpu-list", cpu, "cat", "/proc/self/status")
    assert f"Cpus_allowed_list:\t{cpu}\n" in result.stdout


def test_messages_keep_their_order_over_two_rails(prrte: Cluster) -> None:
    env = {"UCX_NET_DEVICES": "lo,cable", "UCX_MAX_EAGER_RAILS": 2, "UCX_ZCOPY_THRESH": "inf"}
    result = prrte.mpirun("-n", 2, "--mca", "btl", "tcp", prrte.weft.program("tour"), env=env)
    assert (result.stdout, result.returncode) == ("ranks 2, nodes 1, programs 1\n", 0)


@pytest.mark.parametrize(
    "name, value, reason",
    [("btl_ucx_devices", "lo", "UCX cannot connect"), ("btl", "shm", "shm")],
)
def test_ranks_with_no_route_are_named(prrte: Cluster, name: str, value: str, reason: str) -> None:
    result = prrte.mpirun("-H", "alpha,beta", "--mca", name, value, prrte.weft.program("tour"))
    lines = [line for line in result.stderr.splitlines() if "rank 0" in line and "rank 1" in line]
    assert lines and reason in lines[0], result.stderr
    assert result.returncode != 0


def test_a_child_is_spawned_on_another_host(prrte: Cluster) -> None:
    family = prrte.weft.program("family")
    result = prrte.mpirun("-H", "alpha,beta", "-n", 1, family, "merge", "beta")
    assert sorted(result.stdout.splitlines()) == ["child of 2 on beta", "parent of 2 on alpha"]
    assert result.returncode == 0


@needs_other_libraries
def test_spawned_children_get_their_adapter(prrte: Cluster) -> None:
    child = prrte.weft.scratch / program_for(prrte.weft, "Open MPI")
    result = prrte.mpirun("-H", "alpha,beta", "-n", 1, weft_program(prrte.weft), "init", "spawn",
                          child, "finalize")
    assert (result.stdout, result.returncode) == ("sum 2\n" * 2, 0), result.stderr


def test_a_child_on_another_host_gets_the_variables_that_components_declare(prrte: Cluster) -> None:
    result = prrte.mpirun("-H", "alpha,beta", "-n", 1, "env", "UNRULY_MARK=1", "OTHER_MARK=1",
                          prrte.weft.program("family"), "merge", "beta",
                          env={"WEFT_MCA_mca_base_component_path": SAMPLES / "unruly"})
    assert "child of 2 on beta" in result.stdout, result.stderr
    assert (result.stderr.count("UNRULY_MARK"), result.stderr.count("OTHER_MARK")) == (2, 1)


def test_a_btl_that_fails_on_both_hosts_is_told_once(prrte: Cluster) -> None:
    result = prrte.mpirun("--host", "alpha:2,beta:2", "--mca", "btl_unruly_entry", "open",
                          prrte.weft.program("tour"),
                          env={"WEFT_MCA_mca_base_component_path": SAMPLES / "unruly"})
    assert (result.returncode, result.stderr.count("going on without btl unruly")) == (0, 1)
