"""What sources and makefiles that were written for another MPI find in Weft."""

import shlex

import pytest
from conftest import Weft
from families import MPICH_4, OPEN_MPI_4, require, run_on_weft, succeeded
from source_builds import (C_PROGRAM, ENVIRONMENT_MODULES, FORTRAN_PROGRAM, SOURCES,
                           expect_built_for_weft, expect_module_to_work, install, output_of)

C_NAMES = "mpi mpich mpi++ mpi_cxx mpicxx mpichcxx"
FORTRAN_NAMES = ("mpifort mpichfort mpichf90 fmpich mpi_f77 mpi_f90 mpi_mpifh mpi_usempi "
                 "mpi_usempi_ignore_tkr mpi_usempif08 mpi")


def compiler(weft: Weft, way: str, fortran: bool = False) -> list[str]:
    if fortran and not weft.tool("mpifort").exists():
        pytest.skip("there is no Fortran compiler")
    if way == "wrapper":
        return [str(weft.tool("mpifort" if fortran else "mpicc"))]
    weft.environment["PKG_CONFIG_PATH"] = str(weft.prefix / "lib" / "pkgconfig")
    flags = output_of(weft, "pkg-config", "--cflags", "--libs", "mpi-fort" if fortran else "mpi-c")
    return ["gfortran" if fortran else "cc", "-Wl,--no-as-needed", *shlex.split(flags)]


@pytest.mark.parametrize("way", ["wrapper", "pkg-config"])
@pytest.mark.parametrize("fortran", [False, True])
def test_the_names_of_other_libraries_link_weft(weft: Weft, way: str, fortran: bool) -> None:
    theirs = require(OPEN_MPI_4.include_folder.parent / "lib" / "libmpi.so").parent
    source, names = (FORTRAN_PROGRAM, FORTRAN_NAMES) if fortran else (C_PROGRAM, C_NAMES)
    result = weft.run(*compiler(weft, way, fortran), source, f"-L{theirs}", "-Wl,--no-as-needed",
                      *(f"-l{name}" for name in names.split()))
    assert (result.returncode, result.stderr) == (0, "")
    expect_built_for_weft(weft, "./a.out")


def test_the_library_folder_has_no_name_of_another_mpi(weft: Weft) -> None:
    install(weft)
    assert all("_abi.so" in path.name for path in (weft.prefix / "lib").glob("lib*"))
    assert not list((weft.prefix / "lib" / "pkgconfig").glob("ompi*"))


@pytest.mark.parametrize("way", ["wrapper", "pkg-config"])
def test_a_link_test_with_no_header_finds_the_conversions(weft: Weft, way: str) -> None:
    kinds = "Comm Errhandler File Group Info Message Op Request Session Status Type Win".split()
    names = [f"{prefix}_{kind}_{direction}" for prefix in ("MPI", "PMPI") for kind in kinds
             for direction in ("c2f", "f2c")]
    weft.write("probe.c", "".join(f"char {name}(void);\n" for name in names)
               + f"int main(void) {{ return {'() + '.join(names)}(); }}\n")
    output_of(weft, *compiler(weft, way), "probe.c")


def test_the_standard_header_asks_only_for_the_standard_abi(weft: Weft) -> None:
    weft.write("plain.c", "#include <mpi.h>\n"
               "int number(void) { return MPI_Comm_c2f(MPI_Comm_f2c(MPI_Init(NULL, NULL))); }\n")
    assert "MPIX_" not in output_of(weft, weft.tool("mpicc"), "-E", "-dD", "plain.c")
    output_of(weft, weft.tool("mpicc"), "-c", "plain.c")
    needed = output_of(weft, "nm", "--undefined-only", "--just-symbols", "plain.o").split()
    assert {name for name in needed if "MPI" in name} == {
        "MPI_Init", "MPI_Comm_toint", "MPI_Comm_fromint"}


@pytest.mark.parametrize("language, standard", [("c", "c99"), ("c++", "c++11")])
def test_the_headers_give_the_version_and_deny_gpu_support(weft: Weft, language: str,
                                                           standard: str) -> None:
    output_of(weft, weft.tool("mpicc"), "-x", language, f"-std={standard}", "-pedantic",
              "-Wall", "-Wundef", "-Werror", SOURCES / "extensions.c")
    version = weft.facts("--version")["version"]["weft"]
    number = int("".join(part.zfill(2) for part in version.split(".")))
    library, *rest = output_of(weft, "./a.out").splitlines()
    assert library.startswith(f"Weft {version} ")
    assert rest == [f"{version} {version} {number}", "macros 0 0", "queries 0 0 0 0",
                    "known 1, supported 0, refused 1"]


def test_the_modulefile_serves_a_moved_installation(weft: Weft) -> None:
    expect_module_to_work(weft, ENVIRONMENT_MODULES)


def test_a_copied_modulefile_says_that_it_must_be_a_link(weft: Weft) -> None:
    (modulefile,) = (weft.prefix / "share" / "modulefiles" / "weft").iterdir()
    result = weft.run(require(ENVIRONMENT_MODULES), "bash", "load",
                      weft.write("site/weft/1", modulefile.read_text()))
    assert "link to the installed modulefile" in result.stderr and "MPI_HOME" not in result.stdout


def test_a_packaged_library_causes_a_warning_whose_advice_works(weft: Weft) -> None:
    require(MPICH_4.tool("h5pcc"))
    flags = output_of(weft, "pkg-config", "--cflags", "--libs", "hdf5-mpich").split()
    source = SOURCES.parent / "abi" / "columns.c"
    mixed = succeeded(weft.run(weft.tool("mpicc"), source, *flags, "-o", "my $program"))
    assert mixed.stderr.startswith("mpicc: warning: 'my $program' needs libmpich.so.12, ")
    assert "build with that MPI's own mpicc" in mixed.stderr
    refused = weft.mpirun("-n", 2, "./my $program")
    assert refused.returncode != 0 and "libhdf5_mpich" in refused.stderr
    program = MPICH_4.compile(weft, source, *flags)
    assert run_on_weft(weft, 4, program).stdout == "1000 right\n" * 4


@pytest.mark.parametrize("ending, status", [("exit 3", 3), ("kill -TERM $$", 143)])
def test_a_failed_link_of_libraries_keeps_its_status(weft: Weft, ending: str, status: int) -> None:
    weft.write("linker", f"#!/bin/sh\n{ending}\n").chmod(0o755)
    assert weft.run(weft.tool("mpicc"), "-cc=./linker", "a.o", "-lm").returncode == status
