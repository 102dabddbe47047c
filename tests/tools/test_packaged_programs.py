"""With no option, one program of each family of MPI gives on Weft what it gives on its own library.

test_full_packaged_programs.py has the rest.
"""

import pytest
from conftest import Weft
from families import INTEL_MPI, MPICH_4, MVAPICH, OPEN_MPI_4, OPEN_MPI_5, Family
from same_answers import assert_prints_the_same, assert_same_hpcc, assert_same_imb, build_answers


@pytest.mark.parametrize("family, language", [
    (OPEN_MPI_5, "mpi_f08"), (MPICH_4, "mpi"), (MVAPICH, "c")], ids=str)
def test_a_program_built_with_each_family(weft: Weft, family: Family, language: str) -> None:
    assert_prints_the_same(weft, family, 2, build_answers(weft, family, language))


def test_debians_hpcc(weft: Weft) -> None:
    assert_same_hpcc(weft, OPEN_MPI_4, 2)


def test_intels_benchmarks(weft: Weft) -> None:
    assert_same_imb(weft, INTEL_MPI, 2)
