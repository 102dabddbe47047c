"""One real rank, in a job that its launcher declares to have 100,000, 128 to a node.

`pytest -s` shows the figures.
"""

import random
from dataclasses import dataclass

import pytest
from conftest import Changes, Weft, needs_ucx
from layouts import LARGE_JOB, SURVEYOR, survey

pytestmark = needs_ucx

RANKS = 100_000
PER_NODE = 128
NODES = -(-RANKS // PER_NODE)
OWN = 256
LIMIT_KIB = 16 * 1024


def uneven_blocks() -> list[int]:
    """Of 64 to 192 ranks, on nodes that the launcher lists in another order."""
    chance = random.Random(1)
    nodes = chance.sample(range(2 * NODES), 2 * NODES)
    return [node for node in nodes for _ in range(chance.randint(64, 192))][:RANKS]


LAYOUTS = {
    "block": lambda: [rank // PER_NODE for rank in range(RANKS)],
    "cyclic": lambda: [rank % NODES for rank in range(RANKS)],
    "uneven": uneven_blocks,
}


@dataclass
class Outcome:
    memory: dict[str, int]
    fences: list[str]
    fetched: list[int]
    errors: str


def run_lone_rank(weft: Weft, nodes: list[int], form: str, own: int = OWN,
                  env: Changes | None = None, pretend: int = 1) -> Outcome:
    """Checks what the rank has found out about its communicators."""
    lists: dict[int, list[str]] = {node: [] for node in sorted(set(nodes))}
    for rank, node in enumerate(nodes):
        lists[node].append(str(rank))
    layout = weft.write("layout", "".join(",".join(ranks) + "\n" for ranks in lists.values()))
    (weft.scratch / "store").mkdir(exist_ok=True)
    settings = {"TMPDIR": weft.scratch / "store", f"WEFT_MCA_{SURVEYOR[1]}": SURVEYOR[2],
                "WEFT_MCA_runtime_virtual_nodes": pretend, "WEFT_MCA_runtime_collector": 0}
    result = weft.run(LARGE_JOB / "large_job_server", layout, form, own, weft.program("lone_rank"),
                      env={**settings, **(env or {})}, timeout=100)
    assert result.returncode == 0, result.stderr

    def said(word: str) -> list[list[str]]:
        return [line.split()[1:] for line in result.stdout.splitlines() if line.startswith(word)]

    places = [(node, rank % pretend) for rank, node in enumerate(nodes)]
    even_backwards = list(range(len(nodes) - 2, -1, -2))
    plane = [rank for rank in range(len(nodes)) if rank // 10 % 10 == own // 10 % 10]
    surveys = result.stdout.splitlines()
    assert surveys.count(survey(places, own)) == 4
    for ranks in (even_backwards, plane):
        assert survey([places[rank] for rank in ranks], ranks.index(own)) in surveys
    memory = {name: int(size) for name, size in said("memory")}
    print(form, memory)
    return Outcome(memory, [kind for kind, in said("fence")],
                   [int(rank) for rank, in said("fetch")], result.stderr)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_rank_stays_small_and_fetches_only_what_it_uses(weft: Weft, layout: str) -> None:
    nodes = LAYOUTS[layout]()
    outcome = run_lone_rank(weft, nodes, "nodes")
    assert outcome.fetched == [RANKS - 1]
    assert outcome.memory["resident"] <= outcome.memory["peak"] < LIMIT_KIB


def test_whole_maps_add_only_the_store_that_a_node_shares(weft: Weft) -> None:
    nodes = LAYOUTS["block"]()
    outcome = run_lone_rank(weft, nodes, "maps")
    assert outcome.fetched == [RANKS - 1]
    assert outcome.memory["store"] > 0, "this libpmix has no store in shared memory"
    assert outcome.memory["peak"] - outcome.memory["store"] < LIMIT_KIB


@pytest.mark.parametrize("prrte, limit, fence", [
    ("1", 199, "waits"), ("1", 200, "collects"), (None, 199, "collects")])
def test_only_a_large_job_under_prrte_does_without_collecting(
        weft: Weft, prrte: str | None, limit: int, fence: str) -> None:
    settings = {"PRTE_LAUNCHED": prrte, "WEFT_MCA_runtime_large_job": limit,
                "WEFT_MCA_runtime_collector": 1}
    outcome = run_lone_rank(weft, [rank // 8 for rank in range(200)], "maps", 8, settings)
    # A node's first rank learns from rank 0 where its collector is to report.
    assert outcome.fences == ([fence, "waits"] if prrte else [fence])
    assert outcome.fetched == [0, 199]


def test_pretend_nodes_are_known_under_mpirun(weft: Weft) -> None:
    result = weft.mpirun("-n", 7, *SURVEYOR, "--mca", "runtime_virtual_nodes", 3,
                         weft.program("one_barrier"))
    assert {survey("abcabca", rank) for rank in range(7)} <= set(result.stdout.splitlines())
    assert result.returncode == 0


def test_records_stand_in_for_a_missing_map(weft: Weft) -> None:
    nodes = [0] * 4 + [1] * 96
    outcome = run_lone_rank(weft, nodes, "alone", 0, {"WEFT_MCA_mca_base_explain": 1}, pretend=3)
    assert "by every rank's record" in outcome.errors
    assert sorted(outcome.fetched) == list(range(1, 100))
