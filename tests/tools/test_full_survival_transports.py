"""Many seeds of survival/crossfire.c on each way of travel. WEFT_SEEDS=FIRST:END chooses others."""

import os

import pytest
from conftest import Weft, Word, needs_ucx
from families import PEERS, require
from survival_transports import SETTINGS, run_crossfire, use_btl_of_1_0, use_way, ways
from surviving import survive
from test_survival_transports import TRUSTING_BTL, play

SEEDS = range(*map(int, os.environ.get("WEFT_SEEDS", "0:40").split(":")))


def run_seeds(weft: Weft, *wrapper: Word) -> None:
    whole = sum(run_crossfire(weft, seed, ranks=12 if seed % 20 == 19 else 2 + seed % 5,
                              threads=3 if seed % 7 == 6 else 1, wrapper=wrapper) for seed in SEEDS)
    print(f"{whole} of {len(SEEDS)} runs were whole")
    assert whole > len(SEEDS) // 2


@pytest.mark.parametrize("way", ways(*SETTINGS))
def test_ranks_killed_by_timers_spoil_no_other_message(weft: Weft, way: str) -> None:
    use_way(weft, way)
    run_seeds(weft)


@needs_ucx
@pytest.mark.parametrize("way", ["ucx", "ucx_rendezvous"])
def test_the_same_holds_with_a_newer_library(weft: Weft, way: str) -> None:
    use_way(weft, way)
    weft.environment["WEFT_MCA_btl_ucx_library_dir"] = str(require(PEERS / "openmpi" / "lib"))
    run_seeds(weft)
    play(weft, 2, "silent")


def test_the_same_holds_for_ranks_that_must_borrow_each_others_memory(weft: Weft) -> None:
    container = ("unshare", "--user", "--map-root-user")
    if weft.run(*container, "true").returncode != 0:
        pytest.skip("namespaces cannot be made here")
    run_seeds(weft, *container)


def test_a_living_peer_that_no_btl_reaches_is_not_taken_for_dead(weft: Weft) -> None:
    weft.environment.update(WEFT_MCA_btl="shm", WEFT_MCA_runtime_virtual_nodes="2")
    result = survive(weft, 2, "awkward", "unreachable")
    assert result.returncode == 7 and "shm does not leave the node" in result.stdout


def test_a_btl_of_1_0_that_aborts_after_a_loss_ends_only_its_own_rank(weft: Weft) -> None:
    use_btl_of_1_0(weft, TRUSTING_BTL)
    weft.environment["TRUSTING_BTL"] = "abort"
    result = survive(weft, 3, "awkward", "later_contact")
    assert (result.returncode, result.stdout) == (0, "")
    assert "SIGABRT" in result.stderr and "mca_btl_socket.so" in result.stderr
