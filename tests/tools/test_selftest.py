"""weft_selftest, on sound components and on broken ones. test_full_selftest.py has more defects."""

import re
import signal
import time

import pytest
from conftest import BUILD, SAMPLES, SOURCE, Weft, needs_ucx
from selftests import alter, entries, require_caught, selftest, verdicts

DECLINING_NOTHING = {
    "btl": ("--mca", "btl_ucx_remote_access", "always", "--mca", "btl_ucx_rendezvous", "always"),
    "io": ("--mca", "io_posix_overlap", "4k"),
}


def declared_entries(framework: str) -> set[str]:
    header = (SOURCE / "framework" / "include" / "weft" / f"{framework}.h").read_text()
    table = header.partition(f"typedef struct weft_{framework} {{")[2]
    return set(re.findall(r"^  \w[\w ]*\*? \(\*(\w+)\)\(", table, re.MULTILINE))


@pytest.mark.parametrize("framework", [
    pytest.param("btl", marks=needs_ucx), "coll", "dpm", "dt", "io", "osc",
])
def test_our_components_pass_and_together_reach_every_entry(weft: Weft, framework: str) -> None:
    result = selftest(weft, "--strict", "--only", framework, *DECLINING_NOTHING.get(framework, ()))
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    installed = [file.stem[4:].replace("_", " ", 1)
                 for file in (BUILD / "lib" / "weft").glob(f"mca_{framework}_*.so")]
    assert verdicts(result) == dict.fromkeys(installed, "passed")
    reached = {entry for component in installed for entry in entries(result, component)}
    assert len(declared_entries(framework)) >= 6
    assert declared_entries(framework) - reached == set()


@pytest.mark.parametrize("example, folder", [
    ("coll census", "components/coll_census"),
    pytest.param("coll levels", "stacking/coll_levels", marks=needs_ucx),
    ("io tally", "stacking/io_tally"),
])
def test_an_example_passes_with_every_entry_called(weft: Weft, example: str, folder: str) -> None:
    """test_vendor_kit.py has the other examples."""
    framework = example.split()[0]
    chosen = ("--mca", "coll", f"{example.split()[1]},basic") if framework == "coll" else ()
    result = selftest(weft, "--mca", "mca_base_component_path", SAMPLES.parent / folder, *chosen,
                      "--only", framework, *DECLINING_NOTHING.get(framework, ()))
    assert result.returncode == 0, result.stdout + result.stderr
    # The census only watches, and declines every call.
    assert verdicts(result)[example] == ("passed in part" if "census" in example else "passed")
    assert entries(result, example, "NOT REACHED") == []


@pytest.mark.parametrize("folder", ["", "io_tally"])
def test_the_cores_services_pass_with_one_io_and_with_two(weft: Weft, folder: str) -> None:
    if folder:
        weft.environment["WEFT_MCA_mca_base_component_path"] = str(
            SAMPLES.parent / "stacking" / folder)
    result = selftest(weft, "--only", "core")
    assert (result.returncode, verdicts(result)) == (0, {"core": "passed"}), result.stderr
    assert "cannot finalize" not in result.stderr


@pytest.mark.parametrize("component, change, check, words", [
    ("btl shm", "atomic aborts", "remote-atomics", "{}'s 'atomic' crashed with SIGABRT"),
    ("btl shm", "keeps frames", "delivery", "must call 'hold_endpoint'"),
    ("btl shm", "send answers pending", "sizes", "{}'s 'send' answered with the illegal status"),
    ("btl shm", "send fails silently", "sizes", "{}'s 'send' answered the error 16 and gave no"),
    ("btl shm", "send delivers", "sizes", "{}'s 'send' delivered a frame, and only 'progress'"),
    ("btl shm", "get completes twice", "remote-access", "{}'s 'get' had its completion called tw"),
    ("btl shm", "returns a registration twice", "registrations", "{}'s 'offer' returned a regis"),
    ("coll basic", "sends above its tags", "plans", "{}'s 'run' sent with the tag"),
    ("coll basic", "start does nothing", "plans", "under way together is wrong"),
    ("dpm socket", "unpublish does nothing", "names", "looking up a name that was withdrawn"),
    ("dt engine", "check accepts anything", "type-walks", "'check' accepts the plan of another"),
    ("io posix", "reserve shrinks", "file-sizes", "has 100 bytes after reserving less"),
    ("osc rdma", "detach crashes", "rma-epochs", "{}'s 'detach' crashed with SIGSEGV"),
])
def test_a_defect_is_caught_and_named(weft: Weft, component: str, change: str, check: str,
                                      words: str) -> None:
    require_caught(weft, component, change, check, words)


@pytest.mark.parametrize("change, check", [
    ("keeps frames and holds the endpoint", "delivery"),
    ("keeps frames and holds all output", "delivery"),
    ("get completes later", "remote-access"),
    ("connect ends later", "connections"),
])
def test_a_btl_may_finish_its_work_later(weft: Weft, change: str, check: str) -> None:
    alter(weft, "btl shm", change)
    result = selftest(weft, "--mca", "btl", "shm", "--only", check)
    assert (result.returncode, result.stderr, verdicts(result)) == (0, "", {"btl shm": "passed"})


def test_an_entry_that_is_never_reached_fails(weft: Weft) -> None:
    alter(weft, "coll shm", "has plan, but no module offers it")
    result = selftest(weft, "--mca", "btl", "shm", "--only", "coll")
    assert (result.returncode, verdicts(result)["coll shm"]) == (1, "FAILED")
    assert entries(result, "coll shm", "NOT REACHED")[:3] == ["plan", "start", "discard"]


@pytest.mark.parametrize("change, words, status, verdict, reason", [
    ("open fails on one rank", (), 1, "FAILED", "the NIC is down"),
    ("open declines", (), 0, "not tested", "there is no such hardware"),
    ("open declines", ("--strict",), 1, "not tested", "there is no such hardware"),
    ("open declines", ("--mca", "osc", "sm,rdma"), 1, "FAILED", "there is no such hardware"),
    ("open declines", ("--mca", "osc_sm_priority", 200), 1, "FAILED", "there is no such hardware"),
])
def test_another_component_cannot_stand_in(weft: Weft, change: str, words: tuple[str, ...],
                                           status: int, verdict: str, reason: str) -> None:
    alter(weft, "osc sm", change)
    result = selftest(weft, "--only", "rma-epochs", *words)
    assert (result.returncode, verdicts(result)["osc sm"]) == (status, verdict)
    assert reason in result.stdout


def test_only_the_guilty_component_fails(weft: Weft) -> None:
    alter(weft, "coll shm", "open throws")
    result = selftest(weft, "--only", "plans")
    assert verdicts(result) == {"coll basic": "not tested", "coll hierarchy": "not tested",
                                "coll shm": "FAILED"}
    assert "coll shm's 'component.open' let an exception escape: no licence" in result.stderr


def test_a_file_that_does_not_load_fails_although_another_copy_does(weft: Weft) -> None:
    file = weft.write("broken/mca_dt_engine.so", "")
    result = selftest(weft, "--mca", "mca_base_component_path", file.parent, "--only", "dt")
    assert (result.returncode, verdicts(result)) == (1, {"dt engine": "FAILED"})
    assert str(file) in result.stdout


def test_a_transport_that_damages_a_frame_is_caught(weft: Weft) -> None:
    weft.environment["BROKEN_BTL"] = "corrupt"
    result = selftest(weft, "--mca", "mca_base_component_path", SAMPLES / "broken_btl",
                      "-mca", "btl", "socket", "--only", "sizes", "pack-kernels")
    assert verdicts(result) == {"btl socket": "FAILED", "dt engine": "passed"}
    assert result.returncode == 1 and "of a message of" in result.stderr


@pytest.mark.parametrize("interrupted", [False, True])
def test_files_go_in_a_folder_that_is_removed(weft: Weft, interrupted: bool) -> None:
    disk = weft.scratch / "disk"
    disk.mkdir()
    process = weft.start(weft.tool("weft_selftest"), "--folder", "disk", "--timeout", 60,
                         "--only", "file-access")
    while not any(disk.glob("*/file")):
        assert process.poll() is None
        time.sleep(0.002)
    if interrupted:
        process.terminate()
    process.communicate(timeout=100)
    assert (process.returncode, list(disk.iterdir())) == (-signal.SIGTERM * interrupted, [])


def test_a_wrong_parameter_is_told_once(weft: Weft) -> None:
    result = selftest(weft, "--mca", "btl", "pigeon")
    assert (result.returncode, result.stdout, result.stderr.count("unknown")) == (2, "", 1)
