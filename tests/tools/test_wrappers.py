"""The compiler wrappers, the pkg-config files, and an installed tree that is then moved."""

import shlex
from pathlib import Path

import pytest
from conftest import BUILD, Weft

SOURCE = Path(__file__).parent / "programs" / "one_barrier.c"


def words(weft: Weft, line: str, tool: str = "mpicc") -> list[str]:
    result = weft.run(weft.tool(tool), *shlex.split(line))
    assert (result.returncode, result.stderr) == (0, "")
    return shlex.split(result.stdout)


def succeed(weft: Weft, *command: str | Path) -> str:
    result = weft.run(*command)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_queries_answer_as_both_families_do(weft: Weft) -> None:
    weft.environment["WEFT_CC"] = "ccache gcc"
    include, library = f"{weft.prefix}/include", f"{weft.prefix}/lib"
    link = words(weft, "-showme:link")
    assert link[:4] == [f"-L{library}/mpi-home/lib", f"-L{library}", f"-Wl,-rpath,{library}",
                        "-lmpi_abi"]
    assert words(weft, "--showme:compile") == [f"-I{include}"]
    assert words(weft, "-compile-info") == ["ccache", "gcc", f"-I{include}"]
    for query in ("-show", "--showme", "-link-info"):
        assert words(weft, query) == ["ccache", "gcc", f"-I{include}", *link]
    assert words(weft, "-showme:command -cc=clang") == ["clang"]
    assert words(weft, "-showme:incdirs") + words(weft, "-showme:libdirs") == [include, library]
    assert weft.facts("--version")["version"]["weft"] in words(weft, "--showme:version")


@pytest.mark.parametrize("tool", ["mpicxx", "mpic++"])
def test_the_cxx_wrappers_have_their_own_compiler(weft: Weft, tool: str) -> None:
    weft.environment.update(WEFT_CC="one", WEFT_CXX="other")
    assert words(weft, "-showme:command", tool) == ["other"]


@pytest.mark.parametrize(
    "line, links",
    [
        ("a.c", True),
        ("a.o -Xlinker -E", True),
        ("-MMD a.c -o a", True),
        ("-c a.c", False),
        ("-E a.c", False),
        ("-MM a.c", False),
        ("-r a.o b.o -o both.o", False),
        ("-v", False),
        ("-x c-header a.h -o a.gch", False),
    ],
)
def test_link_flags_are_added_only_when_linking(weft: Weft, line: str, links: bool) -> None:
    assert ("-lmpi_abi" in words(weft, f"-cc=echo {line}")) == links


def test_arguments_reach_the_compiler_unchanged(weft: Weft) -> None:
    arguments = ["-c", '-DTEXT="a b; $(c)"', "", "it's.c"]
    compiler = weft.write("my compiler", '#!/bin/sh\nshift; printf "%s\\n" "$@"\n')
    compiler.chmod(0o755)
    output = succeed(weft, weft.tool("mpicc"), f"-cc={compiler}", *arguments)
    assert output.splitlines() == arguments


@pytest.mark.parametrize(
    "compiler, option, status, message",
    [
        ("no-such-compiler", "-c", 127, "cannot run the compiler 'no-such-compiler'"),
        (str(BUILD / "bin" / "mpicc"), "-c", 2, "itself a wrapper"),
        ("true", "-showme:nothing", 2, "unknown query"),
        ("true", "-static", 2, "-static cannot work"),
        ("false", "-c", 1, ""),
    ],
)
def test_failures(weft: Weft, compiler: str, option: str, status: int, message: str) -> None:
    result = weft.run(weft.tool("mpicc"), option, "a.c", env={"WEFT_CC": compiler})
    assert result.returncode == status and message in result.stderr


def test_a_moved_installation_builds_and_runs_programs_beside_another_mpi(weft: Weft) -> None:
    settings = weft.write("first/etc/weft-mca-params.conf", "runtime_spin_time = 77\n")
    succeed(weft, "cmake", "--install", BUILD, "--prefix", weft.scratch / "first")
    assert settings.read_text() == "runtime_spin_time = 77\n"
    weft.prefix = (weft.scratch / "first").rename(weft.scratch / "moved, with blanks")

    weft.write("other/mpi.h", "#error another MPI\n")
    weft.write("other/libmpi_abi.so", "another MPI\n")
    (weft.scratch / "link").symlink_to(weft.tool("mpicc"))
    succeed(weft, "./link", "-Iother", "-Lother", SOURCE, "-o", "program")
    result = weft.mpirun("-n", 2, "--explain", "./program")
    assert sorted(result.stdout.splitlines()) == ["rank 0 of 2", "rank 1 of 2"]
    assert f"runtime_spin_time = 77, from file ({weft.prefix}/etc/" in result.stderr
    assert f"{weft.prefix}/lib/libmpi_abi.so.1" in succeed(weft, "ldd", "program")
    assert all(each["file"].startswith(str(weft.prefix)) for each in weft.facts()["components"])


@pytest.mark.parametrize("name", ["weft", "mpi-c", "mpi-cxx"])
def test_pkg_config_points_at_the_tree_wherever_it_is(weft: Weft, name: str) -> None:
    weft.use_copy()
    weft.environment["PKG_CONFIG_PATH"] = str(weft.prefix / "lib" / "pkgconfig")
    flags = succeed(weft, "pkg-config", "--cflags", "--libs", name).split()
    folders = [Path(flag[2:]).resolve() for flag in flags if flag.startswith(("-I", "-L"))]
    assert folders == [weft.prefix / folder for folder in ("include", "lib/mpi-home/lib", "lib")]
    assert "-lmpi_abi" in flags
