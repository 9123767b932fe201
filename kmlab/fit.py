"""kmeans(): checks its input, owns every default, and keeps the last pass or all of them."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from . import seeding
from .engine import Array
from .engine.kernels.sums import MASS
from .engine.partition import Partition, nearest_labels
from .engine.points import whole_number
from .lloyd import Pass, Step, StopRule, lloyd, nothing_moved
from .search import search as search_from

MAX_ITER = 10_000
QUIET_SECONDS = 2.0


@dataclass(frozen=True, eq=False)
class Fit:
    labels: Array  # (n,), from 0
    centers: Array  # (k, d)
    sse: float  # the weighted sum of squared distances from the rows to their centres
    n_iter: int  # passes over all rows, including the last, in which nothing changes
    converged: bool  # False if max_iter cut the run short
    steps: tuple[Step, ...] = ()  # one for each pass, if traced

    @property
    def sizes(self) -> Array:
        """The number of rows in each cluster."""
        return np.bincount(self.labels + 1, minlength=len(self.centers) + 1)[1:]

    def predict(self, X: ArrayLike) -> Array:
        """The label of the nearest centre for each row of X."""
        return nearest_labels(X, self.centers)

    def __repr__(self) -> str:
        ending = "converged" if self.converged else "cut short by max_iter"
        size = f"{len(self.labels):,} rows in {len(self.centers)} clusters"
        return f"<Fit of {size}: SSE {self.sse:.6g}, {ending} at pass {self.n_iter}>"


def kmeans(
    X: ArrayLike,
    k: int,
    init: str | ArrayLike = "k-means++",
    search: bool = True,
    weights: ArrayLike | None = None,
    max_iter: int = MAX_ITER,
    seed: seeding.Seed = 0,
    trace: bool = False,
    progress: bool = True,
) -> Fit:
    """Split the rows of X into k clusters with the least sum of squared distances to their means.

    X         n x d numbers; a flat list is one column. It is never changed.
    init      "k-means++", "random", "box", "first", or a k x d array. With an array, cluster j is the one
              that began at row j; otherwise clusters are numbered by falling size, ties by centre.
    search    look beyond the local optimum. False is plain Lloyd from the start.
    weights   n numbers; a row of weight 2 counts as two rows.
    max_iter  the most passes over the rows; `converged` is False if they were too few.
    seed      the same seed gives the same result, with any number of threads.
    trace     keep every pass in `steps`.
    progress  count the passes on screen once a fit has taken two seconds.
    """
    max_iter = whole_number(max_iter, "max_iter", 1)
    rng = seeding.generator(seed) if search or isinstance(init, str) else None
    points, (start,) = seeding.prepare(X, k, init, rng, weights)
    partition = Partition(points, int(k))
    passes = search_from(partition, start, rng) if rng and search else lloyd(partition, start)
    if progress and points.X.size * k > 1e7:
        passes = _with_progress(passes)
    fit = collect(partition, passes, max_iter, trace)
    return _renumbered(fit, partition, max_iter) if isinstance(init, str) else fit


def collect(
    partition: Partition, passes: Iterable[Pass], max_iter: int, trace: bool, stop: StopRule = nothing_moved
) -> Fit:
    """Run the passes and make a Fit of the last."""
    steps, n_iter = [], 0
    for last in islice(passes, max_iter):
        n_iter += 1
        if trace:
            sse = float(partition.sse(last.centers)[0])
            steps.append(
                Step(last.start.copy(), partition.snapshot(), last.centers.copy(), sse, last.shift, last.kind)
            )
    if not stop(last):
        partition.assign(last.centers)  # so that even these labels are what `predict` gives
    sse = float(partition.sse(last.centers)[0])
    return Fit(partition.snapshot(), last.centers.copy(), sse, n_iter, stop(last), tuple(steps))


def numbered_by_size(fit: Fit, sizes: Array) -> Fit:
    """The same fit with the largest cluster first, ties by centre."""
    order = np.lexsort((*fit.centers.T[::-1], -sizes))
    number = np.append(order.argsort(), -1).astype(np.int32)  # -1, a row set aside, stays -1
    steps = tuple(
        replace(step, start=step.start[order], labels=number[step.labels], centers=step.centers[order])
        for step in fit.steps
    )
    return replace(fit, labels=number[fit.labels], centers=fit.centers[order], steps=steps)


def _renumbered(fit: Fit, partition: Partition, max_iter: int) -> Fit:
    """Number the clusters by size. Ties go to the lowest number, so new numbers can take more passes."""
    while True:
        fit = numbered_by_size(fit, partition.totals[:, MASS])
        tied = np.flatnonzero(partition.gaps <= 0)
        if not len(tied):
            return fit
        before, fit.labels[tied] = fit.labels[tied], nearest_labels(partition.points.X[tied], fit.centers)
        if (before == fit.labels[tied]).all():
            return fit
        if fit.n_iter == max_iter:
            return replace(fit, converged=False)
        partition = Partition(partition.points, partition.k)
        more = collect(partition, lloyd(partition, fit.centers), max_iter - fit.n_iter, bool(fit.steps))
        fit = replace(more, n_iter=fit.n_iter + more.n_iter, steps=fit.steps + more.steps)


def _with_progress(passes: Iterator[Pass]) -> Iterator[Pass]:
    quiet_until = time.monotonic() + QUIET_SECONDS
    for done, step in enumerate(passes, 1):
        yield step
        if time.monotonic() > quiet_until:
            from tqdm import tqdm

            with tqdm(passes, "k-means", initial=done, unit=" passes", leave=False) as bar:
                for step in bar:
                    bar.set_postfix_str(f"{step.moved:,} rows moved", refresh=False)
                    yield step
