"""A vendor's mistake gets a message that names the component, and never a crash in the core."""

import re
from pathlib import Path

import pytest
from conftest import BUILD, SAMPLES, SOURCE, Result, Weft

PATH = "WEFT_MCA_mca_base_component_path"
CARELESS = BUILD / "tests" / "tools" / "careless"


def barrier(weft: Weft, mistake: str) -> Result:
    return weft.mpirun("-n", 2, weft.program("one_barrier"),
                       env={PATH: CARELESS / "coll", "MISTAKE": mistake})


def send(weft: Weft, mistake: str) -> Result:
    return weft.mpirun("-n", 2, "--mca", "btl", "socket", weft.program("victim"), "send",
                       env={PATH: CARELESS / "btl", "MISTAKE": mistake})


def read_errors(weft: Weft, **variables: int) -> list[str]:
    result = weft.mpirun("-n", 1, weft.program("victim"), "read",
                         env={PATH: CARELESS / "io", **variables})
    assert (result.returncode, result.stderr, len(result.stdout.splitlines())) == (0, "", 4)
    return result.stdout.splitlines()


@pytest.mark.parametrize("entry", ["weft_describe_component", "query", "open"])
@pytest.mark.parametrize("standard", [True, False])
def test_an_exception_is_a_failure_to_open(weft: Weft, entry: str, standard: bool) -> None:
    if not standard:
        weft.environment["THROW_A_NUMBER"] = "1"
    result = barrier(weft, entry)
    [warning] = result.stderr.splitlines()
    assert result.returncode == 0 and "going on without coll careless, " in warning
    what = ": no licence" if standard else ", and it is no std::exception"
    assert f"an exception left '{entry}'{what}" in warning


def test_an_exception_from_close_is_a_warning(weft: Weft) -> None:
    result = barrier(weft, "close")
    assert result.returncode == 0
    assert "coll careless did not close: an exception left 'close': no licence" in result.stderr


def test_a_coll_that_attaches_with_no_module_is_named(weft: Weft) -> None:
    result = barrier(weft, "no_module")
    assert result.returncode != 0
    assert "careless, in 'attach', reported no failure but gave no module" in result.stderr


@pytest.mark.parametrize("framework, entry, fault", [
    ("dpm", "join", "no intercommunicator"), ("dpm", "open_port", "a port name with no end"),
    ("dt", "compile", "a plan that is no array of 8-byte words")])
def test_an_unusable_result_is_named(weft: Weft, framework: str, entry: str, fault: str) -> None:
    result = weft.mpirun("-n", 1, weft.program("first_use"), entry,
                         env={PATH: SAMPLES / f"unruly_{framework}", "UNRULY_RESULT": 1})
    assert result.returncode != 0
    assert f"component unruly, in '{entry}', reported no failure but gave {fault}" in result.stderr


@pytest.mark.parametrize("mistake, message", [
    ("no_address", "socket, in 'address', reported no failure but gave an address whose base is"),
    ("no_endpoint", "socket, in 'connect', reported no failure but gave no endpoint of its own"),
    ("long_ticket", "socket, in 'offer', reported no failure but gave a ticket that is longer"),
    ("connected_in_connect", "btl socket called 'connected' from 'connect'"),
    ("connected_in_send", "btl socket called 'connected' for an endpoint that is not pending"),
    ("returns_twice", "btl socket returned a registration more often than it borrowed it"),
    ("returns_late", "btl socket returned a registration that has ended"),
])
def test_a_careless_btl_is_named(weft: Weft, mistake: str, message: str) -> None:
    result = send(weft, mistake)
    assert result.returncode != 0 and message in result.stderr and "SIG" not in result.stderr


def test_a_registration_may_end_after_its_memory_is_unmapped(weft: Weft) -> None:
    result = send(weft, "none")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == "deregistered, and unmapped\n" * 2


@pytest.mark.parametrize("moved", [-1, 17])
def test_an_io_that_claims_an_impossible_read_is_named(weft: Weft, moved: int) -> None:
    for error in read_errors(weft, MOVED=moved):
        assert "io component careless" in error
        assert f"gave {moved} bytes where 16 were asked for" in error


@pytest.mark.parametrize("status, fault", [(-9, "gave the illegal status -9"),
                                           (35, "failed with error class 35 and gave no reason")])
def test_a_repeated_fault_is_told_afresh_each_time(weft: Weft, status: int, fault: str) -> None:
    for error, entry in zip(read_errors(weft, MISTAKE=status), ["read", "start_read"] * 2):
        assert f"in '{entry}', {fault}" in error and "last recorded" not in error


@pytest.mark.parametrize("identity, machine, words", [
    (b"\2\1", b"\xf3\0", "64-bit RISC-V"), (b"\1\1", b"\x28\0", "32-bit ARM"),
    (b"\1\1", b"\x3e\0", "32-bit x86-64"), (b"\2\2", b"\0\x16", "64-bit big-endian s390"),
    (b"\2\1", b"\x34\x12", "64-bit ELF machine 4660")])
def test_a_file_for_another_cpu_is_called_that(weft: Weft, identity: bytes, machine: bytes,
                                               words: str) -> None:
    whole = bytearray((SAMPLES / "sound" / "mca_coll_sample.so").read_bytes())
    whole[4:6], whole[18:20] = identity, machine  # EI_CLASS and EI_DATA, e_machine
    (weft.scratch / "mca_coll_sample.so").write_bytes(whole)
    found = weft.facts(env={PATH: weft.scratch})["components"]
    [reason] = [failure["reason"] for each in found for failure in each["failures"]]
    assert re.fullmatch(f"it was built for {words}, and this Weft for .+; rebuild it", reason)


@pytest.mark.parametrize("short", ["host", "progress"])
def test_what_needs_1_1_fails_to_open_under_an_older_core(weft: Weft, short: str) -> None:
    files: list[Path] = sorted((BUILD / "lib" / "weft").glob("mca_*.so"))
    assert len(files) >= 8
    for example in ("coll_census", "coll_levels", "coll_relay", "io_tally"):
        files.append(next((BUILD / "tests" / "tools").rglob(f"*{example}/mca_{example}.so")))
    for file in files:
        result = weft.run(CARELESS / "older_host", file, short)
        reason, outcome = result.stdout.splitlines()
        status, version = outcome.split(", built for ")
        assert status == "status 16", file
        assert reason.startswith(f"it needs plugin interface {version}, and this Weft is older")


def test_every_group_of_services_is_checked() -> None:
    headers = SOURCE / "framework" / "include" / "weft"
    groups = re.findall(r"_services\* (\w+);", (headers / "host.h").read_text())
    checked = re.findall(r"&&\s+WEFT_IS_WHOLE\((\w+)\)", (headers / "component.h").read_text())
    assert checked == groups and len(groups) >= 13
