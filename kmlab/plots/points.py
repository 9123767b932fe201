"""Points, centres and their territories on a pair of axes. Still and live figures both draw with these."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from kmlab.plots.style import GREY, INK, WRONG, color, marker

MOST_POINTS = 20_000  # more would only be slower, not clearer


def sample(n: int, most: int = MOST_POINTS) -> np.ndarray:
    """The same `most` of `n` row numbers each time."""
    return np.arange(n) if n <= most else np.sort(np.random.default_rng(0).choice(n, most, replace=False))


def projection(X: np.ndarray, dims: int = 2) -> Callable[[np.ndarray], np.ndarray]:
    """A function from rows to `dims` coordinates: their own if they fit, else principal components."""
    if X.shape[1] <= dims:
        return lambda rows: rows @ np.eye(X.shape[1], dims)
    some = X[sample(len(X))].astype(float)
    mean = some.mean(axis=0)
    axes = np.linalg.eigh((some - mean).T @ (some - mean)).eigenvectors[:, : -dims - 1 : -1]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), range(dims)])  # or machines would differ by a mirror
    return lambda rows: (rows - mean) @ axes


def draw_points(ax: Any, points: np.ndarray, labels: np.ndarray, size: float | None = None) -> list[Artist]:
    """One line of markers for each label, in order. Negative labels are grey."""
    rows = sample(len(points))
    points, labels = points[rows], labels[rows]
    size = size or float(np.clip(50 / np.sqrt(len(points)), 1.2, 5.5))
    look = {"linestyle": "", "markersize": size, "markeredgewidth": 0}
    return [
        ax.plot(*points[labels == j].T, color=color(j), marker=marker(j), **look)[0]
        for j in np.unique(labels)
    ]


class Stage:
    """A data set as the figures see it: flattened if need be, in a box that also holds the rows `around`."""

    def __init__(self, X: ArrayLike, dims: int | None = None, around: np.ndarray | None = None) -> None:
        X = np.asarray(X).reshape(np.shape(X)[0], -1)
        self.dims = dims or (3 if X.shape[1] == 3 else 2)
        self.project = projection(X, self.dims)
        self.hold(X)
        held = self.points if around is None else np.vstack([self.points, self.project(around)])
        low, high = np.nanmin(held, axis=0), np.nanmax(held, axis=0)
        span = high - low
        # Equal scales keep distances true to the eye, unless they would squeeze the data into a line.
        span = np.where(span.max() < 12 * span, span.max(), span) if span.min() else span * 0 + span.max()
        self.span = 1.12 * np.where(span > 0, span, 1)
        self.low, self.high = (low + high - self.span) / 2, (low + high + self.span) / 2

    def hold(self, X: np.ndarray) -> None:
        """Change the points and keep the box."""
        self.X, self.rows = X, sample(len(X))
        self.points = self.project(X[self.rows])

    def add_axes(self, figure: Figure, *place: Any, ticks: bool = True) -> Any:
        ax = figure.add_subplot(*place, **({"projection": "3d"} if self.dims == 3 else {}))
        self.frame(ax, ticks)
        return ax

    def frame(self, ax: Any, ticks: bool = True) -> None:
        """Fit the axes to the box, and say so if they show less than all the data."""
        for name, low, high in zip("xyz", self.low, self.high, strict=False):
            ax.set(**{f"{name}lim": (low, high)})
            getattr(ax, f"{name}axis").set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))
            if not ticks:
                getattr(ax, f"{name}axis").set_ticks([])
        if self.dims == 3:
            ax.set_box_aspect((1, 1, 1), zoom=0.92)
            ax.computed_zorder = False
            return
        ax.set_box_aspect(1)
        ax.spines[:].set_visible(True)
        notes = ["two principal components"] * (self.X.shape[1] > 2)
        notes += [f"{len(self.rows):,} of {len(self.X):,} points"] * (len(self.rows) < len(self.X))
        ax.set_xlabel("\n".join(notes), color=GREY, fontsize=7, labelpad=1)

    def draw(
        self, ax: Any, labels: np.ndarray | None = None, path: np.ndarray | None = None, scale: float = 1
    ) -> list[Artist]:
        """Draw the points and the centres, whose places so far are `path` (places, k, d)."""
        labels = np.full(len(self.rows), -1) if labels is None else labels[self.rows]
        size = np.clip(50 * scale / np.sqrt(len(labels)), 1.2, 5.5)
        artists = draw_points(ax, self.points, labels, size)
        if path is None:
            return artists
        if self.X.shape[1] == self.dims == 2:  # in a projection, borders between clusters are not lines
            artists.append(ax.add_collection(self._regions(path[-1]), autolim=False))
        for j, places in enumerate(self.project(path).swapaxes(0, 1)):
            trail = places[np.isfinite(places[:, 0])]
            if len(trail) > 1:
                artists += ax.plot(*trail.T, ".-", c=color(j), lw=1.5 * scale, ms=5 * scale, mfc=INK, mec=INK)
            lost = np.isnan(places[-1, 0])
            look = {"marker": "X", "color": WRONG} if lost else {"marker": "P", "color": color(j)}
            artists += ax.plot(*trail[-1:].T, markersize=13 * scale, markeredgecolor=INK, zorder=3, **look)
        return artists

    def _regions(self, centers: np.ndarray) -> PolyCollection:
        """The Voronoi regions: the part of the plane that is nearest to each centre."""
        from scipy.spatial import Voronoi

        alive = np.flatnonzero(np.isfinite(centers[:, 0]))
        unit = self.span.max()
        far = [[-50, -50], [-50, 50], [50, -50], [50, 50]]  # four distant extras close the outer regions
        diagram = Voronoi(np.vstack([(centers[alive] - self.low) / unit, far]))
        corners = [diagram.vertices[diagram.regions[region]] for region in diagram.point_region[:-4]]
        tints = [(color(j), 0.13) for j in alive]
        return PolyCollection([c * unit + self.low for c in corners], facecolors=tints, edgecolors="white")
