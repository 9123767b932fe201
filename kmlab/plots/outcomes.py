"""Figures of many runs: which went wrong, how often, and from where."""

from collections.abc import Mapping
from math import ceil, sqrt
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from kmlab.plots.points import Stage, draw_points, sample
from kmlab.plots.run import RunPicture
from kmlab.plots.style import GREY, INK, WRONG, Picture, color, styled
from kmlab.trials import Trials

SHADES = colormaps["YlOrBr"](np.linspace(0, 0.7))  # none so dark that it hides the points


def describe_rate(trials: Trials) -> str:
    low, high = trials.interval
    count = f"{trials.wrong.sum():,} of {len(trials.wrong):,} runs wrong"
    return f"{count}: {trials.rate:.1%} (95% interval {low:.1%} to {high:.1%})"


@styled()
def gallery(X: ArrayLike, trials: Trials, most: int = 100) -> Picture:
    """A small picture of each of the first runs, the wrong ones framed and named."""
    stage, count = Stage(X, dims=2), min(most, len(trials.wrong))
    some = sample(len(stage.rows), 200)
    cell = (stage.points[some] - stage.low) / stage.span * (0.84, 0.8) + (0.08, 0.04)
    corners = [(run % 10, -(run // 10) - 1) for run in range(count)]
    picture = Picture(8, 0.8 * ceil(count / 10) + 0.35)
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
    picture = Picture(8, 0.9 + 0.4 * len(trials))
    ax = picture.add_subplot(xlabel="share of runs that go wrong, with its 95% interval")
    if claim:
        ax.axvspan(*claim, color=color(1), alpha=0.2, linewidth=0)
        ax.text(np.mean(claim), -0.6, "the tutorial's claim", ha="center", va="bottom")
    for row, each in enumerate(trials.values()):
        ax.plot(each.interval, [row, row], color=color(0), linewidth=2)
        ax.plot(each.rate, row, "o", color=color(0), clip_on=False)
        label = f"{each.rate:.1%}"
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
        ax.annotate(f"{share[row]:.1%}", stage.points[row], (7, 5), textcoords="offset points")
    return picture


class TrialsPicture(RunPicture):
    """One run, and under its curve a square for each run of the batch."""

    @styled()
    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self.tally = self.add_subplot()
        self.place(self.curve, 4.85, 2.45, 3, 1.45)
        self.place(self.tally, 4.85, 0.2, 3, 1.5)

    @styled()
    def show_trials(self, trials: Trials, run: int) -> None:
        runs = len(trials.wrong)
        columns = ceil(sqrt(2 * runs))
        squares = np.pad(trials.wrong * 1.0, (0, -runs % columns), constant_values=np.nan)
        for artist in [*self.tally.collections, *self.tally.patches]:
            artist.remove()
        shades = ListedColormap(["#d5dbe1", WRONG])
        self.tally.pcolormesh(
            squares.reshape(-1, columns), cmap=shades, vmin=0, vmax=1, ec="w", lw=10 / columns
        )
        self.tally.add_patch(Rectangle((run % columns, run // columns), 1, 1, fill=False, ec=INK, lw=1.5))
        self.tally.set(xlim=(-0.1, columns + 0.1), ylim=(columns / 2 + 0.6, -0.1), aspect=1)
        self.tally.set_title(f"{trials.wrong.sum():,} of {runs:,} runs wrong (red)")
        self.tally.set_axis_off()


class MapPicture(RunPicture):
    """One run, beside a map of how it would end from every other place that one centre could start."""

    @styled()
    def __init__(self, stage: Stage) -> None:
        super().__init__(stage, height=5.5)
        self.map = stage.add_axes(self)
        self.shades = self.map.imshow([[1]], ListedColormap(SHADES), origin="lower", aspect="auto")
        self.hatching: Any = None
        key = self.colorbar(self.shades, self.add_subplot(), ticks=MaxNLocator(4), format="{x:.3g}×")
        key.set_label("final SSE against the best", labelpad=2)
        self.place(self.plane, 0.5, 1.85, 3.1, 3.1)
        self.place(self.map, 4.05, 1.85, 3.1, 3.1)
        self.place(key.ax, 7.22, 1.85, 0.1, 3.1)
        self.place(self.curve, 0.85, 0.45, 6.3, 0.85)

    @styled()
    def show_map(self, trials: Trials, title: str, points: int) -> None:
        """`trials` are the runs on so many `points` from a square grid over the stage, row by row."""
        side = round(sqrt(len(trials.sse)))
        extent = tuple(np.column_stack([self.stage.low, self.stage.high]).flat)
        ratio = trials.sse / trials.best.sse if trials.best.sse else 1.0 + trials.wrong
        self.shades.set(data=ratio.reshape(side, side), extent=extent, clim=(1, max(1.05, ratio.max())))
        if self.hatching:
            self.hatching.remove()
        wrong = trials.wrong.reshape(side, side) * 1.0
        self.hatching = self.map.contourf(wrong, [0.5, 1.5], colors="none", hatches=["///"], extent=extent)
        self.hatching.set(hatchcolor=INK, hatch_linewidth=0.4)
        self.map.set_title(title, fontsize=9)
        self.plane.set_title("Drag a ring to move a start; click to add a point", fontsize=9)
        for ax in self.plane, self.map:
            self.stage.frame(ax)
        self.map.set_xlabel(f"estimated from {points:,} points" if points < len(self.stage.X) else "")

    @styled()
    def show_starts(self, start: np.ndarray, selected: int) -> None:
        """Add the handles to the frame on show."""
        self.moving += self.map.plot(
            *self.stage.points[sample(len(self.stage.rows), 2000)].T, ".", c=INK, ms=2
        )
        for j, place in enumerate(start):
            ring = {"boxstyle": "circle,pad=0.2", "fc": "white", "ec": color(j), "lw": 2}
            look = {"size": 12 if j == selected else 8, "ha": "center", "va": "center", "bbox": ring}
            self.moving += [ax.text(*place, str(j), zorder=4, **look) for ax in (self.plane, self.map)]
