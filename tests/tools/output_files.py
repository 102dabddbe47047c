"""Output to files and with labels: what holds on one machine and under every other launcher."""

import collections
import random
import re
from collections.abc import Callable
from pathlib import Path

from conftest import Result, Weft

# Runs mpirun with these arguments, for a job of four ranks.
Launch = Callable[..., Result]
GREET = ("sh", "-c", "echo out $PMIX_RANK$PMI_RANK | cut -c-5; echo err >&2")


def files_in(folder: Path) -> dict[str, str]:
    return {str(path.relative_to(folder)): path.read_text()
            for path in folder.rglob("*") if path.is_file()}


class AnyOutput:
    """A subclass provides the fixture `launch`."""

    def test_every_byte_reaches_the_ranks_own_file(self, weft: Weft, launch: Launch) -> None:
        data = random.Random(1).randbytes(200_000) + b"\036weft-relay 1 0 o x|\n" + b"\\" * 200_000
        (weft.scratch / "data").write_bytes(data)
        script = "echo $PMIX_RANK; cat data; cat data >&2"
        result = launch("--output-filename", "out:nocopy", "sh", "-c", script)
        assert (result.returncode, result.stdout) == (0, ""), result.stderr
        for rank in range(4):
            folder = weft.scratch / "out" / "1" / f"rank.{rank}"
            assert (folder / "stdout").read_bytes() == b"%d\n" % rank + data
            assert (folder / "stderr").read_bytes() == data

    def test_long_lines_share_a_file_and_survive_an_abort(self, weft: Weft, launch: Launch) -> None:
        steps = "init lines=100 barrier 2:abort=9 sleep=60000".split()
        result = launch("-outfile-pattern", "all", "-l", weft.program("steps"), *steps)
        assert result.returncode != 0
        assert collections.Counter((weft.scratch / "all").read_text().splitlines()) == {
            f"[{rank}] {letter * 6000}": 100 for rank, letter in enumerate("abcd")}

    def test_a_crash_keeps_its_last_words_and_its_status(self, weft: Weft, launch: Launch) -> None:
        script = ("[ $PMIX_RANK = 3 ] || exit 0; sleep 0.2; "
                  "printf last >&2; ulimit -c 0; kill -SEGV $$")
        result = launch("-errfile-pattern", "err.%r", "-print-all-exitcodes", "sh", "-c", script)
        assert (result.returncode, (weft.scratch / "err.3").read_text()) == (139, "last")
        assert re.fullmatch(r"\[mpiexec@\S+\] Exit codes: \[\S+\] 0,0(,|\n\[beta\] )0,11\n",
                            result.stdout)

    def test_what_a_full_disk_refuses_is_shown(self, weft: Weft, launch: Launch) -> None:
        for rank in (1, 3):
            (weft.scratch / f"out.{rank}").symlink_to("/dev/full")
        result = launch("-outfile-pattern", "out.%r", "sh", "-c",
                        "echo $PMIX_RANK; sleep 0.05; echo more")
        assert (result.returncode, sorted(result.stdout.split())) == (1, ["1", "3", "more", "more"])
        assert len(re.findall("weft: cannot write to out.[13]: No space", result.stderr)) == 1
        assert (weft.scratch / "out.2").read_text() == "2\nmore\n"

    def test_a_file_that_is_our_own_stream_is_shared(self, weft: Weft, launch: Launch) -> None:
        with (weft.scratch / "log").open("wb", buffering=0) as log:
            log.write(b"first\n")
            result = launch("-outfile-pattern", "/dev/stdout", "-errfile-pattern", "log", *GREET,
                            stdout=log)
            log.write(b"last\n")
        first, *lines, last = (weft.scratch / "log").read_text().splitlines()
        assert (first, last, result.returncode) == ("first", "last", 0), result.stderr
        assert sorted(lines) == ["err"] * 4 + [f"out {rank}" for rank in range(4)]

    def test_no_rank_starts_without_the_folder(self, weft: Weft, launch: Launch) -> None:
        weft.write("plain", "")
        result = launch("--output", "dir=plain/out", "touch", "started")
        assert "cannot make the folder plain/out for the job's output: Not a dir" in result.stderr
        assert result.returncode == 1 and not (weft.scratch / "started").exists()
