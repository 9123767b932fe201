"""Figures of many runs: which went wrong, how often, and from where."""

from collections.abc import Mapping
from math import ceil, log10, sqrt
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap, to_rgb
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from kmlab.plots.colors import GREY, INK, WRONG, color
from kmlab.plots.points import Stage, add_line, draw_points, sample
from kmlab.plots.run import RunPicture
from kmlab.plots.style import Picture, styled
from kmlab.trials import Trials

SHADES = colormaps["YlOrBr"](np.linspace(0, 0.7))  # none so dark that it hides the points
MAP_PIXELS, STRIPE = 310, "#5b4636"
STRIPES = np.subtract.outer(range(MAP_PIXELS), range(MAP_PIXELS)) % 8 == 0


def percent(share: float) -> str:
    """To one decimal, or to as many as it takes not to round to none or all."""
    gap = min(share, 1 - share)
    return f"{share:.{ceil(-log10(gap)) - 2 if 1e-9 < gap < 0.0005 else 1}%}"


def describe_rate(trials: Trials) -> str:
    low, high = trials.interval
    count = f"{trials.wrong.sum():,} of {len(trials.wrong):,} runs wrong"
    return f"{count}: {percent(trials.rate)} (95% interval {percent(low)} to {percent(high)})"


@styled()
def gallery(X: ArrayLike, trials: Trials, most: int = 100) -> Picture:
    """A small picture of each of the first runs, the wrong ones framed and named."""
    stage, count = Stage(X, dims=2), min(most, len(trials.wrong))
    some = sample(len(stage.rows), 200)
    cell = (stage.points[some] - stage.low) / stage.span * (0.84, 0.8) + (0.08, 0.04)
    corners = [(run % 10, -(run // 10) - 1) for run in range(count)]
    picture = Picture(8, 0.8 * ceil(count / 10) + 0.35, alt=f"{count} small plots. {describe_rate(trials)}")
    ax = picture.add_subplot(xlim=(0, 10), ylim=(corners[-1][1], 0), title=describe_rate(trials))
    ax.set_axis_off()  # one set of axes for all the runs: fifty would take ten times as long
    for run, (x, y) in enumerate(corners):
        wrong = trials.wrong[run]
        ink, tint = (WRONG, "#fdeee6") if wrong else (GREY, "white")
        ax.add_artist(Rectangle((x + 0.03, y + 0.03), 0.94, 0.94, ec=ink, fc=tint, lw=1.6 if wrong else 0.4))
        ax.text(x + 0.08, y + 0.82, f"{run} wrong" if wrong else str(run), color=ink, fontsize=7)
    labels = np.concatenate([trials.labels(run)[stage.rows[some]] for run in range(count)])
    draw_points(ax, np.concatenate([cell + corner for corner in corners]), labels, scale=np.sqrt(count) / 2.3)
    return picture


@styled()
def rates(trials: Mapping[str, Trials], claim: tuple[float, float] | None = None) -> Picture:
    """Each share of wrong runs with its 95% interval, over the band that someone has claimed."""
    shares = "; ".join(f"{name} {percent(each.rate)}" for name, each in trials.items())
    picture = Picture(8, 0.9 + 0.4 * len(trials), alt=f"A chart of the share of runs that go wrong: {shares}")
    ax = picture.add_subplot(xlabel="share of runs that go wrong, with its 95% interval")
    if claim:
        ax.axvspan(*claim, color=color(1), alpha=0.2, linewidth=0)
        ax.text(np.mean(claim), -0.6, "the tutorial's claim", ha="center", va="bottom")
    for row, each in enumerate(trials.values()):
        ax.plot(each.interval, [row, row], color=color(0), linewidth=2)
        ax.plot(each.rate, row, "o", color=color(0), clip_on=False)
        label = percent(each.rate)
        ax.annotate(label, (each.interval[1], row), (8, 0), textcoords="offset points", va="center")
    ax.set_yticks(range(len(trials)), list(trials))
    ax.set(xlim=(0, 1.1 * ax.get_xlim()[1]), ylim=(len(trials) - 0.5, -0.5))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return picture


@styled()
def wavering(X: ArrayLike, trials: Trials, named: int = 5) -> Picture:
    """The best clustering, with a ring round each point that some right runs put elsewhere."""
    stage, picture = Stage(X, dims=2), Picture(4.6, 4.6)
    ax = stage.add_axes(picture)
    ax.set_title("Share of right runs that put a point elsewhere")
    stage.draw(ax, trials.best.labels, [trials.best.centers])
    share = trials.wavering()[stage.rows]
    ax.plot(*stage.points[share > 0].T, "o", color=INK, markersize=11, fillstyle="none")
    for row in np.argsort(-share)[: min(named, np.count_nonzero(share))]:
        ax.annotate(percent(share[row]), stage.points[row], (7, 5), textcoords="offset points")
    return picture


class TrialsPicture(RunPicture):
    """One run, and under its curve a square for each run of the batch."""

    @styled()
    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self.tally = self.add_subplot()
        self.tally.set_axis_off()
        self.place(self.curve, 4.85, 2.45, 3, 1.35)
        self.place(self.tally, 4.85, 0.15, 3, 1.5)
        self.layers = {"view": self.layers["view"], "batch": [], "run": []}
        self._trials: Trials | None = None

    @styled()
    def show_trials(self, trials: Trials, run: int) -> None:
        runs, self._run = len(trials.wrong), run
        self._columns = columns = ceil(sqrt(2 * runs))
        if trials is self._trials:
            return
        self._trials = trials
        self.tally.set(xlim=(-0.6, columns - 0.4), ylim=(columns / 2 + 0.1, -0.6))
        title = f"{trials.wrong.sum():,} of {runs:,} runs wrong (red)"
        self.replace(
            "batch",
            self._squares(np.flatnonzero(~trials.wrong), color="#d5dbe1", mew=0),
            self._squares(np.flatnonzero(trials.wrong), color=WRONG, mew=0),
            self.tally.text(0, 1.03, title, size=10, transform=self.tally.transAxes),
        )

    def show_frame(self, index: int) -> None:
        super().show_frame(index)
        self.moving.append(self._squares(np.array([self._run]), color=INK, mew=1.5, fillstyle="none"))

    def _squares(self, runs: np.ndarray, **look: Any) -> Any:
        places = np.column_stack(divmod(runs, self._columns)[::-1])
        return add_line(
            self.tally, places, ls="", marker="s", ms=175 / (self._columns + 1.5), clip_on=False, **look
        )


class MapPicture(RunPicture):
    """One run, beside a map of how it would end from every other place that one centre could start."""

    @styled()
    def __init__(self, stage: Stage) -> None:
        super().__init__(stage, height=5.6)
        self.map = stage.add_axes(self)
        self.key = self.add_subplot(xticks=[], yticks=[], ylabel="final SSE against the best")
        self.key.imshow(SHADES[:, None], origin="lower", aspect="auto")
        self.key.yaxis.set_label_position("right")
        self.plane.set_title("Drag a ring. Click adds a point; shift-click removes", fontsize=9)
        self.place(self.plane, 0.5, 1.95, 3.1, 3.1)
        self.place(self.map, 4.15, 1.95, 3.1, 3.1)
        self.place(self.key, 7.45, 2.15, 0.12, 2.7)
        self.place(self.curve, 0.85, 0.45, 6.4, 0.85)
        self.layers = {"map": [], "run": []}
        self.start, self.selected = np.empty((0, 2)), 0

    @styled()
    def show_stage(self, stage: Stage) -> None:
        self.stage = stage
        for ax in self.plane, self.map:
            stage.frame(ax)
        self.changed()

    @styled()
    def show_map(self, trials: Trials, title: str) -> None:
        """`trials` are the runs from a square grid over the stage, row by row."""
        ratio = trials.sse / trials.best.sse if trials.best.sse else 1.0 + trials.wrong
        highest, side = max(1.05, ratio.max()), round(sqrt(len(ratio)))
        # The hatching is painted into the pixels: as a contour it would take longer than all the runs.
        cells = np.arange(MAP_PIXELS) * side // MAP_PIXELS
        runs = cells[:, None] * side + cells
        pixels = ListedColormap(SHADES)((ratio - 1) / (highest - 1), bytes=True).take(runs, axis=0)
        pixels[trials.wrong[runs] & STRIPES, :3] = np.multiply(to_rgb(STRIPE), 255)
        extent = tuple(np.column_stack([self.stage.low, self.stage.high]).flat)
        points = self.stage.points[sample(len(self.stage.rows), 2000)]
        note = f"estimated from {len(trials.X):,} points" * (len(trials.X) < len(self.stage.X))
        self.replace(
            "map",
            self.map.imshow(pixels, origin="lower", aspect="auto", extent=extent, interpolation="nearest"),
            add_line(self.map, points, ls="", marker=".", color=INK, markersize=2),
            self.map.text(0, 1.03, title, transform=self.map.transAxes),
            self.map.text(0.5, -0.12, note, color=GREY, size=7, ha="center", transform=self.map.transAxes),
            self.key.text(0.5, -0.06, "1×", ha="center", transform=self.key.transAxes),
            self.key.text(0.5, 1.02, f"{highest:.3g}×", ha="center", transform=self.key.transAxes),
        )

    @styled()
    def show_frame(self, index: int) -> None:
        """The frame, with a ring at each start. On the run they are hollow, so as to hide no centre."""
        super().show_frame(index)
        for j, place in enumerate(self.start):
            size = 23 if j == self.selected else 16
            ring = {
                "marker": "o",
                "markersize": size,
                "mec": color(j),
                "mew": 2,
                "zorder": 4,
                "clip_on": False,
            }
            self.moving += [
                add_line(self.plane, place[None], mfc="none", **ring),
                add_line(self.map, place[None], mfc="white", **ring),
                self.plane.text(*place + self.stage.span * size / 520, str(j), zorder=5),
                self.map.text(*place, str(j), ha="center", va="center_baseline", zorder=5),
            ]
