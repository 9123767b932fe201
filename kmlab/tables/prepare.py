"""From a table to the points that k-means sees, with every decision on record."""

import csv
import difflib
import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .columns import doubts, unusable
from .formats import Source
from .grid import Decision, listed
from .table import Table, read_table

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


def read_points(path: Source) -> np.ndarray:
    """The complete rows of a file's measurement columns, unscaled. What is left out is logged."""
    prepared = prepare(read_table(path), scale="none")
    for subject, choice, _ in prepared.decisions[:-1]:
        logging.getLogger("kmlab").warning("%s: %s", subject, choice)
    return prepared.points


def prepare(table: Table, columns: str | Sequence[str] | None = None, scale: str = "auto") -> Prepared:
    if scale not in SCALES:
        raise ValueError(f"scale must be one of {', '.join(SCALES)}, not {scale!r}")
    names, left_out = _select(table, columns)
    decisions = [Decision(name, f"left out: {why}", "--columns") for name, why in left_out.items()]
    values = np.array([table.columns[name].values for name in names]).T
    used = ~np.isnan(values).any(axis=1)
    if not used.any():
        raise ValueError(f"no row has a number in each of {listed(names)}")
    for name in names:
        if len(strays := np.flatnonzero(table.columns[name].words)):
            cell = f"{str(table.cells[name].iloc[strays[0]])[:40]!r} in row {table.places[strays[0]] + 1}"
            others = f", like the cell in row {listed(table.places[strays[1:]] + 1)}" * (len(strays) > 1)
            decisions.append(
                Decision(name, f"{cell} is not a number and counts as missing{others}", "mend the cell")
            )
    if not used.all():
        values, subject = values[used], f"row {listed(table.places[~used] + 1)}"
        decisions.append(Decision(subject, "given no cluster, as a value is missing", "--columns"))
    scaler, scaling = _fit_scaler(values, names, scale)
    return Prepared(names, left_out, used, values, scaler(values), scale, scaler, decisions + scaling)


def find_column(name: object, names: Sequence[str]) -> str:
    """A column by its name, in any letter case, or by its place from 1."""
    name = " ".join(str(name).split())
    known = {str(place): real for place, real in enumerate(names, 1)}
    known |= {real.casefold(): real for real in names} | {real: real for real in names}
    if found := known.get(name) or known.get(name.casefold()):
        return found
    near = difflib.get_close_matches(name, names, 1)
    hint = f"did you mean {near[0]!r}?" if near else f"the table has {listed(names, 20)}"
    raise ValueError(f"there is no column {name!r}; {hint}")


def _select(table: Table, wanted: str | Sequence[str] | None) -> tuple[list[str], dict[str, str]]:
    reasons = {n: why for n, column in table.columns.items() if (why := unusable(column, table.cells[n]))}
    usable = {name: column for name, column in table.columns.items() if name not in reasons}
    if wanted is not None:
        if isinstance(wanted, str):
            wanted = (
                [wanted] if wanted in table.columns else next(csv.reader([wanted], skipinitialspace=True))
            )
        names = list(dict.fromkeys(find_column(name, list(table.columns)) for name in wanted))
        if not names:
            raise ValueError("choose at least one column")
        if bad := [name for name in names if name in reasons]:
            raise ValueError(f"cannot cluster on {bad[0]!r}: it is {reasons[bad[0]]}")
        return names, {n: reasons.get(n, "not asked for") for n in table.columns if n not in names}
    if len(table.columns) > 1:  # a lone column can only be meant
        reasons |= doubts(table.cells, usable)
    gaps = {name: np.isnan(column.values) for name, column in usable.items() if name not in reasons}
    while len(gaps) > 1 and np.any(list(gaps.values()), axis=0).mean() > 0.5:
        worst = max(gaps, key=lambda name: gaps[name].sum())
        reasons[worst] = (
            f"too often empty ({gaps.pop(worst).mean():.0%}): with it, most rows would get no cluster"
        )
    if not gaps:
        why = listed([f"{name} is {reason}" for name, reason in reasons.items()])
        raise ValueError(
            f"found no column to cluster on ({why})" + "; name some with --columns" * bool(usable)
        )
    return list(gaps), {name: reasons[name] for name in table.columns if name in reasons}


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
