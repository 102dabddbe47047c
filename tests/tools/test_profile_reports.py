"""The screen and the files of a profile, for jobs that are made up."""

import json
import os
import resource
import stat
from typing import Any

import pytest
from conftest import SOURCE, Weft
from made_up_profiles import publish

FROZEN = SOURCE / "tests" / "tools" / "frozen" / "profile-1.json"


def load(weft: Weft, name: str) -> Any:
    return json.loads((weft.scratch / name).read_bytes().decode("utf-8"))


def files_in(weft: Weft) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in weft.scratch.iterdir() if path.is_file()}


@pytest.mark.parametrize("story, ranks", [
    ("grid", 1), ("grid", 1000), ("scattered", 100), ("troubled", 8)])
def test_it_takes_one_screen_of_harmless_text(weft: Weft, story: str, ranks: int) -> None:
    lines = publish(weft, story, ranks, text=False).stderr.decode("utf-8").split("\n")[:-1]
    assert 10 < len(lines) <= 40 and max(map(len, lines)) <= 100
    assert all(line.isprintable() for line in lines)
    heading = next(index for index, line in enumerate(lines) if line.startswith("  findings"))
    assert all(line.startswith(("  * ", "    ")) for line in lines[heading + 1:])


def test_the_screen_has_each_kind_of_thing(weft: Weft) -> None:
    lines = [" ".join(line.split()) for line in publish(weft, "grid", 4).stderr.splitlines()]
    assert lines[0] == "weft: profile of solver: 4 ranks on 1 host, 2.10 s"
    assert set(lines) >= {
        "time 41% in MPI (853 ms a rank), 59% outside (1.25 s)",
        "computing least 1.00 s (rank 2), median 1.10 s, most 1.80 s (rank 3)",
        "sizes 50% of 64 B to 1 KiB, 50% of 1 MiB or more",
        "transports near (8 KiB in 16 frames), far (16 MiB in 256 frames)",
        "MPI_Allreduce 29% 601 ms 8 64 B solver.c:88",
        "MPI_Sendrecv 4% 91.9 ms 32 16.0 MiB 2 sites",
        "4% 87.9 ms 16 16 MiB solver.c:57",
        "* ranks 0-2 spent 38% of the run in MPI_Allreduce at solver.c:88, waiting for rank 3"}


def test_trouble_is_said_plainly(weft: Weft) -> None:
    screen = publish(weft, "troubled", 8).stderr
    for words in ("2.10 s, cut short\n", "rank 1 left no profile", "rank 2 was cut short",
                  "job 2, solver: 2 ranks", "rank 0 of spawned job 2 spent 40%"):
        assert words in screen
    assert publish(weft, "nothing", 2).stderr.startswith("weft: there is no profile")


def fields_of(value: Any, path: str = "") -> set[tuple[str, str]]:
    """Each place in a document, with the type of what it holds."""
    if isinstance(value, dict):
        return {field for key in value for field in fields_of(value[key], f"{path}.{key}")}
    if isinstance(value, list):
        return {field for inner in value for field in fields_of(inner, f"{path}[]")}
    return {(path, type(value).__name__.replace("float", "int"))}


def test_the_json_keeps_every_field_of_version_1(weft: Weft) -> None:
    publish(weft, "grid", 2, "p")
    frozen, now = json.loads(FROZEN.read_text()), load(weft, "p.json")
    assert (now["format"], now["version"], now["spawned"]) == ("weft-profile", 1, [])
    assert fields_of(frozen) <= fields_of(now) and len(fields_of(frozen)) > 70
    manual = (SOURCE / "docs" / "profiling.md").read_text()
    names = {path.rpartition(".")[2].strip("[]") for path, _ in fields_of(now)}
    assert {name for name in names if f"`{name}`" not in manual} == set()


def test_the_json_has_sums_and_findings_as_data(weft: Weft) -> None:
    publish(weft, "grid", 9, "p")
    profile = load(weft, "p.json")
    rank, finding = profile["ranks"][4], profile["findings"][0]
    swaps = rank["calls"]["MPI_Sendrecv"]
    assert (swaps["count"], swaps["bytes"]) == (8, 4 * (512 + 2**20))
    assert swaps["seconds"] == pytest.approx(8e-3 + 2e-8 * swaps["bytes"])
    assert {flow["to"]: flow["bytes"] for flow in rank["flows"]} == {
        3: 1024, 5: 1024, 1: 2**21, 7: 2**21}
    assert rank["sizes"][0] == {"least_bytes": 512, "most_bytes": 1023, "messages": 4}
    assert (finding["kind"], finding["call"], finding["site"]["line"], finding["late_ranks"]) == (
        "late_rank", "MPI_Allreduce", 88, [6])
    assert finding["ranks"] == [0, 1, 2, 3, 4, 5, 7, 8]
    assert finding["share"] == pytest.approx(0.8 / rank["seconds"], abs=0.01)


def test_a_missing_rank_keeps_its_index_and_any_name_is_valid_text(weft: Weft) -> None:
    publish(weft, "troubled", 4, "p", "t")
    profile = load(weft, "p.json")
    assert [(rank["rank"], rank["state"]) for rank in profile["ranks"]] == [
        (0, "finalized"), (1, "missing"), (2, "cut_short"), (3, "finalized")]
    assert profile["ranks"][1]["calls"] == {}
    assert profile["ranks"][0]["host"].endswith("\x1b[2J\r\n" + "\ufffd" * 3 + "\x9b\u202e\u00e9")
    assert [job["size"] for job in profile["spawned"]] == [2, 3, 4, 5]
    page = (weft.scratch / "p.html").read_bytes().decode("utf-8")
    assert page.count("</script>") == page.count("<script") == 2 and "<!--" not in page
    names = [event["args"]["name"] for event in load(weft, "t")["traceEvents"]
             if event["name"] == "process_name"]
    assert names[-1] == "rank 4 of spawned job 5 on node0" and len(names) == 3 + 14


def test_the_trace_has_a_process_for_each_rank_in_spite_of_a_wrong_clock(weft: Weft) -> None:
    publish(weft, "grid", 36, trace="t")
    events = load(weft, "t")["traceEvents"]
    pid = next(each["pid"] for each in events if each["args"].get("name") == "rank 35 on node1")
    own = [each for each in events if each["pid"] == pid]
    assert {each["name"] for each in own if each["ph"] == "M"} == {
        "process_name", "process_sort_index", "thread_name", "thread_sort_index"}
    swap = next(each for each in own if each["name"] == "MPI_Sendrecv")
    assert swap["args"] == {"site": "solver.c:52", "peer": 0, "bytes": 512} and swap["ph"] == "X"
    assert swap["ts"] == pytest.approx(705_000, abs=100) and swap["dur"] == 1010.24


def test_the_trace_is_bounded_for_the_whole_job_and_marks_its_gaps(weft: Weft) -> None:
    lines = publish(weft, "long_trace", 9, trace="/dev/stdout", text=False).stdout.splitlines()
    calls = [line for line in lines if line.startswith(b'{"ph":"X"')]
    others = [json.loads(line.rstrip(b",")) for line in lines
              if line.startswith((b'{"ph":"i"', b'{"ph":"M"'))]
    gaps = [each for each in others if each["ph"] == "i"]
    assert 499_990 < len(calls) <= 500_000 and len(gaps) == 8
    assert len(calls) + sum(gap["args"]["calls"] for gap in gaps) == 13 + 8 * (65536 + 1000)
    assert json.loads(calls[-1].rstrip(b",]"))["args"]["bytes"] == 65535
    assert len({each["tid"] for each in others if each["name"] == "thread_name"}) == 1 + 8 * 2


@pytest.mark.parametrize("prefix, trace, words", [
    ("none/p", "", "cannot write 'none/p.json': there is no folder 'none'"),
    ("folder", "", "cannot write 'folder.html': it is a folder"),
    ("old.json/p", "", "cannot write 'old.json/p.json': Not a directory"),
    ("old", "folder.html", "cannot write 'folder.html': it is a folder"),
    ("folder.html/", "", "names only a folder; try 'folder.html/profile'"),
    ("old", "./old.json", "the profile and the trace cannot both be written to 'old.json'"),
    ("", "loop", "cannot write 'loop': Too many levels of symbolic links"),
    ("", "x" * 300, "File name too long")])
def test_a_file_that_cannot_be_written_is_refused_beforehand(
    weft: Weft, prefix: str, trace: str, words: str
) -> None:
    (weft.scratch / "folder.html").mkdir()
    (weft.scratch / "loop").symlink_to("loop")
    weft.write("old.json", "old")
    result = publish(weft, "grid", 2, prefix, trace)
    assert result.returncode == 2 and words in result.stderr
    assert files_in(weft) == {"old.json": b"old"}


def test_a_failed_write_leaves_the_old_file_and_spares_the_others(weft: Weft) -> None:
    weft.write("p.html", "old")
    result = publish(weft, "grid", 2, "p", "/dev/full", preexec_fn=lambda: resource.setrlimit(
        resource.RLIMIT_FSIZE, (20_000, 20_000)))
    assert result.returncode == 1 and "waiting for rank 1" in result.stderr
    assert "cannot write 'p.html': File too large" in result.stderr
    assert "cannot write '/dev/full': No space left on device" in result.stderr
    assert files_in(weft).keys() == {"p.html", "p.json"} and files_in(weft)["p.html"] == b"old"
    assert load(weft, "p.json")["size"] == 2


def test_a_file_is_replaced_behind_its_link_and_keeps_its_mode(weft: Weft) -> None:
    target = weft.write("kept/target", "old")
    target.chmod(0o600)
    (weft.scratch / "p.json").symlink_to("kept/target")
    publish(weft, "grid", 2, "p")
    assert (weft.scratch / "p.json").is_symlink() and load(weft, "kept/target")["size"] == 2
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_a_trace_follows_what_standard_output_has_already(weft: Weft) -> None:
    with weft.write("out", "results\n").open("a") as output:
        publish(weft, "grid", 2, trace="/dev/stdout", stdout=output)
    first, rest = (weft.scratch / "out").read_text().split("\n", 1)
    assert first == "results" and json.loads(rest)["traceEvents"]


def test_a_trace_goes_into_a_named_pipe_and_never_waits_for_a_reader(weft: Weft) -> None:
    os.mkfifo(weft.scratch / "pipe")
    assert "nothing reads from this pipe" in publish(weft, "grid", 2, trace="pipe").stderr
    with open(os.open(weft.scratch / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        assert publish(weft, "grid", 2, trace="pipe").returncode == 0
        assert json.load(reader)["traceEvents"]
