"""compare.py from end to end, with Weft alone. No speed is asserted."""

import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from jobs import JobFailed, RowServer, process_at
from libraries import SOURCES, Layout, Weft
from records import WEFT, load

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it binds two ranks")


@pytest.fixture(scope="module")
def weft(tmp_path_factory: pytest.TempPathFactory) -> Weft:
    library = Weft(WEFT, Path(os.environ["WEFT_BUILD"]).resolve(),
                   tmp_path_factory.mktemp("programs") / "Weft")
    library.build()
    return library


def compare(weft: Weft, saved: Path, *options: str) -> str:
    return subprocess.run(
        [sys.executable, SOURCES / "compare.py", weft.prefix, "--programs", weft.folder.parent,
         "--only-peers", "^$", "--save", saved, "--timeout", "100", *options],
        check=True, text=True, stdout=subprocess.PIPE).stdout


def test_a_row_of_every_kind_of_job_runs_and_is_tabled(weft: Weft, tmp_path: Path) -> None:
    paired = {"messages/latency_8B", "tcp/exscan", "threads/sendrecv_2_threads",
              "growth/keyvals_1000", "tcp_growth/queued_sends_16000"}
    others = {"rate/rate_2_threads", "crowded/crowded_ring_1KiB", "spawn/spawn_merge",
              "start/start_2_ranks", "programs/stencil_2_ranks", "idle/idle_memory"}
    output = compare(weft, tmp_path / "saved", "--rounds", "1",
                     "--rows", f"^({'|'.join(paired | others)})$")
    records = load(tmp_path / "saved")
    assert {str(each.row) for each in records} == paired | others
    assert {str(each.row) for each in records if each.batches[0].before > 0} == paired
    assert all(f"| {each.row.name} |" in output for each in records)


def test_a_resumed_run_adds_only_the_missing_rounds(weft: Weft, tmp_path: Path) -> None:
    for rounds in ("2", "3"):
        compare(weft, tmp_path / "saved", "--resume", "--rounds", rounds, "--rows", "rate_1_thread")
    assert len(load(tmp_path / "saved")) == 3


def test_a_hung_job_fails_its_row_and_leaves_no_rank_behind(weft: Weft) -> None:
    server = RowServer(weft, Layout())
    try:
        server.wait_until_ready()
        ranks = [os.pidfd_open(process_at(line)) for line in server.lines]
        for process in (process_at(server.lines[0]), server.launcher.pid):
            os.kill(process, signal.SIGSTOP)
        with pytest.raises(JobFailed, match="timed out"):
            server.measure("messages/latency_8B", 7, timeout=1)
    finally:
        server.dismiss()
        server.end()
    assert all(select.select([rank], [], [], 10)[0] for rank in ranks)


def test_ranks_that_share_their_cores_are_refused(weft: Weft) -> None:
    class Unbound(Weft):
        def options(self, layout: Layout) -> list[str]:
            return ["--bind-to", "none"]

    server = RowServer(Unbound(weft.name, weft.prefix, weft.folder), Layout())
    try:
        server.wait_until_ready()
        with pytest.raises(JobFailed, match="not bound to separate cores"):
            server.measure("messages/latency_8B", 7, timeout=10)
    finally:
        server.dismiss()
        server.end()
