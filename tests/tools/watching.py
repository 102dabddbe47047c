"""Jobs of programs/watched.c, and looking at them with weft_ps."""

import json
import os
import re
from collections.abc import Callable, Sequence
from subprocess import Popen
from typing import Any

import pytest
from conftest import SOURCE, Result, Weft, Word
from processes import eventually, finish, read_line

Rank = dict[str, Any]


def place(mark: str) -> str:
    """The line of watched.c that has the comment "at MARK"."""
    lines = (SOURCE / "tests/tools/programs/watched.c").read_text().splitlines()
    (number,) = (index + 1 for index, line in enumerate(lines) if f"/* at {mark} */" in line)
    return f"watched.c:{number}"


def own_network(weft: Weft) -> list[Word]:
    """What to put before commands that are to see each other's jobs, and no other test's."""
    weft.environment["PATH"] += ":/usr/sbin:/sbin"
    user = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
    holder = weft.start("unshare", *user, "--net", "sh", "-c",
                        "ip link set lo up && echo ready && exec sleep 600")
    if read_line(holder) != "ready":
        pytest.skip("a network namespace cannot be made here")
    return ["nsenter", "--target", holder.pid, "--net",
            *(["--user", "--preserve-credentials"] if user else [])]


def functions_of(rank: Rank) -> list[list[str]]:
    """For each thread, from the outermost."""
    return [[frame["function"] or "" for frame in reversed(stack["frames"])]
            for stack in rank["stacks"] or []]


def without_times(text: str) -> list[str]:
    time = r"[0-9.]+ (?:ms|s|min|h)"
    return [re.sub(rf"for {time}(?: to {time})?", "for T", line).strip()
            for line in text.splitlines()]


class Watched:
    """A job whose ranks have each said "RANK PID". `before` comes before mpirun and weft_ps."""

    def __init__(self, weft: Weft, ranks: int, *words: Word, options: Sequence[Word] = (),
                 program: Sequence[Word] = (), before: Sequence[Word] = (), **rest: Any) -> None:
        self.weft = weft
        self.before = before
        self.process: Popen[str] = weft.start(
            *before, weft.tool("mpirun"), "--mca", "runtime_report_after", 100, *options,
            "-n", ranks, *(program or [weft.program("watched")]), *words, **rest)
        self.pid = self.process.pid
        said = sorted([int(word) for word in read_line(self.process).split()] for _ in range(ranks))
        assert all(said), finish(self.process)
        self.pids = [pid for _, pid in said]

    def run_ps(self, *arguments: Word, **options: Any) -> Result:
        return self.weft.run(*self.before, self.weft.tool("weft_ps"), *arguments, **options)

    def ps(self, *options: Word) -> str:
        result = self.run_ps(*options, self.pid)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    def ranks(self, *options: Word) -> list[Rank]:
        """Those of all its worlds."""
        worlds = json.loads(self.ps("--json", *options))["worlds"]
        return [rank for world in worlds for rank in world["ranks"]]

    def settle(self, condition: Callable[[list[Rank]], bool], *options: Word) -> list[Rank]:
        seen: list[Rank] = []

        def holds() -> bool:
            seen[:] = self.ranks(*options)
            return condition(seen)

        assert eventually(holds, 20), seen
        return seen

    def settle_mixed(self) -> list[Rank]:
        """Until each rank of the scene "mixed" has long been where it stays."""
        def has_stayed(rank: Rank) -> bool:
            return any((call["seconds"] or 0) > 0.3 for call in rank["calls"] or [])

        return self.settle(lambda ranks: all(map(has_stayed, ranks[:1] + ranks[2:])))

    def end_well(self) -> None:
        self.weft.write("go", "")
        assert finish(self.process) == (0, "", "")
