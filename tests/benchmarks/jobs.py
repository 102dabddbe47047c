"""Running a library's jobs, so that none outlives the comparison."""

import os
import select
import signal
import socket
import struct
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from libraries import Layout, Library, Weft
from records import Batch

START_SECONDS = 30


class JobFailed(Exception):
    pass


def descendants(ancestor: int) -> list[int]:
    parents = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parents[int(path.parent.name)] = int(path.read_text().rpartition(")")[2].split()[1])
    family = [ancestor]
    for member in family:
        family += [process for process, parent in parents.items() if parent == member]
    return family[1:]


def process_at(line: socket.socket) -> int:
    credentials = line.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
    return int(struct.unpack("3i", credentials)[0])


class Job:
    """A job in a folder of its own. Whoever starts one must call `end`."""

    def __init__(self, library: Library, layout: Layout) -> None:
        self.library = library
        self.layout = layout
        self.scratch = tempfile.TemporaryDirectory(prefix="bench", ignore_cleanup_errors=True)
        self.folder = Path(self.scratch.name)
        self.members: list[int] = []  # Process descriptors, which cannot come to mean a stranger.

    def start(self, program: str, *arguments: str) -> None:
        with (self.folder / "output").open("w") as output:
            self.launcher = subprocess.Popen(
                [*self.library.launcher(self.layout), self.library.folder / program, *arguments],
                env=self.library.environment(self.layout) | {"TMPDIR": str(self.folder)},
                cwd=self.folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                start_new_session=True)
        self.ended = os.pidfd_open(self.launcher.pid)  # It becomes readable then.

    def output(self) -> str:
        return (self.folder / "output").read_text(errors="replace")

    def failure(self, what: str) -> JobFailed:
        return JobFailed(f"{what}. {' '.join(self.output().split())[:300]}".strip())

    def ends_within(self, seconds: float) -> bool:
        return bool(select.select([self.ended], [], [], seconds)[0])

    def note_members(self) -> None:
        for process in descendants(self.launcher.pid):
            with suppress(ProcessLookupError):
                self.members.append(os.pidfd_open(process))

    def end(self) -> None:
        """Ranks may have sessions of their own and outlive their launcher, so each is killed."""
        if self.launcher.poll() is None:
            self.note_members()
            self.launcher.terminate()
            self.ends_within(0.5)
        for member in [*self.members, self.ended]:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(member, signal.SIGKILL)
            os.close(member)
        self.launcher.wait()
        self.scratch.cleanup()


def run_program(library: Library, layout: Layout, command: list[str],
                timeout: float) -> tuple[str, float]:
    """The job's output, and how many seconds it took."""
    job = Job(library, layout)
    begin = time.perf_counter()
    job.start(*command)
    try:
        if not job.ends_within(timeout):
            raise job.failure("It timed out")
        seconds = time.perf_counter() - begin
        if job.launcher.wait() != 0:
            raise job.failure(f"It ended with status {job.launcher.returncode}")
        return job.output(), seconds
    finally:
        job.end()


class RowServer(Job):
    """A job of the benchmark program, which sleeps until it is asked for a row. So the libraries
    take turns row by row, within a fraction of a second, and each starts only once a round."""

    def __init__(self, library: Library, layout: Layout) -> None:
        super().__init__(library, layout)
        self.lines: list[socket.socket] = []  # One to each rank.
        self.unfit: JobFailed | None = None
        self.door = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.door.bind(str(self.folder / "socket"))
        self.door.listen()
        self.start("rows", *["--threads"] * layout.threads, "--serve", str(self.folder / "socket"))

    def wait_for(self, source: socket.socket, seconds: float) -> None:
        watched = [source.fileno(), self.ended]
        ready = select.select(watched, [], [], seconds)[0]
        if source.fileno() not in ready:
            raise self.failure("It ended" if ready else "It timed out")

    def wait_until_ready(self) -> None:
        """If the job cannot start, `measure` says why."""
        try:
            for _ in range(self.layout.ranks):
                self.wait_for(self.door, START_SECONDS)
                self.lines.append(self.door.accept()[0])
            self.note_members()
            self.check_ranks([process_at(line) for line in self.lines])
        except JobFailed as failure:
            self.unfit = failure

    def check_ranks(self, processes: list[int]) -> None:
        """A wrong binding or library would give figures that look right."""
        cpus = [os.sched_getaffinity(process) for process in processes]
        if self.layout.bound and len(set().union(*cpus)) < sum(map(len, cpus)):
            raise JobFailed(f"Its ranks are not bound to separate cores, but to {cpus}")
        if not self.layout.bound and any(each != os.sched_getaffinity(0) for each in cpus):
            raise JobFailed(f"Its ranks should be unbound, but are bound to {cpus}")
        own = ("/libmpi", "/mca_") if isinstance(self.library, Weft) else ("/libmpi",)
        for line in Path(f"/proc/{processes[0]}/maps").read_text().splitlines():
            if any(part in line for part in own) and f" {self.library.prefix}/" not in line:
                raise JobFailed(f"It loaded {line.split()[-1]}")

    def measure(self, row: str, batches: int, timeout: int) -> list[Batch]:
        if self.unfit:
            raise self.unfit
        try:
            for line in self.lines:
                line.send(f"{row} {batches} {timeout + 2}".encode())
            for line in self.lines:
                self.wait_for(line, timeout)
                if not (answer := line.recv(1 << 20)):
                    raise ConnectionResetError
        except ConnectionError:
            self.ends_within(0.5)  # The launcher passes on the rank's last words.
            raise self.failure("A rank ended") from None
        return [Batch(*map(float, batch.split())) for batch in answer.splitlines()]

    def dismiss(self) -> None:
        """Lets the ranks finalize."""
        for line in [*self.lines, self.door]:
            line.close()
