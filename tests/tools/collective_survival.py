"""The ways in which survival/collectives.c and files.c are run, and what shows each was taken."""

from typing import NamedTuple

import pytest
from conftest import Result, Weft, Word, needs_ucx
from surviving import SURVIVAL

NODES = ("--mca", "runtime_virtual_nodes", 3)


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


def run_through(weft: Weft, ranks: int, deaths: int, options: tuple[Word, ...], program: str,
                *arguments: Word) -> Result:
    """With no deaths, the job is not fault tolerant."""
    result = weft.mpirun(*(("--with-ft", "ulfm") if deaths else ()), "-n", ranks, *options,
                         SURVIVAL / program, *arguments, timeout=200)
    assert result.returncode == 0, result.stdout + result.stderr[-5000:]
    assert "mpi_check:" not in result.stderr and result.stderr.count("SIGKILL") == deaths
    return result


def counts_in(result: Result) -> dict[str, int]:
    return {name: int(count) for name, count in map(str.split, result.stdout.splitlines())}


def disturb_collectives(weft: Weft, way: str, *, seed: int, revocations: int, deaths: int,
                        ranks: int = 12, threads: int = 1, spare: bool = False,
                        options: tuple[Word, ...] = ()) -> Result:
    """With `spare`, every call is blocking."""
    parameters, taken, not_taken = WAYS[way]
    options += tuple(word for pair in parameters.items() for word in ("--mca", *pair))
    result = run_through(weft, ranks, deaths, options, "collectives", seed, revocations, deaths,
                         threads, *(("spare",) if spare else ()))
    counts = counts_in(result)
    assert all(counts[name] > 0 for name in taken if not (spare and "requests" in name)), counts
    assert all(counts[name] == 0 for name in not_taken), counts
    return result


def disturb_files(weft: Weft, system: str, *, seed: int, revocations: int, deaths: int,
                  ranks: int = 12, options: tuple[Word, ...] = ()) -> Result:
    """Small windows give every rank some to write, and let split writes overlap."""
    options += ("--explain", "--mca", "io_posix_window", "8k", "--mca", "io_posix_overlap", "1k")
    result = run_through(weft, ranks, deaths, options, "files", seed, revocations, deaths, system)
    assert int(result.stdout) > 0, "no write was gathered"
    assert ("through NFS" in result.stderr) == (system == "nfs")
    return result
