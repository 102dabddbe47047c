"""Collectives, files and the special sends, when a death or a revocation stops them."""

import pytest
from collective_survival import NODES, disturb_collectives, disturb_files, run_through
from conftest import Weft, Word, needs_ucx


def test_collectives_are_right_until_they_fail_on_every_rank(weft: Weft) -> None:
    disturb_collectives(weft, "shm", seed=1, revocations=2, deaths=3, ranks=6)


def test_the_collectives_that_a_victim_got_through_succeed(weft: Weft) -> None:
    disturb_collectives(weft, "tree", seed=2, revocations=0, deaths=3, ranks=6, spare=True)


def test_a_revocation_ends_checked_collectives_in_an_ordinary_job(weft: Weft) -> None:
    disturb_collectives(weft, "checked", seed=3, revocations=3, deaths=0, ranks=4)


def test_writes_are_in_the_file_until_they_fail(weft: Weft) -> None:
    disturb_files(weft, "nfs", seed=1, revocations=2, deaths=3, ranks=6)


@pytest.mark.parametrize("victim, options", [(0, ()), pytest.param(2, NODES, marks=needs_ucx)])
def test_a_file_outlives_a_rank_and_is_deleted_on_closing(weft: Weft, victim: int,
                                                          options: tuple[Word, ...]) -> None:
    run_through(weft, 5, 1, options, "file_closing", victim)


@pytest.mark.parametrize("checked", [0, 1])
@pytest.mark.parametrize("trouble, deaths", [("death", 1), ("revocation", 0)])
def test_partitioned_buffered_and_combined_sends_fail_at_completion(
        weft: Weft, trouble: str, deaths: int, checked: int) -> None:
    run_through(weft, 2, deaths, ("--mca", "mpi_check", checked), "sends", trouble)
