"""A delay that is planted in one rank of a real job is found at its true call site."""

import json
from typing import Any

import pytest
from conftest import SOURCE, Result, Weft, Word, needs_ucx

LINES = (SOURCE / "tests" / "tools" / "programs" / "delayed.c").read_text().splitlines()
PLANTED = 0.4


def site(comment: str) -> str:
    [number] = [index + 1 for index, line in enumerate(LINES) if line.endswith(f"/* {comment} */")]
    return f"delayed.c:{number}"


def profile(weft: Weft, ranks: int, *arguments: Word, options: tuple[Word, ...] = ()
            ) -> tuple[Result, list[Any]]:
    result = weft.mpirun("-n", ranks, "--profile-output", "p", *options, weft.program("delayed"),
                         *arguments)
    return result, json.loads((weft.scratch / "p.json").read_text())["findings"]


def check_blame(weft: Weft, pattern: str, late: int, waited_at: str, computed_before: str) -> None:
    """A busy machine may add delays of its own, but none as long as the planted one."""
    result, findings = profile(weft, 12, pattern, late, 100)
    [finding] = [each for each in findings if each["late_seconds"] > 0.7 * PLANTED
                 and each["site"]["text"] == site(waited_at)]
    assert (finding["kind"], finding["late_ranks"]) == ("late_rank", [late]), result.stderr
    assert finding["late_site"]["text"] == site(computed_before)
    assert finding["late_seconds"] < 1.5 * PLANTED and result.returncode == 0


def test_the_screen_ends_with_the_late_rank_and_the_call(weft: Weft) -> None:
    result, findings = profile(weft, 8, "allreduce", 7, 100)
    share = round(100 * findings[0]["share"])
    assert (f"  * ranks 0-6 spent {share}% of the run in MPI_Allreduce at {site('allreduce')}, "
            "waiting for rank 7\n      rank 7 computed ") in result.stderr
    assert share > 25 and result.stdout == ""


@pytest.mark.parametrize("pattern, waited_at, computed_before", [
    ("reduce", "broadcast", "reduce"), ("halo", "halo", "post")])
def test_blame_passes_through_the_ranks_that_only_waited(
    weft: Weft, pattern: str, waited_at: str, computed_before: str
) -> None:
    check_blame(weft, pattern, 7, waited_at, computed_before)


def test_work_before_a_loop_of_polls_is_not_taken_for_waiting(weft: Weft) -> None:
    """In each step, the first test of one rank at least finds nothing."""
    result, findings = profile(weft, 2, "polled", -1, 50)
    assert findings[0]["kind"] == "balanced", result.stderr
    computing = result.stderr.partition("computing   least ")[2].split()
    assert computing[1] == "s" or float(computing[0]) >= 200


def test_an_aborted_job_says_where_each_rank_was(weft: Weft) -> None:
    result, _ = profile(weft, 3, "abort", 1, 300)
    assert result.returncode == 3 and "* rank 1 was cut short in MPI_Abort\n" in result.stderr
    assert f"* ranks 0,2 were cut short in MPI_Barrier at {site('stranded')}" in result.stderr
    assert f"in MPI_Barrier at {site('stranded')}, waiting for rank 1" in result.stderr


@needs_ucx
@pytest.mark.parametrize("setting, is_found", [
    (("btl", "ucx"), True), (("runtime_virtual_nodes", 2), False)])
def test_a_network_within_one_host_is_pointed_out(
    weft: Weft, setting: tuple[Word, Word], is_found: bool
) -> None:
    result, findings = profile(weft, 2, "ring", -1, 0, options=("--mca", *setting))
    assert "transports  ucx (" in result.stderr
    assert ("network_within_host" in [each["kind"] for each in findings]) == is_found
