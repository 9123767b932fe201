"""Closes the gap from both sides: better prices raise the bound, and their centres lower the SSE."""

import numpy as np

from ..engine import Array
from ..fit import kmeans
from ..result import Fit
from . import check
from .budget import Budget
from .market import Market, Offer

LEAST_BLUR = 1e-7  # any sharper and the search sees only its own rounding
SETTLED = 0.03  # the search ends when it can hope to close no more than this share of the gap
ROUNDING = 1e-9  # a smaller share of the SSE is not worth chasing
CHECK_SHARE = 0.6  # of the budget, which the search must leave for the check
MARGINS = 0.6, 0.3, 0.15, 0.07, 0.03  # looser ceilings to fall back on; each takes some 3 times the last


def close_gap(
    X: Array, weights: Array, fit: Fit, allowed: float, rng: np.random.Generator, budget: Budget
) -> tuple[Fit, Offer]:
    """Work until the SSE is within `allowed` of the bound, neither can move, or the budget ends."""
    market, k = Market(X, weights, fit, rng, budget), len(fit.centers)
    proved, hoped = Offer(0.0, np.zeros(len(X)), 0.0), None
    missed, reserve, refit_at = X[:0], budget.left * CHECK_SHARE, np.inf
    while True:
        top, excess = market.survey(missed)
        offer, room, missed = market.offer(market.prices, top), k * excess, X[:0]
        hoped = offer if hoped is None or offer.bound > hoped.bound else hoped
        gap = fit.sse - offer.bound
        near = max(SETTLED * gap, allowed / 7, ROUNDING * fit.sse)
        settled = room < near or market.blur < LEAST_BLUR
        # When better prices cannot explain the gap, the fit may be what is wrong.
        if gap > allowed and (settled or room < min(gap / 2, refit_at)):
            rival, refit_at = _from_shares(market, fit), room / 4
            if rival.sse < fit.sse * (1 - ROUNDING):
                fit, settled = rival, False
        if settled or budget.left < reserve or fit.sse - offer.bound < 0.9 * allowed:
            before = budget.left
            checked, missed = _checked(market, hoped, near / (8 * k), budget)
            proved = max(proved, checked, key=lambda offer: offer.bound)
            as_hoped, again = proved.bound > hoped.bound - near, 1.6 * (before - budget.left)
            ended = settled or before < reserve
            if fit.sse - proved.bound <= allowed or (ended and as_hoped) or budget.left < again:
                return fit, proved
            hoped, reserve = None, min(reserve, max(again, 0.7 * budget.left))
        market.reprice()


def _checked(market: Market, hoped: Offer, slack: float, budget: Budget) -> tuple[Offer, Array]:
    """The offer with a true ceiling, and the peaks that it had missed. A long check settles for less."""
    rows, top, reserve = (market.columns, market.weights, hoped.prices), hoped.ceiling, budget.left / 3
    ceiling, missed = check.ceiling(rows, top + slack, slack, budget.left - reserve, budget)
    for margin in MARGINS if budget.left <= reserve else ():
        if budget.left > 0 and ceiling > top * (1 + margin):
            ceiling = min(ceiling, check.ceiling(rows, top * (1 + margin), slack, budget.left, budget)[0])
    return market.offer(hoped.prices, ceiling), missed


def _from_shares(market: Market, fit: Fit) -> Fit:
    """A fit that starts where the partly open centres gather."""
    used = market.shares > 1e-3
    if used.sum() < market.k:
        return fit
    places, shares = market.centers[used], market.shares[used]
    start = kmeans(places, market.k, search=False, weights=shares, seed=market.rng, progress=False)
    return refit(market.X, market.weights, start.centers, market.rng, market.budget)


def refit(X: Array, weights: Array, start: Array, rng: np.random.Generator, budget: Budget) -> Fit:
    """The search of `kmeans` from these centres, paid for at what it usually takes."""
    budget.spend(len(start) * (5e5 + 15 * X.size))
    return kmeans(X, len(start), start, weights=weights, max_iter=500, seed=rng, progress=False)
