"""Draws every library's latency and bandwidth against size, from the rows of the sweep."""

from pathlib import Path

from matplotlib import pyplot  # type: ignore[import]

from records import WEFT
from verdicts import Result, series_of

# A series, its title, and how many times a step moves its size. 0 draws the time itself.
PANELS = [("latency", "Latency", 0), ("stream", "Stream, unchanged data", 1),
          ("exchange", "Exchange, fresh data", 1), ("halo", "Halo, fresh data", 6)]


def plot(sweep: list[Result], distances: dict[str, float], libraries: list[str],
         path: Path) -> None:
    """One line of panels for each distance."""
    pyplot.rcParams["svg.fonttype"] = "none"
    picture, grid = pyplot.subplots(len(distances), len(PANELS), squeeze=False,
                                    figsize=(15, 0.4 + 3.6 * len(distances)), layout="constrained")
    for panels, (distance, hand_off) in zip(grid, distances.items()):
        for library in libraries:
            series = series_of(sweep, distance, library)
            style = {"color": "black", "linewidth": 2.5} if library == WEFT else {"linewidth": 1}
            for panel, (name, title, blocks) in zip(panels, PANELS):
                figures = series.get(name, {})
                heights = [blocks * size / figure.median if blocks else figure.median
                           for size, figure in figures.items()]
                panel.plot(list(figures), heights, label=library, **style)
                panel.set(title=f"{title}: {distance}, {hand_off:.0f} ns", xscale="log",
                          yscale="linear" if blocks else "log", xlabel="bytes",
                          ylabel="GB/s" if blocks else "ns")
    grid[0][0].legend()
    picture.savefig(path, dpi=80)
