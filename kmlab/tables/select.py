"""Which columns to use: in a table, and in a later one that must match it."""

import csv
import difflib
import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .formats import Source
from .grid import Decision, listed
from .numbers import same_unit
from .table import Table, pair, read_table

Names = str | Sequence[str | int] | None


class Selection(NamedTuple):
    names: list[str]
    left_out: dict[str, str]  # name to reason
    decisions: list[Decision]


def read_points(path: Source, **reading: Any) -> np.ndarray:
    """The complete rows of a file's measurement columns, unscaled. What is left out is logged."""
    table = read_table(path, **reading)
    names, _, decisions = select_columns(table)
    gaps = {name: np.isnan(table.columns[name].values) for name in names if table.columns[name].numeric}
    if not gaps:
        raise ValueError("found no column of numbers")
    while (incomplete := np.any(list(gaps.values()), axis=0)).mean() > 0.5 and len(gaps) > 1:
        del gaps[worst := max(gaps, key=lambda name: gaps[name].sum())]
        decisions.append(Decision(worst, "left out: with it, most rows would lack a value", ""))
    if incomplete.any():
        decisions.append(
            Decision(f"row {listed(table.places[incomplete] + 1)}", "left out: a value is missing", "")
        )
    for subject, choice, _ in [d for d in table.decisions if d.subject not in ("file", "header")] + decisions:
        logging.getLogger("kmlab").warning("%s: %s", subject, choice)
    return np.column_stack([table.columns[name].values for name in gaps])[~incomplete]


def select_columns(table: Table, columns: Names = None, exclude: Names = None) -> Selection:
    """The columns that were named, or else the measurements, or else the flags and categories."""
    if len(table.cells) < 2:
        raise ValueError("the table has only one row of data")
    excluded = set(_find(table, exclude))
    if columns is None:
        names = _default(table, [name for name in table.columns if name not in excluded])
    elif not (names := [name for name in _find(table, columns) if name not in excluded]):
        raise ValueError("choose at least one column")
    if bad := [name for name in names if not table.columns[name].usable]:
        raise ValueError(f"cannot cluster on {bad[0]!r}: it is {table.columns[bad[0]].reason}")
    chosen, left_out, decisions = set(names), {}, []
    for name, column in table.columns.items():
        if name not in chosen:
            left_out[name] = "as you asked" if name in excluded else column.reason or "not asked for"
            option = "--exclude" if name in excluded else "--columns"
            decisions.append(Decision(name, f"left out: {left_out[name]}", option))
        elif column.numeric:
            decisions += _odd_cells(table, name)
    return Selection(names, left_out, decisions)


def match_columns(table: Table, schema: dict[str, Any]) -> list[str]:
    """The table's own name for each column of an earlier one. Other units are refused."""
    names = pair(list(table.columns), schema)
    if lacking := [name for name in schema["columns"] if name not in names]:
        raise ValueError(f"the new rows have no column {listed(lacking)}")
    for name, known in schema["columns"].items():
        column, unit = table.columns[names[name]], known["unit"]
        if known["numeric"] and column.words.sum() > max(1, len(column.words) / 2):
            raise ValueError(f"column {name!r} held numbers, but in the new rows it is {column.reason}")
        # Bare numbers may be meant in the old unit, but a spreadsheet turns 40% into 0.4.
        bare = not column.unit and (unit != "%" or not column.numeric or (abs(column.values) > 1).any())
        if known["numeric"] and not bare and not same_unit(column.unit, unit):
            was, now = (repr(text) if text else "plain numbers" for text in (unit, column.unit))
            raise ValueError(
                f"column {name!r} was in {was}, but the new rows are in {now}: convert them first"
            )
    return list(names.values())


def _default(table: Table, names: list[str]) -> list[str]:
    def of_kind(*kinds: str) -> list[str]:
        return [name for name in names if table.columns[name].kind in kinds]

    if len(names) == 1 and table.columns[names[0]].usable:  # a lone column can only be meant
        return names
    if len(of_kind("measurement")) == 1 and sum(table.columns[name].numeric for name in of_kind("flag")) > 2:
        return [name for name in of_kind("measurement", "flag") if table.columns[name].numeric]
    if found := of_kind("measurement") or of_kind("flag", "category"):
        return found
    why = listed([f"{name} is {table.columns[name].reason}" for name in names]) or "all are excluded"
    advice = "; name some with --columns" * any(table.columns[name].usable for name in names)
    raise ValueError(f"found no column to cluster on ({why}){advice}")


def _find(table: Table, wanted: Names) -> list[str]:
    """Columns by their names, in any letter case, or by their places from 1."""
    if isinstance(wanted, str):
        wanted = [wanted] if wanted in table.columns else next(csv.reader([wanted], skipinitialspace=True))
    names, found = list(table.columns), {}
    known = {str(place): name for place, name in enumerate(names, 1)}
    known |= {name.casefold(): name for name in names} | {name: name for name in names}
    for name in (" ".join(str(name).split()) for name in ([] if wanted is None else wanted)):
        if not (real := known.get(name) or known.get(name.casefold())):
            near = difflib.get_close_matches(name, names, 1)
            hint = f"did you mean {near[0]!r}?" if near else f"the table has {listed(names, 20)}"
            raise ValueError(f"there is no column {name!r}; {hint}")
        found[real] = name
    return list(found)


def _odd_cells(table: Table, name: str) -> list[Decision]:
    column, decisions = table.columns[name], []
    if column.limits:
        choice = f"{column.limits:,} cells give a limit: <x is read as half of x, and >x as x"
        decisions.append(Decision(name, choice, "mend the cells"))
    if len(strays := np.flatnonzero(column.words)):
        cell = f"{str(table.cells[name].iloc[strays[0]])[:40]!r} in row {table.places[strays[0]] + 1}"
        others = f", like the cell in row {listed(table.places[strays[1:]] + 1)}" * (len(strays) > 1)
        decisions.append(
            Decision(name, f"{cell} is not a number and counts as missing{others}", "mend the cell")
        )
    return decisions
