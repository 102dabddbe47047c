"""Debian's ready-made programs for MPICH run on Weft."""

import re
import shutil
from pathlib import Path

import pytest
from conftest import Weft
from families import DEBIAN_LIBRARIES, require, run_on_weft, succeeded

SCALAPACK = DEBIAN_LIBRARIES / "scalapack" / "mpich-tests"


def test_netpipe_finds_every_byte_intact(weft: Weft) -> None:
    netpipe = require(Path("/usr/bin/NPmpich2"))
    result = run_on_weft(weft, 2, "--abi", "mpich", netpipe, "-i", "-n", 20, "-u", 1 << 20)
    assert result.stderr.count("Integrity check passed") >= 30
    assert "failed" not in result.stdout + result.stderr


@pytest.mark.parametrize("name, data", [("xdlu", "LU"), ("xzllt", "LLT"), ("xsqr", "QR"),
                                        ("xcinv", "INV")])
def test_scalapack_passes_its_residual_checks(weft: Weft, name: str, data: str) -> None:
    shutil.copy(require(SCALAPACK / f"{data}.dat"), weft.scratch)
    output = run_on_weft(weft, 4, SCALAPACK / name).stdout
    assert re.search(r" [1-9]\d* tests completed and passed", output)
    assert " 0 tests completed and failed" in output


def test_hdf5_writes_and_reads_in_parallel(weft: Weft) -> None:
    source = Path(__file__).parent / "abi" / "columns.c"
    succeeded(weft.run(require(Path("/usr/bin/h5pcc.mpich")), "-shlib", source, "-o", "program"))
    assert run_on_weft(weft, 4, "./program").stdout == "1000 right\n" * 4
