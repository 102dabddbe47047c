"""Out-of-tree components, from an installation that was moved."""

import shlex

import pytest
from conftest import BUILD, SOURCE, Weft, Word
from selftests import selftest, verdicts

pytest_plugins = ["vendor"]

SOCKET = ("--mca", "btl", "socket")


def test_the_examples_pass_the_selftest_with_every_entry_reached(vendor: Weft) -> None:
    result = selftest(vendor, *SOCKET)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    assert (verdicts(result)["btl socket"], verdicts(result)["coll relay"]) == ("passed", "passed")


@pytest.mark.parametrize("suite, tests", [
    ("point_to_point", "Modes.*:Matching.*:Partitioned.*"),
    ("communicator", "-*Scale*:*Threads*:*Many*"),
    ("window", "*Transfers.*:*Updates.*"),
    ("file", "-Threads.*:*Memory.*:Computing.*:VerySlowWrite.*"),
])
def test_the_mpi_suites_run_over_it(vendor: Weft, suite: str, tests: str) -> None:
    program = BUILD / "tests" / "mpi" / suite / f"test_{suite}"
    result = vendor.mpirun("-n", 2, *SOCKET, program, f"--gtest_filter={tests}", timeout=100)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("user", ["session", "after"])
def test_ranks_may_leave_after_finalizing_over_it(vendor: Weft, user: str) -> None:
    result = vendor.mpirun("-n", 6, *SOCKET, vendor.program("finalizing"), "leave", user,
                           env={"HOW": "_exit"})
    assert (result.stdout, result.stderr, result.returncode) == ("outlasted\n" * 5, "", 0)


def test_spawning_works_over_it(vendor: Weft) -> None:
    result = vendor.mpirun("-n", 1, *SOCKET, vendor.program("family"), "merge")
    assert sorted(result.stdout.splitlines()) == ["child of 2", "parent of 2"], result.stderr


@pytest.mark.parametrize("priority, winner, loser", [(5, "shm", "socket"), (200, "socket", "shm")])
def test_priority_decides_what_is_explained_and_what_runs(vendor: Weft, priority: int, winner: str,
                                                          loser: str) -> None:
    result = vendor.mpirun("-n", 2, "--explain", "--mca", "btl_socket_priority", priority,
                           vendor.program("traffic"), winner, loser)
    assert f"reaches rank 1; {loser} has a lower priority" in result.stderr
    assert result.stdout == f"{winner} 1000\n{loser} 0\n"


@pytest.mark.parametrize("priority, barriers", [(90, 2), (1, 0)])
def test_a_component_takes_over_one_operation(vendor: Weft, priority: int, barriers: int) -> None:
    result = vendor.mpirun("-n", 2, "--mca", "coll_base_verbose", 2, "--mca", "coll_relay_priority",
                           priority, vendor.program("one_barrier"))
    assert (result.returncode, result.stderr.count("relay runs a barrier")) == (0, barriers)
    assert vendor.mpirun("-n", 3, vendor.program("tour")).returncode == 0


@pytest.mark.parametrize("component, program", [
    ("dpm_socket", ["family", "merge"]),
    ("dt_engine", ["busy", "messages", "1"]),
    ("io_posix", ["traffic", "file"]),
])
def test_a_framework_whose_only_component_is_deleted_is_named(weft: Weft, component: str,
                                                              program: list[str]) -> None:
    weft.use_copy()
    (weft.prefix / "lib" / "weft" / f"mca_{component}.so").unlink()
    result = weft.mpirun("-n", 1, "env", f"LD_PRELOAD={weft.prefix}/lib/libmpi_abi.so.1",
                         weft.program(program[0]), *program[1:])
    assert f"a component of the {component.partition('_')[0]} framework" in result.stderr


@pytest.mark.parametrize("name", ["coll_levels", "io_tally"])
def test_the_stacking_examples_build_as_projects_of_their_own(vendor: Weft, name: str) -> None:
    for words in (("-S", SOURCE / "examples" / name, "-B", name,
                   f"-DCMAKE_PREFIX_PATH={vendor.prefix}"), ("--build", name)):
        result = vendor.run("cmake", *words, timeout=100)
        assert result.returncode == 0, result.stdout + result.stderr
    listing = vendor.info(env={"WEFT_MCA_mca_base_component_path": vendor.scratch / name})
    assert listing.stdout.count("An example:") == 1, listing.stdout


def pkg_config(vendor: Weft, package: str) -> list[str]:
    result = vendor.run("pkg-config", "--cflags", "--libs", package,
                        env={"PKG_CONFIG_PATH": vendor.prefix / "lib" / "pkgconfig"})
    assert result.returncode == 0, result.stderr
    return shlex.split(result.stdout)


@pytest.mark.parametrize("route", ["cmake", "pkg-config"])
def test_a_component_links_the_cxx_helpers(vendor: Weft, route: str) -> None:
    source = SOURCE / "examples" / "coll_census"
    commands: list[list[Word]] = [
        ["cmake", "-S", source, "-B", ".", f"-DCMAKE_PREFIX_PATH={vendor.prefix}"],
        ["cmake", "--build", "."]]
    if route == "pkg-config":
        commands = [["clang++", *pkg_config(vendor, "weft-plugin-cxx"), source / "coll_census.cpp",
                     "-o", "mca_coll_census.so"]]
    for command in commands:
        built = vendor.run(*command, timeout=100)
        assert built.returncode == 0, built.stdout + built.stderr
    exported = vendor.run("nm", "-Dj", "--defined-only", "mca_coll_census.so").stdout
    assert exported == "weft_describe_component\n"
    assert "libfmt" not in vendor.run("readelf", "-d", "mca_coll_census.so").stdout
    result = vendor.mpirun("-n", 2, "--mca", "mca_base_component_path", ".",
                           vendor.program("one_barrier"))
    assert result.returncode == 0 and "local rank 1 of 2" in result.stderr


def test_a_component_in_c_builds_by_pkg_config_and_so_do_all_the_helpers(vendor: Weft) -> None:
    built = vendor.run("clang", "-Werror", *pkg_config(vendor, "weft-plugin"),
                       SOURCE / "examples" / "coll_relay" / "coll_relay.c", "-o", "relay.so")
    assert (built.returncode, built.stderr) == (0, "")
    helpers = sorted((vendor.prefix / "include" / "weft").rglob("*.hpp"))
    source = vendor.write("all.cpp", "".join(f'#include "{each}"\n' for each in helpers))
    built = vendor.run("c++", *pkg_config(vendor, "weft-plugin-cxx"), source, timeout=100)
    assert len(helpers) > 10 and (built.returncode, built.stderr) == (0, "")
