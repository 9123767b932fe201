"""The user's file again, titles and totals included, with columns added and nothing else changed."""

import datetime
import io
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .delimited import NO_SEPARATOR
from .grid import spelt
from .numbers import as_text, has
from .table import Table

EXCEL_ROWS, EXCEL_COLUMNS = 2**20, 2**14
# What a spreadsheet would run on opening a CSV file. -1.5, +44 20 and @name are harmless.
FORMULA = r"(?s)^\s*(=.|[-+@].*([A-Za-z]\(|\|.*!))"
PLAIN_NUMBER = r"\s*-?(0|[1-9]\d{0,13})([.,]\d+)?\s*"  # no leading zero, and no more digits than Excel keeps
TIME_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.time: "hh:mm:ss", datetime.timedelta: "[h]:mm:ss"}


def labelled_file(table: Table, added: pd.DataFrame, ending: str = "clustered") -> tuple[str, bytes]:
    """A file name and its content: text for text, and .xlsx for a workbook or to keep =1+1 from being run."""
    grid = table.grid
    stem = re.sub(r"(?i)(?<=.)\.[^.]*(\.(gz|bz2|xz|zst|zip))?$", "", table.name) + f"_{ending}"
    cells = [grid.cells.reset_index(drop=True), added.convert_dtypes().set_axis(table.places)]
    frame = pd.concat(cells, axis=1, ignore_index=True)
    if table.header is None:
        names = dict(zip(table.positions, table.cells, strict=True))
        header = [names.get(j, "") for j in range(len(table.titles))] + list(added)
        above = below = table.places[0]
    else:
        header, above, below = [*table.titles, *added], table.header, table.header + 1
    if grid.bare or grid.separator:
        if len(frame) >= EXCEL_ROWS or len(header) > EXCEL_COLUMNS or not _has_formula(table, added):
            separator = (grid.separator or ",").replace(NO_SEPARATOR, ",").replace(" ", "\t")
            lines = _join(*(_field(column, separator) for _, column in frame.items()), separator)
            top = separator.join(_field(pd.Series(header), separator).to_pylist())
            content = _bytes(lines[:above]) + top.encode() + b"\n" + _bytes(lines[below:])
            return stem + (".tsv" if separator == "\t" else ".csv"), _encoded(content, grid.encoding)
        for j, column in zip(table.positions, table.columns.values(), strict=True):  # numbers stay numbers
            values = pd.Series(column.values, table.places).reindex(frame.index)
            plain = spelt(frame[j]).fillna("").str.fullmatch(PLAIN_NUMBER) & values.notna()
            frame[j] = frame[j].astype(object).mask(plain, values)
    rows = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    return stem + ".xlsx", _workbook([*rows[:above], header, *rows[below:]])


def _has_formula(table: Table, added: pd.DataFrame) -> bool:
    around = table.grid.cells.reset_index(drop=True).drop(index=table.places).to_numpy(object).ravel()
    texts = [pd.Series([*table.columns, *added, *around], dtype=object)]
    texts += [column.drop_duplicates() for _, column in added.items()]
    texts += [table.cells[n][gaps] for n, c in table.columns.items() if (gaps := np.isnan(c.values)).any()]
    return any(has(as_text(text), FORMULA).any() for text in texts if text.dtype.kind == "O")


def _field(cells: pd.Series, separator: str) -> pa.Array:
    """Cells as text, quoted where they must be. Arrow's writer quotes all or none, and pandas' is slow."""
    text = pa.chunked_array(pa.array(cells if cells.dtype.kind in "iuf" else spelt(cells)))
    text = text.combine_chunks().cast(pa.large_string()).fill_null("")
    raw, special = bytes(text.buffers()[2] or b""), f'"\r\n{separator}'
    if not any(character in raw for character in special.encode()):
        return text
    quoted = _join('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(has(text, "|".join(map(re.escape, special))), quoted, text)


def _join(*texts: pa.Array | str) -> pa.Array:
    """Row by row, with the last between the others."""
    parts = (pa.scalar(text, "large_string") if isinstance(text, str) else text for text in texts)
    return pc.binary_join_element_wise(*parts)


def _bytes(lines: pa.Array) -> bytes:
    ended = _join(lines, "", "\n")
    return bytes(ended.buffers()[2][: pc.sum(pc.binary_length(ended), min_count=0).as_py()])


def _encoded(content: bytes, encoding: str | None) -> bytes:
    """In the file's own encoding the bytes are the user's, even if it was guessed wrong."""
    if encoding in (None, "utf-8") and (encoding or content.isascii()):
        return content
    try:
        return content.decode().encode(encoding or "utf-8-sig")
    except UnicodeError:  # an added name has letters that the encoding lacks
        return content.decode().encode("utf-8-sig")


def _workbook(rows: list[list]) -> bytes:
    import xlsxwriter

    content = io.BytesIO()
    options = {"constant_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}
    with xlsxwriter.Workbook(content, options | {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
        sheet = book.add_worksheet()
        formats = {kind: book.add_format({"num_format": code}) for kind, code in TIME_FORMATS.items()}
        for i, row in enumerate(rows):
            for j, cell in enumerate(row):
                if isinstance(cell, int | float | datetime.date | datetime.time | datetime.timedelta):
                    status = sheet.write(i, j, cell, formats.get(type(cell)))
                else:
                    status = str(cell) and sheet.write_string(i, j, str(cell))
                if status:
                    raise ValueError(f"the cell in row {i + 1}, column {j + 1} does not fit in a workbook")
    return content.getvalue()
