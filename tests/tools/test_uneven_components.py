"""A coll, an io or an osc that only some ranks have."""

import pytest
from conftest import SAMPLES, Result, Weft, Word

PATH = "WEFT_MCA_mca_base_component_path"


def job(weft: Weft, framework: str, *parts: tuple[int, str]) -> Result:
    """Each part is some ranks, and what the component does there: opens, fails or declines, or it
    is missing."""
    folder = f"{PATH}={SAMPLES / f'patchy_{framework}'}"
    words: list[Word] = []
    for ranks, mood in parts:
        variables = {"opens": [folder], "missing": []}.get(mood, [folder, f"PATCHY={mood}"])
        words += [":", "-n", ranks, "env", *variables, weft.program("one_of_each")]
    return weft.mpirun(*words[1:])


@pytest.mark.parametrize("framework", ["coll", "io", "osc"])
def test_one_that_all_ranks_have_is_asked(weft: Weft, framework: str) -> None:
    result = job(weft, framework, (3, "opens"))
    assert (result.returncode, result.stderr) == (0, "") and "patchy was asked" in result.stdout


@pytest.mark.parametrize("framework", ["coll", "io", "osc"])
def test_one_that_all_ranks_lack_is_passed_over(weft: Weft, framework: str) -> None:
    result = job(weft, framework, (12, "declines"))
    assert (result.returncode, result.stderr, result.stdout) == (0, "", "")


@pytest.mark.parametrize("framework", ["io", "osc"])
@pytest.mark.parametrize("parts", [
    [(1, "fails"), (2, "opens")],
    [(11, "opens"), (1, "declines")],
    [(1, "opens"), (1, "missing"), (1, "opens")],
])
def test_an_io_or_osc_that_some_lack_is_passed_over_by_all(
    weft: Weft, framework: str, parts: list[tuple[int, str]]
) -> None:
    result = job(weft, framework, *parts)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr


@pytest.mark.parametrize("parts, lacking", [
    ([(1, "fails"), (1, "opens")], 0),
    ([(1, "opens"), (1, "declines")], 1),
    ([(1, "opens"), (1, "missing")], 1),
])
def test_a_coll_that_some_lack_ends_the_job_and_is_named(
    weft: Weft, parts: list[tuple[int, str]], lacking: int
) -> None:
    result = job(weft, "coll", *parts)
    assert result.returncode != 0
    named = f"patchy serves MPI_COMM_WORLD here, but is not open on rank {lacking},"
    # The root only sends. Any other rank may meet the wrong message before the job ends.
    met = lacking != 0 and "a coll component that is not open here" in result.stderr
    assert named in result.stderr or met, result.stderr


def test_a_coll_that_one_of_a_dozen_lacks_does_not_stall_the_job(weft: Weft) -> None:
    result = job(weft, "coll", (7, "opens"), (1, "fails"), (4, "opens"))
    assert result.returncode != 0 and "deadlock" not in result.stderr
    assert "rank 7: " in result.stderr and "going on without coll patchy" in result.stderr
