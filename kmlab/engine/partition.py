"""Which cluster each row is in. Bounds, chunks and threads stay behind `assign` and `means`."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from . import Array
from .kernels import assign, movers, sums
from .points import Points, as_points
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
        self.empty = 0  # how many clusters the last `means` found empty
        self.work, self.full_pass = 0.0, self._scan_work + self._measured * self._row_work

    def assign(self, centers: Array) -> int:
        """Give each row to its nearest centre, ties to the lowest index. Returns how many rows moved."""
        moved = self._assign(centers)
        if not moved and self._sums.size:
            # Running sums gather rounding, so only freshly made ones may end a run.
            self.recount()
            moved = self._assign(self.means())
        return moved

    def means(self) -> Array:
        """The mean of each cluster; NaN for an empty one."""
        centers = np.empty(self._centers.shape)
        self.empty, cancelled = sums.means(self._sums, self.points.origin, centers, self._totals)
        if cancelled:
            self.recount()
            return self.means()
        return centers.reshape(self._shape)

    def recount(self) -> None:
        """Rebuild the sums from the labels and weights."""
        X, weights, origin, _ = self.points
        share(
            partial(sums.recount, X, weights, origin, self._labels, self._sums), self._jobs, self._sum_work()
        )

    def relabel(self, rows: Array, labels: Array | int) -> None:
        """Move rows by hand. The next `assign` looks at them again; the sums need a `recount`."""
        self.labels[rows], self.gaps[rows] = labels, -np.inf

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
        """The weighted sum of squared distances from the rows to their centres, for each run."""
        return self._costs(centers) / self.points.scale / self.points.scale

    def errors(self, centers: Array) -> Array:
        """Each row's squared distance to its centre, times scale^2."""
        X, _, _, scale = self.points
        out = np.empty(len(X))
        share(partial(sums.errors, X, centers, self.labels, scale, out), len(X), self._sum_work())
        return out

    def _assign(self, centers: Array) -> int:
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
        return moved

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
