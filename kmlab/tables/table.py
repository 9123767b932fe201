"""A source as named columns of data rows, with their numbers read."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from kmlab.engine.threads import map_threads

from .columns import classify
from .formats import Source, load
from .grid import Decision, Grid, listed
from .layout import locate
from .numbers import MISSING, Column, as_text, decimal_marks, filled, is_number, parse

SAMPLE = 200  # rows, spread over the table, from which a column's decimal mark is learnt
TOTAL = r"(?i)total|summe|合计|总计|小计"
SUMMARY = r"(?i)^((grand )?totals?|sum|mean|average|median|summe|gesamt|合计|总计|平均值?):?$"


@dataclass(frozen=True)
class Table:
    name: str
    path: Path | None
    grid: Grid  # all that was read
    header: int | None  # its place in the grid
    titles: list  # the header's cells
    places: np.ndarray  # of the data rows in the grid; a spreadsheet's row numbers are these plus one
    positions: list[int]  # of the columns in the grid, less those with neither a name nor a value
    cells: pd.DataFrame  # the data rows, under the columns' names
    columns: dict[str, Column]  # their numbers
    marks: dict[str, str]  # their decimal marks
    decisions: list[Decision]

    def categories(self, name: str) -> pd.Categorical:
        """A column's cells as text categories, NaN where missing."""
        text = self.cells[name].astype("string").str.strip()
        return pd.Categorical(text.mask(text.str.fullmatch(MISSING).fillna(True)).astype(object))

    def schema(self, names: Sequence[str]) -> dict[str, Any]:
        """What a later file must be read by, as plain JSON data."""
        return {"columns": {n: {"decimal": self.marks[n], "unit": self.columns[n].unit} for n in names}}

    def free_name(self, name: str) -> str:
        """`name`, or `name_2` if a column has it already."""
        taken = {name.casefold() for name in self.columns}
        return next(n for n in chain([name], (f"{name}_{i}" for i in count(2))) if n.casefold() not in taken)


def read_table(
    source: Source,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    rows: tuple[int, int] | None = None,
    missing: Any = None,
    like: Any = None,
) -> Table:
    """Read a file, DataFrame or array. `header` (0 for none) and `rows` (first, last) count rows from 1.

    A column that does not show its decimal mark takes the one it has in `like`, an earlier file.
    """
    if decimal not in (None, ".", ","):
        raise ValueError("the decimal mark must be . or ,")
    grid = load(source, sheet, encoding, sep)
    top, places, decisions = locate(grid, header, rows)
    unbroken = places[-1] - places[0] + 1 == len(places)  # then a slice spares a copy
    cells = grid.cells.iloc[slice(places[0], places[-1] + 1) if unbroken else places]
    titles = _titles(grid, top, cells)
    positions = [j for j, title in enumerate(titles) if str(title).strip() or filled(cells.iloc[:, j]).any()]
    cells = cells.iloc[:, positions].set_axis(_names([titles[j] for j in positions]), axis=1)
    cells = cells if grid.bare else cells.reset_index(drop=True)

    sample = cells.iloc[:: len(cells) // SAMPLE + 1]
    like = like.schema(list(like.columns)) if isinstance(like, Table) else like
    earlier = {name: known["decimal"] for name, known in like["columns"].items()} if like else {}
    marks = dict.fromkeys(cells, decimal) if decimal else decimal_marks(sample, grid.separator, earlier)
    jobs = [(cells[name], sample[name], marks[name]) for name in cells]
    columns = dict(zip(cells, map_threads(lambda job: _parse_unless_text(*job), jobs), strict=True))
    for mark, how in ((",", "a decimal comma"), (".", "commas between thousands")):
        if names := [name for name in cells if marks[name] == mark and _has_commas(sample[name])]:
            decisions.append(Decision(listed(names), f"read with {how}", "--decimal"))

    if rows is None and (totals := _totals(cells, columns)):
        decisions.append(
            Decision(f"row {listed(places[totals] + 1)}", "left out: a total or mean of other rows", "--rows")
        )
        if grid.bare:  # the caller's rows must stay in step with the labels
            for column in columns.values():
                column.values[totals], column.words[totals] = np.nan, False
        else:
            keep = np.delete(np.arange(len(cells)), totals)
            columns = {name: Column(c.values[keep], c.words[keep], c.unit) for name, c in columns.items()}
            cells, places = cells.iloc[keep].reset_index(drop=True), places[keep]
    columns = classify(cells, columns)
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    upload = getattr(source, "name", None) if isinstance(source, io.IOBase) else None
    name = Path(str(path or upload or "table")).name
    return Table(
        name, path, grid, top, titles, places, positions, cells, columns, marks, grid.decisions + decisions
    )


def _has_commas(cells: pd.Series) -> bool:
    return any(isinstance(cell, str) and "," in cell and is_number(cell) for cell in cells.tolist())


def _parse_unless_text(cells: pd.Series, sample: pd.Series, mark: str) -> Column:
    """Spare a long column of names or dates from being read cell by cell."""
    if len(sample) < len(cells) and parse(sample, mark).words.mean() > 0.8:
        return Column(np.full(len(cells), np.nan), np.ones(len(cells), bool))
    return parse(cells, mark)


def _titles(grid: Grid, top: int | None, cells: pd.DataFrame) -> list:
    """The header cell over each column of the data rows, which must all line up with them."""
    if grid.bare:
        return list(cells.columns)
    titles = [""] * cells.shape[1] if top is None else grid.cells.iloc[top].tolist()
    if grid.fields is None:
        return titles
    fields = grid.fields[cells.index]
    expected = np.bincount(fields).argmax() if top is None else grid.fields[top]
    if (fields == expected + 1).all() and filled(cells[expected]).any() and cells[0].is_unique:
        return ["", *titles[:-1]]  # R writes no name over its row names
    wrong = (fields < expected) & filled(cells[0]) & (grid.separator == " ")
    for j in range(expected, cells.shape[1]):
        wrong |= filled(cells[j])
    if wrong.any():
        raise ValueError(
            f"row {cells.index[wrong][0] + 1} has {fields[wrong][0]} fields where {expected} are expected, "
            "so its values cannot be matched to columns: mend the row, or give --sep or --header"
        )
    return titles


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
