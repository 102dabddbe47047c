"""Components that build on others: an io over the next io, and a coll over its two levels."""

import re
from collections import Counter

import pytest
from conftest import BUILD, Result, Weft, Word, needs_ucx

STACKED = BUILD / "tests" / "tools" / "stacking"


def loading(*names: str) -> tuple[str, ...]:
    return "--mca", "mca_base_component_path", ":".join(str(STACKED / name) for name in names)


def use_files(weft: Weft, ranks: int, *options: Word) -> Result:
    weft.write("elsewhere/old", "")
    result = weft.mpirun("-n", ranks, *options, weft.program("stacking"), "files", timeout=100)
    assert result.returncode == 0, result.stderr
    assert (weft.scratch / "data").read_text() == "abcdefghijkl"[:ranks] * 5
    assert not (weft.scratch / "temporary").exists()
    assert not (weft.scratch / "elsewhere" / "old").exists()
    return result


def tallies(result: Result) -> Counter[str]:
    return Counter(re.findall(r"tally of (.*)", result.stderr))


def test_an_io_hands_on_accesses_hints_and_deletion(weft: Weft) -> None:
    result = use_files(weft, 12, "--explain", *loading("io_tally"))
    assert "io posix (priority 10) serves 'data' for tally" in result.stderr
    assert tallies(result) == {
        "third: 5 bytes in 1 reads, 5 bytes in 2 writes, 2 overlapped": 12,
        "temporary: 0 bytes in 0 reads, 0 bytes in 0 writes, 0 overlapped": 12,
        "the old one: deleted": 1}
    assert result.stdout.splitlines() == [
        "open tally_label=first", "open io_posix_overlap=1048576",
        "set_info tally_label=second", "set_info io_posix_overlap=1",
        "set_view tally_label=third", "set_view io_posix_overlap=1"]


def test_the_core_stands_in_for_what_an_io_of_1_0_lacks(weft: Weft) -> None:
    result = use_files(weft, 3, "--explain", *loading("io_tally", "io_plain"))
    assert "io plain (priority 20) serves 'data' for tally" in result.stderr
    assert tallies(result)["third: 5 bytes in 1 reads, 5 bytes in 2 writes, 0 overlapped"] == 3
    assert "io_posix_overlap" not in result.stdout


def test_an_io_of_1_0_serves_nonblocking_calls_and_takes_no_hints(weft: Weft) -> None:
    assert use_files(weft, 3, *loading("io_plain")).stdout == ""


def test_what_an_io_takes_is_forgotten_when_it_declines(weft: Weft) -> None:
    result = use_files(weft, 2, *loading("io_tally", "io_picky"))
    assert "open tally_label=first" in result.stdout and "striping_factor" not in result.stdout


def test_an_io_with_none_below_it_is_named(weft: Weft) -> None:
    result = weft.mpirun("-n", 2, *loading("io_tally", "io_picky"), "--mca", "io", "tally,picky",
                         weft.program("stacking"), "files")
    assert result.returncode != 0
    assert "with a lower priority than tally: picky declined: it has no stripes" in result.stderr


def test_the_file_suite_passes_through_an_io_that_watches(weft: Weft) -> None:
    result = weft.mpirun("-n", 2, *loading("io_tally"), BUILD / "tests/mpi/file/test_file",
                         "--gtest_filter=-Threads.*:*Memory.*:Computing.*:VerySlowWrite.*",
                         timeout=200)
    assert result.returncode == 0, result.stdout + result.stderr
    assert any(not line.endswith(" 0 overlapped") for line in tallies(result))


def use_levels(weft: Weft, ranks: int, nodes: int, *arguments: Word) -> Result:
    result = weft.mpirun("-n", ranks, "--explain", *loading("coll_levels", "coll_witness"),
                         "--mca", "runtime_virtual_nodes", nodes, "--mca", "coll_base_verbose", 2,
                         weft.program("stacking"), *arguments, timeout=200)
    assert result.returncode == 0, result.stderr
    return result


def witnessed(result: Result, rank: int, event: str) -> list[list[int]]:
    lines = [line.split() for line in result.stdout.splitlines()]
    return sorted([int(word) for word in words[2:]]
                  for words in lines if words[:2] == [str(rank), event])


@needs_ucx
def test_levels_follow_uneven_nodes_and_shuffled_ranks_and_end_with_their_parent(
        weft: Weft) -> None:
    order = [9, 4, 14, 0, 11, 5, 12, 2, 1, 8, 13, 10]
    result = use_levels(weft, 15, 4, "shuffled", *order)
    nodes = [[9, 5, 1, 13], [4, 0, 12, 8], [14, 2, 10], [11]]
    leaders = [9, 4, 14, 11]
    for rank in order:
        expected = [order, *(group for group in [*nodes, leaders] if rank in group)]
        assert witnessed(result, rank, "attach") == sorted(expected)
        assert witnessed(result, rank, "detach") == sorted(expected)
    assert result.stderr.count("levels runs a barrier") == 12 * 12
    assert result.stderr.count("levels runs a broadcast") == 12 * 24
    assert "levels declines: its ranks are on one node; shm (priority 50) serves" in result.stderr
    assert "levels declines: no two of its ranks share a node" in result.stderr


@needs_ucx
@pytest.mark.parametrize("order", [[2, 0], [1, 0]])
def test_there_are_no_levels_where_they_would_gain_nothing(weft: Weft, order: list[int]) -> None:
    result = use_levels(weft, 3, 2, "shuffled", *order)
    assert witnessed(result, 0, "attach") == [order] and "levels runs" not in result.stderr


@needs_ucx
def test_one_rank_makes_its_levels_without_the_others(weft: Weft) -> None:
    result = use_levels(weft, 4, 2, "alone")
    assert result.stderr.count("levels runs a barrier") == 4 * 2
