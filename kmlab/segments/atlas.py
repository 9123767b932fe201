"""Where a map of the segments puts things. The report draws it as SVG, and notebooks with matplotlib."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .features import Feature
from .prepare import Prepared

MOST_DOTS, FEWEST_OF_A_SEGMENT = 3000, 10
AXIS_ROWS = 500  # enough to find the directions of greatest spread
BINS, MARGIN = 50, 0.04


class Axis(NamedTuple):
    title: str
    ticks: list[tuple[float, str]]


class Map(NamedTuple):
    """Dots, centres and ticks all lie between 0 and 1."""

    dots: np.ndarray
    labels: np.ndarray
    centers: dict[int, np.ndarray]
    x: Axis
    y: Axis
    caption: str

    @property
    def dot_size(self) -> float:
        return round(float(np.clip(110 / np.sqrt(len(self.dots)), 2.5, 6)), 1)


def lay_out(prepared: Prepared, labels: np.ndarray, titles: Mapping[str, str]) -> Map:
    """The rows in their own units if there are two columns or one, and else flattened."""
    order = np.random.default_rng(0).permutation(len(labels))
    few = [order[labels[order] == j][:FEWEST_OF_A_SEGMENT] for j in range(labels.max() + 1)]
    rows = np.unique(np.concatenate([order[:MOST_DOTS], *few]))
    rows = rows[labels[rows] >= 0]  # rows that were set aside would squeeze the rest into a corner
    features = prepared.features
    own_units = len(features) <= 2 and not any(feature.levels for feature in features)
    if own_units and len(whole := rows[~np.isnan(prepared.observed[rows]).any(axis=1)]):
        rows = whole
    points, labels = prepared.points[rows], labels[rows]
    if not own_units:
        dots, x, y, caption = _flattened(points, [titles[f.name] for f in prepared.coordinates])
    elif len(features) == 2:
        dots = _stretched(points)
        x, y = (_axis(titles[f.name], f, column) for f, column in zip(features, points.T, strict=True))
        caption = f"The segments by {x.title} and {y.title}."
    else:
        dots = _stretched(np.c_[points, _stacked(points[:, 0])])
        x, y = _axis(titles[features[0].name], features[0], points[:, 0]), Axis("rows, stacked", [])
        caption = f"The segments along {x.title}."
    total = len(prepared.used)
    which = "a row" if len(rows) == total else f"one of {len(rows):,} of the {total:,} rows"
    caption += f" Each dot is {which}, and each number marks the middle of a segment."
    centers = {j: dots[labels == j].mean(axis=0) for j in np.unique(labels).tolist()}
    return Map(dots, labels, centers, x, y, caption)


def _flattened(points: np.ndarray, names: list[str]) -> tuple[np.ndarray, Axis, Axis, str]:
    """The first two principal components."""
    points = points - points.mean(axis=0)
    some = points[:: len(points) // AXIS_ROWS + 1]
    directions = np.linalg.svd(some, full_matrices=False).Vh.take([0, 1], axis=0, mode="clip")
    leaders = abs(directions).round(9).argmax(axis=1)
    directions *= np.sign(directions[[0, 1], leaders])[:, None]  # or machines would differ by a mirror
    flat = points @ directions.T
    x, y = (Axis(f"a blend of columns, rising with {names[leader]}", []) for leader in leaders)
    kept = min(1, float(flat.var(axis=0).sum() / (points.var(axis=0).sum() or 1)))
    caption = f"The columns, flattened onto a page that keeps {kept:.0%} of their variance."
    return (
        _stretched(flat),
        x,
        y,
        caption + " Segments that overlap here may be apart in the rest." * (kept < 0.95),
    )


def _stacked(values: np.ndarray) -> np.ndarray:
    """Heights that pile the dots up into a histogram."""
    bins = (_stretched(values) * BINS).astype(int)
    order = bins.argsort(kind="stable")
    heights = np.empty(len(values))
    heights[order] = np.arange(len(values)) - bins[order].searchsorted(bins[order])
    return heights


def _stretched(points: np.ndarray, like: np.ndarray | None = None) -> np.ndarray:
    like = points if like is None else like
    span = np.ptp(like, axis=0)
    middle = like.min(axis=0) + span / 2
    return 0.5 + (1 - 2 * MARGIN) * (points - middle) / np.where(span > 1e-12 * abs(middle), span, np.inf)


def _axis(title: str, feature: Feature, column: np.ndarray) -> Axis:
    """Round values in the column's own unit, on the scale on which it was clustered."""
    ends = np.array([column.min(), column.max()]) * feature.spread + feature.mean
    if feature.knee:
        low, high = np.sinh(ends) * feature.knee
        powers = 10 ** np.arange(
            np.floor(np.log10(feature.knee)), np.log10(max(-low, high, feature.knee)) + 1
        )
        steps = np.outer(powers, [1, 2, 5] if len(powers) < 5 else [1]).ravel()
        steps = steps[steps >= feature.knee / 2]  # smaller ones would crowd 0
        ticks, title = np.r_[-steps[::-1], 0, steps], f"{title} (log scale)"
    else:
        rough = np.ptp(ends) / 7 or abs(ends[0]) or 1
        steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
        step = steps[steps >= rough][0]
        ticks = step * np.arange(np.floor(ends[0] / step), np.ceil(ends[1] / step) + 1)
    places = _stretched(feature.place(ticks)[:, 0], column)
    inside = (places >= 0) & (places <= 1)
    return Axis(
        title, list(zip(places[inside].tolist(), [f"{t:z,.12g}" for t in ticks[inside]], strict=True))
    )
