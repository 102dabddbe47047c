"""weft_ps, and the picture that mpirun prints when a job is ended."""

import json
import os
import re
import signal
import socket
from pathlib import Path

from conftest import Weft
from processes import eventually, finish, state_of
from watching import Watched, functions_of, own_network, place, without_times

MIXED = [
    "rank 0 polls with MPI_Test for a message from rank 1 with tag 5 on communicator 'named' "
    "(room for 12 bytes; for T)",
    "rank 1 is outside MPI",
    "each of ranks 2-11 waits in MPI_Barrier for the other ranks of MPI_COMM_WORLD (for T)",
    "rank 1 has a pending receive from rank 0 with tag 6 on communicator 'named' "
    "(room for 12 bytes)",
    "rank 3 holds unmatched messages: 8 bytes from rank 2 with tag 9 on MPI_COMM_WORLD",
]


def test_each_rank_is_shown_with_like_ranks_on_one_line(weft: Weft) -> None:
    job = Watched(weft, 12, "mixed")
    job.settle_mixed()
    host = socket.gethostname()
    heading, *lines, pids = without_times(job.ps())
    assert re.fullmatch(rf"job {job.pid}, 12 ranks on {host}, running for 00:\d\d: .*/mpirun .* "
                        r"-n 12 .*/watched mixed", heading)
    assert lines == MIXED
    assert pids == f"rank=pid on {host}: " + " ".join(f"{r}={p}" for r, p in enumerate(job.pids))
    assert without_times(job.ps("--ranks", "4,1"))[1:] == [
        MIXED[1], MIXED[2].replace("each of ranks 2-11", "rank 4"), MIXED[3],
        f"rank=pid on {host}: 1={job.pids[1]} 4={job.pids[4]}"]
    assert job.run_ps(job.pids[7]).stdout.startswith(f"job {job.pid}, ")

    stacks = job.ps("--stacks", "-r", "1-11").partition("stacks, from the outermost call:\n")[2]
    lines = stacks.splitlines()
    assert lines[:4] == ["    ranks 1-11:", f"      main at {place('mixed')}", "      rank 1:",
                         f"        mixed at {place('late')}"]
    assert lines[-4:-1] == ["      ranks 2-11:", f"        mixed at {place('barrier')}",
                            "        MPI_Barrier"]
    job.end_well()
    assert [path.name for path in weft.scratch.iterdir()] == ["go"]


def test_json_is_structured_and_valid_whatever_names_hold(weft: Weft) -> None:
    name = os.fsdecode(b'a"\\\n\x1b[2J\xff')
    job = Watched(weft, 4, "mixed", name)
    poller, late, _, holder = job.settle_mixed()
    document = json.loads(job.ps("--json"))
    assert (document["format_version"], document["pid"], document["ranks"]) == (1, job.pid, 4)
    assert document["command"][-1] == 'a"\\\n\x1b[2J\ufffd'
    (call,) = poller["calls"]
    assert (call["call"], call["activity"], call["thread"]) == ("MPI_Test", "polls", job.pids[0])
    assert [(each["kind"], each["peers"], each["tags"], each["bytes"], each["object"]["name"])
            for each in call["awaited"] + late["requests"] + holder["unmatched"]] == [
        ("receive", [1, 1], [5, 5], [12, 12], document["command"][-1]),
        ("receive", [0, 0], [6, 6], [12, 12], document["command"][-1]),
        ("receive", [2, 2], [9, 9], [8, 8], holder["calls"][0]["object"]["name"])]
    assert (late["calls"], late["pid"], late["stacks"]) == ([], job.pids[1], None)
    assert "\x1b" not in job.ps()
    job.end_well()


def test_the_list_has_each_job_even_a_stopped_one_and_none_that_was_killed(weft: Weft) -> None:
    inside = own_network(weft)
    family, stopped = Watched(weft, 1, "family", before=inside), Watched(weft, 2, "", before=inside)
    os.kill(stopped.pid, signal.SIGSTOP)
    assert eventually(lambda: state_of(stopped.pid) == "T")
    listed = {each["pid"]: each for each in json.loads(family.run_ps("--json").stdout)["jobs"]}
    assert {pid: each["ranks"] for pid, each in listed.items()} == {
        family.pid: 3, stopped.pid: None}
    assert listed[family.pid]["hosts"] == [socket.gethostname()]
    assert 0 < listed[family.pid]["seconds"] < 30
    advice = f"is stopped; 'fg' or 'kill -CONT {stopped.pid}' lets it go on"
    assert advice in family.run_ps().stdout
    assert family.run_ps(stopped.pid).stderr == f"weft: job {stopped.pid} {advice}\n"
    assert "is in another network namespace" in weft.run(weft.tool("weft_ps"), family.pid).stderr

    stopped.process.kill()
    stopped.process.wait()
    assert re.fullmatch(rf" *PID +RANKS +HOSTS +AGE +COMMAND\n *{family.pid} +3 +\S+ +00:\d\d .*\n",
                        family.run_ps().stdout)
    family.settle(lambda ranks: all(rank["calls"] for rank in ranks[1:]))
    assert ("each of ranks 0-1 of spawned job 2 waits in MPI_Recv for a message from rank 0 of the "
            "first job with tag 4") in family.ps()
    family.end_well()


def test_a_wrong_request_is_explained(weft: Weft) -> None:
    job = Watched(weft, 1, "")
    other, gone = weft.start("sleep", 30), weft.start("true")
    gone.wait()
    for words, status, message in [
            ([other.pid], 1, f"process {other.pid} (sleep) is neither Weft's mpirun nor part of a"),
            ([gone.pid], 1, f"there is no process {gone.pid}"),
            (["-r", 1, job.pid], 1, f"job {job.pid} has no rank 1; its last is 0"),
            (["-r", "2-", job.pid], 2, "--ranks must be a list of numbers"),
            (["solver"], 2, "a job's pid"), ([1, 2], 2, "one job at a time"),
            (["--stacks"], 2, "--stacks needs the pid of a job"), (["--nonsense"], 2, "--help")]:
        result = job.run_ps(*words)
        assert (result.returncode, result.stdout) == (status, "") and message in result.stderr
    job.end_well()


def test_a_weft_ps_that_hangs_holds_up_neither_the_job_nor_another(weft: Weft) -> None:
    job = Watched(weft, 2, "")
    (name,) = re.findall(rf"@(weft-root-{job.pid}-\w+)", Path("/proc/net/unix").read_text())
    with socket.socket(socket.AF_UNIX) as mute, socket.socket(socket.AF_UNIX) as garbled:
        mute.connect("\0" + name)
        garbled.connect("\0" + name)
        garbled.sendall(b"weft_ps 1\0true\0")
        garbled.shutdown(socket.SHUT_WR)
        assert garbled.recv(200).startswith(b"does not understand")
        assert len(job.ranks()) == 2
        job.end_well()


def test_stacks_have_the_programs_threads_and_callbacks_and_nothing_of_wefts(weft: Weft) -> None:
    threads, callback = Watched(weft, 2, "threads"), Watched(weft, 1, "callback")
    threads.settle(lambda ranks: all(len(rank["calls"]) == 3 for rank in ranks))
    assert [len(rank["stacks"]) for rank in threads.ranks("--stacks")] == [4, 4]
    assert (f"    ranks 0-1, 6 threads:\n      receive_in_thread at {place('thread')}\n"
            "      MPI_Recv\n  rank=pid") in threads.ps("--stacks")
    assert functions_of(callback.ranks("--stacks")[0])[0][:5] == [
        "main", "callback", "MPI_Reduce_local", "slow_sum", "dawdle"]
    threads.end_well()
    callback.end_well()


def test_sigterm_and_the_time_limit_print_the_picture_and_ctrl_c_does_not(weft: Weft) -> None:
    limited = weft.start(weft.tool("mpirun"), "--timeout", 1, "--get-stack-traces",
                         "--report-state-on-timeout", weft.program("watched"), "unstarted")
    terminated, interrupted = Watched(weft, 12, "mixed"), Watched(weft, 2, "")
    interrupted.process.send_signal(signal.SIGINT)
    assert finish(interrupted.process) == (130, "", "weft: SIGINT ends the job\n")
    terminated.settle_mixed()
    terminated.process.terminate()
    status, _, errors = finish(terminated.process)
    assert (status, without_times(errors)) == (143, ["weft: SIGTERM ends the job", *MIXED])
    status, _, errors = finish(limited)
    assert status == 110 and f"  main at {place('unstarted')}\n" in errors
