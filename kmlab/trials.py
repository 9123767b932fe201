"""Many runs on the same data, and how each one ended."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, permutations
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from . import seeding
from .engine import Array
from .engine.partition import Partition, nearest_labels
from .engine.points import Points, as_matrix, as_points, magnitude, whole_number
from .fit import MAX_ITER, Fit, kmeans
from .lloyd import assign, lloyd
from .tutorials import bounding_box, leave_lost

MAX_RUNS = 1_000_000
SAME = 0.75  # two clusters are the same group if they share this much of the points that are in either
CELLS_AT_ONCE = 2**18  # runs are made side by side, in groups small enough to stay in the cache


@dataclass(frozen=True, eq=False, repr=False)
class Trials:
    X: Array
    starts: Array  # (runs, k, d)
    centers: Array  # (runs, k, d); NaN for a lost cluster
    sse: Array
    n_iter: Array
    search_seeds: Array | None = None  # for runs that searched; the others follow tutorial 1

    @cached_property
    def best(self) -> Fit:
        """The solution that runs are judged by: the search, carried on from the best of them."""
        centers = revived(self.X, self.centers[self.sse.argmin()])
        return kmeans(self.X, len(centers), init=centers)

    @cached_property
    def lost(self) -> Array:
        """Which runs lost a cluster."""
        return np.isnan(self.centers.sum(axis=(1, 2)))

    @cached_property
    def wrong(self) -> Array:
        """Which runs miss one of the best clustering's groups, at a cost in SSE."""
        return _worse(self.sse, self.best) & ~self._alike

    @cached_property
    def _alike(self) -> Array:
        first, which = _distinct(self.centers)
        endings, alike = self.centers[first], np.empty(len(first), bool)
        for group, partition in _side_by_side(as_points(self.X), endings):
            partition.assign(endings[group])
            alike[group] = _least_overlap(partition.labels, self.best) >= SAME
        return alike[which]

    @property
    def rate(self) -> float:
        return float(self.wrong.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% confidence interval for the rate."""
        runs, z = len(self.sse), NormalDist().inv_cdf(0.975)
        middle = (self.rate * runs + z**2 / 2) / (runs + z**2)
        half = z * (self.rate * (1 - self.rate) * runs + z**2 / 4) ** 0.5 / (runs + z**2)
        return max(0.0, middle - half), min(1.0, middle + half)

    def labels(self, run: int) -> Array:
        return nearest_labels(self.X, self.centers[run])

    def replay(self, run: int) -> Fit:
        """The run again, with its trace."""
        start = self.starts[run]
        if self.search_seeds is None:
            return bounding_box(self.X, len(start), start)
        return kmeans(self.X, len(start), start, seed=self.search_seeds[run], trace=True)

    def wavering(self) -> Array:
        """For each row, the share of the runs with the groups of `best` that put it in another one."""
        elsewhere = np.zeros(len(self.X))
        for run, count in self._outcomes(self._alike):
            group = assign(self.centers[run], self.best.centers)
            elsewhere += count * (group[self.labels(run)] != self.best.labels)
        return elsewhere / (np.count_nonzero(self._alike) or 1)

    def commonest_wrong(self, count: int) -> list[tuple[int, float]]:
        """For each of the commonest wrong endings, a run that ended so and the share of runs that did."""
        return [(run, runs / len(self.sse)) for run, runs in self._outcomes(self.wrong)[:count]]

    def _outcomes(self, among: Array) -> list[tuple[int, int]]:
        """The first run and the number of runs of each ending, commonest first. Endings differ in SSE."""
        runs = np.flatnonzero(among)
        _, first, counts = np.unique(self.sse[runs], return_index=True, return_counts=True)
        return [(int(runs[first[i]]), int(counts[i])) for i in np.argsort(-counts, kind="stable")]

    def __repr__(self) -> str:
        return f"<Trials: {self.wrong.sum():,} of {len(self.sse):,} runs went wrong>"


def repeat(
    X: ArrayLike, k: int, runs: int = 50, init: str = "box", search: bool = False, seed: seeding.Seed = 0
) -> Trials:
    """Tutorial 1's experiment: many random starts. With one seed, a longer series extends a shorter."""
    rng = seeding.generator(seed)
    points, starts = seeding.prepare(X, k, init, rng, runs=_checked(whole_number(runs, "runs", 1)))
    if not search:
        return _run(points, starts)
    seeds = rng.spawn(1)[0].integers(2**32, size=runs)
    fits = (kmeans(points.X, k, start, seed=own) for start, own in zip(starts, seeds, strict=True))
    centers, sse, n_iter = map(
        np.array, zip(*((fit.centers, fit.sse, fit.n_iter) for fit in fits), strict=True)
    )
    return Trials(points.X.copy(), starts, centers, sse, n_iter, seeds)


def from_starts(X: ArrayLike, starts: ArrayLike) -> Trials:
    """Tutorial 1's loop from each of the (runs, k, d) starts."""
    starts = np.array(starts, float, order="C")
    return _run(_points(X, starts), starts)


def outcome_map(X: ArrayLike, start: ArrayLike, moving: int, xs: ArrayLike, ys: ArrayLike) -> Trials:
    """A run with centre `moving` starting at each point of a grid, in (len(ys), len(xs)) order."""
    _checked(np.size(xs) * np.size(ys))
    grid = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    starts = np.tile(np.asarray(start, float), (len(grid), 1, 1))
    starts[:, moving, :2] = grid
    # Neighbouring starts often split the points alike, and from then on are one run.
    points, means = _points(X, starts), np.empty_like(starts)
    for group, partition in _side_by_side(points, starts):
        means[group] = next(lloyd(partition, starts[group], on_empty=leave_lost)).centers
    first, which = _distinct(means)
    few = _run(points, starts[first])
    return Trials(few.X, starts, few.centers[which], few.sse[which], few.n_iter[which])


def is_wrong(fit: Fit, best: Fit) -> bool:
    """Whether the fit misses one of the groups of `best`, at a cost in SSE."""
    return bool(_worse(fit.sse, best) and _least_overlap(fit.labels[None], best)[0] < SAME)


def revived(X: Array, centers: Array) -> Array:
    """The centres, with each lost one put on the point that the others serve worst."""
    centers = centers.copy()
    for lost in np.flatnonzero(np.isnan(centers[:, 0])):
        centers[lost] = X[np.square(X - centers[assign(X, centers)]).sum(axis=1).argmax()]
    return centers


def centroid_index(centers: Array, truth: Array) -> int:
    """How many groups the centres miss, by Fränti's measure: 0 when they pair off with the true centres.

    Each centre points to its nearest in the other set; those that nobody points to are missed.
    """
    return max(len(those) - len(set(assign(these, those))) for these, those in permutations([centers, truth]))


def _worse(sse: ArrayLike, best: Fit) -> Array:
    """Symmetrical data has several best clusterings, and none of them is wrong."""
    return np.greater(sse, best.sse * (1 + 1e-9))


def _least_overlap(labels: Array, best: Fit) -> Array:
    """For each run's row of labels, the Jaccard index of the best cluster that the run matches least."""
    runs, k = len(labels), len(best.centers)
    cells = (np.arange(runs)[:, None] * k + best.labels) * (k + 1) + labels + 1  # a label may be -1
    both = np.bincount(cells.ravel(), minlength=runs * k * (k + 1)).reshape(runs, k, k + 1)[..., 1:]
    either = best.sizes[:, None] + both.sum(axis=1, keepdims=True) - both
    return (both / either).max(axis=2).min(axis=1)


def _distinct(centers: Array) -> tuple[Array, Array]:
    """The first run with each different set of centres, and for every run which of those it equals."""
    whole = centers.reshape(len(centers), -1).view(f"V{centers[0].nbytes}").ravel()
    return np.unique(whole, return_index=True, return_inverse=True)[1:]


def _points(X: ArrayLike, starts: Array) -> Points:
    rows = as_matrix(X, "X")
    if starts.shape[2:] != rows.shape[1:]:
        raise ValueError(f"starts must have the shape (runs, k, {rows.shape[1]}), not {starts.shape}")
    flat = as_matrix(starts.reshape(_checked(len(starts)), -1), "starts")
    return as_points(rows, at_least=magnitude(flat, "starts"))


def _checked(runs: int) -> int:
    if runs > MAX_RUNS:
        raise ValueError(f"{runs:,} runs are too many; the limit is {MAX_RUNS:,}")
    return runs


def _side_by_side(points: Points, centers: Array) -> Iterator[tuple[slice, Partition]]:
    """The runs in groups, each with a partition that holds all of the group's runs."""
    runs, k, d = centers.shape
    at_once = max(1, CELLS_AT_ONCE // (len(points.X) + k * max(k, d)))
    for first in range(0, runs, at_once):
        yield slice(first, first + at_once), Partition(points, k, runs=min(at_once, runs - first))


def _run(points: Points, starts: Array) -> Trials:
    centers, sse, n_iter = np.empty_like(starts), np.empty(len(starts)), np.ones(len(starts), int)
    for group, partition in _side_by_side(points, starts):
        for step in islice(lloyd(partition, starts[group], on_empty=leave_lost), MAX_ITER):
            centers[group] = step.centers
            n_iter[group] += partition.moves.any(axis=1)
        sse[group] = partition.sse(centers[group])
    return Trials(points.X.copy(), starts, centers, sse, n_iter)
