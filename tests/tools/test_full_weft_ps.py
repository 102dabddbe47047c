"""weft_ps at scale, in other languages, beside other users, and where stacks are hard to get."""

import os
import re
import shutil
import signal
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest
from conftest import SOURCE, Weft, Word
from processes import eventually, finish, read_line, state_of
from watching import Watched, functions_of, own_network, place, without_times

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]

CXX = """#include <mpi.h>
#include <unistd.h>
#include <cstdio>
namespace solver {
template <class T> struct Grid {
  [[gnu::always_inline]] inline void exchange(T) { MPI_Barrier(MPI_COMM_WORLD); }
  [[gnu::noinline]] int step(int rank) {
    while (rank == 0 && access("go", F_OK) != 0) usleep(10000);
    exchange(T());
    return rank;
  }
};
}
int main() {
  int rank;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::printf("%d %d\\n", rank, getpid());
  return solver::Grid<double>().step(rank) - rank + MPI_Finalize();
}
"""

FORTRAN = """module grid
  use {module}
contains
  subroutine step(rank)
    integer :: rank, error
    logical :: go
    go = rank /= 0
    do while (.not. go)
      inquire(file="go", exist=go)
    end do
    call MPI_Barrier(MPI_COMM_WORLD, error)
  end subroutine
end module
program weather
  use grid
  integer :: rank, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  print *, rank, getpid()
  flush(6)
  call step(rank)
  call MPI_Finalize(error)
end program
"""

PYTHON = """import faulthandler, os, signal, time
from mpi4py import MPI
faulthandler.register(signal.SIGUSR1)
print(MPI.COMM_WORLD.rank, os.getpid(), flush=True)
while MPI.COMM_WORLD.rank == 0 and not os.path.exists("go"):
    time.sleep(0.01)
MPI.COMM_WORLD.Barrier()
"""


def need(program: str) -> None:
    if shutil.which(program) is None:
        pytest.skip(f"{program} is not installed")


def stack_of_second(job: Watched) -> list[str]:
    job.settle(lambda ranks: bool(ranks[1]["calls"]))
    return without_times(job.ps("--stacks", "-r", 1).partition("  rank 1:\n")[2])[:-1]


def test_two_hundred_ranks_take_a_screen(weft: Weft) -> None:
    job = Watched(weft, 200, "mixed")
    job.settle_mixed()
    text = job.ps("--stacks")
    assert "each of ranks 2-199 waits in MPI_Barrier" in text and len(text.splitlines()) < 40
    assert f"ranks 2-199:\n        mixed at {place('barrier')}\n        MPI_Barrier\n" in text
    assert "--ranks gives the pids of the other 168" in text
    assert [rank["pid"] for rank in job.ranks()] == job.pids
    job.end_well()


def test_looking_at_stacks_changes_no_system_call_and_loses_no_signal(weft: Weft) -> None:
    job = Watched(weft, 7, "sleepers")
    calls = ["nanosleep", "poll", "epoll_wait", "epoll_wait", "read", "write"]
    for _ in range(3):
        askers = [weft.start(weft.tool("weft_ps"), "--stacks", job.pid) for _ in range(10)]
        assert [finish(asker)[0] for asker in askers] == [0] * 10
    ranks = job.settle(lambda ranks: all(call in functions_of(rank)[0][-1]
                                         for call, rank in zip(calls, ranks)), "--stacks")
    assert all("sleeper" in functions_of(rank)[0] for rank in ranks)
    for index, rank in enumerate(ranks):
        unhalted = [None, "a halt would disturb its system call"] if index in (2, 5) else [None]
        assert rank["stacks"][0]["problem"] in unhalted
    job.end_well()


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_names_of_cxx_are_demangled_and_inlined_calls_are_shown(weft: Weft, compiler: str) -> None:
    need(compiler)
    built = weft.run(weft.tool("mpicxx"), "-g", "-O1", weft.write("grid.cpp", CXX), "-o", "grid",
                     env={"WEFT_CXX": compiler})
    assert built.returncode == 0, built.stderr
    job = Watched(weft, 2, program=["./grid"])
    # As by a rebuild while the job runs.
    (weft.scratch / "grid").unlink()
    assert stack_of_second(job) == [
        "main at grid.cpp:19", "solver::Grid<double>::step(int) at grid.cpp:9",
        "solver::Grid<double>::exchange(double) at grid.cpp:6", "MPI_Barrier"]
    job.end_well()


@pytest.mark.parametrize("compiler, module", [("", "mpi"), ("", "mpi_f08"),
                                              ("mpifort.openmpi", "mpi"),
                                              ("mpifort.mpich", "mpi_f08")])
def test_a_stack_of_fortran_names_modules(weft: Weft, compiler: str, module: str) -> None:
    need(compiler or "gfortran")
    source = weft.write("weather.f90", FORTRAN.format(module=module))
    built = weft.run(compiler or weft.tool("mpifort"), "-g", source, "-o", "weather")
    assert built.returncode == 0, built.stderr
    job = Watched(weft, 2, program=["./weather"])
    assert stack_of_second(job)[1:] == ["weather at weather.f90:21", "grid::step at weather.f90:11",
                                        "MPI_Barrier"]
    job.end_well()


def test_pythons_interpreter_is_one_frame_and_faulthandler_gives_its_lines(weft: Weft) -> None:
    if weft.run("/usr/bin/python3", "-c", "import mpi4py").returncode != 0:
        pytest.skip("python3-mpi4py is not installed")
    job = Watched(weft, 2, program=["/usr/bin/python3", weft.write("solver.py", PYTHON)])
    interpreter, *binding, call = stack_of_second(job)
    assert interpreter.startswith("Python code in python3") and call == "MPI_Barrier"
    assert all(" in MPI.cpython" in frame for frame in binding)
    os.kill(job.pids[1], signal.SIGUSR1)
    assert job.process.stderr is not None
    job.process.stderr.readline()
    assert 'solver.py", line 7 in <module>' in job.process.stderr.readline()
    job.end_well()


@pytest.mark.parametrize("scene", ["", "unstarted"])
@pytest.mark.parametrize("wrapper", [
    ["sh", "-c", '"$@"; exit $?', "sh"],
    ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"]])
def test_the_stack_is_the_programs_behind_a_wrapper(weft: Weft, wrapper: list[str],
                                                    scene: str) -> None:
    if weft.run(*wrapper, "true").returncode != 0:
        pytest.skip("namespaces cannot be made here")
    job = Watched(weft, 1, scene, program=[*wrapper, weft.program("watched")])
    (rank,) = job.ranks("--stacks")
    assert functions_of(rank)[0][:2] == ["main", "dawdle"]
    assert Path(f"/proc/{rank['pid']}/comm").read_text() == "watched\n"
    job.end_well()


def test_a_rank_that_computes_has_a_stack_unless_ptrace_is_forbidden(weft: Weft) -> None:
    free = Watched(weft, 2, "spin")
    confined = Watched(weft, 2, "spin", before=[weft.program("watched"), "without_ptrace"])
    free.settle(lambda ranks: functions_of(ranks[0])[0] == ["main", "spin"], "--stacks")
    confined.settle(lambda ranks: functions_of(ranks[1])[0][-2:] == ["spin", "MPI_Barrier"],
                    "--stacks")
    assert ("(no stack: a seccomp filter, as of a container, forbids ptrace)"
            in confined.ps("--stacks", "--ranks", 0))
    free.end_well()
    confined.end_well()


def test_a_stopped_rank_is_shown_and_stays_stopped(weft: Weft) -> None:
    job = Watched(weft, 4, "mixed")
    job.settle_mixed()
    os.kill(job.pids[2], signal.SIGSTOP)
    assert eventually(lambda: state_of(job.pids[2]) == "T")
    text = job.ps("--stacks", "-r", 2)
    assert "rank 2 is stopped" in text and f"mixed at {place('barrier')}" in text
    assert eventually(lambda: state_of(job.pids[2]) == "T")
    os.kill(job.pids[2], signal.SIGCONT)
    job.end_well()


def test_no_server_is_asked_for_debugging_information(weft: Weft) -> None:
    source = SOURCE / "tests/tools/programs/watched.c"
    assert weft.run(weft.tool("mpicc"), "-D_GNU_SOURCE", source, "-o", "bare").returncode == 0
    with socket.create_server(("127.0.0.1", 0)) as server:
        job = Watched(weft, 1, "", program=["./bare"],
                      env={"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}"})
        assert "      main in bare\n      dawdle in bare\n" in job.ps("--stacks")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    job.end_well()


@pytest.mark.parametrize("mpirun_too", [True, False])
def test_sigterm_to_every_process_still_shows_the_long_waits(weft: Weft, mpirun_too: bool) -> None:
    job = Watched(weft, 12, "mixed")
    job.settle_mixed()
    # It then finds its ranks dead, however the machine schedules them.
    os.kill(job.pid, signal.SIGSTOP)
    assert eventually(lambda: state_of(job.pid) == "T")
    for pid in [job.pid] * mpirun_too + job.pids:
        os.kill(pid, signal.SIGTERM)
    assert eventually(lambda: all(state_of(pid) == "Z" for pid in job.pids))
    os.kill(job.pid, signal.SIGCONT)
    status, _, errors = finish(job.process)
    heading = "weft: SIGTERM ends the job" if mpirun_too else "(watched) was killed by SIGTERM"
    assert status == 143 and heading in errors.splitlines()[0] and errors.count("weft:") == 1
    assert "rank 0 polls with MPI_Test for a message from rank 1 with tag 5" in errors
    assert "each of ranks 2-11 waits in MPI_Barrier" in errors


def test_a_deadlock_report_has_stacks_on_request(weft: Weft) -> None:
    result = weft.mpirun("--get-stack-traces", "-n", 3, weft.program("wrong"), "receive_first")
    assert result.returncode == 1 and result.stderr.startswith("weft: deadlock")
    assert re.search(r"ranks 0-2:\n +main at wrong.c:\d+\n(.* at wrong.c:\d+\n)+ +MPI_Recv\n$",
                     result.stderr)


@pytest.fixture
def as_nobody(weft: Weft) -> Iterator[list[Word]]:
    """Moves the test to a folder, with a copy of Weft and of the program, that all can use."""
    if os.geteuid() != 0:
        pytest.skip("only root can be a second user")
    with tempfile.TemporaryDirectory() as folder:
        weft.scratch = Path(folder)
        weft.scratch.chmod(0o777)
        weft.use_copy()
        shutil.copy(weft.program("watched"), folder)
        weft.environment.update(HOME=folder, LD_LIBRARY_PATH=str(weft.prefix / "lib"))
        yield [*own_network(weft), *NOBODY]


def test_users_see_only_their_own_jobs(weft: Weft, as_nobody: list[Word]) -> None:
    as_root = as_nobody[:-len(NOBODY)]
    jobs = [Watched(weft, 2, "", program=["./watched"], before=user)
            for user in (as_root, as_nobody)]
    for own, other in (jobs, jobs[::-1]):
        assert re.findall(r"^ *(\S+)", own.run_ps().stdout, re.M) == ["PID", str(own.pid)]
        assert functions_of(own.ranks("--stacks")[1])[0][:2] == ["main", "dawdle"]
        for pid in (other.pid, other.pids[0]):
            result = own.run_ps("--stacks", pid)
            assert (result.returncode, result.stdout) == (1, "")
            assert f"process {pid} is another user's" in result.stderr

    # The root checks for itself too.
    (name,) = re.findall(rf"@(weft-root-{jobs[0].pid}-\w+)",
                         Path(f"/proc/{jobs[0].pid}/net/unix").read_text())
    ask = ("import contextlib, socket\n"
           f"s = socket.socket(socket.AF_UNIX); s.connect('\\0{name}'); print('connected')\n"
           "with contextlib.suppress(OSError):\n"
           "    s.sendall(b'weft_ps 1\\0true\\0false\\0false\\x000\\x000\\0'); s.shutdown(1)\n"
           "    print(s.recv(9999).decode(), end='')")
    assert "rank=pid" in weft.run(*as_root, "/usr/bin/python3", "-c", ask).stdout
    assert weft.run(*as_nobody, "/usr/bin/python3", "-c", ask).stdout == "connected\n"
    for job in jobs:
        job.end_well()


def test_another_users_socket_of_a_like_name_is_not_believed(weft: Weft,
                                                             as_nobody: list[Word]) -> None:
    job = Watched(weft, 1, "", program=["./watched"], before=as_nobody[:-len(NOBODY)])
    listen = ("import socket\n"
              "sockets = [socket.socket(socket.AF_UNIX) for _ in range(2)]\n"
              f"for s, pid in zip(sockets, ({job.pid}, {job.pids[0]})):\n"
              "    s.bind(f'\\0weft-root-{pid}-0'); s.listen()\n"
              "print('ready', flush=True); print(sockets[1].accept()[0].recv(99))")
    squatter = weft.start(*as_nobody, "/usr/bin/python3", "-c", listen)
    assert read_line(squatter) == "ready"
    assert job.run_ps(job.pids[0]).stdout.startswith(f"job {job.pid}, 1 rank on ")
    assert finish(squatter) == (0, "b''\n", "")
    job.end_well()


def test_a_rank_that_is_not_dumpable_says_so(weft: Weft, as_nobody: list[Word]) -> None:
    job = Watched(weft, 1, "undumpable", program=["./watched"], before=as_nobody)
    (rank,) = job.ranks("--stacks")
    assert rank["answer"] == "given" and rank["why_no_stacks"].startswith("it is not dumpable")
    job.end_well()
