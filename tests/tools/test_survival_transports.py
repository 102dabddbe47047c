"""No transport hangs, or spoils a message, when a peer dies between any two instructions."""

import pytest
from conftest import SOURCE, Weft
from survival_transports import deaths_in, run_crossfire, use_btl_of_1_0, use_way, ways
from surviving import survive

TRUSTING_BTL = SOURCE / "tests" / "tools" / "components" / "trusting_btl.c"


def play(weft: Weft, ranks: int, scene: str, deaths: int = 1) -> None:
    result = survive(weft, ranks, "awkward", scene)
    assert (deaths_in(result), result.stdout) == (deaths, "survived\n")


@pytest.mark.parametrize("way", ways("shm", "ucx", "socket_of_1_0"))
def test_ranks_killed_by_timers_spoil_no_other_message(weft: Weft, way: str) -> None:
    use_way(weft, way)
    run_crossfire(weft, seed=1, ranks=4, threads=1)


@pytest.mark.parametrize("way", ways("shm", "ucx", "socket_of_1_0"))
def test_a_send_that_finds_its_peer_dead_fails_at_its_wait(weft: Weft, way: str) -> None:
    use_way(weft, way)
    play(weft, 3, "first_contact")
    play(weft, 3, "later_contact")


@pytest.mark.parametrize("way", ways("shm", "ucx"))
def test_what_the_dead_have_sent_can_still_be_received(weft: Weft, way: str) -> None:
    use_way(weft, way)
    play(weft, 2, "last_words")


def test_a_cell_outlasts_the_process_that_made_it(weft: Weft) -> None:
    result = survive(weft, 2, "awkward", "last_words", options=("--mca", "btl_base_verbose", 3))
    assert result.stdout == "survived\n" and "in a cell for rank 0" in result.stderr


@pytest.mark.parametrize("scene", ["first_offer", "later_offer"])
def test_no_copy_is_made_from_the_pid_of_a_dead_sender(weft: Weft, scene: str) -> None:
    play(weft, 3, scene)


def test_a_receive_fails_whose_sender_dies_in_its_share_of_the_copy(weft: Weft) -> None:
    use_way(weft, "shm_single")
    play(weft, 2, "helper")


def test_a_sleeper_wakes_although_its_waker_dies_half_way(weft: Weft) -> None:
    # A sleep then has no end of its own.
    weft.environment["WEFT_MCA_runtime_spin_time"] = "0"
    play(weft, 2, "waker")


@pytest.mark.parametrize("way", ways("ucx_rendezvous"))
def test_transfers_end_although_the_network_sees_no_death(weft: Weft, way: str) -> None:
    use_way(weft, way)
    play(weft, 2, "silent")


def test_the_rings_of_the_dead_serve_their_replacements(weft: Weft) -> None:
    weft.environment.update(WEFT_MCA_btl="shm", WEFT_MCA_btl_shm_spare_rings="1")
    play(weft, 1, "succession", deaths=4)


@pytest.mark.parametrize("way", ways("shm", "ucx_rendezvous"))
def test_a_revocation_ends_a_send_that_has_offered_its_buffer(weft: Weft, way: str) -> None:
    use_way(weft, way)
    play(weft, 2, "revoked_offer", deaths=0)


def test_a_hold_that_a_btl_of_1_0_never_releases_keeps_no_send_back(weft: Weft) -> None:
    use_btl_of_1_0(weft, TRUSTING_BTL)
    weft.environment["TRUSTING_BTL"] = "hold"
    result = survive(weft, 3, "awkward", "later_contact")
    assert deaths_in(result) == 1 and set(result.stdout.split()) == {"holding", "survived"}
