"""The ways in which survival/collectives.c is run, and the counters that show each was taken."""

from typing import NamedTuple

import pytest
from conftest import Weft, Word, needs_ucx
from surviving import SURVIVAL


class Way(NamedTuple):
    parameters: dict[str, Word]
    taken: tuple[str, ...]
    not_taken: tuple[str, ...] = ()


WAYS = {
    "shm": Way({"coll_shm_warm_up": 4}, ("coll_shm_communicators", "coll_shm_requests")),
    "tree": Way({"coll_shm_warm_up": 0, "coll_shm_tree": "always", "coll_shm_tree_fan": 3},
                ("coll_shm_tree_calls",)),
    "basic": Way({"coll": "basic"}, (), ("coll_shm_communicators",)),
    "nodes": Way({"runtime_virtual_nodes": 3, "coll_shm_warm_up": 4,
                  "coll_hierarchy_segment_size": "4k"},
                 ("coll_hierarchy_calls", "coll_hierarchy_segments", "coll_shm_communicators")),
    "checked": Way({"mpi_check": 1, "coll_shm_warm_up": 4}, ("coll_shm_communicators",)),
}
EACH_WAY = [pytest.param(name, marks=[needs_ucx] if name == "nodes" else []) for name in WAYS]


def disturb(weft: Weft, way: str, *, seed: int, revocations: int, deaths: int, ranks: int = 12,
            threads: int = 1, spare: bool = False) -> None:
    """With no deaths, the job is not fault tolerant."""
    parameters, taken, not_taken = WAYS[way]
    options = [word for pair in parameters.items() for word in ("--mca", *pair)]
    result = weft.mpirun(*(("--with-ft", "ulfm") if deaths else ()), "-n", ranks, *options,
                         SURVIVAL / "collectives", seed, revocations, deaths, threads,
                         *(("spare",) if spare else ()), timeout=200)
    assert result.returncode == 0 and "mpi_check" not in result.stderr, result.stdout + result.stderr
    counts = {name: int(count) for name, count in map(str.split, result.stdout.splitlines())}
    assert all(counts[name] > 0 for name in taken), counts
    assert all(counts[name] == 0 for name in not_taken), counts
