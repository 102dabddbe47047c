"""The calls and classes of fault tolerance, for each family and in each interface."""

import pytest
from conftest import Weft
from families import MPICH_4, MPICH_5, MVAPICH, OPEN_MPI_5, Family
from recovery_bindings import (C_PROGRAM, INTERFACES, check_c, check_fortran, compiled,
                               expect_survivors)
from test_fortran import needs_bindings


@pytest.mark.parametrize("family", [None, OPEN_MPI_5, MPICH_4, MPICH_5, MVAPICH], ids=str)
def test_c_sees_failures_in_its_header_s_terms(weft: Weft, family: Family | None) -> None:
    check_c(weft, family, 12)


@pytest.mark.parametrize("variable", ["OMPI_MCA_mpi_ft_enable", "MPIR_CVAR_ENABLE_FT"])
def test_another_library_s_variable_turns_it_on(weft: Weft, variable: str) -> None:
    expect_survivors(weft, 3, compiled(weft, None, C_PROGRAM), **{variable: "1"})


@needs_bindings
@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize("flags", [[], ["-DLIKE_MPICH"]], ids=["open_mpi", "mpich"])
def test_fortran_sources_for_either_family_recover(weft: Weft, interface: str,
                                                   flags: list[str]) -> None:
    check_fortran(weft, None, interface, "-O2", *flags)


@pytest.mark.parametrize("family, interface", [
    *((family, interface) for family in (OPEN_MPI_5, MPICH_4, MVAPICH) for interface in INTERFACES),
    (MPICH_5, "mpif.h")], ids=str)
def test_fortran_binaries_recover(weft: Weft, family: Family, interface: str) -> None:
    check_fortran(weft, family, interface, *["-DLIKE_MPICH"] * (family.abi == "mpich"))
