"""Sorting batches by how far apart the two cores were while they ran."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from statistics import median

from records import Batch

NEAR, FAR, ANY = "near", "far", "any"
SPREAD = 1.4  # Hand-offs at one distance lie within this factor of its usual time.
FEWEST = 10  # It takes this many batches, and one in 200, to show a second distance.


def commonest(times: list[float]) -> list[float]:
    """The largest cluster in a sorted list."""
    spans = [(bisect_left(times, time / SPREAD), bisect_right(times, time * SPREAD))
             for time in times]
    start, end = max(spans, key=lambda span: span[1] - span[0], default=(0, 0))
    return times[start:end]


def find_distances(batches: Iterable[Batch]) -> dict[str, float]:
    """The usual hand-off times, by name. Where there is only one, it counts as near."""
    times = sorted(batch.after for batch in batches
                   if 0 < batch.before / SPREAD < batch.after < batch.before * SPREAD)
    if not times:
        return {}
    first = median(commonest(times))
    others = commonest([time for time in times if not 1 / SPREAD**2 < time / first < SPREAD**2])
    if len(others) < max(FEWEST, len(times) / 200):
        return {NEAR: first}
    return dict(zip((NEAR, FAR), sorted((first, median(others)))))


def distance_of(batch: Batch, distances: dict[str, float]) -> str | None:
    """None if the cores moved during the batch, or were at neither distance."""
    if batch.before == 0:
        return ANY
    for name, usual in distances.items():
        if all(1 / SPREAD < time / usual < SPREAD for time in (batch.before, batch.after)):
            return name
    return None
