"""The search for good prices: fit them to a pool of centres, look for centres that collect more, repeat.

It is an augmented Lagrangian method for the linear relaxation of k-means. The centres' shares, which add
up to k, are its multipliers: a clustering in which a centre can be partly open.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..engine import Array
from ..engine.partition import nearest_labels
from ..engine.threads import share
from ..result import Fit
from . import kernels
from .budget import Budget
from .descent import descend

# A row's corner is rounded off over `blur` times what it usually pays. Blur makes the search quick and
# the bound loose. It cools once no new peak stands CALM blurs above the pool, and the shares serve the
# average row once to within CALM; any sooner and the prices freeze short of their best.
FIRST_BLUR, COOLING, CALM = 0.6, 0.6, 0.03
PULL = 15.0  # the share that a centre wins by standing one blur above the rest
STAY, STRIDE = 0.06, 1.5  # the pool is only right near today's prices: a spring, and a limit in widths
CALLS, CLIMB = 35, 8  # steps of L-BFGS and of mean shift in a round; more rounds beat longer ones
SCOUTS = 3  # fresh starts in a round, for each centre; more in many columns, where a missed peak is dear
IDLE = 3  # rounds without a share, after which a centre climbs to its peak or leaves


class Offer(NamedTuple):
    """The bound that these prices give, if no centre collects more than the ceiling."""

    bound: float
    prices: Array
    ceiling: float


class Market:
    """Prices for distinct rows, sorted by their first column, and the centres that collect from them."""

    def __init__(self, X: Array, weights: Array, fit: Fit, rng: np.random.Generator, budget: Budget) -> None:
        self.X, self.columns, self.weights = X, X.T.copy(), weights
        self.k, self.rng, self.budget = len(fit.centers), rng, budget
        self.centers, self.idle = fit.centers, np.zeros(self.k)
        self.shares: Array = np.ones(self.k)
        self.misserved = 0.0  # how far the average row is from being served exactly once
        # Every centre in use collects the same `level`, about what one more would save. So a row of a
        # small cluster pays far more than one of a large, and its price must move in larger steps.
        self.blur, self.level = FIRST_BLUR, fit.sse / self.k * min(0.7, 1.4 / X.shape[1])
        self.crowds = np.bincount(fit.labels, weights)[fit.labels]
        own, other = np.square(X - fit.centers[fit.labels]).sum(axis=1), np.full(len(X), np.inf)
        for j, center in enumerate(fit.centers):
            apart = np.square(self.columns - center[:, None]).sum(axis=0)
            np.minimum(other, apart, out=other, where=fit.labels != j)
        self.prices = own + np.minimum(self.level / self.crowds, np.abs(other - own) / 2)

    @property
    def widths(self) -> Array:
        return self.blur * self.level / self.crowds

    def offer(self, prices: Array, ceiling: float) -> Offer:
        return Offer(self.weights @ prices - self.k * ceiling, prices, ceiling)

    def survey(self, hints: Array) -> tuple[float, float]:
        """Climb to the peaks of the gain, and add them to the pool.

        Returns the highest gain seen, and how much better prices might still take off it.
        """
        used, sharp = self.shares > 0, self.widths * 1e-9
        starts = np.vstack([self.centers[used | (self.idle >= IDLE)], hints, self._scouts()])
        peaks, gains = self.climb(starts, self.widths, CLIMB)
        highest = np.vstack([peaks[np.argsort(-gains)[: self.k + 10]], hints])
        top = self.climb(highest, sharp, CLIMB)[1].max()
        self.level, usual = (
            float(self.shares[used] @ self.climb(self.centers[used], widths, 0)[1]) / self.k
            for widths in (self.widths, sharp)
        )
        self._admit(peaks[gains > self.level * (0.99 - self.blur)])
        surprise = gains.max() / self.level - 1
        if surprise < CALM * self.blur and self.misserved < CALM:
            self.blur *= COOLING
        self.blur = min(FIRST_BLUR, max(self.blur, surprise))
        return top, max(top, self.level) - usual + STRIDE * self.misserved * self.blur * self.level

    def reprice(self) -> None:
        """Move the prices and the shares towards the best for this pool."""
        widths, before = self.widths, self.shares.copy()
        masses = self.weights * widths
        ends, rows, apart = self._pairs(self.prices + widths * (0.5 + STRIDE))
        parts = 0.5 + (self.prices[rows] - apart) / widths[rows]
        rules = float(self.k), PULL / (self.blur * self.level), STAY
        shortfall = partial(kernels.shortfall, (masses, ends, rows, parts, before), rules, self.shares)
        moves = descend(shortfall, masses, CALLS)
        slope = np.empty(len(moves))
        shortfall(moves, slope)
        self.misserved = float(np.average(np.abs(slope - STAY * moves), weights=masses))
        self.prices = np.maximum(0, self.prices + widths * np.minimum(moves, STRIDE))
        self.idle = np.where(self.shares > 0, 0, self.idle + 1)
        self.budget.spend(1e6 + CALLS * (2 * len(rows) + 15 * len(moves)))

    def _scouts(self) -> Array:
        """Places between rows and centres near their discs, as many in a small cluster as in a large."""
        odds = self.weights / self.crowds
        drawn = self.rng.choice(
            len(odds), SCOUTS * (self.k + len(self.columns) ** 2 + 3), p=odds / odds.sum()
        )
        rows, used = self.X[drawn], self.centers[self.shares > 0]
        around = self.rng.normal(rows, np.sqrt(2 * self.prices[drawn] / rows.shape[1])[:, None])
        return rows + self.rng.random((len(rows), 1)) * (used[nearest_labels(around, used)] - rows)

    def _admit(self, peaks: Array) -> None:
        """Let the idle centres go and the peaks in. Centres too close to differ in gain become one."""
        kept, fresh = self.idle < IDLE, np.zeros(len(peaks))
        centers = np.vstack([self.centers[kept], peaks])
        cells = np.round(centers / np.sqrt(1e-3 * self.blur * self.level / self.crowds.max()))
        keys = (cells * self.rng.random(len(self.columns))).sum(axis=1)
        _, first, same = np.unique(keys, return_index=True, return_inverse=True)
        self.centers, self.idle = centers[first], np.append(self.idle[kept], fresh)[first]
        self.shares = np.bincount(same, np.append(self.shares[kept], fresh))

    def _edges(self, reach: Array) -> Array:
        """Along the first axis: how high the rows up to each reach, and how low those from it on."""
        x, radii = self.columns[0], np.sqrt(reach)
        return np.array([np.maximum.accumulate(x + radii), np.minimum.accumulate((x - radii)[::-1])[::-1]])

    def climb(self, starts: Array, widths: Array, steps: int) -> tuple[Array, Array]:
        centers, gains = starts.copy(), np.empty(len(starts))
        discs = self.columns, self.weights, self.prices, widths, self._edges(self.prices + widths / 2)
        most = 5 * len(starts) * (steps + 1) * self.X.size
        works = share(lambda a, b: kernels.climb(discs, steps, centers[a:b], gains[a:b]), len(gains), most)
        self.budget.spend(sum(works))
        return centers, gains

    def _pairs(self, reach: Array) -> tuple[Array, Array, Array]:
        """Where each centre's list ends; and in the lists, the rows in reach and their squared distances."""
        ends, edges = np.zeros(len(self.centers) + 1, int), self._edges(reach)
        space = 3 * len(self.centers) * len(reach) // self.k
        while True:
            rows, apart = np.empty(space + 1, np.uint32), np.empty(space + 1)
            kernels.pair_up(self.columns, reach, edges, self.centers, (ends, rows, apart))
            if ends[-1] <= space:
                return ends, rows[: ends[-1]], apart[: ends[-1]]
            space = ends[-1]
