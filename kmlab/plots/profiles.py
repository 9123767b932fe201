"""A table's clusters as a map and as profiles, under the table's own column names."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from kmlab.plots.points import draw_points, projection, sample
from kmlab.plots.style import INK, Picture, color, styled

if TYPE_CHECKING:
    from kmlab.segments import Clustering

MOST_COLUMNS = 20


@styled()
def cluster_map(result: Clustering) -> Picture:
    """The rows, coloured by cluster: in their own units if there are two columns or one, else flattened."""
    picture, prepared = Picture(7, 4.8), result.prepared
    ax, rows, names = picture.add_subplot(), sample(len(prepared.points)), list(map(_short, result.columns))
    labels, points, centers = result.fit.labels[rows], prepared.values[rows], result.centers.to_numpy()
    if len(names) == 1:
        groups = [points[labels == j, 0] for j in range(result.k)]
        ax.hist(groups, 40, stacked=True, color=list(map(color, range(result.k))))
        ax.set(xlabel=names[0], ylabel="rows")
        centers = np.c_[centers, np.full(result.k, ax.get_ylim()[1] / 10)]
    elif len(names) == 2:
        ax.set(xlabel=names[0], ylabel=names[1])
        for axis, knee, values in zip("xy", prepared.scaler.knee, points.T, strict=True):
            if knee:
                _log_axis(ax, axis, knee, values)
    else:
        project = projection(prepared.points)
        points, centers = project(prepared.points[rows]), project(result.fit.centers)
        weights = project(np.eye(len(names))) - project(np.zeros(len(names)))
        shares = points.var(axis=0) / (prepared.points[rows].var(axis=0).sum() or 1)
        for label, share, j in zip(
            (ax.set_xlabel, ax.set_ylabel), shares, abs(weights).argmax(0), strict=True
        ):
            label(f"{share:.0%} of the variance, led by {names[j]}")
        ax.set(title="The first two principal components", xticks=[], yticks=[])
    if len(rows) < len(prepared.points):
        ax.set_title(f"{len(rows):,} of {len(prepared.points):,} rows", loc="right")
    if len(names) > 1:
        draw_points(ax, points, labels, float(np.clip(80 / np.sqrt(len(rows)), 1.5, 6)))
    for j, center in enumerate(centers):
        badge = {"boxstyle": "circle,pad=0.25", "facecolor": "white", "edgecolor": color(j), "linewidth": 1.5}
        ax.annotate(str(j), center, ha="center", va="center", size=10 if result.k < 20 else 6, bbox=badge)
    return picture


@styled()
def cluster_profiles(result: Clustering) -> Picture:
    """Each cluster's mean in the columns that differ most, coloured by its distance from the overall mean."""
    z, means = result.standing, result.centers.to_numpy()
    shown = np.sort(np.argsort(-(result.sizes @ z**2), kind="stable")[:MOST_COLUMNS])
    picture = Picture(min(8, 3.6 + 0.9 * result.k), max(2.4, 1.1 + 0.3 * len(shown)))
    ax = picture.add_subplot(xlabel="cluster")
    image = ax.imshow(z[:, shown].T, cmap="RdBu_r", vmin=-2.5, vmax=2.5, aspect="auto")
    picture.colorbar(image, label="standard deviations\nfrom the overall mean").outline.set_visible(False)
    ax.set_xticks(range(0, result.k, result.k // 20 + 1))
    ax.set_yticks(range(len(shown)), [_short(result.columns[j]) for j in shown])
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    if len(shown) < len(result.columns):
        ax.set_title(f"The {len(shown)} of {len(result.columns):,} columns that differ most")
    if result.k <= 8:  # beyond that the numbers do not fit
        for (cluster, row), value in np.ndenumerate(means[:, shown]):
            ink = "white" if abs(z[cluster, shown[row]]) > 1.6 else INK
            text = f"{value:,.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}"
            ax.text(cluster, row, text, ha="center", va="center", color=ink, size=8, in_layout=False)
    return picture


def _log_axis(ax: Any, axis: str, knee: float, values: np.ndarray) -> None:
    """The scale on which the column was clustered. Ticks below the knee would crowd 0."""
    powers = 10 ** np.arange(np.ceil(np.log10(knee / 2)), np.log10(abs(values).max() + knee))
    ticks = [tick for tick in (*-powers, 0, *powers) if values.min() <= tick <= values.max()]
    getattr(ax, f"set_{axis}scale")("asinh", linear_width=knee, subs=None)
    getattr(ax, f"set_{axis}ticks")(ticks, [f"{tick:,.10g}" for tick in ticks])


def _short(name: str) -> str:
    return name if len(name) <= 30 else f"{name[:18]}…{name[-11:]}"
