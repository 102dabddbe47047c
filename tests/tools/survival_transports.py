"""The ways in which messages can travel, and running survival/crossfire.c over one of them."""

import re
from pathlib import Path

import pytest
from conftest import SOURCE, Result, Weft, Word, needs_ucx
from surviving import survive

FROZEN = SOURCE / "tests" / "tools" / "frozen" / "1.0"
SOCKET_OF_1_0 = FROZEN / "examples" / "btl_socket" / "btl_socket.c"

SETTINGS = {
    "shm": {},
    "shm_cached": {"btl_shm_copy": "cached"},
    "shm_streaming": {"btl_shm_copy": "streaming"},
    "shm_single": {"btl_shm_copy": "single"},
    "shm_frames": {"btl_shm_single_copy": "false", "btl_shm_large_rings": "1"},
    "ucx": {"btl": "ucx"},
    "ucx_rendezvous": {"btl": "ucx", "btl_ucx_rendezvous": "always"},
    "two_nodes": {"runtime_virtual_nodes": "2"},
    "socket_of_1_0": {"btl": "socket"},
}


def ways(*names: str) -> list[object]:
    return [pytest.param(name, marks=[needs_ucx] if re.match("ucx|two_nodes", name) else [])
            for name in names]


def use_btl_of_1_0(weft: Weft, source: Path = SOCKET_OF_1_0) -> None:
    built = weft.run("cc", "-shared", "-fPIC", f"-I{FROZEN}", source, "-o", "mca_btl_socket.so")
    assert built.returncode == 0, built.stderr
    weft.environment.update(WEFT_MCA_mca_base_component_path=str(weft.scratch),
                            WEFT_MCA_btl="socket")


def use_way(weft: Weft, way: str) -> None:
    if way == "socket_of_1_0":
        use_btl_of_1_0(weft)
    weft.environment.update({f"WEFT_MCA_{name}": value for name, value in SETTINGS[way].items()})


def deaths_in(result: Result) -> int:
    """How many ranks mpirun has named. Nothing else may have been said."""
    lines = result.stderr.splitlines()
    assert result.returncode == 0 and all("SIGKILL" in line for line in lines), (
        result.args, result.stdout, result.stderr)
    return len(lines)


def run_crossfire(weft: Weft, seed: int, ranks: int, threads: int,
                  wrapper: tuple[Word, ...] = ()) -> bool:
    """Returns False if UCX, told to emulate gets, has aborted a rank that answered a dead one."""
    roomy: tuple[Word, ...] = ("roomy",) if seed % 3 != 0 else ()
    result = survive(weft, ranks, "crossfire", seed, threads, *roomy, options=wrapper)
    if "WEFT_MCA_btl_ucx_rendezvous" in weft.environment and re.search(
            r"ucp_request\.inl:\d+ +Fatal: unexpected error", result.stderr):
        return False
    deaths = deaths_in(result)
    assert deaths > 0 and result.stdout == f"outlived {deaths}\n" * (ranks - deaths), result.args
    return True
