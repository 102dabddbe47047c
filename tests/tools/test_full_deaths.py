"""A death at any moment of MPI_Init or MPI_Finalize is named."""

import pytest
from conftest import Weft
from deaths import expect_rank_0_to_be_named

pytestmark = pytest.mark.usefixtures("each_transport")


def test_a_death_at_any_moment_of_init(weft: Weft) -> None:
    for microseconds in range(1, 60_000, 750):
        expect_rank_0_to_be_named(weft, 4, "init", microseconds)


def test_a_death_at_any_moment_of_finalize(weft: Weft) -> None:
    for microseconds in range(1, 2000, 25):
        expect_rank_0_to_be_named(weft, 3, "finalize", microseconds)
