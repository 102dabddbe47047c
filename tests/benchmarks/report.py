#!/usr/bin/env python3
"""Merges the batches that compare.py saved, and prints their tables in Markdown."""

import argparse
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from distances import ANY, FAR, NEAR, distance_of, find_distances
from records import WEFT, Record, load
from verdicts import Result, find_dips, series_of, summarize


def rounded(value: float | None) -> str:
    if value is None:
        return ""
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.1f}"


def print_table(heads: list[str], lines: Iterable[list[str]]) -> None:
    """A head that ends in a colon is over numbers. Short lines are filled up."""
    if lines := list(lines):
        print("| " + " | ".join(head.rstrip(":") for head in heads) + " |")
        print("|" + "".join("--:|" if head.endswith(":") else "---|" for head in heads))
        for cells in lines:
            print("| " + " | ".join(cells + [""] * (len(heads) - len(cells))) + " |")
        print()


def grouped(lines: list[tuple[Result, list[str]]]) -> Iterable[list[str]]:
    """Puts each row's name before its cells, and each group's name over its rows."""
    for group in dict.fromkeys(result.row.group for result, _ in lines):
        yield [f"**{group}**"]
        yield from ([result.row.name, *cells] for result, cells in lines
                    if result.row.group == group)


def time_cell(result: Result, distance: str, library: str) -> str:
    return "failed" if library in result.failures else rounded(result.time(distance, library))


def ratio_cell(result: Result, distance: str) -> str:
    if verdict := result.verdict(distance):
        return f"{verdict.ratio:.2f}" if verdict.holds else f"**{verdict.ratio:.2f}**"
    return ""


def bar_cell(result: Result) -> str:
    return f"under {result.row.bar:,.0f}" if result.row.absolute else f"{result.row.bar:.2f}"


def print_against_fastest(results: list[Result], distances: list[str]) -> None:
    heads = ["row", "what"]
    for distance in distances:
        label = "" if distance == ANY else f", {distance}"
        heads += [f"Weft{label}:", f"peer{label}:", f"ratio{label}:"]
    lines = []
    for result in results:
        cells, leaders = [result.row.description], []
        for distance in distances:
            peers = result.peer_times(distance)
            leaders += sorted(peers, key=lambda peer: peers[peer])[:1]
            cells += [time_cell(result, distance, WEFT), rounded(min(peers.values(), default=None)),
                      ratio_cell(result, distance)]
        lines.append((result, [*cells, "; ".join(dict.fromkeys(leaders)), bar_cell(result)]))
    print_table([*heads, "fastest peer", "bar:"], grouped(lines))


def print_every_library(results: list[Result], distances: list[str], libraries: list[str]) -> None:
    """A cell has a figure for each distance, or a dash."""
    def joined(cells: Iterable[str]) -> str:
        figures = list(cells)
        return " / ".join(cell or "-" for cell in figures) if any(figures) else ""

    lines = [(result, [result.row.description,
                       joined(ratio_cell(result, distance) for distance in distances),
                       bar_cell(result),
                       *("failed" if library in result.failures else
                         joined(time_cell(result, distance, library) for distance in distances)
                         for library in libraries)]) for result in results]
    ratio = "ratio:" if distances == [ANY] else f"ratio, {' / '.join(distances)}:"
    print_table(["row", "what", ratio, "bar:", *(f"{library}:" for library in libraries)],
                grouped(lines))


def print_growth(results: list[Result], distances: list[str]) -> None:
    """Weft's time for each unit, and how much the largest count multiplies that of the least."""
    lines = []
    for group in ("growth", "tcp_growth"):
        rows = [result for result in results if result.row.group == group]
        for distance in distances:
            for name, figures in series_of(rows, distance, WEFT).items():
                times = [figure.median for figure in figures.values()]
                lines.append([f"{group}/{name}", distance, "; ".join(f"{n:,}" for n in figures),
                              "; ".join(map(rounded, times)),
                              f"{times[-1] / times[0]:.2f}" if len(times) > 1 else ""])
    print_table(["Weft's growth", "distance", "counts", "ns for each", "last over first:"], lines)


def print_dips(sweep: list[Result], distances: list[str]) -> None:
    lines = [[name, distance, f"{size:,}", rounded(figures[size].median), f"{longer:,}",
              rounded(figures[longer].median)]
             for distance in distances for name, figures in series_of(sweep, distance, WEFT).items()
             for size, longer in find_dips(figures)]
    print_table(["dip in Weft's", "distance", "bytes:", "ns:", "more bytes:", "ns:"], lines)
    print(f"Dips in Weft's sweep: {len(lines)}.")


def print_summary(records: list[Record], results: list[Result],
                  distances: dict[str, float]) -> None:
    counts = Counter(distance_of(batch, distances) for each in records for batch in each.batches)
    for name, time in distances.items():
        print(f"Batches {name}: {counts[name]:,}, with hand-offs of {time:.0f} ns.")
    if distances:
        print(f"Batches dropped, as the cores moved or were elsewhere: {counts[None]:,}.")
    judged = Counter(" and ".join(sorted(result.verdicts(), reverse=True)) for result in results)
    words = {NEAR: "only near", FAR: "only far", ANY: "without a distance", "": "not at all"}
    print("Rows compared: " + ", ".join(f"{count} {words.get(where, where)}"
                                        for where, count in judged.most_common()) + ".")
    misses = sum(result.misses() for result in results)
    holds = sum(bool(result.verdicts()) and not result.misses() for result in results)
    print(f"Of {len(results)} rows, {holds} hold at every distance measured and {misses} miss.")
    for result in results:
        for library, failure in result.failures.items():
            print(f"{library} failed in {result.row}: {failure}")


def report(records: list[Record], options: argparse.Namespace) -> None:
    distances = find_distances(batch for record in records for batch in record.batches)
    records = [record for record in records if re.search(options.rows, str(record.row))]
    results = summarize(records, distances)
    shown = [result for result in results if result.misses() or not options.misses]
    libraries = sorted({each.library for each in records}, key=lambda name: (name != WEFT, name))
    for where in (list(distances), [ANY]):
        rows = [each for each in shown if (ANY in each.figures) == (where == [ANY])]
        if options.every_library:
            print_every_library(rows, where, libraries)
        else:
            print_against_fastest(rows, where)
    print_growth(results, list(distances))
    if sweep := [result for result in results if result.row.group == "sweep"]:
        print_dips(sweep, list(distances))
    print_summary(records, results, distances)
    if options.plot:
        from plot import plot  # Nothing else needs matplotlib.
        plot(sweep, distances, libraries, options.plot)


def add_report_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rows", default="", metavar="REGEX", help="only rows whose GROUP/NAME "
                        "has a match")
    parser.add_argument("--misses", action="store_true", help="table only the rows that miss")
    parser.add_argument("--every-library", action="store_true",
                        help="table every library's times, not only the fastest peer's")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the sweep with matplotlib")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    add_report_options(parser)
    options = parser.parse_args()
    report([record for path in options.files for record in load(path)], options)


if __name__ == "__main__":
    main()
