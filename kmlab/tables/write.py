"""The user's file again, titles and totals included, with a cluster column added and nothing else changed."""

import datetime
import io
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kmlab.engine.threads import map_threads

from .delimited import NO_SEPARATOR
from .table import Table

EXCEL_ROWS, BLOCK = 2**20, 2**16
# What a spreadsheet would run on opening a CSV file. -1.5, +44 20 and @name are harmless.
FORMULA = r"^\s*(=.|[-+@].*([A-Za-z]\(|\|.*!))"
PLAIN_NUMBER = r"\s*-?(0|[1-9]\d{0,13})([.,]\d+)?\s*"  # no leading zero, and no more digits than Excel keeps
TIME_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.time: "hh:mm:ss", datetime.timedelta: "[h]:mm:ss"}


def labelled_file(table: Table, added: pd.DataFrame, ending: str = "clustered") -> tuple[str, bytes]:
    """A file name and its content: text for text, and .xlsx for a workbook or to keep =1+1 from being run."""
    grid, stem = table.grid, f"{Path(table.name).stem}_{ending}"
    cells = grid.cells.reset_index(drop=True).set_axis(range(grid.cells.shape[1]), axis=1)
    added = pd.DataFrame(added)
    for _, column in added.items():
        cells[cells.shape[1]] = pd.Series(column.array, table.places)
    if grid.bare or grid.separator:
        separator = (grid.separator or ",").replace(NO_SEPARATOR, ",").replace(" ", "\t")
        parts = _headed(table, cells, list(added))
        blocks = [part[i : i + BLOCK] for part in parts for i in range(0, len(part), BLOCK)]
        texts, formulas = zip(*map_threads(lambda block: _delimited(block, separator), blocks), strict=True)
        if len(cells) >= EXCEL_ROWS or not any(formulas):
            content = b"".join(texts)
            # In the file's own encoding the bytes are the user's, even if it was guessed wrong.
            encoding = grid.encoding or ("ascii" if content.isascii() else "utf-8-sig")
            content = content if encoding in ("ascii", "utf-8") else content.decode().encode(encoding)
            return stem + (".tsv" if separator == "\t" else ".csv"), content
        for j, column in zip(table.positions, table.columns.values(), strict=True):  # numbers stay numbers
            values = pd.Series(column.values, table.places).reindex(cells.index)
            plain = cells[j].astype("str").str.fullmatch(PLAIN_NUMBER) & values.notna()
            cells[j] = cells[j].astype(object).mask(plain, values)
    return stem + ".xlsx", _workbook(_headed(table, cells, list(added)))


def _headed(table: Table, cells: pd.DataFrame, added: list) -> list[pd.DataFrame]:
    """What lies above the header, the header, and what lies below it."""
    if table.header is None:
        names = dict(zip(table.positions, table.cells, strict=True))
        top = below = table.places[0]
    else:
        names, top, below = dict(enumerate(table.titles)), table.header, table.header + 1
    header = pd.DataFrame(
        [names | dict(enumerate(added, cells.shape[1] - len(added)))], columns=cells.columns, dtype=object
    )
    return [cells[:top], header, cells[below:]]


def _text(cells: pd.Series) -> pa.Array:
    text = pa.array(cells if cells.dtype.kind in "iu" or cells.dtype == float else cells.astype("str"))
    return pa.chunked_array(text).combine_chunks().cast(pa.large_string()).fill_null("")


def _delimited(block: pd.DataFrame, separator: str) -> tuple[bytes, bool]:
    """The rows as text, and whether a formula is among them. Arrow's writer quotes all; pandas' is slow."""

    def join(*texts: pa.Array | str) -> pa.Array:
        return pc.binary_join_element_wise(
            *(pa.scalar(t, "large_string") if isinstance(t, str) else t for t in texts)
        )

    def quote(text: pa.Array) -> pa.Array:
        needed = pc.match_substring_regex(text, f'["\r\n\\x{ord(separator):02x}]')
        if not pc.any(needed).as_py():
            return text
        return pc.if_else(needed, join('"', pc.replace_substring(text, '"', '""'), '"', ""), text)

    columns = [_text(column) for _, column in block.items()]
    formula = any(pc.any(pc.match_substring_regex(text, FORMULA)).as_py() for text in columns)
    lines = join(join(*map(quote, columns), separator), "\n", "")
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()].to_pybytes(), formula


def _workbook(parts: list[pd.DataFrame]) -> bytes:
    import xlsxwriter

    content = io.BytesIO()
    options = {"constant_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}
    with xlsxwriter.Workbook(content, options | {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
        sheet = book.add_worksheet()
        formats = {kind: book.add_format({"num_format": code}) for kind, code in TIME_FORMATS.items()}
        for i, row in enumerate(row for part in parts for row in part.to_numpy(object, na_value="").tolist()):
            for j, cell in enumerate(row):
                if isinstance(cell, int | float | datetime.date | datetime.time | datetime.timedelta):
                    status = sheet.write(i, j, cell, formats.get(type(cell)))
                else:
                    status = str(cell) and sheet.write_string(i, j, str(cell))
                if status:
                    raise ValueError(f"the cell in row {i + 1}, column {j + 1} does not fit in a workbook")
    return content.getvalue()
