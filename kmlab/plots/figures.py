"""Still figures of data and of clusterings."""

from __future__ import annotations

from collections.abc import Mapping
from math import ceil
from typing import TYPE_CHECKING

from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from kmlab.plots.colors import INK, WRONG
from kmlab.plots.film import frames
from kmlab.plots.points import Stage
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
        if isinstance(result, Fit):
            labels: ArrayLike | None = result.labels
            path = frames(result)[-1].path if trails and result.steps else (result.centers,)
        else:
            labels, path = result, ()
        stage.draw(ax, labels, path, scale=min(1, width / 3))
    return picture


@styled()
def passes(X: ArrayLike, fit: Fit, most: int = 4) -> Picture:
    """The first passes of a traced run: assignment above, update below."""
    stage = Stage(X)
    film = frames(fit)[1 : 2 * most + 1]
    columns = len(film) // 2
    picture = Picture(2 * columns, 4.8, "compressed")
    for index, frame in enumerate(film):
        ax = stage.add_axes(picture, 2, columns, index % 2 * columns + index // 2 + 1, ticks=False)
        ax.set_title(f"{frame.name}\n{frame.score}", fontsize=9)
        stage.draw(ax, frame.labels, frame.path[-1 - index % 2 :], scale=0.7)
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
