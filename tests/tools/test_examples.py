"""The programs in examples/ print what they should."""

import math

import pytest
from conftest import BUILD, Weft

EXPECTED = {
    "ring": lambda n: f"The token went round {n} ranks and came back as {sum(range(n))}.\n",
    "pi": lambda n: f"pi is about {math.pi:.10f}\n",
    "particles": lambda n: f"Particle {1000 * n - 1} is at ({n - 1}, 999).\n",
}


@pytest.mark.parametrize("ranks", [1, 4])
@pytest.mark.parametrize("name", EXPECTED)
def test_example_prints_its_result(weft: Weft, name: str, ranks: int) -> None:
    result = weft.mpirun("-n", ranks, BUILD / "examples" / name)
    assert (result.returncode, result.stdout, result.stderr) == (0, EXPECTED[name](ranks), "")


@pytest.mark.parametrize("ranks", [1, 6])
@pytest.mark.parametrize("name, line", [("stencil", "the heat is 1000.000000"),
                                        ("matrix", "the sum is 5120000")])
def test_a_timed_example_loses_nothing(weft: Weft, name: str, line: str, ranks: int) -> None:
    result = weft.mpirun("-n", ranks, BUILD / "examples" / name)
    assert (result.returncode, result.stderr, result.stdout.splitlines()[0]) == (0, "", line)
