"""What the calls of a dead rank's survivors return, and that they agree."""

import pytest
from conftest import Weft, Word
from surviving import SURVIVAL, TRANSPORTS, survive

RANKS = 12


@pytest.mark.parametrize("scene, deaths", [
    ("named_source", 1), ("any_source", 2), ("all_of_several", 1), ("earlier_call", 1),
    ("survivors_construct", 1), ("acknowledged_by_all", 1), ("constructors", 1),
])
def test_calls_fail_only_if_they_need_the_dead(weft: Weft, scene: str, deaths: int) -> None:
    result = survive(weft, RANKS, "rules", scene)
    assert (result.returncode, result.stdout) == (0, f"{scene}\n" * (RANKS - deaths)), result.stderr
    assert result.stderr.count("\n") == deaths


@pytest.mark.parametrize("scene", ["disconnect", "late_disconnect", "session", "late_session",
                                   "acknowledged", "open_epoch"])
def test_what_is_left_open_does_not_hold_up_closing(weft: Weft, scene: str) -> None:
    result = survive(weft, 3, "closing", scene)
    assert (result.returncode, result.stdout) == (0, f"{scene}\n" * 2), result.stderr


@pytest.mark.parametrize("options", TRANSPORTS)
def test_peers_may_die_while_they_connect(weft: Weft, options: tuple[Word, ...]) -> None:
    result = survive(weft, 8, "rules", "first_contact", options=options)
    assert (result.returncode, result.stdout) == (0, "first_contact\n"), result.stderr


@pytest.mark.parametrize("tolerant", [0, 1])
def test_recovering_again_and_again_takes_no_more_memory(weft: Weft, tolerant: int) -> None:
    result = weft.mpirun("-n", 3, "--mca", "mpi_ft_enable", tolerant, SURVIVAL / "rules", "memory")
    assert (result.returncode, result.stdout) == (0, "memory\n" * 3), result.stderr


@pytest.mark.parametrize("options", TRANSPORTS)
@pytest.mark.parametrize("seed", range(2))
def test_survivors_get_the_same_decisions(weft: Weft, options: tuple[Word, ...], seed: int) -> None:
    expect_agreement(weft, options, seed)


def expect_agreement(weft: Weft, options: tuple[Word, ...], seed: int) -> None:
    result = survive(weft, 3 + seed * 7 % 11, "agreements", seed, options=options)
    deaths = result.stderr.count("\n")
    assert (result.returncode, result.stdout) == (0, f"{deaths} died\n"), (seed, result.stderr)
    assert deaths >= 1
