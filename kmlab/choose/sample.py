"""The rows on which each k is tried, and what is measured on their fits."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..engine import Array
from ..engine.partition import nearest
from ..engine.points import Points
from ..engine.sample import telling_rows
from ..engine.threads import map_threads
from ..fit import kmeans
from ..metrics import EXACT_ROWS, silhouette
from ..result import Fit
from ..seeding import Seed, generator
from .borders import Borders
from .evidence import Evidence

SAMPLE_ROWS = 8000
RESAMPLES = 8


class Sample:
    """Weighted rows that stand for all, in the points' frame, where no sum of squares underflows."""

    def __init__(self, points: Points, largest_k: int, seed: Seed) -> None:
        X, count, rng = points.X, max(SAMPLE_ROWS, 40 * largest_k), generator(seed)
        self.seed = seed if isinstance(seed, int | np.integer) else int(rng.integers(2**32))
        self.weights = np.ones(len(X))
        if len(X) > max(EXACT_ROWS, count):
            middle = X.mean(axis=0, dtype=np.float64, keepdims=True)
            picked, self.weights = telling_rows(nearest(points, middle), middle, count, rng)
            X = X[picked]
        self.rows = (X - points.origin) * points.scale + 0.0  # adding 0 makes -0.0 the same as 0.0
        self.typical = rng.random(len(X)) < self.weights / self.weights.max()  # undoes the taste for far rows
        self.evidence, self.fits = Evidence(self.rows, self.weights), dict[int, Fit]()
        # Rounded values are spread over their steps, or a valley would lie between any two levels.
        self.blurred = self.rows + self.evidence.steps * rng.uniform(-0.5, 0.5, X.shape)
        self.kmeans = partial(kmeans, self.rows, weights=self.weights, seed=self.seed, progress=False)

    def fit(self, k: int) -> Fit:
        if k not in self.fits:
            self.fits[k] = self.kmeans(k)
        return self.fits[k]

    def borders(self, k: int) -> Borders:
        return Borders(self.blurred[self._counted(k)], self.fit(k).centers, self.evidence.n / len(self.rows))

    def silhouette(self, k: int) -> float:
        affordable = int(np.clip(np.sqrt(1e9 / (self.rows.shape[1] + 8)), 2000, EXACT_ROWS))
        return silhouette(
            self.rows, np.where(self._counted(k), self.fit(k).labels, -1), self.seed, affordable
        )

    def stability(self, k: int) -> float:
        labels = self.fit(k).labels

        def overlap(weights: Array) -> float:
            refit = self.kmeans(k, weights=weights)
            shared = np.bincount(labels * k + refit.labels, self.weights, k * k).reshape(k, k)
            return (shared / (shared.sum(axis=0) + shared.sum(axis=1)[:, None] - shared)).max(axis=1).mean()

        # Random weights are a bootstrap that drops no row, so k clusters can always be made.
        draws = self.weights * generator(self.seed).standard_exponential((RESAMPLES, len(self.rows)))
        return float(np.mean(self.each(overlap, [*draws]))) if k > 1 else 1.0

    def each(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """Fits of few rows are mostly Python, which threads only slow down."""
        return map_threads(function, items) if self.rows.size > 1000 else [*map(function, items)]

    def _counted(self, k: int) -> Array:
        """The typical rows, and one of each cluster so that none drops out."""
        counted = self.typical.copy()
        counted[np.unique(self.fit(k).labels, return_index=True)[1]] = True
        return counted
