"""choose_k(): how many clusters the data supports, and the evidence."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from tqdm import tqdm

from ..engine import Array
from ..engine.partition import nearest
from ..engine.points import Points, as_points, require_distinct, whole_number
from ..engine.sample import telling_rows
from ..engine.threads import map_threads
from ..fit import QUIET_SECONDS, Fit, kmeans
from ..metrics import EXACT_ROWS, silhouette
from ..seeding import Seed, generator
from .evidence import CLEAR, MODERATE, SHARP, STRONG, Evidence

SCOUTS = (3, 5, 7, 10, 15, 22, 32, 47, 68, 100)  # the values of k at which the default range may end
MAX_K = 1000
SAMPLE_ROWS = 8000
RESAMPLES = 8


@dataclass(frozen=True)
class Verdict:
    """Whether a division is natural groups or slices of one cloud."""

    clear: bool
    words: str  # completes "The 4 clusters are ..."


@dataclass(frozen=True, eq=False)
class Choice:
    k: int  # 1 means no clear clusters
    runner_up: int | None
    table: pd.DataFrame  # a row for each k: sse, calinski_harabasz, silhouette, elbow, gap, score
    fit: Fit  # of all rows, with the chosen k
    _sample: tuple[Array, Array, Seed]

    @cached_property
    def stability(self) -> float:
        """From 0 to 1, as the function `stability` gives it. The refits are made on first use."""
        return self.stability_at(self.k)

    @property
    def division(self) -> int:
        """The most useful k: 2 or more wherever the rows allow, and `k` itself if that is."""
        return self.k if self.k > 1 else self.runner_up or 1

    def stability_at(self, k: int) -> float:
        return _stability(k, *self._sample)

    def verdict(self, k: int) -> Verdict:
        score = self.table["score"].get(k, 0.0)
        if self.k == 1 or score <= CLEAR:
            return Verdict(False, "slices of one cloud")
        return Verdict(True, "well separated groups" if score > STRONG else "groups that touch")

    @property
    def summary(self) -> str:
        if self.k == 1:
            return "There are no clear clusters."
        score = self.table["score"]
        strength = "strong" if score[self.k] > STRONG else "moderate" if score[self.k] > MODERATE else "weak"
        close = score.get(self.runner_up, 0) > score[self.k] / 3
        rival = f"; {self.runner_up} is also plausible" if close else ""
        return f"There is {strength} evidence for {self.k} clusters{rival}."

    def __repr__(self) -> str:
        return f"<Choice of k={self.k}, runner-up {self.runner_up}: {self.summary}>"


def choose_k(X: ArrayLike, ks: Iterable[int] | None = None, seed: Seed = 0) -> Choice:
    """Fit each k and choose the one with the highest score, or 1 if none is clear.

    ks    the values to compare; 1 always takes part. The default is 1 to 10, and as far as 100 if the data
          calls for it. Values above the number of distinct rows are left out.
    Beyond 10,000 rows the table is estimated on a sample.
    """
    points, rng = as_points(X), generator(seed)
    seed = seed if isinstance(seed, int | np.integer) else int(rng.integers(2**32))
    asked = None if ks is None else _checked(ks, points)
    rows, weights = _sample(points, max(asked or [1]), rng)
    evidence = Evidence(rows, weights)
    wanted = asked or range(1, _reach(rows, weights, evidence, seed) + 1)
    shown = [k for k in wanted if k <= evidence.distinct]
    # An elbow is judged against its neighbours: several for a large k, where one fit may miss its optimum.
    needed = sorted({j for k in shown for j in range(k - 1, k + 2 + k // 11) if 1 <= j <= evidence.distinct})
    typical = rng.random(len(rows)) < weights / weights.max()  # undoes the sample's taste for far rows
    affordable = int(np.clip(np.sqrt(1e9 / (rows.shape[1] + 8)), 2000, EXACT_ROWS))  # for silhouettes

    def measure(k: int) -> tuple[float, float, float]:
        fit = kmeans(rows, k, weights=weights, seed=seed, progress=False)
        bar.update()
        if k == 1 or k not in shown:
            return fit.sse, 0.0, np.nan
        kept = typical.copy()
        kept[np.unique(fit.labels, return_index=True)[1]] = True  # so that no cluster drops out
        flat_gap = evidence.flat_gap(fit.sse, fit.centers, np.bincount(fit.labels, weights))
        gap = max(evidence.gap(k, fit.sse), flat_gap)
        return fit.sse, gap, silhouette(rows, np.where(kept, fit.labels, -1), seed, affordable)

    with tqdm(needed, "choosing k", leave=False, delay=QUIET_SECONDS, disable=rows.size < 3e5) as bar:
        errors, gap, widths = np.array(_each(measure, needed, rows)).T
    sse, k = dict(zip(needed, errors, strict=True)), np.array(needed)
    elbow = np.array([evidence.elbow(j, sse) for j in needed])
    with np.errstate(divide="ignore", invalid="ignore"):
        variance_ratio = (errors[0] / errors - 1) * (len(points.X) - k) / (k - 1)
    columns = {"sse": errors / points.scale / points.scale, "calinski_harabasz": variance_ratio}
    columns |= {"silhouette": widths, "elbow": elbow, "gap": gap, "score": elbow * gap}
    values = np.column_stack([*columns.values()])[k.searchsorted(shown)]
    table = pd.DataFrame(values, pd.Index(shown, name="k"), [*columns])

    best, runner_up = _winners(table)
    return Choice(best, runner_up, table, kmeans(points.X, best, seed=seed), (rows, weights, seed))


def stability(X: ArrayLike, k: int, seed: Seed = 0) -> float:
    """How much of each cluster comes back when the rows are resampled: mean Jaccard overlap, 0 to 1."""
    return _stability(k, *_sample(as_points(X), whole_number(k, "k", 1), generator(seed)), seed)


def _winners(table: pd.DataFrame) -> tuple[int, int | None]:
    """The choice and the runner-up."""
    ks = table.index
    score, elbow, width = (table[column].to_numpy() for column in ("score", "elbow", "silhouette"))
    best = score.argmax() if score.max() > CLEAR else 0
    # Where groups lie within groups, the finest that are beyond doubt win.
    best = max([best, *np.flatnonzero((elbow > SHARP) & (score > STRONG))])
    rivals = np.lexsort((width, score * (score > score[best] / 10)))[::-1]
    return int(ks[best]), next((int(ks[i]) for i in rivals if i not in (0, best)), None)


def _stability(k: int, rows: Array, weights: Array, seed: Seed) -> float:
    if k == 1:
        return 1.0
    # Random weights are a bootstrap that drops no row, so k clusters can always be made.
    draws = [weights, *(weights * generator(seed).standard_exponential((RESAMPLES, len(rows))))]
    first, *others = _each(lambda drawn: kmeans(rows, k, weights=drawn, progress=False).labels, draws, rows)
    shared = np.array([np.bincount(first * k + other, weights, k * k).reshape(k, k) for other in others])
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=2, keepdims=True) - shared
    return float((shared / either).max(axis=2).mean())


def _checked(ks: Iterable[int], points: Points) -> list[int]:
    if not isinstance(ks, Iterable):
        raise ValueError(f"ks must be several values of k, such as range(2, 11), not {ks!r}")
    values = [whole_number(k, "each of ks", 1) for k in islice(ks, MAX_K + 1)]
    if not values or max(*values, len(values)) > MAX_K:
        raise ValueError(f"ks must hold one or more values from 1 to {MAX_K:,}")
    require_distinct(points, min(values))
    return sorted({1, *values})


def _sample(points: Points, k: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Weighted rows that stand for all, in the points' frame, where no sum of squares underflows."""
    X, count = points.X, max(SAMPLE_ROWS, 40 * k)
    weights = np.ones(len(X))
    if len(X) > max(EXACT_ROWS, count):
        middle = X.mean(axis=0, dtype=np.float64, keepdims=True)
        picked, weights = telling_rows(nearest(points, middle), middle, count, rng)
        X = X[picked]
    return (X - points.origin) * points.scale + 0.0, weights  # adding 0 makes -0.0 the same as 0.0


def _reach(rows: Array, weights: Array, evidence: Evidence, seed: Seed) -> int:
    """The end of the default range: one scout beyond the last whose quick fit gains on uniform data."""
    most = min(evidence.n // 2, evidence.distinct)

    def scout(k: int) -> float:
        quick = kmeans(rows, k, search=False, weights=weights, max_iter=30, seed=seed, progress=False)
        return evidence.lead(k, quick.sse)

    reach, longest = 10, 0.0
    leads = _each(scout, [k for k in SCOUTS if k <= most], rows)
    for lead, beyond in zip(leads, (*SCOUTS[1:], SCOUTS[-1]), strict=False):
        if lead > longest + min(0.1, longest / 3):
            reach = max(reach, beyond)
        longest = max(longest, lead)
    if longest < 0.1:  # quick fits can miss groups this faint, which many rows may still reveal
        reach = max(reach, min(22, evidence.n // 100))
    return max(1, min(reach, most))


def _each(function: Callable[[Any], Any], items: list[Any], rows: Array) -> list[Any]:
    """Fits of few rows are mostly Python, which threads only slow down."""
    return map_threads(function, items) if rows.size > 1000 else [*map(function, items)]
