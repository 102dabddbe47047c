"""500 seeds of the kill test on each transport, or those of WEFT_KILL_SEEDS, such as 501-2000.
With `pytest -s` it prints how soon the survivors learned of the deaths."""

import pytest
from conftest import Weft, Word
from kills import KILL_TRANSPORTS, chosen_seeds, run_seeds


@pytest.mark.parametrize("options", KILL_TRANSPORTS)
def test_survivors_of_random_deaths_get_the_answer(weft: Weft, options: tuple[Word, ...]) -> None:
    seeds = chosen_seeds("1-500")
    tally = run_seeds(weft, options, seeds)
    if len(seeds) >= 500:
        assert len(tally.phases) == 8 and tally.replacements > 0
