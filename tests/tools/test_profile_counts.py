"""What a profile counts, against programs whose traffic is known."""

import json
import sys
from pathlib import Path

import pytest
from conftest import SOURCE, needs_ucx
from families import MPICH_4, OPEN_MPI_4, require, succeeded

KNOWN_TRAFFIC = SOURCE / "tests/tools/programs/known_traffic.c"
MIB = 1 << 20


def profile(weft, *words, status=0):
    result = weft.mpirun("--profile-output", "out", *words)
    assert result.returncode == status, result.stderr
    return json.loads((weft.scratch / "out.json").read_text())["ranks"], result


def sums(rank):
    return {name: (call["count"], call["bytes"]) for name, call in rank["calls"].items()}


def lines(rank, call):
    return {(Path(each["site"]["file"]).name, each["site"]["line"]): each["count"]
            for each in rank["sites"] if each["call"] == call}


def place_of(path, mark):
    (line,) = (n for n, text in enumerate(path.read_text().splitlines(), 1) if text.endswith(mark))
    return path.name, line


@pytest.mark.parametrize("btl", ["shm", pytest.param("ucx", marks=needs_ucx)])
def test_counts_and_bytes_are_exact(weft, btl):
    size = 12 if btl == "shm" else 3
    ranks, _ = profile(weft, "-n", size, "--mca", "btl", btl, weft.program("known_traffic"),
                       "everything")
    assert len(ranks) == size
    for number, rank in enumerate(ranks):
        assert sums(rank) == {
            "MPI_Send": (11, 1000), "MPI_Irecv": (10, 1000), "MPI_Wait": (15, 0),
            "MPI_Isend": (1, MIB), "MPI_Recv": (1, MIB), "MPI_Sendrecv": (1, 3 + 3),
            "MPI_Recv_init": (1, 0), "MPI_Send_init": (1, 0), "MPI_Startall": (3, 3 * (16 + 16)),
            "MPI_Waitall": (3, 0), "MPI_Request_free": (3, 0), "MPI_Issend": (1, 0),
            "MPI_Mprobe": (1, 0), "MPI_Mrecv": (1, 0), "MPI_Bsend": (1, 0),
            "MPI_Comm_set_errhandler": (1, 0), "MPI_Bcast": (1, 44), "MPI_Allreduce": (1, 16),
            "MPI_Scatter": (1, 5 * size if number == 0 else 5), "MPI_Gather": (1, 6),
            "MPI_Alltoall": (1, 7 * size), "MPI_Iallgather": (1, 8), "MPI_Bcast_init": (1, 0),
            "MPI_Start": (2, 18), "MPI_Comm_split": (1, 0), "MPI_Comm_free": (1, 0),
            "MPI_Win_allocate": (1, 0), "MPI_Win_fence": (2, 0), "MPI_Win_free": (1, 0),
            "MPI_Put": (1, 300), "MPI_Get": (1, 40), "MPI_File_open": (1, 0),
            "MPI_File_write_at_all": (1, 50), "MPI_File_close": (1, 0), "MPI_Finalize": (1, 0)}
        assert {flow["to"]: (flow["messages"], flow["bytes"]) for flow in rank["flows"]} == {
            (number + 1) % size: (10 + 1 + 3 + 1 + 1, 1000 + 3 + 48 + 0 + 300),
            (number - 1) % size: (1, MIB)}
        assert {each["least_bytes"]: each["messages"] for each in rank["sizes"]} == {
            0: 1, 2: 1, 16: 3, 64: 10, 256: 1, MIB: 1}
        assert btl in [each["name"] for each in rank["transports"]]
        assert lines(rank, "MPI_Send")[place_of(KNOWN_TRAFFIC, "/* send */")] == 10
        assert sum(call["seconds"] for call in rank["calls"].values()) == pytest.approx(
            rank["mpi_seconds"], abs=1e-6)


def test_threads_lose_no_call_and_take_the_places_of_those_that_have_ended(weft):
    ranks, _ = profile(weft, "-n", 2, weft.program("known_traffic"), "threads")
    for rank in ranks:
        assert sums(rank)["MPI_Sendrecv_replace"] == (3000, 3000 * 16)
        assert 2 <= rank["threads"] <= 4
        assert rank["mpi_seconds"] <= rank["seconds"]


def test_calls_from_callbacks_count_once_and_those_of_a_fork_never(weft):
    ranks, _ = profile(weft, "-n", 2, weft.program("known_traffic"), "nest")
    calls = ranks[1]["calls"]
    assert calls["MPI_Barrier"]["count"] == 1
    assert calls["MPI_Barrier"]["seconds"] > calls["MPI_Comm_free"]["seconds"]
    assert calls["MPI_Ssend"]["count"] == 20
    assert "MPI_Free_mem" not in calls


def test_memory_does_not_grow_with_the_run_and_a_trace_keeps_both_ends(weft):
    turns = 100_000
    ranks, result = profile(weft, "-n", 1, "--trace", "trace.json", weft.program("known_traffic"),
                            "last", turns)
    assert sums(ranks[0])["MPI_Irecv"] == (turns, 8 * turns)
    assert int(result.stdout) < 256
    events = json.loads((weft.scratch / "trace.json").read_text())["traceEvents"]
    calls = [event["name"] for event in events if event["name"].startswith("MPI_")]
    assert len(calls) == 1 << 16
    assert (calls[0], calls[-1]) == ("MPI_Comm_dup", "MPI_Finalize")


@pytest.mark.parametrize("how, options, status", [
    ("abort", [], 7), ("kill", [], 137), ("sleep", ["--timeout", 1], 110),
    ("deadlock", ["--mca", "runtime_report_after", 20], 1)])
def test_a_job_that_is_cut_short_gives_what_it_has(weft, how, options, status):
    ranks, result = profile(weft, "-n", 3, *options, weft.program("known_traffic"), how,
                            status=status)
    assert "weft: profile of known_traffic" in result.stderr
    assert [(rank["state"], sums(rank)["MPI_Bcast"]) for rank in ranks] == [
        ("cut_short", (1, 44))] * 3
    assert lines(ranks[2], "MPI_Recv") == {place_of(KNOWN_TRAFFIC, "/* stuck */"): 1}
    assert ranks[2]["calls"]["MPI_Recv"]["seconds"] > 0.1
    assert ["MPI_Abort" in rank["calls"] for rank in ranks] == [how == "abort", False, False]


def test_a_program_that_was_rebuilt_meanwhile_gets_no_wrong_lines(weft):
    ranks, _ = profile(weft, "-n", 1, "sh", "-c", 'cp "$0" p && ./p last 1 && cp "$1" p',
                       weft.program("known_traffic"), weft.program("steps"))
    assert {(each["site"]["line"], each["site"]["function"]) for each in ranks[0]["sites"]} == {
        (0, "")}


RELOAD = """\
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
int main(int count, char** words) {
  MPI_Init(0, 0);
  for (int index = 1; index < count; ++index) {
    void* library = dlopen(words[index], RTLD_NOW);
    void (*meet)(void) = (void (*)(void))dlsym(library, "meet");
    printf("%p\\n", (void*)meet);
    MPI_Bcast(&index, 1, MPI_INT, 0, MPI_COMM_SELF);
    meet();
    dlclose(library);
  }
  return MPI_Finalize();
}
"""


def test_a_library_that_takes_the_addresses_of_another_has_its_own_sites(weft):
    for name in "ab":
        weft.write(f"{name}.c", "#include <mpi.h>\nvoid meet(void) { MPI_Barrier(MPI_COMM_SELF); }")
        succeeded(weft.run(weft.tool("mpicc"), "-g", "-shared", "-fPIC", f"{name}.c", "-o", name))
    succeeded(weft.run(weft.tool("mpicc"), weft.write("reload.c", RELOAD), "-o", "reload"))
    (rank,), result = profile(weft, "-n", 1, "./reload", "./a", "./b", "./a", "./b", "./a")
    assert len(set(result.stdout.split()[-2:])) == 1
    assert lines(rank, "MPI_Barrier") == {("a.c", 2): 3, ("b.c", 2): 2}


def test_sums_stay_exact_when_the_sites_outgrow_the_ledger(weft):
    calls = "MPI_Barrier(MPI_COMM_SELF);\n" * 5000
    weft.write("many.c", f"#include <mpi.h>\nint main(void) {{ MPI_Init(0, 0);\n{calls}"
               "return MPI_Finalize(); }")
    succeeded(weft.run(weft.tool("mpicc"), "many.c", "-o", "many"))
    (rank,), _ = profile(weft, "-n", 1, "./many")
    assert sums(rank) == {"MPI_Barrier": (5000, 0), "MPI_Finalize": (1, 0)}
    assert sum(each["site"] is not None for each in rank["sites"]) == 4096


FORTRAN = """\
program ring
  {interface}
  integer :: turn, error, data(3)
  call MPI_Init(error)
  do turn = 1, 5
    call MPI_Bcast(data, 3, MPI_INTEGER, 0, MPI_COMM_WORLD, error) ! first
  end do
  call MPI_Bcast(data, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, error) ! second
  call MPI_Finalize(error)
end program
"""


@pytest.mark.parametrize("family, interface", [
    (None, "use mpi_f08"), (MPICH_4, "use mpi"), (OPEN_MPI_4, "use mpi_f08")], ids=str)
def test_a_site_is_the_programs_own_line_behind_any_adapters(weft, family, interface):
    source = weft.write("ring.f90", FORTRAN.format(interface=interface))
    if family:
        family.compile(weft, "-g", source, output="ring")
    else:
        succeeded(weft.run(weft.tool("mpifort"), "-g", source, "-o", "ring"))
    ranks, _ = profile(weft, "-n", 2, "./ring")
    for rank in ranks:
        assert sums(rank) == {"MPI_Bcast": (6, 64), "MPI_Finalize": (1, 0)}
        assert lines(rank, "MPI_Bcast") == {place_of(source, "! first"): 5,
                                            place_of(source, "! second"): 1}


PYTHON = """\
import threading
from mpi4py import MPI
def trade(tag):
    for _ in range(50):
        data, world = bytearray(10), MPI.COMM_WORLD
        request = world.Irecv(data, 1 - world.rank, tag)  # receive
        world.Send(bytes(7), 1 - world.rank, tag)  # send
        request.Wait()
threads = [threading.Thread(target=trade, args=[tag]) for tag in range(3)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
"""


def test_a_site_in_python_is_a_line_of_the_script(weft):
    require(Path("/usr/lib/python3/dist-packages/mpi4py"))
    source = weft.write("trade.py", PYTHON)
    ranks, _ = profile(weft, "-n", 2, sys.executable, source)
    for rank in ranks:
        assert sums(rank)["MPI_Send"] == sums(rank)["MPI_Irecv"] == (150, 1050)
        assert lines(rank, "MPI_Send") == {place_of(source, "# send"): 150}
        assert lines(rank, "MPI_Irecv") == {place_of(source, "# receive"): 150}


@pytest.mark.parametrize("option", ["--trace", "--profile-output"])
def test_the_program_is_not_taken_for_a_file_to_write(weft, option):
    result = weft.mpirun("-n", 1, option, weft.program("known_traffic"), "true")
    assert result.returncode == 2
    assert f"{option} needs the name of a file to write" in result.stderr
