"""What a curve of SSE against k says about the number of clusters.

Two things mark the right k. The curve has an *elbow*: the k-th cluster saves far more error than the next.
And there is a *gap*: the error is less than that of uniform data with the same spread. Shapeless data can
show either, but not both, so the score is their product. docs/choosing-k.md has the reasoning.
"""

import numpy as np

from ..engine import Array

CLEAR, STRONG = 0.12, 0.6  # scores: one that shapeless data does not reach, and one beyond doubt
FAINT, PLAIN, KEEN = 0.1, 0.5, 0.75  # elbows: one that counts at all, that shows, and that no other outshines
SHARP = 1.7  # no elbow this sharp comes from cutting up a shapeless group: halving a uniform line gives 1.69
ROUNDING = 1e-14  # as a share of the whole error


class Evidence:
    """Judges the SSE of fits to these weighted rows."""

    def __init__(self, X: Array, weights: Array) -> None:
        n, d = X.shape
        self.distinct = len(np.unique(X.view(f"V{X.itemsize * d}")))
        self.steps = steps = _rounding_steps(X, self.distinct) if d <= min(n, 50) else np.zeros(d)
        # A rating of 3 stands for 2.5 to 3.5. Without that blur every level would be a perfect cluster.
        self.blur = steps**2 / 12 * weights.sum()
        # Rows that repeat although their grid has room to spare are copies, and add no evidence.
        cells = np.log1p(np.ptp(X, axis=0) / np.where(steps, steps, np.inf)).sum() if steps.any() else np.inf
        self.n = self.distinct if self.distinct > 12 and cells > np.log(4 * self.distinct) else n
        self.mean = np.average(X, axis=0, weights=weights)
        spread = (X - self.mean) * np.sqrt(weights)[:, None]
        self.scatter = spread.T @ spread + np.diag(self.blur) if d <= n else spread @ spread.T
        self.least = ROUNDING * self.scatter.trace() or 1.0
        self.axes = np.linalg.eigvalsh(self.scatter)[::-1].clip(self.least / len(self.scatter) / 100)

    def gap(self, k: int, sse: float) -> float:
        """log(SSE of a uniform box / SSE of the data), less what luck gives. The box has the data's axes."""
        if not 1 < k <= self.n / 2:
            return 0.0
        # k centres span k - 1 axes at most; the error along the rest is the same for any data, so omit it.
        axes = self.axes[: k - 1]
        omitted = self.axes.sum() - axes.sum()
        # The box is best cut into k cubes, across the m axes that are longer than a cube's side.
        sides = np.exp((np.log(axes).cumsum() - 2 * np.log(k)) / np.arange(1, len(axes) + 1))
        m = np.count_nonzero(sides <= axes)
        uniform = (m * sides[m - 1] + axes[m:].sum()) * (1 - (k - 1) / self.n) ** (1 + 2 / m)
        luck = np.hypot(0.07, 2.6 / m**1.4 / np.sqrt(self.n - k))  # fitted to simulated shapeless data
        return max(0.0, np.log(uniform / max(sse + self.blur.sum() - omitted, self.least)) - luck)

    def lead(self, k: int, sse: float) -> float:
        """The gap with no error omitted. It grows while new clusters find groups, and then it stalls."""
        spanned = 1 - self.axes[k - 1 :].sum() / max(sse + self.blur.sum(), self.least)
        luck = k / self.n  # clusters of a few rows fit anything
        return np.log1p(np.expm1(max(0.0, self.gap(k, sse) - luck)) * max(0.0, spanned)) - 2 * luck

    def elbow(self, k: int, sse: dict[int, float]) -> float:
        """log(least saved per cluster on the way to k / most saved per cluster beyond), less luck."""
        slopes = {j: (sse[k] - sse[j]) / (j - k) for j in sse if j != k}
        before = min((slope for j, slope in slopes.items() if j < k), default=0.0)
        halved_level = 0.75 * self.blur.max() / k  # can always be had, even where no rows are left to split
        after = max(self.least, halved_level, *(slope for j, slope in slopes.items() if j > k))
        luck = 2 * np.sqrt(k / max(self.n - k, 1))
        return max(0.0, np.log(max(before, after) / after) - luck)


def _rounding_steps(X: Array, distinct: int) -> Array:
    """The step that each column is rounded to. Two or three levels are groups, unless all are ratings."""
    levels = [np.unique(column) for column in X.T]
    ratings = distinct > 8 and max(map(len, levels)) <= 11
    return np.array(
        [np.diff(values).min() if len(values) > (1 if ratings else 3) else 0.0 for values in levels]
    )
