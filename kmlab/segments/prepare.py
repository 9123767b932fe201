"""From a table to the points that k-means sees, with every decision on record."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real

import numpy as np

from kmlab.choose import Choice, choose_k
from kmlab.choose.choice import MOST_SLICES
from kmlab.fit import Fit, kmeans
from kmlab.tables import Decision, Table, listed, select_columns
from kmlab.trimmed import trimmed_kmeans

from .features import Feature, coordinates
from .gaps import filled, nearest_centers
from .scaling import fit_features

Names = str | Sequence[str] | None
ROUGH_K = 8  # centres that are enough to tell stray rows from the bulk
STRAY = 3  # times the usual distance from a centre, which no row of a shapeless cloud reaches
RELATED = 0.8  # related columns leave less than this share of the error of shuffled ones
SAMPLE = 5000  # rows, for both of those rough fits


@dataclass(frozen=True)
class Prepared:
    """All that does not depend on k."""

    table: Table
    features: list[Feature]
    left_out: dict[str, str]  # name to reason
    used: np.ndarray  # True for the rows that have any value
    observed: np.ndarray  # their coordinates, with NaN in the gaps
    points: np.ndarray  # and with the gaps filled
    scale: str
    trim: float
    seed: int
    decisions: list[Decision]

    @property
    def has_gaps(self) -> bool:
        return self.points is not self.observed

    @cached_property
    def coordinates(self) -> list[Feature]:
        """The feature behind each coordinate of the points."""
        return [feature for feature in self.features for _ in range(feature.width)]

    def fit(self, points: np.ndarray, k: int) -> Fit:
        if self.trim:
            return trimmed_kmeans(points, k, self.trim, self.seed)
        return kmeans(points, k, seed=self.seed)

    @cached_property
    def choice(self) -> Choice:
        """The evidence for each k, in which rows that will be set aside do not pass for groups."""
        points = self.points
        if self.trim:
            some = self._some_points()
            rough = self.fit(some, min(ROUGH_K, len(np.unique(some, axis=0)) // 10 + 1))
            distances = nearest_centers(points, rough.centers)[1]
            usual = np.sqrt(rough.sse / rough.sizes.sum())
            points = points[distances <= max(STRAY * usual, np.quantile(distances, 1 - self.trim))]
        choice = choose_k(points, seed=self.seed)
        if choice.k > 1 and any(feature.levels for feature in self.features) and self._unrelated(choice.k):
            one = kmeans(points, 1)
            return replace(choice, k=1, fit=one, division=min(choice.division, MOST_SLICES))
        return choice

    def _unrelated(self, k: int) -> bool:
        """Whether shuffling each column changes little. A category's levels lie apart in any table at all."""
        some, rng = self._some_points(), np.random.default_rng(0)
        blocks = np.hsplit(some, np.cumsum([feature.width for feature in self.features])[:-1])
        shuffled = np.hstack([rng.permutation(block) for block in blocks])
        k = min(k, *(len(np.unique(rows, axis=0)) for rows in (some, shuffled)))
        real, chance = (kmeans(rows, k, seed=self.seed).sse for rows in (some, shuffled))
        return len(blocks) > 1 and real >= RELATED * chance - 1e-9

    def _some_points(self) -> np.ndarray:
        return self.points[np.random.default_rng(0).permutation(len(self.points))[:SAMPLE]]


def prepare(table: Table, columns: Names, exclude: Names, scale: str, trim: float, seed: int) -> Prepared:
    if not isinstance(trim, Real) or not 0 <= trim <= 0.5:
        raise ValueError(f"trim must be a share from 0 to 0.5, such as 0.05, not {trim!r}")
    names, left_out, decisions = select_columns(table, columns, exclude)
    features, scaling = fit_features(table, names, scale, trim)
    values = [feature.read(table, feature.name) for feature in features]
    lacking = sum(np.isnan(column) for column in values)
    used = lacking < len(names)
    for rows, choice in (
        (used & (lacking > 0), "a value is missing, so placed by the other values, and marked"),
        (~used, "given no segment, as every value is missing"),
    ):
        if rows.any():
            decisions.append(Decision(f"row {listed(table.places[rows] + 1)}", choice, "fill the cells"))
    observed = coordinates(features, values if used.all() else [column[used] for column in values])
    points = filled(observed)
    return Prepared(table, features, left_out, used, observed, points, scale, trim, seed, decisions + scaling)
