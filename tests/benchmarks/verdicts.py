"""From batches to conclusions: medians, ratios, which bars hold, and dips in a sweep."""

from collections import defaultdict
from dataclasses import dataclass, field
from math import inf
from statistics import median, quantiles
from typing import NamedTuple

from distances import distance_of
from records import WEFT, Batch, Record, Row

# A median needs this many batches, or this many seconds in fewer.
ENOUGH_BATCHES = 5
ENOUGH_SECONDS = 0.1
CONTENDER = 1.5  # A peer this close to the fastest at one distance may lead at the other.
HOPELESS = 5  # No change of distance makes up for this factor.
NOISE = 1.15
UNITS = {"KiB": 1 << 10, "MiB": 1 << 20, "B": 1, "": 1}


class Figure(NamedTuple):
    median: float
    low: float  # The quartiles.
    high: float


class Verdict(NamedTuple):
    peer: str  # The fastest.
    ratio: float
    holds: bool


@dataclass
class Result:
    """All that is known of a row."""
    row: Row
    figures: dict[str, dict[str, Figure]] = field(default_factory=dict)  # By distance and library.
    failures: dict[str, str] = field(default_factory=dict)
    quickest: dict[str, float] = field(default_factory=dict)  # Each one's batch, at any distance.

    def time(self, distance: str, library: str) -> float | None:
        figure = self.figures.get(distance, {}).get(library)
        return figure.median if figure else None

    def peer_times(self, distance: str) -> dict[str, float]:
        return {library: figure.median for library, figure in self.figures.get(distance, {}).items()
                if library != WEFT}

    def is_outclassed(self, peer: str) -> bool:
        """Whether some distance shows that the peer is far from the fastest."""
        return any(times[peer] > CONTENDER * min(times.values()) if peer in times
                   else self.quickest[peer] > HOPELESS * min(times.values())
                   for times in map(self.peer_times, self.figures) if times)

    def verdict(self, distance: str) -> Verdict | None:
        """A miss against some peers is a miss, but holding takes all that might be the fastest."""
        own, peers = self.time(distance, WEFT), self.peer_times(distance)
        if own is None or not peers:
            return None
        fastest = min(peers, key=lambda peer: peers[peer])
        ratio = own / peers[fastest] if peers[fastest] else 1.0
        if self.row.absolute:
            return Verdict(fastest, ratio, own <= self.row.bar)
        holds = round(ratio, 2) <= self.row.bar
        if holds and not all(map(self.is_outclassed, self.quickest.keys() - {WEFT, *peers})):
            return None
        return Verdict(fastest, ratio, holds)

    def verdicts(self) -> dict[str, Verdict]:
        return {distance: verdict for distance in self.figures
                if (verdict := self.verdict(distance))}

    def misses(self) -> bool:
        return WEFT in self.failures or not all(each.holds for each in self.verdicts().values())


def figure_of(batches: list[Batch]) -> Figure | None:
    if len(batches) < ENOUGH_BATCHES and sum(batch.seconds for batch in batches) < ENOUGH_SECONDS:
        return None
    values = [batch.figure for batch in batches]
    low, _, high = quantiles(values, method="inclusive") if len(values) > 1 else values * 3
    return Figure(median(values), low, high)


def summarize(records: list[Record], distances: dict[str, float]) -> list[Result]:
    """A library that failed in a row has no figures in it, even from its other rounds."""
    results = {record.row: Result(record.row) for record in records}
    sorted_batches: dict[tuple[Row, str, str], list[Batch]] = defaultdict(list)
    for record in records:
        if record.failure:
            results[record.row].failures[record.library] = record.failure
    for record in records:
        if record.library not in results[record.row].failures:
            quickest = results[record.row].quickest
            for batch in record.batches:
                quickest[record.library] = min(batch.figure, quickest.get(record.library, inf))
                if distance := distance_of(batch, distances):
                    sorted_batches[record.row, distance, record.library].append(batch)
    for (row, distance, library), batches in sorted_batches.items():
        if figure := figure_of(batches):
            results[row].figures.setdefault(distance, {})[library] = figure
    return list(results.values())


def series_of(results: list[Result], distance: str, library: str) -> dict[str, dict[int, Figure]]:
    """Figures by series and size, for rows with names like "latency_32KiB" or "keyvals_1000"."""
    series: dict[str, dict[int, Figure]] = defaultdict(dict)
    for result in results:
        name, _, size = result.row.name.rpartition("_")
        number = size.rstrip("KMiB")
        if figure := result.figures.get(distance, {}).get(library):
            series[name][int(number) * UNITS[size[len(number):]]] = figure
    return {name: dict(sorted(figures.items())) for name, figures in series.items()}


def find_dips(figures: dict[int, Figure]) -> list[tuple[int, int]]:
    """Pairs of a size and a longer one that is quicker by more than noise: by 15%, and with no
    overlap of the quartiles. Each slow size is reported once, with the quickest after it."""
    dips = []
    for size, figure in figures.items():
        quicker = [(other.median, longer) for longer, other in figures.items() if longer > size
                   and other.median * NOISE < figure.median and other.high < figure.low]
        if quicker:
            dips.append((size, min(quicker)[1]))
    return dips
