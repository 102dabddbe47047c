"""Agreements, constructors and MPI_Finalize, with deaths at many moments."""

import pytest
from conftest import Weft, Word
from surviving import TRANSPORTS, survive
from test_survival_rules import expect_agreement

pytestmark = pytest.mark.parametrize("options", TRANSPORTS)


def test_survivors_get_the_same_decisions(weft: Weft, options: tuple[Word, ...]) -> None:
    for seed in range(200):
        expect_agreement(weft, options, seed)


def test_no_constructor_waits_for_the_dead(weft: Weft, options: tuple[Word, ...]) -> None:
    for seed in range(100):
        ranks = 4 + seed % 9
        result = survive(weft, ranks, "rules", "constructors", seed, options=options)
        assert result.returncode == 0, (seed, result.stderr)
        assert result.stdout == "constructors\n" * (ranks - 1), seed


def test_survivors_finalize_whoever_dies_meanwhile(weft: Weft, options: tuple[Word, ...]) -> None:
    for seed in range(100):
        ranks = 4 + seed % 9
        result = survive(weft, ranks, "rules", "finalizing", seed, options=options)
        # A victim that is killed once it has finalized is a failure of the usual kind.
        assert result.returncode in (0, 128 + 9), (seed, result.stderr)
        assert result.stdout.count("finalizing\n") >= ranks - 3, (seed, result.stderr)
