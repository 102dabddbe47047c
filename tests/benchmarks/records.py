"""What a run measures, and the files that keep it: one record on each line, as JSON."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

WEFT = "Weft"


@dataclass(frozen=True)
class Row:
    group: str
    name: str
    bar: float  # The highest ratio to the fastest peer that holds.
    description: str
    absolute: bool = False  # The bar limits Weft's own figure instead.

    def __str__(self) -> str:
        return f"{self.group}/{self.name}"


class Batch(NamedTuple):
    figure: float  # Nanoseconds for each operation, unless the row says otherwise.
    seconds: float  # How long the batch took.
    before: float = 0  # Nanoseconds for a cache line's hand-off. 0: the row has no distance.
    after: float = 0


@dataclass
class Record:
    """One library's turn at one row."""
    library: str
    row: Row
    batches: list[Batch]
    failure: str = ""


def append(path: Path, record: Record) -> None:
    with path.open("a") as file:
        print(json.dumps(asdict(record)), file=file)


def load(path: Path) -> list[Record]:
    return [Record(each["library"], Row(**each["row"]),
                   [Batch(*batch) for batch in each["batches"]], each["failure"])
            for each in map(json.loads, path.read_text().splitlines())]
