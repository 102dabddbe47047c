"""Every kind of placement on two hosts, under PRRTE and under Slurm."""

import pytest
from hosts import Cluster
from placements import AllPlacements, needs_two_cpus, run

pytest_plugins = ["conftest", "hosts"]


class TestUnderPrrte(AllPlacements):
    @pytest.fixture
    def cluster(self, prrte: Cluster) -> Cluster:
        return prrte


class TestUnderSlurm(AllPlacements):
    @pytest.fixture
    def cluster(self, slurm: Cluster) -> Cluster:
        return slurm


@needs_two_cpus
@pytest.mark.parametrize("options, expected", [
    ("-rf relative", "b0 a1"),
    ("-bind-to user:1,0", "a1 a0 b1 b0"),
    ("-rr -n 4 --bind-to core", "a0 b0 a1 b1"),
    ("-n 3 --rank-by node --bind-to core", "a0 b0 a1"),
    ("--map-by ppr:1:core", "a0 a1 b0 b1"),
    ("-n 2 --map-by slot:PE=2", "a0-1 b0-1"),
    ("--map-by slot:PE=2", "a0-1 b0-1"),
    ("--nolocal --bind-to core", "b0 b1"),
    ("-n 5 --nooversubscribe", "refused"),
])
def test_slurms_allocation_gives_the_hosts(slurm: Cluster, options: str, expected: str) -> None:
    places, errors = run(slurm, options)
    assert places == expected, errors


def test_slots_that_a_list_of_ranks_leaves_stay_in_the_universe(prrte: Cluster) -> None:
    result = prrte.mpirun("-H", "alpha:1,beta:4", "--map-by", "node", "-n", 2,
                          prrte.weft.program("steps"), "init", "place", "finalize")
    assert result.stdout.count("universe 5\n") == 2, result.stdout + result.stderr


def test_slurms_allocation_is_displayed(slurm: Cluster) -> None:
    assert run(slurm, "--display allocation")[1] == (
        "weft: host alpha has 2 slots\nweft: host beta has 2 slots\n")


@needs_two_cpus
@pytest.mark.parametrize("options, expected", [
    ("-rf relative", "b0 a1"),
    ("-rf local", "b1 a0"),
    ("-rr -n 4 --bind-to core", "a0 b0 a1 b1"),
    ("-n 2 --map-by slot:PE=2", "a0-1 b0-1"),
])
def test_pbss_allocation_gives_the_hosts(prrte: Cluster, options: str, expected: str) -> None:
    nodes = prrte.weft.write("nodes", "alpha\nalpha\nbeta\nbeta\n")
    prrte.weft.environment.update(PBS_JOBID="7.alpha", PBS_ENVIRONMENT="PBS_BATCH",
                                  PBS_NODEFILE=str(nodes))
    places, errors = run(prrte, options)
    assert places == expected, errors


@needs_two_cpus
@pytest.mark.parametrize("options", ["-rf one", "--map-by slot:PE=2", "--bind-to core"])
def test_a_placed_rank_can_spawn_on_another_host(prrte: Cluster, options: str) -> None:
    prrte.weft.write("one", "rank 0=alpha slot=1\nrank 1=beta slot=1\n")
    result = prrte.mpirun("-n", 1, "-H", "alpha,beta", *options.split(),
                          prrte.weft.program("family"), "merge", "beta")
    assert sorted(result.stdout.splitlines()) == [
        "child of 2 on beta", "parent of 2 on alpha"], result.stderr


@needs_two_cpus
@pytest.mark.parametrize("options, expected", [
    ("-H alpha:2,beta:2 --map-by ppr:1:core --rank-by span", "a0 a1 b0 b1"),
    ("-H alpha:*,beta:* --map-by core:hwtcpus", "a0 a1 b0 b1"),
    ("-H beta:* -n 3 --nooversubscribe", "refused"),
    ("-H beta:* -rr -n 3 --nooversubscribe", "refused"),
])
def test_prrte_counts_what_only_a_host_knows(prrte: Cluster, options: str, expected: str) -> None:
    places, errors = run(prrte, options)
    assert places == expected, errors
