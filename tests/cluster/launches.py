"""The four ways to start a job on two hosts, and what its collectors must have made of it."""

import json
import re
from subprocess import Popen
from typing import Any

from conftest import SOURCE, Word
from hosts import Cluster
from processes import eventually, finish, read_line

HEADING = "weft: deadlock: every rank waits in MPI, and nothing can wake any of them"
WAYS = ["mpirun prterun", "prterun", "mpirun srun", "srun"]
ROUNDS = (SOURCE / "tests/tools/programs/rounds.c").read_text().splitlines()
LATE_LINE = next(number for number, line in enumerate(ROUNDS, 1) if "The late call" in line)


class Launch:
    """Half of the ranks run on alpha, and half on beta."""

    def __init__(self, cluster: Cluster, way: str) -> None:
        self.cluster = cluster
        self.weft = cluster.weft
        self.way = way
        self.has_mpirun = way.startswith("mpirun")

    def words(self, ranks: int) -> list[Word]:
        hosts = ["--host", f"alpha:{ranks // 2},beta:{ranks // 2}"]
        if self.way == "prterun":
            return [self.weft.environment["WEFT_MCA_runtime_prterun"], "--allow-run-as-root",
                    "--bind-to", "none", "-x", "WEFT_MCA_*", "-x", "UCX_NET_DEVICES", *hosts]
        if self.way == "srun":
            return ["srun", "--mpi=pmix", "-K", "--overcommit", "--nodes=2", f"--ntasks={ranks}"]
        return [*self.cluster.allocate, self.weft.tool("mpirun"), *hosts]

    def start(self, ranks: int, program: str, *words: Word, before: tuple[Word, ...] = (),
              **parameters: Word) -> Popen[str]:
        """`before` are options for the launcher, or a wrapper."""
        return self.cluster.start(*self.words(ranks), *before, self.weft.program(program), *words,
                                  env={f"WEFT_MCA_{name}": it for name, it in parameters.items()})

    def start_rounds(self, ending: str, ranks: int = 4, **options: Any) -> Popen[str]:
        """Returns once the rounds are over."""
        job = self.start(ranks, "rounds", ending, **options)
        assert read_line(job) == "ready", finish(job)
        return job

    def pids(self, pattern: str) -> list[str]:
        """Of the live processes on both hosts whose command lines match, oldest first."""
        return self.cluster.run("pgrep", "--runstates", "D,R,S,T", "--full", pattern).stdout.split()

    def collectors(self) -> list[str]:
        return self.pids("^[^ ]*/mpirun --collect")

    def collector_on(self, host: str) -> str:
        there = self.cluster.run("ip", "netns", "pids", host).stdout.split()
        (pid,) = set(self.collectors()) & set(there)
        return pid

    def launcher(self) -> str:
        """The process that the user has started."""
        return self.pids(f"^[^ ]*{self.way.split()[0]} --")[0]

    def signal(self, name: str, *pids: str) -> None:
        self.cluster.run("kill", f"-{name}", *pids)

    def leaves_no_collector(self) -> bool:
        return eventually(lambda: not self.collectors())


def check_quiet_end(job: Popen[str]) -> None:
    """prterun by itself now and then prints a harmless complaint."""
    status, _, errors = finish(job)
    assert (status, "weft" in errors) == (0, False), errors


def report_in(errors: str, heading: str = HEADING) -> list[str]:
    """The lines below the heading, which must stand there once."""
    assert errors.count(heading) == 1, errors
    below = re.match(r".*\n((?:  .*\n)*)", errors[errors.index(heading):])
    assert below is not None
    return [line.strip() for line in below[1].splitlines()]


def check_profile(launch: Launch, errors: str, ranks: int, name: str = "profile") -> None:
    """For the rounds of rounds.c, however the job ended."""
    assert errors.count(f"{name}.json") == 1, errors
    profile = json.loads((launch.weft.scratch / f"{name}.json").read_text())
    assert [rank["host"] for rank in profile["ranks"]] == (
        ["alpha"] * (ranks // 2) + ["beta"] * (ranks // 2))
    for rank in profile["ranks"]:
        calls = rank["calls"]
        assert (calls["MPI_Send"]["bytes"], calls["MPI_Irecv"]["count"]) == (10_000, 10)
        assert (calls["MPI_Allreduce"]["count"], calls["MPI_Wait"]["count"]) == (10, 10)
    assert (launch.weft.scratch / f"{name}.html").read_text().rstrip().endswith("</html>")
