"""How the segments compare in one column, in the table's own units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kmlab.tables import Table

from .features import magnitudes
from .scaling import sampled, skew
from .wording import percents, rounded, with_unit

SKEWED = 1.0  # beyond it a mean is not typical, and the median is shown
FEW_VALUES = 10  # the median of so few hides most differences
YES = ("1", "yes", "y", "true", "t", "ja", "oui", "si", "sí", "是")


@dataclass(frozen=True, eq=False)
class Profile:
    """One figure for each segment, and last for all of them together. NaN where a segment has no value."""

    column: str
    statistic: str  # "mean", "median", "share" of the rows at one level of a category, or "rate" of a flag
    values: np.ndarray
    means: np.ndarray
    counts: np.ndarray  # of the rows that have a value
    deviations: np.ndarray  # of each segment from all of them, in standard deviations
    level: str = ""
    unit: str = ""

    @property
    def is_share(self) -> bool:
        return self.statistic in ("share", "rate")

    @cached_property
    def _printed(self) -> tuple[np.ndarray, list[str]]:
        return percents(self.values) if self.is_share else rounded(self.values)

    @property
    def shown(self) -> np.ndarray:
        """The values as they are printed. Words are chosen by these, so that a reader can check them."""
        return self._printed[0]

    @cached_property
    def texts(self) -> list[str]:
        texts = zip(self.counts, self._printed[1], strict=True)
        return [with_unit(text, self.unit) if count else "no values" for count, text in texts]

    @cached_property
    def standing(self) -> np.ndarray:
        """The deviations, but 0 unless the printed figure and the mean lie on the same side."""
        side = np.sign(self.deviations)
        agree = [side == np.sign(figures[:-1] - figures[-1]) for figures in (self.shown, self.means)]
        return np.where(np.all(agree, axis=0), self.deviations, 0.0)

    @cached_property
    def explained(self) -> float:
        """The share of the column's variance that lies between the segments."""
        return float(self.counts[:-1] @ self.deviations**2 / max(self.counts[-1], 1))

    def title(self, column: str | None = None) -> str:
        """What is compared, under the column's name or a shorter one."""
        return (
            f"{column or self.column} = {self.level}" if self.statistic == "share" else column or self.column
        )


def profiles_of(table: Table, name: str, labels: np.ndarray, k: int, as_number: bool) -> list[Profile]:
    """One profile for a number or a flag, and one for each level of a category. Label -1 takes no part."""
    column = table.columns[name]
    if as_number and column.kind != "flag":
        known = (labels >= 0) & ~np.isnan(column.values)
        return [_number(name, column.values[known], labels[known], k, column.unit)] if known.any() else []
    categories = table.categories(name)
    levels, known = categories.categories.tolist(), (labels >= 0) & (categories.codes >= 0)
    cells = np.bincount(labels[known] + k * categories.codes[known].astype(int), minlength=k * len(levels))
    cells = cells.reshape(-1, k)
    cells = np.c_[cells, cells.sum(axis=1)]
    order = [i for i in np.argsort(-cells[:, -1], kind="stable") if cells[i, -1]]
    yes = [i for i, level in enumerate(levels) if level.casefold() in YES]
    if len(levels) == 2 and len(yes) == 1 and "2" not in levels:
        return [_share(name, "rate", levels[yes[0]], cells[yes[0]], cells.sum(axis=0))]
    return [_share(name, "share", levels[i], cells[i], cells.sum(axis=0)) for i in order]


def _number(name: str, values: np.ndarray, labels: np.ndarray, k: int, unit: str) -> Profile:
    counts = np.append(np.bincount(labels, minlength=k), len(labels))

    def means_of(numbers: np.ndarray) -> np.ndarray:
        return np.append(np.bincount(labels, numbers, k), numbers.sum()) / np.where(counts, counts, np.nan)

    means, some = means_of(values), sampled(values)
    if not _wants_median(some):
        return Profile(name, "mean", means, means, counts, _deviations(means, values.std()), unit=unit)
    medians = [np.median(values[labels == j]) if counts[j] else np.nan for j in range(k)]
    figures = np.append(medians, np.median(values))
    knee = np.quantile(magnitudes(some), 0.25)  # on a log scale, half is as notable as double
    tamed = np.arcsinh(values / knee)
    by_mean, by_median = (_deviations(m, tamed.std()) for m in (means_of(tamed), np.arcsinh(figures / knee)))
    deviations = np.median([by_mean, by_median, np.zeros(k)], axis=0)  # no more than both of them show
    return Profile(name, "median", figures, means, counts, deviations, unit=unit)


def _wants_median(values: np.ndarray) -> bool:
    """Whether the column is skewed, and its median is more than the value that most rows share."""
    if abs(skew(values)) <= SKEWED:
        return False
    levels, counts = np.unique(values, return_counts=True)
    return len(levels) > FEW_VALUES and 2 * counts.max() < len(values)


def _share(name: str, statistic: str, level: str, hits: np.ndarray, counts: np.ndarray) -> Profile:
    shares = hits / np.where(counts, counts, np.nan)
    deviations = _deviations(shares, np.sqrt(shares[-1] * (1 - shares[-1])))
    return Profile(name, statistic, shares, shares, counts, deviations, level)


def _deviations(means: np.ndarray, spread: float) -> np.ndarray:
    return np.nan_to_num((means[:-1] - means[-1]) / (spread or 1))
