"""Collectives that a death or a revocation stops at a random moment."""

import pytest
from collective_survival import EACH_WAY, disturb
from conftest import Weft


@pytest.mark.parametrize("way", EACH_WAY)
def test_collectives_are_right_until_they_fail_on_every_rank(weft: Weft, way: str) -> None:
    disturb(weft, way, seed=1, revocations=3, deaths=0, ranks=6)
