"""Trimmed k-means: Lloyd's loop, with the rows that lie farthest from their centres left out of the means."""

import numpy as np
from numpy.typing import ArrayLike

from . import seeding
from .engine import Array
from .engine.partition import Partition
from .engine.points import Points, column_names
from .fit import MAX_ITER, kmeans
from .lloyd import lloyd
from .result import Fit, by_size, collect, renumbered
from .search.warm_up import warm_up

STARTS = 20  # as outliers mislead the search, the first clustering is the best of this many plain runs
SCOUTING_PASSES = 10  # enough to rank them


class TrimmedPartition(Partition):
    """A partition whose assignment step also gives the farthest rows a weight of 0."""

    def __init__(self, points: Points, k: int, set_aside: int) -> None:
        super().__init__(points._replace(weights=np.ones(len(points.X))), k)
        self.kept = len(points.X) - set_aside

    def assign(self, centers: Array) -> int:
        moved = super().assign(centers)
        weights = np.zeros(len(self.labels))
        weights[self.errors(centers).argpartition(self.kept - 1)[: self.kept]] = 1
        moved += int(np.count_nonzero(weights != self.points.weights))
        self.reweigh(weights)
        return moved

    def snapshot(self) -> Array:
        return np.where(self.points.weights, self.labels, np.int32(-1))


def trimmed_kmeans(
    X: ArrayLike, k: int, trim: float = 0.05, seed: seeding.Seed = 0, trace: bool = False
) -> Fit:
    """k-means that sets the share `trim` of the rows aside. They get the label -1 and add no SSE."""
    if not isinstance(trim, int | float | np.floating) or not 0 <= trim <= 0.5:
        raise ValueError(f"trim must be a share from 0 to 0.5, not {trim!r}")
    warm_up()
    rng = seeding.generator(seed)
    # k-means++ would seek the outliers out, so the starts are random rows.
    points, starts = seeding.prepare(X, k, "random", rng, runs=STARTS)

    def descend(start: Array, passes: int = MAX_ITER, trace: bool = False) -> Fit:
        partition = TrimmedPartition(points, k, round(trim * len(points.X)))
        return collect(partition, lloyd(partition, start), passes, trace, column_names(X))

    best = min((descend(start, SCOUTING_PASSES) for start in starts), key=lambda fit: fit.sse)
    while True:  # with the outliers gone, the search is safe to use
        start = kmeans(points.X[best.labels >= 0], k, best.centers, seed=rng).centers
        previous, best = best, descend(start, trace=trace)
        if best.sse >= previous.sse * (1 - 1e-6):
            return renumbered(best, by_size(best.centers, best.sizes))
