"""The Debian package, and all the MPI suites over the example transport."""

from pathlib import Path

from conftest import BUILD, SOURCE, Weft

pytest_plugins = ["vendor"]


def test_the_package_takes_no_name_from_another_mpi_and_runs_a_job(weft: Weft) -> None:
    made = weft.run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", ".", timeout=300)
    assert made.returncode == 0, made.stdout + made.stderr
    package = next(weft.scratch.glob("weft_*.deb"))
    depends = weft.run("dpkg-deb", "--field", package, "Depends").stdout
    assert all(name in depends for name in ("libpmix", "libhwloc", "libltdl", "libucx0", "libfmt"))
    assert "mpich" not in depends and "openmpi" not in depends
    weft.run("dpkg-deb", "--extract", package, "root")
    tools = weft.scratch / "root" / "usr" / "bin"
    assert all("weft" in tool.name for tool in tools.iterdir())
    assert weft.run(tools / "mpicc.weft", SOURCE / "examples" / "pi.c", "-o", "pi").returncode == 0
    assert "3.14159" in weft.run(tools / "mpirun.weft", "-n", 2, "./pi").stdout


def test_every_mpi_suite_passes_over_the_example_transport(vendor: Weft, kit: Path) -> None:
    (kit / "lib" / "weft" / "mca_coll_relay.so").unlink()
    result = vendor.run(
        "ctest", "--test-dir", BUILD / "tests", "--output-on-failure", "--no-tests=error",
        "--label-regex", "^mpi$",
        "--label-exclude", "full|ucx|nodes|one_node|checked|own_transport",
        env={"WEFT_MCA_btl": "socket"}, timeout=1500,
    )
    assert result.returncode == 0, result.stdout
