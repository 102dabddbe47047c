#!/usr/bin/env python3
"""Runs the benchmarks on Weft and its peers in interleaved rounds, and prints a Markdown table of
nanoseconds with Weft's ratio to the fastest peer."""

import argparse
import csv
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from libraries import Library, find_libraries

GROUPS = ["messages", "start", "datatypes", "collectives", "crowded", "Win_allocate", "Win_create",
          "spawn", "tcp", "matching", "threads", "files", "programs", "idle"]
PROGRAM_STEPS = {"stencil": 1000, "matrix": 100000}
TCP_GOAL = 1.10
START_GOAL = 0.80

# A row's name, its figure, and the ratio that Weft aims for.
Figure = tuple[str, float, float | None]


def run_rows(library: Library, group: str, pattern: str) -> Iterator[Figure]:
    source = "messages" if group == "tcp" else group
    command = ["rows", "--benchmark_format=csv", f"--benchmark_filter=^{source}/.*({pattern})"]
    ranks = {"crowded": 8, "files": 4, "spawn": 1}.get(group, 2)
    output = library.run(ranks, command, bound=ranks == 2, tcp=group == "tcp")
    report = [line for line in output.splitlines() if line.startswith(("name,", '"'))]
    for row in csv.DictReader(report):
        goal = TCP_GOAL if group == "tcp" else float(row["goal"])
        yield row["name"].split("/")[1], float(row["ns"]), goal


def run_programs(library: Library) -> Iterator[Figure]:
    for (name, steps), ranks in product(PROGRAM_STEPS.items(), (2, 8)):
        if library.family == "mpich" and ranks > 2:
            steps //= 100  # It never yields the CPU, so a crowded step takes it milliseconds.
        result = "heat is 1000.000000" if name == "stencil" else f"sum is {256 * steps}"
        output = library.run(ranks, [name, str(steps)], bound=ranks == 2)
        if result + "\n" not in output:
            raise RuntimeError(f"{name} printed {output!r}")
        yield f"{name}, a step on {ranks} ranks", float(output.split()[-4]), 1.00


def run_group(library: Library, group: str, pattern: str) -> Iterator[Figure]:
    if group == "start":
        for _ in range(5):
            begin = time.perf_counter_ns()
            library.run(2, ["empty_job"])
            yield "2 ranks: init, barrier, finalize", time.perf_counter_ns() - begin, START_GOAL
    elif group == "idle":
        kibibytes, share = library.run(2, ["empty_job", "2"]).split()[-2:]
        yield "resident KiB of a waiting rank", float(kibibytes), None
        yield "its per cent of a core over 2 s", 100 * float(share), None
    elif group == "programs":
        yield from run_programs(library)
    else:
        yield from run_rows(library, group, pattern)


def rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.1f}"


def table_line(row: str, goal: float | None, figures: list[float | None]) -> str:
    """Weft's figure comes first."""
    peers = [figure for figure in figures[1:] if figure]
    ratio = figures[0] / min(peers) if figures[0] is not None and peers else None
    verdict = "" if ratio is None else f"{ratio:.2f}"
    if ratio is not None and goal is not None and round(ratio, 2) > goal:
        verdict = f"**{verdict}**"
    cells = ["failed" if figure is None else rounded(figure) for figure in figures]
    return "| " + " | ".join([row, *cells, verdict, f"{goal:.2f}" if goal else ""]) + " |"


def compare(libraries: list[Library], group: str,
            options: argparse.Namespace) -> dict[str, dict[str, float]]:
    """Prints a group's lines, and returns each library's figures by row."""
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    goals: dict[str, float | None] = {}
    working = list(libraries)
    for _ in range(1 if group == "idle" else options.rounds):
        for library in list(working):
            try:
                for row, figure, goals[row] in run_group(library, group, options.rows):
                    samples[library.name][row].append(figure)
            except RuntimeError as error:
                print(f"{library.name} is left out of {group}: {error}", file=sys.stderr)
                working.remove(library)
    figures = {name: {row: sorted(values)[len(values) * options.percentile // 100]
                      for row, values in rows.items()} for name, rows in samples.items()}
    print(f"| **{group}** |" + " |" * (len(libraries) + 2))
    for row, goal in goals.items():
        across = [figures.get(each.name, {}).get(row) for each in libraries]
        print(table_line(row, goal, across), flush=True)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weft", type=Path, help="Weft's build folder")
    parser.add_argument("--peer", type=Path, action="append", default=[], metavar="PREFIX",
                        help="an installation of Open MPI or MPICH; Debian's are found unaided")
    parser.add_argument("--no-debian", action="store_true", help="leave out Debian's libraries")
    parser.add_argument("--group", action="append", choices=[*GROUPS, "sweep"],
                        help="default: all but the sweep over sizes")
    parser.add_argument("--rows", default=".", metavar="REGEX", help="only rows with such a name")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--percentile", type=int, default=50, choices=range(100), metavar="P",
                        help="which of the rounds' figures to show; default: the median")
    parser.add_argument("--plot", type=Path, metavar="FILE",
                        help="also run the sweep, and draw it with matplotlib")
    arguments = parser.parse_args()

    libraries = find_libraries(arguments.weft.resolve(), arguments.peer, not arguments.no_debian)
    for library in libraries:
        library.build()
    print("| | " + " | ".join(library.name for library in libraries) + " | ratio | goal |")
    print("|---|" + "--:|" * (len(libraries) + 2))
    for group in arguments.group or GROUPS:
        compare(libraries, group, arguments)
    if arguments.plot:
        from plot import plot  # Nothing else needs matplotlib.
        plot(compare(libraries, "sweep", arguments), arguments.plot)


if __name__ == "__main__":
    main()
