"""Programs that were compiled for MPICH, Debian's ready-made ones among them, run on Weft."""

import re
import shutil
from pathlib import Path

import pytest
from conftest import Weft, Word

SOURCES = Path(__file__).parent / "mpich"
SCALAPACK = next(Path("/usr/lib").glob("*/scalapack/mpich-tests"), None)

pytestmark = pytest.mark.skipif(
    not (SCALAPACK and shutil.which("NPmpich2") and shutil.which("h5pcc.mpich")),
    reason="the packages of the group 'mpich' in scripts/packages are not installed")


def compile_with(weft: Weft, *command: Word) -> None:
    result = weft.run(*command, "-o", "program")
    assert result.returncode == 0, result.stderr


def run_on_weft(weft: Weft, ranks: int, *command: Word) -> str:
    """All that a job prints. The loader's own log shows whose library each rank has started."""
    result = weft.mpirun("--abi", "mpich", "-n", ranks, "-x", "LD_DEBUG=files",
                         "-x", "LD_DEBUG_OUTPUT=loaded", *command, timeout=100)
    assert result.returncode == 0, result.stdout + result.stderr
    logs = [path.read_text() for path in weft.scratch.glob("loaded.*")]
    libraries = [Path(path) for log in logs for path in re.findall(r"init: (.*/libmpi.*)", log)]
    assert sum(path.name == "libmpi_abi.so.1" for path in libraries) >= ranks
    assert all(path.is_relative_to(weft.prefix) for path in libraries), libraries
    return result.stdout + result.stderr


def test_handles_constants_and_callbacks_despite_a_run_path_and_in_children(weft: Weft) -> None:
    folder = SCALAPACK.parents[1]
    compile_with(weft, "mpicc.mpich", SOURCES / "translated.c",
                 f"-Wl,--disable-new-dtags,-rpath,{folder}")
    lines = run_on_weft(weft, 3, "./program").splitlines()
    assert sorted(lines) == ["child of 2 on Weft", "parent of 3 on Weft"]


def test_without_the_option_there_is_a_hint_and_no_job(weft: Weft) -> None:
    compile_with(weft, "mpicc.mpich", SOURCES / "translated.c")
    result = weft.mpirun("--abi", "none", "-n", 3, "./program")
    assert result.returncode != 0
    assert (result.stdout, result.stderr.count("--abi mpich")) == ("", 1)


def test_netpipe_finds_every_byte_intact(weft: Weft) -> None:
    output = run_on_weft(weft, 2, "NPmpich2", "-i", "-n", 20, "-u", 1 << 20)
    assert output.count("Integrity check passed") >= 30
    assert "failed" not in output


@pytest.mark.parametrize("name, data", [("xdlu", "LU"), ("xzllt", "LLT"), ("xsqr", "QR"),
                                        ("xcinv", "INV")])
def test_scalapack_passes_its_residual_checks(weft: Weft, name: str, data: str) -> None:
    shutil.copy(SCALAPACK / f"{data}.dat", weft.scratch)
    output = run_on_weft(weft, 4, SCALAPACK / name)
    assert re.search(r" [1-9]\d* tests completed and passed", output)
    assert " 0 tests completed and failed" in output


def test_hdf5_writes_and_reads_in_parallel(weft: Weft) -> None:
    compile_with(weft, "h5pcc.mpich", "-shlib", SOURCES / "columns.c")
    assert run_on_weft(weft, 4, "./program") == "1000 right\n" * 4
