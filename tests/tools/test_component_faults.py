"""A component that fails is named, once, and the job goes on without it where it can."""

import shutil
import signal
from pathlib import Path

import pytest
from conftest import SAMPLES, Result, Weft, Word, needs_ucx

PATH = "WEFT_MCA_mca_base_component_path"
SOUND = SAMPLES / "sound"
UNRULY = SAMPLES / "unruly"


def job(weft: Weft, folder: Path, *options: Word) -> Result:
    return weft.mpirun("-n", 2, *options, weft.program("one_barrier"), env={PATH: folder})


def split_job(weft: Weft, sound: int, faulty: int, *settings: str) -> Result:
    """Only the last ranks get the settings."""
    program = weft.program("one_barrier")
    first: list[Word] = ["-n", sound, program, ":"] if sound else []
    return weft.mpirun(*first, "-n", faulty, "env", *(f"WEFT_MCA_{each}" for each in settings),
                       program)


@pytest.mark.parametrize("sound, faulty", [(0, 1), (0, 12), (5, 7), (11, 1)])
@pytest.mark.parametrize("name, settings, reason", [
    ("btl unruly", ["btl_unruly_entry=open", "btl_unruly_reason=the NIC is down"], "NIC is down"),
    ("coll sample", ["coll_sample_mood=fails"], "the hardware is broken"),
])
def test_a_failure_to_open_is_told_once_whichever_ranks_meet_it(
        weft: Weft, sound: int, faulty: int, name: str, settings: list[str], reason: str) -> None:
    weft.environment[PATH] = f"{SOUND}:{UNRULY}"
    result = split_job(weft, sound, faulty, *settings)
    [warning] = result.stderr.splitlines()
    assert result.returncode == 0 and f"going on without {name}, " in warning and reason in warning


@pytest.mark.parametrize("mood, warning", [
    ("declines", ""),
    ("shies", ""),
    ("balks", "its query failed: the driver is too old"),
    ("mute", "coll component sample, in 'open', failed with error class 16 and gave no reason"),
    ("wild", "coll component sample, in 'open', gave the illegal status -77"),
])
def test_declining_is_quiet_and_any_other_refusal_is_not(weft: Weft, mood: str,
                                                         warning: str) -> None:
    result = job(weft, SOUND, "--mca", "coll_sample_mood", mood)
    assert (result.returncode, len(result.stderr.splitlines())) == (0, 1 if warning else 0)
    assert warning in result.stderr


def test_a_truncated_transport_is_told_once_unless_it_is_excluded(weft: Weft) -> None:
    whole = (UNRULY / "mca_btl_unruly.so").read_bytes()
    (weft.scratch / "mca_btl_unruly.so").write_bytes(whole[:len(whole) // 2])
    result = job(weft, weft.scratch, "-n", 12)
    [warning] = result.stderr.splitlines()
    assert result.returncode == 0 and "unruly.so cannot be loaded: the file is truncated" in warning
    assert job(weft, weft.scratch, "--mca", "btl", "^unruly").stderr == ""


@pytest.mark.parametrize("has_sections", [True, False])
def test_no_length_of_a_truncated_file_crashes(weft: Weft, has_sections: bool) -> None:
    whole = bytearray((SOUND / "mca_coll_sample.so").read_bytes())
    if not has_sections:
        whole[0x28:0x30], whole[0x3c:0x40] = bytes(8), bytes(4)  # e_shoff, e_shnum, e_shstrndx
    lengths = [1, 4, 63, 64, *range(100, len(whole) if has_sections else 12000, 499)]
    for length in lengths:
        (weft.scratch / f"mca_coll_cut{length}.so").write_bytes(whole[:length])
    found = weft.facts(env={PATH: weft.scratch})["components"]
    reasons = [failure["reason"] for each in found for failure in each["failures"]]
    assert reasons == ["the file is truncated; copy or build it again"] * len(lengths)


@pytest.mark.parametrize("name, where, number", [
    ("describing", "in weft_describe_component", signal.SIGSEGV),
    ("loading", "as it was loaded", signal.SIGILL),
])
def test_a_crash_while_loading_names_the_file(weft: Weft, name: str, where: str,
                                              number: int) -> None:
    file = shutil.copy(SAMPLES / "crashing" / f"mca_coll_{name}.so", weft.scratch)
    tool, ranks = weft.info(env={PATH: weft.scratch}), job(weft, weft.scratch)
    assert tool.returncode != 0 and ranks.returncode != 0
    assert f"the component {file} crashed {where}" in tool.stderr
    assert f"the component {file} crashed {where}" in ranks.stderr
    assert signal.Signals(number).name in ranks.stderr or "Sanitizer" in ranks.stderr
    dodged = job(weft, weft.scratch, "--mca", "coll", f"^{name}", "--mca", "pml", "ob1")
    assert (dodged.returncode, dodged.stderr) == (0, "")


@needs_ucx
def test_a_network_btl_opens_under_another_and_takes_the_peers_that_it_declines(weft: Weft) -> None:
    assert "opened ucx" not in job(weft, UNRULY, "--mca", "btl_base_verbose", 1).stderr
    result = job(weft, UNRULY, "--explain", "--mca", "runtime_virtual_nodes", 2)
    assert result.returncode == 0
    assert "btl ucx (priority 30) reaches rank 1; shm does not leave" in result.stderr
    assert "unruly declined: it never does" in result.stderr


def test_the_users_path_is_searched_before_the_sites_and_not_in_its_place(weft: Weft) -> None:
    shutil.copytree(SOUND, weft.scratch / "site")
    shutil.copytree(UNRULY, weft.scratch / "site", dirs_exist_ok=True)
    weft.use_copy()
    setting = f"mca_base_component_path = {weft.scratch}/site\n"
    (weft.prefix / "etc" / "weft-mca-params.conf").write_text(setting)

    def folders(user: Word) -> list[Path | None]:
        found = {each["name"]: Path(each["file"]).parent
                 for each in weft.facts(env={PATH: user})["components"]}
        return [found.get("sample"), found.get("unruly")]

    assert folders(SOUND) == [SOUND, weft.scratch / "site"]
    assert folders("") == [None, None]
    (weft.prefix / "etc" / "weft-mca-params-override.conf").write_text(setting)
    assert folders(SOUND) == [weft.scratch / "site"] * 2


@pytest.mark.parametrize("entry", ["connect", "send"])
@pytest.mark.parametrize("status, reason, fault", [
    (16, "", "failed with error class 16 and gave no reason"),
    (-9, "", "gave the illegal status -9"),
    (5000, "it is odd", "gave the illegal status 5000 (last recorded: it is odd)"),
])
def test_a_btl_that_gives_no_reason_or_an_illegal_status_is_named(
        weft: Weft, entry: str, status: int, reason: str, fault: str) -> None:
    result = job(weft, UNRULY, "--mca", "btl_unruly_entry", entry, "--mca", "btl_unruly_status",
                 status, "--mca", "btl_unruly_reason", reason)
    assert result.returncode != 0
    assert f"the btl component unruly, in '{entry}', {fault}" in result.stderr


@pytest.mark.parametrize("framework, entry", [
    ("coll", "attach"), ("coll", "run"), ("coll", "plan"), ("io", "open"), ("osc", "create"),
    ("dpm", "open_port"), ("dt", "compile")])
def test_every_framework_names_such_a_component(weft: Weft, framework: str, entry: str) -> None:
    for status, fault in ((13, "failed with error class 13 and gave no reason"),
                          (-1, "gave the illegal status -1")):
        result = weft.mpirun("-n", 1, weft.program("first_use"), entry, env={
            PATH: SAMPLES / f"unruly_{framework}", "UNRULY_STATUS": status, "UNRULY_ENTRY": entry})
        assert result.returncode != 0
        assert f"the {framework} component unruly, in '{entry}', {fault}" in result.stderr


def test_a_completion_with_no_reason_names_its_component(weft: Weft) -> None:
    result = weft.mpirun("-n", 1, weft.program("first_use"), "plan", env={
        PATH: SAMPLES / "unruly_coll", "UNRULY_STATUS": 13, "UNRULY_ENTRY": "completion"})
    assert "coll component unruly, in a completion, failed with error class 13" in result.stderr
