"""Draws every library's latency and bandwidth against size, from the rows of the sweep."""

from pathlib import Path

from matplotlib import pyplot  # type: ignore[import]

from records import WEFT
from verdicts import Result, series_of

# A series, its title, and how many times a step moves its size. 0 draws the time itself.
PANELS = [("latency", "Latency", 0), ("stream", "Unchanged stream", 1),
          ("exchange", "Fresh exchange", 1), ("halo", "Fresh halo", 6)]


def plot(sweep: list[Result], distances: dict[str, float], libraries: list[str],
         path: Path) -> None:
    """One line of panels for each distance."""
    pyplot.rcParams["svg.fonttype"] = "none"
    picture, grid = pyplot.subplots(len(distances), len(PANELS), squeeze=False,
                                    figsize=(15, 0.4 + 3.6 * len(distances)), layout="constrained")
    legend = {}
    for panels, (distance, hand_off) in zip(grid, distances.items()):
        for index, library in enumerate(libraries):
            series = series_of(sweep, distance, library)
            color, width = ("black", 2.5) if library == WEFT else (f"C{index - 1}", 1)
            for panel, (name, title, blocks) in zip(panels, PANELS):
                if name not in series:
                    continue
                heights = [blocks * size / figure.median if blocks else figure.median
                           for size, figure in series[name].items()]
                legend[library], = panel.plot(list(series[name]), heights, color=color,
                                              linewidth=width)
                panel.set(title=f"{title}, cores {hand_off:.0f} ns apart", xscale="log",
                          yscale="linear" if blocks else "log", xlabel="bytes",
                          ylabel="GB/s" if blocks else "ns")
    for panel in grid.flat:
        panel.set_visible(panel.has_data())
    next(panel for panel in grid.flat if panel.has_data()).legend(legend.values(), legend.keys())
    picture.savefig(path, dpi=80)
