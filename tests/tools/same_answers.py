"""Runs a program on the library that it was built for and on Weft, and compares the answers."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

import pytest
from conftest import Weft, Word
from families import PEERS, Family, require, run_on_weft

INPUTS = Path(__file__).parent / "packaged"

# Starts a job, and gives what it printed.
Run = Callable[..., str]
# Runs a job in the scratch folder, checks that it was one job of all the ranks, and gives numbers.
Job = Callable[[Run], list[float]]


def numbers(pattern: str, text: str) -> list[float]:
    """All the numbers in the pattern's group, wherever it matches."""
    return [float(word) for found in re.findall(pattern, text, re.MULTILINE)
            for word in found.split()]


def assert_same(weft: Weft, family: Family, ranks: int, job: Job) -> None:
    """The tolerance is for sums, whose order is each library's own."""
    weft.environment.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    inputs = set(weft.scratch.iterdir())
    expected = job(lambda *command: family.run(weft, ranks, *command).stdout)
    assert any(expected)
    for path in set(weft.scratch.iterdir()) - inputs:
        (shutil.rmtree if path.is_dir() else Path.unlink)(path)
    answers = job(lambda *command: run_on_weft(weft, ranks, *command).stdout)
    assert answers == pytest.approx(expected, rel=1e-9), f"{answers}\nis not\n{expected}"


def assert_prints_the_same(weft: Weft, family: Family, ranks: int, *command: Word) -> None:
    """For our own programs, which print a line "ranks N" and lines of "answer NUMBER..."."""
    def job(run: Run) -> list[float]:
        output = run(*command)
        assert numbers(r"^ranks (\d+)$", output) == [ranks], output
        return numbers(r"^answer (.*)", output)

    assert_same(weft, family, ranks, job)


def build_answers(weft: Weft, family: Family, language: str) -> str:
    """The language is "c", or one of Fortran's three ways to MPI."""
    if language == "c":
        return family.compile(weft, INPUTS / "answers.c")
    options = {"mpif.h": [], "mpi": ["-DMODULE=mpi"], "mpi_f08": ["-DMODULE=mpi_f08", "-DF08"]}
    words: list[Word] = [*options[language], INPUTS / "answers.F90"]
    if language != "mpif.h" and not family.has_fortran_modules:
        words.append(f"-fc={require(PEERS / 'gfortran' / 'bin' / 'gfortran')}")
    return family.compile(weft, *words)


def assert_same_hpcc(weft: Weft, family: Family, ranks: int) -> None:
    """HPCC checks its own results. Its example input is made small, and fitted to the ranks."""
    settings = require(Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")).read_text()
    for name, value in (("Ns", 128), ("NBs", 16), ("Qs", ranks // 2)):
        settings = re.sub(rf"(?m)^\d+ +{name}$", f"{value} {name}", settings)
    weft.write("hpccinf.txt", settings)

    def job(run: Run) -> list[float]:
        run("hpcc")
        report = (weft.scratch / "hpccoutf.txt").read_text()
        assert numbers(r"^(?:Success|CommWorldProcs)=(.*)", report) == [1, ranks]
        assert "FAILED" not in report
        return numbers(r"^(?:HPL_\w+norm[1I]|PTRANS_residual|MPIFFT_maxErr|MPIRandomAccess\w*_"
                       r"(?:N|Errors))=(.*)", report)

    assert_same(weft, family, ranks, job)


def assert_same_imb(weft: Weft, family: Family, ranks: int) -> None:
    """IMB's answers are times. What must agree is its benchmarks' groups, sizes and repetitions."""
    def job(run: Run) -> list[float]:
        output = run(family.tool("IMB-MPI1"), "-npmin", ranks, "-iter", 2, "-msglog", "15:16")
        assert max(numbers(r"^# #processes = (\d+)", output)) == ranks
        assert "Benchmarking Alltoallv" in output
        assert "All processes entering MPI_Finalize" in output
        return numbers(r"^(?:# #processes =)? +(\d+(?: +\d+)?) ", output)

    assert_same(weft, family, ranks, job)
