"""A first report needs the proof's kernels, which can compile while the fit's do."""

from contextlib import AbstractContextManager, nullcontext

import numpy as np

from ..engine.compiling import elsewhere, is_cached
from ..result import Fit
from . import check, kernels
from .budget import Budget
from .market import Market


def compiling_meanwhile() -> AbstractContextManager:
    return nullcontext() if is_cached(kernels.climb) else elsewhere(__name__)


def _call_each_kernel() -> None:
    X, budget = np.eye(3), Budget(1e8)
    fit = Fit(np.array([0, 1, 1]), np.array([X[0], X[1:].mean(axis=0)]), 1.0, 1, True)
    market = Market(X, np.ones(3), fit, np.random.default_rng(0), budget)
    market.climb(fit.centers, market.widths, 1)
    market.reprice()
    check.ceiling((market.columns, market.weights, market.prices), 1.0, 1.0, 1.0, budget)


if __name__ == "__main__":
    _call_each_kernel()
