"""Fortran programs that the other families' compilers built, and what a profiler in C sees."""

import pytest
from conftest import BUILD, Weft
from families import QUICK, Family, succeeded
from fortran_families import (INTERFACES, PROFILER, check_exports, check_program, expected_lines,
                              program_in)

each_family = pytest.mark.parametrize("family", QUICK, ids=str)


@each_family
def test_all_three_interfaces_run_under_a_preloaded_profiler(weft: Weft, family: Family) -> None:
    check_program(weft, family, 3)


@pytest.mark.skipif(not (BUILD / "bin" / "mpifort").exists(), reason="there is no Fortran compiler")
def test_a_linked_profiler_sees_each_call_of_our_own_fortran_once(weft: Weft) -> None:
    succeeded(weft.run(weft.tool("mpifort"), *program_in(weft, list(INTERFACES), True), PROFILER,
                       timeout=100))
    result = succeeded(weft.mpirun("-n", 2, "./a.out"))
    assert sorted(result.stdout.splitlines()) == expected_lines(2, len(INTERFACES))


@each_family
def test_each_public_export_of_the_real_libraries_is_there(weft: Weft, family: Family) -> None:
    check_exports(weft, family)
