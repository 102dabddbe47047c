"""Which libraries still need a turn at a row, given all that is measured so far."""

from collections import defaultdict

from distances import alike
from records import WEFT, Record, Row
from verdicts import HOPELESS

SLOW_SECONDS = 0.2  # A turn that takes this long is worth saving.


class Turns:
    def __init__(self) -> None:
        self.records: list[Record] = []
        self.by_row: dict[Row, list[Record]] = defaultdict(list)

    def add(self, record: Record) -> None:
        self.records.append(record)
        self.by_row[record.row].append(record)

    def is_hopeless(self, peer: str, row: Row) -> bool:
        """Whether the row takes the peer long, and another peer is many times faster."""
        turns = [each for each in self.by_row[row] if each.batches and each.library != WEFT]
        own = [each for each in turns if each.library == peer]
        if not own or sum(batch.seconds for batch in own[-1].batches) < SLOW_SECONDS:
            return False
        quickest = min(batch.figure for each in own for batch in each.batches)
        return any(quickest > HOPELESS * batch.figure for each in turns for batch in each.batches)

    def is_due(self, library: str, row: Row, round_number: int, hand_off: float) -> bool:
        """Only turns at the present distance count, which `hand_off` gives. Rounds start at 0."""
        own = [each for each in self.by_row[row] if each.library == library]
        if any(each.failure or row.absolute for each in own) or self.is_hopeless(library, row):
            return False
        if row.group.endswith("growth") and any(
                self.is_hopeless(library, other) for other in self.fewer_than(row)):
            return False
        return round_number >= sum(
            any(alike(batch.before, hand_off) and alike(batch.after, hand_off)
                for batch in each.batches) for each in own)

    def fewer_than(self, row: Row) -> list[Row]:
        """The rows of growth that differ from this one only in having a lower count."""
        series, _, count = str(row).rpartition("_")
        return [other for other in self.by_row if str(other).rpartition("_")[0] == series
                and int(other.name.rpartition("_")[2]) < int(count)]
