"""Sorting batches by how far apart the two cores were while they ran."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from statistics import median

from records import Batch

NEAR, FAR, ANY = "near", "far", "any"
SPREAD = 1.65  # Hand-offs at one distance lie within this factor of its usual time.
APART = 2.2  # The least factor between two distances.
FEWEST = 10  # It takes this many batches, and one in 200, to show a second distance.


def alike(one: float, other: float) -> bool:
    return one / SPREAD <= other <= one * SPREAD


def commonest(times: list[float]) -> list[float]:
    """The largest cluster in a sorted list."""
    spans = [(bisect_left(times, time / SPREAD), bisect_right(times, time * SPREAD))
             for time in times]
    start, end = max(spans, key=lambda span: span[1] - span[0], default=(0, 0))
    return times[start:end]


def find_distances(batches: Iterable[Batch]) -> dict[str, float]:
    """Usual hand-off times by name. One alone might be near or far, so its time names it."""
    times = sorted(each.after for each in batches if each.after and alike(each.before, each.after))
    if not times:
        return {}
    first = median(commonest(times))
    others = commonest([time for time in times if not 1 / APART < time / first < APART])
    if len(others) < max(FEWEST, len(times) / 200):
        return {f"at {first:.0f} ns": first}
    return dict(zip((NEAR, FAR), sorted((first, median(others)))))


def distance_of(batch: Batch, distances: dict[str, float]) -> str | None:
    """None if the cores moved during the batch, or were at neither distance."""
    if batch.before == 0:
        return ANY
    before, after = ([name for name, usual in distances.items() if alike(time, usual)]
                     for time in (batch.before, batch.after))
    return before[0] if before == after and len(before) == 1 else None
