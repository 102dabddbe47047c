"""The names of the ranks' files, and the labels of their lines."""

import functools
import os
import re
import shutil
import socket
import time

import pytest
from conftest import Weft
from output_files import GREET, AnyOutput, Launch, files_in

HOST = socket.gethostname()
JOB = r"prterun-[^.@/]+-\d+@1"
DATE = r"\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}"


class TestOnThisMachine(AnyOutput):
    @pytest.fixture
    def launch(self, weft: Weft) -> Launch:
        return functools.partial(weft.mpirun, "-n", 4)


@pytest.mark.parametrize(
    ("launcher", "options"),
    [
        ("mpirun.openmpi --allow-run-as-root --oversubscribe", "-n 10 --output-filename a/b"),
        ("mpirun.openmpi --allow-run-as-root", "-n 1 --output-filename a:nojobid,nocopy"),
        ("mpirun.mpich", "-n 2 -outfile-pattern {%r}.%g.%p.%h -errfile-pattern e%r -l"),
        ("mpirun.mpich", "-n 2 -prepend-pattern %r%%{} -print-all-exitcodes"),
    ],
)
def test_files_and_lines_are_those_of_the_real_launcher(
        weft: Weft, launcher: str, options: str) -> None:
    if shutil.which(launcher.split()[0]) is None:
        pytest.skip(f"{launcher.split()[0]} is not installed")
    seen = []
    for name, command in (("theirs", launcher.split()), ("ours", [weft.tool("mpirun")])):
        (weft.scratch / name).mkdir()
        result = weft.run(*command, *options.split(), *GREET, cwd=weft.scratch / name)
        assert result.returncode == 0, result.stderr
        seen.append((files_in(weft.scratch / name), sorted(result.stdout.splitlines())))
    assert seen[0] == seen[1]


@pytest.mark.parametrize(
    ("options", "files", "shown"),
    [
        ("--output file=a/B", {rf"a/B\.{JOB}\.0\.out": "out 0\n", rf"a/B\.{JOB}\.0\.err": "err\n"},
         "out 0\n"),
        ("--output merge,dir=a:b:nocopy", {f"a:b/{JOB}/rank.0/stdout": "out 0\nerr\n"}, ""),
        ("--output-directory a --tag-output", {f"a/{JOB}/rank.0/stdout": "[1,0]<stdout>: out 0\n",
                                               f"a/{JOB}/rank.0/stderr": "[1,0]<stderr>: err\n"},
         "[1,0]<stdout>: out 0\n"),
        ("-outfile a --merge-stderr-to-stdout", {"a": "out 0\nerr\n"}, ""),
    ],
)
def test_each_layout_of_files(weft: Weft, options: str, files: dict[str, str], shown: str) -> None:
    result = weft.mpirun("-n", 1, *options.split(), *GREET)
    made = files_in(weft.scratch)
    assert (result.stdout, len(made)) == (shown, len(files)), result.stderr
    for pattern, text in files.items():
        assert [made[name] for name in made if re.fullmatch(pattern, name)] == [text]


@pytest.mark.parametrize(
    ("options", "label"),
    [
        ("--timestamp-output", rf"\[{DATE}\]<stdout>: "),
        ("--output tag,time", rf"\[{DATE}\]\[1,0\]<stdout>: "),
        ("--output rank:raw", r"\[0\]<stdout>: "),
        ("--output tag-detailed", rf"\[1,0\]\[{HOST}:(\d+)\]<stdout>: (?=\1$)"),
        ("--output tag-fullname", rf"\[{JOB},0\]<stdout>: "),
        ("-prepend-timestamp", r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d : "),
    ],
)
def test_each_label(weft: Weft, options: str, label: str) -> None:
    assert re.fullmatch(label + r"\d+\n", weft.mpirun("-n", 1, *options.split(), "sh", "-c",
                                                      "echo $$").stdout)


def test_a_line_bears_the_time_at_which_it_was_written(weft: Weft) -> None:
    result = weft.mpirun("-n", 1, "-prepend-timestamp", "-prepend-pattern", "%t", "sh", "-c",
                         "echo; sleep 1.1; echo")
    first, second = (line.split(" : ") for line in result.stdout.splitlines())
    assert first[0] < second[0] <= time.strftime("%F %T") and int(first[1]) < int(second[1])


def test_one_ranks_output_alone(weft: Weft) -> None:
    result = weft.mpirun("-n", 3, "-output-from", 1, *GREET)
    assert (result.stdout, result.stderr) == ("out 1\n", "err\n")


def test_a_file_from_an_earlier_job_is_replaced(weft: Weft) -> None:
    old = weft.write("out.0", "old\n")
    assert weft.mpirun("-n", 1, "-outfile-pattern", "out.%r", "true").returncode == 0
    assert old.read_text() == ""


def test_no_rank_starts_if_one_file_cannot_be_made(weft: Weft) -> None:
    (weft.scratch / "out.2").mkdir()
    result = weft.mpirun("-n", 3, "-outfile-pattern", "out.%r", "touch", "started")
    assert result.stderr == "weft: cannot make out.2 for the job's output: Is a directory\n"
    assert result.returncode == 1 and not (weft.scratch / "started").exists()


def test_a_named_pipe_gets_everything(weft: Weft) -> None:
    os.mkfifo(weft.scratch / "pipe")
    reader = weft.start("cat", "pipe")
    weft.mpirun("-n", 2, "-outfile", "pipe", "sh", "-c", "echo a; sleep 0.05; echo a")
    assert reader.communicate(timeout=20)[0] == "a\n" * 4


def test_files_need_hardly_any_descriptors(weft: Weft) -> None:
    script = 'ulimit -n 220; exec "$0" -n 60 --output-filename out:nocopy "$@"'
    result = weft.run("sh", "-c", script, weft.tool("mpirun"), "sh", "-c",
                      "echo $PMIX_RANK; echo $PMIX_RANK >&2")
    assert files_in(weft.scratch / "out") == {
        f"1/rank.{rank:02}/{name}": f"{rank}\n"
        for rank in range(60) for name in ("stdout", "stderr")}, result.stderr


def test_a_spawned_job_has_its_own_files_and_adds_to_shared_ones(weft: Weft) -> None:
    for pattern in ("out/%g.%r", "out/all.%r"):
        weft.mpirun("-n", 1, "-outfile-pattern", pattern, weft.program("family"), "merge")
    parent, child = "parent of 2", "child of 2"
    made = {name: set(text.splitlines()) for name, text in files_in(weft.scratch / "out").items()}
    assert made == {"0.0": {parent}, "1.0": {child}, "all.0": {parent, child}}
