"""Which cluster each row is in. Bounds, chunks and threads stay behind `assign` and `update`."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from . import Array
from .kernels import assign, movers, sums
from .points import Points, as_points, require_distinct
from .threads import WORTH_A_THREAD, share

# Work, in the units of threads.py, as timed for one row:
SCAN_WORK = 20  # to see that its gap holds
SUM_WORK = 10  # for each column, to add it to a sum
TILE_WORK = 40  # for each column, to put it into a tile; a centre adds 1

MENDED_K, MENDED_D = 48, 64  # from this many centres and columns, `movers` saves more than it costs
MOST_CHUNKS = 128  # of one run: enough for any number of threads
LEAST_CHUNK = 128  # rows; four tiles


class Partition:
    """The rows of `points`, shared out among k clusters.

    With `runs`, it is that many partitions at once, and centres and labels have a leading axis of runs.
    """

    def __init__(self, points: Points, k: int, runs: int | None = None, with_means: bool = True) -> None:
        k = int(k)
        (n, d), depth, summed = points.X.shape, runs or 1, k * with_means
        self._row_work, self._sum_work = (k + TILE_WORK) * (d + 3), depth * n * (d + 10) * SUM_WORK
        chunks = _chunk_count(n, summed, n * self._row_work)
        self._shape = (runs, k, d) if runs else (k, d)
        self._centers = np.zeros((depth, k, d))
        self._labels = np.empty((depth, n), np.int32)
        self._labels.fill(k)
        self._gaps = np.zeros((depth, n), np.float32)
        self._sums = np.zeros((depth, chunks, summed, d + 2))
        self._totals = np.zeros((depth, summed, d + 2))
        self._jobs, self._measured, self._stale = depth * chunks, depth * n, False
        self._mendable = not runs and summed >= MENDED_K and d >= MENDED_D
        self.points, self.k = points, k
        self.labels = self._labels if runs else self._labels[0]
        self.moves = np.zeros((depth, chunks), np.int64)  # how many rows the last `assign` moved
        self.work, self.full_pass = 0, depth * n * (SCAN_WORK + self._row_work)

    def assign(self, centers: Array) -> int:
        """Give each row to its nearest centre, ties to the lowest index. Returns how many rows moved."""
        previous, self._centers = self._centers, centers.reshape(self._centers.shape)
        if self._mendable and self.work:
            self._mend_gaps(previous[0])
        state = self._labels, self._gaps, self._sums, self.moves
        step = partial(assign.assign, *self.points, self._centers, previous, *state)
        scan, moved = self._labels.size * SCAN_WORK, 0
        expected, self._measured = scan + self._measured * self._row_work, 0
        for part in share(step, self._jobs, expected):
            moved, self._measured = moved + part[0], self._measured + part[1]
        self.work += scan + self._measured * self._row_work
        self._stale = not moved  # running sums gather rounding, and a run must not end on those
        return moved

    def update(self) -> Array:
        """The mean of each cluster; NaN for an empty one."""
        X, weights, origin, _ = self.points
        if self._stale:
            share(
                partial(sums.recount, X, weights, origin, self._labels, self._sums),
                self._jobs,
                self._sum_work,
            )
        centers = np.empty(self._centers.shape)
        self._stale = sums.means(self._sums, origin, centers, self._totals)
        return self.update() if self._stale else centers.reshape(self._shape)

    @property
    def masses(self) -> Array:
        """The weight of each cluster's rows."""
        return self._sums[0, :, :, sums.MASS].sum(axis=0)

    def reweigh(self, weights: Array) -> None:
        self.points, self._stale = self.points._replace(weights=weights), True

    def renumber(self, order: Array, labels: Array) -> None:
        """Call cluster order[j] j. `labels` are the rows' new numbers."""
        self.labels[:], self._centers = labels, self._centers.take(order, axis=1)
        self._sums, self._totals = self._sums.take(order, axis=2), self._totals.take(order, axis=1)

    def worst_served(self, centers: Array, count: int) -> Array:
        """`count` rows that lie far from their centres. Some repeat, if few can be told apart."""
        require_distinct(self.points, self.k)
        X, errors = self.points.X, self.errors(centers)
        errors[np.flatnonzero(self.points.weights == 0)] = 0
        counted = self.points.weights > 0 if len(self.points.weights) else True
        worst: list[np.intp] = []
        while len(worst) < count and errors[row := errors.argmax()] > 0:
            alike = errors == errors[row]
            errors[alike] = 0
            # A cluster of equal rows has no error but its mean's rounding, and nothing to spare.
            cluster = (self.labels == self.labels[row]) & counted
            if (cluster & ~alike).any() or (X[cluster] != X[row]).any():
                worst.append(row)
        if not worst:
            raise ValueError(f"the rows of X are too close together to make {self.k} clusters")
        return X[np.resize(worst, count)]

    def snapshot(self) -> Array:
        """The labels as they are now."""
        return self.labels.copy()

    def cost(self, centers: Array) -> Array:
        """The SSE times scale^2, which keeps it from underflowing; with runs, one for each."""
        X, weights, _, scale = self.points
        costs = np.empty(self.moves.shape)
        arrays = centers.reshape(self._centers.shape), self._labels, costs
        share(partial(sums.price, X, weights, scale, *arrays), self._jobs, self._sum_work)
        return costs.sum(axis=1).reshape(self._shape[:-2])

    def sse(self, centers: Array) -> Array:
        """The weighted sum of squared distances from the rows to their centres."""
        return self.cost(centers) / self.points.scale / self.points.scale

    def errors(self, centers: Array) -> Array:
        """Each row's squared distance to its centre, times scale^2."""
        X, _, _, scale = self.points
        out = np.empty(len(X))
        share(partial(sums.errors, X, centers, self.labels, scale, out), len(X), self._sum_work)
        return out

    def _mend_gaps(self, previous: Array) -> None:
        X, _, origin, scale = self.points
        far, slow = movers.far_movers(self._centers[0], previous, scale, self._gaps[0])
        if len(far):
            arrays = self._centers[0], previous, far, slow, self.labels, self._gaps[0], self._jobs
            work = X.size * (len(far) + TILE_WORK)
            share(partial(movers.mend_gaps, X, origin, scale, *arrays), self._jobs, work)


def nearest(points: Points, centers: Array) -> Partition:
    """The partition of the rows by their nearest centre, for its labels and errors alone."""
    partition = Partition(points, len(centers), with_means=False)
    partition.assign(centers)
    return partition


def nearest_labels(X: ArrayLike, centers: Array) -> Array:
    """The label of the nearest centre for each row of X, which is checked first."""
    points = as_points(X, at_least=float(np.nanmax(np.abs(centers))))
    if points.X.shape[1] != centers.shape[1]:
        raise ValueError(f"X has {points.X.shape[1]} columns, but the centres have {centers.shape[1]}")
    return nearest(points, np.array(centers, np.float64, order="C")).labels


def _chunk_count(n: int, k: int, work: int) -> int:
    """A power of two, to suit any number of threads: more for more work, while the sums stay small."""
    most = min(1 + int(work / WORTH_A_THREAD / 2), n // LEAST_CHUNK)
    if k:
        most = min(most, MOST_CHUNKS, max(2, n // (16 * k)))
    return 1 << max(0, most.bit_length() - 1)
