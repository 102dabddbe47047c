"""The seeded kill test on two hosts, with prterun as mpirun's launcher."""

from conftest import needs_ucx
from hosts import Cluster
from kills import chosen_seeds, run_seeds

pytest_plugins = ["conftest", "hosts"]


@needs_ucx
def test_survivors_of_random_deaths_get_the_answer(prrte: Cluster) -> None:
    run_seeds(prrte.weft, ("--host", "alpha:2,beta:10"), chosen_seeds("1-40"), prrte.start)
