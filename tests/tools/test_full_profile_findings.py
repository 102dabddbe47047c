"""The findings for more patterns of real jobs, with a planted delay and without."""

import pytest
from conftest import Weft
from test_profile_findings import check_blame, profile, site

pytestmark = pytest.mark.usefixtures("each_transport")


@pytest.mark.parametrize("pattern, late, waited_at, computed_before", [
    ("reduce", 0, "broadcast", "reduce"),
    ("grid", 7, "column", "row"),
    ("ring", 7, "token", "pass"),
    ("polled", 7, "poll", "first test"),
    ("master", 0, "task", "hand out"),
    ("master", 7, "task", "hand in"),
    ("lock", 7, "lock", "unlock"),
    ("fence", 7, "fence", "put")])
def test_a_planted_delay_is_found(
    weft: Weft, pattern: str, late: int, waited_at: str, computed_before: str
) -> None:
    check_blame(weft, pattern, late, waited_at, computed_before)


def test_the_screen_sets_the_time_between_polls_apart(weft: Weft) -> None:
    result, _ = profile(weft, 3, "polled", 2, 100)
    assert "% between polls\n" in result.stderr and "of the run polling with" in result.stderr


def test_no_one_is_blamed_when_ranks_are_late_in_turn(weft: Weft) -> None:
    result, findings = profile(weft, 6, "in_turn", 0, 80)
    assert (findings[0]["kind"], findings[0]["site"]["text"]) == ("no_one_late", site("in turn"))
    assert "waiting for" not in result.stderr


@pytest.mark.parametrize("pattern", ["allreduce", "reduce", "grid", "ring", "halo", "fence"])
def test_a_balanced_job_says_so(weft: Weft, pattern: str) -> None:
    result, findings = profile(weft, 6, pattern, -1, 200)
    assert findings[0]["kind"] == "balanced", result.stderr
