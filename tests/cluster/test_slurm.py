"""Jobs on two hosts under Slurm."""

import pytest
from any_launcher import WHERE, AnyLauncher, hosts_by_rank
from hosts import Cluster
from placements import QuickPlacements

pytest_plugins = ["conftest", "hosts"]

SRUN = ("srun", "--nodes=2", "--ntasks=4")


class TestThroughMpirun(AnyLauncher, QuickPlacements):
    @pytest.fixture
    def cluster(self, slurm: Cluster) -> Cluster:
        return slurm


@pytest.mark.parametrize(
    "options, expected",
    [
        ("", "alpha alpha beta beta"),
        ("-n 1", "alpha"),
        ("-N 1", "alpha beta"),
        ("-n 6 --map-by node", "alpha beta alpha beta alpha beta"),
    ],
)
def test_the_allocation_gives_the_hosts(slurm: Cluster, options: str, expected: str) -> None:
    result = slurm.mpirun(*options.split(), *WHERE)
    assert (hosts_by_rank(result.stdout), result.stderr) == (expected, "")


def test_ranks_run_under_srun_itself(slurm: Cluster) -> None:
    result = slurm.run(*SRUN, "--mpi=pmix", slurm.weft.program("tour"))
    assert (result.stdout, result.returncode) == ("ranks 4, nodes 2, programs 1\n", 0)


def test_other_libraries_variables_under_srun_itself_are_named_once(slurm: Cluster) -> None:
    variables = {"I_MPI_PIN_PROCESSOR_LIST": "0", "MV2_IBA_HCA": "absent0",
                 "OMPI_MCA_btl": "self,vader", "I_MPI_PERHOST": "1"}
    result = slurm.run(*SRUN, "--mpi=pmix", slurm.weft.program("tour"), env=variables)
    assert (result.stdout, result.returncode) == ("ranks 4, nodes 2, programs 1\n", 0)
    named = [line.split()[4] for line in result.stderr.splitlines() if line.startswith("weft: ")]
    assert named == ["I_MPI_PIN_PROCESSOR_LIST", "MV2_IBA_HCA"], result.stderr


def test_ranks_notice_a_death_that_srun_ignores(slurm: Cluster) -> None:
    result = slurm.run(*SRUN, "--mpi=pmix", slurm.weft.program("tour"), "die")
    assert "rank 3" in result.stderr and "UCX lost its connection" in result.stderr
    assert result.returncode != 0


def test_srun_without_pmix_is_explained(slurm: Cluster) -> None:
    result = slurm.run(*SRUN, slurm.weft.program("tour"))
    assert "srun --mpi=pmix" in result.stderr
    assert result.returncode != 0


def test_a_wrong_parameter_under_srun_itself_is_told_once(slurm: Cluster) -> None:
    result = slurm.run(*SRUN, "--mpi=pmix", slurm.weft.program("tour"),
                       env={"WEFT_MCA_runtime_spin_time": "soon"})
    assert result.returncode != 0
    assert [line[:13] for line in result.stderr.splitlines()
            if line.startswith("weft: ")] == ["weft: rank 0:"], result.stderr


def test_spawning_is_explained(slurm: Cluster) -> None:
    result = slurm.run("srun", "--mpi=pmix", slurm.weft.program("family"), "attempt", "true")
    assert "cannot spawn" in result.stdout and "MPI_Comm_connect" in result.stdout


def test_jobs_on_different_hosts_connect(slurm: Cluster) -> None:
    ports = slurm.weft.program("ports")
    both = ('srun --mpi=pmix -w alpha -n 2 "$0" open save=port accept disconnect & '
            'srun --mpi=pmix -w beta -n 2 "$0" load=port connect disconnect; wait')
    result = slurm.run("sh", "-c", both, ports)
    assert result.stdout == "met as 4\n" * 2, result.stderr
