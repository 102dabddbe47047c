"""What ranks say of themselves, at a time limit and in a deadlock. Jobs run at once, and mostly
sleep."""

import re
from subprocess import Popen

from conftest import Weft, Word
from processes import finish

WINDOW = r"window 'ha\x1b[2Jlo' of 64 bytes"
WORLD = "on MPI_COMM_WORLD"


def start(weft: Weft, ranks: int, words: list[Word], *options: Word, **env: str) -> Popen[str]:
    return weft.start(weft.tool("mpirun"), "--mca", "runtime_report_after", 100, *options,
                      "-n", ranks, weft.program("doing"), *words, env=env)


def lines_of(job: Popen[str], expected_status: int) -> list[str]:
    """A time of half a second or more becomes "for long"."""
    status, output, errors = finish(job)
    assert (status, output) == (expected_status, ""), errors
    errors = re.sub(r"for (0\.[5-9]|[1-9]\.\d) s( to \d\.\d s)?\)", "for long)", errors)
    return [line.strip() for line in errors.splitlines()[1:]]


def test_a_time_limit_shows_what_each_rank_and_thread_does(weft: Weft) -> None:
    dozen = start(weft, 12, ["a_dozen_things"], "--timeout", 3)
    threads = start(weft, 2, ["threads"], "--timeout", 3)
    slow = start(weft, 4, ["slow_calls", "out"], "--timeout", 3, "--mca", "osc", "rdma",
                 "--mca", "osc_rdma_direct", "false", TEST_PRIVATE_WINDOW="1")
    lines = lines_of(dozen, 110)
    room = "room for 8 bytes"
    expected = [
        f"rank 0 has a pending receive from any rank with tag 1 {WORLD} (room for 16 bytes)",
        f"rank 0 has a pending persistent receive from rank 1 with tag 2 {WORLD} (room for 4 "
        "bytes)",
        f"rank 0 has a pending send to rank 1 with tag 3 {WORLD}, freed or buffered (12 bytes)",
        f"rank 0 has a pending partitioned send to rank 1 with tag 4 {WORLD}, with 2 partitions "
        "not ready (8 bytes)",
        f"rank 0 has a pending MPI_Ibarrier {WORLD}",
        "rank 0 has a pending generalized request",
        f"rank 0 holds the exclusive lock of rank 0 on {WINDOW}",
        f"rank 1 polls with MPI_Test for a message from rank 0 with tag 1 {WORLD} ({room}; "
        "for long)",
        f"each of ranks 1,6 has a pending receive from rank 0 with tag 50 {WORLD} ({room})",
        f"rank 1 holds unmatched messages: 12 bytes from rank 0 with tag 3 {WORLD}",
        *(f"rank 2 polls with MPI_Testall for a message from rank 0 with tag {tag} {WORLD} "
          f"({room}; for long)" for tag in (2, 50)),
        f"rank 3 polls with MPI_Iprobe for a message from any rank with tag 3 {WORLD} (for long)",
        "rank 4 polls with MPI_Win_test for an origin to call MPI_Win_complete (rank 0) on "
        f"{WINDOW} (for long)",
        f"rank 5 polls with MPI_Parrived for a partitioned message from rank 0 with tag 9 {WORLD} "
        f"({room}; for long)",
        "rank 6 is stopped; what it last posted follows",
        "rank 7 waits in MPI_Waitall for 3000 messages from rank 0 with tags 100 to 3099 "
        f"{WORLD} ({room} each; for long)",
        "rank 8 runs the program's own function in MPI_Comm_delete_attr (for long)",
        f"rank 9 waits in MPI_Recv for a message from rank 10 with tag 0 {WORLD} (room for 4 "
        "bytes; for long)",
        f"rank 11 waits in MPI_Win_lock for the shared lock of rank 0 on {WINDOW}, held "
        "exclusively by rank 0 (for long)",
    ]
    assert [line for line in expected if line not in lines] == [], "\n".join(lines)
    for pattern in ("(rank 0|each of ranks 0,10) is outside MPI",
                    "rank 6 polls with MPI_Request_get_status for a message from rank 0 with tag 6",
                    r"rank 9 holds unmatched messages: \d+ of 4 bytes from rank 10 with tag 1"):
        assert any(re.match(pattern, line) for line in lines), "\n".join(lines)
    assert [line.split(" for ")[0].split(" (")[0] for line in lines_of(threads, 110)[:3]] == [
        "each of ranks 0-1 waits in MPI_Recv",
        "each of ranks 0-1 polls with MPI_Iprobe",
        "each of ranks 0-1 runs the program's own function in MPI_Comm_delete_attr",
    ]
    assert lines_of(slow, 110) == [
        "rank 0 is busy in MPI_Pack",
        "rank 1 is busy in MPI_File_write_at on file 'out' (for long)",
        "rank 2 is outside MPI",
        "rank 3 waits in MPI_Win_flush for one-sided operations to finish at their target (rank 0) "
        f"on {WINDOW} (for long)",
        "rank 0 has not paused to list its requests, locks and messages",
        "rank 2 has a pending MPI_File_iwrite_at on file 'out' (1048576 bytes)",
        f"rank 3 has a pending MPI_Rget at rank 0 on {WINDOW} (8 bytes)",
    ]


def test_a_deadlock_names_windows_files_and_the_holders_of_locks(weft: Weft) -> None:
    locks = [
        start(weft, 12, ["locks"], "--mca", "osc", "sm"),
        start(weft, 12, ["locks"], "--mca", "osc", "rdma", "--mca", "osc_rdma_direct", "false",
              TEST_PRIVATE_WINDOW="1"),
        start(weft, 12, ["locks"], "--mca", "osc", "rdma", "--mca", "btl", "ucx",
              TEST_PRIVATE_WINDOW="1"),
    ]
    objects = start(weft, 12, ["objects", "re\nsults"])
    for job in locks:
        assert lines_of(job, 1) == [
            f"each of ranks 0,2,4-11 waits in MPI_Win_lock for the exclusive lock of rank 0 on "
            f"{WINDOW}, held exclusively by rank 1",
            f"rank 1 waits in MPI_Recv for a message from rank 2 with tag 0 {WORLD}",
            f"rank 3 waits in MPI_Win_lock_all for the shared locks of all ranks on {WINDOW}, held "
            "exclusively by rank 1",
            f"rank 1 holds the exclusive lock of rank 0 on {WINDOW}",
            "the cycle of ranks: 1 -> 2 -> 1",
        ]
    assert lines_of(objects, 1)[:7] == [
        f"rank 0 waits in MPI_Win_wait for an origin to call MPI_Win_complete (rank 1) on {WINDOW}",
        r"rank 1 waits in MPI_File_close for the other ranks of file 're\x0asults'",
        *(f"rank 2 waits in MPI_Waitany for a message from rank 0 with tag {tag} {WORLD} (room for "
          "8 bytes)" for tag in (1, 2)),
        f"each of ranks 3-11 waits in MPI_Win_fence for the other ranks of {WINDOW}",
        f"rank 2 has a pending send to rank 3 with tag 6 {WORLD} (4 bytes)",
        f"rank 3 holds unmatched messages: 4 bytes from rank 2 with tag 6 {WORLD}",
    ]
