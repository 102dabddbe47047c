#!/usr/bin/env python3
"""Times Weft and its peers, which take turns at each row, and prints Markdown tables of nanoseconds
with Weft's ratio to the fastest peer. Batches are compared only with those that had the two cores
at the same distance. A ratio that misses its bar is bold."""

import argparse
import re
import signal
import subprocess
import sys
import time
from dataclasses import replace
from itertools import groupby, takewhile
from math import inf
from pathlib import Path

from jobs import JobFailed, RowServer
from libraries import CPUS, Layout, Library, find_libraries
from programs import PROGRAM_ROWS, measure_program
from records import WEFT, Batch, Record, Row, append, load
from report import add_report_options, report
from turns import Turns

# The layout of each group's jobs. Those with none are whole programs.
GROUPS: dict[str, Layout | None] = {
    **dict.fromkeys(["messages", "matching", "local", "collectives", "datatypes", "windows",
                     "files", "growth", "sweep"], Layout()),
    "threads": Layout(threads=True), "tcp": Layout(tcp=True), "tcp_growth": Layout(tcp=True),
    "rate": Layout(1, threads=True), "crowded": Layout(8), "crowded_files": Layout(4),
    "spawn": Layout(1, spawns=True), "start": None, "programs": None, "idle": None,
    "machine": Layout(CPUS, whole_machine=True),
}
# Groups that repeat the rows of others in another layout.
REPEATS = {"tcp": "^(messages|collectives)/", "tcp_growth": "^growth/queued_sends",
           "machine": "^collectives/"}
BAR_OF_REPEATS = 1.05
ONLY_IF_NAMED = ("sweep", "machine")
QUICK_ROW = "local/rank_and_size"


def list_rows(weft: Library) -> dict[Row, str]:
    """Every row, in the order of the groups, and its name in the benchmark program."""
    listing = subprocess.run([weft.folder / "rows", "--list"], env=weft.environment(Layout()),
                             check=True, text=True, stdout=subprocess.PIPE).stdout
    rows = dict.fromkeys(PROGRAM_ROWS, "")
    for path, bar, description in (line.split("\t") for line in listing.splitlines()):
        group, name = path.split("/")
        row = Row(group, name, float(bar), description)
        rows[row] = path
        rows |= {replace(row, group=other, bar=BAR_OF_REPEATS): path
                 for other, pattern in REPEATS.items() if re.search(pattern, path)}
    return dict(sorted(rows.items(), key=lambda item: list(GROUPS).index(item[0].group)))


class Comparison:
    def __init__(self, libraries: list[Library], rows: dict[Row, str],
                 options: argparse.Namespace) -> None:
        self.libraries = libraries
        self.rows = rows
        self.options = options
        self.deadline = time.monotonic() + options.seconds
        self.servers: dict[str, RowServer] = {}
        self.latest_probe = (-inf, 0.0)  # When it was, and the time of a hand-off.
        self.turns = Turns()
        self.resumed = bool(options.resume and options.save.exists())
        for record in load(options.save) if self.resumed else []:
            self.turns.add(record)

    def run_round(self, number: int) -> None:
        """Each round has new jobs, as a job's speed depends on where its memory happens to lie."""
        first = number % len(self.libraries)
        in_turn = self.libraries[first:] + self.libraries[:first]
        for layout, rows in groupby(self.rows, lambda row: GROUPS[row.group]):
            try:
                for row in takewhile(lambda _: time.monotonic() < self.deadline, rows):
                    hand_off = self.present_hand_off(layout)
                    self.run_row(row, layout, [
                        library for library in in_turn if library.takes_part(layout or Layout())
                        and self.turns.is_due(library.name, row, number, hand_off)])
            finally:
                self.end_servers(list(self.servers))

    def present_hand_off(self, layout: Layout | None) -> float:
        """Only a resumed run needs it: in any other, every round is new at every distance."""
        if not (self.resumed and layout and layout.ranks == 2):
            return 0
        if time.monotonic() > self.latest_probe[0] + 0.1:
            self.start_servers(layout, self.libraries[:1])
            batch, = self.servers[WEFT].measure(QUICK_ROW, 1, self.options.timeout)
            self.latest_probe = (time.monotonic(), batch.after)
        return self.latest_probe[1]

    def run_row(self, row: Row, layout: Layout | None, libraries: list[Library]) -> None:
        if layout:
            self.start_servers(layout, libraries)
        for library in libraries:
            try:
                record = Record(library.name, row, self.measure(library, row))
            except JobFailed as failure:
                record = Record(library.name, row, [], str(failure))
                self.end_servers([library.name] if layout else [])
            self.turns.add(record)
            if self.options.save:
                append(self.options.save, record)

    def measure(self, library: Library, row: Row) -> list[Batch]:
        batches, timeout = self.options.batches, self.options.timeout
        if row in PROGRAM_ROWS:
            return measure_program(library, row, batches, timeout)
        return self.servers[library.name].measure(self.rows[row], batches, timeout)

    def start_servers(self, layout: Layout, libraries: list[Library]) -> None:
        """Starts those that are missing, and waits, so that none starts while another is timed."""
        missing = [library for library in libraries if library.name not in self.servers]
        for library in missing:
            self.servers[library.name] = RowServer(library, layout)
        for library in missing:
            self.servers[library.name].wait_until_ready()

    def end_servers(self, names: list[str]) -> None:
        servers = [self.servers.pop(name) for name in names]
        for server in servers:
            server.dismiss()
        deadline = time.monotonic() + 1
        for server in servers:
            server.ends_within(max(0, deadline - time.monotonic()))
            server.end()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weft", type=Path, help="Weft's build folder or installation")
    parser.add_argument("--peer", type=Path, action="append", default=[], metavar="PREFIX",
                        help="an installation of Open MPI, MPICH, MVAPICH, Intel MPI or another "
                        "Weft; Debian's libraries are found unaided")
    parser.add_argument("--only-peers", default="", metavar="REGEX",
                        help="leave out the peers with other names")
    parser.add_argument("--group", action="append", choices=GROUPS, metavar="GROUP",
                        help=f"{', '.join(GROUPS)}; default: all but sweep and machine")
    parser.add_argument("--list", action="store_true", help="name the rows, and run none")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--batches", type=int, default=7, help="of a row in each round")
    parser.add_argument("--timeout", type=int, default=15, metavar="SECONDS",
                        help="after which a library counts as hung in a row")
    parser.add_argument("--programs", type=Path, metavar="FOLDER",
                        help="where to build the benchmarks; default: WEFT/comparison")
    parser.add_argument("--save", type=Path, metavar="FILE",
                        help="append every batch to this file, for report.py")
    parser.add_argument("--resume", action="store_true", help="count the rounds in that file, and "
                        "run only those that are missing at the cores' present distance")
    parser.add_argument("--seconds", type=float, default=inf, help="start no row after this long")
    add_report_options(parser)
    options = parser.parse_args()
    if options.resume and not options.save:
        parser.error("--resume needs --save")
    return options


def main() -> None:
    options = parse_options()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))  # So the jobs are ended too.
    programs = (options.programs or options.weft / "comparison").resolve()
    weft, *peers = find_libraries(options.weft.resolve(), options.peer, programs)
    libraries = [weft, *(peer for peer in peers if re.search(options.only_peers, peer.name))]
    for library in libraries:
        library.build()
    groups = options.group or [group for group in GROUPS
                               if group not in ONLY_IF_NAMED or (group == "sweep" and options.plot)]
    rows = {row: path for row, path in list_rows(weft).items()
            if row.group in groups and re.search(options.rows, str(row))}
    if not rows:
        sys.exit("No row of these groups has such a name. --list names them.")
    if options.list:
        print("\n".join(f"{row}\t{row.bar:g}\t{row.description}" for row in rows))
        return
    comparison = Comparison(libraries, rows, options)
    earlier, begin = len(comparison.turns.records), time.monotonic()
    for number in range(options.rounds):
        comparison.run_round(number)
    print(f"{len(comparison.turns.records) - earlier} turns took {time.monotonic() - begin:.0f} s.",
          file=sys.stderr)
    records = [record for record in comparison.turns.records if record.row in rows]
    report(records, options)
    sys.exit(any(record.failure for record in records if record.library == WEFT))


if __name__ == "__main__":
    main()
