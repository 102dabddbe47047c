"""Deaths at many moments of the calls that connect jobs."""

import resource
from collections.abc import Callable

import pytest
from conftest import Weft, Word
from meeting_deaths import die_at_a_port, die_in_a_join, die_in_a_spawn
from surviving import TRANSPORTS


@pytest.mark.parametrize("options", TRANSPORTS)
@pytest.mark.parametrize("run", [die_in_a_spawn, die_at_a_port, die_in_a_join])
def test_survivors_have_met_equally_often(weft: Weft, run: Callable[..., None],
                                          options: tuple[Word, ...]) -> None:
    for seed in range(60):
        run(weft, options, seed)


@pytest.mark.usefixtures("each_transport")
def test_children_that_have_ended_are_forgotten(weft: Weft) -> None:
    result = weft.mpirun(
        "--with-ft", "ulfm", "-n", 1, weft.program("family"), "repeat", 100, timeout=100,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)))
    assert (result.returncode, result.stderr) == (0, "")
    early, late = ([int(word) for word in line.split()] for line in result.stdout.splitlines())
    assert all(after <= before + 20 for before, after in zip(early, late)), result.stdout
