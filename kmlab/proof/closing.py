"""Closes the gap from both sides: better prices raise the bound, and their centres lower the SSE."""

from typing import NamedTuple

import numpy as np

from ..engine import Array
from ..fit import kmeans
from ..result import Fit
from . import check
from .budget import Budget
from .market import Market

LEAST_BLUR = 1e-7  # any sharper and the search sees only its own rounding
SETTLED = 0.03  # the search ends when it can hope to close no more than this share of the gap
ROUNDING = 1e-9  # a smaller share of the SSE is not worth chasing
CHECK_SHARE = 0.6  # of the budget, which the search must leave for the check
MARGINS = 0.6, 0.3, 0.15, 0.07, 0.03  # on data with no groups, each takes about three times the one before


class Closed(NamedTuple):
    fit: Fit
    prices: Array
    ceiling: float  # checked: no centre collects more


def close_gap(
    X: Array, weights: Array, fit: Fit, allowed: float, rng: np.random.Generator, budget: Budget
) -> Closed:
    """Work until the SSE is within `allowed` of the bound, neither can move, or the budget ends."""
    market, k = Market(X, weights, fit, rng, budget), len(fit.centers)
    lower, prices, ceiling = 0.0, np.zeros(len(X)), 0.0
    missed, reserve, refit_at = X[:0], budget.left * CHECK_SHARE, np.inf
    while True:
        top, excess = market.survey(missed)
        total, hope, missed = weights @ market.prices, k * excess, X[:0]
        gap = fit.sse - (total - k * top)  # unless the survey missed a peak
        near = max(SETTLED * gap, allowed / 7, ROUNDING * fit.sse)
        settled = hope < near or market.blur < LEAST_BLUR
        # When better prices cannot explain the gap, the fit may be what is wrong.
        used = market.shares > 1e-3
        if gap > allowed and (settled or hope < min(gap / 2, refit_at)) and used.sum() >= k:
            start = kmeans(market.centers[used], k, search=False, weights=market.shares[used], seed=rng)
            rival, refit_at = refit(X, weights, start.centers, rng, budget), hope / 4
            if rival.sse < fit.sse * (1 - ROUNDING):
                fit, gap, settled = rival, gap - fit.sse + rival.sse, False
        if gap < 0.9 * allowed or settled or budget.left < reserve:
            highest, missed = _checked(market, top, near / (8 * k), budget)
            if total - k * highest > lower:
                lower, prices, ceiling = total - k * highest, market.prices, highest
            as_expected = not len(missed) or fit.sse - lower < gap + near
            if fit.sse - lower <= allowed or (settled and as_expected) or budget.left < reserve:
                return Closed(fit, prices, ceiling)
        market.reprice()


def _checked(market: Market, top: float, slack: float, budget: Budget) -> tuple[float, Array]:
    """A ceiling just above `top` and the peaks that were missed; or, if that takes too long, a looser one."""
    rows, reserve = (market.columns, market.weights, market.prices), budget.left / 3
    highest, missed = check.ceiling(*rows, top + slack, slack, budget.left - reserve, budget)
    if budget.left <= reserve:
        for margin in MARGINS:
            if budget.left > 0 and highest > top * (1 + margin):
                highest = min(
                    highest, check.ceiling(*rows, top * (1 + margin), slack, budget.left, budget)[0]
                )
    return highest, missed


def refit(X: Array, weights: Array, start: Array, rng: np.random.Generator, budget: Budget) -> Fit:
    """The search of `kmeans` from these centres, paid for at what it usually takes."""
    budget.spend(len(start) * (5e5 + 15 * X.size))
    return kmeans(X, len(start), start, weights=weights, max_iter=500, seed=rng, progress=False)
