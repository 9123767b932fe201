"""Where the header and the data lie in a grid, among titles, units, empty rows and notes."""

import re
from collections.abc import Callable
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from .grid import Decision, Grid, listed
from .numbers import NO_NUMBER, as_text, filled, read_cell, same_unit

HEAD, TAIL, WIDEST = 200, 20, 60  # the rows and columns in which the start and end of the data are sought
REMARK = re.compile(r"[#%].*:.*|```.*|sep=.*|[^\t]*:(\t.*[^:])?", re.S)  # matches a row joined by tabs
PROSE = re.compile(r"^[#*`(]|:|\S\s+\S+\s+\S")
UNIT = re.compile(r":?-+:?|[(\[]\D*\d?[)\]]")
NO_DATA = "the table has no rows of data"


def locate(
    grid: Grid, header: int | None, rows: tuple[int, int] | None
) -> tuple[int | None, np.ndarray, list[Decision]]:
    """The place of the header, if there is one, and the places of the data rows."""
    if grid.cells.empty:
        raise ValueError(NO_DATA)
    if grid.bare:
        return None, np.arange(len(grid.cells)), []
    everywhere = np.ones(len(grid.cells), bool)
    places = np.flatnonzero(~_throughout(grid.cells, everywhere, lambda cells: ~filled(cells)))
    below = places[places >= (header or 0)]
    if not len(below) or (header or 0) < 0:
        raise ValueError(NO_DATA + (f" below row {header}" if header else ""))
    study = Study(grid, np.union1d(below[:HEAD], below[-TAIL:]))
    top, first = study.start() if study.values.size else study.start_of_words()
    if header is not None:
        top, first = (header - 1 if header else None), (first if top is None else top)
    first, last = (rows[0] - 1, rows[1] - 1) if rows else (first, study.end())
    is_data = (places >= first) & (places <= last) & (places != top)
    if top is not None and study.width > 1:  # files that were joined repeat their header
        others = np.arange(len(grid.cells)) != top
        is_data &= ~_throughout(grid.cells, others, lambda c: c.isin([grid.cells.iat[top, c.name]]))[places]
    data, skipped = places[is_data], places[~is_data & (places != top)]
    if not len(data):
        raise ValueError(NO_DATA)
    if study.width == 1:  # in a lone column, an empty line is a missing value
        data = np.arange(data[0] if top is None else places[places < data[0]][-1] + 1, data[-1] + 1)
    found = "none, since no row of names lies above the numbers" if top is None else f"row {top + 1}"
    decisions = [Decision("header", found, "--header")]
    if len(skipped):
        decisions += [Decision(f"row {listed(skipped + 1)}", "skipped: a title, units or a note", "--rows")]
    return top, data, decisions


def _throughout(grid: pd.DataFrame, rows: np.ndarray, test: Callable[[pd.Series], Any]) -> np.ndarray:
    """Which of some rows pass a test in every column."""
    for _, cells in grid.items():
        rows[rows] = test(cells if rows.all() else cells[rows])
        if not rows.any():
            break
    return rows


class Study:
    """What some rows hold in the columns that, further down, hold numbers. Arrays have an item per row."""

    def __init__(self, grid: Grid, places: np.ndarray) -> None:
        cells, lower = grid.cells.iloc[places, :WIDEST], slice(len(places) // 2, None)
        self.text = text = np.array([as_text(column).to_pylist() for _, column in cells.items()], object).T
        values, words = np.array([_numbers(column, lower) for column in text.T.tolist()]).transpose(1, 2, 0)
        words, counts = words.astype(bool), (~np.isnan(values[lower])).sum(0)
        numeric = (counts > 0) & (2 * counts >= words[lower].sum(0))
        self.places, self.values, self.width = places, values[:, numeric], (text != "").any(0).sum()
        self.rows = [[cell for cell in row if cell] for row in text.tolist()]
        self.numbers, self.words = (~np.isnan(self.values)).sum(1), words[:, numeric].sum(1)
        self.has_value = (text[:, numeric] != "").sum(1) > self.words  # a number, or a marker such as NA
        self.has_label = (text[:, ~numeric] != "").any(1)
        self.after_gap = np.diff(places, prepend=places[0] - 1) > 1
        sizes = np.array([len(row) for row in self.rows])
        usual = mode(sizes[lower])
        self.remark = np.array([bool(REMARK.fullmatch("\t".join(row))) for row in self.rows])
        self.remark &= (self.numbers < 2) & (self.remark[lower].mean() < 0.8)
        if grid.separator == " ":  # a sentence falls into any number of fields; R's header is one short
            fits = (sizes == usual) | ((sizes == usual - 1) & (usual > 2))
            self.remark |= ((self.words > self.numbers) & ~fits) | ((self.words > 0) & (sizes > usual + 1))
        self.wide = ((2 * sizes > usual) | (2 * self.words > numeric.sum())) & ~self.remark
        self.has_value |= self.wide & ~numeric.any()
        # R and pandas leave the corner empty above their row names.
        row_names = not numeric[0] or (np.diff(values[1:6, 0]) == 1).all()
        self.corner = (text[:, 0] == "") & (sizes == usual - 1) & row_names & (text[1:, 0] != "").all()

    def start_of_words(self) -> tuple[int | None, int]:
        """With no numbers to go by, the first full row is the header, unless its cells recur below."""
        top = int((self.wide | self.corner).argmax())
        if 2 * (self.text[top] == self.text[top + 1 :]).any(0).sum() > self.text.shape[1]:
            return None, self.places[top]
        return self.places[top], self.places[top] + 1

    def start(self) -> tuple[int | None, int]:
        """The places of the header, if any, and of the first data row."""
        names = ((self.words > self.numbers) & self.wide) | (
            self.corner & (len(self.rows) > 2) & ~self.remark
        )
        numbering = np.array(list(map(_counts_columns, self.rows))) & (self.has_label | np.roll(names, -1))
        names |= numbering
        data = (
            (self.numbers > self.words)
            & (2 * self.numbers >= np.median(self.numbers))
            & ~self.remark
            & ~names
        )
        for i in np.flatnonzero(names & self.after_gap)[:1]:  # "Rows,90" in a block of details is not data
            if data[:i].sum() <= min(5, data[i:].sum() / 2) and max(map(len, self.rows[:i])) <= 2:
                data[:i] = False
        first = int(data.argmax()) if data.any() else int(self.numbers.argmax())
        for i in range(first + 1):
            names[i] |= self.wide[i] and self._numbers_are_names(i)
        first = min(first + names[first], len(names) - 1)
        block = np.flatnonzero(names[:first]).tolist()
        block = [i for i in block if not self.after_gap[i + 1 : block[-1] + 1].any()]
        if not block or (len(block) > 1 and self.after_gap[block[-1] + 1] and self.width <= 2):
            while (
                first and self.has_value[first - 1] and not (self.after_gap[first] or self.remark[first - 1])
            ):
                first -= 1
            return None, self.places[first]
        # Names are all there and all different, whereas groups repeat and units have gaps.
        corner = self.corner & (np.roll(self.numbers, -1) > 0)
        top = max(block, key=lambda i: (len(set(self.rows[i])) + corner[i], -self.numbers[i]))
        more_names = np.array([len(set(row)) == len(row) for row in self.rows]) & (self.words > 1)
        units = (self.numbers == 0) & (self.words > 0) & (self.width > 1) & (more_names | ~self.has_label)
        units |= numbering | (names & (np.diff(self.values) == 1).all(1) & (self.numbers > 2))
        units |= self.remark | [all(map(UNIT.fullmatch, row)) for row in self.rows]
        return self.places[top], self.places[next((i for i in range(top + 1, first) if not units[i]), first)]

    def _numbers_are_names(self, i: int) -> bool:
        """Whether a row holds years, wavelengths or pandas' 0, 1, 2 above numbers of another kind."""
        there = ~np.isnan(self.values[i])
        row, below = self.values[i, there], self.values[i + 1 :, there]
        if not len(row) or not len(below) or len(set(row)) < len(row):
            return False
        if (abs(row - 2000) <= 100).all() and not (row % 1).any():
            return len(self.rows[i]) > 1 and (abs(below - 2000) <= 200).mean() < 0.3
        if len(below) < 10 or not (len(row) > 2 or list(row) == [0, 1]) or (np.diff(row) < 0).any():
            return False
        low, high = np.fmin.reduce(below), np.fmax.reduce(below)
        if np.ptp(np.diff(row)):  # uneven steps must lie far from all the values
            return bool((np.maximum(low - row, row - high) > 3 * (high - low)).all())
        foreign = ((below % 1 > 0).mean(0) > 0.8) | (row < low) | (row > high)
        next_is_alike = len(row) > 2 and np.ptp(np.diff(below[0])) == 0
        return not next_is_alike and (len(row) > 5 or foreign.mean() > 0.5)

    def end(self) -> int:
        """The place of the last row before any notes."""
        last = np.flatnonzero(self.has_value & ~self.remark).max(initial=0)
        for i in range(last + 1, len(self.rows)):
            row = self.rows[i]
            if self.remark[i] or (self.after_gap[i] and len(row) < self.width):
                break
            if len(row) == 1 and PROSE.search(row[0]):
                break
            last = i
        return self.places[last]


def _numbers(cells: list[str], lower: slice) -> tuple[np.ndarray, np.ndarray]:
    """A column's values, and which cells are words. "100m" over plain numbers is a word; "<5" is neither."""
    readings = list(map(read_cell, cells))
    unit = mode([reading.unit for reading in readings[lower] if reading.values] or [""])
    fits = np.array([bool(reading.values) and same_unit(reading.unit, unit) for reading in readings])
    values = [min(r.values.values(), key=abs) if r.values and not r.limit else np.nan for r in readings]
    return np.where(fits, values, np.nan), ~fits & [cell.lower() not in NO_NUMBER for cell in cells]


def _counts_columns(row: list[str]) -> bool:
    numbers = [read_cell(cell).values.get(".") for cell in row]
    return len(row) > 1 and numbers in (list(range(len(row))), list(range(1, len(row) + 1)))


def titles_over(grid: Grid, top: int | None, cells: pd.DataFrame) -> list:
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
