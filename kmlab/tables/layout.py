"""Where the header and the data lie in a grid, among titles, units, empty rows and notes."""

import re
from statistics import mode

import numpy as np

from .grid import Decision, Grid, listed
from .numbers import as_text, filled, parse

HEAD, TAIL = 200, 20  # the rows that are studied to find where the data starts and ends
REMARK = re.compile(r"[#%].*:.*|```.*|sep=.*|[^\t]*:(\t.*[^:])?", re.S)  # matches a row joined by tabs
PROSE = re.compile(r"^[#*`(]|:|\S\s+\S+\s+\S")
UNIT = re.compile(r"-|[(\[]\D*\d?[)\]]")
NO_DATA = "the table has no rows of data"


def locate(
    grid: Grid, header: int | None, rows: tuple[int, int] | None
) -> tuple[int | None, np.ndarray, list[Decision]]:
    """The place of the header, if there is one, and the places of the data rows."""
    if grid.cells.empty:
        raise ValueError(NO_DATA)
    if grid.bare:
        return None, np.arange(len(grid.cells)), []
    empty = np.ones(len(grid.cells), bool)
    for _, cells in grid.cells.items():
        if empty.any():
            empty[empty] = ~filled(cells[empty])
    places = np.flatnonzero(~empty)
    below = places[places >= (header or 0)]
    if not len(below) or (header or 0) < 0:
        raise ValueError(NO_DATA + (f" below row {header}" if header else ""))
    study = Study(grid, np.union1d(below[:HEAD], below[-TAIL:]))
    top, first = study.start()
    if header is not None:
        top, first = (header - 1 if header else None), (first if top is None else top)
    first, last = (rows[0] - 1, rows[1] - 1) if rows else (first, study.end())
    is_data = (places >= first) & (places <= last) & (places != top)
    data, skipped = places[is_data], places[~is_data & (places != top)]
    if not len(data):
        raise ValueError(NO_DATA)
    if study.width == 1:  # in a lone column, an empty line is a missing value
        data = np.arange(data[0] if top is None else places[places < data[0]][-1] + 1, data[-1] + 1)
    found = "none, since no row of names lies above the numbers" if top is None else f"row {top + 1}"
    decisions = [Decision("header", found, "--header")]
    if len(skipped):
        decisions.append(
            Decision(f"row {listed(skipped + 1)}", "skipped: a title, units or a note", "--rows")
        )
    return top, data, decisions


class Study:
    """What some rows hold in the columns that, further down, hold numbers. Arrays have an item per row."""

    def __init__(self, grid: Grid, places: np.ndarray) -> None:
        cells, lower = grid.cells.iloc[places], slice(len(places) // 2, None)
        columns = [parse(column, ".") for _, column in cells.items()]
        text = np.array([as_text(column).to_pylist() for _, column in cells.items()], object).T
        values, words = np.array([c.values for c in columns]).T, np.array([c.words for c in columns]).T
        counts = (~np.isnan(values[lower])).sum(0)
        numeric = (counts > 0) & (2 * counts >= words[lower].sum(0))
        if not numeric.any():
            raise ValueError("found no column of numbers" if len(places) > 1 else NO_DATA)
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

    def start(self) -> tuple[int | None, int]:
        """The places of the header, if any, and of the first data row."""
        names = (self.words > self.numbers) & self.wide
        data = (self.numbers > self.words) & (2 * self.numbers >= np.median(self.numbers)) & ~self.remark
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
        top = max(block, key=lambda i: (len(set(self.rows[i])), -self.numbers[i]))
        units = (self.numbers == 0) & ~self.has_label & ((self.words > 0) & (self.width > 1))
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
