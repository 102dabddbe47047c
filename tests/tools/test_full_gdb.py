"""The recipes for gdb in docs/troubleshooting.md."""

import os
import pty
import select
import shutil
import signal
import time

import pytest
from conftest import TIME_LIMIT, Weft, Word
from processes import eventually, finish, processes_started_in
from watching import Watched, functions_of, place

pytestmark = pytest.mark.skipif(shutil.which("gdb") is None, reason="gdb is not installed")

BATCH = ["gdb", "-batch", "-return-child-result", "-ex", "run", "-ex", "bt", "-ex", "quit",
         "--args"]
QUICK_VERDICTS = ["--mca", "runtime_report_after", "100"]
# Several times what a verdict would take.
TIME_FOR_A_VERDICT = 3


@pytest.fixture(autouse=True)
def _asks_no_server(weft: Weft) -> None:
    weft.environment.update(DEBUGINFOD_URLS="", TERM="dumb", SHELL="/bin/sh")


class Terminal:
    """A command in the foreground of a terminal, and a user who types and reads there."""

    def __init__(self, weft: Weft, *command: Word) -> None:
        self.keyboard, theirs = pty.openpty()
        self.process = weft.start("setsid", "--ctty", *command, stdin=theirs, stdout=theirs,
                                  stderr=theirs, start_new_session=False)
        os.close(theirs)
        self.unread = ""

    def read_until(self, words: str) -> str:
        while words not in self.unread:
            assert select.select([self.keyboard], [], [], TIME_LIMIT)[0], self.unread
            self.unread += os.read(self.keyboard, 65536).decode()
        before, _, self.unread = self.unread.partition(words)
        return before

    def type(self, line: str) -> None:
        os.write(self.keyboard, f"{line}\n".encode())

    def ask_gdb(self, line: str) -> str:
        self.type(line)
        return self.read_until("(gdb) ")


def test_gdb_attaches_to_the_pid_that_weft_ps_shows(weft: Weft) -> None:
    job = Watched(weft, 4, "mixed")
    pid = job.settle_mixed()[2]["pid"]
    gdb = Terminal(weft, "gdb", "-q", "-iex", "set pagination off", "-p", pid)
    gdb.read_until("(gdb) ")
    assert place("barrier") in gdb.ask_gdb("bt")
    (held,) = job.ranks("--stacks", "-r", 2)
    assert held["answer"] == "stopped" and "MPI_Barrier" in functions_of(held)[0]
    assert held["stacks"][0]["problem"] in (None, "gdb is attached to it")

    # All now wait in MPI, and only the stopped rank can end their waits.
    weft.write("go", "")
    time.sleep(TIME_FOR_A_VERDICT)
    assert job.process.poll() is None
    gdb.ask_gdb("detach")
    job.end_well()


def test_one_rank_starts_under_gdb_in_mpiruns_terminal(weft: Weft) -> None:
    program = [weft.program("watched"), "mixed"]
    mpirun = Terminal(weft, weft.tool("mpirun"), *QUICK_VERDICTS, "--stdin", 1, "-n", 1, *program,
                      ":", "-n", 1, "gdb", "-q", "--args", *program, ":", "-n", 2, *program)
    mpirun.read_until("(gdb) ")
    mpirun.ask_gdb("break dawdle")
    assert "hit Breakpoint 1, dawdle" in mpirun.ask_gdb("run")
    assert place("late") in mpirun.ask_gdb("bt")
    time.sleep(TIME_FOR_A_VERDICT)
    mpirun.type("continue")
    mpirun.read_until("Continuing.")
    shown = weft.run(weft.tool("weft_ps"), "--ranks", 1, mpirun.process.pid).stdout
    os.kill(int(shown.rpartition(" 1=")[2]), signal.SIGINT)
    assert "received signal SIGINT" in mpirun.read_until("(gdb) ")
    weft.write("go", "")
    assert "exited normally" in mpirun.ask_gdb("continue")
    mpirun.type("quit")
    assert mpirun.process.wait(TIME_LIMIT) == 0


def test_ctrl_c_leaves_nothing_of_a_rank_under_gdb(weft: Weft) -> None:
    mpirun = Terminal(weft, weft.tool("mpirun"), "-n", 1, "gdb", "-q", "-ex", "run", "--args",
                      weft.program("watched"), "")
    mpirun.read_until("\n0 ")
    os.write(mpirun.keyboard, b"\x03")
    assert mpirun.process.wait(TIME_LIMIT) == 130
    assert eventually(lambda: not processes_started_in(weft.scratch))


def test_all_ranks_run_under_gdb_in_batch_mode(weft: Weft) -> None:
    weft.write("go", "")
    command: list[Word] = ["--tag-output", "-n", 3, *BATCH, weft.program("watched")]
    assert weft.mpirun(*command, "").returncode == 0
    crashed = weft.mpirun(*command, "crash")
    assert crashed.returncode != 0 and "weft: rank 1 (gdb) exited" in crashed.stderr
    assert any(line.startswith("[1,1]<stdout>: #") and place("crash") in line
               for line in crashed.stdout.splitlines())


def test_a_program_of_another_mpi_stays_on_weft_under_gdb(weft: Weft) -> None:
    if shutil.which("mpicc.mpich") is None:
        pytest.skip("MPICH is not installed")
    source = weft.write("other.c", "#include <mpi.h>\nint main(void) {\n  int size;\n"
                        "  MPI_Init(0, 0);\n  MPI_Comm_size(MPI_COMM_WORLD, &size);\n"
                        "  return MPI_Finalize() + size - 2;\n}\n")
    assert weft.run("mpicc.mpich", "-g", source, "-o", "other").returncode == 0
    result = weft.mpirun("-n", 2, "gdb", "-batch", "-return-child-result", "-ex", "break 6", "-ex",
                         "run", "-ex", "print size", "-ex", "continue", "./other")
    assert result.returncode == 0 and result.stdout.count("$1 = 2") == 2, result.stderr


def test_each_rank_has_a_terminal_of_its_own(weft: Weft) -> None:
    """As xterm would, `script` gives gdb a session and a terminal, which a named pipe types on."""
    keyboards = []
    for rank in range(2):
        os.mkfifo(weft.scratch / f"keys{rank}")
        keyboards.append(open(weft.scratch / f"keys{rank}", "r+b", buffering=0))
    job = weft.start(weft.tool("mpirun"), "-n", 2, "sh", "-c",
                     f"exec script -qfec 'gdb -q --args {weft.program('watched')} none' "
                     "screen$PMIX_RANK <keys$PMIX_RANK")

    def type_and_see(keys: bytes, words: str) -> None:
        screens = [weft.scratch / f"screen{rank}" for rank in range(2)]
        for keyboard in keyboards:
            keyboard.write(keys)
        assert eventually(lambda: all(screen.exists() and words in screen.read_text()
                                      for screen in screens), TIME_LIMIT)

    type_and_see(b"", "(gdb) ")
    type_and_see(b"break dawdle\nrun\n", "hit Breakpoint 1")
    type_and_see(b"continue\n", "Continuing.")
    weft.write("go", "")
    type_and_see(b"", "exited normally")
    type_and_see(b"quit\n", "")
    assert finish(job)[0] == 0
    for keyboard in keyboards:
        keyboard.close()
