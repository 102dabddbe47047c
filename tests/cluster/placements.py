"""Placement on two hosts, whichever launcher mpirun hands a job to."""

import os

import pytest
from hosts import Cluster

# The ranks take the real CPUs 0 and 1 for two packages, whatever they are.
MACHINE = ("-x", "HWLOC_SYNTHETIC=package:2 core:1 pu:1", "-x", "HWLOC_THISSYSTEM=1")
SHOW = ("sh", "-c", "echo $PMIX_RANK $(hostname) $(grep Cpus_allowed_list /proc/self/status)")
FILES = {
    "ranks": "rank 0=beta slot=1\nrank 1=alpha slot=0-1\nrank 2=beta slot=0:0\n",
    "relative": "rank 0=+n1 slot=0\nrank 1=+n0 slot=1\n",
    "local": "rank 0=beta slot=1\nrank 1=localhost slot=0\n",
    "absent": "rank 0=alpha slot=0\nrank 1=beta slot=2\n",
    "sequence": "beta\nalpha\nalpha\nbeta\n",
    "bound": "alpha:2 binding=user:1,0\nbeta:1 binding=user:1\n",
    "uneven": "beta:1\nalpha:2\n",
    "wide": "alpha slots=1\nbeta slots=4\n",
    "other": "beta slots=2\n",
    "limited": "alpha slots=1 max_slots=1\nbeta slots=1\n",
}

needs_two_cpus = pytest.mark.skipif(os.sched_getaffinity(0) != {0, 1},
                                    reason="the CPUs are not 0 and 1 alone")


def run(cluster: Cluster, options: str) -> tuple[str, str]:
    """Each rank's host and CPUs, as in "a0 b0-1", and mpirun's own messages."""
    for name, text in FILES.items():
        cluster.weft.write(name, text)
    words = [word for part in options.split(" : ") for word in (*part.split(), *SHOW, ":")]
    result = cluster.mpirun(*MACHINE, *words[:-1])
    lines = [line.split() for line in sorted(result.stdout.splitlines())]
    places = " ".join(line[1][0] + line[3] for line in lines)
    return places if result.returncode == 0 else "refused", result.stderr


@needs_two_cpus
class QuickPlacements:
    """A subclass provides the fixture `cluster`."""

    def test_a_rank_file_gives_hosts_and_cores(self, cluster: Cluster) -> None:
        places, errors = run(cluster, "-rf ranks --display map")
        assert places == "b1 a0-1 b0", errors
        assert "weft: rank 2 is bound to CPUs 0 on beta\n" in errors

    def test_a_host_refuses_once_to_share_its_cores(self, cluster: Cluster) -> None:
        places, errors = run(cluster, "-H beta -n 3 --bind-to core")
        assert places == "refused" and errors.count("on beta: cannot bind 3 ranks") == 1, errors


@needs_two_cpus
class AllPlacements:
    """A subclass provides the fixture `cluster`."""

    @pytest.mark.parametrize("options, expected", [
        ("-hosts alpha,beta -rf relative", "b0 a1"),
        ("-rf local", "b1 a0"),
        ("-rf ranks -n 1 : -n 2", "b1 a0-1 b0"),
        ("--map-by seq -f sequence --bind-to core", "b0 a0 a1 b1"),
        ("--map-by seq:file=sequence -n 3 --bind-to core", "b0 a0 a1"),
        ("-machinefile uneven -n 5 --bind-to rr:overload", "b0 a0 a1 b1 a0"),
        ("-f sequence --bind-to core", "b0 a0 a1 b1"),
        ("--hostfile sequence --bind-to core", "b0 b1 a0 a1"),
        ("-f wide --map-by node -n 3 --bind-to core", "a0 b0 b1"),
        ("-f wide --map-by node --nooversubscribe --bind-to rr:overload", "a0 b0 b1 b0 b1"),
        ("-f wide --map-by core:span -n 5 --bind-to rr:overload", "a0 b0 b1 b0 b1"),
        ("-H alpha:2,beta:2 --map-by node -n 1 --bind-to core : -H beta", "a0 b0"),
        ("-hosts alpha:2,beta:2 --map-by node --bind-to core -n 1 : -n 3", "a0 b0 a1 b1"),
        ("--hostfile limited --bind-to core -n 1 : --hostfile other -n 2", "a0 b0 b1"),
        ("-f bound", "a1 a0 b1"),
        ("-f limited -n 3 --bind-to core", "a0 b0 b1"),
        ("-H alpha:2,beta:2 -bind-to user:1,0", "a1 a0 b1 b0"),
        ("-H alpha:2,beta:2 --map-by pe-list=1,0:ordered", "a1 a0 b1 b0"),
        ("-H alpha,beta --cpu-list 1 --bind-to core", "a1 b1"),
        ("-H alpha:0,beta:2 --bind-to-core", "b0 b1"),
        ("-H alpha:2,beta:2 --nolocal --bind-to core", "b0 b1"),
        ("-H alpha:2,beta:2 --bind-to core --rank-by node", "a0 b0 a1 b1"),
        ("-H alpha:2,beta:2 -n 3 --bind-to core --bynode --rank-by slot", "a0 a1 b0"),
        ("-H alpha:2,beta:2 --map-by socket --rank-by core", "a0 a1 b0 b1"),
        ("-H alpha:2,beta:2 -n 2 --map-by socket:span --bind-to core", "a0 b0"),
        ("-H alpha:2,beta:2 -n 2 --map-by core:PE=2", "a0-1 b0-1"),
        ("-H beta:2 -n 2 --map-by slot:PE=2 --oversubscribe", "b0-1 b0-1"),
        ("-H alpha:2,beta:2 -n 2 --map-by slot:PE=2 --oversubscribe", "a0-1 b0-1"),
        ("-H alpha,beta --map-by ppr:1:node:PE=2", "a0-1 b0-1"),
        ("-H alpha,beta --map-by ppr:1:core", "a0 a1 b0 b1"),
        ("-hosts alpha,beta -rr -n 4 --bind-to core", "a0 b0 a1 b1"),
        ("-hosts alpha,beta -perhost 2 -n 5 --bind-to rr:overload", "a0 a1 b0 b1 a0"),
        ("-hosts alpha:2,beta:2 --bind-to core -n 1 : -n 3", "a0 a1 b0 b1"),
        ("-H alpha:2,beta:2 --nooversubscribe --bind-to core", "a0 a1 b0 b1"),
    ])
    def test_ranks_go_where_asked(self, cluster: Cluster, options: str, expected: str) -> None:
        places, errors = run(cluster, options)
        assert places == expected, errors

    @pytest.mark.parametrize("options, complaint", [
        ("-rf absent", "on beta: rank 1, slot=2: there is no core 2"),
        ("-H alpha,beta -n 3 --nooversubscribe", "do not fit the 1 slots of alpha"),
        ("-H alpha,beta -n 3 -N 1", "need 3 hosts"),
        ("-f limited -N 2", "whose max_slots is 1"),
        ("-H beta -bind-to user:7", "none of the CPUs 7 may be used"),
        ("-H beta -n 3 --map-by ppr:1:core", ""),
        ("-H beta:2 -n 2 --map-by slot:PE=2", ""),
    ])
    def test_what_cannot_be_met_is_refused(self, cluster: Cluster, options: str,
                                           complaint: str) -> None:
        places, errors = run(cluster, options)
        assert places == "refused" and complaint in errors, errors

    def test_a_job_that_a_rank_file_placed_works(self, cluster: Cluster) -> None:
        ranks = cluster.weft.write("ranks", FILES["ranks"])
        result = cluster.mpirun(*MACHINE, "-rf", ranks, cluster.weft.program("tour"))
        assert result.stdout == "ranks 3, nodes 2, programs 1\n", result.stderr
