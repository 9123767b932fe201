"""Still figures of data and of clusterings."""

from __future__ import annotations

from collections.abc import Mapping
from math import ceil
from typing import TYPE_CHECKING, Any

from matplotlib.artist import Artist
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from kmlab.plots.colors import INK, WRONG
from kmlab.plots.film import frames
from kmlab.plots.flipbook import Flipbook
from kmlab.plots.points import Stage, require_match
from kmlab.plots.style import Picture, styled
from kmlab.result import Fit

if TYPE_CHECKING:
    from pandas import DataFrame


def scatter(X: ArrayLike, result: Fit | ArrayLike | None = None, title: str = "") -> Picture:
    """The points: grey, coloured by an array of labels, or coloured by a fit and with its centres."""
    return side_by_side(X, {title: result})


@styled()
def side_by_side(
    X: ArrayLike, results: Mapping[str, Fit | ArrayLike | None], trails: bool = False
) -> Picture:
    """A titled `scatter` for each result. With `trails`, traced fits show how their centres travelled."""
    stage, columns = Stage(X), min(len(results), 4)
    rows, width = ceil(len(results) / columns), min(4.2, 8 / columns)
    lines = 1 + max(title.count("\n") for title in results)
    picture = Picture(width * columns, (width + 0.1 + 0.17 * lines) * rows, "compressed")
    for number, (title, result) in enumerate(results.items(), 1):
        ax = stage.add_axes(picture, rows, columns, number, ticks=columns < 3)
        ax.set_title(title, fontsize=10 if columns < 3 else 9)
        _draw_result(stage, ax, result, min(1, width / 3), trails)
    picture.alt = _describe(stage, results)
    return picture


class Panels(Flipbook):
    """`side_by_side` for a slider: the same figure takes new points and results."""

    @styled()
    def __init__(self, count: int) -> None:
        super().__init__(8, 8 / count + 0.25)
        for number in range(count):
            ax = self.add_subplot(xticks=[], yticks=[])
            ax.spines[:].set_visible(True)
            self.place(ax, 8 * number / count + 0.08, 0.08, 8 / count - 0.16, 8 / count - 0.16)

    @styled()
    def show_results(self, X: ArrayLike, results: Mapping[str, Fit | ArrayLike | None]) -> None:
        stage = Stage(X, dims=2)
        self.wipe()
        for ax, (title, result) in zip(self.axes, results.items(), strict=True):
            ax.set_xlim(stage.low[0], stage.high[0])
            ax.set_ylim(stage.low[1], stage.high[1])
            self.moving += [
                *_draw_result(stage, ax, result, 0.9),
                ax.text(0, 1.03, title, transform=ax.transAxes),
            ]
        self.alt = _describe(stage, results)


def _draw_result(
    stage: Stage, ax: Any, result: Fit | ArrayLike | None, scale: float, trails: bool = False
) -> list[Artist]:
    if not isinstance(result, Fit):
        return stage.draw(ax, result, scale=scale)
    require_match(stage.X, result.labels, result.centers)
    path = frames(result)[-1].path if trails and result.steps else (result.centers,)
    return stage.draw(ax, result.labels, path, scale, stage.is_nearest(result.labels, result.centers))


def _describe(stage: Stage, results: Mapping[str, object]) -> str:
    return f"Scatter plot{'s' * (len(results) > 1)} of {len(stage.X):,} points. {'; '.join(results)}"


@styled()
def passes(X: ArrayLike, fit: Fit, most: int = 4) -> Picture:
    """The first passes of a traced run: assignment above, update below."""
    stage = Stage(X)
    film = frames(fit)[1 : 2 * most + 1]
    columns = len(film) // 2
    require_match(stage.X, fit.labels, fit.centers)
    picture = Picture(2 * columns, 4.8, "compressed", f"Scatter plots. {'; '.join(map(str, film))}")
    regions = stage.keeps_to_nearest(fit)
    for index, frame in enumerate(film):
        ax = stage.add_axes(picture, 2, columns, index % 2 * columns + index // 2 + 1, ticks=False)
        ax.set_title(f"{frame.name}\n{frame.score}", fontsize=9)
        stage.draw(ax, frame.labels, frame.path[-1 - index % 2 :], 0.7, regions)
    return picture


@styled()
def scores(table: DataFrame, titles: Mapping[str, str], chosen: int | None = None) -> Picture:
    """Columns of a table that is indexed by k, each under its title, with the chosen k marked."""
    picture = Picture(8, 2.6)
    for number, (column, title) in enumerate(titles.items(), 1):
        ax = picture.add_subplot(1, len(titles), number, title=title, xlabel="k")
        ax.plot(table.index, table[column], "o-", color=INK, markersize=3.5, linewidth=1.2)
        ax.xaxis.set_major_locator(MaxNLocator(7, integer=True))
        if chosen in table.index:
            ax.plot(chosen, table[column][chosen], "o", color=WRONG, markersize=11, fillstyle="none", mew=1.5)
    return picture
