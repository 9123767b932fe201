"""prove(): checks its input, owns the limits, and takes on more axes for as long as the budget lasts."""

import math
import numbers
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .. import seeding
from ..engine import Array
from ..engine.points import Points, as_points, in_order, whole_number
from ..fit import kmeans
from ..result import Fit, by_size
from .axes import Axes
from .budget import Budget
from .closing import ROUNDING, close_gap, refit
from .result import Proof

GAP = 1e-4
LIMITS = {"rows": 100_000, "numbers": 5_000_000, "clusters": 1_000}
WORK, WORK_A_ROW = 5e9, 5e5  # a few seconds, and more from 10,000 rows on
QUICK_LIMITS = {"rows": 5_000, "numbers": 100_000, "clusters": 50}
QUICK_WORK = 1.5e8
FEWEST_AXES = 4  # this many are always quick to check
GROWTH = 3  # two more axes make the work at least this many times as much
NEGLIGIBLE = 1e-100  # of the largest weight or square. Products of smaller ones could underflow
VAST = 1e280  # prices above it or below its inverse could lose digits


def prove(
    X: ArrayLike,
    k: int,
    weights: ArrayLike | None = None,
    gap: float = GAP,
    seed: seeding.Seed = 0,
    effort: float = 1.0,
) -> Proof:
    """Cluster X, and find an SSE that no clustering into k groups can beat.

    weights  n numbers; a row of weight 2 counts as two rows.
    gap      stop once the bound is within this share of the fit's SSE. It holds even if it ends further off.
    seed     the same seed gives the same proof. The fit is never worse than that of `kmeans` with it.
    effort   multiplies the work allowed, which at 1 is a few seconds' worth for up to 10,000 rows.
    """
    if not (isinstance(gap, numbers.Real) and 0 <= gap < 1):
        raise ValueError(f"gap must be a share of the SSE, from 0 to below 1, not {gap!r}")
    if not (isinstance(effort, numbers.Real) and 0 < effort < math.inf):
        raise ValueError(f"effort must be a number above 0, not {effort!r}")
    points = as_points(X, weights)
    if problem := _too_large(points, whole_number(k, "k", 1), LIMITS):
        raise ValueError(problem)
    fit = _exact(points, kmeans(X, k, weights=weights, seed=seed))
    budget = Budget(effort * max(WORK, WORK_A_ROW * len(points.X)))
    proof, centers = _bound(points, fit, float(gap), seeding.generator(seed), budget)
    if centers is None:
        return proof
    rival = kmeans(X, k, centers, search=False, weights=weights)
    return replace(proof, fit=rival) if rival.sse < fit.sse else proof


def assess(X: ArrayLike, fit: Fit, weights: ArrayLike | None = None) -> Proof:
    """What a tenth of a second's work can prove about a fit of X, which is kept as it is.

    For large X that is nothing, which the proof says at once.
    """
    points = as_points(in_order(X, fit.columns), weights)
    if points.X.shape != (len(fit.labels), fit.centers.shape[1]) or fit.labels.min() < 0:
        raise ValueError("the fit must be of these rows, with each of them in a cluster")
    if _too_large(points, len(fit.centers), QUICK_LIMITS):
        return Proof(fit, 0.0, np.zeros(len(points.X)), GAP)
    return _bound(points, fit, GAP, seeding.generator(0), Budget(QUICK_WORK))[0]


def _too_large(points: Points, k: int, limits: dict[str, int]) -> str | None:
    for name, size in ("rows", len(points.X)), ("numbers", points.X.size), ("clusters", k):
        if size > limits[name]:
            return f"a proof can take {limits[name]:,} {name}, but this would have {size:,}"
    return None


def _exact(points: Points, fit: Fit) -> Fit:
    """If each cluster is copies of one row, the SSE is 0, whatever rounding made of their mean."""
    labels = fit.labels[points.weights > 0] if len(points.weights) else fit.labels
    rows, centers = points.counted_rows(), fit.centers.copy()
    centers[labels] = rows
    return replace(fit, centers=centers, sse=0.0) if (centers[labels] == rows).all() else fit


def _bound(
    points: Points, fit: Fit, gap: float, rng: np.random.Generator, budget: Budget
) -> tuple[Proof, Array | None]:
    """The proof for this fit, and the centres of a better one if it came to light."""
    weights = points.weights if len(points.weights) else np.ones(len(points.X))
    counted = weights > NEGLIGIBLE * weights.max()  # the others are priced at 0, and so left out
    X, weights, prices = points.X[counted].astype(float), weights[counted], np.zeros(len(weights))
    origin = X[0] + np.average(X - X[0], axis=0, weights=weights / weights.max())
    # The rows and weights are scaled to about 1, by powers of two, which change no digit.
    length, mass = math.frexp(np.abs(X - origin).max())[1], math.frexp(weights.max())[1]
    sse = math.ldexp(fit.sse, -2 * length - mass)
    if not (sse > NEGLIGIBLE and max(1, weights.sum()) / VAST < fit.sse < VAST * min(1, weights.min())):
        return Proof(fit, 0.0, prices, gap), None
    rows, weights, start = np.ldexp(X - origin, -length), np.ldexp(weights, -mass), fit.centers - origin
    lower, found, centers = _axis_by_axis(rows, weights, np.ldexp(start, -length), sse, gap, rng, budget)
    prices[counted] = np.ldexp(found, 2 * length)
    proof = Proof(fit, math.ldexp(lower, 2 * length + mass), prices, gap)
    return proof, None if centers is None else np.ldexp(centers, length) + origin


def _axis_by_axis(
    X: Array, weights: Array, start: Array, sse: float, gap: float, rng: np.random.Generator, budget: Budget
) -> tuple[float, Array, Array | None]:
    """The best bound, its prices, and better centres or None."""
    axes = Axes(X, weights, len(start))
    _, prices, ceiling = axes.split(0)
    lower, better, last_cost = axes.bound(prices, ceiling), None, 0.0
    for leading in range(axes.count, FEWEST_AXES - 1, -2)[::-1] or [axes.count]:
        if lower >= sse * (1 - gap) or budget.left < GROWTH * last_cost or sse < axes.error**2:
            break
        (lens, rest, ceiling), before = axes.split(leading), budget.left
        rows, same = np.unique(X @ lens, axis=0, return_inverse=True)
        if len(rows) <= axes.k:
            continue
        masses, whole = np.bincount(same, weights), leading == axes.count
        if whole:
            fit = kmeans(rows, axes.k, start @ lens, search=False, weights=masses, progress=False)
            allowed = gap * fit.sse
        else:
            fit = refit(rows, masses, start @ lens, rng, budget)
            lost = sse - axes.bound(rest, ceiling) - fit.sse  # by leaving axes out
            allowed = max(gap * sse - lost, lost / 10)
        fit, offer = close_gap(rows, masses, fit, allowed, rng, budget)
        found, last_cost = rest + offer.prices[same], before - budget.left
        if (bound := axes.bound(found, ceiling + offer.ceiling)) > lower:
            lower, prices = bound, found
        if whole and fit.sse < sse * (1 - ROUNDING):
            centers = fit.centers @ lens.T
            better = centers[by_size(centers, np.bincount(fit.labels, masses))]
    return (lower, prices, better) if lower > 0 else (0.0, np.zeros(len(X)), better)
