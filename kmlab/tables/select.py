"""The columns and rows of a table that hold measurements, with every decision on record."""

import csv
import difflib
import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .columns import doubts, unusable
from .formats import Source
from .grid import Decision, listed
from .table import Table, read_table


def read_points(path: Source) -> np.ndarray:
    """The complete rows of a file's measurement columns, unscaled. What is left out is logged."""
    *_, values, decisions = measurements(read_table(path))
    for subject, choice, _ in decisions:
        logging.getLogger("kmlab").warning("%s: %s", subject, choice)
    return np.ascontiguousarray(values)


def measurements(
    table: Table, columns: str | Sequence[str] | None = None
) -> tuple[list[str], dict[str, str], np.ndarray, np.ndarray, list[Decision]]:
    """The columns used, those left out, which rows are complete, their values, and the decisions."""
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
    return names, left_out, used, values, decisions


class Selection(NamedTuple):
    names: list[str]
    left_out: dict[str, str]  # name to reason
    decisions: list[Decision]


def select_columns(table: Table, columns: Any = None, exclude: Any = None) -> Selection:
    """The columns that were named, or else the measurements, or else the flags and categories."""

    def named(wanted: Any) -> list[str]:
        if isinstance(wanted, str):
            wanted = (
                [wanted] if wanted in table.columns else next(csv.reader([wanted], skipinitialspace=True))
            )
        return list(dict.fromkeys(find_column(name, list(table.columns)) for name in wanted))

    excluded = named(exclude or [])
    kinds = {name: column.kind for name, column in table.columns.items() if name not in excluded}
    names = [name for name, kind in kinds.items() if kind == "measurement"]
    names = names or [name for name, kind in kinds.items() if kind in ("flag", "category")]
    names = names if columns is None else [name for name in named(columns) if name in kinds]
    if not names:
        raise ValueError("found no column to cluster on")
    left_out = {n: c.reason or "not asked for" for n, c in table.columns.items() if n not in names}
    return Selection(
        names, left_out, [Decision(n, f"left out: {w}", "--columns") for n, w in left_out.items()]
    )


def match_columns(table: Table, schema: dict[str, Any]) -> list[str]:
    """The table's own name for each column of an earlier table."""
    if list(table.columns) == [f"column {j + 1}" for j in range(len(schema["columns"]))]:
        return list(table.columns)
    return [find_column(name, list(table.columns)) for name in schema["columns"]]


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
