"""weft_selftest, on sound components and on broken ones."""

import re

import pytest
from conftest import SAMPLES, SOURCE, Result, Weft


def verdicts(result: Result) -> dict[str, str]:
    return {line[:14].strip(): line[15:29].strip() for line in result.stdout.splitlines()}


@pytest.mark.usefixtures("each_transport")
def test_our_own_components_pass(weft: Weft) -> None:
    result = weft.run(weft.tool("weft_selftest"))
    assert (result.returncode, result.stderr) == (0, "")
    assert list(verdicts(result).values()) == ["ok"] * 10


@pytest.mark.parametrize("fault, check, verdict, words", [
    ("corrupt", "sizes", "FAILED", "of a message of"),
    ("lose", "sizes", "FAILED (hung)", "waits in MPI_Sendrecv"),
    ("reorder", "order", "FAILED", "was due"),
])
def test_a_broken_transport_is_caught(weft: Weft, fault: str, check: str, verdict: str,
                                      words: str) -> None:
    result = weft.run(
        weft.tool("weft_selftest"), "--mca", "mca_base_component_path", SAMPLES / "broken_btl",
        "-mca", "btl", "socket", "--timeout", 3, "--only", check, "pack-kernels",
        env={"BROKEN_BTL": fault},
    )
    assert (result.returncode, verdicts(result)[check]) == (1, verdict) and words in result.stderr


def test_a_collective_that_does_nothing_is_caught(weft: Weft) -> None:
    header = SOURCE / "framework" / "include" / "weft" / "coll.h"
    kinds = re.findall(r"^  WEFT_COLL_([A-Z_]+),", header.read_text(), re.MULTILINE)
    assert len(kinds) >= 15
    for number, kind in enumerate(kinds):
        result = weft.run(
            weft.tool("weft_selftest"), "--mca", "mca_base_component_path", SAMPLES / "broken_coll",
            "--only", "collectives", env={"BROKEN_COLL": str(number)},
        )
        assert verdicts(result)["collectives"].startswith("FAILED"), kind


def test_a_wrong_parameter_is_told_once(weft: Weft) -> None:
    result = weft.run(weft.tool("weft_selftest"), "--mca", "btl", "pigeon")
    assert (result.returncode, result.stdout, result.stderr.count("unknown")) == (2, "", 1)
