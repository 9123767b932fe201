"""choose_k(): whether the rows fall into groups, and how many parts to divide them into."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..engine.points import Points, as_points, require_distinct, whole_number
from ..engine.progress import with_progress
from ..fit import kmeans
from ..result import Fit
from ..seeding import Seed
from .borders import Borders, column_groups
from .evidence import CLEAR, FAINT, KEEN, PLAIN, SHARP, STRONG
from .sample import Sample

SCOUTS = (3, 5, 7, 10, 15, 22, 32, 47, 68, 100)  # the values of k at which the default range may end
MAX_K = 1000
WORTHWHILE = 1 / 4  # a cut through one cloud must save this share of the error that the first cut saved
MOST_SLICES = 7  # a reader cannot keep more in mind


@dataclass(frozen=True)
class Verdict:
    """A step on the scale from natural groups to slices of one cloud."""

    clear: bool
    words: str  # completes "The 4 clusters are ..."


APART = Verdict(True, "well separated groups")
TOUCHING = Verdict(True, "groups that touch")
MIXED = Verdict(False, "partly natural groups and partly slices")
SLICES = Verdict(False, "slices of one cloud")


@dataclass(frozen=True, eq=False)
class Choice:
    k: int  # 1 means no clear clusters
    division: int  # the most useful k: 2 or more wherever the rows allow, and `k` itself if that is
    fit: Fit  # of all rows, with the chosen k
    _scores: pd.DataFrame
    _sample: Sample
    _drowned: int | None  # a column that holds the groups, where the others hide them from k-means

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each k: sse, calinski_harabasz, silhouette, elbow, gap, score, groups, merit."""
        table = self._scores.copy()
        table.insert(2, "silhouette", [np.nan, *self._sample.each(self._sample.silhouette, table.index[1:])])
        return table

    @cached_property
    def runner_up(self) -> int | None:
        if self.k == 1:
            return self.division if self.division > 1 else None
        merit = self._scores["merit"]
        rivals = merit.drop([1, self.k])
        if rivals.max() <= merit[self.k] / 10:
            rivals = self.table["silhouette"][rivals.index]
        return int(rivals.idxmax()) if len(rivals) else None

    @cached_property
    def stability(self) -> float:
        """From 0 to 1, as the function `stability` gives it. The refits are made on first use."""
        return self.stability_at(self.k)

    def stability_at(self, k: int) -> float:
        return self._sample.stability(whole_number(k, "k", 1))

    def verdict(self, k: int) -> Verdict:
        """Whether k-means' k clusters are natural groups or slices of one cloud."""
        judged = 1 < whole_number(k, "k", 1) <= min(MAX_K, self._sample.evidence.distinct)
        if not judged or self.k == 1 or self._drowned is not None:
            return SLICES
        borders = self._sample.borders(k)
        if k == self.k or borders.natural.all():
            return APART if borders.empty else TOUCHING
        return MIXED if borders.natural.any() else SLICES

    @property
    def summary(self) -> str:
        if self.k == 1:
            return "There are no clear clusters."
        if self._drowned is not None:
            finding = f"Column {self._drowned} (counting from 0) falls into {self.k} groups"
            return f"{finding}, but the other columns hide them from k-means; give it more weight."
        merit = self._scores["merit"]
        close = merit.drop([1, self.k]).max() > merit[self.k] / 3
        rival = f"; {self.runner_up} is also plausible" if close else ""
        strength = "strong" if self.verdict(self.k) == APART else "moderate"
        return f"There is {strength} evidence for {self.k} clusters{rival}."

    def __repr__(self) -> str:
        return f"<Choice of k={self.k}, runner-up {self.runner_up}: {self.summary}>"


def choose_k(X: ArrayLike, ks: Iterable[int] | None = None, seed: Seed = 0) -> Choice:
    """Fit each k and choose the one with the most merit, or 1 if there are no clear clusters.

    ks    the values to compare; 1 always takes part. The default is 1 to 10, and as far as 100 if the data
          calls for it. Values above the number of distinct rows are left out.
    Beyond 10,000 rows the table is estimated on a sample.
    """
    points = as_points(X)
    asked = None if ks is None else _checked(ks, points)
    sample = Sample(points, max(asked or [1]), seed)
    shown = [k for k in asked or range(1, _reach(sample) + 1) if k <= sample.evidence.distinct]
    table, borders = _measure(points, sample, shown)
    elbow, score, best = table["elbow"], table["score"], int(table["merit"].idxmax())
    k, drowned = 1, None
    if score.max() > CLEAR or any(borders[j].sure and elbow[j] > FAINT for j in borders):
        # Where groups lie within groups, the finest that are beyond doubt win.
        k = int(max([best, *table.index[(elbow > SHARP) & (score > STRONG)]]))
    else:
        counts = [len(column_groups(column)) for column in sample.rows.T]
        if max(counts) in borders:
            k, drowned = max(counts), int(np.argmax(counts))
    faint_groups = elbow[best] > PLAIN and borders[best].natural.any()
    division = k if k > 1 else best if faint_groups else _slices(table["sse"])
    return Choice(k, division, kmeans(X, k, seed=sample.seed), table, sample, drowned)


def stability(X: ArrayLike, k: int, seed: Seed = 0) -> float:
    """How much of each cluster comes back when the rows are resampled: mean Jaccard overlap, 0 to 1."""
    return Sample(as_points(X), whole_number(k, "k", 1), seed).stability(k)


def _measure(points: Points, sample: Sample, shown: list[int]) -> tuple[pd.DataFrame, dict[int, Borders]]:
    evidence, k = sample.evidence, np.array(shown)
    # An elbow is judged against its neighbours: several for a large k, where one fit may miss its optimum.
    needed = sorted({j for k in shown for j in range(k - 1, k + 2 + k // 11) if 1 <= j <= evidence.distinct})
    fits = (fit for i in range(0, len(needed), 16) for fit in sample.each(sample.fit, needed[i : i + 16]))
    sse = {len(fit.centers): fit.sse for fit in with_progress(fits, "choosing k", "fits")}
    borders = dict(zip(shown[1:], sample.each(sample.borders, shown[1:]), strict=True))
    errors = np.array([sse[j] for j in shown])
    elbow, gap = np.array([(evidence.elbow(j, sse), evidence.gap(j, sse[j])) for j in shown]).T
    groups, clusters = np.array([(1, 1), *((b.groups, b.clusters) for b in borders.values())]).T
    with np.errstate(divide="ignore", invalid="ignore"):
        variance_ratio = (errors[0] / errors - 1) * (len(points.X) - k) / (k - 1)
    columns = {"sse": errors / points.scale / points.scale, "calinski_harabasz": variance_ratio}
    columns |= {"elbow": elbow, "gap": gap, "score": elbow * gap, "groups": groups}
    # Each natural group that is told apart counts for a k, and each other cut against it. But valleys also
    # open by luck among many small clusters, and along curves, so a k with a far blunter elbow is out.
    columns["merit"] = elbow * (elbow > min(elbow.max() / 4, KEEN)) * groups**3 * (groups / clusters) ** 2
    return pd.DataFrame(columns, pd.Index(shown, name="k")), borders


def _slices(sse: pd.Series) -> int:
    """How many parts to cut one cloud into: go on while the next cut is worthwhile."""
    savings = {k: (sse[j] - sse[k]) / (k - j) for j, k in pairwise(sse.index)}
    first = min(savings, default=1)
    return max(
        [first, *(k for k in savings if k <= MOST_SLICES and savings[k] > WORTHWHILE * savings[first])]
    )


def _checked(ks: Iterable[int], points: Points) -> list[int]:
    if not isinstance(ks, Iterable):
        raise ValueError(f"ks must be several values of k, such as range(2, 11), not {ks!r}")
    values = [whole_number(k, "each of ks", 1) for k in islice(ks, MAX_K + 1)]
    if not values or max(*values, len(values)) > MAX_K:
        raise ValueError(f"ks must hold one or more values from 1 to {MAX_K:,}")
    require_distinct(points, min(values))
    return sorted({1, *values})


def _reach(sample: Sample) -> int:
    """The end of the default range: one scout beyond the last whose quick fit gains on uniform data."""
    evidence = sample.evidence
    most = min(max(2, evidence.n // 2), evidence.distinct)

    def scout(k: int) -> float:
        return evidence.lead(k, sample.kmeans(k, search=False, max_iter=30).sse)

    reach, longest = 10, 0.0
    leads = sample.each(scout, [k for k in SCOUTS if k <= most])
    for lead, (k, beyond) in zip(leads, pairwise((*SCOUTS, SCOUTS[-1])), strict=False):
        if lead > longest + min(k / 200, 0.1):  # skewed data creeps ahead as k grows, where groups leap
            reach = max(reach, beyond)
        longest = max(longest, lead)
    if longest < 0.1:  # quick fits can miss groups this faint, which many rows may still reveal
        reach = max(reach, min(22, evidence.n // 100))
    return min(reach, most)
