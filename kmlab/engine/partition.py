"""Which cluster each row is in. Bounds, chunks and threads stay behind `assign` and `update`."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from . import Array
from .kernels import assign, movers, sums
from .points import Points, as_points, require_distinct
from .threads import share


class Partition:
    """The rows of `points`, shared out among k clusters.

    With `runs`, it is that many partitions at once, and centres and labels have a leading axis of runs.
    """

    def __init__(self, points: Points, k: int, runs: int | None = None, with_means: bool = True) -> None:
        (n, d), depth, summed = points.X.shape, runs or 1, k * with_means
        self._scan_work, self._row_work = 20 * depth * n, (k + 40) * (d + 3)
        chunks = _chunk_count(n, summed, n * self._row_work)
        self._shape = (runs, k, d) if runs else (k, d)
        self._centers = np.zeros((depth, k, d))
        self._labels = np.full((depth, n), k, np.int32)
        self._gaps = np.zeros((depth, n), np.float32)
        self._sums = np.zeros((depth, chunks, summed, d + 2))
        self._totals = np.zeros((depth, summed, d + 2))
        self._jobs, self._measured = depth * chunks, depth * n
        self._mendable = with_means and not runs and k >= 100 and d >= 24
        self.points, self.k = points, k
        self.labels = self._labels if runs else self._labels[0]
        self.gaps = self._gaps[0]
        self.totals = self._totals[0]  # for each cluster: the weighted sum of X - origin, the mass, the rows
        self.moves = np.zeros((depth, chunks), np.int64)  # how many rows the last `assign` moved
        self._stale = False
        self.work, self.full_pass = 0.0, self._scan_work + self._measured * self._row_work

    def assign(self, centers: Array) -> int:
        """Give each row to its nearest centre, ties to the lowest index. Returns how many rows moved."""
        previous, self._centers = self._centers, centers.reshape(self._centers.shape)
        if self._mendable and self.work:
            self._mend_gaps(previous[0])
        state = self._labels, self._gaps, self._sums, self.moves
        step = partial(assign.assign, *self.points, self._centers, previous, *state)
        expected = self._scan_work + self._measured * self._row_work
        moved = self._measured = 0
        for part in share(step, self._jobs, expected):
            moved, self._measured = moved + part[0], self._measured + part[1]
        self.work += self._scan_work + self._measured * self._row_work
        self._stale = not moved  # running sums gather rounding, and a run must not end on those
        return moved

    def update(self) -> Array:
        """The mean of each cluster; NaN for an empty one."""
        centers = np.empty(self._centers.shape)
        if self._stale:
            self.recount()
        if sums.means(self._sums, self.points.origin, centers, self._totals):
            self.recount()
            return self.update()
        return centers.reshape(self._shape)

    @property
    def masses(self) -> Array:
        """The weight of each cluster's rows."""
        return self._sums[0, :, :, sums.MASS].sum(axis=0)

    def recount(self) -> None:
        """Rebuild the sums from the labels and weights."""
        X, weights, origin, _ = self.points
        share(
            partial(sums.recount, X, weights, origin, self._labels, self._sums), self._jobs, self._sum_work()
        )
        self._stale = False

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
        worst: list[np.intp] = []
        errors[np.flatnonzero(self.points.weights == 0)] = 0
        counted = self.points.weights > 0 if len(self.points.weights) else True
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

    def cost(self, centers: Array) -> float:
        """The SSE times scale^2, which keeps it from underflowing."""
        return float(self._costs(centers).sum())

    def _costs(self, centers: Array) -> Array:
        X, weights, _, scale = self.points
        costs = np.empty(self._sums.shape[:2])
        arrays = centers.reshape(self._centers.shape), self._labels, costs
        share(partial(sums.price, X, weights, scale, *arrays), self._jobs, self._sum_work())
        return costs.sum(axis=1)

    def sse(self, centers: Array) -> Array:
        """The weighted sum of squared distances from the rows to their centres; with runs, one for each."""
        return (self._costs(centers) / self.points.scale / self.points.scale).reshape(self._shape[:-2])

    def errors(self, centers: Array) -> Array:
        """Each row's squared distance to its centre, times scale^2."""
        X, _, _, scale = self.points
        out = np.empty(len(X))
        share(partial(sums.errors, X, centers, self.labels, scale, out), len(X), self._sum_work())
        return out

    def _mend_gaps(self, previous: Array) -> None:
        X, _, origin, scale = self.points
        far, slow = movers.far_movers(self._centers[0], previous, scale)
        if len(far):
            arrays = self._centers[0], previous, far, slow, self.labels, self.gaps, self._jobs
            share(partial(movers.mend_gaps, X, origin, scale, *arrays), self._jobs, X.size * (len(far) + 50))

    def _sum_work(self) -> int:
        return self._labels.size * (self.points.X.shape[1] + 10) * 10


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
    most = min(
        1 + work // 3_000_000,
        2 + work // 10**7,
        32 + work // 10**9,
        128 if k else 4096,
        n // 128,
        max(2, n // (8 * k + 1)),
    )
    return 1 << max(0, most.bit_length() - 1)
