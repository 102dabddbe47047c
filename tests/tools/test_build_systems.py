"""Build systems find Weft, in a folder with a blank, even if another MPI is installed."""

import os
import shlex
from pathlib import Path

import pytest
from conftest import Weft, Word

pytest_plugins = ["vendor"]

PROGRAM = Path(__file__).parent / "programs" / "one_barrier.c"


def build_and_run(weft: Weft, *steps: list[Word]) -> None:
    weft.environment["PATH"] = f"{weft.prefix}/bin:{os.environ['PATH']}"
    for step in steps:
        result = weft.run(*step, timeout=100)
        assert result.returncode == 0, result.stdout + result.stderr
    assert f"libmpi_abi.so.1 => {weft.prefix}/" in weft.run("ldd", "out/program").stdout
    output = weft.mpirun("-n", 2, "out/program").stdout
    assert sorted(output.splitlines()) == ["rank 0 of 2", "rank 1 of 2"]


@pytest.mark.parametrize("package, target", [("MPI 5.0", "MPI::MPI_C"), ("Weft 1.0", "Weft::mpi")])
def test_cmake(vendor: Weft, package: str, target: str) -> None:
    vendor.write("CMakeLists.txt", f"""
        cmake_minimum_required(VERSION 3.25)
        project(user C CXX)
        find_package({package} REQUIRED)
        add_executable(program "{PROGRAM}")
        target_link_libraries(program {target})""")
    build_and_run(vendor, ["cmake", "-S", ".", "-B", "out"], ["cmake", "--build", "out"])


def test_meson(vendor: Weft) -> None:
    vendor.write("meson.build", f"""project('user', 'c')
        mpi = dependency('mpi', method: 'config-tool')
        executable('program', '{PROGRAM}', dependencies: mpi)""")
    build_and_run(vendor, ["meson", "setup", "out"], ["meson", "compile", "-C", "out"])


def test_pkg_config(vendor: Weft) -> None:
    found = vendor.run("pkg-config", "--cflags", "--libs", "mpi-c",
                       env={"PKG_CONFIG_PATH": vendor.prefix / "lib" / "pkgconfig"})
    (vendor.scratch / "out").mkdir()
    build_and_run(vendor, ["cc", PROGRAM, *shlex.split(found.stdout), "-o", "out/program"])
