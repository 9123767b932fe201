"""A source as named columns of data rows, each with its numbers read and its kind told."""

import io
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .columns import classify
from .formats import Source, load
from .grid import Decision, Grid, listed, spelt
from .layout import locate, titles_over
from .missing import OFF, blank_codes
from .numbers import Column, as_text, decimal_marks, filled, finite, nulled, parse
from .totals import find_totals


@dataclass
class Table:
    name: str
    path: Path | None
    grid: Grid  # all that was read
    header: int | None  # its place in the grid
    titles: list  # the header's cells
    places: np.ndarray  # of the data rows in the grid; a spreadsheet's row numbers are these plus one
    positions: list[int]  # of the columns in the grid, less those with neither a name nor a value
    cells: pd.DataFrame  # the data rows as they were written, under the columns' names
    columns: dict[str, Column]
    missing: list[str]  # the codes that the user named
    decisions: list[Decision]

    def categories(self, name: str) -> pd.Categorical:
        """A column's cells as text, NaN where missing. 1 and 1.0 are both "1"."""
        column, cells = self.columns[name], self.cells[name]
        cells = spelt(cells) if cells.dtype == object else cells
        codes, found = pd.factorize(cells.where(column.words | ~np.isnan(column.values)))
        text = spelt(pd.Series(found)).str.strip().str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
        merged, levels = pd.factorize(text, sort=True)
        return pd.Categorical.from_codes(np.append(merged, -1)[codes], levels.astype(object))

    def schema(self, names: Sequence[str]) -> dict[str, Any]:
        """What a later file must be read by, as plain JSON data."""
        columns = {
            name: {"numeric": c.numeric, "unit": c.unit, "decimal": c.decimal, "codes": list(c.codes)}
            for name, c in ((name, self.columns[name]) for name in names)
        }
        return {"separator": self.grid.separator, "missing": self.missing, "columns": columns}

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
    quote: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    rows: tuple[int, int] | None = None,
    missing: Any = None,
    like: dict[str, Any] | None = None,
) -> Table:
    """Read a file, DataFrame or array. `header` (0 for none) and `rows` (first, last) count rows from 1.

    `missing` is a code for a missing value, or several; False or "none" turns off the search for others.
    `like` is the `schema` of an earlier table, whose decimal marks and codes hold for this one too.
    """
    if decimal not in (None, ".", ","):
        raise ValueError("the decimal mark must be . or ,")
    grid = load(source, sheet, encoding, sep, quote)
    top, places, decisions = locate(grid, header, rows)
    unbroken = places[-1] - places[0] + 1 == len(places)  # then a slice spares a copy
    cells = grid.cells.iloc[slice(places[0], places[-1] + 1) if unbroken else places]
    titles = titles_over(grid, top, cells)
    positions = [j for j, title in enumerate(titles) if str(title).strip() or filled(cells.iloc[:, j]).any()]
    cells = cells.iloc[:, positions].set_axis(_names([titles[j] for j in positions]), axis=1)
    if grid.encoding and not grid.encoding.startswith("utf"):
        choice = f"not Unicode: read as {grid.encoding}, they are {listed(sorted(cells, key=str.isascii))}"
        decisions.append(Decision("names", choice, "--encoding"))

    codes = _named_codes(missing) + (like["missing"] if like else [])
    known = {new: like["columns"][old] for old, new in pair(list(cells), like).items()} if like else {}
    earlier = {name: known[name]["decimal"] for name in known if like and like["separator"] == grid.separator}
    texts = _each(lambda _, column: _text(column, codes), cells.loc[:, [t.kind == "O" for t in cells.dtypes]])
    marks, said = decimal_marks(texts, decimal, grid.separator, earlier)
    columns = _each(lambda name, column: _column(column, texts.get(name), marks.get(name)), cells)

    if rows is None and len(totals := find_totals(columns, texts)):
        choice = "left out: a total, mean or other statistic of other rows"
        said.append(Decision(f"row {listed(places[totals] + 1)}", choice, "--rows"))
        # A caller's own rows must stay in step with the labels, so there a total becomes a row of gaps.
        keep = np.delete(np.arange(len(cells)), [] if grid.bare else totals)
        for column in columns.values():
            column.values[totals], column.words[totals] = np.nan, False
            column.values, column.words = column.values[keep], column.words[keep]
        cells, places = cells.iloc[keep], places[keep]
    for name, about in known.items():
        columns[name].codes = about["codes"]
    decisions = grid.decisions + decisions + said + blank_codes(columns, codes)

    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    upload = getattr(source, "name", None) if isinstance(source, io.IOBase) else None
    name = Path(str(path or upload or "table")).name
    cells = cells if grid.bare else cells.reset_index(drop=True)
    table = Table(name, path, grid, top, titles, places, positions, cells, columns, codes, decisions)
    classify(columns, cells, table.categories)
    return table


def pair(names: list[str], schema: dict[str, Any]) -> dict[str, str]:
    """The name that each earlier column has now: in any letter case, or by place if there are no names."""
    if names == [f"column {j + 1}" for j in range(len(schema["columns"]))]:
        return dict(zip(schema["columns"], names, strict=True))
    now = {name.casefold(): name for name in names} | {name: name for name in names}
    return {old: new for old in schema["columns"] if (new := now.get(old) or now.get(old.casefold()))}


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


def _named_codes(missing: Any) -> list[str]:
    codes = [] if missing is None else [missing] if np.isscalar(missing) else list(missing) or [False]
    return [OFF if code is False or code == "off" else str(code).strip() for code in codes]


def _text(cells: pd.Series, codes: list[str]) -> pa.Array:
    text, words = as_text(cells), [code for code in codes if code != OFF]
    return nulled(text, words).fill_null("") if words else text


def _column(cells: pd.Series, text: pa.Array | None, mark: str | None) -> Column:
    if text is not None:
        return replace(parse(text, mark or "."), decimal=mark)
    if cells.dtype.kind in "iuf":
        return finite(cells.to_numpy(float, na_value=np.nan))
    return Column(np.full(len(cells), np.nan), np.array(cells.notna()))


def _each(function: Callable[[str, pd.Series], Any], cells: pd.DataFrame) -> dict[str, Any]:
    """A function of each column's name and cells, on threads if the columns are long."""
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        results = (pool.map if len(cells) > 10_000 else map)(function, cells, (c for _, c in cells.items()))
        return dict(zip(cells, results, strict=True))
