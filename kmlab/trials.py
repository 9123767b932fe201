"""Many runs on the same data, and how each one ended."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from . import seeding
from .engine import Array
from .engine.partition import Partition, nearest_labels
from .engine.points import Points, as_matrix, as_points, magnitude, whole_number
from .fit import MAX_ITER, Fit, kmeans
from .lloyd import lloyd
from .tutorials import bounding_box, leave_lost

MAX_RUNS = 1_000_000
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
        leader = self.sse.argmin()
        start = np.where(np.isnan(self.centers[leader]), self.starts[leader], self.centers[leader])
        return kmeans(self.X, len(start), init=start)

    @cached_property
    def lost(self) -> Array:
        """Which runs lost a cluster."""
        return np.isnan(self.centers.sum(axis=(1, 2)))

    @cached_property
    def wrong(self) -> Array:
        """Which runs lost a cluster, or split one group and merged two others."""
        return self.lost | (centroid_index(self.centers, self.best.centers) > 0)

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
        """For each row, the share of the right runs that put it in another group than `best` does."""
        elsewhere = np.zeros(len(self.X))
        for run, count in self._outcomes(~self.wrong):
            group = _nearest(self.centers[run], self.best.centers)
            elsewhere += count * (group[self.labels(run)] != self.best.labels)
        return elsewhere / (np.count_nonzero(~self.wrong) or 1)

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
    starts, rows = np.array(starts, float, order="C"), as_matrix(X, "X")
    if starts.shape[2:] != rows.shape[1:]:
        raise ValueError(f"starts must have the shape (runs, k, {rows.shape[1]}), not {starts.shape}")
    flat = as_matrix(starts.reshape(_checked(len(starts)), -1), "starts")
    return _run(as_points(rows, at_least=magnitude(flat, "starts")), starts)


def outcome_map(X: ArrayLike, start: ArrayLike, moving: int, xs: ArrayLike, ys: ArrayLike) -> Trials:
    """A run with centre `moving` starting at each point of a grid, in (len(ys), len(xs)) order."""
    _checked(np.size(xs) * np.size(ys))
    grid = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    starts = np.tile(np.asarray(start, float), (len(grid), 1, 1))
    starts[:, moving, :2] = grid
    return from_starts(X, starts)


def centroid_index(centers: Array, truth: Array) -> Array:
    """How many groups the centres miss, by Fränti's measure: 0 when they pair off with the true centres.

    Each centre points to its nearest in the other set; those that nobody points to are missed.
    `centers` may have a leading axis of runs.
    """

    def unclaimed(claims: Array, count: int) -> Array:
        return count - 1 - np.count_nonzero(np.diff(np.sort(claims), axis=-1), axis=-1)

    return np.maximum(
        unclaimed(_nearest(centers, truth), len(truth)),
        unclaimed(_nearest(truth, centers), centers.shape[-2]),
    )


def _nearest(these: Array, those: Array) -> Array:
    """For each of these centres, the nearest of those; the two broadcast over runs."""
    distances = (np.square(these[..., [j], :] - those).sum(axis=-1) for j in range(these.shape[-2]))
    return np.stack([np.where(np.isnan(row), np.inf, row).argmin(axis=-1) for row in distances], axis=-1)


def _checked(runs: int) -> int:
    if runs > MAX_RUNS:
        raise ValueError(f"{runs:,} runs are too many; the limit is {MAX_RUNS:,}")
    return runs


def _run(points: Points, starts: Array) -> Trials:
    centers, sse, n_iter = np.empty_like(starts), np.empty(len(starts)), np.ones(len(starts), int)
    at_once = max(1, CELLS_AT_ONCE // (len(points.X) + starts[0].size))
    for first in range(0, len(starts), at_once):
        group = slice(first, first + at_once)
        partition = Partition(points, starts.shape[1], runs=len(starts[group]))
        for step in islice(lloyd(partition, starts[group], on_empty=leave_lost), MAX_ITER):
            centers[group] = step.centers
            n_iter[group] += partition.moves.any(axis=1)
        sse[group] = partition.sse(centers[group])
    return Trials(points.X.copy(), starts, centers, sse, n_iter)
