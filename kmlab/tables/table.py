"""A source as named columns of data rows, with their numbers read."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from .formats import Source, load
from .grid import Decision, Grid, listed
from .layout import locate
from .numbers import Column, as_text, decimal_marks, filled, is_number, parse

SAMPLE = 200  # rows, spread over the table, from which a column's decimal mark is learnt
TOTAL = r"(?i)total|summe|合计|总计|小计"
SUMMARY = r"(?i)^((grand )?totals?|sum|mean|average|median|summe|gesamt|合计|总计|平均值?):?$"


@dataclass(frozen=True)
class Table:
    name: str
    path: Path | None
    grid: Grid  # all that was read
    header: int | None  # its place in the grid
    places: np.ndarray  # of the data rows in the grid; a spreadsheet's row numbers are these plus one
    cells: pd.DataFrame  # the data rows, under the columns' names
    columns: dict[str, Column]  # their numbers
    marks: dict[str, str]  # their decimal marks
    decisions: list[Decision]


def read_table(
    source: Source,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: str | dict[str, str] | None = None,
    header: int | None = None,
    rows: tuple[int, int] | None = None,
) -> Table:
    """Read a file, DataFrame or array. `header` (0 for none) and `rows` (first, last) count rows from 1."""
    if isinstance(decimal, str) and decimal not in (".", ","):
        raise ValueError("the decimal mark must be . or ,")
    grid = load(source, sheet, encoding, sep)
    top, places, decisions = locate(grid, header, rows)
    cells = _cut(grid, top, places)

    sample = cells.iloc[:: len(cells) // SAMPLE + 1]
    given = dict.fromkeys(cells, decimal) if isinstance(decimal, str) else decimal or {}
    marks = decimal_marks(sample.drop(columns=list(given), errors="ignore"), grid.separator) | given
    columns = {name: _parse_unless_text(cells[name], sample[name], marks[name]) for name in cells}
    for mark, how in ((",", "a decimal comma"), (".", "commas between thousands")):
        if names := [name for name in cells if marks[name] == mark and _has_commas(sample[name])]:
            decisions.append(Decision(listed(names), f"read with {how}", "--decimal"))

    if rows is None and (totals := _totals(cells, columns)):
        decisions.append(
            Decision(f"row {listed(places[totals] + 1)}", "left out as a total or mean", "--rows")
        )
        if grid.bare:  # the caller's rows must stay in step with the labels
            for column in columns.values():
                column.values[totals], column.words[totals] = np.nan, False
        else:
            keep = np.delete(np.arange(len(cells)), totals)
            columns = {name: Column(c.values[keep], c.words[keep], c.unit) for name, c in columns.items()}
            cells, places = cells.iloc[keep].reset_index(drop=True), places[keep]
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    name = Path(path or (str(getattr(source, "name", "table")) if hasattr(source, "read") else "table")).name
    return Table(name, path, grid, top, places, cells, columns, marks, grid.decisions + decisions)


def _has_commas(cells: pd.Series) -> bool:
    return any(isinstance(cell, str) and "," in cell and is_number(cell) for cell in cells.tolist())


def _parse_unless_text(cells: pd.Series, sample: pd.Series, mark: str) -> Column:
    """Spare a long column of names or dates from being read cell by cell."""
    if len(sample) < len(cells) and parse(sample, mark).words.mean() > 0.8:
        return Column(np.full(len(cells), np.nan), np.ones(len(cells), bool))
    return parse(cells, mark)


def _cut(grid: Grid, top: int | None, places: np.ndarray) -> pd.DataFrame:
    """The data rows under their names, without the columns that have neither a name nor a value."""
    unbroken = places[-1] - places[0] + 1 == len(places)  # then a slice spares a copy
    cells = grid.cells.iloc[slice(places[0], places[-1] + 1) if unbroken else places]
    if grid.bare:
        return cells.set_axis(_names(list(cells.columns)), axis=1)
    names = [""] * cells.shape[1] if top is None else grid.cells.iloc[top].tolist()
    if grid.fields is not None:
        fields = grid.fields[places]
        expected = np.bincount(fields).argmax() if top is None else grid.fields[top]
        if top is not None and (fields == expected + 1).all() and filled(cells[expected]).any():
            if cells[0].is_unique:  # R writes no name over its row names
                names, expected = ["", *names[:-1]], expected + 1
        wrong = (fields < expected) & filled(cells[0]) & (grid.separator == " ")
        for j in range(expected, cells.shape[1]):
            wrong |= filled(cells[j])
        if wrong.any():
            raise ValueError(
                f"row {places[wrong][0] + 1} has {fields[wrong][0]} fields where {expected} are expected, so "
                "its values cannot be matched to columns: mend the row, or give --sep or --header"
            )
    used = [j for j, name in enumerate(names) if str(name).strip() or filled(cells[j]).any()]
    return cells[used].set_axis(_names([names[j] for j in used]), axis=1).reset_index(drop=True)


def _names(headers: list) -> list[str]:
    """Distinct names on one line; "column 3" where there is none."""
    names: dict[str, None] = {}
    for place, header in enumerate(headers, 1):
        name = " ".join(map(str, header if isinstance(header, tuple) else [header]))
        name = " ".join(name.split()) or f"column {place}"
        while name in names:
            name += f" ({place})"
        names[name] = None
    return list(names)


def _totals(cells: pd.DataFrame, columns: dict[str, Column]) -> list[int]:
    """The rows that stand at an end of the table and say that they are summaries, or sum the rows before."""
    n = len(cells)
    says_total, at_an_end = np.zeros(n, bool), np.zeros(n, bool)
    for name in [name for name, column in columns.items() if column.words.any()][:2]:
        text = as_text(cells[name])
        says_total |= pc.match_substring_regex(text, TOTAL).to_numpy()
        summary = pc.match_substring_regex(text, SUMMARY).to_numpy()
        if not summary[1:-4].any():  # further in, "Average" is somebody's rating
            at_an_end |= summary
    numbers = [column.values for column in columns.values() if column.words.mean() < 0.5]
    totals: list[int] = []
    for i in sorted({*np.flatnonzero(says_total | at_an_end)[:2000].tolist(), n - 1} if n > 3 else ()):
        since = totals[-1] + 1 if totals else 0
        row = np.array([values[i] for values in numbers])
        sums = np.array([np.nansum(values[since:i]) for values in numbers])
        agree = np.isclose(row, sums, rtol=1e-3)[np.nan_to_num(row) != 0]
        if says_total[i]:
            adds_up = agree.any()
        else:  # with no label, chance must be ruled out
            adds_up = i - since >= 8 and agree.sum() >= min(2, len(numbers)) and 2 * agree.sum() > len(agree)
            adds_up = adds_up and np.nanmax(abs(row)) > 20
        if adds_up or (at_an_end[i] and (i > 0 or says_total[i])):
            totals.append(i)
    return totals
