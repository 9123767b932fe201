"""How a column becomes coordinates: a number is shifted and divided, a category gets one for each level."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from kmlab.tables import Table

# New values are on another scale if their median has moved by a factor, and a good part of them lie clearly
# beyond the old ones. Neither is enough alone: a file may hold one segment only, or a few typos.
MOVED, CLEARLY, GOOD_PART, LEAST_STRAYS = 2, 1.25, 0.15, 3
USUAL = (0.01, 0.5, 0.999)  # quantiles; the last is so far out because amounts have long tails


@dataclass(frozen=True)
class Feature:
    """One clustered column. `model.json` stores these fields."""

    name: str
    mean: float = 0.0
    spread: float = 1.0
    knee: float = 0.0  # if not 0, x is first replaced by asinh(x / knee), a logarithm that accepts 0
    usual: list[float] = field(default_factory=list)  # a small, a middling and a large magnitude
    levels: list[str] = field(default_factory=list)  # of a category

    @property
    def width(self) -> int:
        return len(self.levels) or 1

    def read(self, table: Table, name: str) -> np.ndarray:
        """A column's numbers, or the place of each row's level. NaN marks a gap or an unknown level."""
        if not self.levels:
            return table.columns[name].values
        codes = table.categories(name).set_categories(pd.Index(self.levels, object)).codes
        return np.where(codes < 0, np.nan, codes)

    def place(self, values: np.ndarray) -> np.ndarray:
        """The coordinates of these values: one row for each, `width` columns."""
        values = values[:, None]
        if self.levels:
            values = np.where(np.isnan(values), np.nan, values == np.arange(self.width))
        elif self.knee:
            values = np.arcsinh(values / self.knee)
        return (values - self.mean) / self.spread

    def check_scale(self, values: np.ndarray) -> None:
        """Refuse new values that are plainly in another unit than those that were clustered."""
        sizes = magnitudes(values)
        if not self.usual or not len(sizes):
            return
        (low, middle, high), now = self.usual, np.median(sizes)
        strays = sizes > high * CLEARLY if now > middle else sizes < low / CLEARLY
        moved = not middle / MOVED < now < middle * MOVED
        if moved and strays.sum() >= max(LEAST_STRAYS, GOOD_PART * len(sizes)):
            raise ValueError(
                f"column {self.name!r} is on another scale: its values are typically about {now:.3g}, and "
                f"were {middle:g} in the clustered table. Convert it, or give --same-scale if it is right"
            )


def magnitudes(values: np.ndarray) -> np.ndarray:
    """The sizes of the values that have one. Zeros and gaps are the same in any unit."""
    sizes = abs(values)
    return sizes[sizes > 0]


def usual_magnitudes(values: np.ndarray) -> list[float]:
    sizes = magnitudes(values)
    return [float(f"{size:.3g}") for size in np.quantile(sizes, USUAL)] if len(sizes) else []


def coordinates(features: Sequence[Feature], columns: Sequence[np.ndarray]) -> np.ndarray:
    """The points that k-means sees, with NaN in the gaps."""
    across = np.vstack([feature.place(values).T for feature, values in zip(features, columns, strict=True)])
    return np.ascontiguousarray(across.T)
