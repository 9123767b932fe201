"""Prices as discs, beside a map of what a centre would collect."""

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.collections import EllipseCollection
from matplotlib.colors import Normalize
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from kmlab.plots.colors import GREY, INK, color
from kmlab.plots.flipbook import Flipbook
from kmlab.plots.points import Stage, add_line, sample
from kmlab.plots.style import Picture, styled

CELLS = 120  # along each side of the map
MOST_DISCS = 200
SHADES = colormaps["YlGnBu"].resampled(20)  # in steps, so that equal peaks can be seen to be equal


class PricePicture(Flipbook):
    """The stage's points, which must have two columns, at any prices."""

    @styled()
    def __init__(self, stage: Stage) -> None:
        if stage.X.shape[1] != 2:
            raise ValueError(f"prices can be drawn for two columns, but X has {stage.X.shape[1]}")
        super().__init__(8, 4)
        self.stage, self.discs, self.map = stage, stage.add_axes(self), stage.add_axes(self, ticks=False)
        self.discs.set_title("A point pays any centre inside its disc")
        self.map.set_title("What a centre would collect (100% is the most)")
        self.place(self.discs, 0.5, 0.35, 3.3, 3.3)
        self.place(self.map, 3.95, 0.35, 3.3, 3.3)
        self.place(bar := self.add_subplot(), 7.35, 0.35, 0.12, 3.3)
        self.colorbar(ScalarMappable(Normalize(0, 1), SHADES), bar, format=PercentFormatter(1))

    @styled()
    def show_prices(self, prices: np.ndarray, centers: np.ndarray) -> None:
        """A point that pays one of the centres takes its colour."""
        X, low, high = self.stage.X, self.stage.low, self.stage.high
        apart = np.square(X[:, None] - centers).sum(axis=2)
        labels = np.where(apart.min(axis=1) <= prices, apart.argmin(axis=1), -1)
        self.wipe()
        self.alt = f"{len(X):,} points with their prices as discs, and a map of what a centre would collect"
        self.moving += self.stage.draw(self.discs, labels, [centers], regions=False)

        rows = sample(len(X), MOST_DISCS)
        across, tints = 2 * np.sqrt(prices[rows]), [color(label) for label in labels[rows]]
        faint = min(1, 4 / len(rows) ** 0.5)
        discs = EllipseCollection(across, across, 0, units="xy", offsets=X[rows], linewidths=0.8)
        discs.set(offset_transform=self.discs.transData, facecolor="none", edgecolor=tints, alpha=faint)
        self.moving.append(self.discs.add_collection(discs, autolim=False))

        xs, ys = (low + (np.arange(CELLS)[:, None] + 0.5) / CELLS * (high - low)).T
        surplus = prices - np.square(xs[:, None] - X[:, 0])
        gains = np.array([np.maximum(0, surplus - np.square(y - X[:, 1])).sum(axis=1) for y in ys])
        pixels = SHADES(gains / (gains.max() or 1), bytes=True)
        box = low[0], high[0], low[1], high[1]
        self.moving += [
            self.map.imshow(pixels, origin="lower", extent=box, aspect="auto", interpolation="nearest"),
            add_line(self.map, X[rows], linestyle="", marker=".", markersize=3, c=GREY, mew=0),
            add_line(self.map, centers, linestyle="", marker="P", markersize=8, c="white", mec=INK),
        ]


def price_picture(X: ArrayLike, prices: ArrayLike, centers: ArrayLike) -> Picture:
    """Each point's disc has the root of its price as its radius. The centres are drawn as pluses."""
    X, prices = np.asarray(X, float), np.maximum(prices, 0.0)
    radii = np.sqrt(prices)[:, None]
    picture = PricePicture(Stage(X, around=[X - radii, X + radii]))
    picture.show_prices(prices, np.array(centers, float, ndmin=2))
    return picture
