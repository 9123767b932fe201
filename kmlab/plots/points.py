"""Points, centres and their territories on a pair of axes. Still and live figures both draw with these."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.mplot3d.art3d import Line3D
from numpy.typing import ArrayLike

from kmlab.engine.points import as_matrix, magnitude
from kmlab.lloyd import assign
from kmlab.plots.colors import GREY, INK, WRONG, color
from kmlab.plots.style import marker
from kmlab.result import Fit

MOST_POINTS = 20_000  # more would only be slower, not clearer
CHECKED_POINTS, CHECKED_STEPS = 1000, 10  # enough to tell whether points go to their nearest centres
FOOTPRINTS = {"marker": ".", "mfc": INK, "mec": INK}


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
    return lambda rows: rows @ axes - mean @ axes


def flat(X: ArrayLike) -> np.ndarray:
    """Two columns: the data's own, or its principal components."""
    X = as_matrix(X, "X")
    return projection(X)(X)


def require_match(X: np.ndarray, labels: ArrayLike | None, *centers: np.ndarray) -> None:
    rows_differ = labels is not None and np.shape(labels) != X.shape[:1]
    if rows_differ or any(each.shape[1] != X.shape[1] for each in centers):
        raise ValueError(
            f"this result was not made from X, which has {len(X):,} rows of {X.shape[1]} numbers"
        )


def add_line(ax: Any, points: np.ndarray, **look: Any) -> Artist:
    """As `ax.plot(*points.T, **look)`, less the slow work of choosing limits and colours."""
    line = (Line3D if points.shape[1] == 3 else Line2D)(*points.T, **look)
    return ax.add_artist(line)


def draw_points(ax: Any, points: np.ndarray, labels: np.ndarray, scale: float = 1) -> list[Artist]:
    """One line of markers for each label, in order. Negative labels are grey."""
    rows = sample(len(points))
    points, labels = points[rows], labels[rows]
    look = {"linestyle": "", "markersize": np.clip(50 * scale / np.sqrt(len(points)), 1.2, 5.5), "mew": 0}
    if ax.get_autoscalex_on():
        ax.update_datalim(points)
        ax.autoscale_view()
    return [
        add_line(ax, points[labels == j], c=color(j), marker=marker(j), **look) for j in np.unique(labels)
    ]


class Stage:
    """A data set as figures see it: flattened if need be, in a box that also holds the centres `around`."""

    def __init__(self, X: ArrayLike, dims: int | None = None, around: Sequence[np.ndarray] = ()) -> None:
        X = as_matrix(X, "X")
        require_match(X, None, *around)
        magnitude(X, "X")  # names a missing or infinite value
        self.dims = dims or (3 if X.shape[1] == 3 else 2)
        self.project = projection(X, self.dims)
        self.hold(X)
        held = np.vstack([self.project(rows) for rows in (X, *around)])
        low, high = held.min(axis=0), held.max(axis=0)
        span = high - low
        # Equal scales keep distances true to the eye, unless they would squeeze a direction out of sight.
        squeezed = (span > 0) & (12 * span < span.max())
        self.span = 1.12 * np.where(squeezed, span, span.max() or 1)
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

    def is_nearest(self, labels: np.ndarray, centers: np.ndarray) -> bool:
        """Whether the points are with their nearest centres, as someone's own steps need not leave them."""
        rows = self.rows[:: 1 + len(self.rows) // CHECKED_POINTS]
        rows = rows[labels[rows] >= 0]
        X = self.X[rows]
        own, least = (np.square(X - centers[to]).sum(axis=1) for to in (labels[rows], assign(X, centers)))
        return bool((own <= least * (1 + 1e-6)).all())

    def keeps_to_nearest(self, fit: Fit) -> bool:
        passes = [step for step in fit.steps[:CHECKED_STEPS] if step.kind == "lloyd"]
        return all(self.is_nearest(step.labels, step.start) for step in passes)

    def draw(
        self,
        ax: Any,
        labels: ArrayLike | None = None,
        path: Sequence[np.ndarray] = (),
        scale: float = 1,
        regions: bool = True,
    ) -> list[Artist]:
        """Draw the points, and the centres with the `path` of places that they have been."""
        require_match(self.X, labels, *path[-1:])
        labels = np.full(len(self.rows), -1) if labels is None else np.asarray(labels)[self.rows]
        artists = draw_points(ax, self.points, labels, scale)
        if not path:
            return artists
        if regions and self.X.shape[1] == self.dims == 2:  # in a projection, borders are not lines
            artists.append(ax.add_collection(self.regions(path[-1]), autolim=False))
        for j, places in enumerate(self.project(np.stack(path, axis=1))):
            trail = places[np.isfinite(places[:, 0])]
            if len(trail) > 1:
                artists.append(add_line(ax, trail, c=color(j), lw=1.5 * scale, ms=5 * scale, **FOOTPRINTS))
            lost = np.isnan(places[-1, 0])
            look = {"marker": "X", "color": WRONG} if lost else {"marker": "P", "color": color(j)}
            artists.append(add_line(ax, trail[-1:], markersize=13 * scale, mec=INK, zorder=3, **look))
        return artists

    def regions(self, centers: np.ndarray) -> PolyCollection:
        """The Voronoi regions: the part of the plane that is nearest to each centre."""
        from scipy.spatial import Voronoi

        alive = np.flatnonzero(np.isfinite(centers[:, 0])).tolist()
        places = (centers[alive] - self.low) / (unit := self.span.max())
        far = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]]) * 50 * max(1, np.abs(places).max())
        diagram = Voronoi(np.vstack([places, far]))  # four distant extras close the outer regions
        corners = [diagram.vertices[diagram.regions[region]] for region in diagram.point_region[:-4]]
        tints = [(color(j), 0.13) for j in alive]
        return PolyCollection([c * unit + self.low for c in corners], facecolors=tints, edgecolors="white")
