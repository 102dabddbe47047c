"""The ways in which a window can be served, and the programs that kill its ranks."""

from typing import NamedTuple

import pytest
from conftest import BUILD, Result, Weft, Word, needs_ucx
from surviving import OVER_UCX, SURVIVAL, survive

RANKS = 12
SCENES = ("exclusive", "shared", "all", "queued", "updating", "target", "fence", "ring", "deserted",
          "revoked", "creation")


class Way(NamedTuple):
    flavor: str
    osc: str
    options: tuple[Word, ...] = ()


NODES = ("--mca", "runtime_virtual_nodes", "3")
ACCESS = ("--mca", "btl_ucx_remote_access", "always")
EXAMPLE_BTL = BUILD / "tests" / "tools" / "windows"
CHECKED = ("--mca", "mpi_check", "1")
WAYS = {
    "allocate": Way("allocate", "sm"),
    "shared": Way("shared", "sm"),
    "create": Way("create", "rdma"),
    "dynamic": Way("dynamic", "rdma"),
    "mapped": Way("allocate", "rdma", ("--mca", "osc", "rdma")),
    "messages": Way("create", "rdma", ("--mca", "osc_rdma_direct", "false")),
    "long_messages": Way("create", "rdma", ("--mca", "btl_shm_single_copy", "false")),
    "checked_allocate": Way("allocate", "sm", CHECKED),
    "checked_messages": Way("create", "rdma", (*CHECKED, "--mca", "osc_rdma_direct", "false")),
    "socket": Way("dynamic", "rdma", ("--mca", "mca_base_component_path", EXAMPLE_BTL,
                                      "--mca", "btl", "socket")),
    "ucx": Way("create", "rdma", OVER_UCX),
    "ucx_nodes": Way("allocate", "rdma", NODES),
    "ucx_nodes_dynamic": Way("dynamic", "rdma", NODES),
    "ucx_access": Way("atomic", "rdma", (*NODES, *ACCESS)),
}


def ways(*names: str) -> list[object]:
    return [pytest.param(WAYS[name], id=name, marks=[needs_ucx] if "ucx" in name else [])
            for name in names]


def expect_survivors(result: Result, count: int) -> None:
    assert (result.returncode, result.stdout) == (0, f"{count} survive\n"), result.stderr


def play_scenes(weft: Weft, way: Way, *scenes: str, ranks: int = RANKS) -> None:
    result = survive(weft, ranks, "window_scenes", way.flavor, way.osc, *scenes,
                     options=way.options)
    expect_survivors(result, ranks - len(scenes))


def play_storm(weft: Weft, way: Way, seed: int, threads: int, ranks: int = RANKS) -> None:
    deaths = 1 + seed % 3
    result = survive(weft, ranks, "window_storm", way.flavor, way.osc, seed, deaths, threads,
                     options=way.options)
    expect_survivors(result, ranks - deaths)


def play_revocations(weft: Weft, way: Way, tolerant: int, ranks: int = RANKS) -> None:
    result = weft.mpirun("-n", ranks, "--mca", "mpi_ft_enable", tolerant, *way.options,
                         SURVIVAL / "window_revocation", way.flavor, way.osc)
    expect_survivors(result, ranks)
