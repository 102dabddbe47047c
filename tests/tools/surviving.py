"""Running the programs of survival/ in jobs that go on when a rank dies."""

import pytest
from conftest import BUILD, Result, Weft, Word, needs_ucx

SURVIVAL = BUILD / "tests" / "tools" / "survival"
OVER_UCX = ("--mca", "btl", "ucx")
TRANSPORTS = [pytest.param((), id="shm"), pytest.param(OVER_UCX, id="ucx", marks=needs_ucx)]


def survive(weft: Weft, ranks: int, program: str, *arguments: Word,
            options: tuple[Word, ...] = ()) -> Result:
    return weft.mpirun("--with-ft", "ulfm", "-n", ranks, *options, SURVIVAL / program, *arguments)
