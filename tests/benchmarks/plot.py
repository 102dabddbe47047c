"""Draws latency and bandwidth against size, from the rows of the sweep."""

import re
from pathlib import Path

from matplotlib import pyplot  # type: ignore[import]

UNITS = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20}


def series(figures: dict[str, float], kind: str) -> dict[int, float]:
    """Nanoseconds by message size."""
    found = {re.fullmatch(rf"{kind}, (\d+) (\w+)", row): time for row, time in figures.items()}
    return {int(size[1]) * UNITS[size[2]]: time for size, time in found.items() if size}


def plot(figures: dict[str, dict[str, float]], path: Path) -> None:
    """`figures` holds each library's nanoseconds by row."""
    pyplot.rcParams["svg.fonttype"] = "none"
    figure, (latency, bandwidth) = pyplot.subplots(1, 2, figsize=(11, 4), layout="constrained")
    for library, rows in figures.items():
        style = {"label": library, "linewidth": 3 if library == "Weft" else 1}
        times = series(rows, "latency")
        latency.loglog(list(times), list(times.values()), **style)
        times = series(rows, "stream of 64")
        bandwidth.semilogx(list(times), [size / time for size, time in times.items()], **style)
    latency.set(title="Latency", xlabel="bytes", ylabel="ns")
    bandwidth.set(title="Bandwidth of a stream", xlabel="bytes", ylabel="GB/s")
    latency.legend()
    figure.savefig(path, dpi=80)
