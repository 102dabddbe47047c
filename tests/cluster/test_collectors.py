"""Verdicts and profiles across hosts. The jobs run at once; test_full_collectors has the rest."""

import json
import re

from conftest import Weft
from hosts import Cluster
from launches import LATE_LINE, Launch, check_profile, check_quiet_end, report_in
from processes import eventually, finish, processes_started_in

pytest_plugins = ["conftest", "hosts"]


def test_under_prterun_itself_only_a_deadlock_is_ended(prrte: Cluster) -> None:
    launch = Launch(prrte, "prterun")
    slow = launch.start_rounds("wait", runtime_report_after=100)
    status, _, errors = finish(launch.start(4, "wrong", "skip_barrier", runtime_report_after=100))
    assert (status, report_in(errors)[-1]) == (1, "the cycle of ranks: 0 -> 1 -> 0")
    prrte.weft.write("go", "")
    check_quiet_end(slow)
    assert launch.leaves_no_collector()


def test_a_late_rank_on_another_host_is_found_at_its_call_site(prrte: Cluster) -> None:
    launch = Launch(prrte, "mpirun prterun")
    status, _, errors = finish(launch.start_rounds("finalize", mpi_profile_output="profile"))
    check_profile(launch, errors, 4)
    words = " ".join(errors.split())
    assert re.search(rf"MPI_Allreduce at rounds.c:{LATE_LINE}\b.{{0,30}} waiting for rank 3", words)
    assert status == 0


def test_a_singleton_has_a_collector_only_for_its_profile(weft: Weft) -> None:
    for variables, processes in (({}, 1), ({"WEFT_MCA_mpi_profile_output": "alone"}, 2)):
        job = weft.start(weft.program("rounds"), "wait", env=variables)
        assert job.stdout is not None and job.stdout.readline() == "ready\n"
        assert len(processes_started_in(weft.scratch)) == processes
        go = weft.write("go", "")
        assert job.wait(20) == 0
        go.unlink()
    calls = json.loads((weft.scratch / "alone.json").read_text())["ranks"][0]["calls"]
    assert (calls["MPI_Send"]["count"], calls["MPI_Send"]["bytes"]) == (10, 10_000)
    assert "MPI_Allreduce" in finish(job)[2]
    assert eventually(lambda: not processes_started_in(weft.scratch))
