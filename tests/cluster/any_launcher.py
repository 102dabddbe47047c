"""What holds whichever launcher mpirun hands a job to."""

import os
import re

import pytest
from hosts import Cluster
from launches import report_in
from layouts import SURVEYOR, survey
from processes import eventually
from test_other_launchers import SHOW_PLACES
from test_other_mpi import needs_other_libraries, program_for

BOTH = ("--host", "alpha:2,beta:2")
WHERE = ("sh", "-c", "echo $OMPI_COMM_WORLD_RANK $(hostname)")


def hosts_by_rank(output: str) -> str:
    return " ".join(line.split()[1] for line in sorted(output.splitlines()))


class AnyLauncher:
    """A subclass provides the fixture `cluster`."""

    def test_messages_collectives_and_windows_cross_hosts(self, cluster: Cluster) -> None:
        result = cluster.mpirun(*BOTH, cluster.weft.program("tour"))
        assert (result.stdout, result.returncode) == ("ranks 4, nodes 2, programs 1\n", 0)
        assert result.stderr == ""

    @pytest.mark.parametrize("user", ["session", "after"])
    def test_a_rank_may_end_at_once_after_finalizing(self, cluster: Cluster, user: str) -> None:
        leave = ("env", "HOW=_exit", cluster.weft.program("finalizing"), "leave", user)
        result = cluster.mpirun(*BOTH, *leave)
        assert (result.stdout, result.returncode) == ("outlasted\n" * 3, 0), result.stderr

    def test_a_session_may_follow_the_last(self, cluster: Cluster) -> None:
        steps = "init finalize open use close open use close".split()
        result = cluster.mpirun(*BOTH, cluster.weft.program("sessions"), *steps)
        assert (result.stdout, result.returncode) == ("sum 6\n" * 2, 0), result.stderr

    def test_other_libraries_variables_bind_ranks_or_are_named_once(self, cluster: Cluster) -> None:
        cpu = max(os.sched_getaffinity(0))
        show = ("grep", "Cpus_allowed_list", "/proc/self/status")
        bound = cluster.mpirun(*BOTH, *show, env={"MV2_CPU_MAPPING": f"{cpu}:{cpu}"})
        assert bound.stdout.split()[1::2] == [str(cpu)] * 4, bound.stderr
        unmet = {"MV2_CPU_MAPPING": "8000:8001", "OMPI_MCA_btl": "self,vader",
                 "HYDRA_IFACE": "absent0", "OMPI_MCA_rmaps_base_mapping_policy": "slot:PE=999"}
        result = cluster.mpirun(*BOTH, cluster.weft.program("tour"), env=unmet)
        assert (result.stdout, result.returncode) == ("ranks 4, nodes 2, programs 1\n", 0)
        assert sorted(re.findall(r"ignoring (\w+)", result.stderr)) == [
            "HYDRA_IFACE", "MV2_CPU_MAPPING", "OMPI_MCA_rmaps_base_mapping_policy"]

    def test_several_programs_make_one_job(self, cluster: Cluster) -> None:
        tour = cluster.weft.program("tour")
        result = cluster.mpirun("-H", "beta", tour, ":", "-H", "alpha:2", tour)
        assert result.stdout == "ranks 3, nodes 2, programs 2\n", result.stderr

    def test_a_killed_remote_rank_ends_the_job(self, cluster: Cluster) -> None:
        tour = cluster.weft.program("tour")
        assert cluster.mpirun(*BOTH, tour, "die").returncode > 128
        assert cluster.run("pgrep", "--runstates", "D,R,S", "--exact", "tour").stdout == ""

    @pytest.mark.parametrize("places", ["alpha:2,beta:2", "beta:2"])
    def test_a_killed_remote_daemon_fails_the_job(self, cluster: Cluster, places: str) -> None:
        """The last rank kills the daemon that started it, once all have met."""
        last = places.count(":") * 2 - 1
        script = (f'if [ "$PMIX_RANK" = {last} ]; then daemon=$PPID; '
                  '(until [ -s met ]; do sleep 0.05; done; kill -KILL $daemon) & fi; '
                  'exec "$0" init place sleep=60000 >>met')
        result = cluster.mpirun("--host", places, "sh", "-c", script, cluster.weft.program("steps"))
        assert result.returncode != 0
        assert re.search("^weft: the job has failed: .* lost its daemon", result.stderr,
                         re.MULTILINE), result.stderr
        running = ("pgrep", "--runstates", "D,R,S", "--exact", "steps")
        assert eventually(lambda: cluster.run(*running).stdout == "")

    @pytest.mark.parametrize(
        "options, expected",
        [
            ("-H beta:1,alpha:2", "beta alpha alpha"),
            ("-H alpha:2,beta:2 --map-by node", "alpha beta alpha beta"),
            ("-hosts alpha,beta -ppn 3", "alpha alpha alpha beta beta beta"),
            ("-H beta -n 3 --bind-to core:overload-allowed", "beta beta beta"),
        ],
    )
    def test_ranks_go_where_asked(self, cluster: Cluster, options: str, expected: str) -> None:
        result = cluster.mpirun(*options.split(), *WHERE)
        assert hosts_by_rank(result.stdout) == expected, result.stderr

    @pytest.mark.parametrize(
        "places, pretend, nodes",
        [
            ("-H alpha:2,beta:2", 1, "aabb"),
            ("-H alpha:2,beta:2 --map-by node", 1, "abab"),
            ("-H beta -n 1 : -H alpha -n 2 : -H beta -n 1", 1, "baab"),
            ("-hosts alpha,beta -ppn 3", 2, "aAaBbB"),
        ],
    )
    def test_nodes_are_known_from_the_launchers_map(
        self, cluster: Cluster, places: str, pretend: int, nodes: str
    ) -> None:
        program = cluster.weft.program("one_barrier")
        parts = [word for part in places.split(" : ") for word in (*part.split(), program, ":")]
        options = ("--explain", *SURVEYOR, "--mca", "runtime_virtual_nodes", pretend)
        result = cluster.mpirun(*options, *parts[:-1])
        assert "the job is on 2 machines, by the launcher's map" in result.stderr
        expected = {survey(nodes, rank) for rank in range(len(nodes))}
        assert expected <= set(result.stdout.splitlines()) and result.returncode == 0

    def test_a_job_that_counts_as_large_finds_its_peers(self, cluster: Cluster) -> None:
        large = (*BOTH, "--mca", "runtime_large_job", 3)
        result = cluster.mpirun(*large, cluster.weft.program("tour"))
        assert (result.stdout, result.returncode) == ("ranks 4, nodes 2, programs 1\n", 0)
        steps = "open close open use close".split()
        result = cluster.mpirun(*large, cluster.weft.program("sessions"), *steps)
        assert (result.stdout, result.returncode) == ("sum 6\n", 0), result.stderr

    def test_settings_reach_the_remote_host(self, cluster: Cluster) -> None:
        tune = cluster.weft.write("tune", "-mca btl_ucx_eager_limit 2k\n")
        options = ("--mca", "btl_base_verbose", 1, "--tune", tune, "-x", "UCX_TLS=tcp")
        result = cluster.mpirun(*BOTH, *options, cluster.weft.program("one_barrier"))
        assert result.stderr.count("transports 'tcp', devices 'cable', eager limit 2048") == 4

    def test_each_program_gets_its_own_words_unchanged(self, cluster: Cluster) -> None:
        odd = "a b;'$c\" %t,=*"
        show = ("sh", "-c", 'echo "$OMPI_COMM_WORLD_LOCAL_SIZE|$ALL|$OWN|$KEPT|$PWD|$0|$1|$2"')
        first = ("-env", "OWN", odd, "-n", 1, *show, "--mca", "::", odd)
        second = ("--wdir", "/usr", "-n", 1, *show)
        result = cluster.mpirun(
            "-hosts", "alpha,beta", "-x", f"ALL={odd}", *first, ":", *second, env={"KEPT": "k"}
        )
        assert set(result.stdout.splitlines()) == {
            f"1|{odd}|{odd}|k|{cluster.weft.scratch}|--mca|::|{odd}",
            f"1|{odd}||k|/usr|sh||",
        }

    def test_input_goes_to_rank_zero(self, cluster: Cluster) -> None:
        """It is more than a daemon will queue without asking for a pause."""
        text = "".join(f"{number}\n" for number in range(100_000))
        result = cluster.mpirun("-H", "beta", "sh", "-c", "sleep 0.2; cat >copy", input=text)
        assert (result.stderr, result.returncode) == ("", 0)
        assert (cluster.weft.scratch / "copy").read_text().split() == text.split()

    def test_a_deadlock_is_reported(self, cluster: Cluster) -> None:
        result = cluster.mpirun(*BOTH, cluster.weft.program("wrong"), "receive_first")
        assert report_in(result.stderr)[-1] == "the cycle of ranks: 0 -> 1 -> 2 -> 3 -> 0"
        assert result.returncode == 1

    def test_a_missing_program_is_named(self, cluster: Cluster) -> None:
        result = cluster.mpirun("-H", "beta", "absent")
        assert "cannot run 'absent'" in result.stderr
        assert result.returncode == 127

    @needs_other_libraries
    @pytest.mark.parametrize("other", ["Open MPI", "MPICH"])
    def test_a_program_for_another_mpi_runs(self, cluster: Cluster, other: str) -> None:
        script = f"{program_for(cluster.weft, other)} sum; true"
        result = cluster.mpirun(*BOTH, "sh", "-c", script)
        assert (result.stdout, result.returncode) == ("sum 4\n" * 4, 0), result.stderr

    def test_every_familys_variables_give_the_place(self, cluster: Cluster) -> None:
        result = cluster.mpirun("--host", "alpha:2,beta:1", "sh", "-c", SHOW_PLACES)
        assert sorted(result.stdout.splitlines()) == sorted(["0 3 0 2", "1 3 1 2", "2 3 0 1"] * 4)

    @needs_other_libraries
    @pytest.mark.parametrize("other", ["Open MPI", "MPICH"])
    def test_with_abi_none_another_mpi_is_named(self, cluster: Cluster, other: str) -> None:
        script = f"{program_for(cluster.weft, other)} sum; true"
        result = cluster.mpirun("--abi", "none", *BOTH, "sh", "-c", script)
        assert (result.returncode != 0, result.stdout) == (True, "")
        assert re.search(f"^weft: .*{other}", result.stderr, re.MULTILINE), result.stderr
