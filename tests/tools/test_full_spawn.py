"""Hundreds of spawns under a tight limit on descriptors."""

import pytest
from conftest import Weft
from test_spawn import expect_flat_after


@pytest.mark.usefixtures("each_transport")
def test_three_hundred_spawns_keep_nothing(weft: Weft) -> None:
    expect_flat_after(weft, 300)
