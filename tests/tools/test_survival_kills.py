"""A few seeds of the kill test, on each transport."""

import pytest
from conftest import Weft, Word
from kills import KILL_TRANSPORTS, run_seeds


@pytest.mark.parametrize("options", KILL_TRANSPORTS)
def test_survivors_of_random_deaths_get_the_answer(weft: Weft, options: tuple[Word, ...]) -> None:
    run_seeds(weft, options, (10, 19))
