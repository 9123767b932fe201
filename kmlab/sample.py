"""Small weighted stand-ins for the data, on which starts are drawn and the search is run."""

from functools import cached_property

import numpy as np

from .kernels import Array, spread
from .kernels.lanes import LANES
from .partition import Partition, nearest
from .points import Points


def is_small(points: Points, k: int) -> bool:
    """Whether the rows are few enough to serve as their own sample."""
    return len(points.X) <= max(8192, 64 * k)


class Sample:
    """Weighted rows in the points' frame, laid out for the kernels."""

    def __init__(self, points: Points, X: Array, weights: Array) -> None:
        self.points, self.X = points, X
        self.rows = np.subtract(X, points.origin, dtype=np.float64)
        self.rows *= points.scale
        self.unit = weights.max()
        self.weights = weights / self.unit
        self.rough_weights = np.zeros(-(-len(X) // LANES) * LANES, np.float32)
        self.rough_weights[: len(X)] = self.weights

    @cached_property
    def tiles(self) -> Array:
        return spread.to_tiles(self.rows, np.zeros(self.X.shape[1]))


def distinct_rows(points: Points) -> tuple[Array, Array]:
    """One row of each kind and the weight of its kind, in an order that depends on their values alone.

    Hence shuffled rows give the same fit, and so do weights and repeats.
    """
    X = points.X
    weights = points.weights if len(points.weights) else np.ones(len(X))
    rows, keys = np.flatnonzero(weights), spread.keys(X, points.origin)
    rows = rows[keys[rows].argsort()]
    tied = np.flatnonzero(keys[rows[1:]] == keys[rows[:-1]])
    if not len(tied):
        return rows, weights[rows]
    first = np.ones(len(rows), bool)
    first[tied + 1] = (X[rows[tied]] != X[rows[tied + 1]]).any(axis=1)
    return rows[first], np.add.reduceat(weights[rows], np.flatnonzero(first))


def telling_rows(
    partition: Partition, centers: Array, count: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """About `count` rows and the weight that each stands for. Badly served rows and small clusters get more.

    A uniform sample would miss a handful of far rows, and those can decide the best clustering.
    """
    weights, labels = partition.points.weights, partition.labels
    blocks = [
        slice(first, first + 2**16) for first in range(0, len(labels), 2**16)
    ]  # to keep temporaries small
    chance, masses = partition.errors(centers), np.zeros(partition.k)
    for block in blocks:
        masses += np.bincount(labels[block], weights[block] if len(weights) else None, partition.k)
    error = (chance @ weights if len(weights) else chance.sum()) or 1.0
    floor = 1 / np.count_nonzero(masses) / np.where(masses, masses, 1)
    rows, stands_for = [], []
    for block in blocks:
        per_weight = (chance[block] / error + floor[labels[block]]) * (count / 2)
        own = weights[block] if len(weights) else np.ones(len(per_weight))
        picked = np.flatnonzero(rng.random(len(own)) < own * per_weight)
        rows.append(picked + block.start)
        stands_for.append(np.maximum(own[picked], 1 / per_weight[picked]))
    return np.concatenate(rows), np.concatenate(stands_for)


def seeding_sample(points: Points, k: int, rng: np.random.Generator) -> Sample:
    if is_small(points, k):
        rows, weights = distinct_rows(points)
    else:
        scouts = points.X[rng.integers(len(points.X), size=min(2 * k, 32))].astype(np.float64)
        rows, weights = telling_rows(nearest(points, scouts), scouts, max(4096, 32 * k), rng)
    return Sample(points, points.X[rows], weights)


def summary(
    partition: Partition, centers: Array, count: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The means and masses of about `count` small cells. Unlike sampled rows, they carry no sampling noise."""
    points = partition.points
    sites = points.X[telling_rows(partition, centers, count, rng)[0]].astype(np.float64)
    cells = Partition(points, len(sites))
    cells.assign(sites)
    means = cells.means()
    used = cells.totals[:, -1] > 0
    return means[used], cells.totals[used, -2]
