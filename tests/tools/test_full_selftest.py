"""weft_selftest as a whole, and on one defect after another."""

import re

import pytest
from conftest import SAMPLES, SOURCE, Weft, needs_ucx
from selftests import alter, entries, require_caught, selftest, verdicts

COLL_HEADER = SOURCE / "framework" / "include" / "weft" / "coll.h"
KINDS = re.findall(r"^  WEFT_COLL_([A-Z_]+),", COLL_HEADER.read_text(), re.MULTILINE)


@pytest.mark.usefixtures("each_transport")
@pytest.mark.parametrize("ranks", [2, 12])
def test_every_framework_passes_over_each_transport(weft: Weft, ranks: int) -> None:
    result = selftest(weft, "-n", ranks, timeout=500)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    assert set(verdicts(result).values()) <= {"passed", "passed in part"}


@pytest.mark.parametrize("component, change, check, words", [
    ("btl shm", "atomic ignores the width", "remote-atomics", "after each 'atomic' of 4 bytes"),
    ("btl shm", "put does nothing", "remote-access", "a put of 1 bytes at offset 0 is wrong"),
    ("btl shm", "fetch does nothing", "layouts", "pieces of 9001 bytes is wrong"),
    ("btl shm", "reserve misaligns", "layouts", "{}'s 'reserve' returned room that is not aligned"),
    ("btl shm", "arm hangs", "wake-up", "stopped, a rank was in {}'s 'arm'"),
    ("btl shm", "connect ends twice", "connections", "for an endpoint that is not pending"),
    ("btl shm", "connect never ends", "sizes", "stopped, {}'s 'connect' had answered WEFT_PENDING"),
    ("btl shm", "deregister_memory aborts", "registrations", "{}'s 'deregister_memory' crashed"),
    ("btl shm", "lists a nameless device", "devices", "a device lacks its size, name"),
    ("btl shm", "connects only once", "connections", "'connect' failed: stale"),
    ("btl shm", "disconnect drops frames", "connections", "frames did not come after"),
    ("btl shm", "keeps four bits of the kind", "connections", "of kind 16 came as kind 0"),
    ("btl shm", "get never completes", "remote-access", "stopped, {}'s 'get' had answered WEFT"),
    ("btl shm", "get completes at once", "remote-access", "its completion before it returned"),
    ("btl shm", "get completes after WEFT_OK", "remote-access", "did not answer WEFT_PENDING"),
    ("btl shm", "close crashes", "order", "{}'s 'component.close' crashed"),
    ("btl shm", "keeps a registration", "registrations", "{} never returned a registration"),
    ("btl shm", "releases what it does not hold", "sizes", "{}'s 'send' released a hold that"),
    ("coll basic", "sends below its tags", "plans", "outside its own range of"),
    ("coll basic", "run throws a number", "plans", "{}'s 'run' let an exception escape"),
    pytest.param("coll basic", "barrier lacks its last step", "across-nodes",
                 "a blocking barrier was over before rank", marks=needs_ucx),
    ("coll basic", "discard crashes", "plans", "{}'s 'discard' crashed with SIGSEGV"),
    ("coll basic", "takes every operation for commutative", "operations", "does not keep the"),
    ("coll basic", "takes a hint that it does not know", "coll-hints", "is reported as in use"),
    ("dpm socket", "close_port does nothing", "ports", "stopped, a rank was in {}'s 'accept'"),
    ("dpm socket", "spawn starts only the first program", "spawn", "is wrong after spawning"),
    ("dpm socket", "join fails silently", "join", "{}'s 'join' answered the error 16 and gave no"),
    ("dt engine", "pack ignores the offset", "type-walks", "packed wrongly in fragments"),
    ("dt engine", "count_runs counts one", "type-walks", "'count_runs' counts too few"),
    ("dt engine", "copy does nothing", "type-walks", "a copy between two types is wrong"),
    ("dt engine", "kernel does nothing for xor", "reductions", "the bitwise xor of"),
    ("io posix", "ignores the displacement", "file-views", "write of pieces of 7 bytes is wrong"),
    ("io posix", "start_write does nothing", "file-requests", "under way together is wrong"),
    ("io posix", "fails on a bad hint", "file-hints", "dislikes a hint"),
    ("io posix", "counts below zero", "file-sizes", "io_posix_level has fallen below zero"),
    ("io posix", "read ignores the end", "file-access", "passes the end of the file is wrong"),
    ("io posix", "close_and_remove only closes", "file-names", "a file is still there"),
    ("io posix", "write cuts the position", "file-large", "write at offset 429496"),
    ("io posix", "read cuts the displacement", "file-large", "read at offset 429496"),
    ("io posix", "get_size cuts the size", "file-large", "after opening, and not 429496"),
    ("io posix", "set_size cuts the size", "file-large", "has 1073741824 bytes after growing"),
    ("osc rdma", "has no locks", "rma-epochs", "under an exclusive lock add up to"),
    ("osc rdma", "fence does nothing", "rma-epochs", "had not arrived after a fence"),
    ("osc rdma", "update ignores the comparison", "rma-atomicity", "a compare-and-swap found"),
])
def test_a_defect_is_caught_and_named(weft: Weft, component: str, change: str, check: str,
                                      words: str) -> None:
    require_caught(weft, component, change, check, words)


@pytest.mark.parametrize("words, status", [((), 0), (("--strict",), 1)])
def test_what_a_component_declines_is_told(weft: Weft, words: tuple[str, ...], status: int) -> None:
    alter(weft, "btl shm", "offer declines")
    result = selftest(weft, "--mca", "btl", "shm", "--only", "btl", *words)
    assert (result.returncode, verdicts(result)) == (status, {"btl shm": "passed in part"})
    assert " ".join(entries(result, "btl shm", "NOT REACHED")) == (
        "fetch withdraw ('offer' declined every time)")
    assert entries(result, "btl shm", "only declined") == ["offer"]


def test_a_btl_whose_connections_take_time_passes(weft: Weft) -> None:
    weft.environment["SLOW_BTL"] = "5"
    result = selftest(weft, "--mca", "mca_base_component_path", SAMPLES.parent / "transports",
                      "--mca", "btl", "socket", "--only", "btl")
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    assert {"connect", "list_devices"} <= set(entries(result, "btl socket"))


def test_a_component_built_for_1_0_passes(weft: Weft) -> None:
    result = selftest(weft, "--mca", "mca_base_component_path",
                      SAMPLES.parent / "stacking" / "io_plain", "--only", "file-sizes")
    assert (result.returncode, verdicts(result)["io plain"]) == (0, "passed"), result.stdout
    assert "reserve" in entries(result, "io plain")


def test_an_io_that_was_asked_for_must_take_the_files(weft: Weft) -> None:
    alter(weft, "io posix", "declines every file")
    result = selftest(weft, "--mca", "io", "posix", "--only", "io")
    assert (result.returncode, verdicts(result)) == (1, {"io posix": "FAILED"})
    assert "it is not Lustre" in result.stdout


@pytest.mark.parametrize("fault, check, verdict, words", [
    ("lose", "sizes", "FAILED (hung)", "waits in MPI_Sendrecv"),
    ("reorder", "order", "FAILED", "was due"),
])
def test_a_transport_that_seldom_fails_is_caught(weft: Weft, fault: str, check: str, verdict: str,
                                                 words: str) -> None:
    weft.environment["BROKEN_BTL"] = fault
    result = selftest(weft, "--mca", "mca_base_component_path", SAMPLES / "broken_btl",
                      "--mca", "btl", "socket", "--timeout", 6, "--only", check)
    assert result.returncode == 1 and verdict in result.stdout and words in result.stderr


def test_a_collective_that_does_nothing_is_caught(weft: Weft) -> None:
    assert len(KINDS) >= 15
    for number, kind in enumerate(KINDS):
        weft.environment["BROKEN_COLL"] = str(number)
        result = selftest(weft, "--mca", "mca_base_component_path", SAMPLES / "broken_coll",
                          "--mca", "coll", "relay,basic", "--timeout", 10, "--only", "collectives")
        assert verdicts(result)["coll relay"] == "FAILED", kind


@pytest.mark.parametrize("kind", sorted(set(KINDS) - {"SCAN", "EXSCAN", "NEIGHBORS"}))
def test_a_collective_that_does_nothing_between_groups_is_caught(weft: Weft, kind: str) -> None:
    require_caught(weft, "coll basic", f"between groups, skips kind {KINDS.index(kind)}",
                   "between-groups", f"blocking {kind.lower().replace('_', '-')} between groups")


@pytest.mark.parametrize("check, spoiled", [("plans", "coll basic"), ("place", "core")])
@pytest.mark.parametrize("change", [
    "attach gives no module", "attach fails", "attach fails silently", "attach crashes",
])
def test_a_fault_in_the_checks_of_another_is_charged_to_its_author(weft: Weft, change: str,
                                                                   check: str,
                                                                   spoiled: str) -> None:
    alter(weft, "coll shm", change)
    result = selftest(weft, "--only", check)
    assert verdicts(result) == {spoiled: "not tested", "coll shm": "FAILED"}
    assert result.returncode == 1 and "coll shm spoiled its checks" in result.stdout


def test_an_io_must_close_the_file_that_it_handed_on(weft: Weft) -> None:
    alter(weft, "io tally", "forgets the file below", SAMPLES.parent / "stacking" / "io_tally")
    result = selftest(weft, "--only", "file-sizes")
    assert verdicts(result) == {"io posix": "passed", "io tally": "FAILED"}
    assert "io tally never closed a file that it had from 'open_next'" in result.stderr


@pytest.mark.parametrize("only, verdict", [("io", "passed in part"), ("file-large", "not tested")])
def test_large_files_are_skipped_under_a_limit(weft: Weft, only: str, verdict: str) -> None:
    result = weft.run("prlimit", f"--fsize={1 << 30}", weft.tool("weft_selftest"),
                      "--folder", weft.scratch, "--timeout", 60, "--only", only)
    assert (result.returncode, verdicts(result)) == (0, {"io posix": verdict}), result.stderr
    assert "'ulimit -f' is below 5 GiB" in result.stdout and "skipped: file-large" in result.stdout
