"""Whole build systems, as users run them, on a machine that has Open MPI and MPICH too."""

import pytest
from conftest import Weft
from families import MPICH_4, OPEN_MPI_4, PEERS, Family, require, run_on_weft
from source_builds import (C_PROGRAM, ENVIRONMENT_MODULES, FORTRAN_PROGRAM, LMOD, SOURCES,
                           expect_built_for_weft, expect_module_to_work, install, module,
                           output_of)
from test_fortran import needs_bindings

pytestmark = needs_bindings


@pytest.fixture
def user(weft: Weft) -> Weft:
    """Has loaded the module, and has a program in each language. Autotools take no blanks."""
    require(OPEN_MPI_4.library)
    install(weft)
    module(weft, ENVIRONMENT_MODULES, "use", weft.prefix / "share" / "modulefiles")
    module(weft, ENVIRONMENT_MODULES, "load", "weft")
    weft.write("project/in_c.c", C_PROGRAM.read_text())
    weft.write("project/in_cxx.cpp", C_PROGRAM.read_text())
    weft.write("project/in_fortran.f90", FORTRAN_PROGRAM.read_text())
    return weft


def expect_all_built_for_weft(weft: Weft, folder: str) -> None:
    for name in ("in_c", "in_cxx", "in_fortran"):
        expect_built_for_weft(weft, f"{folder}/{name}")


def test_the_modulefile_works_under_lmod(weft: Weft) -> None:
    expect_module_to_work(weft, LMOD)


@pytest.mark.parametrize("settings", [
    "CC=mpicc CXX=mpicxx FC=mpifort",
    'CPPFLAGS="-I$MPI_HOME/include" FCFLAGS="-I$MPI_HOME/include" LDFLAGS="-L$MPI_HOME/lib"',
    'CPPFLAGS="$(pkg-config --cflags mpi-c)" FCFLAGS="$(pkg-config --cflags mpi-fort)" '
    'LDFLAGS="$(pkg-config --libs-only-L --libs-only-other mpi-c)"',
], ids=["wrappers", "MPI_HOME", "pkg-config"])
def test_autotools(user: Weft, settings: str) -> None:
    user.write("project/configure.ac", """
        AC_INIT([user], [1])
        AM_INIT_AUTOMAKE([foreign])
        AC_PROG_CC
        AC_PROG_CXX
        AC_PROG_FC
        LT_INIT([disable-static])
        AC_CHECK_LIB([mpi], [MPI_Init], [], [AC_MSG_ERROR([no library])])
        AC_CHECK_HEADERS([mpi.h mpi-ext.h], [], [AC_MSG_ERROR([no header])])
        AC_CHECK_FUNCS([MPI_Comm_f2c MPI_Status_c2f MPI_Send_c], [], [AC_MSG_ERROR([no function])])
        AC_CHECK_DECL([MPI_Comm_f2c], [], [AC_MSG_ERROR([not declared])], [#include <mpi.h>])
        AC_CONFIG_FILES([Makefile])
        AC_OUTPUT""")
    user.write("project/Makefile.am", "\n".join([
        "bin_PROGRAMS = in_c in_cxx in_fortran", "lib_LTLIBRARIES = libwhole.la",
        "libwhole_la_SOURCES = in_cxx.cpp", "libwhole_la_LDFLAGS = -Wl,-z,defs",
        "in_cxx_SOURCES =", "in_cxx_LDADD = libwhole.la",
        "in_fortran_SOURCES = in_fortran.f90", "in_fortran_LDADD = -lmpi_mpifh", ""]))
    output_of(user, "sh", "-c", "cd project && autoreconf --install && "
              f"./configure --prefix={user.scratch}/out {settings} && make install")
    expect_all_built_for_weft(user, "out/bin")


@pytest.mark.parametrize("compilers", [{}, {"CC": "mpicc", "CXX": "mpicxx", "FC": "mpifort"}],
                         ids=["plain", "wrappers"])
def test_cmake(user: Weft, compilers: dict[str, str]) -> None:
    user.write("project/CMakeLists.txt", """
        cmake_minimum_required(VERSION 3.25)
        project(user C CXX Fortran)
        find_package(MPI 5.0 REQUIRED)
        include(CheckFunctionExists)
        include(CheckSymbolExists)
        set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
        check_function_exists(MPI_Comm_f2c function)
        check_symbol_exists(MPI_Comm_f2c mpi.h symbol)
        check_symbol_exists(MPIX_Query_cuda_support "mpi.h;mpi-ext.h" extension)
        foreach(fact function symbol extension MPI_Fortran_HAVE_F77_HEADER
                     MPI_Fortran_HAVE_F90_MODULE MPI_Fortran_HAVE_F08_MODULE)
          if(NOT ${fact})
            message(FATAL_ERROR "no ${fact}")
          endif()
        endforeach()
        file(REAL_PATH ${MPIEXEC_EXECUTABLE} launcher)
        message(STATUS "launcher ${launcher}")
        add_executable(in_c in_c.c)
        add_executable(in_cxx in_cxx.cpp)
        add_executable(in_fortran in_fortran.f90)
        target_link_libraries(in_c MPI::MPI_C)
        target_link_libraries(in_cxx MPI::MPI_CXX)
        target_link_libraries(in_fortran MPI::MPI_Fortran)""")
    user.environment.update(compilers)
    assert f"launcher {user.prefix}/bin/" in output_of(user, "cmake", "-S", "project", "-B", "out")
    output_of(user, "cmake", "--build", "out")
    expect_all_built_for_weft(user, "out")


@pytest.mark.parametrize("method", ["auto", "config-tool"])
def test_meson(user: Weft, method: str) -> None:
    user.write("project/meson.build", f"""project('user', 'c', 'cpp', 'fortran')
        foreach language, file : {{'c': 'in_c.c', 'cpp': 'in_cxx.cpp', 'fortran': 'in_fortran.f90'}}
          mpi = dependency('mpi', language: language, method: '{method}')
          executable(file.split('.')[0], file, dependencies: mpi)
        endforeach""")
    output_of(user, "meson", "setup", "out", "project")
    output_of(user, "meson", "compile", "-C", "out")
    expect_all_built_for_weft(user, "out")


@pytest.mark.parametrize("family", [OPEN_MPI_4, MPICH_4], ids=str)
def test_a_program_for_debians_scalapack(user: Weft, family: Family) -> None:
    library = require(family.library_folder / f"libscalapack-{family.abi}.so.2.2")
    source = SOURCES / "scalapack_sum.f90"
    assert "mpifort: warning: " in user.run("mpifort", source, library).stderr
    refused = user.mpirun("-n", 2, "./a.out")
    assert refused.returncode != 0 and f"{library.name} was built for " in refused.stderr
    program = family.compile(user, source, library)
    assert run_on_weft(user, 4, program).stdout == "sum 10\n"


def test_a_program_for_conda_forges_petsc(user: Weft) -> None:
    prefix = require(PEERS / "python_mpich" / "include" / "petsc.h").parents[1]
    refused = user.run("mpicc", f"-I{prefix}/include", "-c", SOURCES / "petsc_sum.c")
    assert refused.returncode != 0 and "PETSc was configured with" in refused.stderr
    user.environment["MPICH_CC"] = "gcc"
    output_of(user, prefix / "bin" / "mpicc", SOURCES / "petsc_sum.c", "-lpetsc",
              f"-Wl,-rpath,{prefix}/lib")
    assert run_on_weft(user, 4, "./a.out").stdout == "sum 10\n"
