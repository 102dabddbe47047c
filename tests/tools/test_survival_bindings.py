"""The calls and classes of fault tolerance, in C, through an adapter and from Fortran."""

from conftest import Weft
from families import OPEN_MPI_5
from recovery_bindings import check_c, check_fortran
from test_fortran import needs_bindings


def test_each_call_works_after_a_death(weft: Weft) -> None:
    check_c(weft, None, 3)


def test_a_program_for_open_mpi_sees_failures_in_its_own_terms(weft: Weft) -> None:
    check_c(weft, OPEN_MPI_5, 3)


@needs_bindings
def test_fortran_recovers_with_the_module_of_extensions(weft: Weft) -> None:
    check_fortran(weft, None, "mpi_f08")
