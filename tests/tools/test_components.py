"""Finding, loading and choosing components, in unusual folders and host processes too."""

import os
import shutil
from pathlib import Path
from typing import Any

import pytest
from conftest import SAMPLES, Result, Weft

PATH = "WEFT_MCA_mca_base_component_path"
SOUND = SAMPLES / "sound"
REASONS = {
    "newerbase": "version 7.99.0 of the base interface",
    "newertable": "version 9.1.0 of the coll interface",
    "hollow": "lacks the required entry 'run'",
    "partial": "lacks the entry 'plan', which must come with 'discard'",
    "baddefault": "bad default for coll_baddefault_size",
    "unresolved": "undefined symbol: sample_outside",
    "needy": "libsample_dependency.so: cannot open shared object file",
    "empty": "the file is empty",
    "text": "invalid ELF header",
    "cut": "truncated",
    "pipe": "not a regular file",
    "stranger": "lacks the symbol weft_describe_component",
    "renamed": "rename it to mca_coll_sample.so",
}


@pytest.fixture
def faulty(weft: Weft) -> Path:
    """A folder on the search path with one file for each of REASONS, and `shorter`."""
    folder = weft.scratch / "faulty"
    shutil.copytree(SAMPLES / "faulty", folder)
    sample = (SOUND / "mca_coll_sample.so").read_bytes()
    contents = {
        "empty": b"",
        "text": b"This is no library.\n" * 20,
        "cut": sample[:2000],
        "renamed": sample,
        "stranger": (SAMPLES / "libsample_dependency.so").read_bytes(),
        "shorter": (SOUND / "mca_coll_shorter.so").read_bytes(),
    }
    for name, content in contents.items():
        (folder / f"mca_coll_{name}.so").write_bytes(content)
    os.mkfifo(folder / "mca_coll_pipe.so")
    weft.environment[PATH] = str(folder)
    return folder


def colls(weft: Weft) -> dict[str, Any]:
    return {each["name"]: each for each in weft.facts("--param", "coll", "all")["components"]}


def barrier(weft: Weft, *options: str) -> Result:
    result = weft.mpirun("-n", 2, *options, weft.program("one_barrier"))
    assert result.returncode == 0, result.stderr
    return result


def test_weft_info_gives_the_true_reason_for_each_skipped_file(weft: Weft, faulty: Path) -> None:
    found = colls(weft)
    summary = weft.info().stdout
    for name, reason in REASONS.items():
        [failure] = found[name]["failures"]
        assert not found[name]["loaded"]
        assert failure["file"] == str(faulty / f"mca_coll_{name}.so")
        assert reason in failure["reason"] and reason in summary


def test_a_job_passes_over_faulty_files_and_uses_a_shorter_table(weft: Weft, faulty: Path) -> None:
    result = barrier(weft)
    warnings = result.stderr.splitlines()
    assert len(warnings) == len(REASONS)
    for name, reason in REASONS.items():
        assert any(f"without coll {name}, " in line and reason in line for line in warnings)
    assert result.stdout.count("shorter saw a barrier") == 2
    assert "shorter closed" not in result.stdout  # That entry lies past its descriptor's end.


@pytest.mark.parametrize("name", ["newertable", "needy", "empty"])
def test_asking_for_a_faulty_component_is_an_error(weft: Weft, faulty: Path, name: str) -> None:
    result = weft.mpirun("-n", 2, "--mca", "coll", f"basic,{name}", weft.program("one_barrier"))
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.count(REASONS[name]) == 1


def test_the_first_copy_wins_and_the_others_are_shown(weft: Weft) -> None:
    shutil.copytree(SOUND, weft.scratch / "mine")
    weft.environment[PATH] = f"mine:{SOUND}"
    sample = colls(weft)["sample"]
    assert sample["file"] == str(weft.scratch / "mine" / "mca_coll_sample.so")
    assert sample["shadowed"] == [str(SOUND / "mca_coll_sample.so")]


def test_falling_back_from_a_broken_first_copy_is_told_once(weft: Weft) -> None:
    broken = weft.write("mine/mca_coll_sample.so", "")
    weft.environment[PATH] = f"{broken.parent}:{SOUND}"
    result = barrier(weft)
    assert result.stdout.count("sample saw a barrier") == 2
    assert result.stderr.count(f"{broken} cannot be loaded") == 1


def test_priority_orders_components_and_each_is_opened_and_closed_once(weft: Weft) -> None:
    weft.environment[PATH] = str(SOUND)
    for first, second in (("sample", "shorter"), ("shorter", "sample")):
        raised = {f"WEFT_MCA_coll_{first}_priority": 201}
        output = weft.mpirun("-n", 2, weft.program("one_barrier"), env=raised).stdout
        assert output.index(f"{first} saw") < output.index(f"{second} saw")
        assert output.count("sample opened") == output.count("sample closed") == 2


@pytest.mark.parametrize(
    "name, value, reason",
    [
        ("coll", "basic", "not listed in coll = 'basic' (command line)"),
        ("coll", "^example", "excluded by coll = '^example' (command line)"),
        ("coll_sample_mood", "declines", "it declined: no such hardware"),
        ("coll_sample_mood", "fails", "it did not open: the hardware is broken"),
    ],
)
def test_explain_says_why_a_component_lost(weft: Weft, name: str, value: str, reason: str) -> None:
    weft.environment[PATH] = str(SOUND)
    result = barrier(weft, "--explain", "--mca", name, value)
    assert f"weft: rank 1: coll: sample is out: {reason}\n" in result.stderr
    assert "sample" not in result.stdout


def test_pml_ucx_takes_the_place_of_the_btl_list(weft: Weft) -> None:
    result = barrier(weft, "--mca", "pml", "ucx", "--mca", "btl_base_verbose", "1")
    assert "btl: shm is out: not listed in pml = 'ucx' (command line)" in result.stderr


def test_a_framework_with_no_component_is_named(weft: Weft) -> None:
    weft.use_copy()
    for file in weft.prefix.glob("lib/weft/mca_coll_*.so"):
        file.unlink()
    result = weft.mpirun("-n", 2, SAMPLES / "local_host", weft.prefix / "lib" / "libmpi_abi.so.1")
    assert result.returncode != 0
    assert f"no coll component is installed in {weft.prefix}/lib/weft" in result.stderr


@pytest.mark.parametrize("btl", ["shm", "ucx"])
def test_a_library_opened_locally_by_a_relative_link_works(weft: Weft, btl: str) -> None:
    (weft.scratch / "link.so").symlink_to(weft.prefix / "lib" / "libmpi_abi.so.1")
    result = weft.mpirun("-n", 3, "--mca", "btl", btl, SAMPLES / "local_host", "./link.so")
    assert (result.returncode, result.stdout, result.stderr) == (0, "sum 3\n" * 3, "")


def test_a_rank_can_run_its_own_mpirun_with_its_own_settings(weft: Weft) -> None:
    weft.environment[PATH] = str(SOUND)
    program = weft.program("one_barrier")
    inner = [weft.tool("mpirun"), "-n", 3, program]
    result = weft.mpirun("-n", 2, "--mca", "coll_sample_size", 7, program, *inner)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.count("sample opened, size 7\n") == result.stdout.count(" of 2\n") == 2
    assert result.stdout.count("sample opened, size 4096\n") == result.stdout.count(" of 3\n") == 3
