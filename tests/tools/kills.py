"""Running survival/kills.c for some seeds, and judging each run by what its processes wrote."""

import collections
import os
import re
import shlex
import signal
import statistics
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import pytest
from conftest import BUILD, Weft, Word, needs_ucx
from surviving import OVER_UCX, SURVIVAL

SOCKET_1_0 = BUILD / "tests" / "tools" / "stacking" / "btl_socket"
KILL_TRANSPORTS = [
    pytest.param((), id="shm"),
    pytest.param(OVER_UCX, id="ucx", marks=needs_ucx),
    pytest.param(("--mca", "mca_base_component_path", SOCKET_1_0, "--mca", "btl", "socket"),
                 id="socket"),
    pytest.param(("--mca", "runtime_virtual_nodes", 2), id="nodes", marks=needs_ucx)]
STEPS, PARTS, ITEMS = 6, 3, 48

Start = Callable[..., subprocess.Popen[str]]


def mix(one: int, other: int) -> int:
    product = ((one ^ other) * 0x9e3779b97f4a7c15 + 1) % 2**64
    return product ^ product >> 29


def answer_for(seed: int) -> int:
    answer = seed
    for _ in range(STEPS * PARTS):
        answer = mix(answer, sum(mix(answer, item) for item in range(ITEMS)) % 2**64)
    return answer


def chosen_seeds(default: str) -> range:
    """WEFT_KILL_SEEDS names one, or the first and the last, as in 501-2000."""
    first, _, last = os.environ.get("WEFT_KILL_SEEDS", default).partition("-")
    return range(int(first), int(last or first) + 1)


def ranks_for(seed: int) -> int:
    return 4 + seed % 9


def replaces(seed: int) -> bool:
    return seed % 5 < 2


def program_for(seed: int) -> list[Word]:
    return [SURVIVAL / "kills", seed, "replace" if replaces(seed) else "shrink"]


@dataclass
class Tally:
    """Deaths by what the victim had begun, and the microseconds until a survivor saw each."""

    phases: collections.Counter[str] = field(default_factory=collections.Counter)
    delays: list[int] = field(default_factory=list)
    replacements: int = 0

    def judge(self, seed: int, fates: str) -> set[int]:
        """Returns the first job's ranks that have died."""
        lines = collections.defaultdict(list)
        for kind, process, *rest in map(str.split, fates.splitlines()):
            lines[kind].append((int(process), *rest))
        doomed = {process: (phase, int(time)) for process, phase, time in lines["doomed"]}
        survivors = {process for process, *_ in lines["survived"]}
        first = set(range(ranks_for(seed)))
        assert 1 <= len(doomed) <= 3 and not survivors & set(doomed)
        assert first - survivors == first & set(doomed)
        outcomes = {tuple(outcome) for _, *outcome in lines["survived"]}
        assert len(outcomes) == 1, "the survivors differ"
        answer, _, size = map(int, outcomes.pop())
        assert answer == answer_for(seed)
        ending = sum(phase == "ending" for phase, _ in doomed.values())
        assert size == len(survivors) + ending
        assert size == len(first) - (0 if replaces(seed) else len(doomed) - ending)
        assert lines["learned"] and {process for process, _ in lines["learned"]} <= set(doomed)
        self.delays += [int(time) - doomed[process][1] for process, time in lines["learned"]]
        self.phases.update(phase for phase, _ in doomed.values())
        self.replacements += sum(process not in first for process in doomed)
        return first - survivors

    def __str__(self) -> str:
        return (f"deaths: {dict(self.phases)}, {self.replacements} of replacements; learned after "
                f"{statistics.median(self.delays) / 1000:.1f} ms (median of {len(self.delays)}), "
                f"{max(self.delays) / 1000:.1f} ms at worst")


def run_seed(weft: Weft, start: Start, command: list[Word], seed: int, tally: Tally) -> None:
    fates = weft.write("fates", "")
    process = start(*command)
    try:
        output, errors = process.communicate(timeout=40)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        output, errors = process.communicate()
    try:
        assert (process.returncode, output) == (0, "")
        dead = tally.judge(seed, fates.read_text())
        named = re.findall(r"^weft: rank (\d+) (?:\(kills\) was killed by SIGKILL|on \w+ )", errors,
                           re.MULTILINE)
        assert sorted(map(int, named)) == sorted(dead)
        assert "Sanitizer" not in errors
    except AssertionError as error:
        raise AssertionError(f"{error}\n{output}{errors}{fates.read_text()}") from error


def run_seeds(weft: Weft, options: tuple[Word, ...], seeds: Iterable[int],
              start: Start | None = None) -> Tally:
    """Goes on after a failure, up to the fifth."""
    tally = Tally()
    failures: list[str] = []
    for seed in seeds:
        command = [weft.tool("mpirun"), "--with-ft", "ulfm", "--timeout", 20, *options,
                   "-n", ranks_for(seed), *program_for(seed)]
        try:
            run_seed(weft, start or weft.start, command, seed, tally)
        except AssertionError as error:
            failures.append(f"UCX_NET_DEVICES=lo {shlex.join(map(str, command))}\n{error}")
            if len(failures) == 5:
                break
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)
    print(f"\n{tally}")
    return tally
