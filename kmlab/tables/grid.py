"""A file's cells before anything is known of their meaning, and the record of a choice made for the user."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

MAX_BYTES, MAX_CELLS, MAX_COLUMNS = 10**9, 50_000_000, 100_000
TEXT = pd.StringDtype("pyarrow")


class Decision(NamedTuple):
    subject: str
    choice: str  # with its reason
    override: str


@dataclass
class Grid:
    cells: pd.DataFrame
    decisions: list[Decision] = field(default_factory=list)
    bare: bool = False  # an array or DataFrame: every row is data, and the columns have their names
    sheet: str | None = None  # of a workbook, or the variable of a .mat file
    separator: str | None = None  # in a text file; " " stands for runs of blanks
    encoding: str | None = None  # of a text file
    fields: np.ndarray | None = None  # in a text file, how many each row has


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"the file holds over {MAX_BYTES // 10**6:,} MB, which is the limit")


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS or columns > MAX_COLUMNS:
        limit = f"{MAX_CELLS:,} cells and {MAX_COLUMNS:,} columns"
        raise ValueError(f"the table has {rows:,} rows and {columns:,} columns; the limit is {limit}")


def spelt(cells: pd.Series) -> pd.Series:
    """Cells of any type as text, with NA left as it is."""
    return (cells.map(str, na_action="ignore") if cells.dtype == object else cells).astype(TEXT)


def listed(items: Sequence[object] | np.ndarray, most: int = 5) -> str:
    """The first few items, and how many more there are."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more
