"""From a table to the points that k-means sees, with every decision on record."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..tables.grid import Decision
from ..tables.select import measurements
from ..tables.table import Table

SCALES = ("auto", "standard", "none")
STRONG_SKEW = 2.0


@dataclass(frozen=True)
class Scaler:
    """Where a column has a knee, asinh(x / knee), a logarithm that accepts 0. Then shift and divide."""

    knee: np.ndarray
    mean: np.ndarray
    spread: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        points = np.array(values, order="C")
        for j in np.flatnonzero(self.knee):
            points[:, j] = np.arcsinh(points[:, j] / self.knee[j])
        points -= self.mean
        points /= self.spread
        return points


@dataclass(frozen=True)
class Prepared:
    columns: list[str]
    left_out: dict[str, str]  # name to reason
    used: np.ndarray  # True for the rows with a number in every column
    values: np.ndarray  # those rows, in original units
    points: np.ndarray  # and as they are clustered
    scale: str
    scaler: Scaler
    decisions: list[Decision]


def prepare(table: Table, columns: str | Sequence[str] | None = None, scale: str = "auto") -> Prepared:
    if scale not in SCALES:
        raise ValueError(f"scale must be one of {', '.join(SCALES)}, not {scale!r}")
    names, left_out, used, values, decisions = measurements(table, columns)
    scaler, scaling = _fit_scaler(values, names, scale)
    return Prepared(names, left_out, used, values, scaler(values), scale, scaler, decisions + scaling)


def _fit_scaler(values: np.ndarray, names: list[str], scale: str) -> tuple[Scaler, list[Decision]]:
    knee, mean, spread = np.zeros(len(names)), np.zeros(len(names)), np.ones(len(names))
    if scale == "none":
        return Scaler(knee, mean, spread), [Decision("all columns", "kept in their own units", "--scale")]
    decisions = []
    for j, column in enumerate(values.T):
        if abs(column).max() > 1e100:
            raise ValueError(f"column {names[j]!r} holds {abs(column).max():g}; the limit is 1e100")
        # One column alone outweighs nothing, and its far values are the very groups that are sought.
        if scale == "auto" and len(names) > 1 and (skew := _skew(column)) > STRONG_SKEW:
            typical = np.quantile(abs(column[column != 0]), 0.25)
            if abs(_skew(tamed := np.arcsinh(column / typical))) < 0.75 * skew:
                knee[j], column = typical, tamed
                choice = f"put on a log scale, or a few large values would dominate (skew {skew:.1f})"
                decisions.append(Decision(names[j], choice, "--scale standard"))
        mean[j], spread[j] = column.mean(), (np.ptp(column) and column.std()) or 1
    decisions.append(
        Decision("all columns", "standardised, so that none counts more for its unit", "--scale none")
    )
    return Scaler(knee, mean, spread), decisions


def _skew(column: np.ndarray) -> float:
    z = (column - column.mean()) / (column.std() or 1)
    return float((z * z * z).mean())
