"""Small weighted stand-ins for the data, on which starts are drawn and the search is run."""

import math
from functools import cached_property
from itertools import product

import numpy as np

from . import Array
from .kernels import spread
from .kernels.sums import COUNT, MASS
from .partition import Partition, nearest
from .points import ALL_ONES, Points, as_matrix
from .simd.lanes import LANES
from .threads import BETWEEN_INTERRUPTS

BLOCK = 2**16  # rows at a time, to keep temporary arrays small


def is_small(points: Points, k: int) -> bool:
    """Whether the rows are few enough to serve as their own sample."""
    return len(points.X) <= max(8192, 40 * k)


class Sample:
    """Weighted rows in the points' frame, laid out for the kernels."""

    def __init__(self, points: Points, X: Array, weights: Array) -> None:
        self.points, self.X = points._replace(X=as_matrix(X, "X"), weights=weights), X
        self.rows = np.subtract(X, points.origin, dtype=np.float64)
        self.rows *= points.scale
        self.unit = weights.max()
        self.weights = weights / self.unit
        self.rough_weights = np.zeros(-(-len(X) // LANES) * LANES, np.float32)
        self.rough_weights[: len(X)] = self.weights

    @cached_property
    def tiles(self) -> Array:
        return spread.to_tiles(self.rows, np.zeros(self.X.shape[1]))

    def spread(self, k: int, runs: int, rng: np.random.Generator) -> Array:
        """k rows for each run, by greedy k-means++."""
        draws = rng.random((runs, k, 4 * math.ceil((2 + math.log(k)) / 4)))  # they are measured in fours
        chosen, closest = np.empty((runs, k), np.int64), np.empty_like(self.rough_weights)
        stride = 1 + int(BETWEEN_INTERRUPTS / (self.rows.size * draws.shape[2]))
        for run, first in product(range(runs), range(0, k, stride)):
            last = min(k, first + stride)
            spread.spread(self.tiles, self.rough_weights, closest, draws[run], chosen[run], first, last)
        return self.X[chosen]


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
    """About `count` rows, favouring the badly served and small clusters, and the weight each stands for.

    A uniform sample would miss a handful of far rows, and those can decide the best clustering.
    """
    weights, labels = partition.points.weights, partition.labels
    blocks = [slice(first, first + BLOCK) for first in range(0, len(labels), BLOCK)]
    chance, masses = partition.errors(centers), np.zeros(partition.k)
    for block in blocks:
        masses += np.bincount(labels[block], weights[block] if len(weights) else None, partition.k)
    error = (np.einsum("i,i", chance, weights) if len(weights) else chance.sum()) or 1.0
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


def summary(partition: Partition, centers: Array, rng: np.random.Generator) -> Points:
    """The means and masses of many small cells, which stand for the rows far better than a sample does."""
    points, k = partition.points, partition.k
    count = min(max(1024, 64 * k), max(len(points.X) // 16, 16 * k))
    rows = telling_rows(partition, centers, count, rng)[0]
    rows = rows[distinct_rows(points._replace(X=as_matrix(points.X[rows], "X"), weights=ALL_ONES))[0]]
    # A nudge towards the centre breaks the exact ties of gridded data, which are slow to settle.
    sites = points.X[rows].astype(np.float64)
    sites += rng.uniform(0, 0.02, (len(rows), 1)) * (centers[partition.labels[rows]] - sites)
    cells = Partition(points, len(sites))
    # Labels alone can be found in smaller chunks, between which Ctrl-C is heard.
    cells.labels[:] = nearest(points, sites).labels
    cells.recount()
    means, used = cells.update(), cells.totals[:, COUNT] > 0
    return points._replace(X=as_matrix(means[used], "X"), weights=cells.totals[used, MASS])


def border(partition: Partition, centers: Array) -> tuple[Array, Array, Array]:
    """The rows nearest to a border between clusters, and the rest of each cluster as one heavy row.

    Returns rows, weights and labels.
    """
    points, k = partition.points, partition.k
    gaps = nearest(points, centers).gaps
    rows = np.flatnonzero(gaps <= np.partition(gaps, count := max(2048, 16 * k))[count])[: 8 * count]
    weights = points.weights[rows] if len(points.weights) else ALL_ONES
    kinds, weights = distinct_rows(points._replace(X=as_matrix(points.X[rows], "X"), weights=weights))
    rows = rows[kinds]
    X, labels, rest = points.X[rows], partition.labels[rows], partition.totals.copy()
    np.subtract.at(rest, labels, np.c_[(X - points.origin) * weights[:, None], weights, np.ones(len(X))])
    inner = np.flatnonzero((rest[:, [MASS, COUNT]] > 0).all(axis=1))
    means = points.origin + rest[inner, :MASS] / rest[inner, MASS, None]
    return np.vstack([X, means]), np.r_[weights, rest[inner, MASS]], np.r_[labels, inner]
