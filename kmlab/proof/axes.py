"""Splits the rows into a few leading axes, on which boxes can be checked, and a rest that needs no check.

If each squared distance is the sum of two parts, so is every SSE, and the parts' prices and ceilings add.
With the rest priced at its squared length, a centre collects |the sum of its rows|^2 / their number from
it, which is at most the largest eigenvalue of its scatter matrix.
"""

import math

import numpy as np

from ..engine import Array

EPS, TINY = np.finfo(float).eps, np.finfo(float).tiny


class Axes:
    """Centred rows with weights above 0, seen along their principal axes."""

    def __init__(self, rows: Array, weights: Array, k: int) -> None:
        self.weights, self.k = weights, k
        roots = np.sqrt(weights)[:, None]
        self.turn = np.linalg.svd(rows * roots, full_matrices=False)[2].T
        self.count = self.turn.shape[1]
        # A constant column changes no distance, so the rest can have one for nothing.
        turned = np.column_stack([rows @ self.turn, np.full(len(rows), weights.sum() ** -0.5)])
        self._squares, self._scatter = turned**2, (turned * roots).T @ (turned * roots)
        crooked = np.linalg.norm(self.turn.T @ self.turn - np.eye(self.count))
        # How far, in all, rounding can have moved the rows from an exact turn of the user's.
        self.error = 2 * (crooked + (rows.shape[1] + 2) ** 2 * EPS) * np.linalg.norm(rows * roots)

    def split(self, leading: int) -> tuple[Array, Array, float]:
        """The matrix that takes a row to its leading part; the rest's prices; and their ceiling.

        The rest takes as much of the leading axes as it can without raising its ceiling.
        """
        spreads = self._scatter.diagonal()[:-1]
        level = spreads[max(leading, self.k - 1) :].max(initial=0.0)
        shares = np.append(level / np.maximum(spreads, max(level, TINY)), level)
        # No eigenvalue is above the largest sum of a row's absolute values (Gershgorin).
        ceiling = (np.sqrt(shares) * (np.abs(self._scatter) @ np.sqrt(shares))).max()
        lens = self.turn[:, :leading] * np.sqrt(1 - shares[:leading])
        return lens, self._squares @ shares, ceiling * (1 + 8 * self._squares.size * EPS)

    def bound(self, prices: Array, ceiling: float) -> float:
        """The prices, which are not negative, less k ceilings, less all that rounding can have added."""
        total = self.weights @ prices
        moved = self.error * (2 * math.sqrt(total) + self.error)  # the most that it adds to a group's SSE
        return float(total - self.k * (ceiling + moved + 8 * len(prices) * EPS * total))
