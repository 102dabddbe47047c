"""Fortran's three interfaces, compiled by Weft's wrappers and, ready-made, by MPICH's."""

import os
import shutil
from pathlib import Path

import pytest
from conftest import BUILD, Weft, Word

SOURCES = Path(__file__).parent / "fortran"
HELPER = SOURCES / "duplicate_in_c.c"

needs_bindings = pytest.mark.skipif(not (BUILD / "bin" / "mpifort").exists(),
                                    reason="there is no Fortran compiler")


def check(weft: Weft, steps: list[list[Word]], *launch: Word) -> None:
    for step in steps:
        result = weft.run(*step, timeout=100)
        assert result.returncode == 0, result.stdout + result.stderr
    result = weft.mpirun("-n", 3, *launch)
    assert (result.returncode, result.stdout, result.stderr) == (0, "all is well\n", "")


@needs_bindings
@pytest.mark.parametrize("wrapper, source", [("mpif77", "included.f"), ("mpif90", "used.f90"),
                                             ("mpifort", "modern.f90")])
def test_each_interface(weft: Weft, wrapper: str, source: str) -> None:
    check(weft, [[weft.tool(wrapper), "-O2", SOURCES / source, HELPER]], "./a.out")


@needs_bindings
def test_a_crash_is_reported_despite_gfortrans_handlers(weft: Weft) -> None:
    weft.write("crash.f90", """
        use mpi
        integer, pointer :: nothing => null()
        integer :: error
        call MPI_Init(error)
        nothing = 1
        end""")
    assert weft.run(weft.tool("mpifort"), "-g", "crash.f90", "-o", "crash").returncode == 0
    assert "outside MPI, touching the address 0x0" in weft.mpirun("-n", 1, "./crash").stderr


@needs_bindings
def test_cmake_finds_all_three(weft: Weft) -> None:
    weft.environment["PATH"] = f"{weft.prefix}/bin:{os.environ['PATH']}"
    weft.write("CMakeLists.txt", f"""
        cmake_minimum_required(VERSION 3.25)
        project(user Fortran)
        find_package(MPI 5.0 REQUIRED)
        if(NOT (MPI_Fortran_HAVE_F77_HEADER AND MPI_Fortran_HAVE_F90_MODULE))
          message(FATAL_ERROR "an interface is missing")
        endif()
        add_executable(program "{SOURCES}/modern.f90")
        target_link_libraries(program MPI::MPI_Fortran)""")
    check(weft, [["cmake", "-S", ".", "-B", "out"], ["cmake", "--build", "out"]], "out/program")


@pytest.mark.skipif(not shutil.which("mpif90.mpich"), reason="libmpich-dev is not installed")
@pytest.mark.parametrize("source", ["included.f", "used.f90"])
def test_compiled_for_mpich(weft: Weft, source: str) -> None:
    check(weft, [["mpif90.mpich", "-w", SOURCES / source, HELPER]], "--abi", "mpich", "./a.out")
