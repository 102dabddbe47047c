"""CMake's FindMPI builds a program with nothing but our bin/ on the PATH."""

import os
from pathlib import Path

from conftest import Weft

SOURCE = Path(__file__).parent / "programs" / "one_barrier.c"
PROJECT = f"""
cmake_minimum_required(VERSION 3.25)
project(user C CXX)
find_package(MPI 5.0 REQUIRED)
add_executable(program "{SOURCE}")
target_link_libraries(program MPI::MPI_C)
"""


def test_cmake_finds_weft_in_a_folder_with_a_blank(weft: Weft) -> None:
    weft.use_copy("my tree")
    weft.environment["PATH"] = f"{weft.prefix}/bin:{os.environ['PATH']}"
    weft.write("user/CMakeLists.txt", PROJECT)
    for step in (["-S", "user", "-B", "out"], ["--build", "out"]):
        result = weft.run("cmake", *step, timeout=100)
        assert result.returncode == 0, result.stdout + result.stderr
    output = weft.mpirun("-n", 2, "out/program").stdout
    assert sorted(output.splitlines()) == ["rank 0 of 2", "rank 1 of 2"]
