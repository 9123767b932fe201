"""Small weighted stand-ins for the data, on which starts are drawn and the search is run."""

import math
from itertools import product

import numpy as np

from . import Array
from .kernels import spread
from .partition import Partition, nearest
from .points import Points
from .simd.tiles import to_tiles
from .threads import BETWEEN_INTERRUPTS

# Rows, in all or for each cluster, whichever is more:
SMALL, SMALL_EACH = 8192, 40  # up to this, a stand-in would save nothing
SEEDED, SEEDED_EACH = 1024, 32  # k-means++ draws from this many
LEAST_WEIGHT = 1e-100  # beside the greatest; products of less would round to 0
MOST_SCOUTS = 32  # random rows, by whose distance the far rows are known


def is_small(points: Points, k: int) -> bool:
    """Whether the rows are few enough to serve as their own sample."""
    return len(points.X) <= max(SMALL, SMALL_EACH * k)


class Sample:
    """Weighted rows, and the same in the points' frame, laid out for the kernels."""

    def __init__(self, points: Points) -> None:
        self.points, self.unit = points, points.weights.max()
        rows = np.subtract(points.X, points.origin, dtype=np.float64) * points.scale
        weights = (points.weights / self.unit).clip(LEAST_WEIGHT)
        self.tiled = spread.Tiled(rows, weights, to_tiles(rows), to_tiles(weights[:, None]))

    def spread(self, k: int, runs: int, rng: np.random.Generator) -> Array:
        """k rows for each run, by greedy k-means++."""
        tries = 4 * math.ceil((2 + math.log(k)) / 4)  # Arthur and Vassilvitskii's number, in whole fours
        draws, (rows, _, tiles, weights) = rng.random((runs, k, tries)), self.tiled
        chosen, closest = np.empty((runs, k), np.int64), np.empty_like(weights)
        stride = 1 + int(BETWEEN_INTERRUPTS / (rows.size * tries))
        for run, first in product(range(runs), range(0, k, stride)):
            spread.spread(tiles, weights, closest, draws[run], chosen[run], first, min(k, first + stride))
        return self.points.X[chosen].astype(np.float64)


def distinct_rows(points: Points) -> tuple[Array, Array]:
    """One row of each kind and the weight of its kind, in an order that depends on their values alone.

    Hence shuffled rows give the same fit, and so do weights and repeats.
    """
    X = points.X
    weights = points.weights if len(points.weights) else np.ones(len(X))
    # Each row's place along a line so askew that, in practice, only equal rows tie.
    keys = ((X - points.origin) * (2 + np.sin(np.arange(X.shape[1]) + 1.0))).sum(axis=1)
    rows = np.flatnonzero(weights)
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
    """About `count` rows, favouring the badly served and small clusters, and the weight each stands for.

    A uniform sample would miss a handful of far rows, and those can decide the best clustering.
    """
    # A stream of its own: data simulated with the same seed would else be sampled by its own values.
    draws = np.random.default_rng(rng.integers(2**63)).integers(
        2**32, size=len(partition.labels), dtype=np.uint32
    )
    errors = partition.errors(centers)
    count = spread.pick(errors, partition.points.weights, partition.labels, partition.k, count, draws)
    return draws[:count].astype(np.intp), errors[:count].copy()


def seeding_sample(points: Points, k: int, rng: np.random.Generator) -> Points:
    if is_small(points, k):
        return points.take(*distinct_rows(points))
    scouts = points.X[rng.integers(len(points.X), size=min(2 * k, MOST_SCOUTS))].astype(np.float64)
    return points.take(*telling_rows(nearest(points, scouts), scouts, max(SEEDED, SEEDED_EACH * k), rng))
